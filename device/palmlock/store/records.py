"""The records of people and access, each sealed and each kept twice, so that no one page can cost any."""

from collections.abc import Iterable
from itertools import starmap
from typing import Any

import msgspec

from palmlock.access.model import Local, Record, Removal, SharedRecord
from palmlock.access.operators import SecretRecord
from palmlock.store import salvage
from palmlock.store.database import FORMAT, Database
from palmlock.store.failures import StoreError, StoreFailure

MEMBERSHIP = "site"  # the note that only a door of a site has
_TABLES = ("records", "spare_records")
_BELONGINGS = {"samples": "hand", "codes": "hand", "usage": "id"}  # each table's column of ids


class Note(Record, frozen=True, kw_only=True):
    """A small JSON value that outlasts a restart, such as the lockout. Its id is its name."""

    value: Any = None


StoredRecord = SharedRecord | SecretRecord | Local | Note
_DECODER = msgspec.json.Decoder(StoredRecord)


def newest(records: Iterable[Record]) -> dict[str, Record]:
    """Of records with one id, the highest revision; the first of equals."""
    found: dict[str, Record] = {}
    for record in records:
        if record.id not in found or record.revision > found[record.id].revision:
            found[record.id] = record
    return found


class Records:
    def __init__(self, database: Database) -> None:
        self._database = database

    def read(self) -> dict[str, Record]:
        """All that can be read. Damage, or copies that differ, leave the database marked as damaged."""
        try:
            with self._database.transaction() as connection:
                opened = list(starmap(self._opened, connection.execute("SELECT id, sealed FROM records")))
                totals = {
                    connection.execute(f"SELECT count(*), total(revision) FROM {table}").fetchone()
                    for table in _TABLES
                }
            records = {record.id: record for record in opened if record is not None}
            if len(records) == len(opened) and len(totals) == 1:
                return records
        except StoreError as error:
            if error.kind not in (StoreFailure.DAMAGED, StoreFailure.KEY):
                raise
        self._database.damaged = True
        return self.salvaged()

    def salvaged(self) -> dict[str, Record]:
        with self._database.lock:
            rows = [row for table in _TABLES for row in salvage.rows(self._database, table, 3)]
        return newest(record for _, key, _, sealed in rows if (record := self._opened(key, sealed)))

    def write(self, records: Iterable[Record]) -> None:
        """A removal erases all else that is stored under its id."""
        records, seal = list(records), self._database.key.seal
        rows = [(r.id, r.revision, seal(msgspec.json.encode(r), _place(r.id))) for r in records]
        removed = [(record.id,) for record in records if isinstance(record, Removal)]
        with self._database.transaction() as connection:
            for table in _TABLES:
                connection.executemany(f"REPLACE INTO {table} VALUES (?, ?, ?)", rows)
            self._delete(removed, _BELONGINGS)

    def erase(self, ids: Iterable[str]) -> None:
        """Leaves no trace, not even a removal."""
        self._delete([(key,) for key in ids], dict.fromkeys(_TABLES, "id") | _BELONGINGS)

    def _delete(self, ids: list[tuple[str]], columns: dict[str, str]) -> None:
        with self._database.transaction() as connection:
            for table, column in columns.items():
                connection.executemany(f"DELETE FROM {table} WHERE {column} = ?", ids)

    def _opened(self, record_id: object, sealed: object) -> Record | None:
        try:
            return _DECODER.decode(self._database.key.unseal(sealed, _place(record_id)) or b"")
        except msgspec.DecodeError:
            return None


def _place(record_id: object) -> str:
    return f"record {FORMAT} {record_id}"
