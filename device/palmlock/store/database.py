"""The SQLite file: its layout, its transactions, and putting a new file in its place."""

from __future__ import annotations

import os
import shutil
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from palmlock.store.failures import StoreError, StoreFailure, failure, reported
from palmlock.store.files import replaced_whole, write_in_place, written_whole
from palmlock.store.key import Key

FORMAT = 2
APPLICATION_ID = int.from_bytes(b"PALM")
PAGE_SIZE = 4096

# A repair tells the tables' rows apart by their number of columns.
SCHEMA = """
CREATE TABLE store (key_fingerprint BLOB NOT NULL, write_tests INTEGER NOT NULL);
CREATE TABLE records (id TEXT PRIMARY KEY, revision INTEGER NOT NULL, sealed BLOB NOT NULL);
CREATE TABLE spare_records (id TEXT PRIMARY KEY, revision INTEGER NOT NULL, sealed BLOB NOT NULL);
CREATE TABLE samples (
    hand TEXT NOT NULL, number INTEGER NOT NULL, taken REAL, origin TEXT NOT NULL, sealed BLOB NOT NULL,
    PRIMARY KEY (hand, number));
CREATE TABLE codes (
    hand TEXT NOT NULL, method TEXT NOT NULL, coder TEXT NOT NULL, sealed BLOB NOT NULL,
    PRIMARY KEY (hand, method));
CREATE TABLE usage (id TEXT PRIMARY KEY, figures BLOB NOT NULL);
CREATE TABLE log (
    id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL NOT NULL, clock_known INTEGER NOT NULL,
    event TEXT NOT NULL, actor TEXT, person TEXT, person_id TEXT, reason TEXT, score REAL, threshold REAL,
    detail TEXT, uid INTEGER NOT NULL, name_key TEXT);
"""
# A rollback journal rather than a write-ahead log: it is gone once a change is committed, and with it
# every copy of what the change erased. EXTRA makes the journal's removal durable too.
_PRAGMAS = "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = EXTRA;"


class Database:
    """Each transaction connects afresh, so a fault ends as soon as its cause does."""

    def __init__(self, path: Path, key: Key, version: int = FORMAT) -> None:
        self.path = path
        self.key = key
        self.version = version
        self.damaged = False  # since the file was last rebuilt
        self.swapped = False  # something else has written the file, or put another in its place
        self.obstacle: StoreError | None = None  # why its migration is postponed
        self._left_as: tuple[int, ...] | None = None
        self.lock = threading.RLock()
        self._open: sqlite3.Connection | None = None

    @property
    def is_gone(self) -> bool:
        """A file system may also leave a lost file in place, with nothing in it."""
        try:
            return not self.path.stat().st_size
        except FileNotFoundError:
            return True

    def connect(self) -> sqlite3.Connection:
        if self.is_gone:
            raise failure(StoreFailure.MISSING, self.path)
        # A card that turns read-only in mid-write leaves a journal, and SQLite reads nothing until it has
        # undone that. The file is then read as it is, like any damaged one.
        stuck = not os.access(self.path, os.W_OK) and _journal_of(self.path.resolve()).exists()
        uri = f"{self.path.absolute().as_uri()}?{'immutable=1&mode=ro' if stuck else 'mode=rw'}"
        return sqlite3.connect(uri, uri=True, isolation_level=None)

    def stored_version(self) -> int:
        with reported(self.path), closing(self.connect()) as connection:
            return self._version_of(connection)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All or nothing, and on the disk when the block ends. An inner block joins the outer one."""
        with self.lock, self._noting_damage(), reported(self.path):
            if self._open is not None:
                yield self._open
                return
            with self._noting_swap(), closing(self.connect()) as connection:
                connection.executescript(_PRAGMAS + "BEGIN")
                self._verify(connection)
                self._open = connection
                try:
                    yield connection
                    if connection.total_changes:  # After a read that met damage, SQLite refuses to commit.
                        connection.execute("COMMIT")
                finally:
                    self._open = None

    def run(self, statement: str, values: Sequence[object] = ()) -> list[Any]:
        with self.transaction() as connection:
            return connection.execute(statement, values).fetchall()

    def put(self, table: str, values: Sequence[object]) -> None:
        self.run(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(values))})", values)

    @contextmanager
    def rebuilt(self, schema: str = SCHEMA, version: int = FORMAT, *, room: int = 0) -> Iterator[Database]:
        """An empty database, which takes this one's place if the block ends well. `room` is bytes needed."""
        path = self.path.resolve()
        with self.lock, reported(path):
            if room > shutil.disk_usage(path.parent).free:
                raise failure(StoreFailure.FULL, path)
            with replaced_whole(path, like_folder=True) as partial:
                fresh = Database(partial, self.key, version)
                with closing(sqlite3.connect(partial, isolation_level=None)) as connection:
                    fresh._lay_out(connection, schema)
                with fresh.transaction():
                    yield fresh
                _journal_of(path).unlink(missing_ok=True)  # SQLite would play it into the new file.
            self._note_new_file()

    def replace_with(self, content: bytes) -> None:
        """On a full disk it goes into the old file's own room, though a power cut may then leave neither."""
        path = self.path.resolve()
        with self.lock:
            try:
                with reported(path), written_whole(path, like_folder=True) as file:
                    file.write(content)
                    _journal_of(path).unlink(missing_ok=True)
            except StoreError as error:
                if error.kind is not StoreFailure.FULL or self.is_gone or path.stat().st_size < len(content):
                    raise
                with reported(path):
                    _journal_of(path).unlink(missing_ok=True)
                    os.truncate(path, len(content))
                    write_in_place(path, 0, content)
            self._note_new_file()

    def resume(self) -> bool:
        """Makes a migration that was postponed, if it now can. Returns whether it did."""
        return False

    def _lay_out(self, connection: sqlite3.Connection, schema: str = SCHEMA) -> None:
        # With auto_vacuum a commit leaves no free pages, so nothing erased can linger in one.
        connection.executescript(
            f"PRAGMA page_size = {PAGE_SIZE}; PRAGMA auto_vacuum = FULL;"
            f"BEGIN; PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {self.version};"
            f"{schema} INSERT INTO store VALUES (x'{self.key.fingerprint.hex()}', 0); COMMIT"
        )

    def _note_new_file(self) -> None:
        self.damaged, self._left_as = False, self._stamp()

    @contextmanager
    def _noting_swap(self) -> Iterator[None]:
        self.swapped |= self._left_as not in (None, self._stamp())
        try:
            yield
        finally:
            self._left_as = self._stamp()

    def _stamp(self) -> tuple[int, ...]:
        with suppress(OSError):
            status = self.path.stat()
            return status.st_ino, status.st_size, status.st_mtime_ns
        return ()

    @contextmanager
    def _noting_damage(self) -> Iterator[None]:
        try:
            yield
        except StoreError as error:
            self.damaged |= error.kind is StoreFailure.DAMAGED
            raise

    def _version_of(self, connection: sqlite3.Connection) -> int:
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if connection.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,) or version < 1:
            raise failure(StoreFailure.DAMAGED, self.path, "it is not a palmlock store")
        if version > FORMAT:
            raise StoreError(
                StoreFailure.NEWER,
                f"{self.path} has format {version}, from a newer palmlock; this one reads format {FORMAT}",
            )
        return version

    def _verify(self, connection: sqlite3.Connection) -> None:
        if self._version_of(connection) != self.version:
            raise StoreError(StoreFailure.OLDER, f"{self.path} has an older format: restart the door")
        if connection.execute("SELECT key_fingerprint FROM store").fetchone() != (self.key.fingerprint,):
            raise StoreError(StoreFailure.KEY, f"wrong key: {self.path} was made with another one")


def _journal_of(path: Path) -> Path:
    return path.with_name(path.name + "-journal")
