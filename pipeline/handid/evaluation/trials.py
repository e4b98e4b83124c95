"""Shows every probe of one split to galleries of the enrolled hands."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from handid.evaluation.protocols import Capture
from handid.gallery import Gallery
from handid.methods.base import FUSED
from handid.sample import Sample

MAX_STRANGER_GALLERIES = 10


@dataclass(frozen=True)
class Trials:
    """What one split gave."""

    hands: list[str]  # those that were enrolled: the columns of the scores
    probes: list[Capture]  # their rows
    scores: dict[str, np.ndarray]  # by matcher; NaN where it had nothing to compare
    gallery_size: int  # of the galleries that decided
    outcomes: list[str]  # of each probe at its own gallery: "admitted", "wrong_hand" or why not
    strangers: Counter[bool]  # tries at other galleries, by whether they got in

    @property
    def mated(self) -> np.ndarray:
        """Bool, shaped like the scores: whether the row and the column are the same hand."""
        column = {hand: at for at, hand in enumerate(self.hands)}
        own = np.array([column.get(probe.hand, -1) for probe in self.probes], int)
        return own[:, None] == np.arange(len(self.hands))

    def scores_of(self, matcher: str) -> np.ndarray:
        """All NaN for a matcher that never had anything to compare."""
        if matcher in self.scores:
            return self.scores[matcher]
        return np.full((len(self.probes), len(self.hands)), np.nan)


def run_trials(
    captures: Sequence[Capture],
    method: str,
    *,
    gallery_size: int | None = None,
    seed: int = 0,
    advance: Callable[[], None] = lambda: None,
) -> Trials:
    """Score each probe against all the hands, and have galleries of `gallery_size` (default: half) decide.

    Galleries see hands in a shuffled order and under random keys, so nothing can hang on the labels.
    `advance` is called once a probe.
    """
    rng = random.Random(seed)
    shuffled = list(captures)
    rng.shuffle(shuffled)
    key_of = {hand: f"{rng.getrandbits(48):012x}" for hand in sorted({c.hand for c in captures})}

    everyone = Gallery(method=method)
    codes = defaultdict(list)
    for capture in shuffled:
        if capture.enrols and isinstance(capture.result, Sample):
            codes[key_of[capture.hand]].append(everyone.encode(capture.result))
    size = gallery_size or max(1, -(-len(codes) // 2))
    galleries: list[Gallery] = []
    for at, key in enumerate(sorted(codes)):
        if at % size == 0:
            galleries.append(Gallery(method=method))
        galleries[-1].add_encoded(key, codes[key])
        everyone.add_encoded(key, codes[key])

    hands = [hand for hand, key in key_of.items() if key in codes]
    probes = [capture for capture in captures if not capture.enrols]
    scores: dict[str, np.ndarray] = defaultdict(lambda: np.full((len(probes), len(hands)), np.nan))
    outcomes = []
    strangers: Counter[bool] = Counter()
    for row, probe in enumerate(probes):
        if isinstance(sample := probe.result, Sample):
            for matcher, by_key in _scores(everyone, sample).items():
                scores[matcher][row] = [by_key.get(key_of[hand], np.nan) for hand in hands]
            key = key_of[probe.hand]
            outcomes.append(
                next((_outcome(own, sample, key) for own in galleries if key in own), "not_enrolled")
            )
            others = [gallery for gallery in galleries if key not in gallery]
            for gallery in rng.sample(others, min(len(others), MAX_STRANGER_GALLERIES)):
                strangers[gallery.identify(sample).key is not None] += 1
        else:
            outcomes.append(f"retry:{sample}")
        advance()
    return Trials(hands, probes, dict(scores), size, outcomes, strangers)


def _scores(gallery: Gallery, sample: Sample) -> dict[str, dict[str, float]]:
    scores = gallery.matcher_scores(sample)
    # A silhouette leaves a method nothing to fuse its geometry with.
    return scores if sample.palms or "geometry" not in scores else scores | {FUSED: scores["geometry"]}


def _outcome(gallery: Gallery, sample: Sample, key: str) -> str:
    decision = gallery.identify(sample)
    if decision.key is None:
        return f"refused:{decision.refusal}"
    return "admitted" if decision.key == key else "wrong_hand"
