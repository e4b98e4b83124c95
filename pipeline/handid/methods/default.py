"""The default method: line codes of the palm in each band, matched elastically."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from handid.chance import Tail
from handid.decision import Decision
from handid.locate.reading import read_hand
from handid.methods.base import FUSED, Attempt
from handid.methods.verdict import verdict
from handid.palm.elastic import as_windows
from handid.palm.index import PalmIndex
from handid.palm.lines import CODE_BYTES, LineCode
from handid.palm.probe import line_codes
from handid.sample import BANDS, Sample

TAIL = Tail(3.8, 3e-3, 0.27)


class DefaultMethod:
    coder = "lines-0"

    def __init__(self) -> None:
        self._indexes = {band: PalmIndex() for band in BANDS}
        self._keys: set[str] = set()

    @staticmethod
    def extract(ir: np.ndarray | None, visible: np.ndarray | None, offset: Any = None) -> Sample:
        sample = read_hand(ir, visible, offset)
        line_codes(sample)
        return sample

    def encode(self, sample: Sample) -> bytes:
        return b"".join(
            bytes([BANDS.index(band)]) + code.to_bytes() for band, code in line_codes(sample).items()
        )

    def add(self, key: str, codes: Sequence[bytes]) -> None:
        self._keys.add(key)
        for code in codes:
            for at in range(0, len(code), CODE_BYTES + 1):
                self._indexes[BANDS[code[at]]].add(
                    key, LineCode.from_bytes(code[at + 1 : at + 1 + CODE_BYTES])
                )

    def remove(self, key: str) -> None:
        self._keys.remove(key)
        for index in self._indexes.values():
            index.remove(key)

    def scores(self, sample: Sample) -> dict[str, dict[str, float]]:
        out: dict[str, dict[str, float]] = {}
        for band, code in line_codes(sample).items():
            index = self._indexes[band]
            out[band] = dict.fromkeys(self._keys, 0.0) | index.best_scores(
                as_windows(code.fine), index.all_rows()
            )
        return {
            FUSED: {key: sum(s[key] for s in out.values()) / max(len(out), 1) for key in self._keys},
            **out,
        }

    def decide(self, sample: Sample, attempt: Attempt) -> Decision:
        found: dict[str, list[float]] = {}
        for band, code in line_codes(sample).items():
            index, windows = self._indexes[band], as_windows(code.fine)
            for key, score in index.best_scores(windows, index.shortlist(code.coarse, 48)).items():
                found.setdefault(key, []).append(score)
        scores = {key: min(s) + 2 * (len(s) - 1) for key, s in found.items() if len(s) == len(sample.palms)}
        return verdict(scores, TAIL.threshold(attempt.chance / len(self._keys)), attempt.people)
