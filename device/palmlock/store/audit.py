"""The audit log: numbered entries, the oldest dropped once it is full."""

from collections.abc import Iterable
from dataclasses import dataclass

from palmlock.store.database import Database
from palmlock.text import name_key, printable

MAX_TEXT = 300  # characters in a field, which with the number of entries bounds the log's size
_COLUMNS = "time, clock_known, event, actor, person, person_id, reason, score, threshold"


@dataclass(frozen=True)
class Entry:
    time: float
    clock_known: bool
    event: str
    actor: str | None = None
    person: str | None = None  # their name at the time
    person_id: str | None = None
    reason: str | None = None
    score: float | None = None
    threshold: float | None = None


class Audit:
    def __init__(self, database: Database) -> None:
        self._database = database

    def append(self, entries: Iterable[Entry], *, keep: int) -> None:
        with self._database.transaction() as connection:
            connection.executemany(f"INSERT INTO log VALUES (NULL{', ?' * 10})", map(_row, entries))
            connection.execute("DELETE FROM log WHERE id <= (SELECT max(id) FROM log) - ?", (keep,))

    def take_all(self) -> list[Entry]:
        """Empties the log. Its numbers are not used again."""
        with self._database.transaction() as connection:
            entries = [entry for _, entry in self.read(limit=-1)]
            connection.execute("DELETE FROM log")
        return entries

    def read(
        self,
        *,
        limit: int,
        person: str | None = None,
        event: str | None = None,
        since: float | None = None,
        until: float | None = None,
        after: int | None = None,
        before: int | None = None,
    ) -> list[tuple[int, Entry]]:
        """Numbered entries, oldest first: the first `limit` after `after`, or else the newest `limit`."""
        filters = {
            # The id finds what they did under an earlier name; the name finds people who have left.
            "(name_key = ?1 OR person_id = (SELECT id FROM people WHERE name_key = ?1))": person
            and name_key(person),
            "event = ?": event and printable(event),
            "time >= ?": since,
            "time < ?": until,
            "id > ?": after,
            "id < ?": before,
        }
        used = {test: value for test, value in filters.items() if value is not None}
        rows = self._database.run(
            f"SELECT id, {_COLUMNS} FROM log WHERE {' AND '.join(used) or 1}"
            f" ORDER BY id {'DESC' if after is None else 'ASC'} LIMIT ?",
            (*used.values(), limit),
        )
        return [(row[0], Entry(row[1], bool(row[2]), *row[3:])) for row in sorted(rows)]


def _row(entry: Entry) -> tuple[object, ...]:
    fields = (
        printable(field)[:MAX_TEXT] if isinstance(field, str) else field for field in vars(entry).values()
    )
    return *fields, entry.person and name_key(entry.person[:MAX_TEXT])
