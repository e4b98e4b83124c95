"""The door: messages and the time in, commands out. It reads no clock and waits for nothing."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from palmlock.door import messages as m
from palmlock.door.alarms import Alarms
from palmlock.door.enrolment import Approvals, Enrolment, Step
from palmlock.door.enrolment_gate import NEEDED_PARTS, EnrolmentGate
from palmlock.door.events import Alarm, Cause, EnrolmentFailure, Event, Kind
from palmlock.door.faults import CAMERA, FaultyParts
from palmlock.door.lock import Lock
from palmlock.door.lockout import Lockout
from palmlock.door.messages import Command, Input, Purpose
from palmlock.door.modes import Modes
from palmlock.door.presentation import OpenPresentation, try_again
from palmlock.door.signals import Cue, LightPattern
from palmlock.settings.model import Settings

FRESH_SECONDS = 2.0  # an older match opens nothing: whoever gave it may have walked away


class DoorMachine:
    def __init__(
        self,
        settings: Settings,
        approvals: Approvals,
        now: float,
        remembered: Mapping[str, Any] | None = None,
    ) -> None:
        self._presentation: OpenPresentation | None = None
        self.lock = Lock(settings.door.unlock_seconds, now)
        self.lockout = Lockout(settings.lockout, now, remembered)
        self.alarms = Alarms(settings.door, now, (remembered or {}).get("alarms", {}))
        self._alarms_remembered = self.alarms.memory(now)
        self.modes = Modes(self.lock)
        self.enrolment = Enrolment(settings.enrolment.idle_seconds, approvals)
        self.faults = FaultyParts()
        self._gate = EnrolmentGate(
            self.enrolment, settings.enrolment, approvals, self.alarms, self.lockout, self.faults
        )

    def handle(self, message: m.Message | None, now: float) -> list[Command]:
        """Timers run first, so nothing acts on a state whose time is over. None only runs the timers."""
        commands = [*self._tick(now)]
        if message is not None:
            commands += self._dispatch(message, now)
        return self._with_memory(commands, now)

    def shut_down(self, now: float) -> list[Command]:
        commands = [*self.lock.relock("stopping", now), *self.enrolment.stop(EnrolmentFailure.CANCELLED, now)]
        if self._presentation and self._presentation.miss:
            commands += self._end_looking(now)
        return self._with_memory(commands, now)

    @property
    def deadline(self) -> float:
        """When handle() must next run exactly. The other timers can be a little late."""
        return min(self.lock.deadline, self._gate.long_press_at)

    @property
    def light(self) -> LightPattern:
        states = {
            LightPattern.UNLOCKED: self.lock.granted,
            LightPattern.ALARM: self.alarms.raised,
            LightPattern.AWAITING_ADMIN: self.enrolment.step is Step.APPROVAL,
            LightPattern.SHOW_HAND: self.enrolment.wants_hand,
            LightPattern.FAULT: self.faults,
            LightPattern.LOCKOUT: self.lockout.active,
            LightPattern.BATCH_OPEN: self.enrolment.step is Step.BATCH,
        }
        at_rest = LightPattern.UNLOCKED if self.lock.standing_open else LightPattern.READY
        return next((light for light, holds in states.items() if holds), at_rest)

    def _with_memory(self, commands: list[Command], now: float) -> list[Command]:
        """One Remember at most, which holds the lockout and the alarms."""
        rest: list[Command] = [command for command in commands if not isinstance(command, m.Remember)]
        alarms = self.alarms.memory(now)
        if len(rest) < len(commands) or alarms != self._alarms_remembered:
            self._alarms_remembered = alarms
            rest.append(m.Remember(self.lockout.remember(now).state | {"alarms": alarms}))
        return rest

    def _tick(self, now: float) -> Iterator[Command]:
        yield from self.lock.tick(now)
        yield from self.lockout.tick(now)
        yield from self.alarms.tick(now, standing_open=self.lock.standing_open)
        yield from self.enrolment.tick(now)
        yield from self._gate.tick(now)

    def _dispatch(self, message: m.Message, now: float) -> Iterator[Command]:
        match message:
            case m.Switched(input, active):
                yield from self._switched(input, active, now)
            case m.HandArrived():
                yield from self._end_looking(now)
                yield from self._hand_arrived(now)
            case m.LookingEnded():
                yield from self._end_looking(now)
            case m.Saved() | m.NotSaved():
                yield from self.enrolment.finish(message, now)
            case m.Fault():
                yield from self._fault(message, now)
            case m.UnlockOrder(by):
                yield from self._let_in(Event(Kind.UNLOCKED, Cause.COMMAND, by=by), now)
            case m.ModesNow():
                yield from self.modes.follow(message, now, tampered=self.alarms.tampered)
            case m.StandOpenOrder():
                yield from self.modes.stand_open(message, now, tampered=self.alarms.tampered)
            case m.EndLockoutOrder(by):
                yield from self.lockout.reset(Cause.COMMAND, now, by)
            case m.LockOrder():
                yield from self.modes.lock_now(now)
            case m.EnrolOrder():
                yield from self._gate.order(message, now)
            case m.CancelOrder(by):
                yield from self.enrolment.stop(EnrolmentFailure.CANCELLED, now, by)
            case _ if isinstance(message, m.Look):
                yield from self._look(message, now)

    def _switched(self, input: Input, active: bool, now: float) -> Iterator[Command]:
        match input, active:
            case Input.EXIT, _:
                self.alarms.exit_requested(active, now)
                if active:
                    yield from self.lock.unlock(Event(Kind.UNLOCKED, Cause.EXIT_BUTTON), now)
            case Input.DOOR, True:
                self.lock.door_moved(True, now)
                yield from self.alarms.opened(now, allowed=self.lock.allows_opening(now))
            case Input.DOOR, False:
                self.lock.door_moved(False, now)
                yield from self.alarms.closed(now)
            case Input.TAMPER, _:
                yield from self.alarms.switched(Alarm.TAMPER, active, now)
                if active:
                    yield from self.modes.renew(now, tampered=True)
                    yield from self.enrolment.stop(EnrolmentFailure.TAMPER, now)
            case Input.FIRE, _:
                yield from self.alarms.switched(Alarm.FIRE, active, now)
            case Input.ENROL, _:
                yield from self._gate.button(active, now)

    def _fault(self, fault: m.Fault, now: float) -> Iterator[Command]:
        yield from self.faults.note(fault)
        if not fault.name:
            return
        if fault.part == Input.EXIT:  # a stuck button must not hide every break-in
            self.alarms.exit_requested(False, now)
        if fault.part == CAMERA and self._presentation:
            # A miss still counts. Otherwise the outcome is the fault, which is not the person's doing.
            if self._presentation.miss:
                yield from self._end_looking(now)
            self._presentation = None
            yield Cue.FAULT
        if fault.part in NEEDED_PARTS:
            yield from self.enrolment.stop(EnrolmentFailure.FAULT, now)

    def _let_in(self, grant: Event, now: float) -> Iterator[Command]:
        yield from self.lock.unlock(grant, now)
        yield from self.lockout.reset(str(grant.reason), now)
        yield from self.alarms.acknowledge()

    def _closed_to_hands(self) -> str | None:
        if self.alarms.tampered:
            return "tamper"
        return "lockout" if self.lockout.active else None

    def _examination(self) -> m.Examine:
        """What a hand that arrived now would be for."""
        if self.enrolment.wants_hand:
            return self.enrolment.examination()
        return m.Examine(Purpose.NONE if self._closed_to_hands() else Purpose.ENTRY)

    def _hand_arrived(self, now: float) -> Iterator[Command]:
        examine = self._examination()
        yield examine
        if examine.purpose is Purpose.NONE:
            yield Event(Kind.DENIED, self._closed_to_hands())
            yield Cue.NOT_NOW
        else:
            self._presentation = OpenPresentation(examine.purpose, now)

    def _look(self, look: m.Look, now: float) -> Iterator[Command]:
        presentation = self._presentation
        if presentation is None:
            return
        if isinstance(look, m.Unusable):
            yield from presentation.unusable(look.reason, now)
        elif isinstance(look, m.Missed):
            presentation.miss = look
            if look.final:
                yield from self._end_looking(now)
        else:
            self._presentation = None
            if presentation.purpose is self._examination().purpose:
                yield from self._conclude(presentation.purpose, look, now)
            else:
                yield from try_again("interrupted", "the door's state changed: show the hand again")

    def _conclude(self, purpose: Purpose, look: m.Look, now: float) -> Iterator[Command]:
        match purpose, look:
            case _, m.Matched(seen_at) if now - seen_at > FRESH_SECONDS:
                yield from try_again("too_slow", "the decision came too late: show the hand again")
            case Purpose.ENTRY | Purpose.APPROVAL, m.Matched() as match:
                yield from self._recognised(purpose, match, now)
            case Purpose.PROOF, m.Matched():
                yield from self.enrolment.proved(now)
            case Purpose.SAMPLE, m.Sampled(sample):
                yield from self.enrolment.add(sample, now)
            case Purpose.SAMPLE, m.SampleRefused(failure):
                yield from self.enrolment.fail(failure, now)

    def _recognised(self, purpose: Purpose, match: m.Matched, now: float) -> Iterator[Command]:
        who = Event(Kind.DENIED, None, match.person, hand=match.hand, score=match.score)
        who = replace(who, threshold=match.threshold, person_id=match.person_id)
        lockdown = self.modes.set.lockdown  # it may have begun since the match was judged
        if match.barred or ((lockdown or purpose is Purpose.APPROVAL) and not match.admin):
            yield replace(who, reason=match.barred or ("lockdown" if lockdown else "not_admin"))
            yield Cue.NOT_NOW
        elif purpose is Purpose.APPROVAL:
            yield from self.enrolment.approve(match, now)
            yield from self.lockout.reset(Cause.HAND, now)
        else:
            self.modes.someone_entered()
            yield from self._let_in(replace(who, reason=match.cause), now)

    def _end_looking(self, now: float) -> Iterator[Command]:
        presentation, self._presentation = self._presentation, None
        if presentation is None:
            return
        miss = presentation.miss
        if miss is None:
            yield from try_again(presentation.advice, presentation.advice.advice)
        elif presentation.purpose in (Purpose.ENTRY, Purpose.APPROVAL):
            yield from self._refuse(
                Event(Kind.DENIED, miss.refusal, score=miss.score, threshold=miss.threshold), now
            )
        elif self.enrolment.step is Step.PROVING:
            yield from self.enrolment.not_proved(now)

    def _refuse(self, denial: Event, now: float) -> Iterator[Command]:
        yield denial
        yield Cue.REFUSED
        yield from self.lockout.fail(now)
        if self.lockout.active and self.enrolment.step is Step.APPROVAL:
            yield from self.enrolment.stop(EnrolmentFailure.LOCKOUT, now)
