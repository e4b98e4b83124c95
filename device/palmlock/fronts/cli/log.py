"""`log`: read, follow and export the audit log."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from palmlock.errors import UserError
from palmlock.fronts.cli.common import emit, export, operations, say, table, warn
from palmlock.fronts.cli.options import config_and_json, flag, require_one_format

if TYPE_CHECKING:
    from palmlock.operations.views import LogLine

    Entries = list[LogLine]

SHOWN = 50
_POLL_SECONDS = 0.5
_WHEN = "A date, a date and time, or an age such as 2h or 7d."


@click.command()
@click.option("--person", "people", multiple=True, metavar="NAME", help="Only this person's entries.")
@click.option("--event", "events", multiple=True, metavar="EVENT", help="Such as denied; repeat it.")
@click.option("--since", metavar="WHEN", help=_WHEN)
@click.option("--until", metavar="WHEN", help="The same; a date is included.")
@click.option("--last", "-n", type=click.IntRange(1), metavar="N", help=f"The newest N; {SHOWN} in a table.")
@flag("--follow", "-f", help="Keep printing new entries.")
@flag("--site", help="The log of every door of the site.")
@click.option("--door", metavar="NAME", help="The log of one door of the site.")
@flag("--csv", "as_csv", help="Print CSV.")
@config_and_json
def log(
    people: tuple[str, ...],
    events: tuple[str, ...],
    since: str | None,
    until: str | None,
    last: int | None,
    follow: bool,
    site: bool,
    door: str | None,
    as_csv: bool,
    config: Path | None,
    as_json: bool,
) -> None:
    """Show the audit log.

    With --csv or --json, every entry that passes the filters is exported.
    """
    from palmlock.fronts import log_export
    from palmlock.operations.groups.log import MAX_PAGE

    require_one_format(as_csv, as_json)
    if len(people) > 1:
        raise UserError("give --person once: the log is read for one person at a time")
    person = people[0] if people else None
    site = site or door is not None

    def read(**page: Any) -> Entries:
        with operations(config) as ops:  # For one page at a time, so that a slow reader holds nothing up.
            page |= {"person": person, "events": events, "since": since, "until": until}
            return [*ops.site.log(door=door, by_arrival=follow, **page)] if site else ops.log.read(**page)

    if last is None and (as_csv or as_json) and not follow:
        pages = log_export.all_pages(read)
    else:
        newest = _newest(read, last or SHOWN, MAX_PAGE)
        pages = _followed(read, newest, MAX_PAGE) if follow else iter([newest])
    if as_csv:
        from palmlock.operations.site_views import SiteLine
        from palmlock.operations.views import LogLine

        export(log_export.as_csv(pages, SiteLine if site else LogLine), as_csv=True)
    elif as_json and not follow:
        export(log_export.as_json(pages))
    elif follow:
        for entry in (entry for page in pages for entry in page):
            emit(entry) if as_json else say("  ".join(filter(None, map(str, _row(entry)))))
    elif not newest:
        say("No entries.")
    else:
        table(("NO", "TIME", *["DOOR"] * site, "EVENT", "PERSON", "BY", "REASON"), map(_row, newest))
        if last is None and len(newest) == SHOWN:
            warn(f"these are the newest {SHOWN}; --last N shows more")


def _newest(read: Callable[..., Entries], count: int, page_size: int) -> Entries:
    entries: Entries = []
    while len(entries) < count:
        wanted = min(count - len(entries), page_size)
        page = read(limit=wanted, before=entries[0].id if entries else None)
        entries[:0] = page
        if len(page) < wanted:
            break
    return entries


def _followed(read: Callable[..., Entries], page: Entries, page_size: int) -> Iterator[Entries]:
    from palmlock.fronts.control.client import DoorStopped

    after = 0
    while True:
        yield page
        after = page[-1].id if page else after
        time.sleep(_POLL_SECONDS)
        try:
            page = read(after=after, limit=page_size)
        except DoorStopped:  # The next poll reads the file, or finds the door restarted.
            page = []


def _row(entry: LogLine) -> tuple[object, ...]:
    moment = entry.time[:19].replace("T", " ") + ("" if entry.clock_known else "?")
    why = ": ".join(filter(None, (entry.reason, entry.detail)))
    door = [entry.door] if hasattr(entry, "door") else []
    return entry.id, moment, *door, entry.event, entry.person or "", entry.actor or "", why
