"""The papers' two summaries of finger widths. Both are free of position, rotation and scale."""

from functools import cache

import numpy as np

from handid.geometry.fingers import WIDTHS_PER_FINGER, Fingers

DCT_SIZE = 49
BANDS_PER_FINGER = 15

_BAND_STARTS = np.arange(BANDS_PER_FINGER) * WIDTHS_PER_FINGER // BANDS_PER_FINGER
_BAND_SIZES = np.diff(_BAND_STARTS, append=WIDTHS_PER_FINGER)


def dct_descriptor(widths: np.ndarray) -> np.ndarray:
    """(..., 49) from (..., fingers, 100): DCT coefficients 2 to 50 of the widths over their mean."""
    joined = widths.reshape(*widths.shape[:-2], -1)
    return joined / joined.mean(axis=-1, keepdims=True) @ _cosines(joined.shape[-1])


@cache
def _cosines(count: int) -> np.ndarray:
    """Columns 2 to 50 of the orthonormal DCT-II. Leaving out the first subtracts the mean."""
    return np.sqrt(2 / count) * np.cos(
        np.pi * np.outer(np.arange(count) + 0.5, np.arange(1, DCT_SIZE + 1)) / count
    )


def width_profile(fingers: Fingers) -> np.ndarray:
    """(4, 15): each finger's averaged widths over its length. NaN for a finger that was not measured."""
    return np.add.reduceat(fingers.widths, _BAND_STARTS, axis=1) / _BAND_SIZES / fingers.lengths[:, None]
