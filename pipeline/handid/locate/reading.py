"""From frames to a sample."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

import cv2
import numpy as np

from handid.imaging.frames import Pyramid
from handid.locate.crop.pixels import crop_palm
from handid.locate.crop.quality import check_palm, check_size
from handid.locate.locators.base import Locator, Placing
from handid.locate.locators.combined import installed_locator
from handid.locate.locators.diagnosis import off_frame
from handid.locate.register.alignment import register
from handid.locate.register.offset import CameraOffset
from handid.retry import Reason, Retry
from handid.sample import CROP_PX_PER_L, Band, Outline, Palm, Sample

Reading = TypeVar("Reading")


def read_hand(frame: np.ndarray, band: Band, locator: Locator | None = None) -> Sample:
    """Find the hand in a uint8 frame, grey or BGR, and crop its palm. Raises Retry."""

    def cut(sighting: Placing) -> Sample:
        palm = checked_palm(frame, sighting.to_frame, sighting.outline.contour, band)
        return Sample({band: palm}, sighting.outline)

    return _with_alternates(cut, (locator or installed_locator()).locate(Pyramid(frame)))


def with_visible(sample: Sample, ir: np.ndarray, visible: np.ndarray, offset: CameraOffset | None) -> Sample:
    """The sample that `ir` gave, with the same palm cut from the visible frame. Raises Retry."""
    assert sample.outline is not None
    to_visible = register(ir, visible, sample.outline, offset)
    contour = cv2.transform(sample.outline.contour[None], to_visible)[0]

    def in_both_bands(reading: Sample) -> Sample:
        to_frame = to_visible @ np.vstack((reading.palms["ir"].to_frame, (0, 0, 1)))
        palm = checked_palm(visible, to_frame, contour, "visible")
        return Sample({**reading.palms, "visible": palm}, reading.outline)

    return _with_alternates(in_both_bands, (sample, *sample.alternates))


def read_outline(frame: np.ndarray) -> Outline:
    """The hand's outline in an (H, W) grey or (H, W, 3) BGR uint8 frame, in px, whatever the palm's state.

    Raises Retry, whose reason is NO_HAND only if nothing in the frame looks like an open hand.

    >>> from handid import read_outline
    >>> from handid.synthetic import Hand, render
    >>> read_outline(render(Hand(1)).ir).valleys.shape
    (3, 2)
    """
    return installed_locator().locate(Pyramid(frame))[0].outline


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
