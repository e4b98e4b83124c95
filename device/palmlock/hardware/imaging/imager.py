"""Pulses the infrared, and photographs a hand under both lights."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from handid.retry import Reason, Retry
from palmlock.clock import Clock
from palmlock.hardware.faults import CameraFault, CameraFaultKind
from palmlock.hardware.frames import Frame
from palmlock.hardware.imaging import exposure
from palmlock.hardware.imaging.daylight import Pulse
from palmlock.hardware.imaging.metering import Metering
from palmlock.hardware.imaging.optics import Optics
from palmlock.hardware.imaging.pulser import Pulser
from palmlock.hardware.imaging.sight import PROBING_DOSE, Sight
from palmlock.settings.rig import LightsSettings

_VISIBLE_CHECK_INTERVAL = 0.5
_BLACK = 25  # a level that a palm under the white LEDs exceeds at any exposure worth using
_BLANK = 8  # levels between the darkest and brightest cells
_MOST_EARLY_FLASHES = 3  # that came to nothing, since a white picture was last wanted


@dataclass(frozen=True, eq=False)
class Pair:
    ir: np.ndarray  # (H, W) uint8, daylight removed
    visible: np.ndarray | None  # uint8, BGR or grey; None on a rig with no white light


class Imager:
    """For one thread. Every call ends in bounded time, and raises CameraFault if a camera fails."""

    def __init__(self, optics: Optics, settings: LightsSettings, clock: Clock) -> None:
        self.sight = Sight(optics.settings.ir.glow)
        self._optics = optics
        self._pulser = Pulser(optics, settings.watch_interval, clock)
        self._clock = clock
        self._metering = Metering(optics)
        self._two_cameras = "visible" in optics.settings.fitted
        self._visible_checked = -math.inf
        self._early_white: Frame | None = None  # taken during the last pulse
        self._early_flashes = 0
        self._closed = False

    @property
    def sees_something(self) -> bool:
        """Whether the exposure follows something, and is not at rest."""
        return self._metering.following

    def pulse(self, shows_a_hand: Callable[[Pulse], bool] | None = None) -> Pulse | None:
        """Waits for the next infrared pulse. None if the LEDs missed it. rest() or follow() comes next.

        Daylight needs an unlit frame afterwards. That wait is spent on the white flash, if the rig allows
        it and `shows_a_hand` says so of the pulse as far as it has come.
        """
        with self._cameras_open():
            self._check_visible()
            self._early_white, pulse = None, self._pulser.fire(dimmed=self._metering.dims)
            if pulse.shows_something and pulse.in_daylight:
                if shows_a_hand:
                    self._flash_early(pulse, shows_a_hand)
                pulse = self._bracketed(pulse)
            fired = self.sight.note(pulse, self._clock.now())
            if self.sight.just_went_dark:
                self._optics.check_not_swapped()
        if fired:
            return pulse
        if self.sight.probing:
            self.rest(pulse)
        return None

    def rest(self, pulse: Pulse) -> bool:
        """Sets the exposure for waiting. False if the pulse did not have it yet."""
        with self._cameras_open():
            return self._metering.rest(pulse, PROBING_DOSE if self.sight.probing else None)

    def follow(self, pulse: Pulse, hand: np.ndarray, *, brighten: bool) -> Reason | None:
        """Exposes for the cells `hand`. Says what is wrong with this pulse, if a better one is on its way.

        Only what is known to be a hand should `brighten`: the person behind it is dim, and comes first.
        """
        with self._cameras_open():
            wrong = self._metering.follow(pulse, hand, brighten=brighten)
        if wrong is Reason.TOO_BRIGHT and pulse.lit.led_share == 1:
            self._pulser.hurry(pulse)
        return wrong

    def under_white_light(self, hand: np.ndarray) -> np.ndarray | None:
        """The hand's visible picture, if the rig takes one. Raises Retry while its exposure is corrected."""
        if "visible" not in self._optics.settings.bands:
            return None
        with self._cameras_open():
            frame, flashes = self._white_frame(hand)
        blank = np.ptp(frame.thumbnail) < _BLANK
        trouble = CameraFaultKind.UNLIT if not flashes[-1] else CameraFaultKind.BLOCKED if blank else None
        self.sight.note_white(flashes, trouble)
        if trouble and (fault := self.sight.fault):
            raise fault
        return frame.image

    def confirmed(self, pulse: Pulse) -> Pulse:
        """The pulse itself, unless an unlit frame after it shows light that the one before it did not.

        In the dark nothing needs subtracting, so a picture can be read while this frame is being exposed.
        """
        if pulse.after:
            return pulse
        with self._cameras_open():
            if not replace(pulse, after=self._optics.unlit("ir", trust_filter=True)).in_daylight:
                return pulse
            checked = replace(pulse, after=self._optics.unlit("ir"))
        return checked if checked.in_daylight else pulse

    def photograph(self) -> Pair | None:
        """One pulse, and both pictures of whatever is near. None if nothing is, or if they are unusable."""
        pulse = self.pulse()
        if pulse and not pulse.shows_something:
            self.rest(pulse)
        elif pulse and not self.follow(pulse, pulse.near, brighten=True):
            with suppress(Retry):
                visible = self.under_white_light(pulse.near)
                return Pair(self.confirmed(pulse).picture, visible)
        return None

    def close(self) -> None:
        self._closed = True
        self._optics.close()

    def _flash_early(self, pulse: Pulse, shows_a_hand: Callable[[Pulse], bool]) -> None:
        """Only a filter keeps the white light out of the unlit frame, and a USB camera is too slow."""
        optics = self._optics
        if (
            optics.settings.layout == "filtered"
            and not optics.camera("visible").usb
            and self._early_flashes < _MOST_EARLY_FLASHES
            and exposure.is_usable(exposure.on_palm(pulse.lit.thumbnail, pulse.near))
            and shows_a_hand(pulse)
        ):
            self._early_flashes += 1
            self._early_white = optics.lit("visible", dimmed=self._metering.dims)

    def _bracketed(self, pulse: Pulse) -> Pulse:
        """With an unlit frame after it. A hand that was not there before, and has stopped, gets two after."""
        unlit = partial(self._optics.unlit, "ir", trust_filter=self._early_white is not None)
        bracketed = replace(pulse, after=unlit())
        if bracketed.after and not self.sees_something and bracketed.arrived_between:
            later = replace(pulse, before=bracketed.after, after=unlit())
            if later.is_still:
                return later
        return bracketed

    def _white_frame(self, on_infrared: np.ndarray) -> tuple[Frame, list[bool]]:
        """A frame, and whether each flash that it took showed."""
        optics, camera = self._optics, self._optics.camera("visible")
        shared = not self._two_cameras
        hand = on_infrared if shared else exposure.in_visible_frame(on_infrared, optics.settings.offset)
        flashes: list[bool] = []
        for _ in range(2):
            frame = self._white_flash(on_infrared)
            flashes.append(bool(frame.thumbnail.max() >= _BLACK))
            if flashes[-1]:
                break
        level, dose = exposure.on_palm(frame.thumbnail, hand), camera.dose
        usable = exposure.is_usable(level)
        if usable and shared:
            return frame, flashes
        if not self._metering.correct_white(frame, level) or usable:
            return frame, flashes
        if not shared and flashes[-1]:
            if camera.usb:
                camera.settle()
            raise Retry(Reason.TOO_DARK if level < exposure.TARGET else Reason.TOO_BRIGHT)
        # One camera cannot hold two exposures, and a black frame may only want a longer one.
        camera.settle()
        frame = self._white_flash(on_infrared)
        if shared:
            camera.request_dose(dose)
        return frame, [bool(frame.thumbnail.max() >= _BLACK)]

    def _white_flash(self, hand: np.ndarray) -> Frame:
        """Raises Retry if the frame shows nothing only because the hand has left."""
        frame = self._early_white or self._optics.lit("visible", dimmed=self._metering.dims)
        self._early_white, self._early_flashes = None, 0
        if frame.thumbnail.max() < _BLACK or np.ptp(frame.thumbnail) < _BLANK:
            again = self.pulse()
            if again is None or again.near[hand].mean() < 0.5:
                raise Retry(Reason.NO_HAND)
        return frame

    def _check_visible(self) -> None:
        """It has no work while the door waits, but it must be found dead before someone needs it."""
        overdue = self._clock.now() - self._visible_checked >= _VISIBLE_CHECK_INTERVAL
        if self._two_cameras and overdue:
            camera = self._optics.camera("visible")
            self._metering.rest_visible(camera.grab(self._optics.lights["visible"].changed_at))
            self._visible_checked = self._clock.now()

    @contextmanager
    def _cameras_open(self) -> Iterator[None]:
        try:
            if not self._optics.cameras and not self._closed:
                self._pulser.forget()
                self._optics.open()
                self._optics.check_not_swapped()
            yield
        except CameraFault:
            self._optics.close()
            raise
