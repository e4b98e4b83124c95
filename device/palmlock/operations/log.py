"""Reading and exporting the audit log."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from palmlock.errors import UserError
from palmlock.operations.dates import parse_moment
from palmlock.operations.site import Acting
from palmlock.text import spreadsheet_text

MAX_PAGE = 5000
COLUMNS = ("id", "time", "clock_known", "event", "person", "actor", "reason", "score", "threshold")


class LogOperations(Acting):
    def read(
        self,
        *,
        person: str | None = None,
        event: str | None = None,
        since: str | None = None,
        until: str | None = None,
        after: int | None = None,
        before: int | None = None,
        limit: int = 100,
    ) -> list[dict[str, Any]]:
        """Oldest first: the newest `limit` entries, or the first `limit` that follow entry `after`."""
        if not 1 <= limit <= MAX_PAGE:
            raise UserError(f"read 1 to {MAX_PAGE} entries at a time")
        if any(number is not None and not 0 <= number < 2**63 for number in (after, before)):
            raise UserError("that is not the number of an entry")
        now = self._site.local(self._site.moment()[0])
        entries = self._store.audit.read(
            limit=limit,
            person=person or None,
            event=event.strip().lower() if event else None,
            since=parse_moment(since, now) if since else None,
            until=parse_moment(until, now, end_of_day=True) if until else None,
            after=after,
            before=before,
        )
        rows = (vars(entry) | {"id": number, "time": self._site.iso(entry.time)} for number, entry in entries)
        return [{column: row[column] for column in COLUMNS} for row in rows]

    def note(self, event: str, reason: str | None = None) -> None:
        """Records something that a front did itself, such as a login."""
        self._audit(event, reason=reason)


def every(
    read: Callable[..., list[dict[str, Any]]], after: int = 0, **filters: Any
) -> Iterator[dict[str, Any]]:
    """All the matching entries after number `after`, a page at a time."""
    while page := read(after=after, limit=MAX_PAGE, **filters):
        yield from page
        after = page[-1]["id"]


def as_csv(entries: Iterable[dict[str, Any]], *, header: bool = True) -> str:
    """CSV in which a spreadsheet finds no formula."""
    text = io.StringIO()
    if header:
        csv.writer(text).writerow(COLUMNS)
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_cell(entry[column]) for column in COLUMNS] for entry in entries)
    return text.getvalue()


def _cell(value: object) -> object:
    return spreadsheet_text(value) if isinstance(value, str) else value
