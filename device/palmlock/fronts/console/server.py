"""Serves the console from its own threads, over TLS where the settings ask for it."""

import logging
import select
import socket
import ssl
import struct
import sys
import threading
from pathlib import Path
from typing import Any, Self

from cheroot import wsgi
from cheroot.server import HTTPConnection
from cheroot.ssl.builtin import BuiltinSSLAdapter
from flask import Blueprint

from palmlock.errors import UserError
from palmlock.fronts.console.app import create_app
from palmlock.fronts.console.certificate import certificate_files, fingerprint
from palmlock.fronts.console.guard import MAX_BACKUP
from palmlock.operations.context import DoorContext
from palmlock.operations.table import WAITED
from palmlock.settings.console import ConsoleSettings

log = logging.getLogger(__name__)

THREADS = 10
MAX_WAITING = 64  # connections
MAX_HEADERS = 32 << 10  # bytes
RETRY_SECONDS = 2.0
_TCP_INFO = struct.Struct("52xI")  # as far as tcpi_last_data_recv in linux/tcp.h, in milliseconds


class ConsoleServer:
    """The console's server. While it cannot listen it warns and keeps trying, or raises if `at_once`."""

    def __init__(
        self,
        settings: ConsoleSettings,
        context: DoorContext,
        *,
        extra_pages: Blueprint | None = None,
        at_once: bool = False,
    ) -> None:
        app = create_app(settings, context)
        if extra_pages:
            app.register_blueprint(extra_pages)
        self._settings, self._warnings, self._at_once = settings, context.warnings, at_once
        self._stopping, self._starting = threading.Event(), threading.Lock()
        self._server = _Server(
            (settings.address, settings.port),
            app,
            numthreads=THREADS,
            server_name="palmlock",
            request_queue_size=MAX_WAITING,
            accepted_queue_size=MAX_WAITING,
            shutdown_timeout=1,
        )
        if settings.tls:
            self._server.ssl_adapter = _tls(settings, context.store.location.folder)
        self._thread = threading.Thread(target=self._serve, name="console", daemon=True)

    def __enter__(self) -> Self:
        self._listen()
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        with self._starting:
            self._stopping.set()
        self._server.stop()
        self._thread.join()
        # cheroot lists every server in a global table, which would keep this one and its context alive.
        vars(logging)["statistics"].pop(f"Cheroot HTTPServer {id(self._server)}", None)

    @property
    def url(self) -> str:
        address = self._settings.address
        host = f"[{address}]" if ":" in address else address
        return f"{'https' if self._settings.tls else 'http'}://{host}:{self._server.bind_addr[1]}/"

    def _serve(self) -> None:
        while not self._server.ready:
            if self._stopping.wait(RETRY_SECONDS):
                return
            with self._starting:
                if not self._stopping.is_set():
                    self._listen()
        self._server.serve()

    def _listen(self) -> None:
        try:
            self._server.prepare()
        except OSError as error:
            warning = f"the console cannot listen at {self.url}: {error}"
            if self._at_once:
                raise UserError(warning) from None
            if "console" not in self._warnings:
                log.warning("%s; it keeps trying", warning)
            self._warnings["console"] = warning
        else:
            self._warnings.pop("console", None)
            log.info("the console is at %s", self.url)


class _Connection(HTTPConnection):
    def communicate(self) -> bool:
        WAITED.set(_unread_for(self.socket))
        if isinstance(self.socket, ssl.SSLSocket):
            try:
                self.socket.do_handshake()  # returns at once after the first time
            except OSError as error:
                log.debug("no TLS handshake with %s: %s", self.remote_addr, error)
                return False
        return super().communicate()


def _unread_for(connection: socket.socket) -> float:
    """For how many seconds the client's last bytes have lain waiting, in whichever queue."""
    if sys.platform != "linux":  # only the demo runs elsewhere
        return 0.0
    unread = select.poll()
    unread.register(connection, select.POLLIN)
    info = connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _TCP_INFO.size)
    return _TCP_INFO.unpack(info)[0] / 1000 if unread.poll(0) else 0.0


class _Server(wsgi.Server):
    ConnectionClass = _Connection
    max_request_header_size = MAX_HEADERS
    max_request_body_size = MAX_BACKUP
    expiration_interval = 0.25  # also how long stopping takes

    def error_log(self, msg: str = "", level: int = logging.INFO, traceback: bool = False) -> None:
        log.log(level, "%s", msg, exc_info=traceback)


class _LateHandshake(BuiltinSSLAdapter):
    """cheroot shakes hands on the one thread that accepts, where a silent client would hold up the rest."""

    def wrap(self, sock: socket.socket) -> tuple[ssl.SSLSocket, dict[str, Any]]:
        wrapped = self.context.wrap_socket(sock, server_side=True, do_handshake_on_connect=False)
        return wrapped, {"wsgi.url_scheme": "https"}


def _tls(settings: ConsoleSettings, data_folder: Path) -> BuiltinSSLAdapter:
    chain, key = certificate_files(settings, data_folder)
    log.info("the console's certificate has the fingerprint %s", fingerprint(chain))
    try:
        # Without a password, OpenSSL would wait at a prompt if the key were encrypted.
        return _LateHandshake(str(chain), str(key), private_key_password="")
    except OSError as error:
        raise UserError(
            f"the console cannot use the certificate {chain} with the key {key}: {error}"
        ) from None
