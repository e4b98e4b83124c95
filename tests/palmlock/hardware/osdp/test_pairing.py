"""Keys, and agreeing one."""

import os
import time

import osdp
import pytest
from msgspec.structs import replace
from osdp import commands

from palmlock.errors import UserError
from palmlock.hardware.osdp.key import parse_key
from palmlock.hardware.osdp.pairing import give_key_to_reader, take_key_from_panel
from support.osdp_bus import KEY, FarPanel, FarReader

INSTALLING = [osdp.LibFlag.InstallMode]


class ServingClock:
    """The far end has its turn whenever the door sleeps."""

    def __init__(self, far):
        self._far, self._now = far, 0.0

    def now(self):
        return self._now

    def sleep(self, seconds):
        self._now += seconds
        self._far.step()
        time.sleep(0.003)


@pytest.mark.parametrize(
    "weak", [bytes(range(0x30, 0x40)), bytes(16), bytes(range(16)), bytes(range(0, 256, 17)), b"password" * 2]
)
def test_the_default_key_and_patterns_are_refused(weak):
    with pytest.raises(UserError, match="default or a pattern"):
        parse_key(weak.hex())


def test_a_key_is_read_as_panels_print_it():
    assert parse_key(KEY.hex(" ").upper() + "\r\n") == parse_key("0x" + KEY.hex(":")) == KEY
    assert all(parse_key(os.urandom(16).hex()) for _ in range(200))
    with pytest.raises(UserError, match="32 hexadecimal"):
        parse_key(KEY.hex()[1:])


def test_a_new_reader_is_given_the_key_and_pairing_again_does_no_harm(cable, settings):
    reader = FarReader(cable, None, INSTALLING)
    for _ in range(2):
        give_key_to_reader(settings, KEY, ServingClock(reader))
    assert [each.data for each in reader.told if isinstance(each, commands.Keyset)] == [KEY]


def test_a_reader_that_has_another_key_is_not_called_paired(cable, settings):
    with pytest.raises(UserError, match="did not take the key"):
        give_key_to_reader(settings, KEY, ServingClock(FarReader(cable, KEY[::-1], ())))


def test_a_missing_port_is_named(settings):
    with pytest.raises(UserError, match="cannot use /dev/no-such-port: No such file"):
        give_key_to_reader(replace(settings, device="/dev/no-such-port"), KEY, ServingClock(None))


def test_a_panel_gives_its_key_unless_that_is_a_pattern(cable, settings):
    kept = []
    with pytest.raises(UserError, match="pattern"):
        take_key_from_panel(
            settings, kept.append, ServingClock(FarPanel(cable, bytes(range(16)), INSTALLING))
        )
    take_key_from_panel(settings, kept.append, ServingClock(FarPanel(cable, KEY, INSTALLING)))
    assert kept == [KEY]
