"""De Santos Sierra et al.'s method for phone photos: finger widths alone, by nearest neighbours."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from handid.decision import Decision, Refusal
from handid.geometry.descriptors import width_profile
from handid.geometry.edges import sharpened
from handid.geometry.fingers import Fingers, measure_fingers
from handid.geometry.neighbours import vote
from handid.geometry.separation import outline_by_opening
from handid.geometry.space import ShapeSpace, squared_distances
from handid.locate.aggregation import segment_by_aggregation
from handid.methods.base import FUSED, Attempt
from handid.retry import Reason, Retry
from handid.sample import Sample

if TYPE_CHECKING:
    from handid.locate.offset import CameraOffset

# The distance at which about one comparison in 1,000 with a stranger's hand passes, as in the paper.
DISTANCE_LIMIT = 1.0

_UNLIKE = 10.0  # added between a left and a right hand, and the distance where there is no shape
_SHAPE_NOISE = 0.003


class MobileMethod:
    """Its samples hold no palm, so no method that runs a door can match them."""

    coder = "mobile-1"

    def __init__(self) -> None:
        self._shapes = ShapeSpace(_descriptor, _SHAPE_NOISE)
        self._right_handed: dict[str, list[bool]] = {}  # of each measured sample

    @staticmethod
    def extract(
        ir: np.ndarray | None, visible: np.ndarray | None, offset: "CameraOffset | None" = None
    ) -> Sample:
        frame = ir if visible is None else visible
        assert frame is not None
        outline = sharpened(outline_by_opening(segment_by_aggregation(frame)), frame)
        if not measure_fingers(outline).complete:
            margin = np.minimum(outline.tips, outline.frame_size - outline.tips).min()
            raise Retry(Reason.CENTRE if margin < 0.02 * max(outline.frame_size) else Reason.SPREAD_FINGERS)
        return Sample({}, outline)

    def encode(self, sample: Sample) -> bytes:
        """Empty for a sample that does not show all four fingers."""
        fingers = _whole_fingers(sample)
        return (
            bytes([fingers.right_handed]) + _descriptor(fingers).astype("<f4").tobytes() if fingers else b""
        )

    def add(self, key: str, codes: Sequence[bytes]) -> None:
        self._shapes.add(key, [np.frombuffer(code[1:], "<f4") for code in codes if code])
        self._right_handed[key] = [bool(code[0]) for code in codes if code]

    def remove(self, key: str) -> None:
        self._shapes.remove(key)
        del self._right_handed[key]

    def scores(self, sample: Sample) -> dict[str, dict[str, float]]:
        """Minus the distance to each hand's nearest sample."""
        nearest = dict.fromkeys(self._right_handed, _UNLIKE)
        distances, owners = self._distances(sample)
        for distance, key in zip(distances.tolist(), owners, strict=True):
            nearest[key] = min(nearest[key], distance)
        return {FUSED: {key: -distance for key, distance in nearest.items()}}

    def decide(self, sample: Sample, attempt: Attempt) -> Decision:
        """Shape cannot reach a door's chance, so the limit is a fixed distance."""
        distances, owners = self._distances(sample)
        key = vote(distances, owners, DISTANCE_LIMIT)
        nearest = min(
            (d for d, owner in zip(distances, owners, strict=True) if key in (None, owner)), default=_UNLIKE
        )
        return Decision(key, Refusal.NO_MATCH if key is None else None, -float(nearest), -DISTANCE_LIMIT)

    def _distances(self, sample: Sample) -> tuple[np.ndarray, list[str]]:
        """To every enrolled sample, and whose each is."""
        fingers = _whole_fingers(sample)
        if not fingers or not self._shapes:
            return np.empty(0), []
        layout = self._shapes.layout
        owners = [key for key in layout.rows for _ in self._right_handed[key]]
        sides = np.array([side for key in layout.rows for side in self._right_handed[key]])
        squares = squared_distances(_descriptor(fingers)[None] @ layout.whitening, layout.points)[0]
        return np.sqrt(squares) + _UNLIKE * (sides != fingers.right_handed), owners


def _descriptor(fingers: Fingers) -> np.ndarray:
    return width_profile(fingers).ravel()


def _whole_fingers(sample: Sample) -> Fingers | None:
    fingers = measure_fingers(sample.outline) if sample.outline else None
    return fingers if fingers and fingers.complete else None
