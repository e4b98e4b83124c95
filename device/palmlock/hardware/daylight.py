"""Keeps only the light that answered the LEDs. Pixels are gamma-encoded, so sums are made in linear light."""

from typing import Any

import cv2
import numpy as np

from handid.retry import Reason, Retry
from palmlock.hardware.camera import Frame
from palmlock.hardware.motion import CHANGED, hand_shift

GAMMA = 2.2
CLIPPED = 254
NOISE = 3.0  # levels by which smoothed frames of one scene may differ
_NEGLIGIBLE = 0.18  # in levels; 2% of the light
_STILL = 0.002  # the share of a frame that may change while the hand counts as still


def to_light(levels: Any) -> Any:
    return (levels / 255) ** GAMMA


def to_levels(light: Any) -> Any:
    return 255 * np.maximum(light, 0) ** (1 / GAMMA)


_LIGHT = to_light(np.arange(256, dtype=np.float32))
# _DIFFERENCE[lit * 256 + unlit] is the level of the light that remains.
_DIFFERENCE = np.rint(to_levels(_LIGHT[:, None] - _LIGHT)).astype(np.uint8)
_DIFFERENCE[CLIPPED:] = 255  # how much is unknown, so it stays marked as clipped
_DIFFERENCE = _DIFFERENCE.ravel()


def answer(lit: Frame, unlit: Frame) -> np.ndarray:
    """A thumbnail of the light that the LEDs added; 1 would fill the range at the preset exposure."""
    ambient = _exposed_like(lit, unlit)
    added = to_light(lit.thumbnail) - to_light(ambient)
    return np.where(lit.thumbnail - ambient > NOISE, added / lit.dose, 0)


def glow(lit: Frame, unlit: Frame) -> float | None:
    """The level to which the LEDs raise the dark parts of the scene; None if daylight hides it."""
    dark = unlit.thumbnail < 10
    if np.count_nonzero(dark) < dark.size // 4 or not 0.9 < lit.dose / unlit.dose < 1.1 or lit.dose < 0.9:
        return None
    return float(
        to_levels(median(to_light(lit.thumbnail[dark]) - to_light(unlit.thumbnail[dark])) / lit.dose)
    )


def matters(lit: Frame, unlit: Frame) -> bool:
    """Whether there is enough other light to be worth subtracting."""
    return bool(_exposed_like(lit, unlit).max() > _NEGLIGIBLE * lit.thumbnail.max())


def median(values: np.ndarray) -> float:
    """np.median costs several times as much on a thumbnail, and the idle watch is counted in microseconds."""
    return float(np.partition(values, values.size // 2, axis=None)[values.size // 2])


def subtract(lit: Frame, before: Frame, after: Frame) -> np.ndarray:
    """The lit frame without the light of the unlit frames on either side of it.

    A hand that moved is slid, in both unlit frames, to where it is in the lit one. The background does
    not slide with it, and is known by being the same lit and unlit. Raises Retry if no slide fits.
    """
    unlit = [_image_like(lit, frame) for frame in (before, after)]
    smooth, first, last = (_smoothed(image) for image in (lit.image, *unlit))
    answered = _solid(cv2.subtract(smooth, cv2.max(first, last)) > NOISE)
    near = cv2.dilate(answered, np.ones((31, 31), np.uint8)).view(bool)
    changed = near & (cv2.absdiff(first, last) > CHANGED)
    if np.count_nonzero(changed) > _STILL * changed.size:
        shift = hand_shift(first, last, changed)
        if shift is None:
            raise Retry(Reason.HOLD_STILL)
        share = (lit.readout - before.readout) / (after.readout - before.readout)
        unlit = [_slid(unlit[0], shift * share), _slid(unlit[1], shift * (share - 1))]
        same_as_first, same_as_last = (cv2.absdiff(smooth, image) <= NOISE for image in (first, last))
        first, last = map(_smoothed, unlit)
        slid_apart = cv2.absdiff(first, last) > CHANGED
        background = (same_as_first & same_as_last) | ((same_as_first | same_as_last) & slid_apart)
        answered = _solid((cv2.subtract(smooth, cv2.max(first, last)) > NOISE) & ~background)
    return _remains(lit.image, cv2.addWeighted(unlit[0], 0.5, unlit[1], 0.5, 0)) * answered


def subtract_roughly(lit: Frame, unlit: Frame) -> np.ndarray:
    """With one unlit frame, a moving hand's edge is not right."""
    ambient = _image_like(lit, unlit)
    answered = _solid(cv2.subtract(_smoothed(lit.image), _smoothed(ambient)) > NOISE)
    return _remains(lit.image, ambient) * answered


def _remains(lit: np.ndarray, ambient: np.ndarray) -> np.ndarray:
    return _DIFFERENCE.take(lit.astype(np.uint16) << 8 | ambient)


def _smoothed(image: np.ndarray) -> np.ndarray:
    return cv2.blur(image, (5, 5))


def _solid(mask: np.ndarray) -> np.ndarray:
    """As 0 and 1, without the specks where noise passed for an answer, or the pinholes where it hid one."""
    square = np.ones((5, 5), np.uint8)
    return cv2.morphologyEx(
        cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, square), cv2.MORPH_CLOSE, square[:3, :3]
    )


def _slid(image: np.ndarray, shift: np.ndarray) -> np.ndarray:
    return cv2.warpAffine(
        image, np.column_stack([np.eye(2), shift]), image.shape[::-1], borderMode=cv2.BORDER_REPLICATE
    )


def _exposed_like(lit: Frame, unlit: Frame) -> np.ndarray:
    if lit.dose == unlit.dose:
        return unlit.thumbnail
    return np.where(unlit.thumbnail >= CLIPPED, 255, unlit.thumbnail * (lit.dose / unlit.dose) ** (1 / GAMMA))


def _image_like(lit: Frame, unlit: Frame) -> np.ndarray:
    if lit.dose == unlit.dose:
        return unlit.image
    scaled = cv2.convertScaleAbs(unlit.image, alpha=(lit.dose / unlit.dose) ** (1 / GAMMA))
    return np.where(unlit.image >= CLIPPED, np.uint8(255), scaled)
