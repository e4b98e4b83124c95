"""Whether running cameras can see a hand: the LEDs shine, the sun does not drown them, the view is clear."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from palmlock.hardware.faults import CameraFault
from palmlock.hardware.faults import CameraFaultKind as Kind
from palmlock.hardware.frames import MIDDLE, quantile
from palmlock.hardware.imaging.daylight import FAINTEST_GLOW, Pulse
from palmlock.hardware.imaging.exposure import PALM

PROBING_DOSE = 6.0
_PULSES_TO_PROBE, _PULSES_TO_FAULT = 6, 15
_PROBE_EVERY = 60.0  # seconds, where the glow is too faint to show at the preset exposure
_PULSES_TO_TRUST_GLOW = 5000  # on a rig that had none: somebody who stands there also gives one
_MISSES, _MISSES_WITHIN = 4, 60.0
_RECOVERY_SECONDS = 4.0
_BLOCKING = PALM / 2  # a white wall at half a metre answers with about that
_BENEFIT_OF_A_HAND = 20.0  # seconds for which a palm that was read outweighs a view that is no worse

_CAUSES = {
    ("ir", Kind.UNLIT): "the infrared pulses do not reach it",
    ("ir", Kind.FLICKERING): "some of the infrared pulses are missing",
    ("ir", Kind.DAZZLED): "sunlight drowns the infrared pulses",
    ("ir", Kind.BLOCKED): "something stays close in front of it",
    ("visible", Kind.UNLIT): "it sees nothing of a hand that is there",
    ("visible", Kind.FLICKERING): "some of the white flashes are missing",
    ("visible", Kind.BLOCKED): "it sees a blank where a hand is",
}


@dataclass(frozen=True)
class LightRecord:
    """What only a hand can show, and so is kept across restarts."""

    glowless: bool = False  # the infrared LEDs work, though the empty scene returns nothing of them
    visible: Kind | None = None  # why the last hand could not be seen under the white LEDs


class _Spell:
    """A state that begins once a sign has lasted `onset` seconds, and ends `release` seconds after it."""

    def __init__(self, onset: float, release: float) -> None:
        self._onset, self._release = onset, release
        self._present_at = self._absent_at = -math.inf
        self.active = False

    def note(self, sign: bool, now: float) -> None:
        if not sign or now - self._present_at > self._release:
            self._absent_at = now
        if sign:
            self._present_at = now
        self.active = now - self._present_at < self._release and (
            self.active or now - self._absent_at >= self._onset
        )


class Sight:
    """The window and the surroundings return a little of every pulse. When that stops, the LEDs are out."""

    def __init__(self, calibrated_glow: float | None) -> None:
        self.record = LightRecord(glowless=calibrated_glow == 0)
        self._glow_is_plain = False  # it shows at the preset exposure, so a single missing pulse does too
        self._glowing = self._dark = 0  # pulses in a row
        self._probe_at = self._hand_at = self._flickers_until = -math.inf
        self._missed_at: deque[float] = deque(maxlen=_MISSES)
        self._white_flashes: deque[bool] = deque(maxlen=6)
        self._dazzled, self._blocked = _Spell(1.5, 8.0), _Spell(20.0, 2.0)
        self._now = self._dose = self._hand_dose = 0.0

    @property
    def probing(self) -> bool:
        """Whether to wait at a longer exposure, which tells faint LEDs from dead ones."""
        return self._dark >= _PULSES_TO_PROBE

    @property
    def just_went_dark(self) -> bool:
        return self._dark == _PULSES_TO_FAULT

    @property
    def fault(self) -> CameraFault | None:
        trusted = self._now - self._hand_at < _BENEFIT_OF_A_HAND
        signs = {
            ("ir", Kind.UNLIT): self._dark >= _PULSES_TO_FAULT,
            ("ir", Kind.BLOCKED): self._blocked.active and not trusted,
            ("ir", Kind.DAZZLED): self._dazzled.active
            and not (trusted and self._dose > 0.6 * self._hand_dose),
            ("visible", self.record.visible): self.record.visible,
            ("ir", Kind.FLICKERING): self._now < self._flickers_until,
            ("visible", Kind.FLICKERING): self._white_flashes.count(False) >= 2,
        }
        for (band, kind), holds in signs.items():
            if holds and kind:
                return CameraFault(kind, "ir" if band == "ir" else "visible", _CAUSES[band, kind])
        return None

    def note(self, pulse: Pulse, now: float) -> bool:
        """Takes each pulse. False if the LEDs did not fire, so that it says nothing of what is there."""
        self._now, self._dose = now, pulse.lit.dose
        near = pulse.shows_something
        self._blocked.note(near and quantile(pulse.answer[MIDDLE], 0.1) > _BLOCKING, now)
        self._dazzled.note(
            pulse.lit.dose < 0.5 and bool(could_hide_a_palm(pulse)[MIDDLE].mean() >= 0.25), now
        )
        if not near and not math.isclose(pulse.lit.led_dose, pulse.before.dose, rel_tol=0.1):
            return not self._dark  # the exposure changed between its frames, which hides the glow
        glow = pulse.glow if pulse.lit.dose > 0.9 else None
        if near or glow is None or glow >= FAINTEST_GLOW / 2:
            self._note_shining(pulse, glow, near)
            return True
        self._glowing = 0
        if not self.record.glowless and now >= self._probe_at:
            self._dark += 1
        return not self._glow_is_plain

    def note_palm(self) -> None:
        self._hand_at, self._hand_dose = self._now, self._dose

    def note_white(self, flashes: list[bool], trouble: Kind | None) -> None:
        """Takes whether each flash for one picture showed, and what was wrong in the end."""
        self.record = LightRecord(self.record.glowless, trouble)
        if trouble is None:
            self._white_flashes.extend(flashes)

    def _note_shining(self, pulse: Pulse, glow: float | None, near: bool) -> None:
        boosted = pulse.lit.dose > 1.1
        if self._dark and self._glow_is_plain and glow is not None:
            self._note_miss()
        if self._dark >= _PULSES_TO_FAULT and near and glow is not None and glow < FAINTEST_GLOW / 2:
            self.record, self._glow_is_plain = LightRecord(True, self.record.visible), False
        elif self._dark and boosted and glow is not None and glow / pulse.lit.dose < FAINTEST_GLOW / 2:
            self._glow_is_plain, self._probe_at = False, self._now + _PROBE_EVERY
        self._dark = 0
        if not (near or boosted or glow is None or glow < FAINTEST_GLOW):
            self._glowing += 1
            if self._glowing >= (_PULSES_TO_TRUST_GLOW if self.record.glowless else 1):
                self.record = LightRecord(False, self.record.visible)
                self._glow_is_plain, self._probe_at = True, -math.inf

    def _note_miss(self) -> None:
        self._missed_at.append(self._now)
        span = self._now - self._missed_at[0]
        if len(self._missed_at) == _MISSES and span <= _MISSES_WITHIN:
            self._flickers_until = self._now + max(span, _RECOVERY_SECONDS)


def could_hide_a_palm(pulse: Pulse) -> np.ndarray:
    """The cells that show no answer, under so much other light that half of a palm's would not show."""
    return (pulse.answer == 0) & (pulse.most > PALM / 2)
