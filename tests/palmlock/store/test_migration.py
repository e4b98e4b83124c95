import io
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from msgspec.structs import replace

from palmlock.access.model import Mode
from palmlock.errors import UserError
from palmlock.operations.call import Call
from palmlock.store.downgrade import downgrade
from palmlock.store.packing import unpack
from support.stored_door import TestDoor, files_in

RIGHT = ["Resident A", "Resident A", "suspended", None]
# Dies at the Nth step that SQLite or the file system takes while the store opens.
DYING = """
import os, signal, sqlite3, sys
from pathlib import Path
from palmlock.store import Location, Store

def step(*_):
    global left
    if (left := left - 1) == 0:
        os.kill(os.getpid(), signal.SIGKILL)

def connect(*arguments, real=sqlite3.connect, **options):
    connection = real(*arguments, **options)
    connection.set_trace_callback(step)
    return connection

sqlite3.connect = connect
sys.addaudithook(lambda event, _: event in ("os.rename", "os.remove", "open") and step())
left = -1
import palmlock.store.migrations, tzlocal
for number in map(int, sys.stdin):
    if os.fork() == 0:
        left = number
        Store.open(Location(Path(sys.argv[1])))
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


@pytest.fixture
def door(door):
    door.enrol("Resident A", 1)
    door.enrol(None, 2)
    door.ops.people.join("Person 1", "Resident A")
    door.enrol("Resident B", 3)
    door.enrol("Leaver", 4)
    door.ops.people.update("Resident B", suspended=True, hours="mon,wed-fri 22-6; sun", expires="2099-01-01")
    door.ops.people.remove("Leaver")
    door.ops.queue.add(["Resident C"])
    door.ops.console.set_password_hash("hash")
    return door


def rolled_back(door):
    door.store.close()
    return downgrade(door.store.location, door.store.time, 1)


def leave_free(monkeypatch, free):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=free))


def sql(door, statement):
    with closing(sqlite3.connect(door.store.location.database, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def everything(door):
    people = [replace(door.ops.people.show(each.id), revision=0) for each in door.ops.people.list()]
    stored = (each for hand in sorted(door.store.directory.hands) for each in door.store.samples.of(hand))
    samples = [replace(each, data=each.as_npz()) for each in stored]
    state = door.ops.queue.list(), door.ops.console.password_hash(), door.store.directory.local.last_number
    return people, samples, state, door.ops.log.read(), [door.answer(hand) for hand in (1, 2, 3, 4)]


def test_a_store_comes_back_whole_from_the_earlier_format(door, open_door):
    before = everything(door)
    assert rolled_back(door) == rolled_back(door) == []
    assert sql(door, "PRAGMA user_version") == [(1,)]
    assert sql(door, "SELECT hours FROM people WHERE suspended") == [
        ("mon,wed-fri 22:00-06:00; sun 00:00-24:00",)
    ]
    assert everything(open_door()) == before


def test_the_earlier_format_gets_samples_that_numpy_reads(door):
    rolled_back(door)
    for hand, sealed in sql(door, "SELECT * FROM samples"):
        for data in unpack(door.store.database.key.unseal(sealed, f"samples {hand}")):
            assert np.load(io.BytesIO(data))["ir_image"].shape == (192, 192)


def test_a_rollback_needs_room_for_the_larger_samples_before_it_starts(door, monkeypatch):
    leave_free(monkeypatch, door.store.location.database.stat().st_size + 1)
    with pytest.raises(UserError, match="full"):
        rolled_back(door)


def test_the_earlier_format_gets_no_wider_rights_and_they_return_with_the_upgrade(door, open_door):
    door.ops.people.update(
        "Resident B", suspended=False, starts="2027-02-01 08:00", expires="2027-03-05 11:00"
    )
    with Call(door.context, "tester").change() as change:
        change.put(replace(change.before.door, mode=Mode(lockdown=True)))
    before = everything(door)
    assert "Resident B is suspended" in rolled_back(door)[0]
    assert sql(door, "SELECT starts, expires FROM people WHERE suspended") == [("2027-02-02", "2027-03-04")]
    assert everything(open_door()) == before


def test_a_rollback_tells_of_each_thing_that_it_narrows_or_stops(door):
    door.ops.staff.add("Visitor", visitor=True, starts="2030-03-05 09:30", expires="2030-03-05 11:00")
    door.ops.modes.set_hours("mon-fri 9-17")
    told = " ".join(rolled_back(door))
    assert all(words in told for words in ("Visitor loses part of a day", "no visitors", "never stands open"))


def test_a_rollback_that_would_drop_the_second_factor_is_refused(door):
    with Call(door.context, "tester").change() as change:
        change.put(replace(change.before.door, mode=Mode(second_factor=True)))
    with pytest.raises(UserError, match="second factor"):
        rolled_back(door)
    assert sql(door, "PRAGMA user_version") == [(2,)]


def test_names_that_format_1_queued_for_a_second_hand_are_dropped_and_logged(door, open_door):
    rolled_back(door)
    queue = b'["Guest", "resident b", "guest", "Resident C"]'
    sealed = door.store.database.key.seal(queue, "state queued_names")
    sql(door, f"REPLACE INTO state VALUES ('queued_names', x'{sealed.hex()}')")
    door = open_door()
    assert door.ops.queue.list() == ["Guest", "Resident C"]
    assert door.logged("event", "reason")[-1] == ("names_unqueued", "resident b, guest")


@pytest.mark.parametrize("change", ["suspended = 0", "admin = 1", "hours = NULL"])
def test_a_bad_row_of_format_1_costs_that_person_alone(door, open_door, change):
    backup = door.backup()
    rolled_back(door)
    sql(door, f"UPDATE people SET {change} WHERE name = 'Resident B'")
    door = open_door()
    assert everything(door)[-1] == ["Resident A", "Resident A", None, None]
    door.restore(backup)
    assert everything(door)[-1] == RIGHT


@pytest.mark.parametrize(
    ("harm", "lost"),
    [
        ("UPDATE people SET admin = 1 WHERE suspended", "1 person and 0 hands"),
        ("UPDATE hands SET mark = x'00' WHERE rowid = 1", "0 people and 1 hand"),
        ("UPDATE samples SET sealed = x'00' WHERE rowid = 1", "0 people and 1 hand"),
    ],
)
def test_the_migration_logs_what_damage_has_cost_and_a_restore_mends_it(door, open_door, harm, lost):
    backup = door.backup()
    rolled_back(door)
    sql(door, harm)
    door = open_door()
    assert door.logged("event", "reason")[-1] == ("store_repaired", f"at least {lost} are lost")
    door.restore(backup)
    assert everything(door)[-1] == RIGHT
    assert [hand.samples for hand in door.store.directory.hands.values()] == [2, 2, 2]


def test_a_store_of_format_1_that_has_lost_everyone_is_no_new_door(door, open_door):
    rolled_back(door)
    content = door.store.location.database.read_bytes()
    door.store.location.database.write_bytes(content[: 3 * 4096].ljust(len(content), b"\0"))
    before = door.files()
    with pytest.raises(UserError, match="too little of it can be read"):
        open_door()
    assert door.files() == before


@pytest.mark.parametrize(("method", "drifting"), [("default", [True] * 3), ("bispectral", [])])
def test_margins_of_format_1_count_only_under_the_method_that_scored_them(door, open_door, method, drifting):
    rolled_back(door)
    sql(door, "UPDATE hands SET matches = 20, usual = 9, recent = 1")
    assert [hand.drifting for hand in open_door(method=method).ops.hands.drift()] == drifting


def test_a_store_of_format_1_migrates_past_a_lost_page(door, tmp_path):
    rolled_back(door)
    roots = dict(sql(door, "SELECT rootpage, name FROM sqlite_master")) | {
        1: "schema",
        2: "map",
        60: "a value",
    }
    for page in (page for page, name in roots.items() if name not in ("people", "hands")):
        copy = shutil.copytree(door.folder, tmp_path / f"page {page}")
        with (copy / "palmlock.db").open("r+b") as file:
            file.seek((page - 1) * 4096)
            file.write(bytes(4096))
        with (hurt := TestDoor(copy)).store:
            assert [hurt.answer(hand) for hand in (1, 2, 3, 4)] == RIGHT, roots[page]
            assert len(hurt.store.directory.people) == 2


def test_a_migration_with_the_wrong_key_changes_nothing(door, open_door):
    rolled_back(door)
    door.store.location.key_file.write_text("0" * 64)
    before = door.files()
    with pytest.raises(UserError, match="wrong key"):
        open_door()
    assert door.files() == before


def test_a_kill_at_any_step_of_the_migration_loses_nothing(door):
    before = everything(door)
    rolled_back(door)
    old, formats = door.files(), set()
    command = [sys.executable, "-c", DYING, door.folder]
    environment = os.environ | {"TZ": door.store.time.zone}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
    ) as killer:
        for step in range(1, 1000):
            for name, content in old.items():
                Path(door.folder, name).write_bytes(content)
            print(step, file=killer.stdin, flush=True)
            if (status := int(killer.stdout.readline())) == 0:
                break
            assert status == -signal.SIGKILL
            formats.update(sql(door, "PRAGMA user_version"))
            with (after := TestDoor(door.folder)).store:
                assert everything(after) == before, step
            assert files_in(door.folder).keys() == old.keys()
    assert status == 0 and formats == {(1,), (2,)}
