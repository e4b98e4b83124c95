"""The elastic matcher: blocks of a code may drift apart, at a price, to follow a palm that bends."""

import numpy as np
from numba import njit

from handid.palm.bits import LANES, WORDS, agreement
from handid.palm.lines import CELLS

BLOCK = WORDS  # cells a side
BLOCKS = CELLS // BLOCK  # blocks a side
CODE_WORDS = BLOCKS**2 * 2 * WORDS

_REACH = 7  # cells that a block may move each way
_ROWS = 2 * _REACH + 1
_STRIDE = CELLS + LANES - BLOCK
# A block's gains lie flat, a row of LANES for each vertical shift, with a fence all round.
_FIRST = 2 * LANES + 2
_SHIFTS = _ROWS * LANES
_SPAN = _SHIFTS + 2 * _FIRST
_FENCE = -12000
_PRICE = 12  # bits, for each cell between neighbouring blocks
_STRANGER_GAIN = 1.9


def as_blocks(code: np.ndarray) -> np.ndarray:
    """A fine code laid out as a template: CODE_WORDS uint64, block after block."""
    return code.view(np.uint64).reshape(2, BLOCKS, BLOCK, BLOCKS).transpose(1, 3, 0, 2).ravel()


def as_windows(code: np.ndarray) -> np.ndarray:
    """A fine code laid out as a probe: the word of BLOCK cells that starts at each cell."""
    padded = np.zeros((2, CELLS + 2 * _REACH, _STRIDE + BLOCK), np.uint8)
    padded[:, _REACH : _REACH + CELLS, _REACH : _REACH + CELLS] = code
    words = np.ndarray((*padded.shape[:2], _STRIDE), np.uint64, padded, strides=padded.strides)
    return words.reshape(2, -1)


@njit(cache=True, nogil=True)
def elastic_parts(windows: np.ndarray, templates: np.ndarray, rows: np.ndarray) -> np.ndarray:
    out = np.zeros((len(rows), 6), np.float32)
    gains = np.full((BLOCKS * BLOCKS, _SPAN), _FENCE, np.int16)
    scratch = np.full(_SPAN, _FENCE, np.int16)
    middle = BLOCKS // 2
    for n, row in enumerate(rows):
        for block in range(BLOCKS * BLOCKS):
            corner = (block // BLOCKS * _STRIDE + block % BLOCKS) * BLOCK
            first = row * CODE_WORDS + block * 2 * WORDS
            for dy in range(_ROWS):
                to = block * _SPAN + _FIRST + dy * LANES
                agreement(windows, corner + dy * _STRIDE, _STRIDE, templates, first, gains, to)
            total = squares = np.int32(0)
            for shift in range(_FIRST, _FIRST + _SHIFTS):
                gain = np.int32(gains[block, shift])
                total = np.int32(total + gain)
                squares = np.int32(squares + np.int32(gain * gain))
            mean = total / _SHIFTS
            variance = squares / _SHIFTS - mean * mean
            out[n, 1] += mean
            out[n, 2] += np.sqrt(variance)
            out[n, 3] += variance
            out[n, 4] += squares / _SHIFTS
            for dy in range(_ROWS):
                gains[block, _FIRST + dy * LANES + LANES - 1] = -500
        for y in range(BLOCKS):
            for x in range(middle):
                _pass_on(gains, y * BLOCKS + x, y * BLOCKS + x + 1, scratch)
            for x in range(BLOCKS - 1, middle, -1):
                _pass_on(gains, y * BLOCKS + x, y * BLOCKS + x - 1, scratch)
        for y in range(middle):
            _pass_on(gains, y * BLOCKS + middle, (y + 1) * BLOCKS + middle, scratch)
        for y in range(BLOCKS - 1, middle, -1):
            _pass_on(gains, y * BLOCKS + middle, (y - 1) * BLOCKS + middle, scratch)
        best = np.int16(_FENCE)
        for shift in range(_FIRST, _FIRST + _SHIFTS):
            best = max(best, gains[middle * BLOCKS + middle, shift])
        out[n, 0] = best
    return out


@njit(cache=True, nogil=True)
def _pass_on(gains: np.ndarray, source: int, target: int, scratch: np.ndarray) -> None:
    """Add to each shift of a block the best that its neighbour can gain from there."""
    near, far = np.int16(_PRICE), np.int16(_PRICE * 5 // 2)
    own, sums = gains[source], gains[target]
    for i in range(_FIRST, _FIRST + _SHIFTS):
        one, two = np.int16(max(own[i - 1], own[i + 1]) - near), np.int16(max(own[i - 2], own[i + 2]) - far)
        scratch[i] = max(own[i], max(one, two))
    for i in range(_FIRST, _FIRST + _SHIFTS):
        one = np.int16(max(scratch[i - LANES], scratch[i + LANES]) - near)
        two = np.int16(max(scratch[i - 2 * LANES], scratch[i + 2 * LANES]) - far)
        sums[i] += max(scratch[i], max(one, two))


def elastic_scores(windows: np.ndarray, templates: np.ndarray, rows: np.ndarray) -> np.ndarray:
    gain, mean, spread, variance = elastic_parts(windows, templates, rows).T[:4]
    return (gain - mean - 1.4 * spread) / np.sqrt(variance + 2000)
