"""Ways to tell a hand from its background by brightness, cheapest and likeliest first."""

from collections.abc import Iterator

import cv2
import numpy as np

_LEVELS = np.arange(256)


def split_level(grey: np.ndarray) -> float:
    """Otsu's threshold on the square root of brightness, where glare counts less and shade more."""
    counts = np.bincount(grey[::3, ::3].ravel(), minlength=256)
    below, mass = counts.cumsum(), (counts * np.sqrt(_LEVELS)).cumsum()
    between = (mass[-1] * below - mass * below[-1]) ** 2 / (below * (below[-1] - below) + 1.0)
    return float(_LEVELS[between >= 0.999 * between.max()].mean())


def above(grey: np.ndarray, level: float) -> np.ndarray:
    return cv2.threshold(grey, level, 255, cv2.THRESH_BINARY)[1]


def masks(grey: np.ndarray) -> Iterator[np.ndarray]:
    """Candidate masks of a hand that is brighter than what lies behind it."""
    level = split_level(grey)
    yield above(grey, level)
    for size, depth in ((9, 0.8), (21, 0.8), (9, 0.9)):
        closed = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((size, size), np.uint8))
        ratio = above(cv2.divide(grey, closed, scale=255), depth * 255)
        for share in (1.0, 0.6, 1.4):
            yield above(grey, level * share) & ratio
