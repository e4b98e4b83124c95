"""A database that needs no disk."""

import os
import sqlite3
from pathlib import Path

from palmlock.store.database import Database
from palmlock.store.key import Key


class MemoryDatabase(Database):
    """It starts empty, and lasts until close(). `path` only names it in messages."""

    def __init__(self, path: Path, key: Key) -> None:
        super().__init__(path, key)
        self._uri = f"file:{os.urandom(8).hex()}?mode=memory&cache=shared"
        self._keeper = self.connect()  # SQLite drops it along with its last connection.
        self._lay_out(self._keeper)

    def connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self._uri, uri=True, isolation_level=None, check_same_thread=False)

    def as_file(self) -> bytes:
        return self._keeper.serialize()

    def close(self) -> None:
        self._keeper.close()
