"""A rough comparison of coarse codes, quick enough to run on every template."""

import numpy as np
from numba import njit

from handid.palm.bits import LANES, WORDS, agreement
from handid.palm.lines import COARSE_CELLS

_QUARTERS = 4  # of the palm's middle; each finds its own best shift
SKETCH_WORDS = _QUARTERS * WORDS
_MARGIN = (COARSE_CELLS - 2 * WORDS) // 2
_REACH = 2  # coarse cells, across and down together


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


_UNSHIFTED = _quarter_cells(0).transpose(2, 0, 1, 3, 4).reshape(2, -1)
_SHIFTED = _quarter_cells(_REACH).reshape(_QUARTERS, -1)


def as_sketch(coarse: np.ndarray) -> np.ndarray:
    """A coarse code laid out as a template: (2, SKETCH_WORDS) uint64."""
    return coarse.take(_UNSHIFTED).view(np.uint64)


def rough_scores(coarse: np.ndarray, sketches: np.ndarray, count: int) -> np.ndarray:
    """Compare a probe with `count` templates. `sketches` is (2, groups, SKETCH_WORDS, LANES) uint64."""
    groups = -(-count // LANES)
    return _rough_scores(coarse.take(_SHIFTED).view(np.uint64), sketches.reshape(2, -1), groups)[:count]


@njit(cache=True, nogil=True)
def _rough_scores(shifted: np.ndarray, sketches: np.ndarray, groups: int) -> np.ndarray:
    chunk = 8  # groups at a time: long enough for vector loops, short enough to stay in the first cache
    scores = np.zeros((groups + chunk) * LANES, np.int16)
    gains, best = np.zeros(chunk * LANES, np.int16), np.zeros(chunk * LANES, np.int16)
    words = shifted.shape[1]
    for start in range(0, groups, chunk):
        for quarter in range(_QUARTERS):
            best[:] = 0
            for first in range(quarter * words, (quarter + 1) * words, 2 * WORDS):
                for n in range(min(chunk, groups - start)):
                    at = ((start + n) * SKETCH_WORDS + quarter * WORDS) * LANES
                    agreement(sketches, at, LANES, shifted, first, gains, n * LANES)
                for lane in range(len(best)):
                    best[lane] = max(best[lane], gains[lane])
            for lane in range(len(best)):
                scores[start * LANES + lane] += best[lane]
    return scores
