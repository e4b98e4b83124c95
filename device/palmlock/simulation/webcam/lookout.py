"""What the daemon looks through in place of the Pi's cameras and lights."""

from handid.retry import Reason, Retry
from palmlock.clock import Clock
from palmlock.hardware.faults import CameraFault, CameraFaultKind
from palmlock.hardware.imaging.sight import LightRecord
from palmlock.hardware.imaging.sighting import NO_HAND_SECONDS, Extract, Sighting, Vet, no_objection
from palmlock.simulation.webcam.sources import Source

_INTERVAL = 0.08  # seconds between looks
# A face can draw the other advice, which the live view shows. It must not pass for a hand that never leaves.
_SURELY_A_HAND = (Reason.HOLD_STILL, Reason.FACE_CAMERA, Reason.TOO_BRIGHT, Reason.TOO_DARK)


class WebcamLookout:
    """It has no flash to tell near from far, so every frame is searched for a hand, and none is scenery."""

    fault = None
    record = LightRecord()

    def __init__(self, source: Source, clock: Clock) -> None:
        self._source = source
        self._clock = clock
        self._next_look = self._hand_at = clock.now()
        self._dismissed = False

    def watch(self, extract: Extract, *, attending: bool, vet: Vet = no_objection) -> Sighting:
        """No leaf hangs before a desk, so nothing is vetted."""
        frame = self._source.frame_at(self._next_look)
        now = self._clock.now()
        self._next_look = now + _INTERVAL
        if frame is None:
            fault = CameraFault(CameraFaultKind.MISSING, "visible", "the webcam gives no picture")
            fault.remedy = "Plug it in again, and close other programs that use it."
            raise fault
        self._dismissed &= now - self._hand_at < NO_HAND_SECONDS
        try:
            sample = extract(None, frame)
        except Retry as retry:
            is_hand = retry.reason in _SURELY_A_HAND
            self._hand_at = self._clock.now() if is_hand else self._hand_at
            return Sighting(retry.reason, is_hand and not self._dismissed, lambda: frame)
        self._hand_at = self._clock.now()
        finish = None if self._dismissed else lambda: sample
        return Sighting(None, not self._dismissed, lambda: frame, sample.outline, finish)

    def dismiss(self, *, stays: bool, recognised: bool) -> None:
        self._dismissed, self._hand_at = stays, self._clock.now()

    def identify(self, *, recognised: bool | None) -> None:
        """It never asks."""
