"""`status` and `unlock`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from palmlock.fronts.cli.common import operations, report
from palmlock.fronts.cli.modes import hours_lines
from palmlock.fronts.cli.options import config_and_json, flag
from palmlock.text import counted

if TYPE_CHECKING:
    from palmlock.operations.views import Status


@click.command()
@flag("--check", help="Exit with 1 if the door needs attention.")
@config_and_json
def status(check: bool, config: Path | None, as_json: bool) -> None:
    """Show the state and health of the door."""
    from msgspec import to_builtins

    with operations(config) as ops:
        state = ops.door.status()
    fields = to_builtins(state) | {"needs_attention": _needs_attention(state)}
    report(
        as_json,
        (fields.pop("door") or {}) | fields,
        *(f"{label + ':':10}{text}" for label, text in _lines(state)),
    )
    if check and fields["needs_attention"]:
        sys.exit(1)


@click.command()
@click.option("--door", metavar="NAME", help="Another door of the site.")
@config_and_json
def unlock(door: str | None, config: Path | None, as_json: bool) -> None:
    """Open the running door once, and end any lockout."""
    with operations(config) as ops:
        ops.door.unlock() if door is None else ops.site.unlock(door)
    report(as_json, {"unlocked": True}, "Unlocked. The door relocks by itself.")


def _needs_attention(status: Status) -> bool:
    door = status.door
    return door is None or bool(door.alarms or door.faults or status.warnings)


def _lines(status: Status) -> Iterator[tuple[str, str]]:
    if door := status.door:
        facts = (
            "standing open" if door.standing_open else "locked" if door.locked else "unlocked",
            f"{door.open_seconds / 60:.0f} min left" * bool(door.open_seconds),
            "waiting for the first person" * door.awaits_first_person,
            {True: "open", False: "closed", None: ""}[door.door_open],
            "enrolling" * door.enrolling,
            f"refusing hands for {door.lockout_seconds} s more" * bool(door.lockout_seconds),
        )
        yield "Door", "running, " + ", ".join(filter(None, facts))
    else:
        yield "Door", "not running"
    yield from (("Hours", line) for line in hours_lines(status.modes))
    counts = counted(status.people, "person", "people"), counted(status.hands, "hand")
    yield "Enrolled", ", ".join((*counts, counted(status.admins, "admin")))
    yield "Method", status.method
    yield "Clock", f"{'synchronised' if status.clock_known else 'unknown'}, {status.time_zone}"
    if door:
        yield from (("Alarm", alarm) for alarm in door.alarms)
        yield from (("Fault", f"{name}: {detail}") for name, detail in door.fault_details.items())
    yield from (("Warning", warning) for warning in status.warnings)
