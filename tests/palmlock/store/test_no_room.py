"""A disk that is full or read-only must not keep anyone out, nor keep anyone in."""

import errno
import os
import shutil
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from palmlock.door.events import Kind
from palmlock.door_time import DoorTime
from palmlock.simulation.door import Simulation, fully_fitted
from palmlock.store import Location, StoreError
from palmlock.store.downgrade import downgrade
from support import simulated
from support.stored_door import ZONE, WallClock

RIGHT = ["Resident A", "Resident B", "suspended", None]


class Disk:
    """Refuses new files with `error`, as open(2) does. With only `free` set, small ones still fit."""

    def __init__(self, monkeypatch):
        self.error, self.free, self.refused = None, 10**9, 0
        real_open, real_access = os.open, os.access

        def opened(path, flags, *rest, **options):
            if self.error and flags & os.O_CREAT:
                self.refused += 1
                raise OSError(self.error, os.strerror(self.error))
            return real_open(path, flags, *rest, **options)

        def access(path, mode, **options):
            return not (mode & os.W_OK and self.error == errno.EROFS) and real_access(path, mode, **options)

        monkeypatch.setattr(os, "open", opened)
        monkeypatch.setattr(os, "access", access)
        monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=self.free))

    def become(self, state):
        states = {"tight": (None, 9), "full": (errno.ENOSPC, 0), "read-only": (errno.EROFS, 10**9)}
        self.error, self.free = states.get(state, (None, 10**9))


@pytest.fixture
def disk(monkeypatch):
    return Disk(monkeypatch)


@pytest.fixture
def door(door):
    for hand, name in enumerate(["Resident A", "Resident B", "Resident C"], 1):
        door.enrol(name, hand)
    door.ops.people.update("Resident C", suspended=True)
    return door


def roll_back(folder):
    return downgrade(Location(folder), DoorTime(WallClock(), ZONE), 1)


def sql(folder, statement):
    with closing(sqlite3.connect(folder / "palmlock.db", isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def as_format_1_left_it(folder):
    roll_back(folder)
    sql(folder, "DELETE FROM state WHERE name = 'format 2'")
    sql(folder, "DELETE FROM codes")
    (folder / "reserve").unlink()


@pytest.fixture
def old(door):
    door.store.close()
    as_format_1_left_it(door.folder)
    return door.folder


def answers(door):
    return [door.answer(hand) for hand in (1, 2, 3, 4)]


@pytest.mark.parametrize("state", ["tight", "full", "read-only"])
def test_an_older_store_serves_as_it_is_until_it_can_be_migrated(old, disk, open_door, state):
    before, card = (old / "palmlock.db").read_bytes(), open_door("card")
    disk.become(state)
    door = open_door()
    assert answers(door) == RIGHT
    assert "must be copied" in " ".join(door.ops.door.status().warnings)
    with pytest.raises(StoreError, match="must be copied"):
        door.enrol("Newcomer", 4)
    backup = door.backup()
    assert (old / "palmlock.db").read_bytes() == before
    disk.become("sound")
    card.restore(backup)
    assert answers(card) == RIGHT
    door.enrol("Newcomer", 4)
    door.store.close()
    door = open_door()
    assert (answers(door), door.ops.door.status().warnings) == ([*RIGHT[:3], "Newcomer"], [])


def test_access_taken_away_meanwhile_outlasts_a_restart_a_rollback_and_the_migration(old, disk, open_door):
    disk.become("tight")
    door = open_door()
    door.ops.people.remove("Resident B")
    door.ops.people.update("Resident A", suspended=True, confirmed=True)
    door.store.close()
    with pytest.raises(StoreError, match="full"):
        roll_back(old)
    for state in ("full", "sound"):
        disk.become(state)
        door = open_door()
        assert answers(door) == ["suspended", None, "suspended", None]
        door.store.close()
    assert sql(old, "SELECT count(DISTINCT hand) FROM samples") == [(2,)]


def test_a_rollback_with_nothing_to_lose_needs_no_room(old, disk, open_door):
    disk.become("tight")
    open_door().store.close()
    assert roll_back(old) == []


def test_a_failed_migration_is_tried_again_only_with_more_room(old, disk, open_door):
    disk.error = errno.ENOSPC
    door = open_door()
    tries = disk.refused
    assert not door.store.repair() and disk.refused == tries
    disk.free += 1
    assert not door.store.repair() and disk.refused == tries + 1


def test_an_older_store_that_is_damaged_as_well_still_serves(old, disk, open_door):
    with (old / "palmlock.db").open("r+b") as file:
        file.write(bytes(4096))
    disk.become("full")
    assert answers(open_door()) == RIGHT


def test_a_running_door_admits_on_a_full_card_and_migrates_once_there_is_room(tmp_path, disk):
    simulated.enrol(tmp_path, {"Resident A": simulated.RESIDENT})
    as_format_1_left_it(tmp_path)
    disk.become("tight")
    with Simulation(tmp_path, fully_fitted()) as door:
        assert Kind.UNLOCKED in [event.kind for event in door.present(simulated.RESIDENT)]
        assert "store_full" in str(door.operations.door.status())
        disk.become("sound")
        door.advance(11)
        assert "store_full" not in str(door.operations.door.status())
    assert sql(tmp_path, "PRAGMA user_version") == [(2,)]
    assert sql(tmp_path, "SELECT person FROM log WHERE event = 'unlocked'") == [("Resident A",)]


@pytest.mark.parametrize("version", [1, 2])
def test_a_card_that_turned_read_only_in_mid_write_is_read_and_left_alone(door, disk, open_door, version):
    door.store.close()
    if version == 1:
        as_format_1_left_it(door.folder)
    with closing(sqlite3.connect(door.folder / "palmlock.db")) as connection:
        connection.execute("PRAGMA synchronous = OFF")  # so that the journal is whole before the commit
        connection.execute("DELETE FROM log")
        journal = (door.folder / "palmlock.db-journal").read_bytes()
    (door.folder / "palmlock.db-journal").write_bytes(journal)
    disk.become("read-only")
    assert answers(open_door()) == RIGHT
    assert (door.folder / "palmlock.db-journal").read_bytes() == journal


@pytest.mark.parametrize("version", [1, 2])
def test_a_reset_needs_no_free_room(door, disk, open_door, version):
    door.store.close()
    if version == 1:
        as_format_1_left_it(door.folder)
    disk.become("full")
    door = open_door()
    door.ops.backups.reset(password_hash="hash")
    assert answers(door) == [None] * 4 and b"Resident" not in b"".join(door.files().values())
    door.store.close()
    door = open_door()
    assert (door.logged("event"), door.ops.console.password_hash()) == ([("reset",)], "hash")
    assert sql(door.folder, "PRAGMA integrity_check") == [("ok",)]
    disk.become("sound")
    assert door.enrol("Newcomer", 4).admin


def test_a_reset_that_cannot_be_written_erases_nobody(door, disk):
    before = door.files()
    disk.become("read-only")
    with pytest.raises(StoreError, match="cannot open or write"):
        door.ops.backups.reset()
    assert (answers(door), door.files()) == (RIGHT, before)
