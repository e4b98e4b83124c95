"""A rough comparison of coarse codes, quick enough to run on every template."""

import numpy as np
from numba import njit

from handid.palm.bits import LANES, WORDS, add_best_agreement, bit_count
from handid.palm.lines import COARSE_CELLS

_QUARTERS = 4  # of the palm's middle; each finds its own best shift
SKETCH_WORDS = _QUARTERS * WORDS
_MARGIN = (COARSE_CELLS - 2 * WORDS) // 2


def _quarter_cells(reach: int) -> np.ndarray:
    """Indices into a flat coarse code, by quarter, shift, plane, row and column."""
    cells = np.arange(2 * COARSE_CELLS**2).reshape(2, COARSE_CELLS, COARSE_CELLS)
    corners, steps = (_MARGIN, _MARGIN + WORDS), range(-reach, reach + 1)
    shifts = [(dy, dx) for dy in steps for dx in steps if abs(dy) + abs(dx) <= reach]
    return np.array(
        [
            [cells[:, y + dy : y + dy + WORDS, x + dx : x + dx + WORDS] for dy, dx in shifts]
            for y in corners
            for x in corners
        ]
    )


NEAR, FAR = _quarter_cells(2), _quarter_cells(_MARGIN)  # for a level hand, and for a tilted one
_SIGNS = _quarter_cells(0)[:, 0, 0].ravel()


def as_sketch(coarse: np.ndarray) -> np.ndarray:
    """A coarse code's signs laid out as a template: SKETCH_WORDS uint64."""
    return coarse.take(_SIGNS).view(np.uint64)


@njit(cache=True, nogil=True)
def sketches_of(sketches: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Those rows alone, in the same layout."""
    chosen = np.zeros((-(-len(rows) // LANES), SKETCH_WORDS, LANES), np.uint64)
    for n, row in enumerate(rows):
        source, target = sketches[row // LANES, :, row % LANES], chosen[n // LANES, :, n % LANES]
        for word in range(SKETCH_WORDS):
            target[word] = source[word]
    return chosen


def rough_scores(coarse: np.ndarray, shifts: np.ndarray, sketches: np.ndarray, count: int) -> np.ndarray:
    """Compare a probe with `count` templates. `sketches` is (groups, SKETCH_WORDS, LANES) uint64."""
    shifted = coarse.take(shifts).reshape(*shifts.shape[:2], -1).view(np.uint64)
    return _rough_scores(shifted, sketches.ravel(), -(-count // LANES))[:count]


@njit(cache=True, nogil=True)
def _rough_scores(shifted: np.ndarray, sketches: np.ndarray, groups: int) -> np.ndarray:
    strong = np.zeros(shifted.shape[:2], np.int16)
    for quarter, shift in np.ndindex(strong.shape):
        for word in shifted[quarter, shift, WORDS:]:
            strong[quarter, shift] += bit_count(word)
    scores = np.zeros(groups * LANES, np.int16)
    for group in range(groups):
        for quarter in range(_QUARTERS):
            at = (group * SKETCH_WORDS + quarter * WORDS) * LANES
            add_best_agreement(sketches, at, shifted[quarter], strong[quarter], scores, group * LANES)
    return scores
