"""Error rates from scores, after ISO/IEC 19795-1.

Higher scores are more alike, and a score at or above the threshold is a match. A mated trial that
failed before it had a score is -inf: it is an error at every threshold.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

CONFIDENCE = 0.95
_TAILS = ((1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2)
_RESAMPLES = 400
_BOOTSTRAP_THRESHOLDS = 1000


class Count(NamedTuple):
    """How often something happened."""

    events: int
    trials: int

    @property
    def rate(self) -> float:
        return self.events / self.trials

    @property
    def bounds(self) -> tuple[float, float]:
        """The exact (Clopper-Pearson) interval, which takes the trials to be independent."""
        rest = self.trials - self.events
        low = betaincinv(self.events, rest + 1, _TAILS[0]) if self.events else 0.0
        high = betaincinv(self.events + 1, rest, _TAILS[1]) if rest else 1.0
        return float(low), float(high)


class Curve(NamedTuple):
    """Both error rates at every threshold that changes either, in rising order."""

    thresholds: np.ndarray
    fmr: np.ndarray
    fnmr: np.ndarray

    def equal_error(self) -> tuple[float, float]:
        """The mean of the two rates where they are closest, and the threshold there."""
        closest = np.abs(self.fmr - self.fnmr).argmin()
        return float(self.fmr[closest] + self.fnmr[closest]) / 2, float(self.thresholds[closest])


def error_curve(mated: np.ndarray, non_mated: np.ndarray) -> Curve:
    """Neither array may be empty."""
    thresholds = np.unique(np.concatenate([mated[mated > -np.inf], non_mated, [np.inf]]))
    return Curve(
        thresholds, 1 - _below(non_mated, thresholds) / len(non_mated), _below(mated, thresholds) / len(mated)
    )


def misses_at(mated: np.ndarray, non_mated: np.ndarray, false_rate: float) -> Count:
    """Mated trials that fail at the most lenient threshold that passes at most `false_rate` of the others."""
    allowed = min(int(false_rate * len(non_mated) + 1e-9), len(non_mated) - 1)
    highest_refused = -np.partition(-non_mated, allowed)[allowed]
    return Count(int((mated <= highest_refused).sum()), len(mated))


def eer_bounds(mated: list[np.ndarray], non_mated: list[np.ndarray]) -> tuple[float, float]:
    """A bootstrap interval for the EER. Each list holds one array a hand, whose trials are drawn together."""
    scores = np.concatenate(mated + non_mated)
    own = np.concatenate(mated)
    thresholds = np.concatenate(
        [_spread_over(own[own > -np.inf]), _spread_over(scores[scores > -np.inf]), [np.inf]]
    )
    draws = np.random.default_rng(0).multinomial(len(mated), np.full(len(mated), 1 / len(mated)), _RESAMPLES)

    def share_below(by_hand: list[np.ndarray]) -> np.ndarray:
        below = np.array([_below(hand, thresholds) for hand in by_hand], float)
        return draws @ below / np.maximum(draws @ [len(hand) for hand in by_hand], 1)[:, None]

    fmr, fnmr = 1 - share_below(non_mated), share_below(mated)
    rates = (fmr + fnmr)[np.arange(_RESAMPLES), np.abs(fmr - fnmr).argmin(axis=1)] / 2
    low, high = np.quantile(rates, _TAILS)
    # Resampling cannot show an error that never happened, so the bound is at least that of a flawless run.
    return float(low), max(float(high), Count(0, len(own)).bounds[1] / 2)


def _below(scores: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.sort(scores), thresholds)


def _spread_over(scores: np.ndarray) -> np.ndarray:
    distinct = np.unique(scores)
    return distinct[:: len(distinct) // _BOOTSTRAP_THRESHOLDS + 1]
