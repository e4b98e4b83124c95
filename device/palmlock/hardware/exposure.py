"""How much light a camera should gather next, as a multiple of its preset."""

import cv2
import numpy as np

from palmlock.hardware.camera import Frame
from palmlock.hardware.daylight import GAMMA, median

TARGET = 185  # the level of the brighter part of the palm
GOOD = (130, 225)
USABLE = (70, 244)
_MOST = 6.0
_STEP_WHEN_CLIPPED = 0.3
_AMBIENT_TARGET = 130  # leaves room for the LEDs
_AMBIENT_GOOD = (80, 180)


def palm_level(frame: Frame, hand: np.ndarray) -> float:
    """`hand` marks the thumbnail cells that answered the infrared."""
    # Eroding keeps the palm, drops the fingers, and allows for the parallax between the cameras.
    palm = cv2.erode(hand.view(np.uint8), np.ones((5, 5), np.uint8)).view(bool)
    return float(np.quantile(frame.thumbnail[palm if palm.any() else hand], 0.8))


def for_palm(frame: Frame, level: float) -> float:
    return frame.dose if GOOD[0] <= level <= GOOD[1] else min(aim(frame, level, TARGET), _MOST)


def for_waiting(unlit: Frame, resting: float) -> float:
    """The preset, or less if daylight would leave no room for the LEDs. `resting` is the last answer."""
    height, width = unlit.thumbnail.shape
    level = median(unlit.thumbnail[height // 4 : -height // 4, width // 4 : -width // 4])
    level_at_rest = level * (resting / unlit.dose) ** (1 / GAMMA)
    if level <= USABLE[1] and _AMBIENT_GOOD[0] <= level_at_rest <= _AMBIENT_GOOD[1]:
        return resting
    return min(aim(unlit, level, _AMBIENT_TARGET), 1.0)


def aim(frame: Frame, level: float, target: float) -> float:
    """The dose that would bring `level` to `target`. A clipped level hides how far that is."""
    return frame.dose * (_STEP_WHEN_CLIPPED if level > USABLE[1] else (target / max(level, 1)) ** GAMMA)
