"""A store of format 1 on a disk that is too full to migrate it, or read-only. Its door must still open."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from palmlock.door_time import DoorTime
from palmlock.store import salvage
from palmlock.store.database import Database
from palmlock.store.failures import StoreError, StoreFailure, failure
from palmlock.store.in_memory import MemoryDatabase
from palmlock.store.migrations import migrate
from palmlock.store.migrations.format_1.upgrade import convert, samples_in
from palmlock.store.samples import Samples, StoredSample


class PostponedDatabase(Database):
    """Until the file can be migrated, it reads as a migrated copy in memory and refuses every write."""

    def __init__(self, database: Database, time: DoorTime, door: str, obstacle: StoreError) -> None:
        super().__init__(database.path, database.key)
        self.obstacle = obstacle
        self.old = Database(self.path, self.key, 1)
        self._time, self._door = time, door
        self._tried_with = self._room()
        self._copy = MemoryDatabase(self.path, self.key)
        with self._copy.transaction():
            convert(self.old, self._copy, time, door, with_samples=False)

    def connect(self) -> sqlite3.Connection:
        if self.obstacle is None:
            return super().connect()
        if self.is_gone:
            raise failure(StoreFailure.MISSING, self.path)
        return self._copy.connect().execute("PRAGMA query_only = ON").connection

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with super().transaction() as connection:
                yield connection
        except StoreError as error:
            if self.obstacle and error.kind is StoreFailure.READ_ONLY:
                raise StoreError(self.obstacle.kind, str(self.obstacle)) from None
            raise

    def resume(self) -> bool:
        """A try may write most of a copy before it fails, so another is made only with more room."""
        with self.lock:
            if self.obstacle is None or self._open or (room := self._room()) <= self._tried_with:
                return False
            self._tried_with = room
            try:
                migrate(Database(self.path, self.key), self._time, self._door)
            except StoreError as error:
                self.obstacle = error
                return False
            self._note_new_file()
            return True

    def _note_new_file(self) -> None:
        super()._note_new_file()
        self.obstacle = None
        self._copy.close()

    def _room(self) -> int:
        folder = self.path.resolve().parent
        with suppress(OSError):
            return shutil.disk_usage(folder).free * os.access(folder, os.W_OK)
        return 0


class PostponedSamples(Samples):
    """They are too large to copy into memory, so they are read from the old file."""

    _database: PostponedDatabase

    def of(self, hand_id: str) -> list[StoredSample]:
        old = self._database.old
        with self._database.lock:
            if self._database.obstacle is None:
                return super().of(hand_id)
            query = "SELECT sealed, enrolled FROM samples JOIN hands ON id = hand WHERE hand = ?"
            try:
                rows = old.run(query, (hand_id,))
            except StoreError as error:
                if error.kind not in (StoreFailure.DAMAGED, StoreFailure.KEY):
                    raise
                rows = [
                    (sealed, None) for _, key, sealed in salvage.rows(old, "samples", 2) if key == hand_id
                ]
        return next(filter(None, (samples_in(old, hand_id, *row) for row in rows)), [])
