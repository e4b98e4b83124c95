"""Operators, tokens, and what each role may do."""

import io

import msgspec
import pytest

from palmlock.access.model import Person, new_id
from palmlock.access.operators import Role
from palmlock.backup.archive import Archive
from palmlock.errors import Forbidden, NotFound, UserError
from palmlock.operations import Operations, all_operations
from palmlock.operations.call import Call
from palmlock.store.downgrade import downgrade
from support.stored_door import PASSPHRASE, samples

OPEN_TO_ALL = {
    *("door.status", "door.state", "modes.show", "site.door_names", "log.note", "console.change_password"),
    "queue.list",
}


def allowed(role):
    return {name for name, operation in all_operations().items() if role.covers(operation.role)}


def without_hand(door, name, **fields):
    with Call(door.context, "test").change() as change:
        change.put(Person(id=new_id(), name=name, **fields))


def test_the_table_gives_the_lesser_roles_nothing_by_accident():
    assert allowed(Role.ENROLLER) & allowed(Role.AUDITOR) == OPEN_TO_ALL
    assert {name for name in allowed(Role.ENROLLER) - OPEN_TO_ALL if not name.startswith("queue.")} == {
        *("door.start_enrolment", "door.cancel_enrolment", "door.live_view", "hands.enrol", "privacy.consent")
    }
    secret = {
        name
        for name in all_operations()
        if name.startswith(("operators.", "tokens.", "console.", "backups."))
    }
    assert secret & allowed(Role.MANAGER) <= {"operators.list", "tokens.list", "console.change_password"}


@pytest.mark.parametrize("role", [Role.MANAGER, Role.ENROLLER, Role.AUDITOR])
def test_every_operation_beyond_a_role_is_refused_before_it_runs(door, role):
    for name in all_operations().keys() - allowed(role):
        with pytest.raises(Forbidden):
            Call(door.context, "test", role).perform(all_operations()[name])


def test_an_enroller_gives_first_hands_and_cannot_raise_anyone(door):
    enroller = Operations.at(door.context, "enroller", Role.ENROLLER)
    with pytest.raises(Forbidden, match="first hand"):
        enroller.hands.enrol("First", samples(1))
    door.enrol("First", 1)
    without_hand(door, "Director", admin=True)
    without_hand(door, "Clerk", suspended=True)
    enroller.hands.enrol("Clerk", samples(2))
    enroller.hands.enrol("Newcomer", samples(3))
    assert [door.answer(hand) for hand in (2, 3)] == ["suspended", "Newcomer"]
    with pytest.raises(Forbidden):
        enroller.queue.add(["Director"])
    door.ops.queue.add(["Director"])
    before = door.ops.people.list()
    for person, options in (
        ("Self", {"admin": True}),
        ("Director", {}),
        (None, {}),
        ("Newcomer", {"second_hand": True}),
        ("Newcomer", {"replace": True}),
        ("Newcomr", {"second_hand": True}),
    ):
        with pytest.raises(Forbidden) as refusal:
            enroller.hands.enrol(person, samples(4), **options)
        assert "Newcomer" not in str(refusal.value)
    assert door.ops.people.list() == before


@pytest.mark.parametrize("role", [Role.ENROLLER, Role.AUDITOR])
def test_no_change_of_rights_is_stored_for_a_lesser_role_whatever_the_operation(door, role):
    door.enrol("First", 1)
    call = Call(door.context, "test", role)
    with pytest.raises(Forbidden), call.change(confirmed=True) as change:
        change.put(msgspec.structs.replace(call.person("First"), suspended=True))
    with pytest.raises(Forbidden), call.change() as change:
        change.put(Person(id=new_id(), name="Self", admin=True))
    assert door.answer(1) == "First"


def test_a_password_is_changed_only_by_whoever_holds_it(door):
    door.ops.console.set_password_hash("the owner's")
    added = door.ops.operators.add("Auditor", Role.AUDITOR, "their own")
    auditor = Operations.at(door.context, "auditor", Role.AUDITOR)
    for account in ("owner", "", "Auditor"):
        with pytest.raises(Forbidden):
            auditor.console.change_password(account, "their own", "new")
    auditor.console.change_password(added.id, "their own", "new")
    assert [door.ops.console.account(name).password_hash for name in ("", "auditor")] == [
        "the owner's",
        "new",
    ]


def test_names_and_roles_are_checked(door):
    door.ops.operators.add("Front Desk", Role.ENROLLER, "hash")
    for name in ("front  desk", " Owner", ""):
        with pytest.raises(UserError):
            door.ops.operators.add(name, Role.OWNER, "hash")
    with pytest.raises(UserError, match="not an owner"):
        door.ops.tokens.add("Script", Role.OWNER)
    with pytest.raises(NotFound):
        door.ops.tokens.revoke("Script")


def test_secrets_outlast_a_restart_and_a_restore_but_are_in_no_backup(open_door):
    door = open_door()
    door.enrol("First", 1)
    door.ops.operators.add("Front Desk", Role.ENROLLER, "a password hash")
    secret = door.ops.tokens.add("Payroll", Role.AUDITOR).secret
    backup = door.backup()
    held = b"".join(Archive(io.BytesIO(backup), PASSPHRASE))
    assert not any(word in held for word in (b"a password hash", b'"digest"', secret.encode()))
    door.restore(backup, mode="replace", confirmed=True)
    door.store.close()
    door = open_door()
    assert door.ops.console.account("front desk").role is Role.ENROLLER
    assert door.ops.tokens.having(secret).name == "Payroll"
    door.ops.backups.reset()
    assert (door.ops.operators.list(), door.ops.tokens.having(secret)) == ([], None)


def test_a_rollback_keeps_the_owners_password_and_the_way_up_keeps_operators(open_door):
    door = open_door()
    door.ops.console.set_password_hash("the owner's")
    door.ops.operators.add("Front Desk", Role.ENROLLER, "hash")
    door.store.close()
    downgrade(door.store.location, door.store.time, 1)
    door = open_door()
    assert [door.ops.console.account(name).password_hash for name in ("", "Front Desk")] == [
        "the owner's",
        "hash",
    ]
