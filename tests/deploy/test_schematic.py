"""The committed schematic against the settings. `make case` checks the case itself."""

import re
import tomllib
from pathlib import Path

from gpiozero.pins.data import PLUS_J8

from palmlock.settings.loading import parse_settings

ROOT = Path(__file__).parents[2]
WORDS = re.sub(r"<[^>]*>", " ", (ROOT / "docs/pictures/schematic.svg").read_text(encoding="utf-8"))
DRAWN = re.findall(r"(\w+)\s+GPIO (\d+) \[(\d+)\]", WORDS)


def test_it_shows_every_pin_as_the_reference_rig_has_it():
    text = (ROOT / "config/pi5-filtered.toml").read_text(encoding="utf-8")
    all_fitted = tomllib.loads(re.sub(r"^# (\w+ = \d+)$", r"\1", text, flags=re.MULTILINE))
    parse_settings(all_fitted)
    reference = (ROOT / "docs/reference/settings.md").read_text(encoding="utf-8")
    assert set(all_fitted["pins"]) == set(re.findall(r"`(\w+)` \| [^|]+ \| 2 to 27", reference))
    assert {setting: int(gpio) for setting, gpio, _ in DRAWN} == all_fitted["pins"]


def test_the_positions_on_the_header_are_gpiozeros():
    _, _, header = PLUS_J8
    assert DRAWN
    for _, gpio, position in DRAWN:
        assert header[int(position)]["gpio"] == f"GPIO{gpio}"
