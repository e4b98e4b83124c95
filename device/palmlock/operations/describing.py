"""A person and their hands, as operations show and number them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from msgspec.structs import astuple

from palmlock.access.alike import once_per_rights
from palmlock.access.decision import barred
from palmlock.access.directory import Directory
from palmlock.access.membership import group_names, limited, reach
from palmlock.access.model import Card, EnrolledHand, Person, Pin
from palmlock.access.wording import limits
from palmlock.errors import NotFound
from palmlock.operations.views import HandView, PersonDetail, PersonView
from palmlock.usage import UNUSED, Usage

if TYPE_CHECKING:
    from palmlock.operations.context import DoorContext


def usage_of(context: DoorContext, record_id: str) -> Usage:
    return context.store.usage.get(record_id, UNUSED).under(context.gallery.scale)


def is_drifting(context: DoorContext, hand: EnrolledHand) -> bool:
    return context.store.usage.get(hand.id, UNUSED).drifting and usage_of(context, hand.id).drifting


def person_view(context: DoorContext, person: Person) -> PersonView:
    return person_views(context, [person])[0]


def person_views(context: DoorContext, people: Iterable[Person]) -> list[PersonView]:
    directory, usage, time = context.store.directory, context.store.usage, context.time
    door, zone, now = directory.door, time.zone, time.known()

    @once_per_rights
    def in_words(person: Person) -> tuple[Any, ...]:
        own, words = (person.hours, person.starts, person.expires), ", ".join(limits(person, zone))
        return (
            *(limit and str(limit) for limit in own),
            next((limit.zone for limit in own if limit), None),
            words,
            barred(directory, person, door.id, door.mode, now),
            group_names(directory, person.groups),
            limited(reach(directory, person, zone), words, person.suspended),
        )

    views = []
    for person in people:
        hours, starts, expires, time_zone, words, why, groups, access = in_words(person)
        hands = cards = 0
        opens_door = drifting = pin = False
        for held in directory.credentials_of(person.id):
            if isinstance(held, EnrolledHand):
                hands += 1
                opens_door |= context.gallery.is_usable(held)
                drifting |= is_drifting(context, held)
            elif isinstance(held, Card):
                cards += 1
            else:
                pin |= isinstance(held, Pin)
        views.append(
            PersonView(
                person.id,
                person.revision,
                person.name,
                time.iso(person.enrolled),
                person.admin,
                person.suspended,
                hours,
                starts,
                expires,
                time_zone,
                words,
                time.iso(usage.get(person.id, UNUSED).last_seen),
                hands,
                opens_door,
                why,
                drifting,
                cards,
                pin,
                person.employee_number,
                groups,
                person.visitor,
                str(person.consent) if person.consent else None,
                access,
            )
        )
    return views


def person_detail(context: DoorContext, person: Person) -> PersonDetail:
    hands = [
        HandView(
            hand.id,
            hand.number,
            list(hand.bands),
            hand.shape_only,
            context.gallery.is_usable(hand),
            context.time.iso(hand.enrolled),
            usage_of(context, hand.id).matches,
            is_drifting(context, hand),
        )
        for hand in context.store.directory.hands_of(person.id)
    ]
    return PersonDetail(*astuple(person_view(context, person)), hand_details=hands)  # type: ignore[misc]


def hand_of(directory: Directory, person: Person, number_or_id: int | str) -> EnrolledHand:
    hands = directory.hands_of(person.id)
    for hand in hands:
        if number_or_id in (hand.number, hand.id):
            return hand
    which = f"no hand {number_or_id}" if isinstance(number_or_id, int) else "that hand no longer"
    left = " and ".join(f"hand {hand.number}" for hand in hands) or "none"
    raise NotFound(f'"{person.name}" has {which}; they have {left}')
