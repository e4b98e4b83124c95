"""`open`, `lock` and `lockdown`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from palmlock.fronts.cli.common import operations, report, short_time
from palmlock.fronts.cli.options import config_and_json, flag

if TYPE_CHECKING:
    from palmlock.operations.views import ModesView

door_option = click.option("--door", metavar="NAME", help="Only this door of a site.")

opening = click.Group("open", help="Let the door stand open to all.")
lockdown = click.Group("lockdown", help="Admit only admins, until further notice.")


@opening.command("for")
@click.argument("length", nargs=-1, required=True, help="Such as 45min or 2h.")
@config_and_json
def open_for(length: tuple[str, ...], config: Path | None, as_json: bool) -> None:
    """Stand open for a length of time."""
    with operations(config) as ops:
        _report_end(as_json, ops.modes.open_for(" ".join(length)))


@opening.command("until")
@click.argument("time", nargs=-1, required=True, help="Such as 17:00, or tomorrow 01:00.")
@config_and_json
def open_until(time: tuple[str, ...], config: Path | None, as_json: bool) -> None:
    """Stand open until a time."""
    with operations(config) as ops:
        _report_end(as_json, ops.modes.open_until(" ".join(time)))


@opening.command("hours")
@click.argument("hours", nargs=-1, required=True, help="Such as mon-fri 09:00-17:00, or never.")
@flag("--first-in", help="Stay locked until somebody has been let in.")
@config_and_json
def open_hours(hours: tuple[str, ...], first_in: bool, config: Path | None, as_json: bool) -> None:
    """Stand open at these hours every week."""
    with operations(config) as ops:
        modes = ops.modes.set_hours(" ".join(hours), first_in=first_in)
    report(as_json, modes, *(list(hours_lines(modes)) or ["The door has no open hours."]))


@opening.command()
@config_and_json
def resume(config: Path | None, as_json: bool) -> None:
    """Take up the open hours again after `lock`."""
    with operations(config) as ops:
        modes = ops.modes.resume()
    report(as_json, modes, *hours_lines(modes))


@click.command()
@config_and_json
def lock(config: Path | None, as_json: bool) -> None:
    """Lock now, and end standing open."""
    with operations(config) as ops:
        modes = ops.modes.lock()
    report(as_json, modes, "Locked.", *hours_lines(modes))


@lockdown.command()
@door_option
@config_and_json
def on(door: str | None, config: Path | None, as_json: bool) -> None:
    """Lock, and admit only admins. It outlasts restarts."""
    with operations(config) as ops:
        report(as_json, ops.modes.lock_down(door), "Lockdown: only admins get in. The way out stays free.")


@lockdown.command()
@door_option
@config_and_json
def off(door: str | None, config: Path | None, as_json: bool) -> None:
    """End the lockdown."""
    with operations(config) as ops:
        modes = ops.modes.end_lockdown(door)
    report(as_json, modes, "The lockdown is off.", *hours_lines(modes))


def hours_lines(modes: ModesView) -> Iterator[str]:
    if modes.open_hours:
        yield f"Open {modes.open_hours}{', once somebody has been let in' * modes.first_in}."
    if modes.hours_paused:
        yield "Those hours are paused: `palmlock open resume` takes them up now."


def _report_end(as_json: bool, ends: str) -> None:
    report(as_json, {"until": ends}, f"The door stands open until {short_time(ends)}.")
