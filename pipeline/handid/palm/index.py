"""One band's templates, and the search through them from cheap to thorough."""

import numpy as np

from handid.palm.bits import LANES
from handid.palm.compare import AS_CUT, POSES, compare
from handid.palm.elastic import TEMPLATE_WORDS, as_template, first_looks, second_look
from handid.palm.lines import Lines
from handid.palm.shortlist import SKETCH_WORDS, as_sketch, rough_scores

CODE_WORDS = TEMPLATE_WORDS + 2 * SKETCH_WORDS

_GROWTH = 1.5
_SHORTLIST = 24  # rows, besides room for every sample of one hand
_CLEAR = 7.0  # a first look that needs no search of poses
_RIVAL = 3.5  # beside a clear match, a first look that could still turn into another
_POSED, _BENT = 12, 3  # rows that are tried in every pose, and of those, rows that get a second look


def encode(lines: Lines) -> np.ndarray:
    """What the index keeps of a palm: CODE_WORDS uint64."""
    return np.concatenate([as_template(lines.code), as_sketch(lines.coarse).ravel()])


class PalmIndex:
    """Templates by key. Rows stay dense: removal moves the last row into the gap."""

    def __init__(self) -> None:
        self._keys: list[str] = []  # by row
        self._rows: dict[str, list[int]] = {}
        self._most_rows = 0
        self._templates = np.zeros((LANES, TEMPLATE_WORDS), np.uint64)
        self._sketches = np.zeros((2, 1, SKETCH_WORDS, LANES), np.uint64)

    def __len__(self) -> int:
        return len(self._keys)

    def __contains__(self, key: str) -> bool:
        return key in self._rows

    def add(self, key: str, code: np.ndarray) -> None:
        row = len(self._keys)
        if row == len(self._templates):
            groups = int(_GROWTH * row / LANES) + 1
            self._templates = _grown(self._templates, 0, groups * LANES)
            self._sketches = _grown(self._sketches, 1, groups)
        self._templates[row] = code[:TEMPLATE_WORDS]
        self._sketch(row)[:] = code[TEMPLATE_WORDS:].reshape(2, SKETCH_WORDS)
        self._keys.append(key)
        self._rows.setdefault(key, []).append(row)
        self._most_rows = max(self._most_rows, len(self._rows[key]))

    def remove(self, key: str) -> None:
        for row in sorted(self._rows.pop(key, ()), reverse=True):
            moved = self._keys.pop()
            last = len(self._keys)
            if row != last:
                self._keys[row] = moved
                self._rows[moved][self._rows[moved].index(last)] = row
                self._templates[row] = self._templates[last]
                self._sketch(row)[:] = self._sketch(last)
            self._templates[last] = self._sketch(last)[:] = 0

    def search(self, probe: Lines, *, shortlist: bool = True) -> dict[str, float]:
        """Each key's best score. With a shortlist, keys that are plainly unlike the probe are left out."""
        if not self._keys:
            return {}
        rows, length = np.arange(len(self._keys)), _SHORTLIST + self._most_rows
        if shortlist and len(rows) > length:
            rows = np.argpartition(rough_scores(probe.coarse, self._sketches, len(rows)), -length)[-length:]
        return self._search(probe, rows)

    def score(self, probe: Lines, key: str) -> float:
        return self._search(probe, np.array(self._rows[key]))[key]

    def _search(self, probe: Lines, rows: np.ndarray) -> dict[str, float]:
        scores = first_looks(probe.code, AS_CUT, self._templates, rows)[0]
        order = np.argsort(-scores)
        rows, scores = rows[order], scores[order]
        best: dict[str, float] = {}
        clear = scores[0] >= _CLEAR
        for row, score in zip(rows.tolist(), scores.tolist(), strict=True):
            if self._keys[row] not in best:
                if clear and score >= _RIVAL and len(best) <= _BENT:
                    poses = POSES if score < _CLEAR else AS_CUT
                    score = max(score, compare(probe, self._templates[row], poses)[0])
                best[self._keys[row]] = score
        if not clear:
            posed = first_looks(probe.code, POSES, self._templates, rows[:_POSED])
            for n in np.argsort(-posed.max(axis=0))[:_BENT]:
                key, template = self._keys[rows[n]], self._templates[rows[n]]
                best[key] = max(best[key], second_look(probe.code, POSES[posed[:, n].argmax()], template)[0])
        return best

    def _sketch(self, row: int) -> np.ndarray:
        return self._sketches[:, row // LANES, :, row % LANES]


def _grown(array: np.ndarray, axis: int, length: int) -> np.ndarray:
    grown = np.zeros((*array.shape[:axis], length, *array.shape[axis + 1 :]), array.dtype)
    grown[tuple(map(slice, array.shape))] = array
    return grown
