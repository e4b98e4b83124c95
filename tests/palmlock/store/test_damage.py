"""A card loses data a page at a time. That must cost at most one person, and never grant anything."""

import io
import shutil
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from palmlock.errors import UserError
from palmlock.store import StoreError
from palmlock.store.salvage import PageScan
from support.stored_door import PASSPHRASE, TestDoor

RIGHT = ["Resident A", "suspended", "Resident C", None]


@pytest.fixture
def door(door):
    for hand, name in enumerate(["Resident A", "Resident B", "Resident C", "Leaver"], 1):
        door.enrol(name, hand)
    door.ops.people.update("Resident B", suspended=True)
    door.ops.people.remove("Leaver")
    door.ops.console.set_password_hash("hash")
    return door


def answers(door):
    return [door.answer(hand) for hand in (1, 2, 3, 4)]


def overwrite(file, page, content=bytes(4096)):
    with file.open("r+b") as opened:
        opened.seek((page - 1) * 4096)
        opened.write(content)


def pages_of(file):
    """All but most of the pages that hold only the middle of a large value."""
    with closing(sqlite3.connect(file)) as connection:
        middles = [
            row[0] for row in connection.execute("SELECT pageno FROM dbstat WHERE pagetype = 'overflow'")
        ]
    return sorted(set(range(1, file.stat().st_size // 4096 + 1)) - set(middles) | set(middles[::12]))


def test_no_lost_page_costs_the_door_or_the_backup_anyone(door, open_door, tmp_path):
    door.store.close()
    card, repairs = open_door("card"), 0
    for page in pages_of(door.store.location.database):
        copy = shutil.copytree(door.folder, tmp_path / f"page {page}")
        overwrite(copy / "palmlock.db", page)
        hurt = TestDoor(copy)
        assert answers(hurt) == RIGHT, page
        assert hurt.ops.console.password_hash() == "hash"
        card.ops.backups.reset()
        card.restore(hurt.backup())
        assert sum(got != right for got, right in zip(answers(card), RIGHT, strict=True)) <= 1, page
        hurt.ops.people.remove("Resident C")
        hurt.enrol("Newcomer", 5)
        repairs += ("store_repaired",) in hurt.logged("event")
        hurt.store.close()
        shutil.rmtree(copy)
    assert repairs > 20


@pytest.mark.parametrize("table", ["records", "spare_records"])
@pytest.mark.parametrize(
    "change", ["UPDATE {} SET sealed = x'00' WHERE id = ?", "DELETE FROM {} WHERE id = ?"]
)
def test_a_bad_row_is_mended_from_its_other_copy(door, open_door, table, change):
    door.store.database.run(change.format(table), (door.ops.people.show("Resident B").id,))
    door.store.close()
    assert answers(open_door()) == RIGHT


def test_an_earlier_page_of_one_copy_does_not_undo_a_suspension(door, open_door):
    key = door.ops.people.show("Resident C").id
    (earlier,) = door.store.database.run("SELECT * FROM records WHERE id = ?", (key,))
    door.ops.people.update(key, suspended=True)
    door.store.database.put("records", earlier)
    door.store.close()
    assert open_door().answer(3) == "suspended"


@pytest.mark.parametrize("enrols_again", [False, True])
def test_a_person_who_is_lost_in_both_copies_is_missed_and_restored(door, open_door, enrols_again):
    backup, key = door.backup(), door.ops.people.show("Resident C").id
    for table in ("records", "spare_records"):
        door.store.database.run(f"UPDATE {table} SET sealed = x'00' WHERE id = ?", (key,))
    door.store.close()
    door = open_door()
    assert answers(door) == ["Resident A", "suspended", None, None]
    assert "record is lost" in door.ops.door.status().warnings[0]
    if enrols_again:
        door.enrol("Resident C", 3)
        assert answers(door) == RIGHT
    door.restore(backup)
    assert answers(door) == RIGHT


def test_a_door_that_has_lost_every_person_makes_nobody_its_admin(door, open_door):
    for table in ("records", "spare_records"):
        for key in door.store.directory.people:
            door.store.database.run(f"DELETE FROM {table} WHERE id = ?", (key,))
    door.store.close()
    assert not open_door().enrol("Visitor", 5).admin


def test_nothing_done_while_the_store_was_missing_lifts_its_lockdown(door, open_door):
    door.ops.modes.lock_down()
    door.store.close()
    aside = door.store.location.database.rename(door.folder / "aside")
    door = open_door()
    with pytest.raises(StoreError, match="is missing"):
        door.ops.modes.lock()
    aside.rename(door.store.location.database)
    door.store.reload()
    assert door.ops.modes.show().lockdown


@pytest.fixture(params=["full", "beyond repair", "gone"])
def trouble(request, door, monkeypatch):
    """Makes the store refuse every write, and returns the way to end that."""
    file = door.store.location.database
    sound = file.read_bytes()
    if request.param == "full":
        connect = door.store.database.connect
        monkeypatch.setattr(
            door.store.database, "connect", lambda: connect().execute("PRAGMA query_only = ON").connection
        )
    else:
        file.unlink() if request.param == "gone" else file.write_bytes(b"x" * len(sound))
    return lambda: file.write_bytes(sound)


@pytest.mark.parametrize(
    ("revoke", "answer"),
    [
        (lambda ops: ops.people.update("Resident C", suspended=True), "suspended"),
        (lambda ops: ops.people.update("Resident C", expires="2020-01-01"), "expired"),
        (lambda ops: ops.people.update("Resident C", hours="sun 9-12"), "outside_hours"),
        (lambda ops: ops.people.remove("Resident C"), None),
        (lambda ops: ops.hands.remove("Resident C", 1), None),
    ],
)
def test_access_is_taken_away_whatever_ails_the_store(door, open_door, trouble, revoke, answer):
    entries = len(door.store.directory.people)
    revoke(door.ops)
    assert door.answer(3) == answer and "kept aside" in door.ops.warnings[0]
    with pytest.raises(StoreError):
        door.ops.people.update("Resident B", suspended=False)
    assert door.answer(2) == "suspended"
    door.store.close()
    trouble()
    for _ in range(2):
        door = open_door()
        assert door.answer(3) == answer
        assert [who for who, by in door.logged("person", "actor")[entries:]].count("Resident C") == 1
        door.store.close()


def test_a_revocation_that_cannot_be_kept_anywhere_is_not_called_done(door, trouble):
    door.store.location.reserve.unlink()
    door.store.location.reserve.mkdir()  # so that it cannot be made again
    with pytest.raises(StoreError):
        door.ops.people.remove("Resident C")


@pytest.mark.parametrize("gone", [[], ["palmlock.db"], ["palmlock.db", "key"], ["palmlock.db", "reserve"]])
@pytest.mark.parametrize("remedy", ["restore", "reset"])
def test_a_door_whose_store_has_gone_enrols_nobody_until_restored_or_reset(door, open_door, gone, remedy):
    backup = door.backup()
    door.store.close()
    door.store.location.database.write_bytes(b"")
    for name in gone:
        (door.folder / name).unlink()
    for _ in range(2):
        door = open_door()
        for act in (lambda: door.enrol("Visitor", 5), door.ops.people.list, door.backup):  # noqa: B023
            with pytest.raises(StoreError, match="is missing"):
                act()
        with pytest.raises(UserError, match="backup is damaged"):
            door.restore(backup[:-40])
        assert "is missing" in door.ops.door.status().warnings[0] and door.context.rights.needs_approval
        door.store.close()
    door = open_door()
    door.restore(backup) if remedy == "restore" else door.ops.backups.reset()
    assert answers(door) == (RIGHT if remedy == "restore" else [None] * 4)
    assert door.enrol("Visitor", 5).admin == (remedy == "reset")


def test_a_store_that_goes_under_a_running_door_is_restored_with_what_memory_knows(door):
    backup = door.backup()
    door.ops.people.update("Resident C", suspended=True)
    door.store.location.database.unlink()
    door.restore(backup)
    assert answers(door) == ["Resident A", "suspended", "suspended", None]
    assert door.ops.backups.write(io.BytesIO(), PASSPHRASE).hands == 3


def test_a_door_that_never_had_anyone_just_starts_again(open_door):
    door = open_door("new")
    door.store.close()
    door.store.location.database.unlink()
    assert open_door("new").enrol("Resident A", 1).admin


sized = st.builds(lambda size, fill: bytes([fill]) * size, st.integers(0, 13_000), st.integers(0, 255))
values = st.none() | st.integers(-(2**63), 2**63 - 1) | st.floats(allow_nan=False) | st.text() | sized


@given(st.lists(st.tuples(values, values, values), max_size=30))
def test_the_page_scan_reads_what_sqlite_wrote(rows):
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
        connection.executescript("PRAGMA auto_vacuum = FULL; CREATE TABLE t (a, b, c); CREATE TABLE u (a)")
        connection.executemany("INSERT INTO t VALUES (?, ?, ?)", rows)
        connection.executemany("INSERT INTO u VALUES (?)", (row[:1] for row in rows))
        connection.execute("DELETE FROM t WHERE rowid % 3 = 0")
        found = sorted(PageScan(io.BytesIO(connection.serialize())).rows(3), key=lambda row: row[0])
        assert found == connection.execute("SELECT rowid, * FROM t").fetchall()
