"""Reads a backup's records back. A passphrase does not show that a file is sound, so all is checked."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, ValidationError

import handid
from palmlock.errors import UserError
from palmlock.operations.dates import parse_date
from palmlock.operations.hands import HANDS_EACH, MAX_SAMPLES
from palmlock.operations.hours import parse_hours
from palmlock.store.archive import damaged
from palmlock.store.audit import Entry
from palmlock.store.hands import Hand
from palmlock.store.packing import unpack
from palmlock.store.people import Person
from palmlock.text import clean_name

_LATEST_TIME = 2**37  # in the year 6325, which every calendar function still takes
_ID = re.compile(r"[0-9a-f]{32}")


@dataclass(frozen=True)
class SavedHand:
    hand: Hand
    samples: list[bytes]
    codes: dict[tuple[str, str], list[bytes]]  # by method and coder


@dataclass(frozen=True)
class SavedPerson:
    person: Person
    hands: list[SavedHand]


@dataclass(frozen=True)
class SavedRemovals:
    kind: Literal["removed"]
    ids: list[str]


@dataclass(frozen=True)
class SavedLog:
    kind: Literal["log"]
    entries: list[Entry]


@dataclass(frozen=True)
class _HandHeading:
    hand: Hand
    caches: list[tuple[str, str]]


@dataclass(frozen=True)
class _PersonHeading:
    kind: Literal["person"]
    person: Person
    hands: list[_HandHeading]


_HEADING: TypeAdapter[_PersonHeading | SavedRemovals | SavedLog] = TypeAdapter(
    Annotated[_PersonHeading | SavedRemovals | SavedLog, Field(discriminator="kind")]
)


def contents(records: Iterable[bytes]) -> Iterator[SavedPerson | SavedRemovals | SavedLog]:
    for record in records:
        try:
            content = _content(record)
        except ValidationError:
            raise damaged("a record has the wrong form") from None
        except (ValueError, UserError) as error:
            raise damaged(str(error)) from None
        yield content


def _content(record: bytes) -> SavedPerson | SavedRemovals | SavedLog:
    text, *parts = unpack(record)
    heading = _HEADING.validate_json(text, strict=True)
    if isinstance(heading, SavedRemovals):
        _require(all(map(_ID.fullmatch, heading.ids)), "a removal")
        return heading
    if isinstance(heading, SavedLog):
        for entry in heading.entries:
            _require(_are_times(entry.time) and _are_finite(entry.score, entry.threshold), "a log entry")
        return heading
    _check_person(heading.person)
    _require(len(heading.hands) <= HANDS_EACH, "a number of hands")
    _require(len(parts) == sum(1 + len(hand.caches) for hand in heading.hands), "a number of parts")
    lists = map(unpack, parts)
    hands = [
        SavedHand(saved.hand, next(lists), {cache: next(lists) for cache in saved.caches})
        for saved in heading.hands
    ]
    for saved in hands:
        _check_hand(saved, heading.person)
    return SavedPerson(heading.person, hands)


def _check_person(person: Person) -> None:
    _require(_ID.fullmatch(person.id) and _are_times(person.enrolled, person.last_seen), "a person")
    _require(person.name == clean_name(person.name), "a name")
    if person.hours is not None:
        parse_hours(person.hours)
    for day in (person.starts, person.expires):
        _require(day is None or parse_date(day, None).isoformat() == day, "a date")


def _check_hand(saved: SavedHand, person: Person) -> None:
    hand = saved.hand
    _require(_ID.fullmatch(hand.id) and hand.person == person.id and _are_times(hand.enrolled), "a hand")
    _require(hand.bands in (("ir",), ("visible",), ("ir", "visible"), ()), "a hand's bands")
    _require(0 <= hand.matches < 2**40 and _are_finite(hand.usual, hand.recent), "a hand's scores")
    _require(1 <= len(saved.samples) <= MAX_SAMPLES, "a number of samples")
    _require(all(method in handid.METHODS for method, _ in saved.codes), "a method")


def _are_times(*times: float | None) -> bool:
    return all(time is None or 0 <= time < _LATEST_TIME for time in times)


def _are_finite(*numbers: float | None) -> bool:
    return all(number is None or math.isfinite(number) for number in numbers)


def _require(condition: object, what: str) -> None:
    if not condition:
        raise ValueError(f"it holds {what} that cannot be right")
