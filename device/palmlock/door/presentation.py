"""A hand that awaits its outcome, and the advice that it gets meanwhile."""

from collections.abc import Iterator

from handid.retry import Reason
from palmlock.door.events import Event, Kind
from palmlock.door.messages import Command, Missed, Purpose
from palmlock.door.signals import Cue, cue_for

FIRST_HINT_SECONDS = 0.4  # a hand that is still on its way needs no advice
HINT_EVERY = 1.0


class OpenPresentation:
    """The door drops it with the outcome, so there is never a second."""

    def __init__(self, purpose: Purpose, now: float) -> None:
        self.purpose = purpose
        self.advice = Reason.NO_HAND
        self.miss: Missed | None = None
        self._hint_at = now + FIRST_HINT_SECONDS

    def unusable(self, reason: Reason, now: float) -> Iterator[Command]:
        if reason is not Reason.NO_HAND:  # which is all that a hand on its way out can give
            self.advice = reason
        if now >= self._hint_at:
            self._hint_at = now + HINT_EVERY
            yield Event(Kind.HINT, reason, detail=reason.advice)
            yield cue_for(reason)


def try_again(reason: str, advice: str) -> Iterator[Command]:
    """The outcome that is neither a refusal nor a fault."""
    yield Event(Kind.RETRY, reason, detail=advice)
    yield Cue.TRY_AGAIN
