"""libosdp's own reader and control panel, at the far end of a pseudo-terminal.

The library keeps real time, so these tests take real seconds. They assert no timings.
"""

import os
import time
import tty
from contextlib import suppress

import osdp
import pytest
from msgspec.structs import replace
from osdp import commands, events

from palmlock.access.cards import CardNumber
from palmlock.door.events import Kind
from palmlock.simulation.door import Simulation

KEY = bytes.fromhex("9c1f5e77a2d04b38e6c3108bf4592d6a")
ADDRESS = 5
LOCAL = osdp.StatusReportType.Local
SECURE = (osdp.LibFlag.EnforceSecure,)


class Cable(osdp.Channel):
    """`device` is a link that stays the same when the adapter is plugged in again, as udev's do."""

    def __init__(self, device):
        self.device, self.is_cut, self.carried, self.replies = device, False, [], []
        self.plug()

    def plug(self):
        self._far, self._near = os.openpty()
        tty.setraw(self._near)
        os.set_blocking(self._far, False)
        self.device.symlink_to(os.ttyname(self._near))

    def unplug(self):
        self.device.unlink()
        os.close(self._far)
        os.close(self._near)
        self._far = None

    def read(self, max_bytes):
        with suppress(BlockingIOError):
            if self._far is not None and (data := os.read(self._far, max_bytes)) and not self.is_cut:
                self.carried.append(data)
                return data
        return b""

    def write(self, buf):
        if self._far is not None and not self.is_cut:
            self.replies.append(buf)
            with suppress(BlockingIOError):
                os.write(self._far, buf)
        return len(buf)

    def flush(self):
        self.read(4096)

    def settings(self, settings, connected_to):
        """`settings` with this line. Its device is outside /dev, which a settings file may not name."""
        line = {"connected_to": connected_to, "device": str(self.device), "address": ADDRESS}
        return replace(settings, osdp=replace(settings.osdp, **line))


class FarReader:
    def __init__(self, cable, key=KEY, flags=SECURE):
        kinds = osdp.Capability.LEDControl, osdp.Capability.AudibleControl, osdp.Capability.CardDataFormat
        self.tampered, self.told = False, []
        self.device = osdp.PeripheralDevice(
            osdp.PDInfo(ADDRESS, cable, scbk=key, flags=list(flags)),
            osdp.PDCapabilities([(kind, 1, 1) for kind in kinds]),
            osdp.LogLevel.Emergency,
            self._answer,
        )

    def _answer(self, command):
        if isinstance(command, commands.Status):
            return commands.Status(type=LOCAL, report=bytes([self.tampered, 0]))
        self.told.append(command)
        return None

    def step(self):
        self.device.ctx.refresh()

    def show(self, number):
        card = CardNumber.parse(number)
        assert self.device.submit_event(events.CardRead(data=card.wire, bits=card.bits))

    def type(self, keys):
        assert self.device.submit_event(
            events.KeyPress(data=keys.replace("*", "\x7f").replace("#", "\r").encode())
        )

    @property
    def colours(self):
        return [each.temporary.on_color.name for each in self.told if isinstance(each, commands.LED)]


class FarPanel:
    def __init__(self, cable, key=KEY, flags=SECURE):
        self.cards, self.tampers = [], []
        self.panel = osdp.ControlPanel(
            [osdp.PDInfo(ADDRESS, cable, scbk=key, flags=list(flags))], osdp.LogLevel.Emergency
        )

    def step(self):
        self.panel.ctx.refresh()
        while event := self.panel.get_event(ADDRESS, timeout=-1):
            if isinstance(event, events.CardRead):
                self.cards.append(str(CardNumber.from_wire(event.data, event.bits)))
            elif isinstance(event, events.Status):
                self.tampers.append(bool(event.report[0]))

    def send(self, command):
        assert self.panel.submit_command(ADDRESS, command)

    def flash(self, colour, seconds):
        lit = commands.TemporaryLEDParams(
            on_color=osdp.LEDColor[colour], on_count=1, timer_count=10 * seconds
        )
        self.send(commands.LED(temporary=lit))


class Wired(Simulation):
    """Simulated time goes no faster than the library's, which is real."""

    far = None

    def advance(self, seconds):
        for _ in range(max(round(seconds / 0.025), 1)):
            self.clock.sleep(0.025)
            self.far.step()
            time.sleep(0.004)

    def step(self):
        self.advance(0.025)

    def outcome(self, act):
        told = len(self.events)
        act()
        kinds = Kind.UNLOCKED, Kind.EXTENDED, Kind.DENIED, Kind.FIRST_FACTOR, Kind.CARD_SENT
        until(lambda: any(event.kind in kinds and event.reason for event in self.events[told:]), self.step)
        event = next(event for event in self.events[told:] if event.kind in kinds)
        return event.kind.replace("extended", "unlocked"), event.reason, event.person

    def hand(self, hand):
        outcome = self.outcome(lambda: self.show(hand))
        self.withdraw()
        self.advance(0.6)
        return outcome


def until(done, step, steps=3000):
    for _ in range(steps):
        if done():
            return
        step()
        time.sleep(0.004)
    pytest.fail("it never happened")


def carry_on(step, steps):
    for _ in range(steps):
        step()
        time.sleep(0.004)


@pytest.fixture
def cable(tmp_path):
    cable = Cable(tmp_path / "ttyRS485")
    yield cable
    cable.unplug()
