"""What serving a reader and serving a panel have in common."""

import logging
from collections.abc import Callable
from contextlib import closing
from typing import Self

from palmlock.clock import Mailbox
from palmlock.door import messages as m
from palmlock.door.faults import LINE
from palmlock.errors import UserError
from palmlock.hardware.osdp.key import read_key
from palmlock.hardware.osdp.line import STEP_SECONDS, SerialLine
from palmlock.operations.context import DoorContext
from palmlock.settings.model import Settings

PATIENCE_SECONDS = 5.0  # A line that is down for less is not called a fault.
RETRY_SECONDS = 2.0

log = logging.getLogger(__name__)


class LineService:
    """While entered, its thread serves the line. The loop only ever leaves commands in its mailbox."""

    def __init__(self, settings: Settings, context: DoorContext, tell: Callable[[m.Message], None]) -> None:
        self._settings, self._context, self._clock, self._tell = settings, context, context.clock, tell
        self._mailbox: Mailbox[m.Command] = self._clock.mailbox()
        self._running = True
        self._fault = m.Fault(LINE)
        self._worked_at = self._clock.now()

    def __enter__(self) -> Self:
        self._worker = self._clock.spawn("osdp", self._run)
        return self

    def __exit__(self, *_: object) -> None:
        self._running = False
        self._worker.join(1.0)

    def obey(self, command: m.Command) -> None:
        self._mailbox.put(command)

    def _connect(self, line: SerialLine, key: bytes, now: float) -> None:
        raise NotImplementedError

    def _step(self, command: m.Command | None, now: float) -> bool:
        """Returns whether the other end is there, over the Secure Channel."""
        raise NotImplementedError

    def _while_down(self, command: m.Command) -> None:
        """For a command that comes while there is no link at all."""

    def _run(self) -> None:
        while self._running:
            try:
                self._serve(read_key(self._context.store.location.folder))
            except Exception as error:
                fault = m.Fault(LINE, "osdp_unusable", f"OSDP is off: {error}.")
                if fault != self._fault and not isinstance(error, UserError):
                    log.exception("the OSDP line failed")
                self._report(fault)
                retry_at = self._clock.now() + RETRY_SECONDS
                while self._running and self._clock.now() < retry_at:
                    if command := self._mailbox.get(0.25):
                        self._while_down(command)

    def _serve(self, key: bytes) -> None:
        other = self._settings.osdp.connected_to
        with closing(SerialLine(self._settings.osdp)) as line:
            self._connect(line, key, self._clock.now())
            while self._running:
                command = self._mailbox.get(STEP_SECONDS)
                now = self._clock.now()
                if self._step(command, now):
                    self._worked_at = now
                    self._report(m.Fault(LINE))
                elif now - self._worked_at >= PATIENCE_SECONDS:
                    cause = line.trouble or "check its power, the wires, the address, the speed and the key"
                    self._report(m.Fault(LINE, f"{other}_offline", f"The {other} is not heard: {cause}."))

    def _report(self, fault: m.Fault) -> None:
        if fault != self._fault:
            self._fault = fault
            self._tell(fault)
