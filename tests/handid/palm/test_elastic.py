from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import handid
from handid.methods.default.stack import stacked
from handid.palm import elastic
from handid.palm.compare import AS_CUT, SAME_HAND, compare, likeness, lines_of
from handid.palm.elastic import as_template, first_looks, warped
from handid.palm.lines import SIZE, Lines
from support.hands import crops, cut


def lines(seed, pose=0):
    return lines_of(cut(seed, pose))["ir"]


def moved(matrix, seed=1):
    crop = cv2.warpAffine(
        crops(seed, 1)[0], np.array(matrix, float), (192, 192), borderMode=cv2.BORDER_REFLECT
    )
    return lines_of(handid.extract_palm(ir=crop))["ir"]


@settings(max_examples=5)
@given(seed=st.integers(0, 2**32))
def test_the_best_total_is_that_of_a_plain_search_over_the_tree(seed):
    dy, dx = (axis.ravel() for axis in np.mgrid[:15, :14])
    at = elastic._FIRST + 16 * dy + dx
    gains = np.full((36, elastic._SPAN), elastic._FENCE, np.int16)
    gains[:, elastic._FIRST : elastic._LAST] = np.random.default_rng(seed).integers(-90, 90, (36, 240))
    price = np.array([0, 12, 30] + [10**6] * 12)
    steps = price[abs(dy[:, None] - dy)] + price[abs(dx[:, None] - dx)]
    totals = gains[:, at].astype(int)
    for block, parent in elastic._TREE:
        totals[parent] += (totals[block] - steps).max(axis=1)
    assert elastic._best_total(gains, np.int16(12)) == totals[elastic._ROOT].max()


@settings(max_examples=20)
@given(dx=st.integers(-10, 10), dy=st.integers(-10, 10))
def test_the_warp_finds_a_shift(dx, dy):
    original = lines(1)
    shifted = Lines.of_detail(
        *(np.roll(part, (dy, dx), (0, 1)) for part in (original.detail, original.inside))
    )
    score, warp = compare(shifted, as_template(original.code), AS_CUT)
    assert score > 20
    assert np.allclose(warped(warp, 48.0, 48.0), (48 + dx, 48 + dy), atol=1.1)


@pytest.mark.parametrize(
    "matrix",
    [
        cv2.getRotationMatrix2D((96, 96), 10, 1),
        cv2.getRotationMatrix2D((96, 30), 0, 1.18),
        [[1, 0, 0], [0, 0.8, 6]],
        [[1, 0.22, -8], [0, 1, 0]],
    ],
    ids=["turned", "larger", "tilted", "leaning"],
)
def test_a_bent_palm_scores_higher_on_the_second_look(matrix):
    probe, template = moved(matrix), as_template(lines(1).code)
    first = first_looks(probe.code, AS_CUT, template[None])[0, 0]
    assert compare(probe, template)[0] > max(first + 2, 10)


def test_strangers_and_the_mirrored_hand_do_not_match():
    assert max(likeness(lines(1), lines(seed)) for seed in range(2, 12)) < SAME_HAND
    assert likeness(moved([[-1, 0, 191], [0, 1, 0]]), lines(1)) < SAME_HAND


@given(seed=st.integers(0, 2**32), density=st.sampled_from([0, 1, 15, 255]))
def test_any_code_gets_a_finite_stranger_score(seed, density):
    rng = np.random.default_rng(seed)
    probe, other = rng.integers(256, size=(2, 2, SIZE, SIZE), dtype=np.uint8)
    probe[1] &= density
    score, warp = elastic.second_look(probe, AS_CUT[0], as_template(other))
    assert -10 < score < SAME_HAND
    assert np.isfinite(warp).all()


def grainy(seed, frame):
    noise = np.random.default_rng(frame).normal(0, 14, (192, 192))
    crop = np.clip(crops(seed, frame + 1)[0] + noise, 4, 250).astype(np.uint8)
    return lines_of(handid.extract_palm(ir=crop))["ir"]


def test_a_stack_of_grainy_frames_scores_above_each():
    frames = [grainy(1, frame) for frame in range(4)]
    assert likeness(stacked(frames[0], frames[1:]), lines(1)) > 1.2 * max(
        likeness(f, lines(1)) for f in frames
    )


def test_frames_of_different_hands_are_not_stacked():
    assert stacked(lines(1), [lines(2), lines(3)]) is None


def test_a_template_with_little_evidence_pays_for_it():
    palm = cut(1).palms["ir"]
    whole, half = (
        elastic.as_template(Lines.of_palm(replace(palm, valid=palm.valid & rows[:, None])).code)
        for rows in (np.arange(192) < 192, np.arange(192) < 96)
    )
    blank = np.zeros((2, 96, 96), np.uint8)  # agrees with nothing, so that only the handicap is left
    scores = elastic.first_looks(blank, AS_CUT, np.array([whole, half]))[0]
    assert scores[1] < scores[0] - 1
    assert elastic.second_look(blank, AS_CUT[0], half)[0] == pytest.approx(scores[1])
