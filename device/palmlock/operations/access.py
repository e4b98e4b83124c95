"""Who may enter now."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from palmlock.operations.hours import parse_hours
from palmlock.store.people import Person


class Barred(StrEnum):
    """Why a hand that matched does not open the door."""

    REMOVED = "removed"
    SUSPENDED = "suspended"
    NOT_STARTED = "not_started"
    EXPIRED = "expired"
    OUTSIDE_HOURS = "outside_hours"
    CLOCK_UNKNOWN = "clock_unknown"


@dataclass(frozen=True)
class Admission:
    person: Person | None
    barred: Barred | None


def has_time_limits(person: Person) -> bool:
    return bool(person.hours or person.starts or person.expires)


def barred(person: Person, now: datetime | None) -> Barred | None:
    """`now` is the local time, or None while the clock is unknown. Both dates are days of entry."""
    if person.suspended:
        return Barred.SUSPENDED
    if not has_time_limits(person):
        return None
    if now is None:
        return Barred.CLOCK_UNKNOWN
    today = now.date().isoformat()
    if person.starts and today < person.starts:
        return Barred.NOT_STARTED
    if person.expires and today > person.expires:
        return Barred.EXPIRED
    if person.hours and not parse_hours(person.hours).include(now):
        return Barred.OUTSIDE_HOURS
    return None
