"""The door contact, the tamper switch and the fire input."""

import math
from collections.abc import Iterator, Mapping

from palmlock.door.events import Alarm, Event, Kind
from palmlock.door.lock import GRACE_SECONDS
from palmlock.settings.door import DoorSettings

REBOUND_SECONDS = 1.0  # a door that opens again this soon never latched
SETTLE_SECONDS = 1.0  # by then each input that is active at the start has been reported


class Alarms:
    """The alarms. Those `remembered` from the last run stand until the inputs show that they are over."""

    def __init__(self, settings: DoorSettings, now: float, remembered: Mapping[str, bool]) -> None:
        self._settings = settings
        self._opened_at: float | None = None
        self._closed_at = self._leaving_until = self._may_stand_until = -math.inf
        self._tripped: set[Alarm] = set()
        self._settled_at = now + SETTLE_SECONDS
        self.raised: dict[Alarm, float] = {  # and since when
            alarm: now if remembered[alarm] else -math.inf for alarm in Alarm if alarm in remembered
        }

    @property
    def door_open(self) -> bool:
        return self._opened_at is not None

    @property
    def tampered(self) -> bool:
        return Alarm.TAMPER in self.raised

    @property
    def intrusion(self) -> bool:
        """What the alarm output tells. Fire is left out, since that output may lead back to the panel."""
        return bool(self.raised.keys() - {Alarm.FIRE})

    def sounding(self, now: float) -> bool:
        return any(self.memory(now).values())

    def memory(self, now: float) -> dict[str, bool]:
        """Each raised alarm, and whether it still sounds."""
        seconds = self._settings.alarm_sound_seconds
        return {alarm.value: now - since < seconds for alarm, since in self.raised.items()}

    def exit_requested(self, active: bool, now: float) -> None:
        """A sensor may see someone for longer than the release lasts. They have not forced the door."""
        self._leaving_until = math.inf if active else min(self._leaving_until, now + GRACE_SECONDS)

    def opened(self, now: float, *, allowed: bool) -> Iterator[Event]:
        if not self.door_open:
            self._opened_at = now
            yield Event(Kind.DOOR_OPENED)
            expected = allowed or now <= self._leaving_until or now - self._closed_at <= REBOUND_SECONDS
            if not expected and self._settings.forced_alarm:
                self.raised.pop(Alarm.FORCED, None)  # each break-in is told, and sounds, anew
                yield from self._raise(Alarm.FORCED, now)

    def closed(self, now: float) -> Iterator[Event]:
        if self.door_open:
            self._opened_at, self._closed_at = None, now
            yield Event(Kind.DOOR_CLOSED)
            yield from self._clear(Alarm.HELD_OPEN)

    def switched(self, alarm: Alarm, tripped: bool, now: float) -> Iterator[Event]:
        """For an alarm that lasts as long as its input is active."""
        self._tripped = self._tripped | {alarm} if tripped else self._tripped - {alarm}
        yield from self._raise(alarm, now) if tripped else self._clear(alarm)

    def acknowledge(self) -> Iterator[Event]:
        """Somebody with the right to enter is here."""
        yield from self._clear(Alarm.FORCED)

    def tick(self, now: float, *, standing_open: bool) -> Iterator[Event]:
        if standing_open:
            self._may_stand_until = now
            yield from self._clear(Alarm.HELD_OPEN)
        if now < self._settled_at:
            return
        for alarm in (Alarm.TAMPER, Alarm.FIRE):
            if alarm not in self._tripped:
                yield from self._clear(alarm)
        if self._opened_at is None:
            yield from self._clear(Alarm.HELD_OPEN)
            if not self.memory(now).get(Alarm.FORCED):  # shutting the door does not silence it early
                yield from self._clear(Alarm.FORCED)
        elif now - max(self._opened_at, self._may_stand_until) >= self._settings.held_open_seconds:
            yield from self._raise(Alarm.HELD_OPEN, now)

    def _raise(self, alarm: Alarm, now: float) -> Iterator[Event]:
        if alarm not in self.raised:
            self.raised[alarm] = now
            yield Event(Kind.ALARM, alarm)

    def _clear(self, alarm: Alarm) -> Iterator[Event]:
        if self.raised.pop(alarm, None) is not None:
            yield Event(Kind.ALARM_CLEARED, alarm)
