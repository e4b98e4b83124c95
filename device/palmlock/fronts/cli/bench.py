"""`palmlock bench`: how fast this machine decides."""

import click

from palmlock.errors import UserError
from palmlock.fronts.cli.common import emit, say, table
from palmlock.fronts.cli.options import json_option


@click.command()
@click.option("--hands", type=click.IntRange(1, 20000), default=100, help="Hands enrolled.")
@click.option("--rounds", type=click.IntRange(1, 10000), default=100, help="Presentations to time.")
@click.option("--method", default="default", metavar="NAME", help="default, bispectral or mobile.")
@json_option
def bench(hands: int, rounds: int, method: str, as_json: bool) -> None:
    """Time each stage and the whole decision on one core of this machine, with synthetic hands."""
    from handid import METHODS

    if method not in METHODS:
        raise UserError(f"unknown method {method!r}: choose from {', '.join(METHODS)}")
    from palmlock.simulation.benchmark import measure

    figures = measure(method, hands, rounds)
    if as_json:
        emit(figures)
        return
    say(f"{figures['machine']}, one core: the {method} method, {hands:,} hands, 640 x 480 frames")
    rows = ((name, f"{ms['p50']:.2f}", f"{ms['p95']:.2f}") for name, ms in figures["milliseconds"].items())
    table(("stage", "p50 ms", "p95 ms"), rows)
    owners, strangers = figures["owners_admitted"], figures["strangers_admitted"]
    say(f"Admitted: {owners} of {rounds} owners, {strangers} of {rounds} strangers")
