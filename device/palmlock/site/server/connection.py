"""One connection to the server, on which nothing waits for ever."""

import errno
import os
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Self

import psycopg

from palmlock.errors import UserError
from palmlock.operations.site_views import ServerAddress
from palmlock.site.server.address import parameters

CONNECT_SECONDS = 3  # for each host
PATIENCE = 5.0
BULK_PATIENCE = 45.0  # for some megabytes over a poor wireless link


class Unreachable(UserError):
    """The server did not answer, or refused. The message is the cause."""


class Connection:
    """Each statement is a transaction of its own, so a door that dies never leaves a lock held."""

    def __init__(self, address: ServerAddress) -> None:
        _require_network()
        with _reported(), parameters(address) as options:
            self.raw = psycopg.connect(
                psycopg.conninfo.make_conninfo(**options),
                autocommit=True,
                prepare_threshold=None,  # A prepared plan would outlive a restore, or a table's growth.
                connect_timeout=CONNECT_SECONDS,
                target_session_attrs="read-write",
                application_name="palmlock",
                client_encoding="UTF8",
            )
        self._socket = socket.socket(fileno=os.dup(self.raw.fileno()))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.raw.close()
        self._socket.close()

    def fileno(self) -> int:
        return self._socket.fileno()

    def interrupt(self) -> None:
        """Any thread may call it. Whatever waits on the server then fails."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def rows(self, statement: str, *values: object, patience: float = PATIENCE) -> Sequence[Any]:
        with self.limited(patience):
            cursor = self.raw.execute(statement.encode(), values or None, binary=True)
            return cursor.fetchall() if cursor.description else ()

    def value(self, statement: str, *values: object, patience: float = PATIENCE) -> Any:
        rows = self.rows(statement, *values, patience=patience)
        return rows[0][0] if rows else None

    def news(self) -> set[str]:
        """The channels that have been notified since the last call. It does not wait."""
        with _reported():
            return {notice.channel for notice in self.raw.notifies(timeout=0)}

    @contextmanager
    def limited(self, patience: float) -> Iterator[None]:
        """A frozen server still acknowledges packets, so TCP's own timeouts would never end the wait."""
        overdue = threading.Event()

        def give_up() -> None:
            overdue.set()  # first, since the wait may fail before this thread has ended
            self.interrupt()

        timer = threading.Timer(patience, give_up)
        timer.daemon = True
        timer.start()
        try:
            with _reported():
                yield
        except Unreachable:
            if overdue.is_set():
                raise Unreachable(f"the server did not answer within {patience:g} seconds") from None
            raise
        finally:
            timer.cancel()


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        first = (error.diag.message_primary or str(error)).partition("\n")[0]
        raise Unreachable(" ".join(first.rpartition("failed: ")[2].removeprefix("FATAL:").split())) from error


def _require_network() -> None:
    try:
        socket.socket().close()
    except OSError as error:
        if error.errno == errno.EAFNOSUPPORT:  # what the unit's RestrictAddressFamilies= gives
            raise Unreachable(
                "the installed door may not use the network yet: run `sudo deploy/install.sh --site-door`"
            ) from None
