"""The audit log: numbered entries, the oldest dropped once it is full."""

import heapq
import json
import os
from collections.abc import Collection, Iterable, Sequence
from typing import Annotated, Any

import msgspec

from palmlock.access.model import UnixTime
from palmlock.store import salvage
from palmlock.store.database import Database
from palmlock.text import name_key, printable

MAX_TEXT = 300  # characters in a field, which with the number of entries bounds the log's size
TRIMMED = "log_trimmed"
FREE_TEXT = ("actor", "reason", "detail")


def _new_uid() -> int:
    return int.from_bytes(os.urandom(8)) >> 1


class LogEntry(msgspec.Struct, frozen=True, omit_defaults=True):
    time: UnixTime
    clock_known: bool
    event: str
    actor: str | None = None
    person: str | None = None  # their name at the time
    person_id: str | None = None
    reason: str | None = None
    score: float | None = None
    threshold: float | None = None
    detail: str | None = None
    # It stays the same in backups, so that no entry is taken in twice.
    uid: Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)] = msgspec.field(default_factory=_new_uid)


class LogFilter(msgspec.Struct, frozen=True):
    events: Collection[str] = ()
    people: Collection[str] | None = None  # ids
    name: str | None = None  # with `people`: also entries that have this name and no id
    since: float | None = None
    until: float | None = None


_EVERYTHING = LogFilter()
_FIELDS = LogEntry.__struct_fields__
_IN_LIST = "IN (SELECT value FROM json_each(?))"


class Audit:
    def __init__(self, database: Database) -> None:
        self._database = database

    def append(self, entries: Iterable[LogEntry], *, keep: int) -> None:
        """Of a full log, the oldest entry gives way to a marker which says that it is not the first."""
        with self._database.transaction() as connection:
            self.put((None, entry) for entry in entries)
            (last,) = connection.execute("SELECT max(id) FROM log").fetchone()
            oldest = (last or 0) - keep + 1
            if connection.execute("DELETE FROM log WHERE id < ?", (oldest,)).rowcount:
                for _, entry in self.read(limit=1, after=oldest - 1):
                    why = f"older entries were dropped, to keep the newest {keep:,}"
                    self.put([(oldest, LogEntry(entry.time, entry.clock_known, TRIMMED, reason=why))])

    def put(self, numbered: Iterable[tuple[int | None, LogEntry]]) -> None:
        rows = ((number, *_row(entry)) for number, entry in numbered)
        with self._database.transaction() as connection:
            connection.executemany(f"REPLACE INTO log VALUES (?, ?{', ?' * len(_FIELDS)})", rows)

    def has(self, entry: LogEntry) -> bool:
        return bool(self._database.run("SELECT 1 FROM log WHERE uid = ?", (entry.uid,)))

    def lacking(self, entries: Iterable[LogEntry]) -> list[LogEntry]:
        """Those that are not in the log, nor so old that it has dropped them."""
        known = {uid for (uid,) in self._database.run("SELECT uid FROM log")}
        starts = [entry.time for _, entry in self.read(limit=1, after=0) if entry.event == TRIMMED]
        return [entry for entry in entries if entry.uid not in known and entry.time > max(starts, default=-1)]

    def merge(self, entries: Sequence[LogEntry], *, keep: int) -> None:
        """Sorts earlier entries in by their time. All get new numbers."""
        with self._database.transaction() as connection:
            own = [entry for _, entry in self.read(limit=-1)]
            connection.execute("DELETE FROM log")
            self.append(heapq.merge(entries, own, key=lambda entry: entry.time), keep=keep)

    def read(
        self,
        only: LogFilter = _EVERYTHING,
        *,
        limit: int,
        after: int | None = None,
        before: int | None = None,
    ) -> list[tuple[int, LogEntry]]:
        """Numbered entries, oldest first: the first `limit` after `after`, or else the newest `limit`."""
        where, values = _where(only, after, before)
        order = "DESC" if after is None else "ASC"
        numbered = self._numbered(f"{where} ORDER BY id {order} LIMIT ?", (*values, limit))
        return numbered[::-1] if after is None else numbered

    def count(self, only: LogFilter, *, after: int | None = None) -> tuple[int, int]:
        """How many entries pass the filter, and how many of those follow `after`."""
        where, values = _where(only, None, None)
        query = f"SELECT count(*), count(*) FILTER (WHERE id > ?) FROM log WHERE {where}"
        ((total, later),) = self._database.run(query, (after, *values))
        return total, later

    def events(self) -> list[str]:
        return sorted(str(event) for (event,) in self._database.run("SELECT DISTINCT event FROM log"))

    def names(self) -> list[tuple[str, str]]:
        """Each id with every name that it has had, the latest last."""
        query = (
            "SELECT person_id, person FROM log WHERE id IN (SELECT max(id) FROM log"
            " WHERE person_id IS NOT NULL AND person IS NOT NULL GROUP BY person_id, person) ORDER BY id"
        )
        return [(str(key), str(name)) for key, name in self._database.run(query)]

    def latest_of(self, people: Collection[str], events: Collection[str]) -> list[tuple[int, LogEntry]]:
        """For each of these people, their newest entry of these kinds."""
        where, values = _where(LogFilter(events, people), None, None)
        newest = f"SELECT max(id) FROM log WHERE {where} GROUP BY person_id"
        return self._numbered(f"id IN ({newest})", values)

    def names_of_others(self, ids: Collection[str]) -> set[str]:
        """Every name that stands under another id than these, or under none."""
        query = f"SELECT DISTINCT person FROM log WHERE NOT coalesce(person_id, '') {_IN_LIST}"
        return {
            name for (name,) in self._database.run(query, [json.dumps(list(ids))]) if isinstance(name, str)
        }

    def free_texts(self) -> set[str]:
        rows = self._database.run(f"SELECT DISTINCT {', '.join(FREE_TEXT)} FROM log")
        return {text for row in rows for text in row if isinstance(text, str)}

    def having(self, ids: Collection[str], texts: Collection[str]) -> list[tuple[int, LogEntry]]:
        """The entries of these people, and those whose name or free text is one of `texts`."""
        where = " OR ".join(f"{field} {_IN_LIST}" for field in ("person_id", "person", *FREE_TEXT))
        lists = [json.dumps(list(ids)), *[json.dumps(list(texts))] * (1 + len(FREE_TEXT))]
        return self._numbered(f"{where} ORDER BY id", lists)

    def ids_named(self, name: str) -> set[str]:
        """Everyone who has had this name."""
        query = "SELECT DISTINCT person_id FROM log WHERE name_key = ? AND person_id IS NOT NULL"
        return {row[0] for row in self._database.run(query, (name_key(name),))}

    def salvage(self, source: Database) -> None:
        rows = salvage.rows(source, "log", len(_FIELDS) + 2)
        self.put((row[0], entry) for row in rows if (entry := entry_from(row[2:-1])))

    def _numbered(self, where: str, values: Sequence[object]) -> list[tuple[int, LogEntry]]:
        rows = self._database.run(f"SELECT id, {', '.join(_FIELDS)} FROM log WHERE {where}", values)
        return [(row[0], entry) for row in rows if (entry := entry_from(row[1:]))]


def entry_from(fields: Sequence[Any]) -> LogEntry | None:
    """None for a row that damage has left with a value of the wrong kind."""
    try:
        return msgspec.convert(dict(zip(_FIELDS, fields, strict=True)), LogEntry, strict=False)
    except msgspec.ValidationError:
        return None


def _where(only: LogFilter, after: int | None, before: int | None) -> tuple[str, list[object]]:
    tests: dict[str, tuple[object, ...]] = {
        "time >= ?": (only.since,),
        "time < ?": (only.until,),
        "id > ?": (after,),
        "id < ?": (before,),
    }
    if only.events:
        tests[f"event {_IN_LIST}"] = (json.dumps(list(only.events)),)
    if only.people is not None:
        named = f"(person_id {_IN_LIST} OR person_id IS NULL AND name_key = ?)"
        tests[named] = json.dumps(list(only.people)), name_key(only.name or "")
    used = {test: values for test, values in tests.items() if None not in values}
    return " AND ".join(used) or "1", [value for values in used.values() for value in values]


def _row(entry: LogEntry) -> tuple[object, ...]:
    fields = msgspec.structs.astuple(entry)
    cut = (printable(field)[:MAX_TEXT] if isinstance(field, str) else field for field in fields)
    return *cut, entry.person and name_key(entry.person[:MAX_TEXT])
