"""Puts this door's records, mode and time to the access package. It touches no disk."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from palmlock.access.decision import (
    Admission,
    Barred,
    admit,
    barred,
    granted_hours,
    open_period,
    outside_dates,
)
from palmlock.access.directory import Directory
from palmlock.access.draft import waiting
from palmlock.access.model import Enrollee, Person
from palmlock.operations.gallery import EnrolledGallery
from palmlock.store import Store

if TYPE_CHECKING:
    from palmlock.door.messages import Approval, ModesNow


class Rights:
    def __init__(self, store: Store, gallery: EnrolledGallery) -> None:
        self._store = store
        self._gallery = gallery

    def admission(self, *credentials: str) -> Admission:
        directory, *_ = in_force = self.in_force()
        hands = (directory.hands[key] for key in credentials if key in directory.hands)
        if not all(map(self._gallery.accepts, hands)):
            return Admission(None, Barred.REMOVED)
        now = self._store.time.known()
        answers = [admit(each, credentials, each.local.door, each.door.mode, now) for each in in_force]
        return max(answers, key=lambda answer: (answer.barred is not None, answer.person is not None))

    def barred(self, person: Person) -> Barred | None:
        directory = self._store.directory
        return barred(directory, person, directory.local.door, directory.door.mode, self._store.time.known())

    def modes(self) -> ModesNow:
        from palmlock.door.messages import ModesNow  # 9 ms, which only a running door need spend

        in_force, now = self.in_force(), self._store.time.known()
        plan, periods = in_force[0].door.open_hours, [open_period(each, now) for each in in_force]
        lockdown = any(each.door.mode.lockdown for each in in_force)
        period = None if None in periods else periods[0]
        return ModesNow(lockdown, now is not None, period, bool(plan and plan.first_in))

    def admins(self, directory: Directory) -> Iterator[Person]:
        """Those whose hand can approve an enrolment today, at some hour."""
        now = self._store.time.moment()[0]
        for person in directory.people.values():
            if (
                person.admin
                and not (person.suspended or outside_dates(person, now))
                and granted_hours(directory, person, directory.local.door)
                and any(map(self._gallery.is_usable, directory.hands_of(person.id)))
            ):
                yield person

    def admin_until(self, directory: Directory) -> float:
        """When the last of the admins expires."""
        ends = (admin.expires.as_end() if admin.expires else math.inf for admin in self.admins(directory))
        return max(ends, default=-math.inf)

    @property
    def needs_approval(self) -> bool:
        """False only on a door that is new or reset. Removing everyone does not hand it to the next comer."""
        return self._store.directory.local.commissioned

    @property
    def has_admin(self) -> bool:
        return any(self.admins(self._store.directory))

    @property
    def next_enrollee(self) -> Enrollee:
        return next(iter(waiting(self._store.directory)), Enrollee())

    def stands(self, approval: Approval) -> bool:
        if approval.hand is None:
            return not self.needs_approval
        holders = (each.holder(approval.hand) for each in self.in_force())
        return all(person and person.admin and self.barred(person) is None for person in holders)

    def in_force(self) -> list[Directory]:
        """All of these must agree to let someone in."""
        foreseen = self._store.foreseen.copy()  # first, as each goes only once the directory has its change
        return [self._store.directory, *foreseen]
