"""Coming into a site and leaving it."""

import pytest

from palmlock.access.decision import Barred
from palmlock.errors import NeedsConfirmation, UserError
from palmlock.site.server.address import parameters, parse_address
from palmlock.store.migrations import roll_back
from support.stored_door import sample


@pytest.fixture
def apart(site):
    front, back = site.door("Front"), site.door("Back")
    front.enrol("Admin", 1)
    front.enrol("Resident A", 2)
    back.enrol("Keeper", 5)
    return front, back


def enrol_afresh(door, name, hand):
    door.ops.hands.enrol(name, [sample(hand, take) for take in (3, 4)])


def test_people_are_matched_by_hand_and_never_by_name(site, apart):
    front, back = apart
    enrol_afresh(back, "A. Resident", 2)
    back.enrol("Admin", 3)
    site.create(front)
    report = site.join(back)
    site.settle()
    assert (report.matched, report.brought) == ({"A. Resident": "Resident A"}, ["Keeper", "Admin (2)"])
    barred = Barred.NOT_GRANTED
    assert [front.answer(hand) for hand in (1, 2, 3, 5)] == ["Admin", "Resident A", barred, barred]
    assert [back.answer(hand) for hand in (1, 2, 3, 5)] == [barred, "Resident A", "Admin (2)", "Keeper"]
    assert not back.ops.site.status().faults
    front.ops.people.remove("Resident A")
    back.ops.site.sync()
    assert back.answer(2) is None and len(back.store.samples.hands()) == 3


def test_a_door_filled_from_a_backup_joins_and_loses_whoever_has_left_since(site, apart):
    front, _ = apart
    front.enrol("Leaver", 3)
    front.enrol("Unwelcome", 4)
    side = site.door("Side")
    side.restore(front.backup())
    side.ops.people.remove("Unwelcome")
    front.ops.people.remove("Leaver")
    site.create(front)
    assert "Leaver was removed from the site" in site.join(side).notes[0]
    site.settle(front, side)
    assert [side.answer(hand) for hand in (1, 2, 3, 4)] == ["Admin", "Resident A", None, Barred.NOT_GRANTED]
    assert front.answer(4) == "Unwelcome"


def test_hours_that_held_at_the_joining_door_go_on_holding_there_alone(site, apart):
    front, back = apart
    enrol_afresh(back, "Resident A", 2)
    back.ops.people.update("Resident A", hours="mon-fri 09:00-17:00")
    site.create(front)
    site.join(back)
    site.settle()
    for local, at_back in (("2027-03-03 10:00", "Resident A"), ("2027-03-03 20:00", Barred.OUTSIDE_HOURS)):
        for door in apart:
            door.clock.set(local)
        assert (front.answer(2), back.answer(2)) == ("Resident A", at_back)


def test_somebody_suspended_at_the_joining_door_does_not_gain_it(site, apart):
    front, back = apart
    enrol_afresh(back, "Resident A", 2)
    back.ops.people.update("Resident A", suspended=True)
    site.create(front)
    site.join(back)
    site.settle()
    assert (front.answer(2), back.answer(2)) == ("Resident A", Barred.NOT_GRANTED)


@pytest.mark.parametrize(
    ("differ", "question"),
    [
        (
            lambda front, back: front.ops.people.update("Resident A", hours="mon 09:00-10:00"),
            "Resident A goes",
        ),
        (lambda front, back: back.ops.people.update("Resident A", expires="2030-01-01"), "Resident A goes"),
        (lambda front, back: back.ops.operators.add("Reception", "owner", "a hash"), "operator Reception"),
    ],
)
def test_what_would_change_somebodys_rights_is_asked_first(site, apart, differ, question):
    front, back = apart
    enrol_afresh(back, "Resident A", 2)
    differ(front, back)
    site.create(front)
    invitation, before = site.invitation(back), back.store.directory
    with pytest.raises(NeedsConfirmation, match=question):
        back.ops.site.join(invitation)
    assert back.store.directory is before
    back.ops.site.join(invitation, confirmed=True)


def test_one_hand_enrolled_at_two_doors_that_were_apart_becomes_one_person(site):
    front, back = site.of("Front", "Back")
    back.cable.cut()
    front.enrol("Resident A", 2)
    enrol_afresh(back, "A. Resident", 2)
    back.enrol("Resident B", 3)
    back.cable.mend()
    site.settle()
    for door in (front, back):
        assert (door.names(), door.answer(2)) == (["Admin", "Resident A", "Resident B"], "Resident A")
    front.ops.people.remove("Resident A")
    back.ops.site.sync()
    assert (back.answer(2), back.answer(3), back.ops.site.status().faults) == (None, "Resident B", {})


def test_a_blank_door_that_joins_makes_no_admin_of_the_first_comer(site):
    site.create(site.door("Front"))
    site.join(back := site.door("Back"))
    assert back.context.rights.needs_approval


def test_a_new_card_takes_a_dead_doors_place(site):
    front, back = site.of("Front", "Back")
    back.enrol("Resident A", 2)
    spare = site.door("Spare")
    with pytest.raises(NeedsConfirmation, match="takes its place"):
        site.invitation(spare, "back")
    spare.ops.site.join(site.invitation(spare, "back", confirmed=True))
    assert spare.answer(2) == "Resident A" and front.ops.site.door_names() == ["Back", "Front"]


def test_a_door_leaves_with_its_own_people_and_can_come_back(site):
    front, back = site.of("Front", "Back")
    back.enrol("Resident A", 2)
    with pytest.raises(NeedsConfirmation, match="1 person who cannot enter here"):
        back.ops.site.leave()
    assert back.ops.site.leave(confirmed=True) == 1
    back.cable.cut()
    back.ops.people.update("Resident A", admin=True)
    back = site.restart(back)
    assert (back.names(), back.answer(2), len(back.store.samples.hands())) == (
        ["Resident A"],
        "Resident A",
        1,
    )
    front.ops.site.sync()
    assert (front.ops.site.door_names(), front.names()) == (["Front"], ["Admin", "Resident A"])
    assert "Back" in {line.door for line in front.ops.site.log(events=["site_left"])}
    back.cable.mend()
    site.join(back)
    assert (back.names(), back.answer(2)) == (["Admin", "Resident A"], "Resident A")


def test_a_reset_takes_the_door_out_and_removes_nobody_from_the_site(site):
    front, back = site.of("Front", "Back")
    back.enrol("Resident A", 2)
    back.ops.backups.reset()
    front.ops.site.sync()
    assert (back.names(), back.ops.site.door_names()) == ([], [])
    assert (front.names(), front.ops.site.door_names()) == (["Admin", "Resident A"], ["Front"])


def test_a_restore_adds_to_the_site_and_undoes_nothing(site, apart):
    front, other = apart
    backup = front.backup()
    site.create(front)
    site.join(side := site.door("Side"))
    front.ops.people.remove("Resident A")
    for options in ({"mode": "replace"}, {"include_removed": True}):
        with pytest.raises(UserError, match="only restores what is missing"):
            front.restore(backup, confirmed=True, **options)
    front.restore(backup, confirmed=True)
    front.restore(other.backup(), mode="merge", confirmed=True)
    side.ops.site.sync()
    assert (side.names(), side.answer(5)) == (["Admin", "Keeper"], Barred.NOT_GRANTED)
    with pytest.raises(UserError, match="site leave"):
        roll_back(front.store.database, 1, front.store.time)


def test_a_site_on_a_unix_socket_with_its_user_from_the_environment(site, monkeypatch):
    monkeypatch.setenv("PGUSER", "postgres")
    address = parse_address(
        f"postgresql:///{site.database}?host={site.postgres.folder}&port={site.postgres.port}"
    )
    monkeypatch.delenv("PGUSER")
    site.door("Front").ops.site.create(address, "Front")
    site.join(back := site.door("Back"))
    assert back.ops.site.door_names() == ["Back", "Front"]


def test_an_invitation_lapses_when_its_maker_leaves(site):
    _, back = site.of("Front", "Back")
    side = site.door("Side")
    invitation = site.invitation(side, by=back)
    back.ops.site.leave(confirmed=True)
    with pytest.raises(UserError, match=r"make another invitation.*its maker may have left"):
        side.ops.site.join(invitation)


def test_refusals_name_their_cause(site):
    front, back = site.of("Front", "Back")
    side, other = site.door("Side"), site.door("Other")
    invitation = site.invitation(side)
    side.ops.site.join(invitation)
    for attempt, cause in [
        (lambda: other.ops.site.join(invitation), "has been used"),
        (lambda: other.ops.site.join(invitation[:-20]), "not a file from"),
        (lambda: other.ops.site.join(invitation.replace('"user"', '"passfile"')), "cannot have passfile"),
        (lambda: other.ops.site.join(invitation.replace('"user"', '"options"')), "has no user"),
        (lambda: other.ops.site.join(invitation.replace('"user": "', '"user": "\\u0000')), "holds a NUL"),
        (lambda: other.ops.site.sync(), "in no site"),
        (lambda: site.create(other), "already holds a site"),
        (lambda: site.create(back), "already in a site"),
        (lambda: back.ops.site.join(site.invitation(other)), "already in a site"),
        (lambda: front.ops.site.invite("front"), "is this door"),
        (lambda: front.ops.site.remove("Front"), "site leave"),
        (lambda: front.ops.site.unlock("Back"), "not running"),
        (
            lambda: other.ops.site.create(parse_address(site.url.replace("@", "x@")), "A"),
            "authentication failed",
        ),
        (lambda: parse_address("mysql://a:hunter2@b/c"), "^that is not a PostgreSQL address(?!.*hunter2)"),
        (lambda: parse_address("postgresql://db.example/c?sslmode=disable"), "needs TLS"),
        (
            lambda: parse_address("postgresql://localhost/c?sslrootcert=/absent"),
            "cannot read the server's cert",
        ),
    ]:
        with pytest.raises(UserError, match=cause):
            attempt()


@pytest.mark.parametrize(
    "place",
    [
        "db.example/c",
        "db.example/c?sslmode=require",
        "localhost,db.example/c",
        "localhost/c?hostaddr=192.0.2.1",
    ],
)
def test_a_server_off_loopback_is_always_verified(place):
    with parameters(parse_address(f"postgresql://a:b@{place}")) as options:
        assert options["sslmode"] == "verify-full"
