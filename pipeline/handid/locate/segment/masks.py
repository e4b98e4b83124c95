"""Ways to tell a hand from its background, cheapest and likeliest first.

Masks are uint8, 255 on the hand. Each needs to be right only round the roots of the fingers.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from numba import njit

from handid.imaging.frames import to_grey, to_log

_ROOTS = np.sqrt(np.arange(256))
_BACKDROP_SIZE = (32, 24)
_X, _Y = (axis.ravel() for axis in np.meshgrid(*(np.linspace(-1, 1, side) for side in _BACKDROP_SIZE)))
_SHADING = np.column_stack((np.ones_like(_X), _X, _Y, _X * _X, _X * _Y, _Y * _Y))
_ON_RIM = np.maximum(np.abs(_X), np.abs(_Y)) > 0.8


@njit(cache=True, nogil=True)
def split_level(grey: np.ndarray) -> float:
    """Otsu's threshold on the square root of brightness, where glare counts less and shade more."""
    counts, between = np.zeros(256), np.empty(256)
    for row in grey[::3]:
        for level in row[::3]:
            counts[level] += 1
    count, total = counts.sum(), (counts * _ROOTS).sum()
    below = mass = 0.0
    for level in range(256):
        below, mass = below + counts[level], mass + counts[level] * _ROOTS[level]
        between[level] = (total * below - mass * count) ** 2 / (below * (count - below) + 1.0)
    return float(np.flatnonzero(between >= 0.999 * between.max()).mean())


def above(grey: np.ndarray, level: float) -> np.ndarray:
    return cv2.threshold(grey, level, 255, cv2.THRESH_BINARY)[1]


def plain_masks(image: np.ndarray) -> Iterator[np.ndarray]:
    """Masks for a hand on a plain background, in a reduced and lightly smoothed frame, grey or BGR."""
    grey = to_grey(image)
    bright = above(grey, split_level(grey))
    yield bright
    if image.ndim == 3:
        yield _reddest(image)
    if _fills_the_rim(bright):
        yield ~bright


def further_masks(image: np.ndarray) -> Iterator[np.ndarray]:
    """Masks for uneven light, clutter and fingers that touch, where the landmark model cannot help."""
    grey = to_grey(image)
    level = split_level(grey)
    wholes = list(plain_masks(image))
    wholes.append(_unlike_the_backdrop(image))
    yield wholes[-1]
    # Glare or a hot spot pulls the level above the fingers, and a lit background pulls it below.
    for part in (np.minimum(grey, int(level)), np.maximum(grey, int(level))):
        wholes.append(above(grey, split_level(part)))
        yield wholes[-1]
    for width, depth in ((7, 0.88), (21, 0.8), (7, 0.95)):
        parted = _without_dark_lines(grey, width, depth)
        for whole in wholes:
            yield whole & parted
    for contrast in (40, 20):
        yield _between_edges(image, contrast)


def _fills_the_rim(mask: np.ndarray) -> bool:
    return bool(np.concatenate((mask[0], mask[-1], mask[:, 0], mask[:, -1])).mean() > 64)


def _reddest(bgr: np.ndarray) -> np.ndarray:
    """Skin of any shade is redder than most walls and clothes."""
    red = cv2.divide(bgr[..., 2], cv2.add(bgr[..., 1], 12), scale=100)  # type: ignore[call-overload]
    return cv2.threshold(cv2.blur(red, (3, 3)), 0, 255, cv2.THRESH_OTSU)[1]


def _unlike_the_backdrop(image: np.ndarray) -> np.ndarray:
    """What differs either way from a plain, unevenly lit wall, which is fitted along the frame's rim."""
    log = to_log(image)
    small = cv2.resize(log, _BACKDROP_SIZE, interpolation=cv2.INTER_AREA).reshape(len(_ON_RIM), -1)
    terms, rim = _SHADING[_ON_RIM], small[_ON_RIM].astype(float)
    misfit = np.abs(rim - np.median(rim, axis=0)).sum(axis=1)
    for _ in range(4):  # the arm crosses the rim, so what fits worst is left out
        kept = misfit <= np.percentile(misfit, 70)
        weights = np.linalg.lstsq(terms[kept], rim[kept], rcond=1e-2)[0]
        misfit = np.abs(rim - terms @ weights).sum(axis=1)
    backdrop = np.clip(_SHADING @ weights, 0, 255).astype(np.uint8).reshape(*_BACKDROP_SIZE[::-1], -1)
    unlike = cv2.absdiff(log, cv2.resize(backdrop, log.shape[1::-1]))
    if unlike.ndim == 3:
        unlike = cv2.transform(unlike, np.full((1, 3), 1 / 3))
    mask = above(unlike, max(4, 0.4 * split_level(unlike)))
    # Parts of a hand may be just as bright as the wall, but its edges still enclose them.
    outlines, _ = cv2.findContours(
        mask | ~_between_edges(image, 20), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    return cv2.erode(cv2.fillPoly(mask, outlines, (255,)), np.ones((3, 3), np.uint8))


def _without_dark_lines(grey: np.ndarray, width: int, depth: float) -> np.ndarray:
    """Leaves out what is narrow and darker than both its sides, as where two fingers touch."""
    closed = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((width, width), np.uint8))
    return above(cv2.divide(grey, closed, scale=255), depth * 255)


def _between_edges(image: np.ndarray, contrast: int) -> np.ndarray:
    """Smooth regions. A hand is one, whether what lies behind it is brighter, darker or both."""
    edges = cv2.Canny(to_log(image), contrast / 2, contrast * 1.5, L2gradient=True)
    return cv2.erode(cv2.bitwise_not(edges), np.ones((3, 3), np.uint8))
