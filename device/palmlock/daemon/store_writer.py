"""Everything that the door writes to the card, done on a thread of its own."""

import math
from collections.abc import Callable, Iterable
from functools import partial

from msgspec.structs import replace

from palmlock.clock import Clock
from palmlock.daemon.chatter import ChatterFilter
from palmlock.daemon.job_queue import JobQueue
from palmlock.door import messages as m
from palmlock.door.events import EnrolmentFailure, Event, Kind
from palmlock.door.faults import STORE
from palmlock.errors import Refused, UserError
from palmlock.operations.call import Call
from palmlock.operations.context import DoorContext
from palmlock.operations.enrolling import enrol
from palmlock.operations.upkeep import tidy
from palmlock.store import StoreError
from palmlock.store.audit import LogEntry
from palmlock.usage import UNUSED, Usage

CHECK_EVERY = 5.0
TIDY_EVERY = 30.0
SLOW_SECONDS = 15.0  # no answer from the card for this long is a fault
LOCKOUT_STATE = "lockout"

# Passing guidance is not worth a write, and the enrolment operation logs ENROLLED itself.
_NOT_LOGGED = {Kind.HINT, Kind.ENROLMENT_SAMPLE, Kind.ENROLLED}
_LET_IN = {Kind.UNLOCKED, Kind.EXTENDED, Kind.CARD_SENT}
_FAILURES = {
    "already_enrolled": EnrolmentFailure.ALREADY_ENROLLED,
    "approval_ended": EnrolmentFailure.APPROVAL_ENDED,
    "disagree": EnrolmentFailure.DISAGREE,
    "poor_sample": EnrolmentFailure.DISAGREE,
    "spoof": EnrolmentFailure.SPOOF,
}


class StoreWriter:
    """The public methods return at once. What the store refuses waits in its backlog until it recovers."""

    def __init__(self, context: DoorContext, clock: Clock, tell: Callable[[m.Message], None]) -> None:
        self._context, self._store = context, context.store
        self._clock = clock
        self._tell = tell
        self._jobs = JobQueue(clock, "store writer")
        self._upkeep = JobQueue(clock, "upkeep")  # It may wait on a long change, which the log must not.
        self._tidy_at = -math.inf
        self._chatter = ChatterFilter()
        self._failing = False
        self._checking = False
        self._flush_waits = False
        self._checked_at = -math.inf

    def record(self, event: Event) -> None:
        if event.kind in _NOT_LOGGED:
            return
        score, threshold = (_finite(value) for value in (event.score, event.threshold))
        reason = event.reason if event.seconds is None else f"{event.seconds:.0f} s"
        entry = LogEntry(
            *self._context.time.moment(),
            str(event.kind),
            event.by,
            event.person,
            event.person_id,
            reason and str(reason),
            score,
            threshold,
            event.detail,
        )
        self._write(self._chatter.passed(entry, self._clock.now()), self._usage(event, entry))

    def remember(self, name: str, state: object) -> None:
        """Keeps a JSON value for the next start, even while the store is full or damaged."""
        self._store.defer_state(name, state)
        self._flush_soon()

    def save(self, hand: m.Save) -> None:
        if not self._jobs.send(partial(self._enrol, hand)):
            self._tell(m.NotSaved(EnrolmentFailure.FAULT, "the store does not answer"))

    def supervise(self, now: float) -> None:
        """Call often. Finds a fault, and its end, without waiting for somebody to come to the door."""
        if now >= self._tidy_at:
            self._tidy_at = math.inf
            self._upkeep.send(self._tidy)
        if not self._checking and now - self._checked_at >= CHECK_EVERY:
            self._write(self._chatter.summaries(now), {})
            self._checked_at, self._checking = now, True
            if not self._jobs.send(self._check):
                self._checking = False
        elif self._checking and now - self._checked_at >= SLOW_SECONDS:
            self._checked_at = now
            self._tell(m.Fault(STORE, "store_stalled", "The store does not answer: check the card."))

    def close(self, timeout: float) -> None:
        self._store.defer(entries=self._chatter.summaries(self._clock.now(), closing=True))
        self._jobs.send(self._flush)
        self._jobs.close(timeout)
        self._upkeep.close(timeout)

    def _tidy(self) -> None:
        try:
            tidy(self._context)
        finally:
            self._tidy_at = self._clock.now() + TIDY_EVERY

    def _usage(self, event: Event, entry: LogEntry) -> dict[str, Usage]:
        """An unlock by a hand counts toward last seen and drift."""
        usage, known = {}, self._store.usage
        if event.kind in _LET_IN and event.person_id in self._store.directory.people:
            if entry.clock_known and event.person_id:
                usage[event.person_id] = replace(known.get(event.person_id, UNUSED), last_seen=entry.time)
            if event.hand and entry.score is not None and entry.threshold is not None:
                margin, scale = entry.score - entry.threshold, self._context.gallery.scale
                usage[event.hand] = known.get(event.hand, UNUSED).matched(margin, scale)
        return usage

    def _write(self, entries: Iterable[LogEntry], usage: dict[str, Usage]) -> None:
        if entries := list(entries):
            self._store.defer(entries=entries, usage=usage)
            self._flush_soon()

    def _flush_soon(self) -> None:
        if not self._flush_waits:
            self._flush_waits = True
            self._jobs.send(self._flush_unless_failing)

    def _flush_unless_failing(self) -> None:
        self._flush_waits = False
        if self._failing:
            self._store.reserve_backlog()
        else:
            self._flush()

    def _check(self) -> None:
        try:
            repaired = self._store.repair()
            self._store.check(write=self._failing)
            # The remedy for a fault may have put another file there.
            if stale := self._failing or self._store.missing or self._store.database.swapped:
                self._store.reload()
            if stale or repaired:
                self._context.gallery.load()
        except StoreError as error:
            self._fail(error)
        else:
            if self._flush():
                self._failing = False
                self._tell(m.Fault(STORE))
        finally:
            self._checking = False

    def _flush(self) -> bool:
        try:
            self._store.flush()
        except StoreError as error:
            self._fail(error)
            return False
        return True

    def _fail(self, error: StoreError) -> None:
        self._failing = True
        self._tell(m.Fault(STORE, f"store_{error.kind}", str(error)))

    def _enrol(self, hand: m.Save) -> None:
        try:
            result = enrol(Call(self._context, hand.by), hand.enrollee, hand.samples, approval=hand.approval)
        except Refused as error:
            self._tell(m.NotSaved(_FAILURES.get(error.reason, EnrolmentFailure.FAULT), str(error)))
        except Exception as error:
            self._tell(m.NotSaved(EnrolmentFailure.FAULT, str(error)))
            if isinstance(error, StoreError):
                self._fail(error)
            elif not isinstance(error, UserError):
                raise
        else:
            self._tell(m.Saved(result.person, hand.by, result.person_id, result.hand))


def _finite(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None
