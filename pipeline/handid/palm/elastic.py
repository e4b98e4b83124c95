"""The elastic matcher: blocks of a template may drift apart, at a price, to follow a palm that bends.

A first look tries every block at every shift. A second look bends the probe along the shifts that the
first found, and matches again at half the step. Scores are in strangers' deviations, measured on the same
pair at its wrong shifts, so that one threshold serves any camera: strangers score about 0 to 4 and the
right palm 7 to 35. Higher is more alike.
"""

import numpy as np
from numba import njit

from handid.imaging.kernels import solved
from handid.palm.bits import LANES, WORDS, agreement, bit_count
from handid.palm.lines import CELLS, SIZE

BLOCK = WORDS  # cells a side
BLOCKS = CELLS // BLOCK  # blocks a side
TEMPLATE_WORDS = BLOCKS**2 * 2 * WORDS
TERMS = 6  # a warp is (TERMS, 2): px moved in x and y for each of 1, u, v, uu, uv, vv, with u and v in -1..1

_REACH = 7  # steps that a block may move each way; one fewer to the right
_ROWS = 2 * _REACH + 1
# A block's gains lie flat, a row of LANES for each vertical shift, inside a fence. Each row's last two
# lanes are fenced too, so that no step leads from one row's end to the next one's start.
_FIRST = 2 * LANES + 2
_LAST = _FIRST + _ROWS * LANES
_SPAN = _LAST + _FIRST
_FENCE = -500
_PRICE, _HALF_STEP_PRICE = 12, 16  # bits, for each step between neighbouring blocks
_FREE_GAIN, _HALF_STEP_FREE_GAIN = 1.4, 1.14  # deviations that each search wins on a stranger's block
_MOST_BENDS, _SETTLED = 4, 2.5  # rounds of bending; the px of change, summed over the terms, that ends them
_LEAST_VARIANCE = 2000.0  # bits squared, about two blocks' worth: a sliver of overlap proves nothing
# Strangers score higher against a template that is blurred or partly hidden, since what is left of it is
# what all palms share. It pays for each strong bit that it lacks; a whole sharp palm has 0.4 to 0.55.
_FULL_EVIDENCE, _HANDICAP = 0.39, 12.0  # share of its bits; deviations for all of them
_STIFFNESS = (1e-6, 0.02, 0.02, 0.3, 0.3, 0.3)  # of each term of a warp

_MIDDLE = BLOCKS // 2
_ROOT = _MIDDLE * BLOCKS + _MIDDLE


def _tree() -> np.ndarray:
    """(block, parent) pairs, leaves first: along each row to the middle column, then along that."""
    inward = [(n, n + 1) for n in range(_MIDDLE)] + [(n, n - 1) for n in range(BLOCKS - 1, _MIDDLE, -1)]
    rows = [(y * BLOCKS + x, y * BLOCKS + to) for y in range(BLOCKS) for x, to in inward]
    return np.array(rows + [(y * BLOCKS + _MIDDLE, to * BLOCKS + _MIDDLE) for y, to in inward])


_TREE = _tree()


def as_template(code: np.ndarray) -> np.ndarray:
    """A line code as TEMPLATE_WORDS uint64, block after block."""
    words = code[:, ::2, ::2].copy().view(np.uint64)
    return words.reshape(2, BLOCKS, BLOCK, BLOCKS).transpose(1, 3, 0, 2).ravel()


@njit(cache=True, nogil=True)
def first_looks(code: np.ndarray, warps: np.ndarray, templates: np.ndarray) -> np.ndarray:
    """Scores of a line code under each warp against each template: (warps, templates)."""
    scores = np.empty((len(warps), len(templates)))
    gains = np.full((BLOCKS * BLOCKS, _SPAN), _FENCE, np.int16)
    for w in range(len(warps)):
        windows = _windows(code, warps[w], np.intp(1))
        for n, template in enumerate(templates):
            _fill_gains(windows, template, np.intp(1), gains)
            mean, leeway, deviation = _by_chance(gains)
            scores[w, n] = (_best_total(gains, np.int16(_PRICE)) - mean - _FREE_GAIN * leeway) / deviation
            scores[w, n] -= _handicap(template)
    return scores


@njit(cache=True, nogil=True)
def second_look(code: np.ndarray, start: np.ndarray, template: np.ndarray) -> tuple[float, np.ndarray]:
    """The score once the probe is bent to fit, and the warp from template to probe."""
    gains = np.full((BLOCKS * BLOCKS, _SPAN), _FENCE, np.int16)
    warp, mean, leeway, deviation = start, 0.0, 0.0, 1.0
    for _ in range(_MOST_BENDS):
        _fill_gains(_windows(code, warp, np.intp(1)), template, np.intp(1), gains)
        mean, leeway, deviation = _by_chance(gains)
        own = gains.copy()
        _best_total(gains, np.int16(_PRICE))
        before, warp = warp, _fitted(warp, _chosen_shifts(gains), own)
        if np.abs(warp - before).sum() < _SETTLED:
            break
    _fill_gains(_windows(code, warp, np.intp(2)), template, np.intp(2), gains)
    total = _best_total(gains, np.int16(_HALF_STEP_PRICE))
    return (total - mean - _HALF_STEP_FREE_GAIN * leeway) / deviation - _handicap(template), warp


@njit(cache=True, nogil=True)
def warped(warp: np.ndarray, x: float, y: float) -> tuple[float, float]:
    """Where a template's pixel lies in the probe."""
    u, v = (x - CELLS) / CELLS, (y - CELLS) / CELLS
    return (
        x
        + warp[0, 0]
        + u * (warp[1, 0] + u * warp[3, 0] + v * warp[4, 0])
        + v * (warp[2, 0] + v * warp[5, 0]),
        y
        + warp[0, 1]
        + u * (warp[1, 1] + u * warp[3, 1] + v * warp[4, 1])
        + v * (warp[2, 1] + v * warp[5, 1]),
    )


@njit(cache=True, nogil=True)
def _windows(code: np.ndarray, warp: np.ndarray, steps: int) -> np.ndarray:
    """The warped probe, `steps` to a cell, as the word of BLOCK cells that starts at each step."""
    side, stride, pitch = CELLS * steps + 2 * _REACH, CELLS * steps + LANES, 2 // steps
    words = np.zeros((2, side * stride), np.uint64)
    signs, strengths, places = code[0].ravel(), code[1].ravel(), np.empty(side, np.int32)
    for row in range(side):
        # Along a row the warp is a parabola, which three of its points give.
        y = float((row - _REACH) * pitch)
        (x0, y0), (x1, y1), (x2, y2) = (
            warped(warp, float(-_REACH * pitch), y),
            warped(warp, float((1 - _REACH) * pitch), y),
            warped(warp, float((2 - _REACH) * pitch), y),
        )
        xs = np.float32(x0 + 0.5), np.float32(2 * x1 - 1.5 * x0 - 0.5 * x2), np.float32((x0 + x2) / 2 - x1)
        ys = np.float32(y0 + 0.5), np.float32(2 * y1 - 1.5 * y0 - 0.5 * y2), np.float32((y0 + y2) / 2 - y1)
        for column in range(side):
            at = np.float32(column)
            across, down = xs[0] + at * (xs[1] + at * xs[2]), ys[0] + at * (ys[1] + at * ys[2])
            seen = (across >= 0) & (across < SIZE) & (down >= 0) & (down < SIZE)
            places[column] = np.int32(down) * SIZE + np.int32(across) if seen else -1
        for phase in range(steps):
            sign = strength = np.uint64(0)
            for column in range(side - 1 - phase, -1, -steps):
                sign, strength, place = sign << np.uint64(8), strength << np.uint64(8), places[column]
                if place >= 0:
                    sign, strength = sign | signs[np.uint32(place)], strength | strengths[np.uint32(place)]
                to = np.uint32(row * stride + column)
                words[0, to], words[1, to] = sign, strength
    return words


@njit(cache=True, nogil=True)
def _fill_gains(windows: np.ndarray, template: np.ndarray, steps: int, gains: np.ndarray) -> None:
    stride = CELLS * steps + LANES
    for block in range(BLOCKS * BLOCKS):
        corner = (block // BLOCKS * stride + block % BLOCKS) * BLOCK * steps
        for dy in range(_ROWS):
            to = block * _SPAN + _FIRST + dy * LANES
            agreement(windows, corner + dy * stride, stride * steps, template, block * 2 * WORDS, gains, to)


@njit(cache=True, nogil=True)
def _handicap(template: np.ndarray) -> float:
    strong = 0
    for block in range(BLOCKS * BLOCKS):
        for word in range(WORDS):
            strong += bit_count(template[(2 * block + 1) * WORDS + word])
    return _HANDICAP * max(0.0, _FULL_EVIDENCE - strong / (8 * CELLS * CELLS))


@njit(cache=True, nogil=True)
def _moments(gains: np.ndarray, block: int) -> tuple[float, float]:
    total = squares = np.int32(0)
    for shift in range(_FIRST, _LAST):
        gain = np.int32(gains[block, shift])
        total, squares = np.int32(total + gain), np.int32(squares + np.int32(gain * gain))
    mean = total / (_LAST - _FIRST)
    return mean, max(squares / (_LAST - _FIRST) - mean * mean, 0.0)


@njit(cache=True, nogil=True)
def _by_chance(gains: np.ndarray) -> tuple[float, float, float]:
    """For a stranger with this overlap and texture: the mean total, the sum of the blocks' deviations, which
    a search turns into gain, and the total's deviation.
    """
    expected, leeway, spread = 0.0, 0.0, _LEAST_VARIANCE
    for block in range(BLOCKS * BLOCKS):
        mean, variance = _moments(gains, block)
        expected, leeway, spread = expected + mean, leeway + np.sqrt(variance), spread + variance
    return expected, leeway, np.sqrt(spread)


@njit(cache=True, nogil=True)
def _best_total(gains: np.ndarray, price: int) -> int:
    """Dynamic programming over the tree. Each block's gains come to include those of its branch."""
    near, far = np.int16(price), np.int16(price * 5 // 2)
    across = np.full(_SPAN, _FENCE, np.int16)
    for block in range(BLOCKS * BLOCKS):
        for dy in range(_ROWS):
            end = _FIRST + (dy + 1) * LANES
            gains[block, end - 2] = gains[block, end - 1] = _FENCE
    for edge in range(len(_TREE)):
        own, sums = gains[_TREE[edge, 0]], gains[_TREE[edge, 1]]
        for i in range(_FIRST, _LAST):
            one = np.int16(max(own[i - 1], own[i + 1]) - near)
            two = np.int16(max(own[i - 2], own[i + 2]) - far)
            across[i] = max(own[i], max(one, two))
        for i in range(_FIRST, _LAST):
            one = np.int16(max(across[i - LANES], across[i + LANES]) - near)
            two = np.int16(max(across[i - 2 * LANES], across[i + 2 * LANES]) - far)
            sums[i] += max(across[i], max(one, two))
    best = np.int16(_FENCE)
    for shift in range(_FIRST, _LAST):
        best = max(best, gains[_ROOT, shift])
    return int(best)


@njit(cache=True, nogil=True)
def _chosen_shifts(totals: np.ndarray) -> np.ndarray:
    """Walk back from the root: where each block lay in the best arrangement."""
    shifts = np.full(BLOCKS * BLOCKS, _FIRST)
    for shift in range(_FIRST, _LAST):
        if totals[_ROOT, shift] > totals[_ROOT, shifts[_ROOT]]:
            shifts[_ROOT] = shift
    prices = (0, _PRICE, _PRICE * 5 // 2)
    for edge in range(len(_TREE) - 1, -1, -1):
        block, parent = _TREE[edge, 0], _TREE[edge, 1]
        best, shifts[block] = totals[block, shifts[parent]], shifts[parent]
        for dy in range(-2, 3):
            for dx in range(-2, 3):
                shift = shifts[parent] + dy * LANES + dx
                total = totals[block, shift] - prices[abs(dy)] - prices[abs(dx)]
                if total > best and _FIRST <= shift < _LAST:
                    best, shifts[block] = total, shift
    return shifts


@njit(cache=True, nogil=True)
def _fitted(warp: np.ndarray, shifts: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """The smooth warp that follows the blocks: least squares that trusts clear blocks and drops strays."""
    fit = warp
    for attempt in range(3):
        system = np.zeros((TERMS, TERMS + 2))
        for block in range(BLOCKS * BLOCKS):
            x, y = (block % BLOCKS + 0.5) * 2 * BLOCK - 1, (block // BLOCKS + 0.5) * 2 * BLOCK - 1
            dy, dx = divmod(shifts[block] - _FIRST, LANES)
            across = dx - _REACH + _past_the_step(gains[block], shifts[block], 1)
            down = dy - _REACH + _past_the_step(gains[block], shifts[block], LANES)
            to_x, to_y = warped(warp, x + 2 * across, y + 2 * down)
            clarity = max(gains[block, shifts[block]], 0) / (np.sqrt(_moments(gains, block)[1]) + 10)
            weight = clarity * clarity / 6 + 1e-3
            if attempt:
                fit_x, fit_y = warped(fit, x, y)
                weight /= 1 + ((fit_x - to_x) ** 2 + (fit_y - to_y) ** 2) / 4
            u, v = (x - CELLS) / CELLS, (y - CELLS) / CELLS
            terms = (1.0, u, v, u * u, u * v, v * v, to_x - x, to_y - y)
            for i in range(TERMS):
                for j in range(TERMS + 2):
                    system[i, j] += weight * terms[i] * terms[j]
        for i in range(TERMS):
            system[i, i] += _STIFFNESS[i]
        fit = solved(system)
    return fit


@njit(cache=True, nogil=True)
def _past_the_step(gains: np.ndarray, shift: int, step: int) -> float:
    """Where a parabola through a peak and its two neighbours has its top, in steps from the peak."""
    before, peak, after = float(gains[shift - step]), float(gains[shift]), float(gains[shift + step])
    if min(before, after) == _FENCE or peak < max(before, after):
        return 0.0
    return (after - before) / (2 * (2 * peak - before - after) + 1e-6)
