"""From a stranger's chance to a threshold, and back."""

import math
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Tail:
    """The top of strangers' scores, as an exponential: heavier than a Gaussian, as real ones are.

    A `share` of strangers' comparisons score above `knee`, and each further `decay` divides that by e.
    """

    knee: float
    share: float
    decay: float

    def threshold(self, chance: float) -> float:
        """The score that one stranger's comparison passes with this chance."""
        return self.knee + self.decay * math.log(self.share / chance)

    def chance(self, score: float) -> float:
        return math.exp(min(0.0, math.log(self.share) - (score - self.knee) / self.decay))

    @classmethod
    def fit(cls, scores: np.ndarray, trials: int | None = None, share: float = 3e-3) -> "Tail":
        """Fit the top `share` of `trials` comparisons; `scores` need hold only the highest of them."""
        trials = trials or len(scores)
        count = max(20, round(share * trials))
        if len(scores) <= count:
            raise ValueError(f"fitting a tail takes more than {count} scores, not {len(scores)}")
        top = np.sort(scores)[-count - 1 :]
        return cls(float(top[0]), count / trials, float(np.mean(top[1:] - top[0])))
