"""The search through the templates, from cheap to thorough, in one band or in both at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from handid.methods.default.index import PalmIndex
from handid.methods.default.shortlist import FAR, NEAR, rough_scores, sketches_of
from handid.palm.compare import AS_CUT, POSES, SAME_HAND
from handid.palm.elastic import first_looks, second_look
from handid.palm.lines import Lines

CLEAR = 7.0  # a first look that needs no search of poses
_RIVAL = 3.5  # beside a clear match, a first look that could still turn into another
_MOST_RIVALS = 3
_BATCH = 64  # templates unpacked at a time
_ANCHORED = 3.7  # about one real stranger's comparison in 100,000 reaches this


class _Effort(NamedTuple):
    near: int  # rows of the first shortlist, besides room for every sample of one hand
    far: int  # the same of the second, over wider shifts
    posed: int  # rows that are tried in every pose
    bent: int  # how many of those tries get a second look


# By the number of bands. Two rank a hand far better than one, so shorter lists find as many bent,
# blurred and half-hidden palms of paired-hands.
_EFFORTS = {1: _Effort(16, 32, 8, 3), 2: _Effort(4, 8, 1, 1)}
# With two bands, one first sifts the rows, and the other sees only those kept. Sifting by part of a sketch
# loses hard palms, and is slower in a large index, whose memory is then not read in order.
_KEPT, _FEWEST_KEPT = 1 / 48, 256


class Comparison:
    """One palm against one band's templates. It takes each look once, so the index must not change."""

    def __init__(self, probe: Lines, index: PalmIndex) -> None:
        self.probe, self.index = probe, index
        self._first: dict[int, float] = {}
        self._posed: dict[int, list[float]] = {}
        self._second: dict[tuple[int, int], float] = {}

    def score(self, key: str) -> float:
        return _best([self], self.index.rows[key])[key][0]

    def scores(self) -> dict[str, float]:
        """Every key's best score, with no shortlist."""
        return {key: score for key, (score,) in _best([self], range(len(self.index))).items()}

    def glance(self, key: str) -> float:
        """The key's best first look, with the probe as it was cut. A little under `score`, and quicker."""
        return max(self.first(self.index.rows[key]))

    def is_anchored(self, key: str) -> bool:
        """Whether a probe that may have matched an adapted template also resembles an original one.

        A palm that is half the owner's and half a stranger's matches both, so without this, one such
        sample would let the stranger in.
        """
        if key not in self.index.originals:
            return True
        rows = self.index.rows[key][: self.index.originals[key]]
        return bool(rows) and (max(self.first(rows)) >= _ANCHORED or _best([self], rows)[key][0] >= _ANCHORED)

    def first(self, rows: Sequence[int]) -> list[float]:
        """Each row's first look, with the probe as it was cut."""
        new = [row for row in rows if row not in self._first]
        for start in range(0, len(new), _BATCH):
            batch = new[start : start + _BATCH]
            self._first.update(zip(batch, self._looks(AS_CUT, batch)[0].tolist(), strict=True))
        return [self._first[row] for row in rows]

    def posed(self, rows: Sequence[int]) -> list[list[float]]:
        """Each row's first looks in all the poses."""
        if new := [row for row in rows if row not in self._posed]:
            self._posed.update(zip(new, self._looks(POSES[1:], new).T.tolist(), strict=True))
        return [[as_cut, *self._posed[row]] for row, as_cut in zip(rows, self.first(rows), strict=True)]

    def second(self, row: int, pose: int) -> float:
        if (row, pose) not in self._second:
            (template,) = self.index.templates([row])
            self._second[row, pose] = second_look(self.probe.code, POSES[pose], template)[0]
        return self._second[row, pose]

    def closely(self, row: int) -> float:
        """The row's second look, from its best pose."""
        clear = self.first([row])[0] >= CLEAR
        return self.second(row, 0 if clear else int(np.argmax(self.posed([row]))))

    def _looks(self, poses: np.ndarray, rows: list[int]) -> np.ndarray:
        return first_looks(self.probe.code, poses, self.index.templates(rows))


def search(bands: Sequence[Comparison]) -> dict[str, list[float]]:
    """The best score in each band of each key that is not plainly unlike the probe.

    The bands' indexes must hold the same keys in the same rows. A clear match ends the search. Failing one,
    it looks further and tries other poses.
    """
    effort, index = _EFFORTS[len(bands)], bands[0].index
    # Each band leads one shortlist, so that a poor picture in the other cannot hide a hand.
    rows = _shortlist(bands[::-1], NEAR, effort.near)
    if len(rows) < len(index) and _ranked(bands, rows)[0][0] < CLEAR:
        rows = list({*rows, *_shortlist(bands, FAR, effort.far)})
    return _best(bands, rows)


def _shortlist(bands: Sequence[Comparison], shifts: np.ndarray, length: int) -> Sequence[int]:
    count, length = len(bands[0].index), length + bands[0].index.most_rows
    if count <= length:
        return range(count)
    lead, *others = bands
    rough = rough_scores(lead.probe.coarse, shifts, lead.index.sketches, count)
    kept = min(max(_FEWEST_KEPT, int(_KEPT * count), length), count)
    rows = np.flatnonzero(rough >= np.partition(rough, -kept)[-kept])
    rough = rough[rows]
    for band in others:
        rough += rough_scores(band.probe.coarse, shifts, sketches_of(band.index.sketches, rows), len(rows))
    return rows[np.argpartition(rough, -length)[-length:]].tolist()


def _ranked(bands: Sequence[Comparison], rows: Sequence[int]) -> list[tuple[float, int, list[float]]]:
    """Each row's mean first look, the row, and its first look in each band. The best comes first."""
    looks = zip(rows, *(band.first(rows) for band in bands), strict=True)
    return sorted(((sum(scores) / len(bands), row, scores) for row, *scores in looks), reverse=True)


def _best(bands: Sequence[Comparison], rows: Sequence[int]) -> dict[str, list[float]]:
    """Each key's best first look, raised by a second look where that could matter."""
    ranked, keys, effort = _ranked(bands, rows), bands[0].index.keys, _EFFORTS[len(bands)]
    if not ranked:
        return {}
    best: dict[str, list[float]] = {}
    clear = ranked[0][0] >= CLEAR
    for mean, row, scores in ranked:
        if keys[row] not in best:
            if clear and mean >= _RIVAL and len(best) <= _MOST_RIVALS:
                scores = [max(score, band.closely(row)) for band, score in zip(bands, scores, strict=True)]
            best[keys[row]] = scores
    if not clear:
        rows = [row for _, row, _ in ranked[: effort.posed]]
        tries = np.mean([band.posed(rows) for band in bands], axis=0)
        for n in np.argsort(-tries, axis=None)[: effort.bent].tolist():
            row, pose = rows[n // len(POSES)], n % len(POSES)
            scores = best[keys[row]]
            for at in sorted(range(len(bands)), key=lambda at: -bands[at].posed([row])[0][pose]):
                scores[at] = max(scores[at], bands[at].second(row, pose))
                if scores[at] < SAME_HAND:  # Every band must match, and this was the likelier.
                    break
    return best
