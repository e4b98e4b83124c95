"""Fingertips, the thumb and which hand it is, once the valleys are known."""

import cmath

import numpy as np
from numba import njit

from handid.imaging.contour import Blob, evenly_spaced, find_blobs
from handid.imaging.frames import reduced
from handid.imaging.plane import NOWHERE, enlarged, in_frame, nearest, to_xy
from handid.locate.landmarks.gaps import Gaps, find_gaps
from handid.locate.landmarks.valleys import Valleys, choose_valleys
from handid.retry import Reason, Retry
from handid.sample import Outline

_THUMB_VALLEY, _THUMB_RANGE = 0.9 + 0.85j, 0.6  # on either side, in hand coordinates
_STEP = 0.025  # between contour points, in L
_CAP = 0.05  # the depth of a fingertip, in L


def outline_of_mask(mask: np.ndarray) -> Outline:
    """The landmarks of a silhouette, nonzero on the hand. Raises Retry if it shows no open hand."""
    small, factor = reduced((mask > 0).view(np.uint8) * np.uint8(255), 640 * 480)
    for blob in find_blobs((small > 127).view(np.uint8)):
        gaps = find_gaps(blob)
        for valleys in choose_valleys(gaps, blob):
            return build_outline(blob, gaps, valleys, factor, (mask.shape[1], mask.shape[0]))
    raise Retry(Reason.NO_HAND)


def build_outline(blob: Blob, gaps: Gaps, valleys: Valleys, factor: float, size: tuple[int, int]) -> Outline:
    """The outline in a frame of `size` that is `factor` times larger than the blob's mask."""
    loop = evenly_spaced(blob.boundary, _STEP * abs(valleys.across))
    local, on_edge = valleys.local(loop), ~in_frame(loop, *blob.mask.shape, 1.0)
    tips = _fingertips(local, on_edge, valleys.local(valleys.points))
    thumb = _thumb(local, on_edge, valleys.local(gaps.bottoms), gaps.directions / valleys.across)
    order = 1 if _thumb_side(valleys, tips, thumb) < 0 else -1
    marks = np.concatenate((valleys.points[::order], valleys.place(tips[::order]), valleys.place(thumb)))
    xy = to_xy(enlarged(marks, factor))
    return Outline(to_xy(enlarged(loop, factor)), xy[:3], xy[3:7], xy[7:], size)


def has_four_fingers(blob: Blob, valleys: Valleys) -> bool:
    """Whether the region's boundary runs round four separate fingers of a natural length."""
    loop = valleys.local(evenly_spaced(blob.boundary, _STEP * abs(valleys.across)))
    tips = _fingertips(loop, np.zeros(len(loop), bool), valleys.local(valleys.points))
    return bool((np.abs(tips - (-0.72, -0.25, 0.25, 0.72)) > 1.0).all())


@njit(cache=True, nogil=True)
def _fingertips(loop: np.ndarray, on_edge: np.ndarray, valleys: np.ndarray) -> np.ndarray:
    """Four tips, left to right. A finger has none unless the contour parts it from its neighbours."""
    marks = [nearest(loop, valley) for valley in valleys]
    reached = [abs(loop[marks[n]] - valleys[n]) < 0.2 for n in range(3)]
    longest, tips = round(2.6 / _STEP), np.full(4, NOWHERE)
    if reached[0]:
        tips[0] = _tip(loop, on_edge, marks[0], -longest, valleys[0] - 0.22)
    for n in range(2):
        length = (marks[n + 1] - marks[n]) % len(loop)
        if reached[n] and reached[n + 1] and length < 2.4 * longest:
            root = (valleys[n] + valleys[n + 1]) / 2
            tips[n + 1] = _tip(loop, on_edge, marks[n], length + 1, root)
    if reached[2]:
        tips[3] = _tip(loop, on_edge, marks[2], longest, valleys[2] + 0.22)
    return tips


@njit(cache=True, nogil=True)
def _tip(loop: np.ndarray, on_edge: np.ndarray, first: int, count: int, root: complex) -> complex:
    """The middle of the cap that is farthest from a finger's root. A negative `count` goes backward."""
    span = range(first, first + count, 1 if count > 0 else -1)
    reach = np.empty(len(span))
    for n, at in enumerate(span):
        away = loop[at % len(loop)] - root
        reach[n] = np.sqrt(away.real**2 + away.imag**2)
    farthest, toward = reach.max(), 0j
    if not 0.6 < farthest < 2.6 or reach[-1] > farthest - _CAP:
        return NOWHERE
    for n, at in enumerate(span):
        if reach[n] > farthest - _CAP:
            if on_edge[at % len(loop)]:
                return NOWHERE
            toward += loop[at % len(loop)] - root
    return root + toward * (farthest / max(abs(toward), 1e-12))


def _thumb(loop: np.ndarray, on_edge: np.ndarray, notches: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """The thumb's tip and valley. Its notch lies beside the palm and opens forward or outward."""
    least, valley = _THUMB_RANGE, None
    for notch, direction in zip(notches.tolist(), directions.tolist(), strict=True):
        misfit = abs(complex(abs(notch.real), notch.imag) - _THUMB_VALLEY)
        opens = abs(cmath.phase(direction / complex(0.6 if notch.real > 0 else -0.6, -0.8))) <= 0.9
        if misfit < least and opens and abs(notch.real) >= 0.5:
            least, valley = misfit, notch
    if valley is None:
        return np.full(2, NOWHERE)
    outward = 1 if valley.real > 0 else -1
    root = valley + 0.35j - 0.1 * outward
    return np.array([_tip(loop, on_edge, nearest(loop, valley), outward * round(2.0 / _STEP), root), valley])


def _thumb_side(valleys: Valleys, tips: np.ndarray, thumb: np.ndarray) -> float:
    """Votes for the thumb being on the right, with the fingers up; negative for the left."""
    # The little finger's valley lies nearer the wrist, so the fingers seem to lean toward the thumb.
    votes = cmath.phase(sum(valleys.directions.tolist()) * 1j / valleys.across) / 0.1
    left, _, _, right = tips.tolist()
    if cmath.isfinite(thumb[1]):
        votes += 3 if thumb[1].real > 0 else -3
    if cmath.isfinite(left + right):
        votes += min(max((abs(right - 0.72) - abs(left + 0.72)) / 0.1, -2), 2)
    return votes
