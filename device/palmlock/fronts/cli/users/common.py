"""What the `users` commands share: a person's summary, changing one person, and reading lists of people."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from palmlock.errors import UserError
from palmlock.fronts.cli.common import confirmed, report

if TYPE_CHECKING:
    from palmlock.operations.views import Drift, HandView, PersonView

T = TypeVar("T")


def parsed_file(file: Path, parse: Callable[[bytes], T]) -> T:
    from palmlock.parsing.tables import MAX_BYTES

    try:
        with file.open("rb") as opened:
            return parse(opened.read(MAX_BYTES + 1))
    except OSError as error:
        raise UserError(f"cannot read {file}: {error.strerror}") from None
    except UserError as error:
        raise UserError(f"{file}: {error}") from None


def names_in(file: Path) -> list[str]:
    from palmlock.parsing.names import parse_names

    if not (names := parsed_file(file, parse_names)):
        raise UserError(f"{file} holds no names")
    return names


def summary(person: PersonView) -> str:
    return f"{person.name}: " + ", ".join(filter(None, (role(person), state(person), person.limits)))


def role(person: PersonView) -> str:
    return "admin" if person.admin else "visitor" if person.visitor else ""


def state(person: PersonView) -> str:
    if person.barred:
        return person.barred.replace("_", " ")
    if not person.opens_door and (person.cards or person.pin):
        return "card or PIN only"
    if not person.opens_door:
        return "no hand fit for this door" if person.hands else "no hand enrolled"
    return "may enter (drifting)" if person.drifting else "may enter"


def advice(hand: HandView | Drift) -> str:
    return "drifting: enrol it again" if hand.drifting else ""


def update(name: str, config: Path | None, as_json: bool, yes: bool = False, **changes: Any) -> None:
    person = confirmed(config, yes, lambda ops, sure: ops.people.update(name, **changes, confirmed=sure))
    report(as_json, person, summary(person))
