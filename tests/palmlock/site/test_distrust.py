"""A server that was edited or restored, a copied card, and what the server may know."""

import json
import shutil

import psycopg
import pytest

from palmlock.access.decision import Barred
from palmlock.errors import UserError
from palmlock.simulation.postgres import LocalPostgres
from palmlock.site.membership import Membership
from support.site import can_log_in
from support.stored_door import sample


def faults(door):
    return set(door.ops.site.status().faults)


@pytest.fixture
def pair(site):
    front, back = site.of("Front", "Back")
    return front, back, front.enrol("Resident A", 2)


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE palmlock.records SET sealed = set_byte(sealed, 30, get_byte(sealed, 30) # 1)"
        " WHERE id = '{person}'",
        "UPDATE palmlock.records SET sealed = (SELECT sealed FROM palmlock.records WHERE id = '{admin}')"
        " WHERE id = '{person}'",
        "INSERT INTO palmlock.records SELECT md5(id), revision, sealed FROM palmlock.records",
        "UPDATE palmlock.records SET sealed = '', revision = 2 ^ 62 WHERE id = '{person}'",
        "UPDATE palmlock.hands SET samples = (SELECT samples FROM palmlock.hands WHERE id <> '{hand}')"
        " WHERE id = '{hand}'",
    ],
)
@pytest.mark.parametrize("triggers", ["origin", "replica"])
def test_an_edited_row_grants_nothing_raises_a_fault_and_is_mended(site, pair, edit, triggers):
    front, back, enrolled = pair
    ids = {"person": enrolled.person_id, "hand": enrolled.hand, "admin": front.ops.people.show("Admin").id}
    site.sql(f"SET session_replication_role = {triggers}; " + edit.format(**ids))
    back.ops.site.sync()
    assert faults(back) == {"site_tampered"}
    assert back.answer(2) in (None, Barred.NOT_GRANTED) and back.answer(1) is Barred.NOT_GRANTED
    assert any("without the site key" in warning for warning in back.ops.door.status().warnings)
    back = site.restart(back)
    assert faults(back) == {"site_tampered"}
    site.settle()
    assert (back.names(), back.answer(2)) == (["Admin", "Resident A"], Barred.NOT_GRANTED)
    back.ops.site.clear_faults()
    back.ops.site.sync()
    assert not faults(back)


def test_an_older_row_put_back_undoes_nothing(site, pair):
    front, back, enrolled = pair
    ((sealed,),) = site.sql("SELECT sealed FROM palmlock.records WHERE id = %s", enrolled.person_id)
    front.ops.people.update("Resident A", suspended=True)
    site.settle()
    site.sql("UPDATE palmlock.records SET sealed = %s WHERE id = %s", sealed, enrolled.person_id)
    site.settle(back, front)
    assert back.answer(2) is front.answer(2) is Barred.SUSPENDED
    assert faults(back) == {"site_went_back"}


def test_an_edited_log_entry_is_marked(site, pair):
    front, *_ = pair
    site.sql("UPDATE palmlock.log SET person = 'Somebody else' WHERE person = 'Resident A'")
    assert [line.detail for line in front.ops.site.log(events=["enrolled"])] == [
        None,
        "altered on the server",
    ]
    assert faults(front) == {"site_tampered"}


def test_an_old_dump_brings_nobody_back_and_loses_nothing(site, pair):
    front, back, _ = pair
    side = site.door("Side")
    invitation_before = site.invitation(side)
    site.settle(front, back)
    site.dump()
    front.ops.people.remove("Resident A")
    front.ops.people.update("Admin", hours="mon-fri 09:00-17:00", confirmed=True)
    front.enrol("Resident B", 3)
    site.restore()
    back.ops.people.update("Admin", new_name="Renamed")  # Back has seen none of that.
    site.settle(front, back)
    side.ops.site.join(invitation_before)
    for door in site.doors:
        assert door.names() == ["Renamed", "Resident B"] and door.answer(2) is None and door.answer(3)
        assert door.ops.people.show("Renamed").hours == "mon-fri 09:00-17:00"
    assert [line.person for line in side.ops.site.log(events=["removed"])] == ["Resident A"]
    assert faults(front) == {"site_went_back"}
    assert site.sql("SELECT count(*) FROM palmlock.hands") == [(2,)]


def test_a_door_that_joins_a_restored_server_gets_nobody_who_was_removed(site, pair):
    front, _, enrolled = pair
    old = site.sql(
        "SELECT sealed, id FROM palmlock.records WHERE id IN (%s, %s)", enrolled.person_id, enrolled.hand
    )
    front.ops.people.remove("Resident A")
    side = site.door("Side")
    invitation = site.invitation(side)
    for row in old:
        site.sql("UPDATE palmlock.records SET sealed = %s WHERE id = %s", *row)
    side.ops.site.join(invitation)
    assert side.names() == ["Admin"]


def test_a_door_that_joined_after_the_dump_is_still_one_of_the_site(site):
    (front,) = site.of("Front")
    site.dump()
    site.join(back := site.door("Back"))
    site.restore()
    site.settle()
    assert [(door.name, door.up_to_date) for door in front.ops.site.status().doors] == [
        ("Back", True),
        ("Front", True),
    ]
    assert "site_cloned" not in faults(back)


def test_a_new_server_made_from_a_whole_dump_takes_over_and_gives_no_removed_door_its_login(site, pair):
    front, back, _ = pair
    site.postgres.run("pg_dumpall", "--no-sync", "-f", "everything")
    side = site.door("Side")
    front.ops.site.remove("Back")
    front.ops.people.remove("Resident A")
    with LocalPostgres(durable=False) as new:
        new.run("psql", "-Xq", "-f", shutil.copy(site.postgres.folder / "everything", new.folder))
        for door in site.doors:
            door.cable.cut()
            door.cable.target = new.port
            door.cable.mend()
        login = Membership.of(back.store).server.options
        assert can_log_in(login)
        site.settle(front)
        assert not can_log_in(login)
        site.join(side)
        assert (side.names(), side.ops.site.door_names()) == (["Admin"], ["Front", "Side"])


def test_a_copied_card_is_noticed_and_still_takes_removals(site, pair, tmp_path):
    front, back, _ = pair
    site.settle()
    shutil.copytree(back.folder, tmp_path / "Copy")
    back = site.restart(back)
    back.ops.site.sync()
    assert not faults(back)
    front.ops.people.remove("Resident A")
    copy = site.door("Copy")
    site.settle(copy, back)
    assert faults(copy) == faults(back) == {"site_cloned"} and copy.answer(2) is None
    assert front.ops.site.status().doors[0].faults == ["site_cloned"]
    with pytest.raises(UserError, match="two doors"):
        front.ops.site.unlock("Back")
    back.ops.site.join(site.invitation(back, confirmed=True))
    assert not faults(back)
    with pytest.raises(UserError, match="cannot reach"):
        copy.ops.site.sync()


def test_the_server_holds_no_sample_right_or_key_in_the_clear(site, pair):
    front, *_ = pair
    front.ops.cards.add("Resident A", "12:34567")
    rows = site.sql(
        "SELECT sealed FROM palmlock.records UNION ALL SELECT samples || codes FROM palmlock.hands"
    )
    held = b"".join(value for (value,) in rows)
    for secret in (
        b"Resident A",
        b"34567",
        sample(2, 1).to_bytes(compact=True)[400:432],
        Membership.of(front.store).secret,
    ):
        assert secret not in held


def test_a_doors_login_writes_no_table_and_ends_with_its_removal(site, pair):
    front, back, _ = pair
    options = Membership.of(back.store).server.options
    unused = json.loads(back.ops.site.invite("Side"))["membership"]["server"]["options"]
    with psycopg.connect(**options, autocommit=True) as server:
        for statement in ("DELETE FROM palmlock.log", "DELETE FROM palmlock.records", "CREATE ROLE another"):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                server.execute(statement)
        assert can_log_in(unused)
        front.ops.site.remove("Back")
        with pytest.raises(psycopg.Error):
            server.execute("SELECT * FROM palmlock.records")
    assert not can_log_in(options) and not can_log_in(unused)
    assert "Back" not in front.ops.site.door_names()
    with pytest.raises(UserError, match="cannot reach"):
        back.ops.site.sync()
