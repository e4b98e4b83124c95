"""Looks for a palm in some of the things that answered a pulse, and reads it in both bands."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

import handid
from handid.retry import Reason, Retry
from handid.sample import Outline, Sample
from palmlock.clock import Clock
from palmlock.hardware.frames import THUMBNAIL
from palmlock.hardware.imaging import exposure
from palmlock.hardware.imaging.daylight import Pulse
from palmlock.hardware.imaging.imager import Imager
from palmlock.hardware.imaging.scenery import Scenery, Thing, new_cells
from palmlock.hardware.imaging.sighting import Extract, Sighting, Vet, no_objection

_SUNLIT = 5.0  # times the LEDs' light, from which the sun is why a palm cannot be read
_PACE, _EXPECTED_PACE = (0.25, 0.5), (0.5, 0.1)  # seconds between searches, and their share of the time
_LONGEST_PAUSE = 1.0
_NEW_SHARE = 0.2  # of a hand's cells; with less, the hand that was found is itself the scenery


class PalmSearch:
    def __init__(self, imager: Imager, scenery: Scenery, clock: Clock) -> None:
        self._imager = imager
        self._scenery = scenery
        self._clock = clock
        self._cut_out = False
        self._began = self._took = 0.0
        self.light_searched = 0.0  # the summed answer of what was last searched

    def is_due(self, *, expected: bool) -> bool:
        """Whether to search again what has shown no palm. What is expected may be there all night."""
        shortest, share = _EXPECTED_PACE if expected else _PACE
        return self._clock.now() - self._began >= min(max(self._took / share, shortest), _LONGEST_PAUSE)

    def has_outline(self, pulse: Pulse, thing: Thing) -> bool:
        with suppress(Retry), self._clock.computing():
            return bool(handid.read_outline(self._scenery.isolated([thing], pulse, cut_out=False)))
        return False

    def glimpses_a_hand(self, pulse: Pulse) -> bool:
        """Whether fingers that were not expected show in a pulse whose daylight cannot yet be removed."""
        from handid.locate.locators.combined import shows_fingers  # the kernels load after the start

        with self._clock.computing():
            return self._scenery.is_surprised_by(pulse) and shows_fingers(pulse.silhouette())

    def examine(
        self, pulse: Pulse, things: Sequence[Thing], extract: Extract, vet: Vet = no_objection
    ) -> Sighting:
        self._began, self.light_searched = self._clock.now(), pulse.answer[new_cells(things)].sum()
        sighting = self._search(pulse, things, extract)
        if sighting.reason is None and (objection := vet(sighting)):
            sighting = replace(sighting, reason=objection, finish=None, withheld=True)
        self._took = self._clock.now() - self._began
        return sighting

    def _search(self, pulse: Pulse, things: Sequence[Thing], extract: Extract) -> Sighting:
        """Before scenery the hand is sought both with it and without, in turns, as either can fail."""
        picture, reason = pulse.lit.image, Reason.NO_HAND
        for cut_out in (self._cut_out, not self._cut_out) if self._scenery.touches(things) else (False,):
            try:
                with self._clock.computing():
                    picture = self._scenery.isolated(things, pulse, cut_out=cut_out)
                palm = extract(picture)
            except Retry as retry:
                reason = retry.reason if reason is Reason.NO_HAND else reason
                continue
            if _is_of(palm.outline, [thing.new & ~self._scenery.ignored(thing) for thing in things]):
                finish = partial(self._finish, pulse, things, picture, cut_out, palm, extract)
                passing = Reason.HOLD_STILL if any(thing.passing for thing in things) else None
                place = Reason.CENTRE if _is_aside(palm, picture) else passing
                return Sighting(None, False, partial(np.asarray, picture), palm.outline, finish, place)
        if exposure.on_palm(pulse.ambient - _SUNLIT * pulse.answer, new_cells(things)) > 0:
            reason = Reason.SUNLIGHT
        return Sighting(reason, False, lambda: picture)

    def _finish(
        self,
        pulse: Pulse,
        things: Sequence[Thing],
        picture: np.ndarray,
        cut_out: bool,
        palm: Sample,
        extract: Extract,
    ) -> Sample:
        self._cut_out = not cut_out
        visible = self._imager.under_white_light(new_cells(things))
        sample = palm if visible is None else extract(picture, visible, palm)
        if (checked := self._imager.confirmed(pulse)) is not pulse:
            return extract(self._scenery.isolated(things, checked, cut_out=cut_out), visible)
        return sample


def _is_aside(sample: Sample, picture: np.ndarray) -> bool:
    """Whether the palm's centre is outside the middle half of the picture, either way."""
    palm = sample.palms["ir"]
    centre = palm.to_frame @ (*np.divide(palm.image.shape[::-1], 2), 1)
    return bool((np.abs(centre / picture.shape[::-1] - 0.5) > 0.25).any())


def _is_of(outline: Outline | None, newcomers: Sequence[np.ndarray]) -> bool:
    """Whether the outline is of what has come, and not of a hand-shaped thing that it touches."""
    if outline is None:
        return True
    corners = np.rint(outline.contour * THUMBNAIL / outline.frame_size - 0.5).astype(np.int32)
    hand = cv2.fillPoly(np.zeros(THUMBNAIL[::-1], np.uint8), [corners], 1).view(bool)
    return bool(np.count_nonzero(hand & np.any(newcomers, axis=0)) >= _NEW_SHARE * np.count_nonzero(hand))
