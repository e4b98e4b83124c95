"""The operations of a running door, reached through its socket."""

import io
import os
import socket
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import msgspec

from palmlock.errors import UserError
from palmlock.fronts.control.messages import Reply, address, encode_request, result_of
from palmlock.operations import Operations
from palmlock.operations.table import Operation

PATIENCE = 60.0  # seconds


class DoorStopped(UserError):
    """The door was running a moment ago."""


def running_door(folder: Path) -> Operations | None:
    """None if no daemon serves this data folder."""
    connection = _connect(folder)
    if connection is None:
        return None
    connection.close()
    return Operations(SocketPerformer(folder))


class SocketPerformer:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.warnings: list[str] = []

    def perform(self, operation: Operation[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        with ExitStack() as files:
            given = operation.signature.bind(*args, **kwargs).arguments
            arguments = {name: _passable(value, files) for name, value in given.items()}
            return self._ask(operation, *encode_request(operation, arguments))

    def _ask(self, operation: Operation[..., Any], line: bytes, descriptors: list[int]) -> Any:
        connection = _connect(self._folder)
        if connection is None:
            raise DoorStopped("the door has stopped")
        with connection, connection.makefile("rb") as replies:
            try:
                with suppress(BrokenPipeError):  # The door refuses a huge request early, and says why.
                    sent = socket.send_fds(connection, [line], descriptors) if descriptors else 0
                    connection.sendall(line[sent:])
                if operation.lengthy:
                    connection.settimeout(None)
                reply = msgspec.json.decode(replies.readline(), type=Reply)
            except TimeoutError:
                raise UserError("the door did not answer: `palmlock log` shows what it has done") from None
            except (OSError, msgspec.DecodeError):
                raise DoorStopped("the door stopped before it answered: see `palmlock log`") from None
        self.warnings += reply.warnings
        return result_of(operation, reply)


def _passable(value: object, files: ExitStack) -> object:
    """Bytes in memory travel as a file that is on no disk, and is open for reading alone."""
    if not isinstance(value, io.BytesIO):
        return value
    with os.fdopen(os.memfd_create("palmlock"), "wb") as file:
        file.write(value.getbuffer())
        return files.enter_context(Path(f"/proc/self/fd/{file.fileno()}").open("rb"))


def _connect(folder: Path) -> socket.socket | None:
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(PATIENCE)
    try:
        with address(folder) as name:
            connection.connect(name)
    except OSError as error:
        connection.close()
        if isinstance(error, FileNotFoundError | NotADirectoryError | ConnectionRefusedError):
            return None
        advice = "use sudo" if isinstance(error, PermissionError) else "try again"
        raise UserError(f"cannot reach the door in {folder} ({error.strerror}): {advice}") from None
    return connection
