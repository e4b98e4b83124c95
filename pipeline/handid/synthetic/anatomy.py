"""The shape of a hand.

Coordinates are mm in the plane of a right palm seen from the front, fingers up: the origin is the
palm's centre, x runs toward the thumb and y toward the wrist.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from handid.synthetic.subjects import stream

WRIST_Y = 56.0
ARM_END_Y = 150.0

# One row per digit, in contour order: little, ring, middle, index, thumb.
_BASES = np.array([(-32.5, -37), (-13.2, -47), (8.3, -51), (30.8, -46), (54, 7)])
_LENGTHS = np.array([55.0, 69, 75, 68, 55])
_WIDTHS = np.array([17.2, 18.9, 20.2, 20.4, 24.5])
_CLOSED_DEGREES = np.array([3.0, 3.0, 0, -3.5, 12])
_OPENING_DEGREES = np.array([-29.0, -14.0, 1, 17, 35])

_STATIONS = np.array([0.1, 0.22, 0.37, 0.52, 0.68, 0.84])  # along a digit, where its width is set
_FINGER_PROFILE = np.array([0.98, 0.97, 1.0, 0.89, 0.87, 0.82])
_THUMB_PROFILE = np.array([1.04, 0.93, 0.93, 0.95, 0.88, 0.81])
_CAP_ANGLES = np.radians([25, 58, 90, 122, 155])
_STEPS = 6  # curve points per control point


@dataclass(frozen=True, eq=False)
class Shape:
    """A hand at one spread of the fingers. Digits run from the little finger to the thumb."""

    curve: np.ndarray  # (N, 2), clockwise from the wrist to the wrist
    tips: np.ndarray  # (5, 2)
    valleys: np.ndarray  # (4, 2)
    bases: np.ndarray  # (5, 2): where each digit's axis leaves the palm
    widths: np.ndarray  # (5,)

    @property
    def with_arm(self) -> np.ndarray:
        far_end = [(self.curve[-1, 0] + 5, ARM_END_Y), (self.curve[0, 0] - 5, ARM_END_Y)]
        return np.vstack([self.curve, far_end])


@lru_cache(maxsize=256)
def shape_of(seed: int, spread: float, reach: float = 1.0) -> Shape:
    """The outline of person `seed`'s hand. A `reach` below 1 curls the digits toward a fist."""
    normal = stream("shape", seed).normal
    breadth, height = normal(1, 0.035, 2).clip(0.92, 1.08)
    bases = _BASES * (breadth, height) + normal(0, (0.3, 1.2), (5, 2))
    lengths = _LENGTHS * np.clip(normal(1, 0.035) * normal(1, 0.022, 5), 0.88, 1.1) * reach
    widths = _WIDTHS * breadth * np.minimum(normal(0.96, 0.04) * normal(1, 0.025, 5), 1.02)
    profiles = np.array([_FINGER_PROFILE] * 4 + [_THUMB_PROFILE]) * normal(1, 0.02, (5, 6))
    bends = normal((2, 0.5, 0, -1, 5), 1.0) * reach * min(spread + 0.2, 1)
    angles = np.radians(_CLOSED_DEGREES + spread * (_OPENING_DEGREES + normal(0, (3, 1.5, 1.2, 2, 4))))
    digits = _digits(bases, angles, lengths, widths[:, None] * profiles / 2, bends)

    def flesh(*points: tuple[float, float]) -> np.ndarray:
        return np.array(points) * (breadth, height) + normal(0, 0.8, (len(points), 2))

    parts = [flesh((-28, 66), (-28, 57), (-37, 42), (-44, 18), (-44, -8), (-42.5, -25))]
    for finger in range(3):
        parts += [digits[finger], _web(digits[finger, -1], digits[finger + 1, 0], depth=6.5)]
    thumb_web = np.array([(41.5, -33), (41, -19), (42.5, -9)]) * (breadth, height)
    parts += [digits[3], thumb_web, digits[4], flesh((56, 27), (45, 44), (30, 57), (29, 66))]
    starts = np.cumsum([0] + [len(part) for part in parts])
    curve = _spline(np.vstack(parts))
    tips = curve[(starts[1:10:2] + len(_STATIONS) + len(_CAP_ANGLES) // 2) * _STEPS]
    valleys = curve[[*(starts[2:7:2] * _STEPS + _STEPS // 2), (starts[8] + 3) * _STEPS - 2]]
    return Shape(curve, tips, valleys, bases, widths)


def _digits(
    bases: np.ndarray, angles: np.ndarray, lengths: np.ndarray, radii: np.ndarray, bends: np.ndarray
) -> np.ndarray:
    """(5, K, 2) control points: up one side of each digit, round its tip and down the other side."""
    tip_radius = radii[:, -1:]
    shaft = np.maximum(lengths[:, None] - 1.25 * tip_radius, 1.0)
    stations = _STATIONS / _STATIONS[-1] * 0.96 * shaft
    along = np.hstack([stations, shaft + 1.3 * tip_radius * np.sin(_CAP_ANGLES), stations[:, ::-1]])
    across = np.hstack([-radii, -tip_radius * np.cos(_CAP_ANGLES), radii[:, ::-1]])
    across += bends[:, None] * (along / lengths[:, None]) ** 2
    sin, cos = np.sin(angles)[:, None], np.cos(angles)[:, None]
    return bases[:, None] + np.dstack([along * sin + across * cos, across * sin - along * cos])


def _web(left: np.ndarray, right: np.ndarray, depth: float) -> np.ndarray:
    """Two control points that round the floor of the valley between two fingers' sides."""
    middle = (left + right) / 2
    toward_palm = (np.array([5.0, 40.0]) - middle) / np.hypot(5 - middle[0], 40 - middle[1])
    half_floor = 0.3 * (right - left)
    return middle + depth * toward_palm + np.array([-half_floor, half_floor])


def _spline(control: np.ndarray) -> np.ndarray:
    """An open cubic B-spline. Point `i * _STEPS` is the one that control point `i` governs."""
    t = np.arange(_STEPS)[:, None] / _STEPS
    basis = np.hstack([(1 - t) ** 3, 3 * t**3 - 6 * t**2 + 4, -3 * t**3 + 3 * t**2 + 3 * t + 1, t**3]) / 6
    padded = np.vstack([control[:1], control, control[-1:]])
    spans = np.stack([padded[first : first + len(control) - 1] for first in range(4)], axis=1)
    return (basis @ spans).reshape(-1, 2)
