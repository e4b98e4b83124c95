"""Nearest-neighbour matching (de Santos Sierra et al., section 4.3)."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

NEIGHBOURS = 3


def vote(distances: np.ndarray, owners: Sequence[str], limit: float) -> str | None:
    """Who owns most of the three nearest samples within `limit`, if anyone. A tie goes to the nearest."""
    nearest = distances.argsort(kind="stable")[:NEIGHBOURS]
    votes = Counter(owners[at] for at in nearest if distances[at] <= limit)
    return max(votes, key=votes.__getitem__, default=None)
