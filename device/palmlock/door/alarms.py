"""The door contact and the tamper switch."""

from collections.abc import Iterator

from palmlock.door.events import Alarm, Event, Kind
from palmlock.settings.door import DoorSettings


class Alarms:
    def __init__(self, settings: DoorSettings) -> None:
        self._settings = settings
        self._opened_at: float | None = None
        self.raised: dict[Alarm, float] = {}  # and since when

    @property
    def door_open(self) -> bool:
        return self._opened_at is not None

    def sounding(self, now: float) -> bool:
        return any(now - since < self._settings.alarm_sound_seconds for since in self.raised.values())

    def opened(self, now: float, *, allowed: bool) -> Iterator[Event]:
        if not self.door_open:
            self._opened_at = now
            yield Event(Kind.DOOR_OPENED)
            if not allowed and self._settings.forced_alarm:
                yield from self._raise(Alarm.FORCED, now)

    def closed(self) -> Iterator[Event]:
        if self.door_open:
            self._opened_at = None
            yield Event(Kind.DOOR_CLOSED)
            yield from self._clear(Alarm.HELD_OPEN)

    def tampered(self, tripped: bool, now: float) -> Iterator[Event]:
        yield from self._raise(Alarm.TAMPER, now) if tripped else self._clear(Alarm.TAMPER)

    def acknowledge(self) -> Iterator[Event]:
        """Somebody with the right to enter is here."""
        yield from self._clear(Alarm.FORCED)

    def tick(self, now: float) -> Iterator[Event]:
        if self._opened_at is not None:
            if now - self._opened_at >= self._settings.held_open_seconds:
                yield from self._raise(Alarm.HELD_OPEN, now)
        elif now - self.raised.get(Alarm.FORCED, now) >= self._settings.alarm_sound_seconds:
            # Shutting the door behind you does not silence it early.
            yield from self._clear(Alarm.FORCED)

    def _raise(self, alarm: Alarm, now: float) -> Iterator[Event]:
        if alarm not in self.raised:
            self.raised[alarm] = now
            yield Event(Kind.ALARM, alarm)

    def _clear(self, alarm: Alarm) -> Iterator[Event]:
        if self.raised.pop(alarm, None) is not None:
            yield Event(Kind.ALARM_CLEARED, alarm)
