"""One door's store."""

import os
import threading
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import closing, suppress
from itertools import chain
from typing import Any, Self, TypeVar, cast

from msgspec.structs import replace

from palmlock.access.directory import Directory, blank_door
from palmlock.access.model import LOCAL, Local, Record, new_id
from palmlock.clock import SystemClock
from palmlock.door_time import DoorTime
from palmlock.store.audit import Audit, LogEntry
from palmlock.store.backlog import Backlog, Unwritten, abridged
from palmlock.store.failures import StoreError, StoreFailure, failure
from palmlock.store.in_memory import MemoryDatabase
from palmlock.store.location import Location
from palmlock.store.opening import prepared
from palmlock.store.records import Note, Records, StoredRecord, newest
from palmlock.store.repair import Repairer
from palmlock.store.reserve import Owner, Reserve, read_owner, write_owner
from palmlock.store.samples import StoredSample
from palmlock.store.usage import read_usage, write_usage
from palmlock.usage import Usage

T = TypeVar("T")
LOG_ENTRIES = 100_000


class Store:
    """The records are read once, and then answered from memory. Any thread may use it.

    A method that touches the disk may raise StoreError, and has then stored nothing.
    """

    def __init__(self, location: Location, time: DoorTime, lock: int | None) -> None:
        database, self.samples = prepared(location, time)
        self.location = location
        self.database = database
        self.time = time
        self.audit = Audit(database)
        self.log_entries = LOG_ENTRIES
        self.log_days: int | None = None
        self.changing = threading.RLock()  # held from reading the directory to putting the next in its place
        self.directory: Directory
        self.foreseen: list[Directory] = []  # as left by changes that take access away, and await their turn
        self.usage: dict[str, Usage] = {}
        self.missing = False
        self._notes: dict[str, Note] = {}
        self._backlog = Backlog()
        self._reserve = Reserve(location.reserve, database.key)
        self._reserved: list[Record] = []
        self._reserved_entries: list[LogEntry] = []
        self._repairer = Repairer(database)
        self._lock = lock
        self._load(first=True)

    @classmethod
    def open(cls, location: Location, time: DoorTime | None = None, *, wait: float = 30.0) -> Self:
        """Opens the store, migrated if need be, or makes one. It keeps other processes out until close()."""
        time = time or DoorTime(SystemClock())
        lock = location.hold(wait)
        try:
            return cls(location, time, lock)
        except BaseException:
            os.close(lock)
            raise

    def close(self) -> None:
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def unsaved(self) -> bool:
        """Whether a change is in force that a restart would forget."""
        kept = {id(record) for record in self._reserved}
        return any(id(record) not in kept and not isinstance(record, Note) for record in self._reservable())

    def require(self) -> None:
        """Raises StoreError if the store was missing at the start, so that memory holds nobody."""
        if self.missing:
            raise failure(StoreFailure.MISSING, self.database.path)

    def commit(
        self,
        records: Collection[Record] = (),
        entries: Collection[LogEntry] = (),
        also: Collection[Callable[[], object]] = (),
    ) -> None:
        """Writes the backlog, these, and whatever `also` writes, in one transaction."""

        def write() -> None:
            waiting = self._backlog.peek()
            if not (waiting or records or entries or also):
                return
            with self.database.transaction():
                write_usage(self.database, waiting.usage)
                Records(self.database).write(chain(waiting.records.values(), records))
                self.audit.append(waiting.entries.values(), keep=self.log_entries)
                for further in also:
                    further()
                self.audit.append(entries, keep=self.log_entries)
            self._backlog.strike(waiting)

        with self.database.lock:
            self.past_damage(write)
            with suppress(StoreError):  # What the reserve still holds is then too old to be used again.
                self._reserve.clear()
                self._reserved, self._reserved_entries = [], []
                for record in records:
                    if isinstance(record, Local):
                        self._note_owner(record)

    def defer(
        self,
        records: Iterable[Record] = (),
        entries: Iterable[LogEntry] = (),
        usage: Mapping[str, Usage] = {},
    ) -> None:
        """Adds to the backlog without touching the disk. flush() or the next commit() writes it."""
        self.usage.update(usage)
        self._backlog.add(records, entries, usage)

    def flush(self) -> None:
        """Writes the backlog. If that fails, it goes to the reserve before the error is raised."""
        with self.database.lock:
            try:
                self.commit()
            except StoreError:
                self.reserve_backlog()
                raise

    def reserve_backlog(self) -> None:
        with self.database.lock, suppress(StoreError):
            records, entries = self._reservable(), list(self._backlog.peek().entries.values())
            if (records, entries) != (self._reserved, self._reserved_entries):
                held = cast(list[StoredRecord], records)
                self._note_owner(self.directory.local)  # A store of format 1 has had no room for it so far.
                self._reserve.hold(self.directory.local.door, held, abridged(entries))
                self._reserved, self._reserved_entries = records, entries

    def past_damage(self, action: Callable[[], T]) -> T:
        """Does `action`, and if that fails on damage which can be repaired, does it again."""
        try:
            return action()
        except StoreError:
            if not self.repair():
                raise
        return action()

    def repair(self) -> bool:
        """Whether damage had been met, and is now repaired, or a postponed migration is now made."""
        if self.database.resume():
            return True
        lost = self._repairer.run()
        if lost:
            self.defer(entries=[LogEntry(*self.time.moment(), "store_repaired", reason=lost)])
        return bool(lost)

    def samples_of(self, hand_id: str) -> list[StoredSample]:
        """Those that are intact, also where only a repair can reach them."""
        with self.database.lock:
            samples = self.samples.of(hand_id)
            return self.samples.of(hand_id) if self.repair() else samples

    def check(self, *, write: bool = False) -> None:
        """Raises StoreError unless the file opens with this key and, if asked, takes a change."""

        def probe() -> None:
            with self.database.transaction() as connection:
                for table in ("records", "spare_records", "samples", "log"):
                    connection.execute(f"SELECT max(rowid) FROM {table}").fetchone()
                if write:
                    connection.execute("UPDATE store SET write_tests = write_tests + 1")

        self.repair()
        self.past_damage(probe)

    def reload(self) -> None:
        """Reads the records again, since another file may have been put in the store's place."""
        with self.changing, self.database.lock:
            self._load(first=False)
            self.database.swapped = False

    def get_state(self, name: str, default: Any = None) -> Any:
        note = self._notes.get(name)
        return default if note is None or note.value is None else note.value

    def set_state(self, name: str, value: Any, entries: Collection[LogEntry] = ()) -> None:
        """Stores a small JSON value, along with the log entries that tell of it. None deletes it."""
        with self.database.lock:
            note = self._next_note(name, value)
            self.commit([note], entries)
            self._notes[name] = note

    def defer_state(self, name: str, value: Any) -> None:
        """set_state() through the backlog: for what must outlast a restart even if the store fails."""
        self._notes[name] = note = self._next_note(name, value)
        self.defer([note])

    def recreate(self) -> None:
        """Makes a missing store anew, from the records in memory. Their samples are gone."""
        with self.changing, self.database.rebuilt() as fresh:
            Records(fresh).write(chain(self.directory, self._notes.values()))
        self.missing = False

    def erase_everything(self, entries: Collection[LogEntry], state: Mapping[str, Any] = {}) -> None:
        """Puts a blank store, which has only `entries` and `state`, in the place of whatever is there."""
        with self.changing, self.database.lock:
            records = blank_door(new_id())
            notes = {name: Note(id=name, revision=1, value=value) for name, value in state.items()}
            with closing(MemoryDatabase(self.database.path, self.database.key)) as blank:
                Records(blank).write([*records, *notes.values()])
                Audit(blank).append(entries, keep=self.log_entries)
                self.database.replace_with(blank.as_file())
            self.directory, self.usage, self._notes, self.missing = Directory(records), {}, notes, False
            self._backlog, self._reserved, self._reserved_entries = Backlog(), [], []
            with suppress(StoreError):  # What the reserve still holds is another door's, and is never read.
                self._reserve.clear()
                self._note_owner(self.directory.local)

    def _load(self, *, first: bool) -> None:
        try:
            stored = Records(self.database).read()
        except StoreError as error:
            if error.kind is not StoreFailure.MISSING or not first:
                raise
            stored = self._stand_in()
        else:
            if not isinstance(stored.get(LOCAL), Local):
                self.database.run("SELECT 1")  # names a wrong key, if that is the cause
                raise failure(StoreFailure.DAMAGED, self.database.path, "too little of it can be read")
            self.usage, self.missing = read_usage(self.database) | self._backlog.peek().usage, False
        local = cast(Local, stored[LOCAL])
        if first:
            self._take_over(local.door, stored)
        elif local.door == self.directory.local.door:  # An earlier copy must undo nothing.
            current = newest(chain(stored.values(), self.directory, self._notes.values()))
            self._backlog.add(record for key, record in current.items() if record is not stored.get(key))
        else:
            self._backlog.strike(Unwritten(self._backlog.peek().records))  # They are another store's.
        waiting = self._backlog.peek().records
        # Of a record that is both stored and waiting, the waiting one is in force, and will be written.
        stored |= waiting
        self._notes = {key: record for key, record in stored.items() if type(record) is Note}
        self.directory = Directory([record for record in stored.values() if type(record) is not Note])
        with suppress(StoreError):  # A store that can only be read is still of use.
            self._note_owner(local)
            self.repair()
            self.commit()

    def _stand_in(self) -> dict[str, Record]:
        """The records of a door whose store has gone: nobody enters, and nobody is the first to enrol."""
        self.missing, owner = True, read_owner(self.location.reserve)
        local, door = blank_door(owner.door if owner else new_id())
        return {LOCAL: replace(local, commissioned=True), door.id: door}

    def _take_over(self, door: str, stored: Mapping[str, Record]) -> None:
        """Puts back in the backlog what an earlier process could only leave in the reserve."""
        held = self._reserve.read(door)
        rivals = (stored[record.id] for record in held.records if record.id in stored)
        current = newest(chain(rivals, held.records))
        self._reserved = [record for record in held.records if current[record.id] is record]
        self._reserved_entries = held.entries
        if held.entries:
            with suppress(StoreError):  # A kill may have come between writing them and clearing the reserve.
                self._reserved_entries = self.audit.lacking(held.entries)
        self._backlog.add(self._reserved, self._reserved_entries)

    def _note_owner(self, local: Local) -> None:
        write_owner(self.location.reserve, Owner(local.door, local.commissioned))

    def _reservable(self) -> list[Record]:
        return [record for record in self._backlog.peek().records.values() if record.id != LOCAL]

    def _next_note(self, name: str, value: Any) -> Note:
        revision = self._notes[name].revision if name in self._notes else 0
        return Note(id=name, revision=revision + 1, value=value)
