"""Keeps leaves and other things that pass for a palm from running up a lockout."""

from collections.abc import Collection
from enum import Enum, auto

from handid import Reason
from palmlock.clock import Clock
from palmlock.hardware.imaging.sighting import Sighting
from palmlock.settings.door import LockoutSettings


class Doubt(Enum):
    SHAPE = auto()  # it may be no hand
    PLACE = auto()  # it is not held up as a hand is


class Lookalikes:
    """Every miss at the matcher counts, so what the wind keeps bringing back must stop reaching it.

    Once doubtful palms have drawn nearly half of a lockout's failures, others with the same doubt get advice
    instead of a try, until those failures are too old to count. A plain hand in place is always tried.
    """

    def __init__(self, settings: LockoutSettings, clock: Clock) -> None:
        self._allowance = max((settings.failures - 1) // 2, 1)
        self._window = settings.within_seconds
        self._clock = clock
        self._refusals: list[tuple[float, set[Doubt]]] = []

    def note_refusal(self, sighting: Sighting) -> None:
        """Takes the first look of a presentation that missed."""
        if doubts := set(self._doubts(sighting, among=tuple(Doubt))):
            self._refusals = [*self._recent(), (self._clock.now(), doubts)]

    def objection(self, sighting: Sighting) -> Reason | None:
        """The advice for a palm that is not to be tried."""
        if len(recent := self._recent()) < self._allowance:
            return None
        advice = self._doubts(sighting, among={doubt for _, doubts in recent for doubt in doubts})
        return next(iter(advice.values()), None)

    def _recent(self) -> list[tuple[float, set[Doubt]]]:
        return [(at, doubts) for at, doubts in self._refusals if self._clock.now() - at <= self._window]

    def _doubts(self, sighting: Sighting, among: Collection[Doubt]) -> dict[Doubt, Reason]:
        """Each with the advice that clears it for a person."""
        from handid.locate.locators.combined import is_surely_a_hand  # the kernels load after the start

        found = {}
        if Doubt.PLACE in among and sighting.out_of_place:
            found[Doubt.PLACE] = sighting.out_of_place
        if Doubt.SHAPE in among and sighting.outline:
            with self._clock.computing():
                if not is_surely_a_hand(sighting.picture(), sighting.outline):
                    found[Doubt.SHAPE] = Reason.SPREAD_FINGERS
        return found
