"""Which captures enrol and which probe."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from handid.retry import Reason
from handid.sample import Sample

PAPER_ENROLMENT = 4
PAPER_REPEATS = 10


@dataclass(frozen=True)
class Capture:
    """One try at showing a hand."""

    hand: str
    name: str  # how reports refer to it
    enrols: bool
    result: Sample | Reason  # the reason, if it could not be acquired


def enrolment_size(captures_of_hand: int, wanted: int) -> int:
    """As many as wanted, but leaving a probe if the hand has more than one capture."""
    return max(1, min(wanted, captures_of_hand - 1))


def by_hand(hands: Iterable[str]) -> dict[str, list[int]]:
    """Each hand's positions in the sequence."""
    positions = defaultdict(list)
    for position, hand in enumerate(hands):
        positions[hand].append(position)
    return positions


def random_splits(
    captures: Sequence[Capture], *, enrol: int = PAPER_ENROLMENT, repeats: int = PAPER_REPEATS, seed: int = 0
) -> list[list[Capture]]:
    """Morales and Ferrer's protocol: each repeat enrols a fresh draw of every hand, and the rest probe."""
    rng = random.Random(seed)
    hands = by_hand(capture.hand for capture in captures).values()
    splits = []
    for _ in range(repeats):
        drawn = {
            at for positions in hands for at in rng.sample(positions, enrolment_size(len(positions), enrol))
        }
        splits.append([replace(capture, enrols=at in drawn) for at, capture in enumerate(captures)])
    return splits
