"""A name is a label: no hand gets the rights of someone whom it was not given to."""

import msgspec
import pytest

from palmlock.door.messages import Approval
from palmlock.errors import Forbidden, NeedsConfirmation, NotFound, Outdated, Refused, UserError
from palmlock.operations import Operations, all_operations
from palmlock.operations.call import Call
from palmlock.operations.enrolling import enrol, enrollee_for
from palmlock.operations.table import Role
from support.stored_door import samples


@pytest.fixture
def door(door):
    door.enrol("Resident A", 1)
    door.enrol("Resident B", 2)
    return door


def holder(door, hand):
    person = door.ops.people.show(door.answer(hand))
    return person.name, person.admin


@pytest.mark.parametrize(
    "typed", ["Resident A", "resident a", " RESIDENT  A", "Resident\u200b A", "\uff32esident A"]
)
def test_a_typed_or_queued_name_gives_nobody_a_second_hand(door, typed):
    with pytest.raises(Refused, match="--second-hand"):
        door.enrol(typed, 3)
    with pytest.raises(UserError, match="--second-hand"):
        door.ops.queue.add(["Resident C", typed])
    assert (door.answer(3), door.ops.queue.list()) == (None, [])


def test_a_second_hand_needs_someone_to_belong_to(door):
    with pytest.raises(NotFound):
        door.enrol("Resident C", 3, second_hand=True)
    with pytest.raises(UserError, match="whose"):
        door.enrol(None, 3, second_hand=True)


@pytest.mark.parametrize("again", [["Resident C", "resident c"], ["Guest"]])
def test_a_name_is_queued_once(door, again):
    door.ops.queue.add(["guest"])
    with pytest.raises(UserError, match="twice"):
        door.ops.queue.add(again, clear=False)
    assert door.ops.queue.list() == ["guest"]


@pytest.mark.parametrize(
    "take_the_name",
    [
        lambda door: door.ops.people.update("Resident A", new_name="guest"),
        lambda door: door.enrol("GUEST", 4, admin=True),
        lambda door: door.ops.people.split("Resident B", 1, "Guest"),
    ],
)
def test_a_queued_name_that_someone_takes_leaves_the_queue(door, take_the_name):
    door.ops.queue.add(["Guest", "Resident C"])
    take_the_name(door)
    assert "taken out of the queue" in door.ops.warnings[0]
    door.ops.people.update("Guest", new_name="Someone else")
    door.enrol(None, 3)
    assert holder(door, 3) == ("Resident C", False)


def test_a_queued_person_stays_the_same_person_when_names_change(door):
    door.ops.hands.remove("Resident B", 1)
    door.ops.queue.add(["Resident B"])
    door.ops.people.update("Resident B", new_name="Resident C")
    door.ops.people.update("Resident A", new_name="Resident B")
    door.enrol(None, 3)
    assert holder(door, 3) == ("Resident C", False)


def test_a_wrongly_joined_hand_is_split_off_with_no_more_than_it_had(door):
    door.enrol("Resident A", 3, second_hand=True)
    door.ops.people.update("Resident A", hours="daily")
    split = door.ops.people.split("Resident A", 2, "Resident C")
    assert (holder(door, 1), holder(door, 3)) == (("Resident A", True), ("Resident C", False))
    assert split.hours == "daily 00:00-24:00"
    with pytest.raises(UserError, match="already enrolled"):
        door.ops.people.split("Resident C", 1, "resident b")


LOSSES = {
    "suspended": lambda ops, **sure: ops.people.update("Resident A", suspended=True, **sure),
    "demoted": lambda ops, **sure: ops.people.update("Resident A", admin=False, **sure),
    "expired": lambda ops, **sure: ops.people.update("Resident A", expires="2020-01-01", **sure),
    "not started": lambda ops, **sure: ops.people.update("Resident A", starts="2099-01-01", **sure),
    "removed": lambda ops, **sure: ops.people.remove("Resident A", **sure),
    "hand erased": lambda ops, **sure: ops.hands.remove("Resident A", 1, **sure),
    "joined": lambda ops, **sure: ops.people.join("Resident A", "Resident B", **sure),
    "split": lambda ops, **sure: ops.people.split("Resident A", 1, "Resident C", **sure),
}


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("other", [None, {"expires": "2020-01-01"}, {"suspended": True}, "no hand"])
def test_the_last_admin_who_can_approve_goes_only_once_confirmed(door, loss, other):
    if other:
        door.enrol("Deputy", 3, admin=True)
        door.ops.hands.remove("Deputy", 1) if other == "no hand" else door.ops.people.update(
            "Deputy", **other
        )
    before = door.files()
    with pytest.raises(NeedsConfirmation, match="no admin"):
        LOSSES[loss](door.ops)
    assert door.files() == before and door.ops.door.status().admins == 1
    LOSSES[loss](door.ops, confirmed=True)
    assert door.ops.door.status().admins == 0 and not door.context.rights.has_admin


@pytest.mark.parametrize("loss", LOSSES)
def test_with_a_second_admin_nothing_is_asked(door, loss):
    door.enrol("Deputy", 3, admin=True)
    LOSSES[loss](door.ops)
    assert door.ops.door.status().admins == 1


def test_a_future_expiry_of_the_last_admin_is_asked_about_too(door):
    with pytest.raises(NeedsConfirmation, match="from 2099-01-02 00:00"):
        door.ops.people.update("Resident A", expires="2099-01-01")


def test_a_hand_enrolled_after_the_last_admin_left_is_no_admin(door):
    door.ops.people.remove("Resident A", confirmed=True)
    door.ops.hands.remove("Resident B", 1)
    assert not door.enrol("Resident B", 2).admin


def test_erasing_a_hand_twice_erases_one(door):
    door.enrol("Resident B", 3, second_hand=True)
    door.ops.hands.remove("Resident B", 1)
    with pytest.raises(NotFound, match="no hand 1; they have hand 2"):
        door.ops.hands.remove("Resident B", 1)
    assert [door.answer(2), door.answer(3)] == [None, "Resident B"]


@pytest.mark.parametrize("limit", [{"suspended": True}, {"hours": "sun 9-12"}, {"expires": "2020-01-01"}])
def test_a_join_drops_no_limit_unasked(door, limit):
    door.ops.people.update("Resident B", **limit)
    barred = door.answer(2)
    with pytest.raises(NeedsConfirmation, match=r"The record of Resident B \(.+\) goes"):
        door.ops.people.join("Resident B", "Resident A")
    assert door.answer(2) == barred != "Resident B"
    door.ops.people.join("Resident B", "Resident A", confirmed=True)
    assert door.answer(2) == "Resident A"


def test_an_id_never_reaches_whoever_has_the_name_now(door):
    shown = door.ops.people.show("Resident B")
    door.ops.people.update(shown.id, hours="daily")
    with pytest.raises(Outdated):
        door.ops.people.update(shown.id, hours="", revision=shown.revision)
    door.ops.people.remove(shown.id)
    door.enrol("Resident B", 3)
    for act in (door.ops.people.remove, lambda key: door.enrol(key, 4)):
        with pytest.raises(NotFound, match="has been removed"):
            act(shown.id)


def test_every_operation_has_a_role_and_types_that_a_request_can_carry(door):

    offered = [operation for operation in all_operations().values() if operation.offered]
    schemas, _ = msgspec.json.schema_components(
        [kind for op in offered for kind in (op.arguments, op.result)]
    )
    assert all(schemas) and len(offered) > 20
    auditor = Operations.at(door.context, "an auditor", Role.AUDITOR)
    assert len(auditor.log.read()) == 2
    with pytest.raises(Forbidden):
        auditor.people.remove("Resident B")


def test_replacing_the_hands_of_a_mistyped_name_adds_nobody(door):
    with pytest.raises(NotFound, match='did you mean "Resident B"'):
        door.enrol("Residant B", 3, replace=True)


@pytest.mark.parametrize(
    ("name", "meanwhile", "reason"),
    [
        (
            "New",
            lambda door: door.ops.people.update("Resident A", admin=False, confirmed=True),
            "approval_ended",
        ),
        ("New", lambda door: door.ops.people.update("Resident B", new_name="new"), "name_taken"),
        ("Resident B", lambda door: door.enrol("Resident B", 2), "name_taken"),
        ("Resident B", lambda door: door.ops.people.remove("Resident B"), "removed"),
    ],
)
def test_what_changes_while_a_hand_is_sampled_is_checked_as_it_is_stored(door, name, meanwhile, reason):
    door.ops.hands.remove("Resident B", 1)
    call, approval = Call(door.context, "button"), Approval(next(iter(door.store.directory.hands)))
    enrollee = enrollee_for(call, name, second_hand=False, admin=False)
    meanwhile(door)
    with pytest.raises(Refused) as refusal:
        enrol(call, enrollee, samples(3), approval=approval)
    assert (refusal.value.reason, door.answer(3)) == (reason, None)
