"""Tells what has come into view from what stands there, and from what keeps stirring there."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np

from handid.retry import Retry
from palmlock.hardware.frames import MIDDLE, NOWHERE, THUMBNAIL, as_pixels, quantile, widened
from palmlock.hardware.imaging.daylight import NEAR, Pulse

GONE_SECONDS = 0.25  # a shorter absence is a flicker
STEADY_SECONDS = 0.6  # people hold a hand this long, and a leaf that swings through the view does not
_SMALLEST_CHANGE = 18  # cells; about a finger
_TOLERANCE = 1.3  # the factor by which the answer of one thing may waver
_SAME_PIXEL = 6  # levels between smoothed pictures
_FORGET_SECONDS = 30.0  # the least for which a stirred place is remembered while something is in view
_LONGEST_SWING = 3.0  # seconds
_MIDDLE_SHARE = 0.15  # a hand in place covers some 40% of the middle
_AROUND = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Thing:
    """A near region of the thumbnail that is not all scenery."""

    cells: np.ndarray  # with any scenery that it touches
    new: np.ndarray  # without
    unexpected: np.ndarray  # of those, the ones outside where restless things have been, or brighter
    still_for: float  # seconds since any of it moved
    steady_for: float  # and since most of it did
    must_steady: float  # for how long, before a palm that is expected here counts as a person's
    passing: bool  # it has just come from elsewhere in the view, and is not yet steady

    @property
    def expected(self) -> bool:
        return bool(np.count_nonzero(self.unexpected) < _SMALLEST_CHANGE)

    @property
    def in_the_middle(self) -> bool:
        """Where people hold a hand. What swings into view from outside seldom gets that far."""
        return bool(self.new[MIDDLE].mean() >= _MIDDLE_SHARE)

    @property
    def may_be_a_person(self) -> bool:
        """For one that is expected."""
        return self.steady_for >= self.must_steady or (self.in_the_middle and self.must_steady < np.inf)


def new_cells(things: Sequence[Thing]) -> np.ndarray:
    return reduce(np.logical_or, (thing.new for thing in things), NOWHERE)


class Scenery:
    """It knows nothing of shapes. Its user says what to keep, and which comings and goings to expect."""

    def __init__(self) -> None:
        shape = THUMBNAIL[::-1]
        # Between these lies the answer of what stands in each cell.
        self._least, self._most = np.zeros(shape), np.zeros(shape)
        self._picture: tuple[np.ndarray, float] | None = None
        self._restless, self._swept = np.zeros(shape), np.zeros(shape)  # the brightest answers
        self._must_steady = np.zeros(shape)
        self._near_at, self._stirred_at = np.full(shape, -np.inf), np.zeros(shape)
        self._anchor = np.zeros(shape), np.zeros(shape)  # each cell's answer when it last changed
        self._changed_at = np.zeros(shape)
        self._now = self._something_at = self._clear_at = 0.0
        self._empty = True  # nothing is in view or remembered, which makes the idle watch cheap
        self.memory = GONE_SECONDS  # for which restless things are still expected once the view is empty

    def things(self, pulse: Pulse, now: float) -> list[Thing]:
        self._now = now
        if self._empty and not pulse.shows_something:
            return []
        self._note_changes(pulse, now)
        novel, unexpected = self._news(pulse)
        trail = (self._near_at > max(now - STEADY_SECONDS, self._clear_at)) & ~pulse.near
        things = []
        for region in np.flatnonzero(np.bincount(pulse.regions[novel]) >= _SMALLEST_CHANGE):
            cells = pulse.regions == region
            new = cells & novel
            still_for, steady_for = (now - quantile(self._changed_at[new], share) for share in (0.95, 0.5))
            must_steady = quantile(self._must_steady[new], 0.5)
            passing = steady_for < STEADY_SECONDS and int(trail[widened(cells, 3)].sum()) >= _SMALLEST_CHANGE
            things.append(Thing(cells, new, cells & unexpected, still_for, steady_for, must_steady, passing))
        self._clear_at = self._clear_at if things else now
        self._forget(pulse, now)
        return things

    def is_surprised_by(self, pulse: Pulse) -> bool:
        """Whether it shows something that is not expected. Unlike things(), this takes no note of it."""
        return bool(np.count_nonzero(self._news(pulse)[1]) >= _SMALLEST_CHANGE)

    def keep(self, thing: Thing, pulse: Pulse) -> None:
        """Takes it for scenery, for as long as it stays."""
        self._least[thing.new], self._most[thing.new] = pulse.answer[thing.new], pulse.most[thing.new]
        with suppress(Retry):  # nothing else of the frame is kept: a hand may be in it
            self._picture = (
                pulse.picture * as_pixels(widened(self._most > 0, 2), pulse.picture),
                pulse.picture_dose,
            )

    def sweep(self, things: Sequence[Thing], pulse: Pulse) -> None:
        """Notes where these are. What has been swept can then be expected."""
        for thing in things:
            np.maximum(self._swept, np.where(thing.new, pulse.most, 0), out=self._swept)

    def expect_swept(self, must_steady: float) -> None:
        self._stirred_at[self._swept > 0] = self._something_at = self._now
        self._empty = False
        np.maximum(self._must_steady, np.where(self._swept > 0, must_steady, 0), out=self._must_steady)
        np.maximum(self._restless, self._swept, out=self._restless)

    def drop_swept(self) -> None:
        self._swept[:] = 0

    @property
    def expects_something(self) -> bool:
        """Anything more than the scenery itself."""
        return bool(self._restless[~widened(self._most > 0)].any())

    def touches(self, things: Sequence[Thing]) -> bool:
        return any((self._most[thing.cells].any() or self.ignored(thing).any()) for thing in things)

    def ignored(self, thing: Thing) -> np.ndarray:
        """Its cells that are as expected of something that passed for a palm and stayed."""
        return thing.new & ~thing.unexpected & (self._must_steady == np.inf)

    def isolated(self, things: Sequence[Thing], pulse: Pulse, *, cut_out: bool) -> np.ndarray:
        """The pulse's picture without the other near regions. Raises Retry like Pulse.picture.

        `cut_out` also takes away the scenery that these touch. That frees a hand from a bright thing
        behind it, but can bite into the hand where the two are alike.
        """
        picture, own = pulse.picture, np.any([thing.cells for thing in things], axis=0)
        if (others := pulse.near & ~own).any():
            picture = picture * as_pixels(~widened(others) | own, picture)
        if cut_out:
            picture = picture * as_pixels(~np.any([self.ignored(thing) for thing in things], axis=0), picture)
        if cut_out and self._picture:
            scenery = pulse.lit.tone.scaled(self._picture[0], pulse.picture_dose / self._picture[1])
            differs = cv2.absdiff(cv2.blur(picture, (3, 3)), cv2.blur(scenery, (3, 3))) > _SAME_PIXEL
            keep = cv2.morphologyEx(differs.view(np.uint8), cv2.MORPH_OPEN, _AROUND)
            outlines = cv2.findContours(keep, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
            cv2.drawContours(keep, outlines, -1, 1, cv2.FILLED)
            picture = picture * (keep | as_pixels(~widened(self._most > 0, 2), picture))
        return picture

    def _news(self, pulse: Pulse) -> tuple[np.ndarray, np.ndarray]:
        """The near cells that are not scenery, and those of them that no restless thing explains."""
        # The neighbouring cells count too, so that scenery may tremble.
        bounds = cv2.erode(self._least, _AROUND), cv2.dilate(self._most, _AROUND)
        novel = pulse.near & ((bounds[1] == 0) | _differs(pulse, *bounds))
        return novel, novel & (pulse.answer > _TOLERANCE * cv2.dilate(self._restless, _AROUND))

    def _note_changes(self, pulse: Pulse, now: float) -> None:
        changed = _differs(pulse, *self._anchor) | (pulse.near & (now - self._near_at > GONE_SECONDS))
        self._anchor[0][changed], self._anchor[1][changed] = pulse.answer[changed], pulse.most[changed]
        self._changed_at[changed] = now
        # A cell where sunlight could hide the scenery has not been seen empty.
        self._near_at[pulse.near | ((self._least > 0) & (pulse.most > self._least / 2))] = now

    def _forget(self, pulse: Pulse, now: float) -> None:
        empty_for = now - self._near_at
        gone = empty_for >= GONE_SECONDS
        self._least[gone] = self._most[gone] = 0
        if not self._most.any():
            self._picture = None
        stirred = (self._restless > 0) & pulse.near & (pulse.most > np.minimum(self._restless, 1) / 3)
        self._stirred_at[stirred] = now
        if np.count_nonzero(stirred) >= _SMALLEST_CHANGE and self.expects_something:
            self._something_at = now
        self._restless[now - self._stirred_at >= max(self.memory, _FORGET_SECONDS)] = 0
        if now - self._something_at >= self.memory:
            self._restless[:] = 0
        self._must_steady[self._restless == 0] = 0
        if (ignored := self._must_steady == np.inf).any():
            # Palms are ignored in a place only while the thing that passed for one is there.
            count, places = cv2.connectedComponents(ignored.view(np.uint8))
            vacated = np.bincount(places[stirred], minlength=count) < _SMALLEST_CHANGE
            vacant = vacated[places.astype(np.intp)] | (now - self._stirred_at >= _LONGEST_SWING)
            self._must_steady[ignored & vacant] = STEADY_SECONDS
        self._empty = bool(gone.all()) and not self._restless.any()


def _differs(pulse: Pulse, least: np.ndarray, most: np.ndarray) -> np.ndarray:
    return (pulse.answer > _TOLERANCE * most + NEAR / 2) | (_TOLERANCE * pulse.most + NEAR / 2 < least)
