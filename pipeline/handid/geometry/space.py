"""Enrolled shape descriptors, under a metric that discounts what changes between captures of one hand."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from handid.geometry.cohort import cohort
from handid.geometry.fingers import Fingers

_COHORT_WEIGHT = 10  # how many enrolled samples the cohort's variation counts as
_RIDGE = 0.1  # of the mean variance, added in every direction


@dataclass(frozen=True, eq=False)
class Layout:
    """Descriptors times `whitening`, so that plain Euclidean distance applies."""

    whitening: np.ndarray  # (D, D)
    points: np.ndarray  # (N, D): every enrolled sample
    rows: dict[str, slice]  # each key's points
    cohort: np.ndarray  # (M, D)


class ShapeSpace:
    """Tilt and spread move the widths farther than identity does, but along few directions.

    Those directions are learnt from the enrolled samples, or from the cohort while there are few.
    """

    def __init__(self, describe: Callable[[Fingers], np.ndarray], noise: float) -> None:
        """`noise` is the deviation of one component on real hands, which the cohort's outlines lack."""
        self._describe = describe
        self._noise = noise
        self._hands: dict[str, np.ndarray] = {}
        self._layout: Layout | None = None
        self._cohort: list[np.ndarray] = []

    def __len__(self) -> int:
        return len(self._hands)

    def __contains__(self, key: object) -> bool:
        return key in self._hands

    def add(self, key: str, descriptors: list[np.ndarray]) -> None:
        """A hand with no descriptors is left out."""
        if descriptors:
            self._hands[key] = np.array(descriptors, float)
            self._layout = None

    def remove(self, key: str) -> None:
        self._hands.pop(key, None)
        self._layout = None

    @property
    def layout(self) -> Layout:
        """Worked out on first use after a change, so that adding a hand costs nothing. Needs a hand."""
        if self._layout is None:
            self._layout = self._lay_out()
        return self._layout

    def _lay_out(self) -> Layout:
        self._cohort = self._cohort or [np.array([self._describe(f) for f in poses]) for poses in cohort()]
        keys = sorted(self._hands)
        hands = [self._hands[key] for key in keys]
        scatter, freedom = _scatter(self._cohort)
        prior = scatter / freedom + self._noise**2 * np.eye(len(scatter))
        scatter, freedom = _scatter(hands)
        variances, axes = np.linalg.eigh((scatter + _COHORT_WEIGHT * prior) / (freedom + _COHORT_WEIGHT))
        whitening = axes / np.sqrt((variances + _RIDGE * variances.mean()) * len(variances))
        ends = np.cumsum([len(hand) for hand in hands]).tolist()
        rows = {key: slice(end - len(hand), end) for key, hand, end in zip(keys, hands, ends, strict=True)}
        return Layout(whitening, np.vstack(hands) @ whitening, rows, np.vstack(self._cohort) @ whitening)


def _scatter(hands: list[np.ndarray]) -> tuple[np.ndarray, int]:
    """The scatter of samples about their own hand's mean, and its degrees of freedom."""
    samples, counts = np.vstack(hands), np.array([len(hand) for hand in hands])
    means = np.add.reduceat(samples, counts.cumsum() - counts) / counts[:, None]
    residuals = samples - np.repeat(means, counts, axis=0)
    return residuals.T @ residuals, len(samples) - len(hands)


def squared_distances(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    """(N, M), between the rows of (N, D) and (M, D)."""
    squares = (some**2).sum(axis=1)[:, None] + (others**2).sum(axis=1)
    return np.maximum(squares - 2 * some @ others.T, 0)
