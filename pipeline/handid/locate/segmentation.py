"""Ways to tell a hand from its background, cheapest and likeliest first.

Masks are uint8, 255 on the hand. Each needs to be right only round the roots of the fingers.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from handid.locate.frames import to_grey, to_log

_LEVELS = np.arange(256)


def split_level(grey: np.ndarray) -> float:
    """Otsu's threshold on the square root of brightness, where glare counts less and shade more."""
    counts = np.bincount(grey[::3, ::3].ravel(), minlength=256)
    below, mass = counts.cumsum(), (counts * np.sqrt(_LEVELS)).cumsum()
    between = (mass[-1] * below - mass * below[-1]) ** 2 / (below * (below[-1] - below) + 1.0)
    return float(_LEVELS[between >= 0.999 * between.max()].mean())


def above(grey: np.ndarray, level: float) -> np.ndarray:
    return cv2.threshold(grey, level, 255, cv2.THRESH_BINARY)[1]


def masks(image: np.ndarray) -> Iterator[np.ndarray]:
    """Candidate masks for a reduced and lightly smoothed frame, grey or BGR."""
    grey = to_grey(image)
    level = split_level(grey)
    bright = above(grey, level)
    yield bright
    wholes = [bright]
    if image.ndim == 3:
        wholes.append(_reddest(image))
        yield wholes[-1]
    if _fills_the_rim(bright):
        wholes.append(~bright)
        yield wholes[-1]
    # Glare or a hot spot pulls the level above the fingers, and a lit background pulls it below.
    for part in (np.minimum(grey, int(level)), np.maximum(grey, int(level))):
        wholes.append(above(grey, split_level(part)))
        yield wholes[-1]
    for width, depth in ((7, 0.88), (21, 0.8), (7, 0.95)):
        parted = _without_dark_lines(grey, width, depth)
        for whole in wholes:
            yield whole & parted
    for contrast in (40, 20, 10):
        yield _between_edges(image, contrast)


def _fills_the_rim(mask: np.ndarray) -> bool:
    return bool(np.concatenate((mask[0], mask[-1], mask[:, 0], mask[:, -1])).mean() > 64)


def _reddest(bgr: np.ndarray) -> np.ndarray:
    """Skin of any shade is redder than most walls and clothes."""
    red = cv2.divide(bgr[..., 2], cv2.add(bgr[..., 1], 12), scale=100)  # type: ignore[call-overload]
    return cv2.threshold(cv2.blur(red, (3, 3)), 0, 255, cv2.THRESH_OTSU)[1]


def _without_dark_lines(grey: np.ndarray, width: int, depth: float) -> np.ndarray:
    """Leaves out what is narrow and darker than both its sides, as where two fingers touch."""
    closed = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((width, width), np.uint8))
    return above(cv2.divide(grey, closed, scale=255), depth * 255)


def _between_edges(image: np.ndarray, contrast: int) -> np.ndarray:
    """Smooth regions. A hand is one, whether what lies behind it is brighter, darker or both."""
    edges = cv2.Canny(to_log(image), contrast / 2, contrast * 1.5, L2gradient=True)
    return ~cv2.dilate(edges, np.ones((3, 3), np.uint8))
