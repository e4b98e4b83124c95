"""`cards`, `pins` and `second-factor`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from palmlock.errors import UserError
from palmlock.fronts.cli.common import confirm, confirmed, listing, operations, read_text, report
from palmlock.fronts.cli.options import PATH, config_and_json, flag, name_argument, yes_option
from palmlock.text import some

if TYPE_CHECKING:
    from palmlock.operations.groups.cards import Holdings

cards = click.Group("cards", help="Give out cards, and take them back.")
pins = click.Group("pins", help="Give out PINs, and take them back.")


@cards.command("list")
@config_and_json
def list_cards(config: Path | None, as_json: bool) -> None:
    """List everyone who has a card or a PIN."""
    with operations(config) as ops:
        holders = ops.cards.list()
    headers, none = ("NAME", "CARDS ENDING", "KEYPAD NUMBER"), "Nobody has a card or a PIN."
    listing(as_json, holders, headers, lambda h: (h.person, _endings(h), h.keypad_number), none)


@cards.command()
@name_argument
@click.argument(
    "number", required=False, help="Such as 12:34567; else the card that the reader has just refused."
)
@yes_option
@config_and_json
def add(name: str, number: str | None, yes: bool, config: Path | None, as_json: bool) -> None:
    """Give a person a card."""
    if number is None:
        with operations(config) as ops:
            holder, shown = ops.cards.show(name), ops.cards.unknown()
        if shown is None:
            raise UserError("type the card's number, or show the card at the running door's reader first")
        confirm(f"Give {holder.person} the card {shown.number}, shown {shown.seconds_ago} s ago?", yes)
        name, number = holder.person_id, shown.number
    with operations(config) as ops:
        _tell(ops.cards.add(name, number), as_json)


@cards.command()
@name_argument
@click.argument("card", required=False, help="Its ending or number, if they have several.")
@config_and_json
def remove(name: str, card: str | None, config: Path | None, as_json: bool) -> None:
    """Take a card away, as when it is lost."""
    with operations(config) as ops:
        _tell(ops.cards.remove(name, card), as_json)


@pins.command("set")
@name_argument
@flag("--choose", help="Ask for a PIN of their own choosing.")
@click.option("--pin-file", type=PATH, metavar="FILE", help="A file that holds the PIN.")
@config_and_json
def set_pin(name: str, choose: bool, pin_file: Path | None, config: Path | None, as_json: bool) -> None:
    """Give a person a new random PIN, and show it this once."""
    pin = None
    if pin_file:
        pin = read_text(pin_file, "the PIN file")
    elif choose:
        if not sys.stdin.isatty():
            raise UserError("give the PIN with --pin-file FILE")
        pin = click.prompt("PIN", hide_input=True, confirmation_prompt=True, err=True)
    with operations(config) as ops:
        issued = ops.cards.set_pin(name, pin)
    keys = f"{issued.keypad_number} * {issued.pin or 'their PIN'} #"
    report(
        as_json, issued, f"{issued.person} types: {keys}", *["It cannot be shown again."] * bool(issued.pin)
    )


@pins.command("remove")
@name_argument
@config_and_json
def remove_pin(name: str, config: Path | None, as_json: bool) -> None:
    """Take a person's PIN away."""
    with operations(config) as ops:
        _tell(ops.cards.remove_pin(name), as_json)


@click.command()
@click.argument("state", type=click.Choice(["on", "off"]), required=False, help="Without it, only show.")
@yes_option
@config_and_json
def second_factor(state: str | None, yes: bool, config: Path | None, as_json: bool) -> None:
    """Open only to a hand together with that person's card or PIN."""
    now = confirmed(
        config,
        yes,
        lambda ops, sure: (
            ops.cards.require_second_factor(state == "on", confirmed=sure)
            if state
            else ops.cards.second_factor()
        ),
    )
    lines = ["A hand opens only with a card or PIN." if now.required else "No second factor is needed."]
    if now.required and now.lacking:
        lines.append(f"These people cannot enter: {some(now.lacking)}.")
    report(as_json, now, *lines)


def _endings(holdings: Holdings) -> str:
    return ", ".join(card.ending for card in holdings.cards)


def _tell(holdings: Holdings, as_json: bool) -> None:
    held = (
        f"{'cards' if holdings.cards[1:] else 'a card'} ending {_endings(holdings)}"
        if holdings.cards
        else "no card"
    )
    report(
        as_json, holdings, f"{holdings.person} has {held}, and {'a' if holdings.keypad_number else 'no'} PIN."
    )
