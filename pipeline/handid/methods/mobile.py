"""De Santos Sierra et al.'s method for phone photos: finger widths alone, by nearest neighbours."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from handid.decision import Decision, Refusal
from handid.geometry.cohort import cohort
from handid.geometry.descriptors import BANDS_PER_FINGER, width_profile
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
DISTANCE_LIMIT = 0.95

_UNLIKE = 10.0  # added between a left and a right hand, and the distance where there is no shape
_SHAPE_NOISE = 0.003
_CODE = np.dtype([("right_handed", "?"), ("descriptor", "<f4", 4 * BANDS_PER_FINGER)])


class MobileMethod:
    """Its samples hold no palm, so no method that runs a door can match them."""

    coder = "mobile-1"

    def __init__(self) -> None:
        self._hands: dict[str, np.ndarray] = {}  # each measured sample, as a _CODE
        self._space: ShapeSpace | None = None  # fitted when first needed after a change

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
        return np.array((fingers.right_handed, _descriptor(fingers)), _CODE).tobytes() if fingers else b""

    def add(self, key: str, codes: Sequence[bytes]) -> None:
        self._hands[key], self._space = np.frombuffer(b"".join(codes), _CODE), None

    def remove(self, key: str) -> None:
        del self._hands[key]
        self._space = None

    def scores(self, sample: Sample) -> dict[str, dict[str, float]]:
        """Minus the distance to each hand's nearest sample."""
        nearest = dict.fromkeys(self._hands, _UNLIKE)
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
        hands = {key: codes["descriptor"].astype(float) for key, codes in self._hands.items() if len(codes)}
        if not fingers or not hands:
            return np.empty(0), []
        if self._space is None:
            others = np.array([[_descriptor(pose) for pose in poses] for poses in cohort()])
            self._space = ShapeSpace.fit(hands, others, _SHAPE_NOISE)
        owners = [key for key in self._space.rows for _ in hands[key]]
        sides = np.concatenate([self._hands[key]["right_handed"] for key in self._space.rows])
        squares = squared_distances(_descriptor(fingers)[None] @ self._space.whitening, self._space.points)[0]
        return np.sqrt(squares) + _UNLIKE * (sides != fingers.right_handed), owners


def _descriptor(fingers: Fingers) -> np.ndarray:
    return width_profile(fingers).ravel()


def _whole_fingers(sample: Sample) -> Fingers | None:
    fingers = measure_fingers(sample.outline) if sample.outline else None
    return fingers if fingers and fingers.complete else None
