from pathlib import Path

import pytest
from msgspec.structs import replace

from palmlock.errors import UserError
from palmlock.settings.loading import load_settings, parse_settings
from palmlock.simulation.mocks.clock import VirtualClock
from palmlock.simulation.mocks.rig import MockRig
from support.bench import HAND, photograph, recognised

CONFIG = Path(__file__).parents[3] / "config"


@pytest.mark.parametrize("path", sorted(CONFIG.glob("*.toml")), ids=lambda path: path.stem)
def test_each_shipped_file_loads_and_drives_its_rig(path):
    bench = MockRig(load_settings(path), VirtualClock())
    bench.scene.show(HAND)
    with bench.open() as rig:
        assert recognised(photograph(rig))


def test_the_reference_file_shows_the_defaults():
    assert replace(load_settings(CONFIG / "pi5-filtered.toml"), file=None) == parse_settings({})


@pytest.mark.parametrize(
    ("pins", "message"),
    [
        ({"exit_button": 17}, "GPIO 17 is used twice: by relay and by exit_button"),
        ({"relay": 4}, "pulled up during boot"),
        ({"relay": 4, "relay_active_high": False}, "reboot and halt.*GPIO 17 with 10 kΩ to GND"),
        ({"relay_active_high": False}, "reboot and halt"),
        ({"inverted": ["door_contact"]}, "door_contact, which has no pin"),
        ({"inverted": ["relay"]}, "pins.inverted"),
        ({"alarm_output": 7}, "could sound the alarm"),
        ({"relay": 14}, "serial console"),
        ({"ir_light": 7}, "could leave the infrared on"),
        ({"relay": 40}, "pins.relay = 40"),
        ({"relay": True}, "pins.relay"),
    ],
)
def test_unsafe_wiring_is_refused_by_name(pins, message):
    with pytest.raises(UserError, match=message):
        parse_settings({"pins": pins})
