import msgspec
import pytest

from handid import Sample
from palmlock.access.model import Removal, name_digest
from palmlock.errors import NeedsConfirmation, NotFound, UserError
from palmlock.operations.upkeep import tidy
from support.stored_door import samples

NAMES = ("Zoë Leaver", "Zoë Earlier", "Spare Hand")


@pytest.fixture
def office(door):
    """The leaver has had another name and a joined record, and is named in other people's entries."""
    door.clock.set("2027-03-03 10:00")
    door.enrol("Manager", 1)
    door.enrol("Zoë Earlier", 2)
    door.enrol("Spare Hand", 3)
    door.ops.people.update("Zoë Earlier", new_name="Zoë Leaver")
    door.ops.people.join("Spare Hand", "Zoë Leaver")
    manager = door.ops.people.show("Manager").id
    door.record("enrolled", actor="button, approved by ZOË LEAVER", person="Manager", person_id=manager)
    door.record("enrolment_ended", detail='this hand is already enrolled, as "Zoë Earlier"')
    door.record("enrolment_started", person="zoë leaver")
    door.record("names_unqueued", reason="x" * 293 + " Zoë Leaver")
    return door


def traces(door):
    """In the bytes of its files, where the log is not encrypted."""
    held = b"".join(door.files().values()).decode(errors="ignore").lower()
    return [part for part in ("zoë", "spare hand") if part in held]


@pytest.mark.parametrize("removed", [False, True])
def test_forgetting_leaves_no_name_and_keeps_the_entries(office, removed):
    if removed:
        office.ops.people.remove("Zoë Leaver")
    events = office.logged("event")
    with pytest.raises(NeedsConfirmation):
        office.ops.privacy.forget("zoë leaver")
    assert traces(office)
    office.ops.privacy.forget("zoë leaver", confirmed=True)
    assert (traces(office), office.answer(2), office.answer(3)) == ([], None, None)
    assert office.logged("event") == [*events, ("forgotten",)]
    assert ("Manager", "button, approved by (forgotten)") in office.logged("person", "actor")
    digests = {each.name_digest for each in office.store.directory.of(Removal).values()}
    assert digests.isdisjoint(map(name_digest, NAMES))
    with pytest.raises(NotFound):
        office.ops.privacy.forget("Zoë Leaver", confirmed=True)


def test_other_names_that_hold_the_forgotten_one_stay(door):
    for name in ("Ann", "Ann Other", "Annex"):
        door.ops.staff.add(name)
    door.record("note", reason="Ann, Ann Other, Annex")
    door.ops.privacy.forget("Ann", confirmed=True)
    assert door.logged("person", "reason")[3] == (None, "(forgotten), Ann Other, Annex")
    assert [name for (name,) in door.logged("person")][:3] == ["(forgotten)", "Ann Other", "Annex"]


def test_an_earlier_name_erases_nobody(office):
    with pytest.raises(UserError, match="is now called Zoë Leaver"):
        office.ops.privacy.forget("Zoë Earlier", confirmed=True)


@pytest.mark.parametrize("options", [{}, {"mode": "replace"}, {"mode": "merge"}, {"include_removed": True}])
def test_no_restore_brings_a_forgotten_name_back(office, open_door, options):
    older = office.backup()
    office.ops.privacy.forget("Zoë Leaver", confirmed=True)
    office.store.database.run("DELETE FROM log")  # so that the older backup has entries to bring
    fresh = open_door("new card")
    fresh.restore(office.backup())
    for door in (office, fresh):
        report = door.restore(older, confirmed=True, **options)
        assert (traces(door), door.names(), report.removed_earlier) == ([], ["Manager"], ["(forgotten)"])
        assert bool(report.log_entries) == (options != {"mode": "merge"})


def test_forgetting_bars_at_once_and_is_finished_when_the_store_returns(office):
    path = office.store.database.path
    aside = path.rename(path.with_name("aside"))
    office.ops.privacy.forget("Zoë Leaver", confirmed=True)
    assert office.answer(2) is None and "once the store can be written" in office.ops.warnings[-1]
    aside.rename(path)
    office.store.flush()
    tidy(office.context)
    assert traces(office) == []


def test_an_export_has_all_of_theirs_and_nothing_of_others(office):
    office.ops.privacy.consent("Zoë Leaver", "1 March 2027")
    data = office.ops.privacy.export("zoë leaver")
    assert [each.npz for each in data.samples] == [
        Sample.from_bytes(each.to_bytes(compact=True)).to_bytes() for hand in (2, 3) for each in samples(hand)
    ]
    assert (data.person.consent, [each["kind"] for each in data.records]) == (
        "2027-03-01",
        ["person", "hand", "hand"],
    )
    assert {"renamed", "joined", "enrolment_ended", "consent_recorded"} <= {each.event for each in data.log}
    assert b"Manager" not in msgspec.json.encode(data)
    assert office.logged("event", "person")[-1] == ("data_exported", "Zoë Leaver")
    office.ops.people.remove("Zoë Leaver")
    later = office.ops.privacy.export("Zoë Leaver")
    assert (later.person, later.samples, later.log[-1].event) == (None, [], "removed")


def test_withdrawing_consent_erases_the_hands(office):
    with pytest.raises(UserError, match="still to come"):
        office.ops.privacy.consent("Zoë Leaver", "tomorrow")
    assert office.ops.privacy.consent("Zoë Leaver") == "2027-03-03"
    with pytest.raises(NeedsConfirmation, match="2 hands"):
        office.ops.privacy.withdraw_consent("Zoë Leaver")
    assert office.ops.privacy.withdraw_consent("Zoë Leaver", confirmed=True).consent is None
    assert office.answer(2) is None


def test_the_log_is_kept_for_its_days_and_a_restore_adds_none(office):
    older = office.backup()
    office.clock.set("2027-03-20 10:00")
    office.record("kept")
    office.store.log_days = 30
    office.clock.set("2027-04-02 23:59")
    tidy(office.context)
    assert traces(office)
    office.clock.set("2027-04-03 00:00")
    office.clock.known = False
    tidy(office.context)
    assert traces(office)
    office.clock.known = True
    for _ in range(2):
        tidy(office.context)
        assert (office.logged("event"), traces(office)) == ([("log_trimmed",), ("kept",)], [])
    assert office.restore(older).log_entries == 0
