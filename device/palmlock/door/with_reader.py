"""A door that also takes cards and PINs, alone or as a hand's second factor."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol

from palmlock.access.decision import Admission, Barred
from palmlock.door import messages as m
from palmlock.door.enrolment import Approvals
from palmlock.door.events import Cause, Event, Kind
from palmlock.door.machine import FRESH_SECONDS, DoorMachine
from palmlock.door.messages import Command, Purpose
from palmlock.door.presentation import try_again
from palmlock.door.signals import Cue
from palmlock.settings.model import Settings

SECOND_FACTOR_SECONDS = 15.0
# The lockout alone would let a patient guesser go on for ever, and anybody's entry clears it.
WRONG_PINS, SECONDS_PER_PIN = 10, 300.0  # at once, and then one more in each such time

_UNKNOWN = {Cause.CARD: "unknown_card", Cause.PIN: "wrong_pin"}
_WITH_HAND = {Cause.CARD: Cause.HAND_AND_CARD, Cause.PIN: Cause.HAND_AND_PIN}


class Admissions(Approvals, Protocol):
    def admission(self, *credentials: str) -> Admission: ...


@dataclass(frozen=True)
class _Factor:
    credential: str
    purpose: Purpose
    match: m.Matched


class ReaderDoor(DoorMachine):
    def __init__(
        self, settings: Settings, rights: Admissions, now: float, remembered: Mapping[str, Any] | None = None
    ) -> None:
        super().__init__(settings, rights, now, remembered)
        self._rights = rights
        self._first: _Factor | None = None
        self._wrong_pins: int = (remembered or {}).get("wrong_pins", 0)
        self._forgive_at = now + SECONDS_PER_PIN if self._wrong_pins else math.inf

    def _with_memory(self, commands: list[Command], now: float) -> list[Command]:
        return [
            m.Remember(each.state | {"wrong_pins": self._wrong_pins})
            if isinstance(each, m.Remember)
            else each
            for each in super()._with_memory(commands, now)
        ]

    def _tick(self, now: float) -> Iterator[Command]:
        yield from super()._tick(now)
        yield from self._drop_first_if_over(now)
        if now >= self._forgive_at:
            self._wrong_pins -= 1
            self._forgive_at = now + SECONDS_PER_PIN if self._wrong_pins else math.inf
            yield self.lockout.remember(now)

    def _dispatch(self, message: m.Message, now: float) -> Iterator[Command]:
        if isinstance(message, m.Shown):
            yield from self._shown(message, now)
        else:
            yield from super()._dispatch(message, now)
        yield from self._drop_first_if_over(now)

    def _shown(self, shown: m.Shown, now: float) -> Iterator[Command]:
        """Whatever turns it away does so before its being right or wrong can show."""
        purpose = self._examination().purpose
        if refusal := self._closed_to(shown.kind, purpose):
            yield Event(Kind.DENIED, refusal)
            yield Cue.NOT_NOW
        elif now - shown.seen_at > FRESH_SECONDS:
            yield from try_again("too_slow", "the decision came too late: try again")
        elif shown.credential is None or (shown.after_hand and not self._follows_own_hand(shown.credential)):
            yield from self._refuse(Event(Kind.DENIED, _UNKNOWN[shown.kind]), now)
            if shown.kind is Cause.PIN:
                self._wrong_pins += 1
                self._forgive_at = min(self._forgive_at, now + SECONDS_PER_PIN)
                yield self.lockout.remember(now)
        else:
            match = self._judged(m.Matched(shown.seen_at, cause=shown.kind), shown.credential)
            if purpose is Purpose.APPROVAL and not match.barred:  # Only a hand approves.
                match = replace(match, barred="enrolling")
            yield from self._offer(_Factor(shown.credential, purpose, match), now)

    def _closed_to(self, kind: Cause, purpose: Purpose) -> str | None:
        if purpose in (Purpose.SAMPLE, Purpose.PROOF):
            return "enrolling"
        paused = kind is Cause.PIN and self._wrong_pins >= WRONG_PINS
        return self._closed_to_hands() or ("pins_paused" if paused else None)

    def _follows_own_hand(self, credential: str) -> bool:
        if not (self._first and self._first.match.hand):
            return False
        person = self._rights.admission(credential).person
        return person is not None and person.id == self._first.match.person_id

    def _recognised(self, purpose: Purpose, match: m.Matched, now: float) -> Iterator[Command]:
        yield from self._offer(_Factor(match.hand or "", purpose, match), now)

    def _offer(self, factor: _Factor, now: float) -> Iterator[Command]:
        first, match = self._first, factor.match
        if match.barred != Barred.SECOND_FACTOR:
            yield from self._drop_first()
            yield from super()._recognised(factor.purpose, match, now)
        elif (
            first and first.match.person_id == match.person_id and bool(first.match.hand) != bool(match.hand)
        ):
            self._first = None
            hand, other = (first, factor) if first.match.hand else (factor, first)
            both = replace(hand.match, cause=_WITH_HAND[other.match.cause])
            # Asked anew, since the first of the two may have been taken away while it waited.
            both = self._judged(both, hand.credential, other.credential)
            yield from super()._recognised(factor.purpose, both, now)
        else:
            if first and first.match.person_id != match.person_id:
                yield from self._drop_first()
            self._first = factor
            yield replace(_about(match), kind=Kind.FIRST_FACTOR, reason=match.cause)
            yield Cue.SECOND_FACTOR

    def _judged(self, match: m.Matched, *credentials: str) -> m.Matched:
        admission = self._rights.admission(*credentials)
        if person := admission.person:
            match = replace(match, person=person.name, person_id=person.id, admin=person.admin)
        return replace(match, barred=admission.barred)

    def _drop_first_if_over(self, now: float) -> Iterator[Command]:
        if self._first and self._first.purpose is not self._examination().purpose:
            yield from self._drop_first()
        elif self._first and now - self._first.match.seen_at > SECOND_FACTOR_SECONDS:
            yield from self._drop_first()
            yield Cue.NOT_NOW

    def _drop_first(self) -> Iterator[Command]:
        first, self._first = self._first, None
        if first:
            yield _about(first.match)


def _about(match: m.Matched) -> Event:
    return Event(Kind.DENIED, Barred.SECOND_FACTOR, match.person, hand=match.hand, person_id=match.person_id)
