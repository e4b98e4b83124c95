"""Weekly hours and the ends of a period. Each carries its time zone, so it means the same on every door."""

from datetime import date, datetime, time, timedelta
from functools import lru_cache
from itertools import groupby
from typing import Annotated
from zoneinfo import ZoneInfo

from msgspec import Meta, Struct

DAY = 24 * 60
WEEK = 7 * DAY
DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MAX_SPANS = 28
AFTERNOON = 13 * 60
NEXT_DAY = " the next day"

Minute = Annotated[int, Meta(ge=0, lt=DAY)]
# A weekday, the first minute and the end minute. An end past DAY is on the next day.
Span = tuple[Annotated[int, Meta(ge=0, le=6)], Minute, Annotated[int, Meta(gt=0, le=2 * DAY)]]


class Hours(Struct, frozen=True, omit_defaults=True):
    """Spans of the week on the wall clock, so 08:00 stays 08:00 when daylight saving begins or ends."""

    spans: Annotated[tuple[Span, ...], Meta(min_length=1, max_length=MAX_SPANS)]
    zone: str
    on_holidays: bool = False

    def local(self, unix_time: float) -> datetime:
        return datetime.fromtimestamp(unix_time, ZoneInfo(self.zone))

    def include(self, unix_time: float) -> bool:
        moment = self.local(unix_time)
        minute = moment.weekday() * DAY + moment.hour * 60 + moment.minute
        return any((minute - day * DAY - begin) % WEEK < end - begin for day, begin, end in self.spans)

    def period_began(self, unix_time: float) -> float:
        """When the unbroken period that includes this moment began; 0 if these hours have no break."""
        moment = self.local(unix_time).replace(second=0, microsecond=0, fold=0)
        minute, held = moment.weekday() * DAY + moment.hour * 60 + moment.minute, 0
        while held < WEEK:
            into = [
                ((minute - held - 1 - day * DAY - begin) % WEEK, end - begin)
                for day, begin, end in self.spans
            ]
            if not (more := max((passed + 1 for passed, length in into if passed < length), default=0)):
                return (moment - timedelta(minutes=held)).timestamp()
            held += more
        return 0.0

    def within(self, other: "Hours") -> bool:
        """Whether these never admit when `other` does not."""
        comparable = self.zone == other.zone and self.on_holidays <= other.on_holidays
        return comparable and not self._minutes() & ~other._minutes()

    def __str__(self) -> str:
        """The form that can be typed again. "09:00-05:00" alone would be taken for a slip."""
        return _written(self, AFTERNOON)

    def in_words(self) -> str:
        return _written(self, DAY)

    def _minutes(self) -> int:
        """A bit for each minute of the week."""
        bits = 0
        for day, begin, end in self.spans:
            bits |= ((1 << max(end - begin, 0)) - 1) << (day * DAY + begin)
        return (bits | bits >> WEEK) & ((1 << WEEK) - 1)


class Boundary(Struct, frozen=True, omit_defaults=True):
    """The start or the end of a period. Without a minute, the whole of the day lies within the period."""

    day: date
    zone: str
    minute: Minute | None = None

    def as_start(self) -> float:
        return self._unix_time(self.minute or 0)

    def as_end(self) -> float:
        return self._unix_time(DAY if self.minute is None else self.minute)

    def __str__(self) -> str:
        return self.day.isoformat() + ("" if self.minute is None else f" {_clock(self.minute)}")

    def _unix_time(self, minute: int) -> float:
        midnight = datetime.combine(self.day, time(), ZoneInfo(self.zone))
        return (midnight + timedelta(minutes=minute)).timestamp()


@lru_cache(maxsize=1024)  # A staff list has a few patterns of hours, many times over.
def _written(hours: Hours, worded_before: int) -> str:
    """An overnight span that begins before the minute `worded_before` says so."""
    days_by_times: dict[str, list[int]] = {}
    for day, spans in groupby(sorted(hours.spans), key=lambda span: span[0]):
        times = (
            f"{_clock(begin)}-{_clock(end)}{NEXT_DAY * (end > DAY and begin < worded_before)}"
            for _, begin, end in spans
        )
        days_by_times.setdefault(",".join(times), []).append(day)
    text = "; ".join(f"{_day_list(days)} {times}" for times, days in days_by_times.items())
    return text + " including holidays" * hours.on_holidays


def _clock(minute: int) -> str:
    hour, minute = divmod(minute - DAY if minute > DAY else minute, 60)
    return f"{hour:02}:{minute:02}"


def _day_list(days: list[int]) -> str:
    if len(days) == 7:
        return "daily"
    runs = (
        [day for _, day in run] for _, run in groupby(enumerate(days), key=lambda pair: pair[1] - pair[0])
    )
    return ",".join("-".join(DAYS[day][:3] for day in sorted({run[0], run[-1]})) for run in runs)
