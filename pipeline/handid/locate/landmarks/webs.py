"""What the picture itself says about valleys that a mask proposed.

A threshold moves a valley along its gap, and may invent one. The picture does neither.
Images here are on the scale of `frames.to_log`, grey or colour.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from handid.imaging.contour import Blob
from handid.imaging.plane import is_within, patch
from handid.locate.landmarks.valleys import Valleys, shape_doubt

# The patch round a valley. Its rows run from the gap into the palm.
_PER_L = 64
_FIRST_ROW, _FIRST_COLUMN = -30, -18
_ROWS, _COLUMNS = range(_FIRST_ROW, 41), range(_FIRST_COLUMN, 19)
_LEFT_FINGER, _GAP_START, _GAP_END, _RIGHT_FINGER = 2, 12, 25, 32  # columns; a finger has three
_SPAN = 12  # rows compared on each side of the web
_NOISE = 3.0  # levels
_MOVE_COST = np.square(np.array(_ROWS) / 30) + 0.5 * (np.abs(_ROWS) > 2)

# What nearly every plain view of a hand reaches.
_CLEAR_WEB = 5.0
_CLEAR_SIDE = 3.5
_ROUGH_PALM = 16.0  # levels
# What is assumed of those that are out of frame.
_UNSEEN_WEB = 2.0
_ANY_SIDE = 2.0


class Web(NamedTuple):
    """The end of a gap between two fingers."""

    point: complex
    clarity: float  # how many times more the gap stands out before this point than after it


def checked(log: np.ndarray, proposed: Valleys, blob: Blob) -> Valleys:
    """The valleys moved to where their gaps end, and doubted as far as the picture disagrees."""
    span, directions, starts = abs(proposed.across), proposed.directions, proposed.points.tolist()
    webs = [find_web(log, *gap, span) for gap in zip(starts, directions.tolist(), strict=True)]
    valleys = Valleys(np.array([web.point for web in webs]), directions)
    before, after = (
        shape_doubt(each.points, directions, blob.centre, blob.radius) for each in (proposed, valleys)
    )
    sides, within = _edges_of_palm(log, valleys)
    return valleys.doubted(
        proposed.doubt
        + (after - before)
        + sum((abs(web.point - start) / (0.15 * span)) ** 2 for web, start in zip(webs, starts, strict=True))
        + sum(_shortfall(web.clarity / _CLEAR_WEB, 0.55) for web in webs)
        + sum(_shortfall(side / _CLEAR_SIDE, 0.6) for side in sides)
        + _shortfall(max(sides) / _ANY_SIDE, 0.25)
        + _shortfall(_ROUGH_PALM / within, 0.45)
    )


def _shortfall(share: float, deviation: float) -> float:
    return (math.log(min(max(share, 0.1), 1)) / deviation) ** 2


def find_web(log: np.ndarray, valley: complex, direction: complex, span: float) -> Web:
    """Look along a gap, brighter or darker than the fingers, for its end. `span` is L in pixels."""
    if not is_within(valley + 0.05 * span * direction, *log.shape[:2]):
        return Web(valley, _UNSEEN_WEB)
    step = 1j * direction * span / _PER_L
    pixels = patch(log, valley, step, _COLUMNS, _ROWS).astype(np.float32)
    row, drop = _end_of_gap(pixels)
    return Web(valley + step * _edge_of_web(pixels, row), math.exp(drop))


@njit(cache=True, nogil=True)
def _end_of_gap(pixels: np.ndarray) -> tuple[int, float]:
    """The row after which the gap stands out least against before, and the log of that ratio."""
    rows, _, channels = pixels.shape
    totals, total = np.empty(rows), 0.0
    for row in range(rows):
        unlike = 0.0
        for c in range(channels):
            line = pixels[row, :, c]
            left, right = (
                line[_LEFT_FINGER : _LEFT_FINGER + 3].mean(),
                line[_RIGHT_FINGER : _RIGHT_FINGER + 3].mean(),
            )
            for column in range(_GAP_START, _GAP_END):
                unlike = max(unlike, min(left, right) - line[column], line[column] - max(left, right))
        totals[row] = total = total + math.log(unlike + _NOISE)
    best, best_drop, best_worth = _SPAN, 0.0, -np.inf
    for row in range(_SPAN, rows - _SPAN):
        drop = (2 * totals[row] - totals[row - _SPAN] - totals[row + _SPAN]) / _SPAN
        if drop - _MOVE_COST[row] > best_worth:
            best, best_drop, best_worth = row, drop, drop - _MOVE_COST[row]
    return best, best_drop


@njit(cache=True, nogil=True)
def _edge_of_web(pixels: np.ndarray, near_row: int) -> complex:
    """The place in the patch where the gap turns most abruptly into skin, midway between its walls."""
    rows, columns, channels = pixels.shape
    away, deepest = np.zeros((rows, columns)), np.zeros(rows + 4)
    for c in range(channels):
        skin = pixels[near_row + 4 : near_row + 10, _GAP_START:_GAP_END, c].mean()
        for row in range(rows):
            for column in range(columns):
                away[row, column] += abs(pixels[row, column, c] - skin)
    fall, profile = np.zeros(rows), np.zeros(columns)
    for row in range(rows):
        deepest[row + 2] = away[row, _GAP_START:_GAP_END].max()
    for row in range(rows):
        slope = deepest[row] + 2 * deepest[row + 1] - 2 * deepest[row + 3] - deepest[row + 4]
        fall[row] = max(slope, 0) * math.exp(-0.5 * ((row - near_row + 1) / 4) ** 2)
    row = int(fall.argmax())
    for column in range(columns):
        profile[column] = away[max(0, row - 4) : row + 1, column].mean()
    column = _GAP_START + int(profile[_GAP_START:_GAP_END].argmax())
    rim = max(profile[:column].min(), profile[column:].min())
    along = _middle_above(fall, row, fall[row] / 2, 3)
    aside = _middle_above(profile, column, (rim + profile[column]) / 2, 9)
    return 0j if math.isnan(along + aside) else complex(aside + _FIRST_COLUMN, along + _FIRST_ROW)


@njit(cache=True, nogil=True)
def _middle_above(values: np.ndarray, peak: int, level: float, reach: int) -> float:
    """The centre of mass of what stands above a level, within reach of a peak. NaN if nothing does."""
    mass = moment = 0.0
    for at in range(max(0, peak - reach), min(len(values), peak + reach + 1)):
        mass, moment = mass + max(values[at] - level, 0), moment + at * max(values[at] - level, 0)
    return moment / mass if mass else np.nan


def _edges_of_palm(log: np.ndarray, valleys: Valleys) -> tuple[list[float], float]:
    """The strength of the palm's two sides over that of the edges within it, and the latter."""
    origin, across = valleys.origin, valleys.across
    pixels = patch(log, origin, across / 24, range(-29, 30), range(3, 28))
    within = _strongest_edge(pixels, 25, 15, 42) + 1
    sides = [
        _strongest_edge(pixels, 12, first, first + 11) / within
        for side, first in ((-1, 0), (1, 46))
        if is_within(origin + across * (side + 0.35j), *log.shape[:2])
    ]
    unseen = min(sides[0], _CLEAR_SIDE) if sides else _ANY_SIDE
    return [*sides, unseen, unseen][:2], within


@njit(cache=True, nogil=True)
def _strongest_edge(pixels: np.ndarray, rows: int, first: int, last: int) -> float:
    """The greatest step over two pixels in any channel between these columns, as a mean of the top rows."""
    total = 0.0
    for row in pixels[:rows]:
        strongest = 0.0
        for column in range(first, last):
            for c in range(row.shape[1]):
                strongest = max(strongest, abs(float(row[column + 2, c]) - float(row[column, c])))
        total += strongest
    return total / rows
