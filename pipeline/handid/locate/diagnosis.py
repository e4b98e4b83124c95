"""What to tell a person when a frame gave no valleys.

Advice needs evidence of a hand. A face, a fist or a passer-by has no clear gap between fingers.
"""

import numpy as np

from handid.locate.contour import Blob
from handid.locate.gaps import Gaps
from handid.locate.plane import look_up
from handid.locate.search import Search
from handid.locate.webs import CLEAR_WEB, find_web
from handid.retry import Reason

_PLAIN_REGIONS = 6  # later masks carve gaps into anything
_FILLS_THE_VIEW = 0.36  # palm radius, as a share of the frame's shorter side
_COMPASS = np.exp(2j * np.pi * np.arange(24) / 24)


def why_no_valleys(search: Search) -> Reason:
    for blob, gaps in search.regions[:_PLAIN_REGIONS]:
        clear = _clear_gaps(search.log, blob, gaps)
        if not clear:
            continue
        if _cut_by_frame(blob):
            return off_frame(blob.radius, blob.mask.shape)
        if _fingers_together(blob):
            return Reason.SPREAD_FINGERS
    return Reason.NO_HAND


def off_frame(palm_radius: float, shape: tuple[int, ...]) -> Reason:
    """The advice for a palm that runs out of the frame."""
    return Reason.FARTHER if palm_radius > _FILLS_THE_VIEW * min(shape[:2]) else Reason.CENTRE


def _clear_gaps(log: np.ndarray, blob: Blob, gaps: Gaps) -> int:
    """How many notches beside the palm have walls like a finger's or a thumb's."""
    near = (np.abs(gaps.bottoms - blob.centre) < 1.7 * blob.radius) & (gaps.openings < np.radians(100))
    webs = zip(gaps.bottoms[near], gaps.directions[near], strict=True)
    return sum(find_web(log, *web, blob.radius).clarity > 0.6 * CLEAR_WEB for web in webs)


def _cut_by_frame(blob: Blob) -> bool:
    return not look_up(blob.mask, blob.centre + 1.5 * blob.radius * _COMPASS)[1].all()


def _fingers_together(blob: Blob) -> bool:
    return True
