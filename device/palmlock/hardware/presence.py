"""Whether something the size of a hand answers the infrared, and whether the infrared still shines."""

import cv2
import numpy as np

from palmlock.hardware.camera import THUMBNAIL

_NEAR = 0.02  # a palm in place answers with about 0.5
_CELLS = THUMBNAIL[0] * THUMBNAIL[1]
_SMALLEST_HAND = 0.025 * _CELLS
_SMALLEST_CHANGE = 0.015 * _CELLS

FAINTEST_GLOW = 3.0  # levels; less cannot be told from noise
_PULSES_TO_LEARN = 5
_PULSES_TO_FAULT = 15


def hand_cells(answer: np.ndarray) -> np.ndarray:
    """The cells of near things that are large enough; raindrops and insects are not."""
    near = answer > _NEAR
    if np.count_nonzero(near) < _SMALLEST_HAND:
        return np.zeros_like(near)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(near.view(np.uint8), connectivity=4)
    return near & (stats[:, cv2.CC_STAT_AREA] >= _SMALLEST_HAND)[labels.astype(np.intp)]


class Presence:
    """Tells a newcomer from the things that always stand in view."""

    def __init__(self) -> None:
        self._furniture: np.ndarray | None = None
        self._answer: np.ndarray | None = None

    def newcomer(self, answer: np.ndarray) -> np.ndarray | None:
        """The newcomer's cells, if there is one."""
        self._answer = answer
        cells = hand_cells(answer)
        if self._furniture is not None:
            self._furniture = np.where(answer < self._furniture / 2, answer, self._furniture)
            cells &= answer > 1.5 * self._furniture + _NEAR
        return cells if np.count_nonzero(cells) >= _SMALLEST_CHANGE else None

    def ignore(self) -> None:
        self._furniture = self._answer


class GlowWatch:
    """The window and the surroundings return a little of every pulse. When that stops, the LEDs are out."""

    def __init__(self, calibrated: float | None) -> None:
        self._expected = np.inf if calibrated is None else calibrated
        self._to_learn = _PULSES_TO_LEARN if calibrated is None else 0
        self._dark_pulses = 0

    def is_dark(self, glow: float | None) -> bool:
        """Takes each empty pulse's glow, or None when daylight hid it."""
        if glow is None:
            self._dark_pulses = 0
        elif self._to_learn:
            self._to_learn -= 1
            self._expected = min(self._expected, glow)
        elif self._expected >= FAINTEST_GLOW and glow < FAINTEST_GLOW / 2:
            self._dark_pulses += 1
        else:
            self._dark_pulses = 0
        return self._dark_pulses >= _PULSES_TO_FAULT

    def saw_hand(self, glow: float | None) -> None:
        if self._dark_pulses >= _PULSES_TO_FAULT and glow is not None and glow < FAINTEST_GLOW / 2:
            self._expected = 0.0  # the LEDs work, so the glow came from something that has since gone
        self._dark_pulses = 0
