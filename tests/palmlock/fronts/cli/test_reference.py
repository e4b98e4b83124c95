"""The manual against the commands as they are."""

import re
from pathlib import Path

import pytest

from support.command import leaves

ROOT = Path(__file__).parents[4]
REFERENCE = (ROOT / "docs/reference/commands.md").read_text(encoding="utf-8")
OPTION = re.compile(r"(?<![\w-])--?[a-z][a-z-]*")


def options_in(text):
    return {name for span in re.findall(r"`([^`]*)`", text) for name in OPTION.findall(span)}


COMMANDS = {
    words: {name for each in command.params for name in each.opts if name[0] == "-"}
    for words, command in leaves()
}
# A command's entry is an item of a list, which starts with its synopsis.
SECTIONS = {
    name: entry for entry, name in re.findall(r"^- (`([a-z]+(?:[ -][a-z]+)*).*(?:\n  .*)*)", REFERENCE, re.M)
}
COMMON = options_in(REFERENCE.split("\n## ")[1])


def test_the_reference_has_every_command_and_no_other():
    assert sorted(SECTIONS) == sorted(COMMANDS)


@pytest.mark.parametrize("command", COMMANDS)
def test_the_reference_has_every_option_and_no_other(command):
    assert options_in(SECTIONS[command]) - COMMON == COMMANDS[command] - COMMON


def test_every_command_quoted_in_the_manual_exists_with_its_options():
    quoted = [
        (page.name, line)
        for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*/*.md")]
        for line in re.findall(r"(?:^|`)(?:sudo )?palmlock ([a-z][^`#|;&\n]*)", page.read_text("utf-8"), re.M)
        if line.split()[0] in {name.split()[0] for name in COMMANDS}
    ]
    assert len(quoted) > 50
    for page, line in quoted:
        command = next((name for name in COMMANDS if f"{line} ".startswith(f"{name} ")), None)
        assert command or line in {name.split()[0] for name in COMMANDS}, (page, line)
        assert set(OPTION.findall(line)) <= COMMANDS.get(command, set()) | {"--help"}, (page, line)
