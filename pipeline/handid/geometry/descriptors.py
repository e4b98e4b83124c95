"""The papers' two summaries of finger widths. Both are free of position, rotation and scale."""

import numpy as np

from handid.geometry.fingers import WIDTHS_PER_FINGER, Fingers

DCT_SIZE = 49
BANDS_PER_FINGER = 15

_COUNT = 4 * WIDTHS_PER_FINGER
# Rows 2 to 50 of the orthonormal DCT-II. Leaving out the first row subtracts the mean.
_COSINES = np.sqrt(2 / _COUNT) * np.cos(
    np.pi * np.outer(np.arange(1, DCT_SIZE + 1), np.arange(_COUNT) + 0.5) / _COUNT
)
_BAND_STARTS = np.arange(BANDS_PER_FINGER) * WIDTHS_PER_FINGER // BANDS_PER_FINGER
_BAND_SIZES = np.diff(_BAND_STARTS, append=WIDTHS_PER_FINGER)


def dct_descriptor(fingers: Fingers) -> np.ndarray:
    """(49,): DCT coefficients 2 to 50 of the 400 normalised widths. NaN unless the hand is complete."""
    widths = fingers.widths.ravel()
    return _COSINES @ (widths / widths.mean())


def width_profile(fingers: Fingers) -> np.ndarray:
    """(4, 15): each finger's averaged widths over its length. NaN for a finger that was not measured."""
    return np.add.reduceat(fingers.widths, _BAND_STARTS, axis=1) / _BAND_SIZES / fingers.lengths[:, None]
