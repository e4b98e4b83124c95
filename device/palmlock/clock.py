"""Time, threads and waiting, behind one interface so that the whole daemon can run on simulated time."""

from __future__ import annotations

import ctypes
import queue
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

T = TypeVar("T")

_TIME_ERROR = 5  # what adjtimex(2) returns while the kernel's clock is not synchronised
_TIMEX_BYTES = 256  # room for a struct timex; all zero, it only reads
_TIMESYNCD_STAMP = Path("/run/systemd/timesync/synchronized")
_RTC = Path("/sys/class/rtc/rtc0/since_epoch")
_RTC_TOLERANCE = 120.0
_YEAR_2025 = 1_735_689_600


class Mailbox(Protocol[T]):
    """An unbounded queue that any thread may use."""

    def put(self, item: T) -> None: ...

    def get(self, timeout: float | None = None) -> T | None:
        """The oldest item, or None once `timeout` seconds have passed without one."""


class Worker(Protocol):
    def join(self, timeout: float | None = None) -> None: ...

    def is_alive(self) -> bool: ...


class Clock(Protocol):
    def now(self) -> float:
        """Monotonic seconds, on the same scale as the cameras' timestamps."""

    def wall(self) -> float:
        """Seconds since the epoch. This may jump."""

    def synchronised(self) -> bool:
        """Whether the wall time can be trusted."""

    def sleep(self, seconds: float) -> None: ...

    def spawn(self, name: str, target: Callable[[], object]) -> Worker:
        """Start a thread that does not keep the process alive."""

    def mailbox(self) -> Mailbox[Any]: ...

    def computing(self) -> AbstractContextManager[None]:
        """Marks heavy work, which a simulated clock may charge for."""


class _Queue(Generic[T]):
    def __init__(self) -> None:
        # SimpleQueue.put is reentrant, so a signal handler may call it.
        self._items: queue.SimpleQueue[T] = queue.SimpleQueue()

    def put(self, item: T) -> None:
        self._items.put(item)

    def get(self, timeout: float | None = None) -> T | None:
        try:
            return self._items.get(timeout=None if timeout is None else max(timeout, 0.0))
        except queue.Empty:
            return None


class SystemClock:
    _was_set = False

    def now(self) -> float:
        return time.monotonic()

    def wall(self) -> float:
        return time.time()

    def synchronised(self) -> bool:
        """Once set, the clock stays good until the power goes, even if the network does first."""
        self._was_set = (
            self._was_set or _TIMESYNCD_STAMP.exists() or _kernel_is_synchronised() or _rtc_agrees()
        )
        return self._was_set

    def sleep(self, seconds: float) -> None:
        time.sleep(max(seconds, 0.0))

    def spawn(self, name: str, target: Callable[[], object]) -> Worker:
        thread = threading.Thread(target=target, name=name, daemon=True)
        thread.start()
        return thread

    def mailbox(self) -> Mailbox[Any]:
        return _Queue()

    def computing(self) -> AbstractContextManager[None]:
        return nullcontext()


def _kernel_is_synchronised() -> bool:
    adjtimex = getattr(ctypes.CDLL(None), "adjtimex", None)
    return adjtimex is not None and 0 <= adjtimex(ctypes.create_string_buffer(_TIMEX_BYTES)) < _TIME_ERROR


def _rtc_agrees() -> bool:
    """A real-time clock that lost power restarts from 1970, while the system resumes from a saved time."""
    try:
        kept = int(_RTC.read_text())
    except (OSError, ValueError):
        return False
    return kept > _YEAR_2025 and abs(kept - time.time()) < _RTC_TOLERANCE
