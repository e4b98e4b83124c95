"""The camera's thread: it turns what the imager sees into presentations, and tells the door."""

from __future__ import annotations

import logging
from collections.abc import Callable
from contextlib import suppress

import numpy as np

import handid
from handid import CameraOffset, Reason, Sample
from palmlock.clock import Clock, Mailbox
from palmlock.daemon.kernels import heal_cache
from palmlock.daemon.light_file import LightFile
from palmlock.daemon.lookalikes import Lookalikes
from palmlock.daemon.recogniser import Recogniser
from palmlock.daemon.viewfinder import Viewfinder
from palmlock.door import messages as m
from palmlock.door.faults import CAMERA
from palmlock.hardware.faults import CameraFault
from palmlock.hardware.imaging.scenery import GONE_SECONDS
from palmlock.hardware.imaging.sighting import NO_HAND_SECONDS, Lookout, Sighting
from palmlock.operations.context import DoorContext
from palmlock.settings.model import Settings

PATIENCE_SECONDS = 10.0  # for a usable frame
EVIDENCE_SECONDS = 2.0  # for more frames after one that did not match
RECOVERY_PAUSE = 1.0
LONG_FAULT_SECONDS, LONG_PAUSE = 60.0, 3.0  # each try starts a new camera process, which is heavy work
PROBATION_SECONDS = 4.0  # without a relapse, before a fault counts as over: a reopened camera may fail again
ERRORS_BEFORE_RESTART = 5

log = logging.getLogger(__name__)


class CaptureLoop:
    def __init__(
        self,
        settings: Settings,
        lookout: Lookout,
        context: DoorContext,
        clock: Clock,
        tell: Callable[[m.Message], None],
    ) -> None:
        self._recognition = settings.recognition
        self._offset = CameraOffset(*settings.cameras.offset) if settings.cameras.offset else None
        self._lookout = lookout
        self._context = context
        self._clock = clock
        self._tell = tell
        self._light_file = LightFile(context.store.location.folder, clock)
        self._lookalikes = Lookalikes(settings.lockout, clock)
        self._orders: Mailbox[m.Examine] = clock.mailbox()
        self._missed: Sighting | None = None  # the first look of this presentation that did
        self._running = True
        self._errors = 0
        self._reported: str | None = None
        self._failing_since: float | None = None
        self._failed_at = -PROBATION_SECONDS
        self.viewfinder = Viewfinder(clock)
        self.active_at = self._started_at = clock.now()
        self.has_worked = False
        self.needs_restart = False

    def examine(self, order: m.Examine) -> None:
        """The door's answer to HandArrived."""
        self._orders.put(order)

    def stop(self) -> None:
        self._running = False
        self._orders.put(m.Examine(m.Purpose.NONE))

    def run(self) -> None:
        self._lookout.record = self._light_file.load(self._lookout.record)
        while self._running:
            try:
                self._step()
            except CameraFault as fault:
                self._recover(m.Fault(CAMERA, fault.name, str(fault)))
            except Exception as error:
                log.exception("recognition failed")
                heal_cache(error)
                self._errors += 1
                self.needs_restart = self._errors >= ERRORS_BEFORE_RESTART
                self._recover(m.Fault(CAMERA, "recognition_failed", f"Recognition failed with {error!r}."))

    def _step(self) -> None:
        sighting = self._watch(attending=False)
        if sighting and sighting.awaits:
            self._attend(sighting)
        elif sighting and sighting.finish:
            self._identify(sighting)
        self._report_sight()

    def _watch(self, *, attending: bool) -> Sighting | None:
        sighting = self._lookout.watch(self._extract, attending=attending, vet=self._lookalikes.objection)
        self.active_at = self._clock.now()
        self.viewfinder.show(sighting)
        return sighting

    def _attend(self, sighting: Sighting) -> None:
        """One presentation."""
        self._tell(m.HandArrived())
        order = self._orders.get()
        stays, recognised, self._missed = True, False, None
        try:
            if order is None or order.purpose is m.Purpose.NONE:
                stays = self._comes_to_rest(sighting)
            else:
                last = self._present(order, sighting)
                stays, recognised = last is not None, isinstance(last, m.Matched | m.Sampled)
        finally:
            self._lookout.dismiss(stays=stays, recognised=recognised)
        self._tell(m.LookingEnded())
        if self._missed and not recognised:
            self._lookalikes.note_refusal(self._missed)
        self._missed = None
        self._errors = 0

    def _present(self, order: m.Examine, sighting: Sighting | None) -> m.Look | None:
        """The last look, or None if the hand left before its outcome."""
        recogniser = Recogniser(order, self._context, self._recognition)
        deadline = self._clock.now() + PATIENCE_SECONDS
        while sighting:
            look = self._look(sighting, recogniser)
            self._tell(look)
            if isinstance(look, m.Missed):
                self._missed = self._missed or sighting
            if isinstance(look, m.Missed) and not look.final:
                deadline = min(deadline, self._clock.now() + EVIDENCE_SECONDS)
            elif not isinstance(look, m.Unusable):
                return look
            if self._clock.now() >= deadline:
                break
            sighting = self._next_sighting()
            while sighting and self._clock.now() < recogniser.next_look_at:
                sighting = self._next_sighting()
        if recogniser.repeat:
            self._tell(recogniser.repeat)
        return look if sighting else None

    def _comes_to_rest(self, sighting: Sighting | None) -> bool:
        """A hand that was turned away as it came into view is not turned away again once it is in place."""
        deadline = self._clock.now() + PATIENCE_SECONDS
        while sighting and sighting.reason and self._clock.now() < deadline:
            sighting = self._next_sighting()
        return sighting is not None

    def _next_sighting(self) -> Sighting | None:
        """Of the same hand. A few pulses that do not show it are not yet a departure."""
        since = something_at = self._clock.now()
        while self._running:
            sighting, now = self._watch(attending=True), self._clock.now()
            if sighting and sighting.awaits:
                return sighting
            something_at = now if sighting else something_at
            if now - something_at >= GONE_SECONDS or now - since >= NO_HAND_SECONDS:
                break
        return None

    def _look(self, sighting: Sighting, recogniser: Recogniser) -> m.Look:
        seen_at = self.active_at
        try:
            sample = sighting.read()
        except handid.Retry as retry:
            self.viewfinder.advise(retry.reason)
            return m.Unusable(retry.reason)
        # The first paper's rule. It would be unfair to whoever cannot see the guide.
        if self._recognition.method == "bispectral" and self.viewfinder.outside_guide(sample.outline):
            self.viewfinder.advise(Reason.CENTRE)
            return m.Unusable(Reason.CENTRE)
        self.viewfinder.advise(None)
        with self._clock.computing():
            return recogniser.judge(sample, seen_at)

    def _identify(self, sighting: Sighting) -> None:
        """A palm that was in view at the start opens nothing, but only a stranger's may become scenery."""
        recognised = None
        try:
            with suppress(handid.Retry):
                decision = self._context.gallery.matcher.identify(sighting.read())
                recognised = decision.key is not None
        finally:
            self._lookout.identify(recognised=recognised)

    def _extract(
        self, ir: np.ndarray | None, visible: np.ndarray | None = None, located: Sample | None = None
    ) -> Sample:
        with self._clock.computing():
            return handid.extract(
                ir, visible, method=self._recognition.method, offset=self._offset, located=located
            )

    def _recover(self, fault: m.Fault) -> None:
        now = self.active_at = self._failed_at = self._clock.now()
        if self._failing_since is None:
            self._failing_since = now
        self._reported = fault.name
        self.viewfinder.show(None)
        self._tell(fault)
        self._light_file.keep(self._lookout.record)
        self._clock.sleep(RECOVERY_PAUSE if now - self._failing_since < LONG_FAULT_SECONDS else LONG_PAUSE)

    def _report_sight(self) -> None:
        """Between presentations, as a fault would end one."""
        now, fault = self._clock.now(), self._lookout.fault
        self._light_file.keep(self._lookout.record)
        if now - self._failed_at < PROBATION_SECONDS:
            return
        self.has_worked = now - self._started_at >= PROBATION_SECONDS
        self._failing_since, self.needs_restart = None, False
        if self._reported != (name := fault.name if fault else None):
            self._reported = name
            self._tell(m.Fault(CAMERA, name, str(fault) if fault else None))
