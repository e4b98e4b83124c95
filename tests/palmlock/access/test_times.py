from hypothesis import example, given
from hypothesis import strategies as st

from palmlock.access.times import DAY, WEEK, Hours

edges = st.sampled_from([0, 1, 600, 601, DAY - 1])
spans = st.lists(st.tuples(st.sampled_from([0, 1, 6]), edges, edges | edges.map(DAY.__add__)), max_size=4)


def minutes(spans):
    return {(day * DAY + minute) % WEEK for day, begin, end in spans for minute in range(begin, end)}


@given(spans, spans)
@example([(0, 0, 60)], [(6, 600, DAY + 60)])
@example([(6, 600, DAY + 61)], [(6, 0, DAY), (0, 0, 60)])
def test_hours_are_within_others_if_each_of_their_minutes_is(inner, outer):
    within = Hours(tuple(inner), "UTC").within(Hours(tuple(outer), "UTC"))
    assert within == (minutes(inner) <= minutes(outer))
