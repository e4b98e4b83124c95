"""Keeps only the light that answered the LEDs. Pixels are gamma-encoded, so sums are made in linear light."""

from typing import Any

import cv2
import numpy as np

from handid.retry import Reason, Retry
from palmlock.hardware.camera import Frame

GAMMA = 2.2
CLIPPED = 254
NOISE = 3.0  # levels by which smoothed frames of one scene may differ
_MOVED = 10  # levels between the two unlit frames that mean another surface is there
_NEGLIGIBLE = 0.18  # in levels; 2% of the light
_MOST_MOVED = 0.4  # of the answering area
_MOST_DARKENED = 0.03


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

    Where the two unlit frames agree, their mean is taken away. Along the edge of a moving hand they do
    not: one shows the hand and the other the background. There the lit pixel is background if it equals
    either, and otherwise loses the value that is more like the rest of the unlit hand.
    """
    first, last = (_image_like(lit, frame) for frame in (before, after))
    smooth, smooth_first, smooth_last = (cv2.blur(image, (5, 5)) for image in (lit.image, first, last))
    over_first, over_last = (
        cv2.subtract(smooth, other, dtype=cv2.CV_16S) for other in (smooth_first, smooth_last)
    )
    steady = cv2.absdiff(smooth_first, smooth_last) <= _MOVED
    core = steady & (np.minimum(over_first, over_last) > NOISE)
    if not core.any():
        return np.zeros_like(lit.image)

    ambient = cv2.addWeighted(first, 0.5, last, 0.5, 0)
    unlit_hand = median(ambient[core])
    edge = ~steady & (np.minimum(np.abs(over_first), np.abs(over_last)) > NOISE)
    first_is_hand = np.abs(smooth_first[edge] - unlit_hand) < np.abs(smooth_last[edge] - unlit_hand)
    ambient[edge] = np.where(first_is_hand, first[edge], last[edge])

    # Light cannot darken anything: there the hand passed over background that both unlit frames show.
    darkened = np.maximum(over_first, over_last) < -_MOVED
    near = cv2.dilate(core.view(np.uint8), np.ones((21, 21), np.uint8)).view(bool)
    area = np.count_nonzero(core)
    if area > 0.02 * core.size and (
        np.count_nonzero(edge & near) > _MOST_MOVED * area
        or np.count_nonzero(darkened & near) > _MOST_DARKENED * area
    ):
        raise Retry(Reason.HOLD_STILL)

    return _remains(lit.image, ambient, core | edge)


def subtract_roughly(lit: Frame, unlit: Frame) -> np.ndarray:
    """With one unlit frame, a moving hand's edge is not right."""
    ambient = _image_like(lit, unlit)
    return _remains(lit.image, ambient, cv2.blur(cv2.subtract(lit.image, ambient), (5, 5)) > NOISE)


def _remains(lit: np.ndarray, ambient: np.ndarray, answered: np.ndarray) -> np.ndarray:
    # Opening drops the specks where noise passed for an answer.
    answered = cv2.morphologyEx(answered.view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    return _DIFFERENCE.take(lit.astype(np.uint16) << 8 | ambient) * answered


def _exposed_like(lit: Frame, unlit: Frame) -> np.ndarray:
    if lit.dose == unlit.dose:
        return unlit.thumbnail
    return np.where(unlit.thumbnail >= CLIPPED, 255, unlit.thumbnail * (lit.dose / unlit.dose) ** (1 / GAMMA))


def _image_like(lit: Frame, unlit: Frame) -> np.ndarray:
    if lit.dose == unlit.dose:
        return unlit.image
    scaled = cv2.convertScaleAbs(unlit.image, alpha=(lit.dose / unlit.dose) ** (1 / GAMMA))
    return np.where(unlit.image >= CLIPPED, np.uint8(255), scaled)
