"""Which commands are obeyed: any that closes the door, and a fresh one that opens it.

MQTT's flags cannot tell: a broker forwards a sender's queued or resent message as a new one.
So a command says when it was sent, and each such moment is obeyed at most once.
"""

from enum import StrEnum
from typing import Annotated

import msgspec

COMMAND_TEMPLATE = '{"action": "{{ value }}", "sent": {{ now().timestamp() }} }'
STAND_OPEN_TEMPLATE = (
    '{"action": "STAND_OPEN", "minutes": {{ value | int }}, "sent": {{ now().timestamp() }} }'
)
MAX_MINUTES = 24 * 60
MAX_AGE = 10.0  # seconds
MAX_AHEAD = 2.0  # how far the sender's clock may run ahead of the door's


class Ignored(Exception):
    """The command is not obeyed; the message says why."""


class RemoteAction(StrEnum):
    UNLOCK = "UNLOCK"
    LOCK = "LOCK"
    STAND_OPEN = "STAND_OPEN"
    LOCKDOWN_ON = "LOCKDOWN_ON"
    LOCKDOWN_OFF = "LOCKDOWN_OFF"


class BrokerCommand(msgspec.Struct, frozen=True):
    action: RemoteAction
    sent: float
    minutes: Annotated[int, msgspec.Meta(ge=0, le=MAX_MINUTES)] | None = None


class CommandGate:
    def __init__(self, now: float, *, may_open: bool) -> None:
        self._may_open = may_open
        # The last run may have obeyed a command stamped this far ahead.
        self._listening_since = now + MAX_AHEAD
        self._last_obeyed = 0.0

    def connected(self, now: float) -> None:
        self._listening_since = max(self._listening_since, now)

    def admit(self, payload: bytes | bytearray, *, retained: bool, now: float | None) -> BrokerCommand:
        """The command, if it is to be obeyed. Else raises Ignored."""
        if retained:
            raise Ignored("it is retained")
        command = _parse(payload)
        if command.action in (RemoteAction.LOCK, RemoteAction.LOCKDOWN_ON):
            # No clock may stand in the way of closing, and nothing sent before it may undo it.
            self._last_obeyed = max(self._last_obeyed, min(command.sent, (now or 0.0) + MAX_AHEAD))
            return command
        if not self._may_open:
            raise Ignored("it would open the door, and remote_unlock is off")
        if now is None:
            raise Ignored("the door's clock is not set, so the command's age is unknown")
        if command.sent <= self._last_obeyed:
            raise Ignored("it is no newer than a command already obeyed")
        if command.sent > now + MAX_AHEAD:
            raise Ignored("it is dated in the future: check both clocks")
        if command.sent < now - MAX_AGE:
            raise Ignored(f"it is more than {MAX_AGE:.0f} s old: it was held up, or a clock is wrong")
        if command.sent <= self._listening_since:
            raise Ignored("it was sent before the door was listening")
        self._last_obeyed = command.sent
        return command


def _parse(payload: bytes | bytearray) -> BrokerCommand:
    try:
        command = msgspec.json.decode(payload, type=BrokerCommand)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise Ignored(
            'it is not a command such as {"action": "UNLOCK", "sent": SECONDS_SINCE_1970}'
        ) from None
    if command.action is RemoteAction.STAND_OPEN and not command.minutes:
        if command.minutes is None:
            raise Ignored("it does not say for how many minutes")
        return BrokerCommand(action=RemoteAction.LOCK, sent=command.sent)
    return command
