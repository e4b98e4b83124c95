import json
import os
import socket
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from unittest.mock import Mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from palmlock.errors import NeedsConfirmation, UserError
from palmlock.fronts.control import server as control
from palmlock.fronts.control.actors import local_user
from palmlock.fronts.control.client import DoorStopped, running_door
from palmlock.fronts.control.messages import MAX_REQUEST, address, decode_request, encode_request
from palmlock.fronts.control.server import ControlServer
from palmlock.operations import all_operations
from palmlock.operations.context import RunningDoor
from palmlock.operations.views import DoorState
from support.fuzzing import check_control_message
from support.stored_door import PASSPHRASE, open_door, sample, samples  # noqa: F401


@pytest.fixture
def door(open_door):  # noqa: F811
    door = open_door("a long name " * 15)
    ready = DoorState("ready", True, None, False, False, None, 0, [], [], {})
    door.context.door = Mock(RunningDoor, **{"status.return_value": ready})
    with ControlServer(door.context):
        yield door


def connected(door):
    connection = socket.socket(socket.AF_UNIX)
    with address(door.folder) as name:
        connection.connect(name)
    return connection


def reply_to(door, line):
    with connected(door) as connection:
        connection.sendall(line)
        return json.loads(connection.makefile().readline())


def test_the_socket_is_for_owner_and_group_and_replaces_a_stale_one(open_door):  # noqa: F811
    door = open_door()
    path = door.folder / "control.sock"
    with socket.socket(socket.AF_UNIX) as crashed, address(door.folder) as name:
        crashed.bind(name)
    assert running_door(door.folder) is None
    with ControlServer(door.context):
        assert stat.S_IMODE(path.stat().st_mode) == 0o660
        remote = running_door(door.folder)
        assert remote.people.list() == []
    assert not path.exists()
    with pytest.raises(DoorStopped):
        remote.people.list()


def test_the_door_starts_without_its_socket_and_makes_it_when_it_can(open_door, monkeypatch):  # noqa: F811
    monkeypatch.setattr(control, "RETRY_SECONDS", 0.01)
    door = open_door()
    (door.folder / "control.sock").mkdir()
    with ControlServer(door.context):
        assert "cannot reach the door" in door.ops.door.status().warnings[0]
    with ControlServer(door.context):
        (door.folder / "control.sock").rmdir()
        deadline = time.monotonic() + 30
        while door.context.warnings and time.monotonic() < deadline:
            time.sleep(0.01)
        assert running_door(door.folder).door.status().warnings == []


def test_changes_reach_the_running_door_under_the_callers_uid(door, monkeypatch):
    monkeypatch.delenv("SUDO_USER", raising=False)
    remote = running_door(door.folder)
    remote.hands.enrol("Ñ", samples(1))
    assert door.answer(1) == remote.hands.identify(sample(1)).person == "Ñ"
    with pytest.raises(NeedsConfirmation, match="no admin"):
        remote.people.remove("ñ")
    remote.people.remove("ñ", confirmed=True)
    assert "no admin is left" in remote.warnings[0]
    assert door.answer(1) is None
    with pytest.raises(UserError, match="nobody named"):
        remote.people.remove("ñ")
    remote.door.unlock()
    caller = local_user(os.geteuid())
    assert caller.startswith(f"uid {os.geteuid()}")
    door.context.door.unlock.assert_called_once_with(caller)
    assert door.logged("actor") == [(caller,), (caller,)]


def test_only_root_is_believed_about_sudo():
    assert local_user(0, "technician") == "uid 0 (root, sudo by technician)"
    assert local_user(54321, "technician") == "uid 54321"


def test_other_readings_of_a_probe_travel_with_it():
    probe = replace(sample(1), alternates=(sample(2),))
    received = decode_request(encode_request(all_operations()["hands.identify"], {"sample": probe})[0], [])[
        2
    ]["sample"]
    assert (received.alternates[0].palms["ir"].image == sample(2).palms["ir"].image).all()


def test_backups_pass_through_the_callers_own_file(door, tmp_path):
    door.enrol("A", 1)
    remote = running_door(door.folder)
    with (tmp_path / "backup").open("wb") as file:
        assert remote.backups.write(file, PASSPHRASE).people == 1
    remote.backups.reset()
    with (tmp_path / "backup").open("rb") as file:
        assert remote.backups.restore(file, PASSPHRASE).added == ["A"]
        with pytest.raises(UserError, match="cannot write"):
            remote.backups.write(file, PASSPHRASE)
    assert door.answer(1) == "A"
    reading, writing = os.pipe()
    with (
        os.fdopen(reading, "rb") as pipe,
        os.fdopen(writing),
        pytest.raises(UserError, match="ordinary file"),
    ):
        remote.backups.restore(pipe, PASSPHRASE)


@pytest.mark.parametrize(
    "line",
    [
        b"unlock",
        b"[]",
        b"[" * 100_000,
        b'{"version": 1, "operation": "door.unlock", "args": [], "kwargs": {}}',
        b'{"version": 2, "operation": "door.unlock", "arguments": {"actor": "someone else"}}',
        b'{"version": 2, "operation": "door._running", "arguments": {}}',
        b'{"version": 2, "operation": "console.password_hash", "arguments": {}}',
        b'{"version": 2, "operation": "queue.add", "arguments": {"names": "abc"}}',
        b'{"version": 2, "operation": "hands.identify", "arguments": {"sample": {"readings": ["AAAA"]}}}',
    ],
    ids=range(9),
)
def test_a_malformed_request_gets_a_message_and_does_nothing(door, line):
    assert reply_to(door, line + b"\n")["error"].startswith(("malformed request", "the command and"))
    assert door.context.door.mock_calls == [] and door.logged("event") == []


def test_a_huge_request_is_refused(door):
    with pytest.raises(UserError, match="larger than"):
        running_door(door.folder).people.show("x" * 2 * MAX_REQUEST)


def test_a_silent_caller_is_dropped_and_holds_nobody_up(door, monkeypatch):
    with connected(door):
        assert running_door(door.folder).door.status().running
    monkeypatch.setattr(control, "SECONDS_TO_SPEAK", 0.3)
    assert "no whole line" in reply_to(door, b'{"version"')["error"]


def test_an_unlock_whose_caller_gave_up_is_not_done_later(door, monkeypatch):
    monkeypatch.setattr(control, "MAX_CALLERS", 1)
    with connected(door), connected(door) as impatient:
        impatient.sendall(encode_request(all_operations()["door.unlock"], {})[0])
    assert running_door(door.folder).people.list() == []
    door.context.door.unlock.assert_not_called()


def test_many_callers_at_once_lose_no_change(door):
    remote, names = running_door(door.folder), [f"Resident {number}" for number in range(40)]
    with ThreadPoolExecutor(40) as pool:
        list(pool.map(lambda name: remote.queue.add([name]), names))
    assert sorted(remote.queue.list()) == sorted(names)


def test_fuzzed_messages(open_door):  # noqa: F811
    door = open_door()
    door.enrol("A", 1)
    settings(max_examples=150)(given(st.data())(lambda data: check_control_message(data.draw, door)))()


@pytest.mark.parametrize("opening", ["door.unlock", "modes.resume", "modes.end_lockdown"])
def test_what_opens_is_refused_after_waiting_behind_slow_callers_and_what_closes_is_not(
    door, monkeypatch, opening
):
    monkeypatch.setattr("palmlock.operations.call.PROMPT_SECONDS", 0.05)
    monkeypatch.setattr(control, "SECONDS_TO_SPEAK", 0.3)

    def behind_the_silent(name):
        silent = [connected(door) for _ in range(control.MAX_CALLERS)]
        reply = reply_to(door, encode_request(all_operations()[name], {})[0])
        for connection in silent:
            connection.close()
        return reply

    assert "waited too long" in behind_the_silent(opening)["error"]
    assert not door.context.door.unlock.called
    assert behind_the_silent("modes.lock_down")["result"]["lockdown"]
