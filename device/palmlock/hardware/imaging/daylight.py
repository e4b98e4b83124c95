"""Keeps only the light that answered the LEDs."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from handid.retry import Reason, Retry
from palmlock.hardware.frames import THUMBNAIL, Frame, quantile, widened
from palmlock.hardware.imaging.motion import CHANGED, hand_shift
from palmlock.hardware.tone import CLIPPED

NOISE = 3.0  # levels by which smoothed frames of one scene may differ
FAINTEST_GLOW = 3.0  # levels; less cannot be told from a flickering street lamp
NEAR = 0.012  # of the range at the preset exposure, where a palm in place answers with about 0.25
SMALLEST_HAND = THUMBNAIL[0] * THUMBNAIL[1] // 40  # cells; raindrops and insects are smaller
_MOST_HAZE = 0.04  # a dirty window or a far wall adds up to this much everywhere, and is not near
_DARK = 8  # the level below which a glow can be measured
_NEGLIGIBLE = 0.02  # of the LEDs' light
_BRIGHTEST = 0.35  # of the range
_STILL = 0.002  # the share of a frame that may change while the hand counts as still


@dataclass(frozen=True, eq=False)
class Pulse:
    """A lit frame and an unlit one, or in daylight two, as a rule on either side. Arrays are thumbnails."""

    lit: Frame
    before: Frame
    after: Frame | None = None

    @cached_property
    def ambient(self) -> np.ndarray:
        """The other light. What moves in the sun differs between two frames, but not on both sides."""
        unlit = (frame for frame in (self.before, self.after) if frame)
        lights = [np.where(frame.thumbnail >= CLIPPED, np.inf, frame.light) for frame in unlit]
        return np.minimum(np.maximum(lights[0], lights[-1]), 1 / self.lit.dose)

    @cached_property
    def answer(self) -> np.ndarray:
        """The light that the LEDs surely added, on the scale of Frame.light."""
        lit = self.lit
        above_noise = lit.thumbnail - lit.tone.to_levels(self.ambient * lit.dose) > NOISE
        return np.where(above_noise, lit.light - self.ambient, 0) / lit.led_share

    @cached_property
    def most(self) -> np.ndarray:
        """The most that they can have added, which is unbounded where the frame is clipped."""
        lit = self.lit
        added = lit.tone.to_light(lit.thumbnail + NOISE) / lit.dose - self.ambient
        return np.where(lit.thumbnail >= CLIPPED - 2 * NOISE, np.inf, np.maximum(added, 0) / lit.led_share)

    @cached_property
    def regions(self) -> np.ndarray:
        """A number for each thing that is near and as large as a hand, and 0 elsewhere."""
        # No answer is more than this difference, which is all that an empty view needs to have worked out.
        if np.count_nonzero(self.lit.light - self.before.light > NEAR * self.lit.led_share) < SMALLEST_HAND:
            return np.zeros(THUMBNAIL[::-1], np.intp)
        near = self.answer > NEAR + min(quantile(self.answer, 0.1), _MOST_HAZE)
        _, labels, stats, _ = cv2.connectedComponentsWithStats(near.view(np.uint8), connectivity=4)
        regions = labels.astype(np.intp)
        return regions * (stats[:, cv2.CC_STAT_AREA] >= SMALLEST_HAND)[regions]

    @cached_property
    def near(self) -> np.ndarray:
        return self.regions > 0

    @cached_property
    def shows_something(self) -> bool:
        return bool(self.near.any())

    @cached_property
    def glow(self) -> float | None:
        """The levels that the LEDs add to the dark parts of the scene; None if daylight hides it."""
        dark = self.before.thumbnail < _DARK
        if np.count_nonzero(dark) < dark.size // 4 or not 0.9 < self.lit.led_dose / self.before.dose < 1.1:
            return None
        return quantile((self.lit.thumbnail - self.before.thumbnail)[dark], 0.5)

    @cached_property
    def in_daylight(self) -> bool:
        """Whether there is enough other light to be worth subtracting."""
        return bool(self.ambient.max() > _NEGLIGIBLE * self.lit.light.max())

    @property
    def arrived_between(self) -> bool:
        """Whether the unlit frames differ over more of the near things than a drift would explain."""
        return self._changed_cells() > int(self.near.sum()) / 2

    @property
    def is_still(self) -> bool:
        return self._changed_cells() <= _STILL * self.near.size

    def _changed_cells(self) -> int:
        change = np.abs(self.before.thumbnail - (self.after or self.before).thumbnail)
        return int(np.count_nonzero((change > CHANGED) & widened(self.near)))

    def silhouette(self) -> np.ndarray:
        """What differs from the unlit frame before: enough to see an outline in, but not a palm."""
        lit, before = self.lit, self.before
        unlit = before.tone.scaled(before.image, lit.dose / before.dose)
        changed = cv2.threshold(cv2.absdiff(lit.image, unlit), 2 * NOISE, 255, cv2.THRESH_BINARY)[1]
        return cv2.min(lit.image, changed)

    @cached_property
    def picture(self) -> np.ndarray:
        """The lit frame's image without the other light. Raises Retry if a hand moved too fast for that."""
        if not self.in_daylight:
            return self.lit.image
        remains = _subtract(self.lit, self.before, self.after or self.before)
        return self.lit.tone.scaled(remains, self.picture_dose / self.lit.led_dose)

    @cached_property
    def picture_dose(self) -> float:
        """The exposure that `picture` seems to have: what remains of a sunlit frame is brightened."""
        if not self.in_daylight or not self.shows_something:
            return self.lit.led_dose
        return max(_BRIGHTEST / quantile(self.answer[self.near], 0.9), self.lit.led_dose)


def _subtract(lit: Frame, before: Frame, after: Frame) -> np.ndarray:
    """A hand that moved is slid, in both unlit frames, to where it is in the lit one.

    The background does not slide with it, and is known by being the same lit and unlit.
    """
    unlit = [frame.tone.scaled(frame.image, lit.dose / frame.dose) for frame in (before, after)]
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
    return lit.tone.difference(lit.image, cv2.addWeighted(unlit[0], 0.5, unlit[1], 0.5, 0)) * answered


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
