"""Time, threads and waiting, behind one interface so that the whole daemon can run on simulated time."""

from __future__ import annotations

import ctypes
import math
import queue
import socket
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from palmlock.errors import UserError

T = TypeVar("T")

_OVERSLEEP = 0.0005  # seconds; a sleep ends some 0.1 ms late, so an exact wait spins for its last part
_TIME_ERROR = 5  # what adjtimex(2) returns while the kernel's clock is not synchronised
_TIMEX_BYTES = 256  # room for a struct timex; all zero, it only reads
_TIMESYNCD_STAMP = Path("/run/systemd/timesync/synchronized")
_RTC = Path("/sys/class/rtc/rtc0/since_epoch")
_RTC_EVERY = 10.0  # seconds between readings
_RTC_TOLERANCE, _DRIFT = 3600.0, 2e-4  # seconds, and more for each second since boot
EARLIEST, LATEST = 1_735_689_600, 4_102_444_800  # the years 2025 to 2099, which a real-time clock can hold
SET_BY_HAND = Path("/run/palmlock-clock/set")  # like all of /run, it is gone after a reboot
SETTER = Path("/run/palmlock-clock.sock")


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

    def set_wall(self, wall: float) -> None:
        """Set the wall time, which is trusted from then on."""

    def sleep(self, seconds: float) -> None: ...

    def await_moment(self, moment: float) -> None:
        """Wait until now() gives this, to within microseconds."""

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
    """The system's time, once the network or the owner has set it. Until then, the real-time clock's.

    The kernel copies that clock only at boot, and the two then drift apart by some seconds a day.
    """

    _was_set = False
    _rtc_lead: float | None = None
    _rtc_read_at = -math.inf

    def now(self) -> float:
        return time.monotonic()

    def wall(self) -> float:
        return time.time() + (self._correction() or 0.0)

    def synchronised(self) -> bool:
        return self._correction() is not None

    def set_wall(self, wall: float) -> None:
        """The door has no right to set the clock, so it asks the one service that has."""
        try:
            with socket.socket(socket.AF_UNIX) as setter:
                setter.settimeout(10)
                setter.connect(str(SETTER))
                setter.sendall(f"{wall:.3f}\n".encode())
                answer = setter.makefile(encoding="utf-8").readline().strip()
        except (FileNotFoundError, ConnectionRefusedError):
            raise UserError(
                "only an installed door can set its clock: run `sudo deploy/install.sh`"
            ) from None
        except OSError as error:
            raise UserError(f"the clock was not set: {error}") from None
        if answer != "set":
            raise UserError(answer or "the clock was not set: see `journalctl -u 'palmlock-clock@*'`")

    def _correction(self) -> float | None:
        """None while the time is unknown. Once known it stays so, even if the network goes."""
        if self._was_set or _TIMESYNCD_STAMP.exists() or SET_BY_HAND.exists() or kernel_is_synchronised():
            self._was_set = True
            return 0.0
        if abs(time.time() - self._rtc_read_at) >= _RTC_EVERY:
            self._rtc_read_at = time.time()
            if (lead := _rtc_lead()) is not None:
                self._rtc_lead = lead
        return self._rtc_lead

    def sleep(self, seconds: float) -> None:
        time.sleep(max(seconds, 0.0))

    def await_moment(self, moment: float) -> None:
        if (spare := moment - time.monotonic() - _OVERSLEEP) > 0:
            time.sleep(spare)
        while time.monotonic() < moment:
            pass

    def spawn(self, name: str, target: Callable[[], object]) -> Worker:
        thread = threading.Thread(target=target, name=name, daemon=True)
        thread.start()
        return thread

    def mailbox(self) -> Mailbox[Any]:
        return _Queue()

    def computing(self) -> AbstractContextManager[None]:
        return nullcontext()


def kernel_is_synchronised() -> bool:
    adjtimex = getattr(ctypes.CDLL(None), "adjtimex", None)
    return adjtimex is not None and 0 <= adjtimex(ctypes.create_string_buffer(_TIMEX_BYTES)) < _TIME_ERROR


def _rtc_lead() -> float | None:
    """How far the real-time clock is ahead of the system's; None if it has not kept time.

    One that lost power restarts from 1970, and one that stopped is far behind the time that the system saved.
    """
    try:
        kept = int(_RTC.read_text())
    except (OSError, ValueError):
        return None
    lead = kept - time.time()
    if kept < EARLIEST or abs(lead) > _RTC_TOLERANCE + _DRIFT * time.monotonic():
        return None
    return lead if abs(lead) > 2 else 0.0  # it counts whole seconds
