"""Keeps each camera's exposure right: at rest while the door waits, and for the hand when one comes."""

from __future__ import annotations

import numpy as np

from handid.retry import Reason
from handid.sample import Band
from palmlock.hardware.frames import Frame
from palmlock.hardware.imaging import exposure
from palmlock.hardware.imaging.daylight import Pulse
from palmlock.hardware.imaging.optics import Optics

_APPROACHING = 1.08  # the growth of the palm's answer from one pulse to the next; 1 cm at 26 cm
_MOST_FORESIGHT = 1.8
_SHADE = 0.5  # a resting dose below this means that daylight outshines the LEDs


class Metering:
    """Its calls raise CameraFault."""

    def __init__(self, optics: Optics) -> None:
        self._optics = optics
        self._resting: dict[Band, float] = dict.fromkeys(optics.settings.fitted, 1.0)
        self._followed: tuple[Pulse, float, float | None] | None = None  # the palm's answer, and its growth
        self._rested_on = 0.0  # when the unlit frame was read from which the resting exposure was last set
        self._white_measured = self._too_bright = False

    @property
    def following(self) -> bool:
        return self._followed is not None

    @property
    def dims(self) -> bool:
        """Whether to dim the LEDs until a lower exposure lands, as they have made a palm too bright.

        A USB camera cannot be timed for that, so its rig has to wait anyway.
        """
        timed = not any(camera.usb for camera in self._optics.cameras.values())
        return self._too_bright and timed and min(self._resting.values()) > _SHADE

    def rest(self, pulse: Pulse, dose: float | None = None) -> bool:
        """Sets the exposure for waiting, or `dose`. False if the pulse did not have it yet."""
        self._followed, self._white_measured, self._too_bright = None, False, False
        if pulse.before.readout != self._rested_on:
            self._rested_on = pulse.before.readout
            self._resting["ir"] = exposure.for_waiting(pulse.before, self._resting["ir"])
        return not self._request("ir", pulse.lit, dose or self._resting["ir"])

    def rest_visible(self, unlit: Frame) -> None:
        if not self.following:
            self._resting["visible"] = exposure.for_waiting(unlit, self._resting["visible"])
            self._optics.camera("visible").request_dose(self._resting["visible"])

    def follow(self, pulse: Pulse, hand: np.ndarray, *, brighten: bool) -> Reason | None:
        """A change takes two pulses to land, so a hand that approaches is exposed for where it will be."""
        lit, growth, camera = pulse.lit, self._growth(pulse, hand), self._optics.camera("ir")
        level = exposure.on_palm(lit.thumbnail, hand)
        approaching = growth is not None and growth > _APPROACHING
        expected = level
        if growth and approaching and level <= exposure.CLIPPING:
            ahead = lit.tone.to_light(level) * min(growth**2, _MOST_FORESIGHT)
            expected = lit.tone.to_levels(min(ahead, 1))
        dose = exposure.for_palm(lit, expected, camera.dose)
        if not brighten or approaching or growth is None:
            dose = min(dose, max(lit.led_dose, self._resting["ir"]))
        # Frames from before the last request must not undo it.
        changing = self._request("ir", lit, camera.dose if dose == lit.led_dose else dose)
        if "visible" in self._resting and not self._white_measured:
            share = camera.dose / self._resting["ir"]
            self._optics.camera("visible").request_dose(self._resting["visible"] * share)
        if level > exposure.USABLE[1] and changing:
            self._too_bright = True
            return Reason.TOO_BRIGHT
        if level < exposure.USABLE[0] and brighten and (changing or approaching or growth is None):
            return Reason.TOO_DARK
        return None

    def correct_white(self, frame: Frame, level: float) -> bool:
        """Takes the palm's level under the white LEDs. True if a better exposure is on its way."""
        self._white_measured = True
        self._too_bright |= level > exposure.USABLE[1]
        dose = exposure.for_palm(frame, level, self._optics.camera("visible").dose)
        return self._request("visible", frame, dose)

    def _growth(self, pulse: Pulse, hand: np.ndarray) -> float | None:
        """By what factor the palm's answer has grown since the last pulse."""
        if self._followed and self._followed[0] is pulse:
            return self._followed[2]
        answer = exposure.on_palm(pulse.answer, hand)
        growth = answer / self._followed[1] if self._followed and self._followed[1] else None
        self._followed = pulse, answer, growth
        return growth

    def _request(self, band: Band, frame: Frame, dose: float) -> bool:
        """Whether another exposure than this frame's is on its way."""
        camera = self._optics.camera(band)
        changing = camera.request_dose(dose) or not 0.7 < camera.dose / frame.led_dose < 1.4
        return changing and camera.heeds_requests
