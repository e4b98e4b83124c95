"""One band's templates, in rows."""

from collections.abc import Sequence

import numpy as np

from handid.methods.default.shortlist import SKETCH_WORDS, as_sketch
from handid.methods.default.trits import PACKED_WORDS, packed, unpacked
from handid.palm.bits import LANES
from handid.palm.elastic import as_template
from handid.palm.lines import Lines

CODE_WORDS = PACKED_WORDS + SKETCH_WORDS

_SPARE = 1 / 64  # of the rows, added when they are full


def encode(lines: Lines) -> np.ndarray:
    """What the index keeps of a palm: CODE_WORDS uint64."""
    return np.concatenate([packed(as_template(lines.code)), as_sketch(lines.coarse)])


class PalmIndex:
    """Templates by key. Rows stay dense: removal moves the last row into the gap.

    The arrays grow in place, so that memory never holds them twice. No view of them may outlive an `add`.
    """

    def __init__(self) -> None:
        self.keys: list[str] = []  # by row
        self.rows: dict[str, list[int]] = {}
        self.originals: dict[
            str, int
        ] = {}  # how many of its rows are, for each key that also has adapted ones
        self.most_rows = 0  # that any key has had
        self._templates = np.zeros((LANES, PACKED_WORDS), np.uint64)
        self.sketches = np.zeros((1, SKETCH_WORDS, LANES), np.uint64)

    def __len__(self) -> int:
        return len(self.keys)

    def add(self, key: str, code: np.ndarray, *, adapted: bool = False) -> None:
        """A key's adapted templates come after its others."""
        if adapted:
            self.originals.setdefault(key, len(self.rows.get(key, ())))
        row = len(self.keys)
        if row == len(self._templates):
            groups = int((1 + _SPARE) * row / LANES) + 1
            self._templates.resize((groups * LANES, PACKED_WORDS), refcheck=False)
            self.sketches.resize((groups, SKETCH_WORDS, LANES), refcheck=False)
        self._templates[row] = code[:PACKED_WORDS]
        self._sketch(row)[:] = code[PACKED_WORDS:]
        self.keys.append(key)
        self.rows.setdefault(key, []).append(row)
        self.most_rows = max(self.most_rows, len(self.rows[key]))

    def remove(self, key: str) -> None:
        self.originals.pop(key, None)
        for row in sorted(self.rows.pop(key, ()), reverse=True):
            moved = self.keys.pop()
            last = len(self.keys)
            if row != last:
                self.keys[row] = moved
                self.rows[moved][self.rows[moved].index(last)] = row
                self._templates[row] = self._templates[last]
                self._sketch(row)[:] = self._sketch(last)
            self._templates[last] = self._sketch(last)[:] = 0

    def templates(self, rows: Sequence[int]) -> np.ndarray:
        return unpacked(self._templates, np.array(rows))

    def _sketch(self, row: int) -> np.ndarray:
        return self.sketches[row // LANES, :, row % LANES]
