from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from palmlock.errors import UserError
from palmlock.operations.hours import DAY, LONGEST_NIGHT, Hours, parse_hours

MONDAY = datetime(2027, 1, 4)


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("mon-fri 08:00-18:00", "mon-fri 08:00-18:00"),
        ("Monday to Friday, 8am \u2013 6 p.m.", "mon-fri 08:00-18:00"),
        ("weekdays 8-18", "mon-fri 08:00-18:00"),
        ("Mo-Fr 0800-1800", "mon-fri 08:00-18:00"),
        ("8.30-17h15 mon-fri", "mon-fri 08:30-17:15"),
        (
            "Mon: 9:00-12:00, 14:00-18:00\nTues & Thurs 9-noon",
            "mon 09:00-12:00,14:00-18:00; tue,thu 09:00-12:00",
        ),
        ("mon,wed 9-17, sat 10pm-2am", "mon,wed 09:00-17:00; sat 22:00-02:00"),
        ("fri-mon 22-6", "mon,fri-sun 22:00-06:00"),
        ("Saturdays 18:00-midnight", "sat 18:00-24:00"),
        ("sun 12am-12pm", "sun 00:00-12:00"),
        ("every day from 7 until 19", "daily 07:00-19:00"),
        ("22:00-06:00", "daily 22:00-06:00"),
        ("weekends", "sat-sun 00:00-24:00"),
        ("sat; sun 10-14", "sat 00:00-24:00; sun 10:00-14:00"),
        ("sat all day, sun 9:00-05:00", "sat 00:00-24:00; sun 09:00-05:00"),
    ],
)
def test_hours_as_people_type_them(typed, stored):
    assert str(parse_hours(typed)) == stored


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("mon-fri 9-5", "add am or pm"),
        ("mon-fri 9:00-5:30", "add am or pm"),
        ("mon 1-5pm", "add am or pm"),
        ("sat 10-2am", "add am or pm"),
        ("mon 18:00-17:00", "ends just before"),
        ("mon 9-9", "is empty"),
        ("mon 9-25", "not a time"),
        ("mon 9:60-11", "not a time"),
        ("mon 13pm-14pm", "not a time"),
        ("mon 9", "neither days nor"),
        ("monday except holidays", '"except" is not a day'),
        ("t 9-17", "not a day"),
        ("9-12 mon 14-18 tue", "must follow its days"),
        (";", "no day or time"),
        ("mon " * 300, "at most"),
    ],
)
def test_doubtful_hours_are_refused_with_the_cause(typed, cause):
    with pytest.raises(UserError, match=cause):
        parse_hours(typed)


spans = st.builds(
    lambda day, begin, length: (day, begin, begin + length),
    st.integers(0, 6),
    st.integers(0, DAY - 1),
    st.integers(1, LONGEST_NIGHT),
)


@given(st.frozensets(spans, min_size=1, max_size=28))
def test_the_stored_form_reads_back_the_same(week):
    assert parse_hours(str(Hours(week))).spans == week


@given(spans)
def test_a_span_includes_its_first_minute_and_not_its_end(span):
    day, begin, end = span
    inside = [
        Hours(frozenset([span])).include(MONDAY + timedelta(days=day, minutes=minute))
        for minute in (begin - 1, begin, end - 1, end, begin + DAY)
    ]
    assert inside == [False, True, True, False, False]


@given(st.lists(st.sampled_from([*"0129:.-,; h", "24", "am", "pm", "mon", "sun", "noon", "to"])).map("".join))
def test_any_text_gives_hours_that_read_back_or_a_message(text):
    try:
        hours = parse_hours(text)
    except UserError:
        return
    assert parse_hours(str(hours)) == hours
