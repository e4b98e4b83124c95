"""Which three notches are the valleys between the four fingers."""

from dataclasses import dataclass

import numpy as np

from handid.locate.contour import Blob
from handid.locate.gaps import Gaps
from handid.locate.plane import look_up

MAX_DOUBT = 30.0

# Places on any hand, in the coordinates of `Valleys.place`.
_PALM = (np.linspace(-0.5, 0.5, 5) + 1j * np.linspace(0.2, 1.2, 5)[:, None]).ravel()


@dataclass(frozen=True, eq=False)
class Valleys:
    """Three valleys, left to right when the fingers point up, whichever hand it is."""

    points: np.ndarray  # (3,) complex px
    directions: np.ndarray  # (3,) complex units, along each gap toward the fingertips
    doubt: float  # squared deviations from a typical hand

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


def choose_valleys(gaps: Gaps, blob: Blob) -> list[Valleys]:
    """Every plausible choice of three gaps, likeliest first."""
    if len(gaps) < 3:
        return []
    at, direction = gaps.bottoms, gaps.directions
    apart = np.abs(at[:, None] - at) / blob.radius
    side = ((at - at[:, None]) / (direction + direction[:, None] + 1e-9)).imag
    neighbour = (apart > 0.2) & (apart < 0.95) & (side > 0)
    triples = np.argwhere(neighbour[:, :, None] & neighbour & (apart > 0.4)[:, None, :])
    points, directions = at[triples], direction[triples]
    across = points[:, 2] - points[:, 0]
    origin = (points[:, 0] + points[:, 2]) / 2
    middle = (points[:, 1] - origin) / across
    lean = np.angle(directions * 1j / across[:, None])
    palm = (blob.centre - origin) / across
    deviations = (
        middle.real / 0.05,
        (middle.imag + 0.11) / 0.06,
        lean.mean(axis=1) / 0.22,
        (lean[:, 2] - lean[:, 0] - 0.45) / 0.35,
        (lean[:, 1] - (lean[:, 0] + lean[:, 2]) / 2) / 0.2,
        np.log(np.abs(across) / blob.radius) / 0.16,
        np.minimum(np.abs(palm - 0.85j) / 0.3, 3),
    )
    doubts = np.square(deviations).sum(axis=0)
    choices = []
    for i in doubts.argsort()[:4]:
        if doubts[i] < MAX_DOUBT:
            doubt = doubts[i] + _missing_flesh(Valleys(points[i], directions[i], 0), blob.mask)
            choices.append(Valleys(points[i], directions[i], float(doubt)))
    return sorted((choice for choice in choices if choice.doubt < MAX_DOUBT), key=lambda c: c.doubt)


def _missing_flesh(valleys: Valleys, mask: np.ndarray) -> float:
    """Doubt for each place where a palm or finger should be, and the mask shows none."""
    points, directions, across = valleys.points, valleys.directions, valleys.across
    roots = np.array([points[0] - 0.23 * across, *(points[:2] + points[1:]) / 2, points[2] + 0.23 * across])
    headings = np.array([directions[0], *(directions[:2] + directions[1:]) / 2, directions[2]])
    fingers = roots[:, None] + headings[:, None] * abs(across) * np.array([0.0, 0.15, 0.3])
    flesh, in_frame = look_up(mask, np.concatenate((valleys.place(_PALM), fingers.ravel())))
    missing = (flesh == 0) & in_frame
    return float(2.0 * missing[: len(_PALM)].sum() + 2.0 * missing[len(_PALM) :].sum())
