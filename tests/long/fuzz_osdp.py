"""A reader and a panel that hold the key and send nonsense, on a pseudo-terminal that also carries noise.

Nothing may raise, and afterwards a card must get through. libosdp keeps real time, so this mostly waits.
"""

import argparse
import random
import sys
import tempfile
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

import osdp
from osdp import commands, events
from osdp._marshal import encode_command, encode_event  # The public classes refuse nonsense.

from palmlock.access.cards import CardNumber
from palmlock.hardware.osdp.line import SerialLine
from palmlock.hardware.osdp.panel import PanelLink
from palmlock.hardware.osdp.reader import ReaderLink
from palmlock.settings.osdp import OsdpSettings
from support.osdp_bus import ADDRESS, KEY, LOCAL, Cable, FarPanel, FarReader, carry_on, until

CARD = CardNumber.parse("12:34567")
LIT = {"on_color": osdp.LEDColor.Green, "on_count": 1}
EVENTS = [
    events.CardRead(data=CARD.wire, bits=CARD.bits),
    events.KeyPress(data=b"417"),
    events.Status(type=LOCAL, report=bytes(2)),
    events.ManufacturerReply(data=b"x"),
]
COMMANDS = [
    commands.LED(temporary=commands.TemporaryLEDParams(**LIT, timer_count=10)),
    commands.LED(permanent=commands.PermanentLEDParams(**LIT)),
    commands.Buzzer(on_count=1, off_count=1, rep_count=1),
    commands.Status(type=LOCAL),
    commands.Output(),
    commands.Text(data="x"),
]


def nonsense(fields, rng):
    """One field, but for the kind of message, gets another value of its type."""
    name = rng.choice([name for name in fields if name not in ("event", "command")])
    match fields[name]:
        case dict():
            value = nonsense(fields[name], rng)
        case bytes():
            value = rng.randbytes(rng.choice([0, 1, 3, 33, 64]))
        case int():
            value = rng.choice([0, 1, 2, 3, 9, 15, 200, 255])
        case value:
            pass
    return fields | {name: value}


def pester(send, step, cable, cases, rng):
    """How many messages the far end's library let out."""
    sent = 0
    for number in range(cases):
        with suppress(ValueError, TypeError):  # from the far end
            sent += bool(send())
        if number % 50 == 49:
            cable.write(rng.choice([b"", b"\xff\x53", b"\x53\x85"]) + rng.randbytes(rng.randrange(300)))
        carry_on(step, 20)
    assert sent > cases / 4
    return sent


def from_a_reader(cable, line, cases, rng):
    reader, link, clock, reads = FarReader(cable), ReaderLink(line, KEY, 0.0), count(0.0, 0.005), []

    def step():
        reads.extend(link.step(next(clock)))
        reader.step()

    def send():
        until(lambda: link.works(next(clock)), step)
        return reader.device.ctx.submit_event(nonsense(encode_event(rng.choice(EVENTS)), rng))

    sent = pester(send, step, cable, cases, rng)
    cards = [read for read in reads if isinstance(read, CardNumber)]
    assert all(CardNumber.parse(str(card)) == card for card in cards)
    until(lambda: link.works(next(clock)) and not link.tampered, step)
    reader.show("1:2")
    until(lambda: CardNumber.parse("1:2") in reads, step)
    print(f"from a reader: {sent} messages, of which {len(cards)} were cards")


def from_a_panel(cable, line, cases, rng):
    panel, link, clock = FarPanel(cable), PanelLink(line, KEY, 0.0), count(0.0, 0.005)

    def step():
        link.step(next(clock), tampered=False)
        assert link.light in (None, "open", "refused")
        panel.step()

    def connect():
        if not panel.panel.is_sc_active(ADDRESS):  # By itself it would wait five minutes.
            panel.panel.disable_pd(ADDRESS)
            until(lambda: not panel.panel.is_pd_enabled(ADDRESS), step)
            panel.panel.enable_pd(ADDRESS)
        until(lambda: link.works and panel.panel.is_sc_active(ADDRESS), step)

    def send():
        connect()
        return panel.panel.ctx.submit_command(0, nonsense(encode_command(rng.choice(COMMANDS)), rng))

    sent = pester(send, step, cable, cases, rng)
    assert all(sum(sound) < 120 for sound in link.sounds)
    carry_on(step, 1000)
    connect()
    link.send(CARD, next(clock))
    until(lambda: str(CARD) in panel.cards, step)
    print(f"from a panel: {sent} messages, of which {len(link.sounds)} were sounds")


def main(folder):
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--cases", type=int, default=400)
    options.add_argument("--seed", type=int, default=0)
    chosen, swallowed = options.parse_args(), []
    sys.unraisablehook = swallowed.append  # what a callback raises inside the library
    for fuzz in (from_a_reader, from_a_panel):
        cable = Cable(folder / fuzz.__name__)
        with closing(SerialLine(OsdpSettings(device=str(cable.device), address=ADDRESS))) as line:
            fuzz(cable, line, chosen.cases, random.Random(chosen.seed))
    assert not swallowed, {repr(each.exc_value) for each in swallowed}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
