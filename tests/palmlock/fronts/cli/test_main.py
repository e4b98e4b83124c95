import json
import pkgutil
import re
import signal
import subprocess
import sys
from contextlib import nullcontext
from importlib import import_module

import click
import pytest

from palmlock.fronts import cli
from palmlock.fronts.cli import common
from palmlock.fronts.control.server import ControlServer
from support.command import leaves

HEAVY = {"numpy", "numba", "cv2", "scipy", "PIL", "flask", "paho", "gpiozero", "rich"}
WORKPLACE = re.compile(
    r"palmlock\.(site\.|.*(cli|groups|users)\.(\w*groups|cards|operators|privacy|site|staff))"
)
QUICK_COMMANDS = """
import sys
from palmlock.fronts.cli.main import app
for command in sys.argv[1:]:
    assert not app(command.split(), standalone_mode=False)
print(*sys.modules)
"""


def imported_by(*commands):
    run = subprocess.run([sys.executable, "-c", QUICK_COMMANDS, *commands], capture_output=True, check=True)
    return set(run.stdout.decode().splitlines()[-1].split())


def test_quick_commands_import_nothing_heavy_and_nothing_of_a_workplace(door):
    door.enrol("A", 1)
    door.store.close()
    (door.folder / "settings.toml").write_text("[store]\nlog_entries = 5000\n")
    assert HEAVY & imported_by("--help", "users --help", "users list", "log", "status") == set()
    at_home = imported_by("users list", "users suspend A --yes", "log", "status")
    assert "palmlock.operations.groups.people" in at_home
    assert [name for name in at_home if WORKPLACE.search(name)] == []


def test_commands_started_together_make_one_store_and_lose_nothing(palmlock):
    program = [sys.executable, "-c", "from palmlock.fronts.cli.main import main; main()", "users", "queue"]
    runs = [subprocess.Popen([*program, name], stdout=subprocess.DEVNULL) for name in "ABCD"]
    assert [run.wait() for run in runs] == [0] * 4
    assert sorted(palmlock("users", "queue", "--json").json) == list("ABCD")


@pytest.mark.parametrize("running", [True, False])
def test_a_command_goes_through_the_door_or_waits_for_the_store(door, palmlock, monkeypatch, running):
    monkeypatch.setattr(common, "SECONDS_TO_WAIT", 0)
    with ControlServer(door.context) if running else nullcontext():
        outcome = palmlock("users", "queue", "A")
    assert outcome.code == 0 if running else outcome.refused("in use")
    assert door.ops.queue.list() == ["A"] * running


def test_a_stopped_door_reports_and_does_not_unlock(palmlock):
    assert palmlock("status", "--json").json["running"] is False
    assert "not running" in palmlock("status").out
    assert palmlock("unlock").refused("not running")


def test_bad_settings_a_bad_folder_and_a_lost_key_each_get_one_message(palmlock, tmp_path, monkeypatch):
    settings = tmp_path / "settings.toml"
    settings.write_text('[store]\ntime_zone = "Mars/Olympus"\n')
    assert palmlock("status", "--config", settings).refused("store.time_zone")
    assert palmlock("status").code == 0
    (tmp_path / "data/key").unlink()
    assert palmlock("users", "list").refused("key")
    monkeypatch.setenv("PALMLOCK_DATA", str(settings))
    assert palmlock("users", "list").refused(str(settings))


@pytest.mark.parametrize(
    "arguments", ["nonsense", "users remove", "log --last 0", "identify --method x", "doctor --wait nan"]
)
def test_a_usage_error_exits_2(palmlock, arguments):
    outcome = palmlock(*arguments.split())
    assert (outcome.code, outcome.err.count("Error:")) == (2, 1)


def test_no_command_is_left_out_of_the_tables_that_find_it():
    names = (module.name for module in pkgutil.walk_packages(cli.__path__, f"{cli.__name__}."))
    defined = {
        each
        for name in names
        for each in vars(import_module(name)).values()
        if isinstance(each, click.Command) and not isinstance(each, click.Group)
    }
    assert defined == {command for _, command in leaves()}


def test_a_list_is_the_same_ascii_json_as_any_other_result(palmlock):
    palmlock("users", "add", 'Résident "居民" \N{RAISED HAND WITH FINGERS SPLAYED}\\')
    listed = palmlock("users", "list", "--json")
    assert "居民" in listed.json[0]["name"] and listed.out == json.dumps(listed.json) + "\n"


def test_a_mistyped_command_is_answered_with_the_nearest(palmlock):
    assert "'status'" in palmlock("staus").err
    assert "'suspend'" in palmlock("users", "suspnd").err


def test_ctrl_c_does_not_pass_for_no_match(palmlock, monkeypatch):
    monkeypatch.setattr(common, "_reach", lambda *_: signal.raise_signal(signal.SIGINT))
    assert palmlock("status").code == 130


def test_a_file_that_cannot_be_made_is_named_as_it_was_typed(palmlock, tmp_path):
    palmlock("users", "add", "Resident A")
    assert palmlock("users", "export", "Resident A", tmp_path / "absent/copy.json").refused(
        "absent/copy.json"
    )
