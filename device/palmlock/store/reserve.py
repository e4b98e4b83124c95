"""A small file beside the store, for what must be kept when the store cannot take it.

Its room is claimed in advance and it is written in place, so it works on a full disk. It has two halves,
written in turn, so a power cut spoils only the one being written. Its first page also says whether the door
has had people, which is how a store that has gone is told from one that never was.
"""

import zlib
from contextlib import suppress
from pathlib import Path

import msgspec

from palmlock.store.audit import LogEntry
from palmlock.store.failures import StoreFailure, failure, reported
from palmlock.store.files import write_in_place, written_whole
from palmlock.store.key import Key
from palmlock.store.records import StoredRecord

HALF = 128 * 1024  # bytes; about 2,000 removals
_HEADING = 4096


class Owner(msgspec.Struct, frozen=True):
    door: str
    commissioned: bool


class Held(msgspec.Struct, frozen=True):
    serial: int = 0
    records: list[StoredRecord] = []
    entries: list[LogEntry] = []


def read_owner(path: Path) -> Owner | None:
    """None if the file is absent or its first page is lost."""
    with suppress(OSError, msgspec.DecodeError, UnicodeDecodeError), path.open("rb") as file:
        return msgspec.json.decode(file.read(_HEADING), type=Owner)
    return None


def write_owner(path: Path, owner: Owner) -> None:
    """Makes the file too, if there is none."""
    heading = msgspec.json.encode(owner).ljust(_HEADING)
    with reported(path):
        if not path.exists() or path.stat().st_size != _HEADING + 2 * HALF:
            with written_whole(path, like_folder=True) as file:
                file.write(heading + bytes(2 * HALF))
        elif read_owner(path) != owner:
            _write(path, 0, heading)


class Reserve:
    def __init__(self, path: Path, key: Key) -> None:
        self._path = path
        self._key = key
        self._serial = 0
        self._in_use = False

    def read(self, door: str) -> Held:
        found = [Held()]
        with suppress(OSError), self._path.open("rb") as file:
            for start in (_HEADING, _HEADING + HALF):
                file.seek(start)
                size = min(int.from_bytes(file.read(4)), HALF)
                if packed := self._key.unseal(file.read(size), f"reserve {door}"):
                    found.append(msgspec.json.decode(zlib.decompress(packed), type=Held))
        held = max(found, key=lambda each: each.serial)
        self._serial, self._in_use = held.serial, held.serial > 0
        return held

    def hold(self, door: str, records: list[StoredRecord], entries: list[LogEntry]) -> None:
        """Takes the place of whatever it held."""
        serial = self._serial + 1
        packed = zlib.compress(msgspec.json.encode(Held(serial, records, entries)))
        sealed = self._key.seal(packed, f"reserve {door}")
        if len(sealed) + 4 > HALF:
            if not entries:
                raise failure(StoreFailure.FULL, self._path)
            self.hold(door, records, [])  # The records matter more.
            return
        self._in_use = True
        _write(self._path, _HEADING + serial % 2 * HALF, len(sealed).to_bytes(4) + sealed)
        self._serial = serial

    def clear(self) -> None:
        if self._in_use:
            _write(self._path, _HEADING, bytes(2 * HALF))
            self._serial, self._in_use = 0, False


def _write(path: Path, start: int, data: bytes) -> None:
    with reported(path):
        write_in_place(path, start, data)
