"""Measures how a rig's two cameras sit relative to each other."""

from collections.abc import Iterable

import numpy as np

from handid.locate.register.alignment import SURE, EdgeSearch
from handid.locate.register.offset import CameraOffset, frame_centre
from handid.retry import Retry
from handid.sample import Outline

_FEWEST_PAIRS = 3
_ALL_TURNS = np.radians(np.arange(0, 360, 10)).tolist()


def measure_offset(pairs: Iterable[tuple[np.ndarray, np.ndarray, Outline]]) -> CameraOffset:
    """The offset from (infrared, visible, infrared outline) of an open hand at several distances.

    Frames are (H, W) grey or (H, W, 3) BGR uint8. The cameras may be mounted at any angle to each other.
    Raises ValueError if too few pairs agree.

    >>> from handid import measure_offset, read_outline
    >>> from handid.synthetic import Hand, Pose, render
    >>> pairs = [render(Hand(1), Pose(distance=mm)) for mm in (250, 300, 350)]
    >>> offset = measure_offset((pair.ir, pair.visible, read_outline(pair.ir)) for pair in pairs)
    >>> round(offset.scale, 1), round(offset.rotation)
    (1.0, 0)
    """
    sightings = [_sighting(*pair) for pair in pairs]
    found = np.array([sighting for sighting in sightings if sighting is not None]).reshape(-1, 4)
    alike = np.abs(found[:, :1] / found[:, 0] - 1) < 0.06
    agreeing = found[alike[alike.sum(axis=1).argmax()]] if len(found) else found
    if len(agreeing) < max(_FEWEST_PAIRS, len(sightings) / 2):
        raise ValueError(
            f"both cameras saw the same hand in only {len(agreeing)} of {len(sightings)} captures: "
            "hold an open hand still in view of both, and check the visible camera's light and focus"
        )
    zooms, ir_places, visible_places, nearness = agreeing.T
    zoom = zooms.mean()
    # With all pairs at one distance, shift and parallax cannot be told apart: the last row favours parallax.
    design = np.vstack([np.column_stack([np.ones(len(nearness)), nearness]), (0.02, 0)])
    shift, parallax = np.linalg.lstsq(design, np.append(visible_places - zoom * ir_places, 0), rcond=None)[0]
    values = abs(zoom), np.degrees(np.angle(zoom)), shift.real, shift.imag, parallax.real, parallax.imag
    return CameraOffset(*(round(float(value), 4) for value in values))


def _sighting(
    ir: np.ndarray, visible: np.ndarray, outline: Outline
) -> tuple[complex, complex, complex, float] | None:
    """The zoom, the hand's place in each frame and its L, all in frame widths."""
    try:
        search = EdgeSearch(ir, visible, outline)
    except Retry:
        return None
    best = search.any_lens(_ALL_TURNS)
    if best.support < SURE:
        return None
    rim, ir_size, size = search.rim, outline.frame_size, visible.shape[1::-1]
    zoom, centre = np.polyfit(rim.points - rim.centre, best.points, 1)
    return (
        zoom * ir_size[0] / size[0],
        (rim.centre - frame_centre(ir_size)) / ir_size[0],
        (centre - frame_centre(size)) / size[0],
        rim.unit / ir_size[0],
    )
