"""People and their rights. `person` is an id, or a name as typed."""

from __future__ import annotations

import builtins

from msgspec.structs import replace

from palmlock.access.holders import pins_of
from palmlock.access.model import HANDS_EACH, Group, Person, Removal, Schedule, new_id
from palmlock.access.narrowing import narrows
from palmlock.access.wording import rights
from palmlock.errors import NeedsConfirmation, NotFound, Outdated, UserError
from palmlock.operations.describing import hand_of, person_detail, person_view, person_views
from palmlock.operations.editing import put_person, typed_fields
from palmlock.operations.groups.base import OperationGroup
from palmlock.operations.name_search import sort_key
from palmlock.operations.naming import require_free, require_free_number
from palmlock.operations.table import Role, operation
from palmlock.operations.views import PersonDetail, PersonView
from palmlock.text import clean_name

_KEPT_IN_A_SPLIT = ("suspended", "hours", "starts", "expires", "visitor")


class PeopleOperations(OperationGroup):
    prefix = "people"

    @operation(Role.AUDITOR)
    def list(self) -> builtins.list[PersonView]:
        """Everyone, by name."""
        self.call.store.require()
        people = sorted(self.call.directory.people.values(), key=lambda person: sort_key(person.name))
        return person_views(self.call.context, people)

    @operation(Role.AUDITOR, NotFound)
    def show(self, person: str) -> PersonDetail:
        """One person, with their hands."""
        return person_detail(self.call.context, self.call.person(person))

    @operation(Role.MANAGER, NotFound, Outdated, NeedsConfirmation)
    def update(
        self,
        person: str,
        *,
        new_name: str | None = None,
        admin: bool | None = None,
        suspended: bool | None = None,
        hours: str | None = None,
        starts: str | None = None,
        expires: str | None = None,
        employee_number: str | None = None,
        revision: int | None = None,
        confirmed: bool = False,
    ) -> PersonDetail:
        """None keeps a value, and an empty text lifts a limit. With `revision`, only that one is changed."""
        changes = typed_fields(
            self.call.time,
            admin=admin,
            suspended=suspended,
            hours=hours,
            starts=starts,
            expires=expires,
            employee_number=employee_number,
        )
        if new_name is not None:
            changes["name"] = clean_name(new_name)
        with self.call.change(confirmed=confirmed) as change:
            before = self.call.person(person)
            after = replace(before, **changes)
            if revision not in (None, before.revision) and after != before:
                raise Outdated(f"{before.name} has been changed since this was shown: look again first")
            require_free(change.before, after)
            if employee_number is not None:
                require_free_number(change.before, after)
            after = put_person(change, before, after)
            change.repeated = {after.id: ["suspended"]} if suspended else {}
        return person_detail(self.call.context, after)

    @operation(Role.MANAGER, NotFound, NeedsConfirmation)
    def remove(self, person: str, *, confirmed: bool = False) -> PersonView:
        """Erases the person's samples and codes for good. Their entries stay in the audit log."""
        with self.call.change(confirmed=confirmed) as change:
            leaver = self.call.person(person)
            shown = person_view(self.call.context, leaver)
            change.remove(leaver)
            change.log("removed", leaver)
        return shown

    @operation(Role.MANAGER, NotFound, NeedsConfirmation)
    def join(self, person: str, into: str, *, confirmed: bool = False) -> PersonDetail:
        """Makes one person's hand the second hand of another, whose rights then cover both."""
        with self.call.change(confirmed=confirmed) as change:
            other, holder = self.call.person(person), self.call.person(into)
            if other.id == holder.id:
                raise UserError("name two different people to join")
            for hand in change.before.hands_of(other.id):
                if (number := change.free_hand_number(holder.id)) is None:
                    raise UserError(f'"{holder.name}" would have more than {HANDS_EACH} hands')
                change.put(replace(hand, person=holder.id, number=number))
            if pins_of(change.before, holder.id):
                for pin in pins_of(change.before, other.id):
                    change.remove(pin)
                    change.warnings.append(
                        f"{holder.name} keeps their PIN, so that of {other.name} is erased"
                    )
            for credential in change.after.credentials_of(other.id):
                change.put(replace(credential, person=holder.id))
            change.put(Removal(id=other.id, into=holder.id))
            if other.employee_number and not holder.employee_number:  # so that a staff list still finds them
                numbered = replace(holder, employee_number=other.employee_number, listed=other.listed)
                holder = put_person(change, holder, numbered)
            if holder.visitor and not other.visitor:
                change.questions.append(
                    f"{holder.name} is a visitor, so all that {other.name} has is erased when the visit ends."
                )
            if not narrows(replace(other, name=holder.name, admin=holder.admin), holder):
                was, now = (rights(change.before, each, self.call.time.zone) for each in (other, holder))
                change.questions.append(
                    f"The record of {other.name} ({was}) goes, and their hand gets the rights of "
                    f"{holder.name} ({now}). Join them?"
                )
            change.log("joined", holder, f"took the hand of {other.name}")
        return person_detail(self.call.context, holder)

    @operation(Role.MANAGER, NotFound, NeedsConfirmation)
    def split(self, person: str, hand: int | str, new_name: str, *, confirmed: bool = False) -> PersonDetail:
        """Gives a hand, by its number or id, to a new person. They keep its limits, but are no admin."""
        with self.call.change(confirmed=confirmed) as change:
            holder = self.call.person(person)
            moved = hand_of(change.before, holder, hand)
            other = Person(
                id=new_id(), name=clean_name(new_name), groups=holder.groups, enrolled=moved.enrolled
            )
            limits = {field: getattr(holder, field) for field in _KEPT_IN_A_SPLIT}
            require_free(change.before, other)
            other = change.put(replace(other, **limits))
            change.put(replace(moved, person=other.id, number=1))
            change.log("hand_split", holder, f"hand {moved.number} went to {other.name}")
            change.log("hand_split", other, f"was hand {moved.number} of {holder.name}")
        return person_detail(self.call.context, other)

    @operation(Role.MANAGER, NeedsConfirmation)
    def rezone(self, *, confirmed: bool = False) -> builtins.list[str]:
        """Reads all hours and dates in this door's time zone from now on. Returns whose changed."""
        zone, names = self.call.time.zone, []
        with self.call.change(confirmed=confirmed) as change:
            for before in change.before.people.values():
                limits = {"hours": before.hours, "starts": before.starts, "expires": before.expires}
                moved = {key: replace(at, zone=zone) for key, at in limits.items() if at and at.zone != zone}
                if moved:
                    change.put(replace(before, **moved))
                    change.log("zone_set", before, zone)
                    names.append(before.name)
            for schedule in change.before.of(Schedule).values():
                change.put(replace(schedule, hours=replace(schedule.hours, zone=zone)))
            for group in change.before.of(Group).values():
                if any(grant.schedule in change.written for grant in group.grants):
                    change.log("zone_set", reason=f"{group.name}: {zone}")
                    names.append(group.name)
        return names
