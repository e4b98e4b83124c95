"""From frames to a sample."""

from __future__ import annotations

import cmath
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import cv2
import numpy as np

from handid.geometry.edges import sharpened
from handid.locate.crop import crop_palm
from handid.locate.diagnosis import off_frame, why_no_valleys
from handid.locate.outline import build_outline
from handid.locate.placement import crop_transform
from handid.locate.plane import enlarged
from handid.locate.quality import check_palm, check_size
from handid.locate.registration import register
from handid.locate.search import Finding, Search, search_frame
from handid.retry import Reason, Retry
from handid.sample import CROP_PX_PER_L, Band, Outline, Palm, Sample

if TYPE_CHECKING:
    from handid.locate.offset import CameraOffset

MAX_ALTERNATES = 2
_SAME_FRAME = np.eye(2, 3)


def read_hand(
    ir: np.ndarray | None, visible: np.ndarray | None, offset: CameraOffset | None = None
) -> Sample:
    """Find the hand and crop its palm in each band. The infrared frame gives the outline if there is one.

    Frames are uint8, infrared grey and visible grey or BGR. Raises Retry.
    """
    given: dict[Band, np.ndarray | None] = {"ir": ir, "visible": visible}
    frames = {band: frame for band, frame in given.items() if frame is not None}
    frame = next(iter(frames.values()))
    search = _search(frame)
    best, *others = _distinct(search.findings)
    outline = _outline(search, best, frame)
    to_frame = _crop_transform(search, best, frame)
    check_size(to_frame)
    to_band = dict.fromkeys(frames, _SAME_FRAME)
    if ir is not None and visible is not None:
        to_band["visible"] = register(ir, visible, outline, offset)
    sample = _cut(frames, to_band, outline, to_frame)
    alternates = []
    for other in others:
        try:
            alternates.append(
                _cut(frames, to_band, _outline(search, other, frame), _crop_transform(search, other, frame))
            )
        except Retry:
            continue
    return replace(sample, alternates=tuple(alternates), features={"doubt": search.doubt})


def read_outline(frame: np.ndarray) -> Outline:
    """The hand's outline alone, whatever the state of the palm. Raises Retry."""
    search = _search(frame)
    return _outline(search, search.findings[0], frame)


def _search(frame: np.ndarray) -> Search:
    search = search_frame(frame)
    if not search.findings:
        raise Retry(why_no_valleys(search))
    return search


def _outline(search: Search, finding: Finding, frame: np.ndarray) -> Outline:
    size = frame.shape[1], frame.shape[0]
    return sharpened(build_outline(finding.blob, finding.gaps, finding.valleys, search.factor, size), frame)


def _crop_transform(search: Search, finding: Finding, frame: np.ndarray) -> np.ndarray:
    left, _, right = enlarged(finding.valleys.points, search.factor)
    return crop_transform(frame, left, right)


def _distinct(findings: list[Finding]) -> list[Finding]:
    """The likeliest readings that differ by more than the matcher absorbs."""
    kept: list[Finding] = []
    for finding in findings:
        valleys = finding.valleys
        if len(kept) <= MAX_ALTERNATES and all(
            abs(cmath.log(valleys.across / other.valleys.across)) > 0.06
            or abs(valleys.origin - other.valleys.origin) > 0.15 * abs(valleys.across)
            for other in kept
        ):
            kept.append(finding)
    return kept


def _cut(
    frames: Mapping[Band, np.ndarray],
    to_band: Mapping[Band, np.ndarray],
    outline: Outline,
    to_frame: np.ndarray,
) -> Sample:
    palms = {}
    for band, frame in frames.items():
        contour = cv2.transform(outline.contour[None], to_band[band])[0]
        palms[band] = checked_palm(frame, to_band[band] @ np.vstack((to_frame, (0, 0, 1))), contour, band)
    return Sample(palms, outline)


def checked_palm(frame: np.ndarray, to_frame: np.ndarray, contour: np.ndarray, band: Band) -> Palm:
    """One band's crop, if it is good enough to match. Raises Retry."""
    check_size(to_frame)
    palm = crop_palm(frame, to_frame, contour)
    try:
        check_palm(palm, band)
    except Retry as retry:
        if retry.reason is Reason.CENTRE:
            raise Retry(off_frame(np.hypot(*to_frame[:, 0]) * CROP_PX_PER_L, frame.shape)) from None
        raise
    return palm
