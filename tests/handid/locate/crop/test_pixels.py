import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from handid.imaging.plane import affine, to_xy
from handid.locate.crop.pixels import crop_palm
from handid.sample import CROP_SIZE


@pytest.mark.parametrize("step", [0.5, 1.6j, 3 + 1j, 9])
def test_crop_pixels_lie_where_the_transform_says(step):
    to_frame = affine(1000 + 1000j - step * (96 + 96j), complex(step))
    y, x = np.indices((2000, 2000))
    spot = to_frame @ (60, 120, 1)
    frame = 200 * np.exp(-((x - spot[0]) ** 2 + (y - spot[1]) ** 2) / (2 * (6 * abs(step)) ** 2))
    image = crop_palm(frame.astype(np.uint8), to_frame).image
    rows, columns = np.indices(image.shape)
    assert np.average(columns, weights=image) == pytest.approx(60, abs=0.1)
    assert np.average(rows, weights=image) == pytest.approx(120, abs=0.1)


@pytest.mark.parametrize("step", [1.9, 4.1])
def test_fine_ridges_do_not_alias(step):
    ridges = np.tile(np.array([60, 180], np.uint8), (1000, 500))
    assert crop_palm(ridges, affine(20 + 20j, complex(step))).image.std() < 6


def test_valid_is_in_frame_on_the_hand_and_not_clipped():
    frame = np.full((170, 300, 3), 120, np.uint8)
    frame[60:80, 90:110] = 255
    hand = np.array([(0, 0), (170, 0), (170, 400), (0, 400)], np.float32)
    valid = crop_palm(frame, np.eye(2, 3), hand).valid
    assert valid[120, 100]
    assert not (valid[70, 100] or valid[170:].any() or valid[:, 170:].any())


def test_a_crop_wholly_outside_the_frame_has_nothing_valid():
    palm = crop_palm(np.full((50, 50), 100, np.uint8), affine(900 - 900j, 3 + 0j))
    assert palm.image.shape == (CROP_SIZE, CROP_SIZE)
    assert not palm.valid.any()


@given(seed=st.integers(0, 2**32), corners=st.integers(3, 12))
def test_the_valid_pixels_are_those_well_inside_any_contour_and_the_frame(seed, corners):
    rng = np.random.default_rng(seed)
    to_frame = affine(complex(*rng.uniform(0, 400, 2)), np.exp(complex(*rng.uniform(-0.7, 0.7, 2))))
    angles = np.sort(rng.uniform(0, 2 * np.pi, corners))
    contour = to_xy(200 + 200j + rng.uniform(50, 400, corners) * np.exp(1j * angles))
    valid = crop_palm(np.full((400, 400), 100, np.uint8), to_frame, contour).valid
    for x, y in rng.integers(192, size=(60, 2)):
        place = to_frame @ (x, y, 1)
        in_frame = min(*place, *(399 - place))
        depth = min(cv2.pointPolygonTest(contour, tuple(place), True), in_frame) / np.hypot(*to_frame[:, 0])
        in_heart = np.hypot(x - 96, y - 88) < 70
        assert valid[y, x] if depth > 7 else not valid[y, x] or depth > 0 or (in_heart and in_frame > 0)
