"""Simulated time for real threads.

The threads that the clock spawned take turns: one runs until it waits on the clock, and then the one
due first runs. So a run repeats exactly, and a thread that waits for ever holds up no other. Such a
thread must not wait on the clock while it holds a lock that another of them needs.

Any other thread is *outside*. It may post to a mailbox at any moment, and the receiver runs at once.
Time passes only while an outside thread waits on the clock, or inside `paced()`.
"""

from __future__ import annotations

import itertools
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, Generic, TypeVar

T = TypeVar("T")

_A_MONDAY_MORNING = 1_767_603_600.0  # 2026-01-05 09:00 UTC
_PACE_STEP = 0.005
_turn_order = attrgetter("due", "outside", "ticket")


@dataclass(eq=False, slots=True)
class _Wait:
    due: float
    outside: bool
    ticket: int
    on: object  # the mailbox or worker that can end this wait early
    gate: threading.Lock = field(default_factory=threading.Lock)


class VirtualClock:
    """`compute_factor` is the simulated time that `computing()` charges for each second of CPU time."""

    def __init__(
        self, *, wall: float = _A_MONDAY_MORNING, synchronised: bool = True, compute_factor: float = 0.0
    ) -> None:
        self.compute_factor = compute_factor
        self._now = 0.0
        self._wall_offset = wall
        self._synchronised = synchronised
        self._lock = threading.RLock()
        self._waits: list[_Wait] = []
        self._tickets = itertools.count()
        self._thread = threading.local()
        self._turn_taken = False
        self._pace_limit: float | None = None
        self._failure: BaseException | None = None

    def now(self) -> float:
        return self._now

    def wall(self) -> float:
        return self._wall_offset + self._now

    def synchronised(self) -> bool:
        return self._synchronised

    def set_wall(self, wall: float | None = None, *, synchronised: bool = True) -> None:
        """Jump the wall clock, or only change whether it is trusted."""
        if wall is not None:
            self._wall_offset = wall - self._now
        self._synchronised = synchronised

    def sleep(self, seconds: float) -> None:
        self._wait_for(lambda: False, seconds, on=None)

    def await_moment(self, moment: float) -> None:
        self.sleep(moment - self._now)

    def mailbox(self) -> VirtualMailbox[Any]:
        return VirtualMailbox(self)

    def spawn(self, name: str, target: Callable[[], object]) -> VirtualWorker:
        """An exception that ends the thread is raised again in the next outside thread that waits."""
        worker = VirtualWorker(self)
        with self._lock:
            first_turn = self._enqueue(self._now, outside=False, on=None)

        def run() -> None:
            self._thread.spawned = True
            first_turn.gate.acquire()
            try:
                target()
            except BaseException as error:
                self._failure = self._failure or error
            with self._lock:
                worker.finished = True
                self._turn_taken = False
                self._wake(worker)

        threading.Thread(target=run, name=name, daemon=True).start()
        return worker

    @contextmanager
    def computing(self) -> Iterator[None]:
        started = time.thread_time()
        try:
            yield
        finally:
            if self.compute_factor:
                self.sleep((time.thread_time() - started) * self.compute_factor)

    @contextmanager
    def paced(self, speed: float = 1.0) -> Iterator[None]:
        """Let time pass by itself, at most `speed` times as fast as real time, and in no other way."""
        done = threading.Event()

        def pace() -> None:
            last = time.monotonic()
            while not done.wait(_PACE_STEP):
                elapsed, last = time.monotonic() - last, time.monotonic()
                with self._lock:
                    self._pace_limit = self._now + elapsed * speed
                    self._dispatch()

        self._pace_limit = self._now
        pacer = threading.Thread(target=pace, name="pacer", daemon=True)
        pacer.start()
        try:
            yield
        finally:
            done.set()
            pacer.join()
            with self._lock:
                self._pace_limit = None
                self._dispatch()

    def _wait_for(self, ready: Callable[[], bool], timeout: float | None, on: object) -> None:
        """Wait until `ready()`, which is called with the lock held, or until the timeout."""
        outside = not hasattr(self._thread, "spawned")
        due = math.inf if timeout is None else self._now + max(timeout, 0.0)
        expired = False
        while True:
            with self._lock:
                if outside and self._failure:
                    failure, self._failure = self._failure, None
                    raise failure
                if ready() or expired:
                    return
                wait = self._enqueue(due, outside, on)
                if not outside:
                    self._turn_taken = False
                self._dispatch()
            try:
                wait.gate.acquire()
            except KeyboardInterrupt:
                with self._lock:
                    self._waits = [other for other in self._waits if other is not wait]
                raise
            expired = self._now >= due

    def _enqueue(self, due: float, outside: bool, on: object) -> _Wait:
        wait = _Wait(due, outside, next(self._tickets), on)
        wait.gate.acquire()
        self._waits.append(wait)
        return wait

    def _wake(self, on: object) -> None:
        for wait in self._waits:
            if wait.on is on or (wait.outside and self._failure):
                wait.due = min(wait.due, self._now)
        self._dispatch()

    def _dispatch(self) -> None:
        """Give the turn to whoever is due first, moving time forward if that is allowed."""
        may_advance = True
        while self._waits and not self._turn_taken:
            wait = min(self._waits, key=_turn_order)
            if wait.due > self._now:
                if self._pace_limit is not None:
                    self._now = max(self._now, min(wait.due, self._pace_limit))
                elif may_advance and wait.due < math.inf and any(other.outside for other in self._waits):
                    self._now = wait.due
                if wait.due > self._now:
                    return
            self._waits.remove(wait)
            self._turn_taken = not wait.outside
            may_advance = False
            wait.gate.release()


class VirtualMailbox(Generic[T]):
    def __init__(self, clock: VirtualClock) -> None:
        self._clock = clock
        self._items: deque[T] = deque()

    def put(self, item: T) -> None:
        with self._clock._lock:
            self._items.append(item)
            self._clock._wake(self)

    def get(self, timeout: float | None = None) -> T | None:
        taken: list[T] = []

        def take() -> bool:
            if self._items:
                taken.append(self._items.popleft())
            return bool(taken)

        self._clock._wait_for(take, timeout, on=self)
        return taken[0] if taken else None


class VirtualWorker:
    def __init__(self, clock: VirtualClock) -> None:
        self._clock = clock
        self.finished = False

    def join(self, timeout: float | None = None) -> None:
        self._clock._wait_for(lambda: self.finished, timeout, on=self)

    def is_alive(self) -> bool:
        return not self.finished
