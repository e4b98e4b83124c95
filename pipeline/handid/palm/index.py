"""One band's templates, packed for search."""

from collections.abc import Iterable

import numpy as np

from handid.palm.bits import LANES
from handid.palm.elastic import CODE_WORDS, as_blocks, elastic_scores
from handid.palm.lines import LineCode
from handid.palm.shortlist import SKETCH_WORDS, as_sketch, rough_scores

_GROWTH = 1.5


class PalmIndex:
    """Line codes by key. Rows stay dense: removal moves the last row into the gap."""

    def __init__(self) -> None:
        self._keys: list[str] = []  # by row
        self._rows: dict[str, list[int]] = {}
        self._blocks = np.zeros((LANES, CODE_WORDS), np.uint64)
        self._sketches = np.zeros((2, 1, SKETCH_WORDS, LANES), np.uint64)

    def __contains__(self, key: str) -> bool:
        return key in self._rows

    def add(self, key: str, code: LineCode) -> None:
        row = len(self._keys)
        if row == len(self._blocks):
            groups = int(_GROWTH * row / LANES) + 1
            self._blocks = _grown(self._blocks, 0, groups * LANES)
            self._sketches = _grown(self._sketches, 1, groups)
        self._blocks[row] = as_blocks(code.fine)
        self._sketch(row)[:] = as_sketch(code.coarse)
        self._keys.append(key)
        self._rows.setdefault(key, []).append(row)

    def remove(self, key: str) -> None:
        for row in sorted(self._rows.pop(key, ()), reverse=True):
            moved = self._keys.pop()
            last = len(self._keys)
            if row != last:
                self._keys[row] = moved
                self._rows[moved][self._rows[moved].index(last)] = row
                self._blocks[row] = self._blocks[last]
                self._sketch(row)[:] = self._sketch(last)
            self._blocks[last] = self._sketch(last)[:] = 0

    def rows_of(self, keys: Iterable[str]) -> np.ndarray:
        return np.array([row for key in keys for row in self._rows.get(key, ())], np.int64)

    def all_rows(self) -> np.ndarray:
        return np.arange(len(self._keys))

    def shortlist(self, coarse: np.ndarray, length: int) -> np.ndarray:
        """The rows whose coarse codes are most like this one, in no order."""
        if len(self._keys) <= length:
            return self.all_rows()
        return np.argpartition(rough_scores(coarse, self._sketches, len(self._keys)), -length)[-length:]

    def best_scores(self, windows: np.ndarray, rows: np.ndarray) -> dict[str, float]:
        """For each key among these rows, the elastic score of its best one."""
        scores = elastic_scores(windows, self._blocks, rows)
        order = np.argsort(scores)
        return {
            self._keys[row]: score
            for row, score in zip(rows[order].tolist(), scores[order].tolist(), strict=True)
        }

    def _sketch(self, row: int) -> np.ndarray:
        return self._sketches[:, row // LANES, :, row % LANES]


def _grown(array: np.ndarray, axis: int, length: int) -> np.ndarray:
    grown = np.zeros((*array.shape[:axis], length, *array.shape[axis + 1 :]), array.dtype)
    grown[tuple(map(slice, array.shape))] = array
    return grown
