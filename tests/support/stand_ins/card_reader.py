"""libosdp's own reader, new from the box, on a pseudo-terminal: card_reader.py DEVICE.

It shows the card whose number is written to /run/card, and takes that file away.
"""

import os
import shutil
import sys
import time
import tty
from contextlib import suppress
from pathlib import Path

import osdp

from palmlock.access.cards import CardNumber

CARD = Path("/run/card")


class Cable(osdp.Channel):
    def __init__(self, device):
        self._far, near = os.openpty()
        tty.setraw(near)
        os.set_blocking(self._far, False)
        shutil.chown(os.ttyname(near), "root", "dialout")  # as udev leaves an adapter
        os.fchmod(near, 0o660)
        device.parent.mkdir(parents=True, exist_ok=True)
        device.symlink_to(os.ttyname(near))

    def read(self, max_bytes):
        with suppress(BlockingIOError):
            return os.read(self._far, max_bytes)
        return b""

    def write(self, buf):
        return os.write(self._far, buf)

    def flush(self):
        self.read(4096)


def answer(command):
    if isinstance(command, osdp.commands.Status):
        return osdp.commands.Status(type=command.type, report=bytes(2))
    return None


reader = osdp.PeripheralDevice(
    osdp.PDInfo(0, Cable(Path(sys.argv[1])), scbk=None, flags=[osdp.LibFlag.InstallMode]),
    osdp.PDCapabilities([(osdp.Capability.CardDataFormat, 1, 1)]),
    osdp.LogLevel.Emergency,
    answer,
)
while True:
    reader.ctx.refresh()
    if CARD.exists() and (number := CARD.read_text()):
        CARD.unlink()
        card = CardNumber.parse(number)
        reader.submit_event(osdp.events.CardRead(data=card.wire, bits=card.bits))
    time.sleep(0.01)
