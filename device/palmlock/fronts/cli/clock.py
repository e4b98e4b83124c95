"""`clock set`."""

from pathlib import Path

import click

from palmlock.fronts.cli.common import operations, report
from palmlock.fronts.cli.options import config_and_json

clock = click.Group("clock", help="The clock of a door that has no network.")


@clock.command("set")
@click.argument("time", nargs=-1, required=True, help="In the door's zone, such as 2027-03-03 10:00.")
@config_and_json
def set_clock(time: tuple[str, ...], config: Path | None, as_json: bool) -> None:
    """Set the door's clock, and its battery-backed one."""
    with operations(config) as ops:
        now = ops.clock.set(" ".join(time))
    report(as_json, {"time": now}, f"The clock is set to {now.replace('T', ' ')}.")
