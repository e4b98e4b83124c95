"""The `users` commands for people's hands: whose they are, and how well they match."""

from __future__ import annotations

from pathlib import Path

import click

from palmlock.errors import UserError
from palmlock.fronts.cli.common import confirmed, listing, operations, report
from palmlock.fronts.cli.options import config_and_json, flag, name_argument, yes_option
from palmlock.fronts.cli.users.common import advice, summary
from palmlock.text import counted


@click.command()
@click.argument("name", help='Whose hand to move, such as "Person 7".')
@click.argument("into", help="Who gets it as their second hand.")
@yes_option
@config_and_json
def join(name: str, into: str, yes: bool, config: Path | None, as_json: bool) -> None:
    """Make a separately enrolled hand a person's second hand."""
    person = confirmed(config, yes, lambda ops, sure: ops.people.join(name, into, confirmed=sure))
    report(as_json, person, f"{person.name} now has {counted(person.hands, 'hand')}.")


@click.command()
@name_argument
@click.argument("new_name", help="A name for the person whose hand it really is.")
@click.option("--hand", type=int, default=2, metavar="N", help="Which hand; see `users show`.")
@yes_option
@config_and_json
def split(name: str, new_name: str, hand: int, yes: bool, config: Path | None, as_json: bool) -> None:
    """Split a wrongly joined hand off, as a person of its own."""
    person = confirmed(config, yes, lambda ops, sure: ops.people.split(name, hand, new_name, confirmed=sure))
    report(as_json, person, summary(person))


@click.command()
@config_and_json
def drift(config: Path | None, as_json: bool) -> None:
    """Show whose scores are drifting toward refusal."""
    with operations(config) as ops:
        hands = ops.hands.drift()
    listing(
        as_json,
        hands,
        ("NAME", "HAND", "MATCHES", "MARGIN AT FIRST", "LATELY", ""),
        lambda h: (h.person, h.hand, h.matches, f"{h.usual:.2f}", f"{h.recent:.2f}", advice(h)),
        "No hand has opened the door yet.",
    )


@click.command()
@click.argument("name", required=False, help="Whose hands; or give --all.")
@flag("--all", "everyone", help="Everyone's hands.")
@config_and_json
def unadapt(name: str | None, everyone: bool, config: Path | None, as_json: bool) -> None:
    """Erase the samples that the door has added since enrolment. The originals stay."""
    if everyone == (name is not None):
        raise UserError("give a name or --all")
    with operations(config) as ops:
        erased = ops.hands.unadapt(name)
    report(as_json, {"erased": erased}, f"Added samples erased: {erased}.")
