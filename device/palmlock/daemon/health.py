"""The door loop's checks on everything around it. They only read what other threads have left in memory."""

from collections.abc import Iterator

from palmlock.clock import Clock
from palmlock.daemon.capture import CaptureLoop
from palmlock.door.events import Event, Kind
from palmlock.door.faults import CAMERA
from palmlock.door.messages import Fault
from palmlock.hardware.rig import Rig

STALLED_SECONDS = 30.0  # longer than any wait for the camera process
HOPELESS_RESTART_SECONDS = 300.0
CLOCK_JUMP_SECONDS = 60.0


class Health:
    def __init__(self, rig: Rig, capture: CaptureLoop, clock: Clock) -> None:
        self._rig = rig
        self._capture = capture
        self._clock = clock
        self._started_at = clock.now()
        self._epoch: float | None = None
        self._stuck: set[str] = set()
        self._was_stalled = False

    def faults(self, now: float) -> Iterator[Fault]:
        stuck: set[str] = set(self._rig.inputs.stuck())
        for button in stuck - self._stuck:
            yield Fault(
                button, f"{button}_button_stuck", f"The {button} button is stuck down, and is ignored."
            )
        yield from map(Fault, self._stuck - stuck)
        self._stuck = stuck
        if self._stalled(now) != self._was_stalled:
            self._was_stalled = not self._was_stalled
            stall = Fault(CAMERA, "recognition_stalled", "Recognition has stopped answering.")
            yield stall if self._was_stalled else Fault(CAMERA)

    def clock_jumps(self, now: float) -> Iterator[Event]:
        """Timers are monotonic, so a jump moves only people's hours and the log's times."""
        before, self._epoch = self._epoch, self._clock.wall() - now if self._clock.synchronised() else None
        if before is not None and self._epoch is not None and abs(self._epoch - before) >= CLOCK_JUMP_SECONDS:
            yield Event(Kind.CLOCK_JUMPED, seconds=self._epoch - before)

    def needs_restart(self, now: float) -> bool:
        """A restart that did not help is repeated slowly, since each one pauses the exit button."""
        worth_trying = self._capture.has_worked or now - self._started_at >= HOPELESS_RESTART_SECONDS
        return worth_trying and (self._capture.needs_restart or self._stalled(now))

    def _stalled(self, now: float) -> bool:
        return now - self._capture.active_at >= STALLED_SECONDS
