"""The `users` commands for one person's rights."""

from __future__ import annotations

from pathlib import Path

import click

from palmlock.errors import UserError
from palmlock.fronts.cli.common import confirmed, report
from palmlock.fronts.cli.options import config_and_json, flag, name_argument, typed_limit, yes_option
from palmlock.fronts.cli.users.common import update
from palmlock.text import some


@click.command()
@name_argument
@yes_option
@config_and_json
def suspend(name: str, yes: bool, config: Path | None, as_json: bool) -> None:
    """Refuse a person until they are resumed."""
    update(name, config, as_json, yes, suspended=True)


@click.command()
@name_argument
@config_and_json
def resume(name: str, config: Path | None, as_json: bool) -> None:
    """End a suspension."""
    update(name, config, as_json, suspended=False)


@click.command()
@name_argument
@flag("--revoke", help="Take the role away instead.")
@yes_option
@config_and_json
def admin(name: str, revoke: bool, yes: bool, config: Path | None, as_json: bool) -> None:
    """Let a person's hand approve enrolments."""
    update(name, config, as_json, yes, admin=not revoke)


@click.command()
@name_argument
@click.argument(
    "hours", nargs=-1, required=True, help='Such as "mon-fri 8-18; sat 22:00-02:00", or "always".'
)
@config_and_json
def hours(name: str, hours: tuple[str, ...], config: Path | None, as_json: bool) -> None:
    """Set the weekly hours in which a person may enter."""
    update(name, config, as_json, hours=typed_limit(" ".join(hours), "always"))


@click.command()
@name_argument
@click.option("--starts", metavar="DATE", help='The first day, or "none".')
@click.option("--expires", metavar="DATE", help='The last day, or "none".')
@yes_option
@config_and_json
def dates(
    name: str, starts: str | None, expires: str | None, yes: bool, config: Path | None, as_json: bool
) -> None:
    """Set a person's first and last day of entry. A date may carry a time."""
    if starts is None and expires is None:
        raise UserError("give --starts DATE, --expires DATE or both")
    update(
        name, config, as_json, yes, starts=typed_limit(starts, "none"), expires=typed_limit(expires, "none")
    )


@click.command()
@yes_option
@config_and_json
def rezone(yes: bool, config: Path | None, as_json: bool) -> None:
    """Read everyone's hours and dates in this door's time zone."""
    names = confirmed(config, yes, lambda ops, sure: ops.people.rezone(confirmed=sure))
    report(as_json, names, f"Moved to this door's time zone: {some(names) or 'nobody'}.")
