"""From frames to a sample."""

from __future__ import annotations

import cmath
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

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
Reading = TypeVar("Reading")


def read_hand(
    ir: np.ndarray | None, visible: np.ndarray | None, offset: CameraOffset | None = None
) -> Sample:
    """Find the hand and crop its palm in each band. The infrared frame gives the outline if there is one.

    Frames are uint8, infrared grey and visible grey or BGR. Raises Retry.
    """
    band: Band = "visible" if ir is None else "ir"
    frame = visible if ir is None else ir
    if frame is None:
        raise ValueError("no image: give ir, visible or both")
    search = _search(frame)

    def in_one_band(finding: Finding) -> Sample:
        outline = _outline(search, finding, frame)
        left, _, right = enlarged(finding.valleys.points, search.factor)
        palm = checked_palm(frame, crop_transform(frame, left, right), outline.contour, band)
        return Sample({band: palm}, outline)

    sample = _with_alternates(in_one_band, _distinct(search.findings))
    if ir is None or visible is None:
        return sample
    assert sample.outline is not None
    to_visible = register(ir, visible, sample.outline, offset)
    contour = cv2.transform(sample.outline.contour[None], to_visible)[0]

    def in_both_bands(reading: Sample) -> Sample:
        to_frame = to_visible @ np.vstack((reading.palms["ir"].to_frame, (0, 0, 1)))
        palm = checked_palm(visible, to_frame, contour, "visible")
        return Sample({**reading.palms, "visible": palm}, reading.outline)

    return _with_alternates(in_both_bands, (sample, *sample.alternates))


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


def _with_alternates(cut: Callable[[Reading], Sample], readings: Sequence[Reading]) -> Sample:
    """The first reading must be usable. The others are dropped if they are not."""
    sample, alternates = cut(readings[0]), []
    for reading in readings[1:]:
        with suppress(Retry):
            alternates.append(cut(reading))
    return replace(sample, alternates=tuple(alternates))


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
