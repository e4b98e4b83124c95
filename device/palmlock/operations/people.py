"""People and their rights."""

from __future__ import annotations

import builtins
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from palmlock.errors import UserError
from palmlock.operations.access import barred
from palmlock.operations.dates import parse_date
from palmlock.operations.drift import is_drifting
from palmlock.operations.hands import HANDS_EACH
from palmlock.operations.hours import parse_hours
from palmlock.operations.naming import queued_names, set_queue
from palmlock.operations.site import Acting
from palmlock.store.hands import Hand
from palmlock.store.people import Person
from palmlock.text import clean_name, counted, name_key

MAX_QUEUE = 2000
_NO_DATE = ("", "none", "never")
_NO_HOURS = ("", "none", "always", "any", "24/7")


class PeopleOperations(Acting):
    def list(self) -> builtins.list[dict[str, Any]]:
        with self._store.transaction():
            people, hands = self._store.people.all(), self._store.hands.all()
        hands_of: dict[str, builtins.list[Hand]] = {}
        for hand in hands:
            hands_of.setdefault(hand.person, []).append(hand)
        now = self._site.now()
        return [self._described(person, hands_of.get(person.id, []), now) for person in people]

    def show(self, name: str) -> dict[str, Any]:
        with self._store.transaction():
            person = self._person(name)
            hands = self._store.hands.of(person.id)
        details = [
            {
                "hand": number,
                "bands": [*hand.bands],
                "shape_only": hand.shape_only,
                "opens_door": self._site.roster.is_usable(hand),
                "enrolled": self._site.iso(hand.enrolled),
                "matches": hand.matches,
                "drifting": is_drifting(hand),
            }
            for number, hand in enumerate(hands, 1)
        ]
        return self._described(person, hands, self._site.now()) | {"hand_details": details}

    def update(
        self,
        name: str,
        *,
        new_name: str | None = None,
        admin: bool | None = None,
        suspended: bool | None = None,
        hours: str | None = None,
        starts: str | None = None,
        expires: str | None = None,
    ) -> dict[str, Any]:
        """None keeps a value, and an empty text lifts a limit. Either every change is made, or none."""
        changes: dict[str, Any] = {"admin": admin, "suspended": suspended}
        changes = {field: value for field, value in changes.items() if value is not None}
        if new_name is not None:
            changes["name"] = clean_name(new_name)
        if hours is not None:
            changes["hours"] = None if hours.strip().lower() in _NO_HOURS else str(parse_hours(hours))
        for field, typed in (("starts", starts), ("expires", expires)):
            if typed is not None:
                changes[field] = self._date(typed)
        with self._site.change():
            before = self._person(name)
            after = replace(before, **changes)
            namesake = self._store.people.named(after.name)
            if namesake and namesake.id != after.id:
                raise UserError(
                    f'"{namesake.name}" is already enrolled: choose another name, or join the two'
                )
            if after.starts and after.expires and after.expires < after.starts:
                raise UserError(f"the expiry date {after.expires} is before the start date {after.starts}")
            self._store.people.update(after)
            for event, reason in _differences(before, after):
                self._audit(event, after, reason)
            return self.show(after.name)

    def remove(self, name: str) -> dict[str, Any]:
        """Erases the person's samples and codes for good. Their entries stay in the audit log."""
        with self._site.change():
            person = self._person(name)
            hands = self._store.hands.of(person.id)
            self._store.removed.add([person.id, *(hand.id for hand in hands)])
            self._store.people.erase(person.id)
            # Left in the queue, their name would go to the next hand.
            queue = queued_names(self._store)
            set_queue(self._store, [other for other in queue if name_key(other) != name_key(person.name)])
            self._audit("removed", person)
        return {"person": person.name, "hands": len(hands)}

    def join(self, name: str, into: str) -> dict[str, Any]:
        """Makes `name`'s hand the second hand of `into`, whose rights then cover both."""
        with self._site.change():
            other, person = self._person(name), self._person(into)
            if other.id == person.id:
                raise UserError("name two different people to join")
            hands = self._store.hands.of(other.id)
            if len(hands) + len(self._store.hands.of(person.id)) > HANDS_EACH:
                raise UserError(f'"{person.name}" would have more than {HANDS_EACH} hands')
            for hand in hands:
                self._store.hands.give(hand, person.id)
            self._store.people.erase(other.id)
            self._audit("joined", person, f"took the hand of {other.name}")
            return self.show(person.name)

    def queued(self) -> builtins.list[str]:
        return queued_names(self._store)

    def queue(self, names: Sequence[str]) -> builtins.list[str]:
        """The next hands enrolled without a name take these, in order. A repeat is a second hand."""
        with self._site.change():
            queue = queued_names(self._store)
            if len(queue) + len(names) > MAX_QUEUE:
                raise UserError(f"at most {MAX_QUEUE:,} names may be queued")
            queue += map(clean_name, names)
            times = Counter(map(name_key, queue))
            for name in queue:
                person = self._store.people.named(name)
                if (
                    times[name_key(name)] + len(self._store.hands.of(person.id) if person else ())
                    > HANDS_EACH
                ):
                    raise UserError(f'"{name}" would have more than {HANDS_EACH} hands')
            set_queue(self._store, queue)
            self._audit("names_queued", reason=counted(len(names), "name"))
        return queue

    def clear_queue(self) -> None:
        with self._site.change():
            set_queue(self._store, [])
            self._audit("queue_cleared")

    def _date(self, typed: str) -> str | None:
        if typed.strip().lower() in _NO_DATE:
            return None
        now = self._site.now()
        return parse_date(typed, now.date() if now else None).isoformat()

    def _described(self, person: Person, hands: Sequence[Hand], now: datetime | None) -> dict[str, Any]:
        return vars(person) | {
            "enrolled": self._site.iso(person.enrolled),
            "last_seen": self._site.iso(person.last_seen),
            "hands": len(hands),
            "opens_door": any(map(self._site.roster.is_usable, hands)),
            "barred": barred(person, now),
            "drifting": any(map(is_drifting, hands)),
        }


def _differences(before: Person, after: Person) -> list[tuple[str, str | None]]:
    """Audit events, each with its reason."""
    wording = {
        "name": ("renamed", f"was {before.name}"),
        "admin": ("admin_granted" if after.admin else "admin_revoked", None),
        "suspended": ("suspended" if after.suspended else "resumed", None),
        "hours": ("hours_set", after.hours or "always"),
        "starts": ("start_set", after.starts or "none"),
        "expires": ("expiry_set", after.expires or "none"),
    }
    return [entry for field, entry in wording.items() if getattr(before, field) != getattr(after, field)]
