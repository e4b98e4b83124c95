"""The hand that has had its outcome, and must leave before it can have another."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from handid.retry import Reason
from palmlock.hardware.frames import quantile, widened
from palmlock.hardware.imaging import exposure
from palmlock.hardware.imaging.daylight import SMALLEST_HAND, Pulse
from palmlock.hardware.imaging.scenery import GONE_SECONDS, Thing, new_cells
from palmlock.hardware.imaging.sight import could_hide_a_palm
from palmlock.hardware.imaging.sighting import NO_HAND_SECONDS, Sighting

_HELD_IF_REFUSED = 10.0  # seconds, after which it is taken for a thing
_HELD_WITHOUT_PALM = 30.0  # for a hand that was recognised: with a palm, it is held for as long as it stays
_MOST_SHRINKING = 0.6  # what is smaller than this share of a hand, and expected, is not that hand
_TRIES_TO_IDENTIFY = 5


class LingeringHand:
    """`recognised` is None for one that was in view at the start, until identify() has settled it.

    `own` is always what own() gave for the same pulse.
    """

    def __init__(self, cells: np.ndarray, recognised: bool | None, now: float) -> None:
        self.cells = cells
        self.recognised = recognised
        self.last: Sighting | None = None
        self._size = int(cells.sum())
        self._seen_at = self._palm_at = now
        self._tries = 0
        self._by_daylight: tuple[np.ndarray, np.ndarray] | None = None  # its steady cells, and their ambient

    def resume(self, now: float) -> None:
        """The time for which the cameras were out does not count as its absence."""
        self._seen_at = self._palm_at = now

    def identify(self, recognised: bool | None) -> None:
        self._tries += 1
        self.recognised = False if recognised is None and self._tries >= _TRIES_TO_IDENTIFY else recognised
        if recognised is False:
            self._palm_at = -math.inf

    def own(self, things: Sequence[Thing], others: np.ndarray) -> list[Thing]:
        """What it now is. If nothing is left in its place, it may have jumped, but not to `others`."""
        place = widened(self.cells)
        things = [thing for thing in things if not (thing.expected and thing.must_steady == math.inf)]
        touching = [thing for thing in things if (thing.cells & place).any()]
        return touching or [thing for thing in things if not (thing.new & others).any()]

    def outgrown_by(self, own: Sequence[Thing]) -> bool:
        return bool(new_cells(own).sum() > max(1.5 * self._size, self._size + 2 * SMALLEST_HAND))

    def is_joined(self, own: Sequence[Thing], now: float) -> bool:
        """Whether a hand has come beside what was refused. What only comes closer grows on every side."""
        if self.recognised is not False or not self.outgrown_by(own):
            return False
        before, added = (
            np.argwhere(cells).mean(axis=0) for cells in (self.cells, new_cells(own) & ~self.cells)
        )
        overdue = now - self._palm_at >= _HELD_IF_REFUSED - NO_HAND_SECONDS
        return overdue or math.dist(before, added) > 0.6 * math.sqrt(self._size)

    def note_seen(self, pulse: Pulse, own: Sequence[Thing], reason: Reason | None, now: float) -> None:
        """`reason` is why its palm cannot be read, if it cannot."""
        if reason is None or (reason is not Reason.NO_HAND and not all(thing.expected for thing in own)):
            self._seen_at = now
            if self.recognised or not self.outgrown_by(own):
                self.cells = new_cells(own)
            if min(thing.steady_for for thing in own) >= GONE_SECONDS:
                self._by_daylight = self.cells, pulse.ambient[self.cells]
        if self.recognised and reason is None:
            self._palm_at = now

    def note_unseen(self, pulse: Pulse, now: float) -> None:
        """No answer does not show that it has left if the sun drowns it, or daylight still shows it there."""
        if np.mean(could_hide_a_palm(pulse)[self.cells]) > 0.5 or self._shows_by_daylight(pulse):
            self._seen_at = now

    def has_left(self, own: Sequence[Thing], now: float) -> bool:
        expected = all(thing.expected for thing in own)
        remains = own and (not expected or new_cells(own).sum() > _MOST_SHRINKING * self._size)
        return now - self._seen_at >= (NO_HAND_SECONDS if remains else GONE_SECONDS)

    def is_a_thing(self, now: float) -> bool:
        return now - self._palm_at >= (_HELD_WITHOUT_PALM if self.recognised else _HELD_IF_REFUSED)

    def _shows_by_daylight(self, pulse: Pulse) -> bool:
        if self._by_daylight is None:
            return False
        cells, then = self._by_daylight
        unchanged = quantile(np.abs(pulse.ambient[cells] - then) - 0.1 * then, 0.8) < 0
        return unchanged and quantile(then, 0.5) > exposure.PALM / 50
