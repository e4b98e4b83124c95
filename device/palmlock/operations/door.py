"""The running door: its state, and the commands that it takes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from palmlock.errors import UserError
from palmlock.operations.access import has_time_limits
from palmlock.operations.drift import is_drifting
from palmlock.operations.hands import HANDS_EACH
from palmlock.operations.roster import Snapshot
from palmlock.operations.site import Acting
from palmlock.text import clean_name, counted

if TYPE_CHECKING:
    import numpy as np

MAX_WAIT = 5.0


@dataclass(frozen=True)
class LiveView:
    frame: np.ndarray
    hint: str | None = None
    overlap: float | None = None


class Door(Protocol):
    """What the daemon does for the fronts. Any thread may call it, and it audits what it then does."""

    def status(self) -> dict[str, Any]: ...

    def unlock(self, actor: str) -> None: ...

    def start_enrolment(self, actor: str, name: str | None) -> None: ...

    def cancel_enrolment(self, actor: str) -> None: ...

    def live_view(self) -> LiveView | None: ...


class DoorOperations(Acting):
    def status(self) -> dict[str, Any]:
        """On a running door it touches no disk, so it answers while the store fails or is busy."""
        door, roster = self._site.door, self._site.roster
        clock_known = self._site.moment()[1]
        snapshot = roster.snapshot if door or roster.loaded else Snapshot.of(self._store)
        warnings = list(self._site.warnings.values())
        usable = [hand for hand in snapshot.hands.values() if roster.accepts(hand)]
        holders = {hand.person for hand in usable if hand.id not in roster.unreadable}
        people = snapshot.people.values()
        admins = sum(person.admin and not person.suspended and person.id in holders for person in people)
        if snapshot.commissioned and not admins:
            warnings.append("no admin is left: make one with `palmlock users admin` or `enroll --admin`")
        if not clock_known and (limited := sum(map(has_time_limits, people))):
            warnings.append(f"the clock is unknown: {counted(limited, 'person', 'people')} with time limits")
        unusable = {
            "shape only, or lacking a band of this rig": len(snapshot.hands) - len(usable),
            "samples damaged, or unfit for this method": len(roster.unreadable),
        }
        warnings += [f"{counted(n, 'hand')} cannot open the door: {why}" for why, n in unusable.items() if n]
        if drifting := sum(map(is_drifting, usable)):
            warnings.append(
                f"{counted(drifting, 'hand')} drifting toward refusal: see `palmlock users drift`"
            )
        return {
            "running": door is not None,
            "people": len(people),
            "hands": len(snapshot.hands),
            "admins": admins,
            "method": roster.method,
            "clock_known": clock_known,
            "warnings": warnings,
        } | (door.status() if door else {})

    def state(self) -> dict[str, Any]:
        """The running door's part of status(), cheap enough to poll."""
        return self._running().status() | {"people": len(self._site.roster.snapshot.people)}

    def unlock(self) -> None:
        self._running().unlock(self._actor)

    def start_enrolment(self, name: str | None = None) -> None:
        """The next hand at the door is enrolled, with no admin's hand needed."""
        door = self._running()
        if name is not None:
            name = clean_name(name)
            person = self._store.people.named(name)
            if person and len(self._store.hands.of(person.id)) >= HANDS_EACH:
                raise UserError(f'"{person.name}" has {HANDS_EACH} hands enrolled already: remove one first')
        door.start_enrolment(self._actor, name)

    def cancel_enrolment(self) -> None:
        self._running().cancel_enrolment(self._actor)

    def live_view(self) -> LiveView | None:
        return self._running().live_view()

    def events(self, after: int | None = None, wait: float = 0.0) -> dict[str, Any]:
        """The events since number `after`, waiting briefly for one. Without it, only where to start."""
        last, events = self._site.events.since(after, min(wait, MAX_WAIT) if wait > 0 else 0.0)
        return {"last": last, "events": events}

    def _running(self) -> Door:
        if self._site.door is None:
            raise UserError(
                "the door is not running: start it with `systemctl start palmlock` or `palmlock run`"
            )
        return self._site.door
