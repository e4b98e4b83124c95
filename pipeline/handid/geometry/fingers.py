"""The width measurement that every method shares (Morales and Ferrer 2011, section 3)."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from handid.sample import Outline

WIDTHS_PER_FINGER = 100
FEWEST_FINGERS = 3  # that the papers' methods compare
STATIONS = np.linspace(0.15, 0.85, WIDTHS_PER_FINGER)  # where widths are taken, from base to tip

_STRAIGHT_FROM, _STRAIGHT_TO = 0.35, 0.80  # of a side: past any ring, short of the tip's curve
_OUTER_REACH = 1.3  # an outer base is sought this far, in lengths of the finger's inner side
_FEWEST_SIDE_POINTS = 8
_FRAME_MARGIN = 1.5  # px
# Real fingers are 2.7 to 5.5 widths long. A stubbier one is touching its neighbour, or is bent.
_SLENDERNESS = (2.2, 8.0)


@dataclass(frozen=True, eq=False)
class Fingers:
    """Index, middle, ring and little finger in frame pixels. One that could not be measured is NaN."""

    bases: np.ndarray  # (4, 2): where each axis meets the line between the finger's two valleys
    tips: np.ndarray  # (4, 2): where each axis leaves the contour
    chords: np.ndarray  # (4, WIDTHS_PER_FINGER, 2, 2): both ends of each width, from base to tip

    @property
    def widths(self) -> np.ndarray:
        """(4, WIDTHS_PER_FINGER)."""
        across = self.chords[:, :, 0] - self.chords[:, :, 1]
        return np.hypot(across[..., 0], across[..., 1])

    @property
    def lengths(self) -> np.ndarray:
        return np.hypot(*(self.tips - self.bases).T)

    @property
    def measured(self) -> np.ndarray:
        """(4,) bool. False for a finger that is out of frame, bent or against its neighbour."""
        return np.isfinite(self.tips[:, 0])

    @property
    def complete(self) -> bool:
        return bool(self.measured.all())

    @property
    def right_handed(self) -> bool:
        """Whether this is a right hand, seen from the palm's side. It takes two measured fingers."""
        bases, tips = self.bases[self.measured], self.tips[self.measured]
        (up_x, up_y), (across_x, across_y) = (tips - bases).sum(axis=0), bases[0] - bases[-1]
        return bool(up_x * across_y - up_y * across_x > 0)


def measure_fingers(outline: Outline) -> Fingers:
    """Fit each finger's axis and take its widths square to it."""
    bases, tips = np.full((4, 2), np.nan), np.full((4, 2), np.nan)
    chords = np.full((4, WIDTHS_PER_FINGER, 2, 2), np.nan)
    for finger, sides in _finger_sides(outline):
        if _touches_frame(sides, outline.frame_size):
            continue
        base, tip, across = _measure(*sides, STATIONS)
        slenderness = np.hypot(*(tip - base)) / max(np.hypot(*(across[50, 0] - across[50, 1])), 1e-9)
        if _SLENDERNESS[0] <= slenderness <= _SLENDERNESS[1]:
            bases[finger], tips[finger], chords[finger] = base, tip, across
    return Fingers(bases, tips, chords)


def _finger_sides(outline: Outline) -> list[tuple[int, tuple[np.ndarray, np.ndarray]]]:
    """Each whole finger's two sides, both running from its provisional tip to a valley or outer base."""
    if not np.isfinite(outline.valleys).all():
        return []
    contour = np.ascontiguousarray(outline.contour, np.float64)
    count = len(contour)
    marks = _nearest(contour, np.vstack([outline.valleys, outline.tips], dtype=np.float64))
    if (marks[1] - marks[0]) % count > (marks[2] - marks[0]) % count:
        contour, marks = contour[::-1], count - 1 - marks
    # Index to little finger now runs forward, with the stretch between the outer valleys mid-array.
    shift = (count - (marks[2] - marks[0]) % count) // 2 - marks[0]
    contour = np.roll(contour, shift, axis=0)
    valleys, tips = np.split((marks + shift) % count, [3])

    found = []
    for finger in np.flatnonzero(np.isfinite(outline.tips).all(axis=1)).tolist():
        tip = tips[finger]
        start = valleys[finger - 1] if finger > 0 else max(0, tip - int(_OUTER_REACH * (valleys[0] - tip)))
        end = valleys[finger] if finger < 3 else tip + int(_OUTER_REACH * (tip - valleys[2]))
        if not start < tip < end:
            continue
        before, after = contour[start : tip + 1][::-1].copy(), contour[tip : end + 1]
        if finger == 0:
            before = _to_outer_base(before, after[-1])
        if finger == 3:
            after = _to_outer_base(after, before[-1])
        if min(len(before), len(after)) >= _FEWEST_SIDE_POINTS:
            found.append((finger, (before, after)))
    return found


def _to_outer_base(side: np.ndarray, valley: np.ndarray) -> np.ndarray:
    """An outer side ends where it comes nearest to the valley on the finger's other side."""
    return side[: _nearest(side, valley[None])[0] + 1]


def _touches_frame(sides: tuple[np.ndarray, np.ndarray], frame_size: tuple[int, int]) -> bool:
    x, y = np.concatenate(sides).T
    width, height = frame_size
    return min(x.min(), y.min(), width - 1 - x.max(), height - 1 - y.max()) < _FRAME_MARGIN


@njit(cache=True, nogil=True)
def _nearest(contour: np.ndarray, points: np.ndarray) -> np.ndarray:
    nearest = np.zeros(len(points), np.int64)
    for p in range(len(points)):
        least = np.inf
        for i in range(len(contour)):
            distance = (contour[i, 0] - points[p, 0]) ** 2 + (contour[i, 1] - points[p, 1]) ** 2
            if distance < least:
                least, nearest[p] = distance, i
    return nearest


@njit(cache=True, nogil=True)
def _fit_side(side: np.ndarray) -> tuple[float, float, float, float]:
    """The least-squares line through a side's straight part: a point, then a unit vector toward the tip."""
    first, last = int((1 - _STRAIGHT_TO) * len(side)), int((1 - _STRAIGHT_FROM) * len(side))
    count = last - first + 1
    x = y = xx = xy = yy = 0.0
    for i in range(first, last + 1):
        x += side[i, 0] / count
        y += side[i, 1] / count
    for i in range(first, last + 1):
        dx, dy = side[i, 0] - x, side[i, 1] - y
        xx, xy, yy = xx + dx * dx, xy + dx * dy, yy + dy * dy
    angle = 0.5 * np.arctan2(2 * xy, xx - yy)
    ux, uy = np.cos(angle), np.sin(angle)
    if ux * (side[0, 0] - x) + uy * (side[0, 1] - y) < 0:
        ux, uy = -ux, -uy
    return x, y, ux, uy


@njit(cache=True, nogil=True)
def _cross(side: np.ndarray, i: int, nx: float, ny: float, level: float) -> tuple[int, float, float]:
    """Walk on from point i to where side . n first falls to level; the side's end if it never does."""
    while i < len(side) - 1 and side[i, 0] * nx + side[i, 1] * ny > level:
        i += 1
    here = side[i, 0] * nx + side[i, 1] * ny
    last = max(i - 1, 0)
    above = side[last, 0] * nx + side[last, 1] * ny
    back = (level - here) / (above - here) if here <= level < above else 0.0
    return (
        i,
        side[i, 0] + back * (side[last, 0] - side[i, 0]),
        side[i, 1] + back * (side[last, 1] - side[i, 1]),
    )


@njit(cache=True, nogil=True, error_model="numpy")
def _measure(one: np.ndarray, other: np.ndarray, stations: np.ndarray) -> tuple[np.ndarray, ...]:
    x1, y1, ux1, uy1 = _fit_side(one)
    x2, y2, ux2, uy2 = _fit_side(other)
    norm = np.hypot(ux1 + ux2, uy1 + uy2)
    ux, uy = (ux1 + ux2) / norm, (uy1 + uy2) / norm
    # The axis is where the signed distances to the two lines cancel, wherever the sides begin and end.
    nx, ny = -uy, ux
    axis = (ux1 * y1 - uy1 * x1 + ux2 * y2 - uy2 * x2) / norm

    start = np.int64(0)
    one_end = one[-1, 0] * nx + one[-1, 1] * ny - axis
    other_end = other[-1, 0] * nx + other[-1, 1] * ny - axis
    astray = one[0, 0] * nx + one[0, 1] * ny - axis
    sign = 1.0 if astray > 0 else -1.0
    base, tip = np.empty(2), np.empty(2)
    _, tip[0], tip[1] = _cross(
        one if astray * one_end < 0 else other, start, sign * nx, sign * ny, sign * axis
    )
    for k in range(2):
        base[k] = one[-1, k] + one_end / (one_end - other_end) * (other[-1, k] - one[-1, k])

    low, high = base[0] * ux + base[1] * uy, tip[0] * ux + tip[1] * uy
    chords = np.empty((len(stations), 2, 2))
    i = j = start
    for k in range(len(stations) - 1, -1, -1):
        level = low + stations[k] * (high - low)
        i, chords[k, 0, 0], chords[k, 0, 1] = _cross(one, i, ux, uy, level)
        j, chords[k, 1, 0], chords[k, 1, 1] = _cross(other, j, ux, uy, level)
    return base, tip, chords
