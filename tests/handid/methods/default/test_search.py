from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handid.methods.default.index import PalmIndex, encode
from handid.methods.default.search import Comparison, search
from handid.palm.compare import SAME_HAND, lines_of
from handid.palm.lines import Lines
from support.hands import cut


def lines(seed, pose):
    return lines_of(cut(seed, pose, ("ir",)))["ir"]


@cache
def code(seed, pose):
    return encode(lines(seed, pose))


def found(index, probe, bands=1):
    """Two bands are the same one twice, which takes the shorter lists and the sifting."""
    return {key: min(scores) for key, scores in search([Comparison(probe, index)] * bands).items()}


def matches(index, seed, bands=1):
    return [key for key, score in found(index, lines(seed, 3), bands).items() if score > 2 * SAME_HAND]


@settings(max_examples=15)
@given(st.lists(st.integers(0, 23), min_size=20, max_size=60))
def test_after_any_adding_and_removing_each_hand_finds_itself_alone(toggles):
    index, present = PalmIndex(), set()
    for seed in toggles:
        if seed in present:
            index.remove(str(seed))
        else:
            for pose in range(1 + seed % 3):
                index.add(str(seed), code(seed, pose))
        present ^= {seed}
    assert len(index) == sum(1 + seed % 3 for seed in present)
    assert {seed: matches(index, seed) for seed in set(toggles)} == {
        seed: [str(seed)] * (seed in present) for seed in set(toggles)
    }


@pytest.mark.parametrize("bands", [1, 2])
@pytest.mark.parametrize("row", [0, 15, 16, 127, 128, 599])
def test_the_shortlist_keeps_the_right_hand_wherever_it_lies(row, bands):
    index = PalmIndex()
    for n in range(600):
        index.add(str(n), code(0, 0) if n == row else code(1 + n % 23, 0))
    assert matches(index, 0, bands) == [str(row)]
    assert len(found(index, lines(0, 3), bands)) < 60
    assert len(Comparison(lines(0, 3), index).scores()) == 600


@pytest.mark.parametrize("bands", [1, 2])
def test_one_hand_with_many_samples_cannot_crowd_out_a_rival(bands):
    index = PalmIndex()
    for _ in range(64):
        index.add("first", code(0, 3))
    for seed in range(1, 24):
        index.add(str(seed), code(seed, 0))
        index.add(str(seed), code(seed, 1))
    index.add("second", code(0, 1))
    assert matches(index, 0, bands) == ["first", "second"]


@pytest.mark.parametrize("bands", [1, 2])
def test_a_palm_that_lies_far_off_its_place_is_found_in_a_large_index(bands):
    index = PalmIndex()
    for n in range(600):
        index.add(str(n), code(1 + n % 23, n % 2))
    index.add("own", code(0, 0))
    level = lines(0, 3)
    aside = Lines.of_detail(*(np.roll(part, -14, axis=0) for part in (level.detail, level.inside)))
    assert found(index, aside, bands)["own"] > 2 * SAME_HAND
