"""The relay's timer: the only source of Unlock and Relock."""

from collections.abc import Iterator
from dataclasses import replace

from palmlock.door.events import Event, Kind
from palmlock.door.messages import Command, Relock, Unlock
from palmlock.door.signals import Cue

GRACE_SECONDS = 2.0  # a door that was pushed as it relocked has not been forced


class Lock:
    def __init__(self, unlock_seconds: float, now: float) -> None:
        self._seconds = unlock_seconds
        self._relocked_at = now  # so a door that stands open at the start is not called forced
        self.relock_at: float | None = None

    @property
    def locked(self) -> bool:
        return self.relock_at is None

    def allows_opening(self, now: float) -> bool:
        return not self.locked or now - self._relocked_at <= GRACE_SECONDS

    def unlock(self, grant: Event, now: float) -> Iterator[Command]:
        kind = Kind.UNLOCKED if self.locked else Kind.EXTENDED
        self.relock_at = now + self._seconds
        yield Unlock(self._seconds)
        yield replace(grant, kind=kind)
        yield Cue.OPEN

    def relock(self, reason: str, now: float) -> Iterator[Command]:
        if not self.locked:
            self.relock_at, self._relocked_at = None, now
            yield Relock()
            yield Event(Kind.LOCKED, reason)

    def tick(self, now: float) -> Iterator[Command]:
        if self.relock_at is not None and now >= self.relock_at:
            yield from self.relock("time", now)
