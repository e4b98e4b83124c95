from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.fft import dct

from handid.geometry.descriptors import dct_descriptor, width_profile
from handid.geometry.fingers import measure_fingers
from support.outlines import LENGTHS, WIDTHS, drawn_outline


def test_widths_and_lengths_are_those_drawn():
    fingers = measure_fingers(drawn_outline())
    assert fingers.complete
    assert fingers.widths == pytest.approx(np.repeat(WIDTHS, 100).reshape(4, 100), abs=1.5)
    assert fingers.lengths == pytest.approx(LENGTHS, abs=1.5)


@given(st.floats(0, 360), st.floats(0.4, 2), st.booleans(), st.integers(0, 3000))
def test_descriptors_ignore_pose_and_where_the_contour_starts(degrees, scale, mirrored, start):
    upright = measure_fingers(drawn_outline())
    moved = measure_fingers(drawn_outline(degrees=degrees, scale=scale, mirrored=mirrored, start=start))
    assert dct_descriptor(moved.widths) == pytest.approx(dct_descriptor(upright.widths), abs=0.01)
    assert width_profile(moved) == pytest.approx(width_profile(upright), abs=0.003)
    assert moved.right_handed == mirrored


def test_a_rough_tip_is_refined_along_the_axis():
    outline = drawn_outline()
    rough = replace(outline, tips=outline.tips + np.array([[14, 5], [-14, 5], [14, 5], [-12, 5]]))
    assert measure_fingers(rough).tips == pytest.approx(outline.tips, abs=1)


def test_the_descriptor_is_coefficients_2_to_50():
    fingers = measure_fingers(drawn_outline())
    widths = fingers.widths.ravel()
    assert dct_descriptor(fingers.widths) == pytest.approx(dct(widths / widths.mean(), norm="ortho")[1:50])


def test_the_profile_is_widths_over_length():
    profile = width_profile(measure_fingers(drawn_outline()))
    assert profile.shape == (4, 15)
    assert profile[:, 7] == pytest.approx(np.divide(WIDTHS, LENGTHS), rel=0.02)


def test_a_finger_without_a_tip_is_not_measured():
    outline = drawn_outline()
    outline.tips[3] = np.nan
    fingers = measure_fingers(outline)
    assert fingers.measured.tolist() == [True, True, True, False]
    assert np.isnan(dct_descriptor(fingers.widths)).all()


def test_a_finger_cut_by_the_frame_is_not_measured():
    outline = drawn_outline(degrees=180)
    height = int(outline.tips[1, 1]) - 5
    cut = replace(outline, contour=np.minimum(outline.contour, [1999, height - 1]), frame_size=(2000, height))
    assert measure_fingers(cut).measured.tolist() == [True, False, True, True]


def test_fingers_that_part_only_near_their_tips_are_not_measured():
    assert not measure_fingers(drawn_outline(lengths=(70, 80, 70, 60))).measured.any()


@given(st.lists(st.integers(0, 5000), min_size=7, max_size=7))
def test_nonsense_landmarks_give_a_measurement_or_none(marks):
    outline = drawn_outline()
    points = outline.contour[np.array(marks) % len(outline.contour)]
    fingers = measure_fingers(replace(outline, valleys=points[:3], tips=points[3:]))
    assert np.isfinite(fingers.widths[fingers.measured]).all()
    assert np.isnan(fingers.widths[~fingers.measured]).all()
