"""The daemon's Unix socket. Whoever may open it may do everything, and is logged by uid."""

import fcntl
import logging
import os
import select
import socket
import stat
import struct
import threading
import time
from contextlib import ExitStack, suppress
from typing import BinaryIO, Self

import msgspec

from palmlock.errors import UserError
from palmlock.fronts.control.actors import local_user
from palmlock.fronts.control.messages import MAX_FILES, MAX_REQUEST, SOCKET, Reply, address, decode_request
from palmlock.operations import all_operations
from palmlock.operations.call import Call
from palmlock.operations.context import DoorContext
from palmlock.operations.table import WAITED
from palmlock.text import printable

MAX_CALLERS = 16
SECONDS_TO_SPEAK = 5.0  # for a whole request, and again for taking the reply
RETRY_SECONDS = 5.0
_SECONDS_TO_FINISH = 2.0
_WARNING = "control"

logger = logging.getLogger(__name__)


class ControlServer:
    """Serves a door whose store this process holds, each caller on a thread of their own."""

    def __init__(self, context: DoorContext) -> None:
        self._context = context
        self._path = context.store.location.folder / SOCKET
        self._listener = socket.socket(socket.AF_UNIX)
        self._acceptor = threading.Thread(target=self._accept, name="control", daemon=True)
        self._callers: list[threading.Thread] = []
        self._closing = threading.Event()

    def __enter__(self) -> Self:
        all_operations()  # now, so that no request waits for an import
        self._listen()
        self._acceptor.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._acceptor.join()
        self._listener.close()
        with suppress(OSError):
            self._path.unlink()
        deadline = time.monotonic() + _SECONDS_TO_FINISH
        for caller in self._callers:
            caller.join(max(deadline - time.monotonic(), 0))

    def _listen(self) -> None:
        """A card that has turned read-only must not keep the door from starting, so failing only warns."""
        try:
            if not self._listener.getsockname():
                self._path.unlink(missing_ok=True)  # Left by a crash: the store's lock rules out a live one.
                with address(self._path.parent) as name:
                    self._listener.bind(name)
            self._path.chmod(0o660)  # Nobody can connect before listen().
            self._listener.listen(4 * MAX_CALLERS)
        except OSError as error:
            warning = f"commands cannot reach the door: cannot create {self._path} ({error.strerror})"
            if self._context.warnings.get(_WARNING) != warning:
                self._context.warnings[_WARNING] = warning
                logger.error(warning)
        else:
            self._context.warnings.pop(_WARNING, None)

    def _accept(self) -> None:
        while _WARNING in self._context.warnings and not self._closing.wait(RETRY_SECONDS):
            self._listen()
        while not self._closing.is_set():
            self._callers = [caller for caller in self._callers if caller.is_alive()]
            if len(self._callers) >= MAX_CALLERS:  # The next ones wait in the kernel's queue.
                self._closing.wait(0.02)
                continue
            try:
                connection, _ = self._listener.accept()
            except OSError:
                self._closing.wait(0.1)
                continue
            caller = threading.Thread(target=self._serve, args=(connection,), name="caller", daemon=True)
            caller.start()
            self._callers.append(caller)

    def _serve(self, connection: socket.socket) -> None:
        with connection, suppress(OSError):  # A caller who has gone needs no reply.
            reply = self._reply(connection)
            connection.settimeout(SECONDS_TO_SPEAK)
            connection.sendall(msgspec.json.encode(reply) + b"\n")

    def _reply(self, connection: socket.socket) -> Reply:
        _, uid, _ = struct.unpack("iII", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
        try:
            with ExitStack() as cleanup:
                request, operation, arguments = decode_request(*_receive(connection, cleanup))
                if _has_hung_up(connection):  # An unlock that was given up on must not happen later.
                    raise UserError("the caller has gone")
                WAITED.set(time.monotonic() - request.sent)
                call = Call(self._context, local_user(uid, request.sudo_user))
                return Reply(
                    msgspec.Raw(msgspec.json.encode(call.perform(operation, **arguments))), call.warnings
                )
        except UserError as error:
            return Reply(error=printable(str(error)), kind=type(error).__name__)
        except Exception:
            logger.exception("a request from uid %d failed", uid)
            return Reply(error="the door failed to do that: see `journalctl -u palmlock`")


def _receive(connection: socket.socket, cleanup: ExitStack) -> tuple[bytes, list[BinaryIO]]:
    deadline = time.monotonic() + SECONDS_TO_SPEAK
    line, files = bytearray(), []
    while not line.endswith(b"\n"):
        connection.settimeout(max(deadline - time.monotonic(), 1e-6))
        try:
            if line:
                data = connection.recv(2**18)
            else:
                data, descriptors, _, _ = socket.recv_fds(connection, 2**18, MAX_FILES)
                for descriptor in descriptors:
                    cleanup.callback(os.close, descriptor)
                files = [_opened(descriptor, cleanup) for descriptor in descriptors]
        except OSError:
            data = b""
        if not data or time.monotonic() > deadline:
            raise UserError(f"malformed request: no whole line within {SECONDS_TO_SPEAK:g} seconds")
        line += data
        if len(line) > MAX_REQUEST:
            raise UserError(f"malformed request: it is larger than {MAX_REQUEST // 2**20} MiB")
    return bytes(line), files


def _opened(descriptor: int, cleanup: ExitStack) -> BinaryIO:
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):  # A pipe could keep the store waiting for ever.
        raise UserError("a backup must be an ordinary file")
    reading = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY
    file = (
        os.fdopen(descriptor, "rb", closefd=False) if reading else os.fdopen(descriptor, "wb", closefd=False)
    )
    cleanup.callback(_close, file)
    return file


def _close(file: BinaryIO) -> None:
    with suppress(OSError):  # The operation has flushed, and has reported a full disk.
        file.close()


def _has_hung_up(connection: socket.socket) -> bool:
    poll = select.poll()
    poll.register(connection, select.POLLHUP)
    return bool(poll.poll(0))
