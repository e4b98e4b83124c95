"""The `users` commands for the queue of people to enrol."""

from __future__ import annotations

from pathlib import Path

import click

from palmlock.errors import UserError
from palmlock.fronts.cli.common import operations, report
from palmlock.fronts.cli.options import PATH, config_and_json, flag
from palmlock.fronts.cli.users.common import names_in


@click.command()
@click.argument("names", nargs=-1, help="Names to add; none shows the queue.")
@click.option("--file", type=PATH, metavar="FILE", help="One name a line.")
@flag("--without-hand", "missing", help="Add everyone who has no hand.")
@click.option("--in", "group", metavar="GROUP", help="The same, of one group.")
@flag("--clear", help="Empty the queue first.")
@config_and_json
def queue(
    names: tuple[str, ...],
    file: Path | None,
    missing: bool,
    group: str | None,
    clear: bool,
    config: Path | None,
    as_json: bool,
) -> None:
    """Queue people for the next hands enrolled by button."""
    added = [*names, *(names_in(file) if file else ())]
    if added and (missing or group):
        raise UserError("queue either names, or those who have no hand")
    with operations(config) as ops:
        if missing or group:
            queued = ops.queue.add_without_hand(group=group, clear=clear)
        else:
            queued = ops.queue.add(added, clear=clear) if added or clear else ops.queue.list()
    lines = [f"{place:3}  {name}" for place, name in enumerate(queued, 1)]
    report(as_json, queued, *lines or ["No names are queued."])


@click.command()
@click.argument("name", required=False, help="Who is absent, if not the next one.")
@config_and_json
def skip(name: str | None, config: Path | None, as_json: bool) -> None:
    """Take someone who is absent out of the queue."""
    with operations(config) as ops:
        queued = ops.queue.skip(name)
    report(as_json, queued, f"Next is {queued[0]}." if queued else "No names are queued.")
