"""Where the palm crop lies in a frame, the same in every capture of one hand."""

import cv2
import numpy as np
from numba import njit

from handid.imaging.frames import to_log
from handid.imaging.kernels import with_channels
from handid.imaging.plane import affine, is_within, patch
from handid.sample import CROP_CENTRE_BELOW_VALLEYS, CROP_PX_PER_L, CROP_SIZE

_MIDDLE = (CROP_SIZE - 1) * (0.5 + 0.5j)

# The palm's sides are read between the fingers' roots and the thumb, in fiftieths of L.
_PER_L = 50
_ROWS, _COLUMNS = range(14, 27), range(-62, 63)
_OUTWARD = np.arange(33, 62) / _PER_L
_HALF_WIDTH = 0.93  # of a typical palm, in L
_LIKELY = np.exp(-0.5 * np.square((_OUTWARD - _HALF_WIDTH) / 0.17))
_FAINT_EDGE = 12.0  # levels
_TRUST_IN_WIDTH = 0.8  # against L, as the measure of the hand's size


def crop_transform(frame: np.ndarray, left: complex, right: complex) -> np.ndarray:
    """Crop to frame, (2, 3), from the outer valleys as they lie when the fingers point up.

    The valleys give the angle. They slide apart as the fingers spread, so the palm's own sides
    have most of the say in size and centring.
    """
    origin, across = (left + right) / 2, right - left
    to_left, to_right = _half_widths(frame, origin, across)
    origin += across * (to_right - to_left) / 2
    across *= ((to_left + to_right) / (2 * _HALF_WIDTH)) ** _TRUST_IN_WIDTH
    step = across / CROP_PX_PER_L
    return affine(origin + 1j * across * CROP_CENTRE_BELOW_VALLEYS - step * _MIDDLE, step)


def _half_widths(frame: np.ndarray, origin: complex, across: complex) -> list[float]:
    """How far the palm reaches to the left and right, in L. A side that is unseen counts as typical."""
    pixels = with_channels(to_log(cv2.blur(patch(frame, origin, across / _PER_L, _COLUMNS, _ROWS), (3, 3))))
    return [
        _reach(pixels, side)
        if is_within(origin + across * (1.02 * side + 0.4j), *frame.shape[:2])
        else _HALF_WIDTH
        for side in (-1, 1)
    ]


@njit(cache=True, nogil=True)
def _reach(pixels: np.ndarray, side: int) -> float:
    """Where the rows' edges lie on one side of the patch, weighted toward the strong and the likely."""
    total = 0.0
    for row in pixels:
        mass, moment = _FAINT_EDGE**4, _FAINT_EDGE**4 * _HALF_WIDTH
        for n, outward in enumerate(_OUTWARD):
            column, edge = len(row) // 2 + side * round(outward * _PER_L), 0.0
            for c in range(row.shape[1]):
                edge = max(edge, abs(float(row[column + 1, c]) - float(row[column - 1, c])))
            weight = (edge * _LIKELY[n]) ** 4
            mass, moment = mass + weight, moment + weight * outward
        total += moment / mass
    return total / len(pixels)
