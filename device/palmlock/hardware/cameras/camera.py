"""One camera, held at fixed settings, that hands out frames exposed after a given moment."""

from __future__ import annotations

import math
from typing import Any

import cv2
import numpy as np

from handid.sample import Band
from palmlock.clock import Clock
from palmlock.hardware.cameras.host import BUFFERS, Description, Readout
from palmlock.hardware.cameras.process import HostFailure, HostLink
from palmlock.hardware.faults import CameraFault, CameraFaultKind
from palmlock.hardware.frames import Frame
from palmlock.hardware.tone import tone_curve
from palmlock.settings.rig import CameraSettings

FRAME_TIMEOUT = 1.0
OPEN_TIMEOUT = 20.0  # the first call also imports picamera2, from a slow card
_ANSWER_TIMEOUT = 1.0  # on top of the time that a call may take
_FIRST_FRAME_TIMEOUT = 3.0
_SETTLE_TIMEOUT = 0.4
_USB_SETTLE = 0.3
_EXPOSURE_TOLERANCE = 0.08  # the sensor rounds to whole rows and gain steps
_SOONEST_LANDING = BUFFERS + 1.5  # frames from a request to the exposure that has it; the queue comes first
_REPEATS_IF_DARK = 3
_SHORTEST_EXPOSURE_US = 100

# RGB888 is laid out B, G, R already.
_TO_BGR = {"YUYV": cv2.COLOR_YUV2BGR_YUYV, "NV12": cv2.COLOR_YUV2BGR_NV12, "MJPEG": cv2.COLOR_RGB2BGR}


class CameraStream:
    """The camera at `position` in the camera process, opened and started. Failures are CameraFaults."""

    def __init__(
        self, host: HostLink, position: int, band: Band, settings: CameraSettings, clock: Clock, *, usb: bool
    ) -> None:
        self.band = band
        self.settings = settings
        self.usb = usb
        self.dose = 1.0  # as last requested
        self.heeds_requests = True  # or else no picture should wait for a better exposure
        self._host = host
        self._position = position
        self._clock = clock
        self._last: Frame | None = None
        self.exposure = settings.exposure_us / 1e6  # seconds, in the last frame
        self._repeats = 0
        self.description: Description = self._opening("open", usb)
        self.period = self.description.period
        self.tone = tone_curve(self.description.tone)
        self._limits = self.description.limits
        layout = "YUYV" if usb else "YUV420" if band == "ir" else "RGB888"
        controls = self._offered(self._fixed_controls() | self._exposure_controls(self.dose))
        self._layout = self._opening("start", layout, tuple(settings.size), controls)
        self._requested_at = started = clock.now()
        for _ in range(_REPEATS_IF_DARK + 1):  # enough to show that it is not frozen
            self.grab(started, timeout=_FIRST_FRAME_TIMEOUT)

    @property
    def lag(self) -> float:
        """How long a USB camera's frames may still show the previous light: its timestamps are loose."""
        return 2 * self.period if self.usb else 0.0

    @property
    def focus_range(self) -> tuple[float, ...] | None:
        """In dioptres; None for a lens without a motor."""
        return self._limits.get("LensPosition")

    def grab(self, after: float, timeout: float = FRAME_TIMEOUT) -> Frame:
        """The newest frame whose exposure began after the moment `after`."""
        readout: Readout | None = self._call("read", after + self.lag, timeout, takes=timeout)
        if readout is None:
            raise CameraFault(CameraFaultKind.FROZEN, self.band, f"no frame came for {timeout:g} s")
        dose = self.dose
        if readout.exposure_us and readout.gain:
            self.exposure = readout.exposure_us / 1e6
            dose = self._dose_of(readout.exposure_us, readout.gain)
        frame = Frame(self._decoded(readout.pixels), readout.time, dose, self.tone)
        if self._last and not _close(frame.dose, self._last.dose):
            self.heeds_requests = True
        self._refuse_repeats(frame)
        if self._clock.now() > self._requested_at + _SETTLE_TIMEOUT and not _close(frame.dose, self.dose):
            self.dose = frame.dose  # the request was lost or refused, so the next must be sent again
            self.heeds_requests = False
        return frame

    def next_exposure(self, not_before: float) -> float:
        """When the first exposure after `not_before` will begin, going by the last frame's timing."""
        if self._last is None:
            return not_before
        began = self._last.readout - self.exposure
        return began + math.ceil((not_before - began) / self.period) * self.period

    def request_dose(self, dose: float) -> bool:
        """Ask for another exposure, which lands some frames later. False if that would change nothing."""
        if dose == self.dose:
            return False
        controls = self._exposure_controls(dose)
        dose = self._dose_of(controls["ExposureTime"], controls["AnalogueGain"])
        if _close(dose, self.dose) or "ExposureTime" not in self._limits:
            return False
        self.dose, self._requested_at = dose, self._clock.now()
        self._call("set_controls", self._offered(controls))
        return True

    def share_due(self, start: float) -> float:
        """The requested dose over that of a frame exposed from `start`, if it cannot have landed by then."""
        too_soon = start < self._requested_at + _SOONEST_LANDING * self.period
        return self.dose / self._last.dose if self._last and too_soon and self.heeds_requests else 1.0

    def settle(self) -> None:
        """Wait, within bounds, until frames have the exposure that was requested."""
        if self.usb:
            self._clock.sleep(self._requested_at + _USB_SETTLE - self._clock.now())
            return
        while not _close(self.grab(0.0).dose, self.dose):
            pass

    def focus(self, dioptres: float) -> None:
        self._call("set_controls", self._offered({"LensPosition": dioptres}))

    def exposure_for(self, dose: float, usual_us: float | None = None) -> tuple[int, float]:
        """The exposure in microseconds and the gain that give `dose`, as far as the camera allows.

        The exposure stays at `usual_us`, or the preset's, for as long as gain can do the rest: a longer
        one blurs, and a shorter one is noisier. A USB camera's gain has no unit, so there the gain stays.
        """
        preset = self.settings
        wanted = preset.exposure_us * preset.gain * dose
        least, most = self._limits.get("AnalogueGain", (preset.gain, preset.gain))
        gain = preset.gain if self.usb else wanted / (usual_us or preset.exposure_us)
        exposure = min(max(wanted / min(max(gain, least), most), _SHORTEST_EXPOSURE_US), self.period * 0.9e6)
        return round(exposure), float(min(max(wanted / exposure, least), most))

    def _call(self, method: str, *arguments: Any, takes: float = 0.0) -> Any:
        try:
            return self._host.call(method, self._position, *arguments, timeout=takes + _ANSWER_TIMEOUT)
        except HostFailure as failure:
            raise CameraFault(CameraFaultKind.FROZEN, self.band, str(failure)) from None

    def _opening(self, method: str, *arguments: Any) -> Any:
        return opening(self._host, self.band, method, self._position, *arguments)

    def _exposure_controls(self, dose: float) -> dict[str, Any]:
        return dict(zip(("ExposureTime", "AnalogueGain"), self.exposure_for(dose), strict=True))

    def _dose_of(self, exposure_us: float, gain: float) -> float:
        return exposure_us * gain / (self.settings.exposure_us * self.settings.gain)

    def _fixed_controls(self) -> dict[str, Any]:
        duration = round(self.period * 1e6)
        return {
            "AeEnable": False,
            "AwbEnable": False,
            "ColourGains": tuple(getattr(self.settings, "colour_gains", (1.0, 1.0))),
            "FrameDurationLimits": (duration, duration),
            "AfMode": 0,  # manual
            "LensPosition": self.settings.focus,
            "NoiseReductionMode": 0,  # any other blends earlier frames in, and with them their light
        }

    def _offered(self, controls: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in controls.items() if name in self._limits}

    def _decoded(self, pixels: np.ndarray) -> np.ndarray:
        if self.band == "visible" and self._layout in _TO_BGR:
            return cv2.cvtColor(pixels, _TO_BGR[self._layout])
        return np.ascontiguousarray(pixels[: len(pixels) * 2 // 3] if self._layout == "NV12" else pixels)

    def _refuse_repeats(self, frame: Frame) -> None:
        """Noise makes every real frame differ, unless it is all black or all white."""
        last, self._last = self._last, frame
        if last is None or last.samples.tobytes() != frame.samples.tobytes():
            self._repeats = 0
            return
        self._repeats += 1
        unclipped = np.mean((frame.samples > 0) & (frame.samples < 255))
        shows_something = np.ptp(frame.thumbnail) > 32
        if (
            unclipped > 0.1
            and np.ptp(frame.samples)
            and self._repeats >= (1 if shows_something else _REPEATS_IF_DARK)
        ):
            raise CameraFault(CameraFaultKind.FROZEN, self.band, "it repeats one picture")


def opening(host: HostLink, band: Band, method: str, *arguments: Any) -> Any:
    """One of the slow calls that bring a camera up."""
    try:
        return host.call(method, *arguments, timeout=OPEN_TIMEOUT)
    except HostFailure as failure:
        raise CameraFault(CameraFaultKind.MISSING, band, f"it cannot be opened ({failure})") from None


def _close(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=_EXPOSURE_TOLERANCE)
