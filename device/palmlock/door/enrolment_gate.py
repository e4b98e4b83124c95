"""Whether an enrolment may begin, when the button or an order asks for one."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from palmlock.door import messages as m
from palmlock.door.alarms import Alarms
from palmlock.door.enrolment import Approvals, Enrolment, Step
from palmlock.door.events import EnrolmentFailure
from palmlock.door.faults import CAMERA, STORE, FaultyParts
from palmlock.door.lockout import Lockout
from palmlock.door.messages import Command
from palmlock.settings.door import EnrolmentSettings

NEEDED_PARTS = (CAMERA, STORE)


@dataclass
class EnrolmentGate:
    """It drives `enrolment`, and only reads the rest."""

    enrolment: Enrolment
    settings: EnrolmentSettings
    approvals: Approvals
    alarms: Alarms
    lockout: Lockout
    faults: FaultyParts
    long_press_at: float = math.inf

    def button(self, pressed: bool, now: float) -> Iterator[Command]:
        if not pressed:
            self.long_press_at = math.inf
        elif self.enrolment.wants_hand:
            yield from self.enrolment.stop(EnrolmentFailure.CANCELLED, now)
        elif self.enrolment.step is Step.BATCH:
            yield from self.enrolment.continue_batch(now)
        else:
            self.long_press_at = now + self.settings.hold_seconds

    def tick(self, now: float) -> Iterator[Command]:
        if now >= self.long_press_at:
            self.long_press_at = math.inf
            if not self.enrolment.under_way:
                yield from self._long_press(now)

    def order(self, order: m.EnrolOrder, now: float) -> Iterator[Command]:
        if self.enrolment.under_way:
            yield m.Decline("somebody is already being enrolled at the door")
        elif self.alarms.tampered:
            yield m.Decline("the door cannot enrol now: the tamper switch is open")
        elif causes := self._fault_details():
            yield m.Decline(f"the door cannot enrol now: {' '.join(causes)}")
        else:
            yield from self.enrolment.start(now, order.by, order.enrollee)

    def _long_press(self, now: float) -> Iterator[Command]:
        if self.alarms.tampered:
            yield from self.enrolment.fail(EnrolmentFailure.TAMPER, now)
        elif self._fault_details():
            yield from self.enrolment.fail(EnrolmentFailure.FAULT, now)
        elif not self.settings.needs_admin:
            yield from self.enrolment.start(now)
        elif not self.approvals.needs_approval:
            yield from self.enrolment.start(now, approval=m.Approval())
        elif not self.approvals.has_admin:
            yield from self.enrolment.fail(EnrolmentFailure.NO_ADMIN, now)
        elif self.lockout.active:
            yield from self.enrolment.fail(EnrolmentFailure.LOCKOUT, now)
        else:
            yield from self.enrolment.ask_for_approval(now)

    def _fault_details(self) -> list[str]:
        return [str(self.faults[part].detail) for part in NEEDED_PARTS if part in self.faults]
