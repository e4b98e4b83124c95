"""The default method: line codes of the palm in each band, matched elastically and fused with the shape."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from handid.decision import Decision, Refusal
from handid.liveness import fits_as_skin
from handid.locate.locators.base import MAX_ALTERNATES
from handid.locate.reading import read_hand, with_visible
from handid.locate.register.offset import CameraOffset
from handid.methods.base import FUSED, Attempt
from handid.methods.default.fusion import SHAPE_SIZE, fused, shape_distance, shape_of, strangers_in
from handid.methods.default.index import CODE_WORDS, PalmIndex, encode
from handid.methods.default.search import CLEAR, Comparison, search
from handid.methods.default.stack import stacked
from handid.methods.verdict import verdict
from handid.palm.compare import SAME_HAND, lines_of
from handid.palm.lines import Lines
from handid.sample import BANDS, Band, Sample

_SHAPE_BYTES = 4 * SHAPE_SIZE
_BAND_CODE = np.dtype([("band", "<u8"), ("words", "<u8", CODE_WORDS)])
# A look's chance is split among its readings: the frame as cut, its other cuts, and the stack of frames.
_MAIN_SHARE = 0.7
_OTHER_SHARE = (1 - _MAIN_SHARE) / (MAX_ALTERNATES + 1)
_ROOM = 1.25  # by which first looks must clear the limits for skin, to spare a palm the second looks

Probe = Mapping[Band, Lines]


class DefaultMethod:
    coder = "lines-6"

    def __init__(self) -> None:
        self._indexes = {band: PalmIndex() for band in BANDS}
        self._shapes: dict[str, np.ndarray] = {}
        self._samples = 0

    @staticmethod
    def read(frame: np.ndarray, band: Band) -> Sample:
        return _coded(read_hand(frame, band))

    @staticmethod
    def add_visible(
        sample: Sample, ir: np.ndarray, visible: np.ndarray, offset: CameraOffset | None
    ) -> Sample:
        return _coded(with_visible(sample, ir, visible, offset))

    def encode(self, sample: Sample) -> bytes:
        bands = [(BANDS.index(band), encode(lines)) for band, lines in lines_of(sample).items()]
        return shape_of(sample).tobytes() + np.array(bands, _BAND_CODE).tobytes()

    def add(self, key: str, codes: Sequence[bytes], adapted: Sequence[bytes] = ()) -> None:
        every = [*codes, *adapted]
        shapes = np.array([np.frombuffer(code, np.float32, SHAPE_SIZE) for code in every])
        palms = np.frombuffer(b"".join(code[_SHAPE_BYTES:] for code in every), _BAND_CODE)
        if (palms["band"] >= len(BANDS)).any():
            raise ValueError("a code names no known band")
        originals = sum(len(code) - _SHAPE_BYTES for code in codes) // _BAND_CODE.itemsize
        for at, (band, words) in enumerate(zip(palms["band"].tolist(), palms["words"], strict=True)):
            self._indexes[BANDS[band]].add(key, words, adapted=at >= originals)
        self._shapes[key] = shapes
        self._samples += len(shapes)

    def remove(self, key: str) -> None:
        self._samples -= len(self._shapes.pop(key))
        for index in self._indexes.values():
            index.remove(key)

    def scores(self, sample: Sample) -> dict[str, dict[str, float]]:
        probe, shape = lines_of(sample), shape_of(sample)
        readings = [probe, *map(lines_of, sample.alternates[:MAX_ALTERNATES])]
        palms: dict[Band, dict[str, float]] = {}
        for band in probe:
            searches = [Comparison(reading[band], self._indexes[band]).scores() for reading in readings]
            palms[band] = {key: max(found[key] for found in searches) for key in searches[0]}
        totals, shapes = {}, {}
        for key, enrolled in self._shapes.items():
            distance = np.nan if np.isnan(shape[0]) else shape_distance(shape, enrolled)
            shared = {band: found[key] for band, found in palms.items() if key in found}
            totals[key] = fused(shared, probe, distance) if shared else 0.0
            shapes[key] = -1.0 if np.isnan(distance) else -distance
        singles = {f"{band} palm": dict.fromkeys(totals, 0.0) | found for band, found in palms.items()}
        return {FUSED: totals, **singles, **({} if sample.outline is None else {"geometry": shapes})}

    def decide(self, sample: Sample, attempt: Attempt) -> Decision:
        refusals = []
        for probe, share in _readings(sample, attempt):
            threshold = strangers_in(probe).threshold(share * attempt.chance / self._samples)
            decision = self._judge(probe, sample, threshold, attempt.people)
            if decision.refusal != Refusal.NO_MATCH:
                return decision
            refusals.append(decision)
        return refusals[0]

    def _judge(self, probe: Probe, sample: Sample, threshold: float, people: Mapping[str, str]) -> Decision:
        bands = {band: Comparison(lines, self._indexes[band]) for band, lines in probe.items()}
        candidates, nearest = _candidates(bands)
        # Every band must match by itself: neither the shape nor the other band can carry a stranger's.
        totals = {
            key: fused(scores, probe, shape_distance(shape_of(sample), self._shapes[key]))
            for key, scores in candidates.items()
            if min(scores.values()) >= SAME_HAND and all(bands[band].is_anchored(key) for band in scores)
        }
        decision = verdict(totals, threshold, people)
        if decision.key is not None and _is_print(bands, decision.key, candidates[decision.key]):
            return replace(decision, key=None, refusal=Refusal.SPOOF)
        return decision if totals else replace(decision, score=nearest)


def _candidates(bands: Mapping[Band, Comparison]) -> tuple[dict[str, dict[Band, float]], float]:
    """Hands that match in some band, with their scores in each; and the best score among the rest."""
    in_step = len(bands) > 1 and bands["ir"].index.keys == bands["visible"].index.keys
    candidates: dict[str, dict[Band, float]] = {}
    nearest = 0.0
    for group in [list(bands)] if in_step else [[band] for band in bands]:
        for key, scores in search([bands[band] for band in group]).items():
            if max(scores) >= SAME_HAND:
                candidates.setdefault(key, {}).update(zip(group, scores, strict=True))
            else:
                nearest = max(nearest, *scores)
    for key, found in candidates.items():
        for band, comparison in bands.items():
            if key in comparison.index.rows:
                found[band] = max(found.get(band, -np.inf), comparison.score(key))
    return candidates, nearest


def _is_print(bands: Mapping[Band, Comparison], key: str, scores: Mapping[Band, float]) -> bool:
    if len(scores) < len(BANDS):
        return False
    crossed = {
        band: Comparison(bands[band].probe, bands[other].index) for band, other in (BANDS, BANDS[::-1])
    }
    straight = {band: bands[band].glance(key) for band in BANDS}
    if min(straight.values()) >= CLEAR and fits_as_skin(
        straight, {band: _ROOM * crossed[band].glance(key) for band in BANDS}
    ):
        return False
    return not fits_as_skin(scores, {band: crossed[band].score(key) for band in BANDS})


def _coded(sample: Sample) -> Sample:
    """Works the line codes out now, outside the gallery's lock. Only a palm that matches needs its shape."""
    lines_of(sample)
    return sample


def _readings(sample: Sample, attempt: Attempt) -> Iterator[tuple[Probe, float]]:
    """What to judge, best first, each with its share of the chance. Later ones are made only when needed."""
    probe = lines_of(sample)
    earlier: list[Probe] = [
        frame for frame in attempt.memory.get("frames", ()) if frame.keys() == probe.keys()
    ]
    attempt.memory["frames"] = [*earlier, probe]
    yield probe, _MAIN_SHARE
    for alternate in sample.alternates[:MAX_ALTERNATES]:
        yield lines_of(alternate), _OTHER_SHARE
    stacks = {band: stacked(lines, [frame[band] for frame in earlier]) for band, lines in probe.items()}
    if any(stacks.values()):
        yield {band: stack or probe[band] for band, stack in stacks.items()}, _OTHER_SHARE
