"""Weekly hours, as people type them: "mon-fri 8:00-18:00; sat 10pm-2am"."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import groupby

from palmlock.errors import UserError

DAY = 24 * 60
MAX_TEXT = 1000
MAX_SPANS = 28
LONGEST_NIGHT = 21 * 60  # A longer span over midnight is more likely a slip.
EXAMPLE = 'write them like "mon-fri 08:00-18:00; sat 22:00-02:00"'
_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_GROUPS = {"daily": range(7), "everyday": range(7), "weekday": range(5), "weekend": range(5, 7)}
_TIME = r"(?:\d{1,2}(?:[:.h]?\d\d|h)?(?: ?[ap]\.?m\b\.?)?|noon|midnight)"
_TOKEN = re.compile(
    rf"(?P<begin>{_TIME})-(?P<end>{_TIME})(?![\w:])|(?P<first>[a-z]+)\.?(?:-(?P<last>[a-z]+))?|[ ,;:&/.]",
    re.ASCII,
)


@dataclass(frozen=True)
class Hours:
    """Spans of (weekday, first minute, end minute) on the wall clock. An end past DAY is the next day's."""

    spans: frozenset[tuple[int, int, int]]

    def include(self, moment: datetime) -> bool:
        """By the wall clock, so 08:00 stays 08:00 when daylight saving begins or ends."""
        minute = moment.weekday() * DAY + moment.hour * 60 + moment.minute
        return any((minute - day * DAY - begin) % (7 * DAY) < end - begin for day, begin, end in self.spans)

    def __str__(self) -> str:
        days_by_times: dict[str, list[int]] = {}
        for day, spans in groupby(sorted(self.spans), key=lambda span: span[0]):
            times = ",".join(f"{_clock(begin)}-{_clock(end)}" for _, begin, end in spans)
            days_by_times.setdefault(times, []).append(day)
        return "; ".join(f"{_day_list(days)} {times}" for times, days in days_by_times.items())


@lru_cache(maxsize=1024)
def parse_hours(typed: str) -> Hours:
    if len(typed) > MAX_TEXT:
        raise UserError(f"hours may take at most {MAX_TEXT} characters")
    try:
        spans = frozenset(span for days, times in _clauses(typed) for span in _spans(days, times))
        if not spans:
            raise ValueError("they name no day or time")
        if len(spans) > MAX_SPANS:
            raise ValueError(f"a week may have at most {MAX_SPANS} spans")
    except ValueError as error:
        raise UserError(f'cannot read the hours "{typed}": {error}; {EXAMPLE}') from None
    return Hours(spans)


def _clauses(typed: str) -> list[tuple[list[int], list[tuple[int, int]]]]:
    """Each clause is some days, then their times."""
    text = " ".join(typed.lower().replace("\n", ";").split())
    text = re.sub(r" ?(?:[-\u2010-\u2015\u2212]|\b(?:to|till|until|through)\b) ?", "-", text)
    text = re.sub(r"\b(?:and|from|on)\b", " ", text.replace("every day", "daily").replace("all day", "0-24"))
    clauses: list[tuple[list[int], list[tuple[int, int]]]] = [([], [])]
    position = 0
    while position < len(text):
        token = _TOKEN.match(text, position)
        if token is None:
            raise ValueError(f'"{text[position:].split()[0]}" is neither days nor a span of time')
        position = token.end()
        days, times = clauses[-1]
        if token["begin"]:
            times.append(_span(token["begin"], token["end"]))
        elif token["first"] and times:
            clauses.append((_days(token["first"], token["last"]), []))
        elif token["first"]:
            days.extend(_days(token["first"], token["last"]))
        elif token[0] == ";" and days and not times:
            times.append((0, DAY))
    if len(clauses) > 1 and not clauses[0][0]:
        if len(clauses) > 2 or clauses[1][1]:
            raise ValueError("each span of time must follow its days")
        return [(clauses[1][0], clauses[0][1])]  # "9-17 mon-fri"
    return clauses


def _spans(days: list[int], times: list[tuple[int, int]]) -> list[tuple[int, int, int]]:
    if not days and not times:
        return []
    return [(day, *time) for day in days or range(7) for time in times or [(0, DAY)]]


def _days(first: str, last: str | None) -> list[int]:
    if last is None:
        return list(_GROUPS.get(first.removesuffix("s")) or [_day(first)])
    return [(_day(first) + step) % 7 for step in range((_day(last) - _day(first)) % 7 + 1)]


def _day(word: str) -> int:
    stem = word.removesuffix("s")
    for number, day in enumerate(_DAYS):
        if len(stem) >= 2 and day.startswith(stem):
            return number
    raise ValueError(f'"{word}" is not a day')


def _span(first: str, last: str) -> tuple[int, int]:
    (begin, begin_clear), (end, end_clear) = _minute(first), _minute(last)
    if not end_clear and end < begin < end + DAY // 2 and begin < 13 * 60:  # "9-5"
        raise ValueError(f'"{first}-{last}" could end in the afternoon or the next morning: add am or pm')
    if not begin_clear and "p" in last and begin + DAY // 2 < end:  # "1-5pm"
        raise ValueError(f'"{first}-{last}" could begin in the morning or the afternoon: add am or pm')
    if not begin_clear and end < begin and "m" in last and begin < DAY // 2:  # "10-2am"
        raise ValueError(f'"{first}-{last}" could begin in the morning or the evening: add am or pm')
    if begin == end and begin % DAY:
        raise ValueError(f'"{first}-{last}" is empty; a whole day is 00:00-24:00')
    begin %= DAY
    if 0 < end < begin < end + DAY - LONGEST_NIGHT:
        raise ValueError(
            f'"{first}-{last}" ends just before it begins; if that is meant, split it at midnight'
        )
    return begin, end if end > begin else end + DAY


def _minute(time: str) -> tuple[int, bool]:
    """Minutes since midnight, and whether the spelling leaves no doubt about the half of the day."""
    if time in ("noon", "midnight"):
        return DAY // 2 if time == "noon" else 0, True
    digits = re.sub(r"\D", "", time)
    hour_digits, minute = (digits[:-2], int(digits[-2:])) if len(digits) > 2 else (digits, 0)
    hour = int(hour_digits)
    if minute > 59 or hour * 60 + minute > DAY or ("m" in time and not 1 <= hour <= 12):
        raise ValueError(f'"{time}" is not a time of day')
    if "m" in time:
        return (hour % 12 + 12 * ("p" in time)) * 60 + minute, True
    return hour * 60 + minute, hour_digits.startswith("0") or hour > 12


def _clock(minute: int) -> str:
    hour, minute = divmod(minute - DAY if minute > DAY else minute, 60)
    return f"{hour:02}:{minute:02}"


def _day_list(days: list[int]) -> str:
    if len(days) == 7:
        return "daily"
    runs = (
        [day for _, day in run] for _, run in groupby(enumerate(days), key=lambda pair: pair[1] - pair[0])
    )
    return ",".join("-".join(_DAYS[day][:3] for day in sorted({run[0], run[-1]})) for run in runs)
