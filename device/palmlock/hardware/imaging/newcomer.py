"""Whatever has come into view and has not had an outcome: it is exposed for, and searched for a palm."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from handid.retry import Reason
from palmlock.hardware.imaging.daylight import Pulse
from palmlock.hardware.imaging.habits import Habits
from palmlock.hardware.imaging.imager import Imager
from palmlock.hardware.imaging.palm_search import PalmSearch
from palmlock.hardware.imaging.scenery import GONE_SECONDS, Thing, new_cells
from palmlock.hardware.imaging.sighting import Extract, Sighting, Vet

_ALIKE = 0.15  # by how much the light from a thing may differ from when it was searched


class Newcomer:
    """It lasts until the end of a presentation."""

    def __init__(self, imager: Imager, palms: PalmSearch, habits: Habits) -> None:
        self._imager = imager
        self._palms = palms
        self._habits = habits
        self._last: Sighting | None = None
        self.things: Sequence[Thing] = ()  # as it was last sighted
        self.showed_palm = False
        self.was_withheld = False

    def lose_sight(self) -> None:
        self._last = None

    def attend(
        self, pulse: Pulse, things: Sequence[Thing], extract: Extract, vet: Vet, *, wanted: bool
    ) -> Sighting | None:
        """What is not `wanted` is expected to be there, and gets a look only now and then."""
        if wanted:
            if wrong := self._imager.follow(pulse, new_cells(things), brighten=self.showed_palm):
                self._last = None
                return Sighting(wrong, bool(self.things), lambda: pulse.lit.image)
        elif not self._palms.is_due(expected=True):
            return None
        if self._last is None or self._is_worth_searching(pulse, things):
            self._last = self._palms.examine(pulse, things, extract, vet)
        sighting, expected = self._last, things[0].expected
        if sighting.reason is None:
            self.showed_palm = True
            self._habits.calm_down()
            self._imager.sight.note_palm()
        elif expected or sighting.reason is Reason.NO_HAND:
            return None if expected else sighting
        self.things = things
        self.was_withheld |= sighting.withheld
        if wrong := self._imager.follow(pulse, new_cells(things), brighten=True):
            sighting = Sighting(wrong, True, sighting.picture, sighting.outline)
        return replace(sighting, awaits=True)

    def _is_worth_searching(self, pulse: Pulse, things: Sequence[Thing]) -> bool:
        """A search that finds no hand takes ten times as long, and a hand that came meanwhile would wait."""
        reason = self._last and self._last.reason
        if reason is None or self._palms.is_due(expected=False):
            return True
        if min(thing.still_for for thing in things) >= GONE_SECONDS:
            return False
        stopping = 0 < min(thing.steady_for for thing in things) < GONE_SECONDS
        alike = math.isclose(
            pulse.answer[new_cells(things)].sum(), self._palms.light_searched, rel_tol=_ALIKE
        )
        return reason is not Reason.NO_HAND or not alike or stopping
