"""The cameras and their lights together: frames that are wholly lit or wholly unlit.

The lights are switched here, in the door's own process, so their limits hold whatever the cameras do.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from handid.sample import Band
from palmlock.clock import Clock
from palmlock.hardware.cameras.camera import CameraStream, opening
from palmlock.hardware.cameras.process import HostLink
from palmlock.hardware.cameras.roles import assign_roles, is_usb
from palmlock.hardware.faults import CameraFault, CameraFaultKind
from palmlock.hardware.frames import Frame
from palmlock.hardware.imaging import daylight
from palmlock.hardware.outputs import Light
from palmlock.settings.rig import CamerasSettings

_LED_SETTLING = 0.0002
_HEAD_START = 0.002  # for the scheduler; waking later than this only costs a frame
_SHORTEST_BLINK = 0.0008  # seconds; a shorter one cannot be timed well enough
_WORTH_DIMMING = 0.7
_SWAP_TRIALS = 3  # flickering room light can pass for an answer once


class Optics:
    """`start_host` starts a camera process. Each opening has a new one."""

    def __init__(
        self,
        settings: CamerasSettings,
        lights: dict[Band, Light],
        start_host: Callable[[], HostLink],
        clock: Clock,
    ) -> None:
        self.settings = settings
        self.lights = lights
        self.cameras: dict[Band, CameraStream] = {}
        self._start_host = start_host
        self._host: HostLink | None = None
        self._clock = clock

    def open(self) -> None:
        if not self.close():
            raise CameraFault(CameraFaultKind.STUCK, "ir", "its process hangs in the kernel")
        try:
            host = self._host = self._start_host()
        except OSError as error:
            raise CameraFault(CameraFaultKind.MISSING, "ir", f"its process cannot start ({error})") from None
        attached = opening(host, "ir", "attached")
        self.cameras = {
            band: CameraStream(
                host, at, band, getattr(self.settings, band), self._clock, usb=is_usb(attached[at])
            )
            for band, at in assign_roles(attached, self.settings).items()
        }

    def close(self) -> bool:
        """False if the camera process will not end, and so still holds the cameras."""
        self.cameras = {}
        if (host := self._host) and host.stop():
            self._host = None
        return self._host is None

    def camera(self, band: Band) -> CameraStream:
        """The camera that takes this band's pictures."""
        if camera := self.cameras.get(band if band in self.settings.fitted else "ir"):
            return camera
        raise CameraFault(CameraFaultKind.MISSING, band, "it has been closed")

    def unlit(self, band: Band, *, trust_filter: bool = False) -> Frame:
        """A frame under neither light. One that trusts a filter does not wait for the white LEDs to end."""
        ignored = "visible" if trust_filter and self.settings.layout == "filtered" else None
        dark_since = max(light.changed_at for name, light in self.lights.items() if name != ignored)
        return self.camera(band).grab(dark_since + _LED_SETTLING)

    def lit(
        self, band: Band, light: Band | None = None, not_before: float = 0.0, *, dimmed: bool = False
    ) -> Frame:
        """A frame under the band's own light, or under `light`. That is on for one frame's scan only.

        While a lower exposure is on its way, a `dimmed` light stands in for it, with as many tries as fit.
        """
        camera, lamp = self.camera(band), self.lights[light or band]
        if not camera.usb:
            earliest = max(self._clock.now(), lamp.rested_at()) + 2 * _LED_SETTLING
            start = camera.next_exposure(max(earliest, not_before))
            self._clock.sleep(start - _HEAD_START - self._clock.now())
            share = max(camera.share_due(start), _SHORTEST_BLINK / camera.exposure) if dimmed else 1.0
            if share < _WORTH_DIMMING:
                return self._dimmed(camera, lamp, start, share) or self.lit(band, light, dimmed=True)
        try:
            frame = camera.grab(lamp.flash() + _LED_SETTLING)
            if not lamp.is_on:
                raise CameraFault(CameraFaultKind.FROZEN, band, "its frame came after the light's time limit")
        finally:
            lamp.off()
        return frame

    def check_not_swapped(self) -> None:
        """Some models do not say whether they are NoIR, but only a NoIR camera sees the infrared."""
        if "visible" in self.cameras and all(
            not self._sees_infrared("ir") and self._sees_infrared("visible") for _ in range(_SWAP_TRIALS)
        ):
            raise CameraFault(CameraFaultKind.SWAPPED, "ir", "only the other camera sees the infrared")

    def _dimmed(self, camera: CameraStream, lamp: Light, start: float, share: float) -> Frame | None:
        """The frame that begins at `start`; None if its rows may not all have had the same light.

        A light that blinks exactly once in each exposure time gives every row of a rolling shutter the same
        share, whenever that row begins. Any other rate leaves bands.
        """
        cycle = camera.exposure
        began, ended, even = lamp.blink(cycle, share, until=start + cycle + camera.period + _HEAD_START)
        frame = camera.grab(began)
        covered = frame.readout + camera.period <= ended + _LED_SETTLING
        return replace(frame, led_share=share) if even and covered and camera.exposure == cycle else None

    def _sees_infrared(self, band: Band) -> bool:
        unlit = self.unlit(band)
        pulse = daylight.Pulse(self.lit(band, light="ir"), unlit)
        return (pulse.glow or 0.0) >= daylight.FAINTEST_GLOW or pulse.shows_something
