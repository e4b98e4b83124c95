"""A store and a backup of a synthetic hand, in format 1. Every release must open these very files."""

import shutil
from pathlib import Path

from palmlock.access.model import Removal
from palmlock.backup.samples import load_sample
from support.stored_door import TestDoor, samples

FORMAT_1 = Path(__file__).with_name("format_1")


def check(door):
    (person,) = door.ops.people.list()
    rights = [getattr(person, field) for field in ("name", "admin", "hours", "starts", "expires")]
    assert rights == ["Résident A", True, "mon-fri 22:00-06:00", "2027-01-01", "2099-12-31"]
    assert door.logged("event", "person")[2] == ("removed", "Leaver")
    assert len(door.store.directory.of(Removal)) == 2
    (hand,) = door.store.directory.hands
    (stored,) = door.store.samples.of(hand)
    assert door.ops.hands.identify(load_sample(stored.data)).person == "Résident A"
    door.store.close()


def test_samples_of_either_form_keep_their_bytes_wherever_they_go(tmp_path, open_door):
    def held(door):
        return {each.data for hand in door.store.directory.hands for each in door.store.samples.of(hand)}

    shutil.copytree(FORMAT_1, tmp_path / "old")
    door = open_door("old")
    (exact,) = held(door)
    door.enrol("Resident C", 7)
    assert exact in (both := held(door)) and exact.startswith(b"PK")
    assert both - {exact} == {each.to_bytes(compact=True) for each in samples(7)}
    for mode in ("restore", "merge", "replace"):
        card = open_door(mode)
        card.restore(door.backup(), mode=mode, confirmed=True)
        card.store.database.damaged = True
        assert card.store.repair() and held(card) == both


def test_a_store_of_format_1_opens(tmp_path):
    door = TestDoor(shutil.copytree(FORMAT_1, tmp_path / "door"))
    assert door.ops.queue.list() == ["Resident B"]
    check(door)


def test_a_backup_of_format_1_restores(tmp_path):
    door = TestDoor(tmp_path / "card")
    door.restore((FORMAT_1 / "door.backup").read_bytes())
    check(door)
