"""Fires the infrared pulses at their pace, and spares work and unlit frames while nothing happens."""

from __future__ import annotations

import cv2

from palmlock.clock import Clock
from palmlock.hardware.frames import Frame
from palmlock.hardware.imaging.daylight import FAINTEST_GLOW, NOISE, Pulse
from palmlock.hardware.imaging.optics import Optics

_UNLIT_KEEPS = 1.0  # seconds
_NIGHT = 6  # levels


class Pulser:
    """An unlit frame costs a fourth frame to each pulse. So in the dark, or in a calm, one serves several."""

    def __init__(self, optics: Optics, interval: float, clock: Clock) -> None:
        self._optics = optics
        self._interval = interval
        self._clock = clock
        self._next_at = 0.0
        self._unlit: Frame | None = None  # for the next pulse
        self._empty: Pulse | None = None  # the last pulse, if it showed nothing

    def fire(self, *, dimmed: bool) -> Pulse:
        """Where an empty view has not changed, this is the last pulse again, with all that is known of it."""
        camera, before = self._optics.camera("ir"), self._unlit
        if before is None or self._clock.now() - before.readout > _UNLIT_KEEPS:
            self._clock.sleep(self._next_at - 2 * camera.period - self._clock.now())
            before = self._optics.unlit("ir")
        lit = self._optics.lit("ir", not_before=self._next_at, dimmed=dimmed)
        self._next_at = camera.next_exposure(lit.readout) - camera.period + self._interval
        calm = self._empty is not None and _alike(lit, self._empty.lit)
        if calm and self._empty and self._empty.before is before:
            self._unlit = before
            return self._empty
        pulse = Pulse(lit, before)
        self._empty = None if pulse.shows_something else pulse
        self._unlit = before if self._empty and _can_serve_again(pulse, calm=calm) else None
        return pulse

    def hurry(self, pulse: Pulse) -> None:
        """In the dark, lets the next pulse go without a new unlit frame, though this one showed something."""
        self._unlit = pulse.before if _can_serve_again(pulse, calm=False) else None

    def forget(self) -> None:
        self._unlit = self._empty = None


def _can_serve_again(pulse: Pulse, *, calm: bool) -> bool:
    return pulse.lit.dose == pulse.before.dose and (calm or bool(pulse.before.thumbnail.max() < _NIGHT))


def _alike(one: Frame, other: Frame) -> bool:
    """No cell has changed by more than noise, and the whole not by as much as a missed flash would show."""
    if one.led_dose != other.led_dose:
        return False
    change = one.thumbnail - other.thumbnail
    return cv2.norm(change, cv2.NORM_INF) <= NOISE and abs(cv2.mean(change)[0]) < FAINTEST_GLOW / 10
