"""The pixels of a palm crop, and which of them can be used."""

import math

import cv2
import numpy as np
from numba import njit

from handid.imaging.frames import halved, to_grey
from handid.sample import CROP_SIZE, Palm

CLIPPED = 252  # grey level from which the sensor is taken to be saturated
_SIZE = (CROP_SIZE, CROP_SIZE)
# Skin on every hand, even where a shadow has fooled the contour.
_HEART = cv2.ellipse(np.zeros(_SIZE, np.uint8), (96, 88), (66, 68), 0, 0, 360, (1,), cv2.FILLED)
_EDGE = np.ones((9, 9), np.uint8)  # the rim of the hand shows its outline, not its skin


def crop_palm(frame: np.ndarray, to_frame: np.ndarray, contour: np.ndarray | None = None) -> Palm:
    """Cut the palm from a grey or BGR frame. `contour` is the hand's, (N, 2) in the frame's pixels."""
    image = _resample(frame, to_frame)
    to_crop = cv2.invertAffineTransform(to_frame)
    usable = (image < CLIPPED).view(np.uint8)
    height, width = frame.shape[:2]
    usable &= _covered(np.array([[0, 0], [width, 0], [width, height], [0, height]]) - 0.5, to_crop)
    if contour is not None:
        usable &= _covered(np.array(contour, float, order="C"), to_crop) | _HEART
    return Palm(image, cv2.erode(usable, _EDGE).view(bool), to_frame)


@njit(cache=True, nogil=True)
def _covered(polygon: np.ndarray, to_crop: np.ndarray) -> np.ndarray:
    """1 at the crop's pixels that a polygon of the frame covers, five times as fast as `cv2.fillPoly`.

    Each side marks where it crosses a column, and the marks are then carried down.
    """
    marks = np.zeros((CROP_SIZE + 1, CROP_SIZE), np.uint8)
    x = y = 0.0
    for n in range(-1, len(polygon)):
        last_x, last_y = x, y
        x = to_crop[0, 0] * polygon[n, 0] + to_crop[0, 1] * polygon[n, 1] + to_crop[0, 2]
        y = to_crop[1, 0] * polygon[n, 0] + to_crop[1, 1] * polygon[n, 1] + to_crop[1, 2]
        for column in range(_next_pixel(min(x, last_x)), _next_pixel(max(x, last_x)) if n >= 0 else 0):
            marks[_next_pixel(y + (column - x) * (last_y - y) / (last_x - x)), column] ^= 1
    for row in range(1, CROP_SIZE):
        above, here = marks[row - 1], marks[row]
        for column in range(CROP_SIZE):
            here[column] ^= above[column]
    return marks[:CROP_SIZE]


@njit(cache=True, nogil=True)
def _next_pixel(place: float) -> int:
    """From 0 to CROP_SIZE, even for NaN."""
    return math.ceil(min(place, CROP_SIZE)) if place > 0 else 0


def _resample(frame: np.ndarray, to_frame: np.ndarray) -> np.ndarray:
    """Warp just the part that is needed, low-passed first so that fine ridges do not alias."""
    (xx, xy, x), (yx, yy, y) = to_frame.tolist()
    step = math.sqrt(abs(xx * yy - xy * yx))
    left, right = _extent(x, xx, xy, 4 * step, frame.shape[1])
    top, bottom = _extent(y, yx, yy, 4 * step, frame.shape[0])
    part = to_grey(frame[top:bottom, left:right])
    to_part = np.array([[xx, xy, x - left], [yx, yy, y - top]])
    while step >= 2 and min(part.shape) >= 2:
        part, step = halved(part), step / 2
        to_part[:, 2] -= 0.5
        to_part /= 2
    if step > 1.1:
        part = cv2.GaussianBlur(part, (5, 5), 0.5 * math.sqrt(step**2 - 1))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(part, to_part, _SIZE, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _extent(start: float, across: float, down: float, margin: float, size: int) -> tuple[int, int]:
    """The frame's pixels along one axis that the crop reads: at least one, even if it lies outside."""
    corners = [start + CROP_SIZE * reach for reach in (0, across, down, across + down)]
    first = int(min(max(min(corners) - margin, 0), size - 1))
    return first, int(min(max(max(corners) + margin + 1, first + 1), size))
