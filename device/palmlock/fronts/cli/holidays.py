"""`holidays`: days on which weekly hours are closed."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from palmlock.fronts.cli.common import operations, report
from palmlock.fronts.cli.options import config_and_json, flag
from palmlock.text import counted

if TYPE_CHECKING:
    from palmlock.operations.groups.holidays import HolidayView

holidays = click.Group("holidays", help="Close weekly hours on certain days.")

day_argument = click.argument("day", metavar="DATE", help="Such as 2027-12-24.")
through_option = click.option("--through", metavar="DATE", help="The last day of several.")
_CLOSED = "Weekly hours are closed on {}; whoever may enter at any time still may."


@holidays.command("list")
@flag("--past", help="Also those that are over.")
@config_and_json
def list_holidays(past: bool, config: Path | None, as_json: bool) -> None:
    """List the coming holidays."""
    with operations(config) as ops:
        days = ops.holidays.list(past=past)
    report(as_json, days, *_lines(days) or ["No holiday is coming."])


@holidays.command()
@day_argument
@through_option
@click.option("--name", default="", metavar="TEXT", help="What to call it.")
@config_and_json
def add(day: str, through: str | None, name: str, config: Path | None, as_json: bool) -> None:
    """Close weekly hours on a day."""
    with operations(config) as ops:
        days = ops.holidays.add(day, through=through, name=name)
    report(as_json, days, *_lines(days), _closed(days))


@holidays.command()
@day_argument
@through_option
@config_and_json
def remove(day: str, through: str | None, config: Path | None, as_json: bool) -> None:
    """Make a holiday an ordinary day."""
    with operations(config) as ops:
        days = ops.holidays.remove(day, through=through)
    report(as_json, days, *_lines(days), _opened(days))


@holidays.command()
@click.argument("calendar", help="A country, or a region of one: US, DE-BY, GB-ENG.")
@flag("--remove", "stop", help="Stop following it instead.")
@config_and_json
def public(calendar: str, stop: bool, config: Path | None, as_json: bool) -> None:
    """Follow the public holidays of a country or region."""
    with operations(config) as ops:
        days = ops.holidays.remove_public(calendar) if stop else ops.holidays.add_public(calendar)
    report(as_json, days, *_lines(days), _opened(days) if stop else _closed(days))


def _lines(days: list[HolidayView]) -> list[str]:
    return ["  ".join(filter(None, (each.day, each.name, each.calendar))) for each in days]


def _closed(days: list[HolidayView]) -> str:
    return _CLOSED.format(counted(len(days), "more day")) if days else "There is no new holiday in that."


def _opened(days: list[HolidayView]) -> str:
    return f"Removed {counted(len({each.day for each in days}), 'holiday')}."
