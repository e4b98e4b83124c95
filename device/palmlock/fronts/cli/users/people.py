"""The `users` commands that list, show, name and remove people."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from palmlock.fronts.cli.common import confirm, confirmed, export, listing, operations, report, short_time
from palmlock.fronts.cli.options import (
    config_and_json,
    flag,
    name_argument,
    require_one_format,
    typed_limit,
    yes_option,
)
from palmlock.fronts.cli.users.common import advice, role, state, summary, update
from palmlock.text import OWN_GROUP, counted

if TYPE_CHECKING:
    from palmlock.operations import Operations
    from palmlock.operations.views import HandView, PersonView


@click.command("list")
@flag("--csv", "as_csv", help="Print a staff list that imports again.")
@config_and_json
def list_people(as_csv: bool, config: Path | None, as_json: bool) -> None:
    """List everyone, with or without a hand."""
    require_one_format(as_csv, as_json)
    with operations(config) as ops:
        people = ops.people.list()
    if as_csv:
        from palmlock.fronts.staff_export import people_as_csv

        export([people_as_csv(people)], as_csv=True)
        return
    headers = "NAME", "ROLE", "HANDS", "NOW", "LAST SEEN", "LIMITS", "GROUPS"
    shown = len(headers) - (not any(map(_is_grouped, people)))

    def row(p: PersonView) -> tuple[object, ...]:
        cells = p.name, role(p), p.hands, state(p), short_time(p.last_seen), p.limits, ", ".join(p.groups)
        return cells[:shown]

    listing(as_json, people, headers[:shown], row, "Nobody is enrolled.")


@click.command()
@name_argument
@config_and_json
def show(name: str, config: Path | None, as_json: bool) -> None:
    """Show one person and their hands."""
    with operations(config) as ops:
        person = ops.people.show(name)
    seen = f"Last seen: {short_time(person.last_seen) or 'never'}"
    held = [
        *map(_hand_line, person.hand_details),
        f"Cards: {person.cards}" * bool(person.cards),
        "PIN: set" * person.pin,
    ]
    report(as_json, person, summary(person), *_facts(person), seen, *filter(None, held))


@click.command()
@name_argument
@click.argument("new_name")
@config_and_json
def rename(name: str, new_name: str, config: Path | None, as_json: bool) -> None:
    """Give a person another name."""
    update(name, config, as_json, new_name=new_name)


@click.command()
@name_argument
@click.argument("number", help='As on the staff list, or "none".')
@config_and_json
def number(name: str, number: str, config: Path | None, as_json: bool) -> None:
    """Set a person's employee number."""
    update(name, config, as_json, employee_number=typed_limit(number, "none"))


@click.command()
@name_argument
@click.option("--hand", type=int, metavar="N", help="Only this hand; see `users show`.")
@yes_option
@config_and_json
def remove(name: str, hand: int | None, yes: bool, config: Path | None, as_json: bool) -> None:
    """Erase a person and their samples for good."""
    whose, shown = "" if hand is None else f"hand {hand} of ", None
    if not yes:
        with operations(config) as ops:  # Not held while a person thinks: the door may be waiting to start.
            shown = ops.people.show(name)
        confirm(f"Erase {whose}{shown.name} for good?", yes)

    def erase(ops: Operations, sure: bool) -> str:
        person = shown or ops.people.show(name)
        if hand is None:
            ops.people.remove(person.id, confirmed=sure)
        else:
            meant = next((each.id for each in person.hand_details if each.hand == hand), hand)
            ops.hands.remove(person.id, meant, confirmed=sure)
        return person.name

    erased = confirmed(config, yes, erase)
    report(as_json, {"person": erased, "removed": True, "hand": hand}, f"Removed {whose}{erased}.")


def _is_grouped(person: PersonView) -> bool:
    """False for someone who is in a door's own group alone, as everyone is at home."""
    return len(person.groups) != 1 or not person.groups[0].endswith(OWN_GROUP)


def _facts(person: PersonView) -> list[str]:
    groups = _is_grouped(person) and (", ".join(person.groups) or "none")
    facts = {"Employee number": person.employee_number, "Groups": groups, "Consent": person.consent}
    return [f"{label}: {fact}" for label, fact in facts.items() if fact]


def _hand_line(hand: HandView) -> str:
    facts = (
        "shape only" if hand.shape_only else " and ".join(hand.bands),
        f"enrolled {short_time(hand.enrolled)}" if hand.enrolled else "",
        counted(hand.matches, "match", "matches"),
        advice(hand),
        "" if hand.opens_door else "cannot open this door",
    )
    return f"Hand {hand.hand}: " + ", ".join(filter(None, facts))
