"""The real server on loopback, and the commands that set it up."""

import errno
import hashlib
import http.client
import json
import os
import socket
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from unittest import mock
from urllib.parse import urlencode, urlsplit

import pytest
from click.testing import CliRunner

from palmlock.errors import UserError
from palmlock.fronts.cli.main import app as palmlock
from palmlock.fronts.console.certificate import certificate_files
from palmlock.fronts.console.password import is_password
from palmlock.fronts.console.server import ConsoleServer
from palmlock.operations.table import PROMPT_SECONDS
from palmlock.settings.console import ConsoleSettings
from palmlock.settings.loading import parse_settings
from palmlock.store import Location, Store
from support.broker import eventually
from support.console import PASSWORD, over_http
from support.simulated import operations_on

FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def address(server):
    return "127.0.0.1", urlsplit(server.url).port


def command(*words):
    return CliRunner().invoke(palmlock, ["console", *map(str, words)], catch_exceptions=False).stdout


def test_tls_needs_no_set_up_and_the_command_prints_its_fingerprint(door, monkeypatch):
    folder = door.context.store.location.folder
    with ConsoleServer(ConsoleSettings(port=0, tls=True), door.context) as server:
        trusting = ssl.create_default_context(cafile=folder / "console.pem")
        with (
            socket.create_connection(address(server)),  # a client that says nothing holds up no other
            closing(http.client.HTTPSConnection(*address(server), context=trusting, timeout=8)) as browser,
        ):
            browser.request("POST", "/login", urlencode({"password": PASSWORD}), FORM)
            served = hashlib.sha256(browser.sock.getpeercert(binary_form=True)).digest()
            cookie = browser.getresponse().getheader("Set-Cookie")
        with closing(http.client.HTTPConnection(*address(server))) as plain, pytest.raises(ConnectionError):
            plain.request("GET", "/login")
            plain.getresponse()
    assert cookie.startswith("__Host-")
    assert "Secure" in cookie
    assert (folder / "console.pem").stat().st_mode & 0o777 == 0o600
    door.stop()
    monkeypatch.setenv("PALMLOCK_DATA", str(folder))
    assert bytes.fromhex(json.loads(command("certificate", "--json"))["sha256"]) == served
    assert bytes.fromhex(json.loads(command("certificate", "--renew", "--json"))["sha256"]) != served


def test_the_owners_certificate_is_served(door, tmp_path):
    chain, key = certificate_files(ConsoleSettings(), tmp_path)
    settings = ConsoleSettings(port=0, tls=True, certificate=chain, private_key=key)
    with ConsoleServer(settings, door.context) as server:
        assert ssl.get_server_certificate(address(server)) in chain.read_text()
    chain.write_text("not a certificate")
    with pytest.raises(UserError, match="not a PEM certificate"):
        ConsoleServer(settings, door.context)


def test_a_port_in_use_is_named(door):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(UserError, match=f"cannot listen at .*{port}"):
            ConsoleServer(ConsoleSettings(port=port), door.context, at_once=True).__enter__()


@pytest.mark.parametrize("obstacle", [errno.EADDRNOTAVAIL, errno.EADDRINUSE])
def test_an_address_that_is_not_up_yet_is_a_warning_until_it_is(door, monkeypatch, obstacle):
    monkeypatch.setattr("palmlock.fronts.console.server.RETRY_SECONDS", 0.01)
    down = mock.patch.object(socket.socket, "bind", side_effect=OSError(obstacle, os.strerror(obstacle)))
    with down, ConsoleServer(ConsoleSettings(port=0), door.context):
        pass  # it also stops without ever having listened
    with ExitStack() as stack:
        with down:
            server = stack.enter_context(ConsoleServer(ConsoleSettings(port=0), door.context))
            assert os.strerror(obstacle) in door.context.warnings["console"]
        eventually(lambda: not door.context.warnings)
        with closing(http.client.HTTPConnection(*address(server))) as browser:
            browser.request("GET", "/login")
            assert browser.getresponse().status == 200


@pytest.mark.parametrize("port", [80, 443, 1023])
def test_a_port_that_the_unit_cannot_bind_is_refused(port):
    with pytest.raises(UserError, match=r"console\.port: .* below 1024"):
        parse_settings({"console": {"port": port}})


def test_an_unlock_that_waited_behind_slow_clients_is_not_obeyed(door, monkeypatch):
    monkeypatch.setattr("palmlock.fronts.console.server.THREADS", 1)
    with ConsoleServer(ConsoleSettings(port=0), door.context) as server, ThreadPoolExecutor() as pool:
        owner = over_http(address(server)[1])
        owner.log_in()
        page = owner.open("/")
        with socket.create_connection(address(server)) as slow:
            slow.sendall(b"GET /")
            late = pool.submit(owner.send, page, "/unlock")
            time.sleep(PROMPT_SECONDS + 0.5)
        assert "waited too long" in late.result().text
        assert door.relay_history == []
        owner.send(owner.open("/"), "/unlock")
        assert [on for _, on in door.relay_history] == [True]


def test_oversized_requests_are_refused_before_their_body_comes(door):
    with ConsoleServer(ConsoleSettings(port=0), door.context) as server:
        for headers in (
            {"Content-Length": "500000000"},
            {"Transfer-Encoding": "chunked"},
            {"Pad": "x" * 40_000},
        ):
            with closing(http.client.HTTPConnection(*address(server))) as client:
                client.request("POST", "/backup/restore", headers=headers)
                assert client.getresponse().status == 413


def test_the_password_is_set_from_a_file_and_only_its_hash_is_kept(tmp_path):
    (tmp_path / "password").write_text(PASSWORD + "\n", encoding="utf-8-sig", newline="\r\n")
    command("password", "--password-file", tmp_path / "password")
    with Store.open(Location(tmp_path / "data")) as store:
        operations = operations_on(store)
        assert is_password(operations.console.password_hash(), PASSWORD)
        assert PASSWORD not in operations.console.password_hash()
        assert [entry.event for entry in operations.log.read()] == ["console_password_set"]
    with pytest.raises(UserError, match="--password-file"):
        command("password")
