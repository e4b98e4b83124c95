"""`report`: who may enter when, and who changed it."""

from functools import partial
from itertools import chain
from pathlib import Path

import click

from palmlock.fronts.cli.common import emit, export, operations, say, short_time, table
from palmlock.fronts.cli.options import config_and_json, flag, require_one_format


@click.command()
@click.option("--since", default="90d", metavar="WHEN", help="List changes from this date or time.")
@click.option("--until", metavar="WHEN", help="List changes up to this one.")
@flag("--csv", "as_csv", help="Print only the people, as CSV.")
@config_and_json
def report(since: str, until: str | None, as_csv: bool, config: Path | None, as_json: bool) -> None:
    """Print who may enter when, who may change that, and who did."""
    from palmlock.fronts import log_export, report_export

    require_one_format(as_csv, as_json)
    with operations(config) as ops:
        access = report_export.whole_report(ops)
        if as_csv:
            export([report_export.as_csv(access)], as_csv=True)
            return
        operators, tokens = ops.operators.list(), ops.tokens.list()
        read = partial(report_export.read_changes(ops, access), since=since, until=until)
        changes = list(chain.from_iterable(log_export.all_pages(read)))
    if as_json:
        emit({"access": access, "operators": operators, "tokens": tokens, "changes": changes})
        return
    when = f"at {short_time(access.time)} {access.time_zone}" if access.time else "with the clock not set"
    say("; ".join([f"{access.door}, {when}", *access.modes]))
    say()
    table(report_export.HEADINGS, report_export.rows(access))
    if operators or tokens:
        say()
        kinds = ("operator", operators), ("API token", tokens)
        table(
            ("May log in", "As", "Role"),
            [(each.name, kind, each.role) for kind, those in kinds for each in those],
        )
    say()
    say(f"Changes since {since}" + (f", until {until}" if until else ""))
    rows = ((short_time(each.time), each.event, each.person, each.reason, each.actor) for each in changes)
    table(("When", "Change", "Person", "Detail", "By"), rows)
