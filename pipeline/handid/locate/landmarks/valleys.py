"""Which three notches are the valleys between the four fingers."""

import cmath
import math
from dataclasses import dataclass, replace

import numpy as np
from numba import njit

from handid.imaging.contour import Blob
from handid.imaging.plane import is_within
from handid.locate.landmarks.gaps import Gaps

MAX_DOUBT = 30.0
GUESS_DOUBT = 4.0  # for a valley that the mask does not show

# Places on any hand, in the coordinates of `Valleys.place`.
_PALM_GRID = (np.linspace(-0.5, 0.5, 7) + 1j * np.linspace(0.2, 1.2, 7)[:, None]).ravel()
_ARCH = 0.13  # how far the middle valley stands out toward the fingertips, in L
_ALONG_FINGERS = np.array([0.0, 0.15, 0.3, 0.55, 0.8])
_MISSING_FINGER_DOUBT = np.array([1.0, 2.0, 2.0, 0.7, 0.7])  # tips may be dim, or cut off by a ring
_ALONG_GAPS, _ACROSS_GAPS = np.array([0.15, 0.25, 0.35]), np.linspace(-0.08, 0.08, 7)


@dataclass(frozen=True, eq=False)
class Valleys:
    """Three valleys, left to right when the fingers point up, whichever hand it is."""

    points: np.ndarray  # (3,) complex px
    directions: np.ndarray  # (3,) complex units, along each gap toward the fingertips
    doubt: float = 0.0  # squared deviations from a typical hand

    @property
    def across(self) -> complex:
        """From the left valley to the right one. Its length is L."""
        return complex(self.points[2] - self.points[0])

    @property
    def origin(self) -> complex:
        return complex(self.points[0] + self.points[2]) / 2

    def place(self, local: np.ndarray) -> np.ndarray:
        """Hand coordinates (in L, from between the outer valleys, x right, y to the wrist) to pixels."""
        return self.origin + self.across * local

    def local(self, points: np.ndarray) -> np.ndarray:
        return (points - self.origin) / self.across

    def doubted(self, more: float) -> "Valleys":
        return replace(self, doubt=self.doubt + more)


def choose_valleys(gaps: Gaps, blob: Blob) -> list[Valleys]:
    """Every plausible choice of three gaps, likeliest first."""
    if len(gaps) < 3:
        return []
    neighbour = _neighbours(gaps, blob)
    triples = np.argwhere(neighbour[:, :, None] & neighbour)
    return _plausible(gaps.bottoms[triples], gaps.directions[triples], blob, 0.0)


def guess_valleys(gaps: Gaps, blob: Blob) -> list[Valleys]:
    """The same from two neighbouring gaps, with the third where it would be on a typical hand."""
    pairs = np.argwhere(_neighbours(gaps, blob))
    (left, right), (left_way, right_way) = gaps.bottoms[pairs].T, gaps.directions[pairs].T
    step, bend, fan = right - left, (0.5 + _ARCH * 1j) / (0.5 - _ARCH * 1j), np.exp(0.1j)
    points = np.hstack([(left, right, right + step * bend), (left - step / bend, left, right)])
    directions = np.hstack([(left_way, right_way, right_way * fan), (left_way / fan, left_way, right_way)])
    return _plausible(points.T, directions.T, blob, GUESS_DOUBT)


def _neighbours(gaps: Gaps, blob: Blob) -> np.ndarray:
    """[i, j] is true if gap j lies about one finger to the right of gap i."""
    step = gaps.bottoms - gaps.bottoms[:, None]
    heading = gaps.directions + gaps.directions[:, None]
    apart = np.abs(step) / blob.radius
    return (apart > 0.2) & (apart < 1.2) & ((step * heading.conj()).imag > 0.8 * np.abs(step))


def _plausible(points: np.ndarray, directions: np.ndarray, blob: Blob, prior: float) -> list[Valleys]:
    """Rank (n, 3) triples by their shape and by the mask round them."""
    points, directions = np.ascontiguousarray(points), np.ascontiguousarray(directions)
    by_shape = sorted(
        (prior + shape_doubt(points[n], directions[n], blob.centre, blob.radius), n)
        for n in range(len(points))
    )
    choices = [
        Valleys(points[n], directions[n], doubt + _flesh_doubt(points[n], directions[n], blob.mask))
        for doubt, n in by_shape[:3]
        if doubt < MAX_DOUBT
    ]
    return sorted((choice for choice in choices if choice.doubt < MAX_DOUBT), key=lambda c: c.doubt)


@njit(cache=True, nogil=True)
def shape_doubt(points: np.ndarray, directions: np.ndarray, centre: complex, radius: float) -> float:
    """How unlike a hand's valleys these are, beside this palm. Each deviation allows for pose and tilt."""
    across, origin = points[2] - points[0] + 1e-9, (points[0] + points[2]) / 2
    middle = (points[1] - origin) / across
    left, between, right = [cmath.phase(direction * 1j / across) for direction in directions]
    return (
        (middle.real / 0.05) ** 2
        + ((middle.imag + _ARCH) / 0.055) ** 2
        + ((left + between + right) / 3 / 0.25) ** 2
        + ((right - left - 0.45) / 0.35) ** 2
        + ((between - (left + right) / 2) / 0.18) ** 2
        # These two are capped, as the largest circle is not the palm where clutter joins the hand.
        + min(abs(math.log(radius / abs(across)) + 0.06) / 0.13, 2.5) ** 2
        + min(abs((centre - origin) / across - 1.05j) / 0.3, 2) ** 2
    )


@njit(cache=True, nogil=True)
def _flesh_doubt(points: np.ndarray, directions: np.ndarray, mask: np.ndarray) -> float:
    """Doubt for each place where the mask lacks a palm or finger, and for notches that are mere dents, such
    as the shadows under the fingertips of a fist.
    """
    across, origin, doubt = points[2] - points[0], (points[0] + points[2]) / 2, 0.0
    span = abs(across)
    for place in _PALM_GRID:
        doubt += _flesh_at(mask, origin + across * place) == 0
    for n, along in enumerate(_ALONG_FINGERS):
        left, middle, right = [points[gap] + directions[gap] * span * along for gap in range(3)]
        outer = left - 0.23j * span * directions[0], right + 0.23j * span * directions[2]
        for finger in (outer[0], (left + middle) / 2, (middle + right) / 2, outer[1]):
            doubt += _MISSING_FINGER_DOUBT[n] * (_flesh_at(mask, finger) == 0)
    for gap in range(3):
        for along in _ALONG_GAPS:
            filled = True
            for aside in _ACROSS_GAPS:
                filled &= _flesh_at(mask, points[gap] + directions[gap] * span * complex(along, aside)) > 0
            doubt += 2.3 * filled
    return doubt


@njit(cache=True, nogil=True)
def _flesh_at(mask: np.ndarray, point: complex) -> int:
    """The mask's nearest pixel, or -1 out of frame."""
    return int(mask[round(point.imag), round(point.real)]) if is_within(point, *mask.shape) else -1
