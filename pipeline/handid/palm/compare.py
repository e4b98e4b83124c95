"""One palm against another."""

import numpy as np

from handid.palm.elastic import TERMS, as_template, first_looks, second_look
from handid.palm.lines import CELLS, Lines
from handid.sample import Band, Sample, once_each

# Two palms that score this are the same hand, but for about one stranger in 10,000.
SAME_HAND = 4.2


def _pose(width: float = 0.0, length: float = 0.0, lean: float = 0.0) -> np.ndarray:
    """A warp that stretches or shears the palm about the finger valleys, which place the crop."""
    warp = np.zeros((TERMS, 2))
    warp[1, 0] = width * CELLS
    warp[2] = lean * CELLS, length * CELLS
    warp[0] = 0.7 * warp[2]
    return warp


AS_CUT = np.array([_pose()])
# A tilted or cupped palm, a bent wrist, and fingers spread more or less than at enrolment.
POSES = np.array(
    [
        _pose(),
        _pose(length=0.18),
        _pose(length=-0.15),
        _pose(lean=0.17),
        _pose(lean=-0.17),
        _pose(width=0.15, length=0.15),
        _pose(width=-0.13, length=-0.13),
    ]
)
_lines = once_each(Lines.of_palm)


def lines_of(sample: Sample) -> dict[Band, Lines]:
    """A sample's line codes, worked out once."""
    return {band: _lines(palm) for band, palm in sample.palms.items()}


def compare(probe: Lines, template: np.ndarray, poses: np.ndarray = POSES) -> tuple[float, np.ndarray]:
    """The score from the best of these poses, and the warp from template to probe."""
    start = first_looks(probe.code, poses, template[None]).argmax() if len(poses) > 1 else 0
    return second_look(probe.code, poses[start], template)


def likeness(one: Lines, other: Lines, poses: np.ndarray = POSES) -> float:
    return compare(one, as_template(other.code), poses)[0]
