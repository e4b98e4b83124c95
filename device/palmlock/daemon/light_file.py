"""Keeps what hands have shown of the LEDs, so that a restart does not forget a fault.

It is a file beside the store and not a part of it: it describes this rig, so no backup may carry it.
"""

import logging
import threading
from pathlib import Path

import msgspec

from palmlock.clock import Clock
from palmlock.hardware.imaging.sight import LightRecord
from palmlock.store.files import written_whole

log = logging.getLogger(__name__)


class LightFile:
    def __init__(self, folder: Path, clock: Clock) -> None:
        self._path = folder / "lights.json"
        self._clock = clock
        self._lock = threading.Lock()
        self._record = LightRecord()

    def load(self, default: LightRecord) -> LightRecord:
        try:
            self._record = msgspec.json.decode(self._path.read_bytes(), type=LightRecord)
        except (OSError, ValueError, msgspec.DecodeError, RecursionError):
            self._record = default
        return self._record

    def keep(self, record: LightRecord) -> None:
        """Writes only a change, and does not wait for the disk."""
        if record != self._record:
            self._record = record
            self._clock.spawn("light file", self._write)

    def _write(self) -> None:
        try:
            with self._lock, written_whole(self._path) as file:
                file.write(msgspec.json.encode(self._record))
        except OSError as error:
            log.warning("cannot write %s: %s", self._path, error.strerror)
