"""Picks the hand that awaits an outcome from among scenery, restless things and the hand that had one.

The infrared alone decides, so the white LEDs flash only for a hand.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from palmlock.clock import Clock
from palmlock.hardware.faults import CameraFault
from palmlock.hardware.frames import NOWHERE
from palmlock.hardware.imaging.daylight import Pulse
from palmlock.hardware.imaging.habits import Habits
from palmlock.hardware.imaging.imager import Imager
from palmlock.hardware.imaging.lingering import LingeringHand
from palmlock.hardware.imaging.newcomer import Newcomer
from palmlock.hardware.imaging.palm_search import PalmSearch
from palmlock.hardware.imaging.scenery import GONE_SECONDS, Scenery, Thing, new_cells
from palmlock.hardware.imaging.sight import LightRecord
from palmlock.hardware.imaging.sighting import Extract, Sighting, Vet, no_objection


class InfraredLookout:
    def __init__(self, imager: Imager, clock: Clock) -> None:
        self._imager = imager
        self._clock = clock
        self._scenery = Scenery()
        self._habits = Habits(self._scenery)
        self._palms = PalmSearch(imager, self._scenery, clock)
        self._newcomer = Newcomer(imager, self._palms, self._habits)
        self._lingering: LingeringHand | None = None
        self._others = NOWHERE  # where the last pulse showed anything but the lingering hand
        self._starting = True

    @property
    def fault(self) -> CameraFault | None:
        return self._imager.sight.fault

    @property
    def record(self) -> LightRecord:
        return self._imager.sight.record

    @record.setter
    def record(self, record: LightRecord) -> None:
        self._imager.sight.record = record

    def watch(self, extract: Extract, *, attending: bool, vet: Vet = no_objection) -> Sighting | None:
        free = not (self._starting or self._lingering or self._newcomer.was_withheld)
        try:
            pulse = self._imager.pulse(self._palms.glimpses_a_hand if free else None)
        except CameraFault:
            self._starting = True
            raise
        if pulse is None:
            return None
        now = self._clock.now()
        things = self._scenery.things(pulse, now)
        if self._starting:
            return self._start(pulse, things, extract)
        own = self._own(things)
        if own and self._lingering and self._lingering.is_joined(own, now):
            self._take_for_a_thing()
            return None
        others = [thing for thing in things if thing not in own]
        self._others = new_cells(others)
        if not others:
            self._newcomer.lose_sight()
        if not attending:
            others = self._habits.settle(pulse, others, now, hand_lingers=self._lingering is not None)
        wanted = [thing for thing in others if not thing.expected] or (others if attending else [])
        if own and not wanted:
            self._imager.follow(pulse, new_cells(own), brighten=False)
        elif not wanted:
            self._imager.rest(pulse)
        lingering = self._follow(pulse, own, extract)
        if wanted and self._lingering is None:
            self._habits.note(wanted, pulse)
        if others := wanted or [thing for thing in others if thing.may_be_a_person]:
            return self._newcomer.attend(pulse, others, extract, vet, wanted=bool(wanted)) or lingering
        return lingering

    def dismiss(self, *, stays: bool, recognised: bool) -> None:
        hand, self._newcomer = self._newcomer, Newcomer(self._imager, self._palms, self._habits)
        if self._lingering and self._lingering.recognised is False:
            self._take_for_a_thing()
        if recognised:
            self._habits.recognised()
        elif not stays:
            self._habits.left(like_a_palm=hand.showed_palm, withheld=hand.was_withheld)
        elif not hand.showed_palm:
            self._habits.stays(answered=True)
        self._habits.calm_down()
        if stays and hand.showed_palm:
            earlier = self._lingering
            cells = new_cells(hand.things) | (earlier.cells if earlier else False)
            self._lingering = LingeringHand(cells, recognised or bool(earlier), self._clock.now())

    def identify(self, *, recognised: bool | None) -> None:
        if self._lingering:
            self._lingering.identify(recognised)

    def _start(self, pulse: Pulse, things: Sequence[Thing], extract: Extract) -> Sighting | None:
        """After a start or a fault, a hand that is in view may already have had its outcome."""
        if not self._imager.rest(pulse):
            return None
        self._starting = False
        if self._lingering:
            self._lingering.resume(self._clock.now())
        elif hands := [thing for thing in things if self._palms.has_outline(pulse, thing)]:
            self._lingering = LingeringHand(new_cells(hands), None, self._clock.now())
        own = self._own(things)
        self._habits.give_up_on([thing for thing in things if thing not in own], pulse)
        return self._follow(pulse, own, extract)

    def _own(self, things: Sequence[Thing]) -> list[Thing]:
        return self._lingering.own(things, self._others) if self._lingering else []

    def _take_for_a_thing(self) -> None:
        """Lets go of what was refused and has stayed, as a hand has come to it."""
        self._lingering = None
        self._habits.stays(like_a_palm=True)

    def _follow(self, pulse: Pulse, own: Sequence[Thing], extract: Extract) -> Sighting | None:
        """Follows the lingering hand, and lets go of it once it has left or turned into something else."""
        if (hand := self._lingering) is None:
            return None
        now, sighting = self._clock.now(), None
        if own:
            sighting = self._sight_of(hand, pulse, own, extract)
            hand.note_seen(pulse, own, sighting.reason, now)
            if hand.recognised and sighting.reason is None:
                self._imager.sight.note_palm()
            elif not hand.recognised and not hand.outgrown_by(own):
                self._habits.note(own, pulse)
        else:
            hand.note_unseen(pulse, now)
        if hand.has_left(own, now):
            self._lingering = None
            self._habits.left(like_a_palm=True)
        elif hand.is_a_thing(now):
            self._lingering = None
            self._habits.give_up_on(own, pulse, like_a_palm=hand.recognised is False)
        return sighting

    def _sight_of(
        self, hand: LingeringHand, pulse: Pulse, own: Sequence[Thing], extract: Extract
    ) -> Sighting:
        unknown, moving = hand.recognised is None, min(thing.still_for for thing in own) < GONE_SECONDS
        if hand.last is None or unknown or moving or (hand.last.reason and self._palms.is_due(expected=True)):
            hand.last = self._palms.examine(pulse, own, extract)
        picture = partial(self._scenery.isolated, own, pulse, cut_out=False)
        return replace(hand.last, picture=picture, finish=hand.last.finish if unknown else None)
