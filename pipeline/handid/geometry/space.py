"""Enrolled shape descriptors, under a metric that discounts what changes between captures of one hand."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_COHORT_WEIGHT = 10  # how many enrolled samples the cohort's variation counts as
_RIDGE = 0.1  # of the mean variance, added in every direction
_OUTLIER = 2.0  # times the median residual; a badly traced sample counts for no more than this


@dataclass(frozen=True, eq=False)
class ShapeSpace:
    """Descriptors times `whitening`, so that plain Euclidean distance applies.

    Tilt and spread move the widths farther than identity does, but along few directions.
    Those are learnt from the enrolled samples, or from the cohort while there are few.
    """

    whitening: np.ndarray  # (D, D)
    points: np.ndarray  # (N, D): every enrolled sample
    rows: dict[str, slice]  # each key's points
    cohort: np.ndarray  # (M, D)

    @classmethod
    def fit(
        cls, described: np.ndarray, owners: Sequence[str], cohort: np.ndarray, noise: float
    ) -> "ShapeSpace":
        """From (N, D) descriptors, less any with a NaN, and the cohort's (hands, poses, D).

        `noise` is the deviation of one component on real hands, which the cohort's outlines lack.
        """
        whole = sorted(np.flatnonzero(np.isfinite(described).all(axis=1)).tolist(), key=owners.__getitem__)
        sizes = Counter(owners[at] for at in whole)
        enrolled, counts, others = described[whole], np.array(list(sizes.values())), np.vstack(list(cohort))
        scatter, freedom = _scatter(others, np.full(*cohort.shape[:2]))
        prior = scatter / freedom + noise**2 * np.eye(len(scatter))
        scatter, freedom = _scatter(enrolled, counts)
        variances, axes = np.linalg.eigh((scatter + _COHORT_WEIGHT * prior) / (freedom + _COHORT_WEIGHT))
        whitening = axes / np.sqrt(variances + _RIDGE * variances.mean())
        # The unit is the spread of the cohort's hands, so that a distance means the same in every gallery.
        whitening /= np.sqrt((cohort.mean(axis=1) @ whitening).var(axis=0).sum())
        ends = counts.cumsum().tolist()
        rows = {key: slice(end - sizes[key], end) for key, end in zip(sizes, ends, strict=True)}
        return cls(whitening, enrolled @ whitening, rows, others @ whitening)


def squared_distances(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    """(N, M), between the rows of (N, D) and (M, D)."""
    squares = (some**2).sum(axis=1)[:, None] + (others**2).sum(axis=1)
    return np.maximum(squares - 2 * some @ others.T, 0)


def _scatter(samples: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, int]:
    """The scatter of samples about their own hand's mean, and its degrees of freedom."""
    means = np.add.reduceat(samples, counts.cumsum() - counts) / counts[:, None]
    residuals = (samples - np.repeat(means, counts, axis=0))[np.repeat(counts > 1, counts)]
    if len(residuals):
        sizes = np.linalg.norm(residuals, axis=1, keepdims=True) + 1e-12
        residuals *= np.minimum(1, _OUTLIER * np.median(sizes) / sizes)
    return residuals.T @ residuals, len(samples) - len(counts)
