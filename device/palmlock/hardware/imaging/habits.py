"""Learns which comings and goings are the wind's, so that they get no more answers."""

import math
from collections.abc import Sequence

from palmlock.hardware.imaging.daylight import Pulse
from palmlock.hardware.imaging.scenery import GONE_SECONDS, STEADY_SECONDS, Scenery, Thing
from palmlock.hardware.imaging.sighting import NO_HAND_SECONDS

SCENERY_SECONDS = 3.0  # what keeps still this long is scenery
RESTLESS_SECONDS = 5.0  # what stays this long and shows no palm is expected from then on
_FREE_VISITS = 6  # in a row that came to nothing, before their place is expected to stir again
_LONGEST_MEMORY = 3600.0
_MOVES = 3  # pulses on which a visitor must have moved to count as swinging
_CALM = math.inf, math.inf


class Habits:
    """A visit lasts from something's arrival until it leaves or is given up on."""

    def __init__(self, scenery: Scenery) -> None:
        self._scenery = scenery
        self._in_vain = 0
        self._moves, self._like_a_person = 0, False
        self._stirring = _CALM  # from when until when something without a palm has been in view

    def settle(self, pulse: Pulse, things: list[Thing], now: float, *, hand_lingers: bool) -> list[Thing]:
        """Between presentations: keeps what is still, comes to expect what stays, and returns the rest."""
        for thing in things:
            if thing.still_for >= SCENERY_SECONDS:
                self._scenery.keep(thing, pulse)
        things = [thing for thing in things if thing.still_for < SCENERY_SECONDS]
        if not all(thing.expected for thing in things):
            self._stirring = min(self._stirring[0], now), now
            if now - self._stirring[0] >= RESTLESS_SECONDS:
                self.stays()
        elif now - self._stirring[1] >= NO_HAND_SECONDS and not hand_lingers:
            self.calm_down()
            self._forget_visit()
        return things

    def calm_down(self) -> None:
        """Starts afresh the time for which something has stayed without a palm or an answer."""
        self._stirring = _CALM

    def note(self, things: Sequence[Thing], pulse: Pulse) -> None:
        self._scenery.sweep(things, pulse)
        self._moves += any(thing.still_for == 0 for thing in things)
        self._like_a_person |= any(each.in_the_middle or each.steady_for >= STEADY_SECONDS for each in things)

    def recognised(self) -> None:
        if not self._scenery.expects_something:
            self._count(-self._in_vain)
        self._forget_visit()

    def left(self, *, like_a_palm: bool, withheld: bool = False) -> None:
        """It was not recognised. What passes for a palm draws more of an answer, and is learnt sooner."""
        if not like_a_palm or (self._moves >= _MOVES and not self._like_a_person):
            self._count(2 if like_a_palm or withheld else 1)
            if self._in_vain >= _FREE_VISITS:
                self._scenery.expect_swept(STEADY_SECONDS if like_a_palm else 0.0)
        self._forget_visit()

    def stays(self, *, like_a_palm: bool = False, answered: bool = False) -> None:
        self._count(2 if like_a_palm else answered)
        self._scenery.expect_swept(math.inf if like_a_palm else 0.0)
        self._forget_visit()

    def give_up_on(self, things: Sequence[Thing], pulse: Pulse, *, like_a_palm: bool = False) -> None:
        """Takes them for scenery at once."""
        self.note(things, pulse)
        self.stays(like_a_palm=like_a_palm)
        for thing in things:
            self._scenery.keep(thing, pulse)

    def _forget_visit(self) -> None:
        self._scenery.drop_swept()
        self._moves, self._like_a_person = 0, False

    def _count(self, visits: int) -> None:
        """What blows into view every so often is expected for ever longer."""
        self._in_vain += visits
        beyond = min(self._in_vain - _FREE_VISITS, 5)
        self._scenery.memory = GONE_SECONDS if beyond < 0 else min(5 * 4.0**beyond, _LONGEST_MEMORY)
