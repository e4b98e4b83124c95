"""How much light a camera should gather next, as a multiple of its preset."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from palmlock.hardware.frames import MIDDLE, THUMBNAIL, Frame, quantile

TARGET = 170  # the level of the brighter part of the palm
GOOD = (130, 225)
USABLE = (60, 232)  # outside this, a better exposure is worth waiting for
CLIPPING = 245  # above this, so much of a palm is clipped that its level says little
FAINTEST = 35  # where there is none, a palm can still be enrolled at this level
PALM = 0.25  # of the range: what the LEDs add to a palm in place, at the preset exposure
_STEP_WHEN_CLIPPED = 0.3
_LEEWAY = 1.3  # by how much the waiting exposure may be off before it is changed
_VALLEYS_PER_SIDE = 0.37  # L over the square root of a hand's area, on synthetic hands


def on_palm(thumbnail: np.ndarray, hand: np.ndarray) -> float:
    """The value on the brighter part of the palm. `hand` marks the hand's cells."""
    # Eroding keeps the palm, drops the fingers, and allows for some parallax between the cameras.
    palm = cv2.erode(hand.view(np.uint8), np.ones((5, 5), np.uint8)).view(bool)
    return quantile(thumbnail[palm if palm.any() else hand], 0.8)


def is_usable(level: float) -> bool:
    return USABLE[0] <= level <= USABLE[1]


def for_palm(frame: Frame, level: float, requested: float) -> float:
    """A frame that is too bright never raises what was `requested`, which a dimmed one may have lowered."""
    if level > GOOD[1]:
        return min(aim(frame, level), requested)
    return frame.led_dose if level >= GOOD[0] else aim(frame, level)


def for_waiting(unlit: Frame, resting: float) -> float:
    """The preset, or as much less as leaves room for daylight. `resting` is the last answer."""
    level = quantile(unlit.thumbnail[MIDDLE], 0.75)
    if level > CLIPPING:
        return min(unlit.dose * _STEP_WHEN_CLIPPED, resting)
    dose = PALM / (PALM + unlit.tone.to_light(level) / unlit.dose)
    if dose > 0.9:
        return 1.0
    return resting if 1 / _LEEWAY < dose / resting < _LEEWAY else dose


def aim(frame: Frame, level: float) -> float:
    """The dose that would bring `level` to TARGET. A clipped level hides how far that is."""
    if level > CLIPPING:
        return frame.led_dose * _STEP_WHEN_CLIPPED
    return frame.led_dose * frame.tone.to_light(TARGET) / frame.tone.to_light(max(level, 1))


def in_visible_frame(hand: np.ndarray, offset: Sequence[float] | None) -> np.ndarray:
    """Where the visible camera sees the infrared camera's cells. `offset` is a handid.CameraOffset."""
    if offset is None:
        return hand
    scale, rotation, shift_x, shift_y, parallax_x, parallax_y = offset
    width, height = THUMBNAIL
    nearness = _VALLEYS_PER_SIDE * math.sqrt(np.count_nonzero(hand))
    move = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), -rotation, scale)
    move[:, 2] += np.array([shift_x, shift_y]) * width + np.array([parallax_x, parallax_y]) * nearness
    moved = cv2.warpAffine(hand.view(np.uint8), move, THUMBNAIL, flags=cv2.INTER_NEAREST).view(bool)
    return moved if moved.any() else hand
