"""The width measurement that every method shares (Morales and Ferrer 2011, section 3)."""

import cmath
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numba import njit

from handid.imaging.plane import NOWHERE, in_frame, nearest, to_complex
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
        ends = to_complex(self.chords)
        return np.abs(ends[..., 0] - ends[..., 1])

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
    axes = np.full((2, 4, 1), NOWHERE)
    chords = np.full((4, WIDTHS_PER_FINGER, 2, 1), NOWHERE)
    width, height = outline.frame_size
    for finger, sides in _finger_sides(outline):
        if not all(in_frame(side, height, width, _FRAME_MARGIN).all() for side in sides):
            continue
        base, tip, across = _measure(*sides, STATIONS)
        one, other = across[WIDTHS_PER_FINGER // 2].tolist()
        if _SLENDERNESS[0] <= abs(tip - base) / max(abs(one - other), 1e-9) <= _SLENDERNESS[1]:
            axes[0, finger], axes[1, finger], chords[finger, ..., 0] = base, tip, across
    bases, tips = axes.view(float)
    return Fingers(bases, tips, chords.view(float))


def _finger_sides(outline: Outline) -> Iterator[tuple[int, tuple[np.ndarray, np.ndarray]]]:
    """Each whole finger's two sides, both running from its provisional tip to a valley or outer base."""
    landmarks = [complex(x, y) for x, y in (*outline.valleys.tolist(), *outline.tips.tolist())]
    if not cmath.isfinite(sum(landmarks[:3])):
        return
    contour = to_complex(outline.contour)
    count, marks = len(contour), [nearest(contour, landmark) for landmark in landmarks]
    if (marks[1] - marks[0]) % count > (marks[2] - marks[0]) % count:
        contour, marks = contour[::-1], [count - 1 - mark for mark in marks]
    # Index to little finger now runs forward, with the stretch between the outer valleys mid-array.
    first = (marks[0] - (count - (marks[2] - marks[0]) % count) // 2) % count
    contour = np.concatenate((contour[first:], contour[:first]))
    marks = [(mark - first) % count for mark in marks]

    for finger, tip in enumerate(marks[3:]):
        start = marks[finger - 1] if finger > 0 else max(0, tip - int(_OUTER_REACH * (marks[0] - tip)))
        end = marks[finger] if finger < 3 else tip + int(_OUTER_REACH * (tip - marks[2]))
        if not (start < tip < end and cmath.isfinite(landmarks[3 + finger])):
            continue
        before, after = contour[start : tip + 1][::-1].copy(), contour[tip : end + 1]
        # An outer side ends where it comes nearest to the valley on the finger's other side.
        if finger == 0:
            before = before[: nearest(before, after[-1]) + 1]
        if finger == 3:
            after = after[: nearest(after, before[-1]) + 1]
        if min(len(before), len(after)) >= _FEWEST_SIDE_POINTS:
            yield finger, (before, after)


@njit(cache=True, nogil=True)
def _along(point: complex, direction: complex) -> float:
    return point.real * direction.real + point.imag * direction.imag


@njit(cache=True, nogil=True)
def _fit_side(side: np.ndarray) -> tuple[complex, complex]:
    """The least-squares line through a side's straight part: a point, then a unit vector toward the tip."""
    straight = side[int((1 - _STRAIGHT_TO) * len(side)) : int((1 - _STRAIGHT_FROM) * len(side)) + 1]
    middle, spread = straight.sum() / len(straight), 0j
    for point in straight:
        spread += (point - middle) * (point - middle)
    direction = cmath.rect(1.0, cmath.phase(spread) / 2)
    return middle, -direction if _along(side[0] - middle, direction) < 0 else direction


@njit(cache=True, nogil=True)
def _cross(side: np.ndarray, i: int, direction: complex, level: float) -> tuple[int, complex]:
    """Walk on from point i to where the side first falls to a level; the side's end if it never does."""
    while i < len(side) - 1 and _along(side[i], direction) > level:
        i += 1
    last = side[max(i - 1, 0)]
    here, above = _along(side[i], direction), _along(last, direction)
    return i, side[i] + (last - side[i]) * ((level - here) / (above - here) if here <= level < above else 0.0)


@njit(cache=True, nogil=True, error_model="numpy")
def _measure(one: np.ndarray, other: np.ndarray, stations: np.ndarray) -> tuple[complex, complex, np.ndarray]:
    """A finger's base and tip, and both ends of its width at each station."""
    (on_one, one_way), (on_other, other_way) = _fit_side(one), _fit_side(other)
    scale = 1 / abs(one_way + other_way)
    up = (one_way + other_way) * scale
    # The axis is where the signed distances to the two lines cancel, wherever the sides begin and end.
    aside, axis = 1j * up, (_along(on_one, 1j * one_way) + _along(on_other, 1j * other_way)) * scale

    i = j = np.int64(0)
    one_end, other_end = _along(one[-1], aside) - axis, _along(other[-1], aside) - axis
    astray = _along(one[0], aside) - axis
    sign = 1.0 if astray > 0 else -1.0
    _, tip = _cross(one if astray * one_end < 0 else other, i, sign * aside, sign * axis)
    base = one[-1] + one_end / (one_end - other_end) * (other[-1] - one[-1])

    chords = np.empty((len(stations), 2), np.complex128)
    for k in range(len(stations) - 1, -1, -1):
        level = _along(base + stations[k] * (tip - base), up)
        i, chords[k, 0] = _cross(one, i, up, level)
        j, chords[k, 1] = _cross(other, j, up, level)
    return base, tip, chords
