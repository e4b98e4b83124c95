"""The camera's thread: it turns what the eye sees into presentations, and tells the door."""

from __future__ import annotations

import logging
from collections.abc import Callable

import handid
from handid import Reason, Sample
from handid.locate.offset import CameraOffset
from palmlock.clock import Clock, Mailbox
from palmlock.daemon.examiner import Examiner
from palmlock.daemon.kernels import heal_cache
from palmlock.daemon.viewfinder import Viewfinder
from palmlock.door import messages as m
from palmlock.door.machine import CAMERA
from palmlock.hardware.eye import Eye, Pair
from palmlock.hardware.faults import CameraFault
from palmlock.operations import Site
from palmlock.settings.model import Settings

GONE_SECONDS = 0.25  # of an empty view, before a hand counts as having left
NOT_A_HAND_SECONDS = 1.5  # of something in view that is never a hand, before it is ignored
PATIENCE_SECONDS = 10.0  # for a usable frame
EVIDENCE_SECONDS = 2.0  # for more frames after one that did not match
LINGER_CHECKS = (2.0, 2.0, 4.0, 8.0)  # pauses between checks that what stays in view is still a hand
RECOVERY_PAUSE = 1.0
ERRORS_BEFORE_RESTART = 5

log = logging.getLogger(__name__)


class Watcher:
    def __init__(
        self, settings: Settings, eye: Eye, site: Site, clock: Clock, tell: Callable[[m.Message], None]
    ) -> None:
        self._settings = settings
        self._offset = CameraOffset(*settings.cameras.offset) if settings.cameras.offset else None
        self._eye = eye
        self._site = site
        self._clock = clock
        self._tell = tell
        self._orders: Mailbox[m.Examine] = clock.mailbox()
        self._running = True
        self._faulty = False
        self.viewfinder = Viewfinder(clock)
        self.active_at = clock.now()
        self.has_worked = False
        self.needs_restart = False

    def examine(self, order: m.Examine) -> None:
        """The door's answer to HandArrived."""
        self._orders.put(order)

    def stop(self) -> None:
        self._running = False
        self._orders.put(m.Examine(m.Purpose.NONE))

    def run(self) -> None:
        errors = 0
        while self._running:
            try:
                # After a start or a fault, a hand that is in view may already have had its outcome.
                self._wait_until_gone()
                while self._running:
                    if self._in_view():
                        self._attend()
                        errors = 0
            except CameraFault as fault:
                self._recover(m.Fault(CAMERA, fault.name, str(fault)), restart=fault.needs_restart)
            except Exception as error:
                log.exception("recognition failed")
                heal_cache(error)
                errors += 1
                fault_report = m.Fault(CAMERA, "recognition_failed", f"Recognition failed: {error!r}.")
                self._recover(fault_report, restart=errors >= ERRORS_BEFORE_RESTART)

    def _recover(self, fault: m.Fault, *, restart: bool) -> None:
        self._faulty, self.needs_restart = True, restart
        self.active_at = self._clock.now()
        self.viewfinder.clear()
        self._tell(fault)
        self._clock.sleep(RECOVERY_PAUSE)

    def _in_view(self) -> bool:
        """One infrared pulse, when the next is due."""
        something = self._eye.watch()
        self.active_at, self.has_worked = self._clock.now(), True
        if self._faulty:
            self._faulty = self.needs_restart = False
            self._tell(m.Fault(CAMERA))
        return something

    def _still_in_view(self) -> bool:
        """One missed pulse is not a departure."""
        since = self._clock.now()
        while self._running and self._clock.now() - since < GONE_SECONDS:
            if self._in_view():
                return True
        return False

    def _attend(self) -> None:
        reading = self._read_a_hand()
        if reading is not None:
            self._tell(m.HandArrived())
            order = self._orders.get()
            stayed = order is None or order.purpose is m.Purpose.NONE or self._present(order, *reading)
            self._tell(m.LookingEnded())
            if stayed:
                self._wait_until_gone()
        self.viewfinder.clear()

    def _present(self, order: m.Examine, reading: Sample | Reason, seen_at: float) -> bool:
        """Looks until there is an outcome or no more time. False if the hand left first."""
        examiner = Examiner(order, self._site, self._settings.recognition)
        deadline = seen_at + PATIENCE_SECONDS
        while True:
            with self._clock.computing():
                look = (
                    m.Unusable(reading) if isinstance(reading, Reason) else examiner.judge(reading, seen_at)
                )
            self._tell(look)
            if isinstance(look, m.Missed) and not look.final:
                deadline = min(deadline, seen_at + EVIDENCE_SECONDS)
            elif not isinstance(look, m.Unusable):
                return True
            if self._clock.now() >= deadline:
                return True
            following = self._read_a_hand() if self._still_in_view() else None
            if following is None:
                return False
            reading, seen_at = following

    def _wait_until_gone(self) -> None:
        checks = iter(LINGER_CHECKS)
        check_at = self._clock.now() + next(checks)
        while self._still_in_view():
            if self._clock.now() >= check_at:
                if self._read_a_hand() is None:
                    return
                check_at = self._clock.now() + next(checks, LINGER_CHECKS[-1])

    def _read_a_hand(self) -> tuple[Sample | Reason, float] | None:
        """The first frame that holds a hand, and its time. None once the view is empty or only scenery."""
        since = self._clock.now()
        while True:
            seen_at = self._clock.now()
            try:
                return self._eye.capture(self._extract), seen_at
            except handid.Retry as retry:
                if retry.reason is not Reason.NO_HAND:
                    return retry.reason, seen_at
            if self._clock.now() - since >= NOT_A_HAND_SECONDS:
                self._eye.ignore()
                return None
            if not self._still_in_view():
                return None

    def _extract(self, pair: Pair) -> Sample:
        try:
            with self._clock.computing():
                sample = handid.extract(
                    pair.ir, pair.visible, method=self._settings.recognition.method, offset=self._offset
                )
        except handid.Retry as retry:
            self.viewfinder.show(pair.ir, hint=retry.reason)
            raise
        self.viewfinder.show(pair.ir, outline=sample.outline)
        return sample
