import io
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from palmlock.access.model import Holiday, Mode, new_id
from palmlock.backup.reading import survey
from palmlock.errors import NeedsConfirmation, UserError
from palmlock.operations import restoring
from palmlock.operations.call import Call
from palmlock.store import StoreError
from support.fuzzing import check_forged_backup
from support.stored_door import PASSPHRASE


@pytest.fixture
def door(door):
    door.enrol("Owner", 1)
    door.enrol("Owner", 2, second_hand=True)
    door.enrol("Cleaner 李", 3)
    door.ops.people.update("Cleaner 李", hours="daily", expires="2099-01-01")
    return door


def test_a_blank_card_gets_everything_back(door, open_door):
    backup, history = door.backup(), door.logged("time", "event", "person", "actor")[:-1]
    assert b"Owner" not in backup
    card = open_door("card")
    card.record("started")
    assert card.restore(backup).added == ["Cleaner 李", "Owner"]
    assert card.ops.people.list() == door.ops.people.list()
    assert [card.answer(hand) for hand in (1, 2, 3, 4)] == ["Owner", "Owner", "Cleaner 李", None]
    assert card.logged("time", "event", "person", "actor")[:-2] == history
    assert card.logged("event")[-2:] == [("started",), ("restored",)]


def test_an_older_backup_undoes_no_removal_or_suspension_and_loses_nobody(door):
    backup = door.backup()
    door.ops.people.remove("Cleaner 李")
    door.ops.hands.remove("Owner", 2)
    door.ops.people.update("Owner", suspended=True, confirmed=True)
    door.enrol("Newcomer", 4)
    result = door.restore(backup)
    assert (result.added, result.removed_earlier) == ([], ["Cleaner 李"])
    assert [door.answer(hand) for hand in (1, 2, 3, 4)] == ["suspended", None, None, "Newcomer"]
    assert door.restore(backup, include_removed=True).added == ["Cleaner 李"]
    assert [door.answer(hand) for hand in (2, 3)] == ["suspended", "Cleaner 李"]


def test_replacing_takes_the_backups_people_but_not_the_removed(door):
    backup = door.backup()
    door.ops.people.remove("Cleaner 李")
    door.ops.people.update("Owner", suspended=True, confirmed=True, new_name="Renamed")
    door.enrol("Owner", 4)
    assert door.restore(backup, mode="replace", confirmed=True).erased == ["Owner"]
    assert [door.answer(hand) for hand in (1, 3, 4)] == ["Owner", None, None]


def test_removals_travel_to_a_new_card(door, open_door):
    older = door.backup()
    door.ops.people.remove("Cleaner 李")
    card = open_door("card")
    card.restore(door.backup())
    assert card.restore(older).removed_earlier == ["Cleaner 李"]
    assert card.names() == ["Owner"]


def test_a_removed_person_does_not_return_under_the_name_their_hand_once_had(door):
    door.enrol(None, 4)
    backup = door.backup()
    door.ops.people.join("Person 1", "Cleaner 李")
    assert door.restore(backup).duplicates == {"Person 1": "Cleaner 李"}
    door.ops.people.remove("Cleaner 李")
    door.restore(backup)
    assert door.answer(4) is None


def test_a_merge_tells_namesakes_apart_and_enrols_no_hand_twice(door, open_door):
    second = open_door("second")
    second.enrol("cleaner 李", 5)
    second.enrol("Boss", 1)
    backup = door.backup()
    result = second.restore(backup, mode="merge", confirmed=True)
    assert result.renamed == {"Cleaner 李": "Cleaner 李 (2)"}
    assert result.duplicates == {"Owner": "Boss"}
    assert [second.answer(hand) for hand in (1, 2, 3, 5)] == ["Boss", "Boss", "Cleaner 李 (2)", "cleaner 李"]
    assert second.logged("event") == [("enrolled",)] * 2 + [("access_restored",)] * 2 + [("restored",)]
    people = second.ops.people.list()
    assert second.restore(backup, mode="merge").added == []
    assert second.ops.people.list() == people
    second.ops.people.remove("Boss", confirmed=True)
    assert second.restore(backup, mode="merge").removed_earlier == ["Owner"]


@pytest.mark.parametrize("mode", ["restore", "merge", "replace"])
def test_a_wrong_passphrase_or_a_damaged_file_changes_nothing(door, open_door, mode):
    backup = door.backup()
    second = open_door("second")
    second.enrol("Boss", 5)
    before = second.files()
    with pytest.raises(UserError, match="wrong passphrase"):
        second.restore(backup, "another passphrase", mode=mode)
    for bad in (backup[:-1], backup[:-30] + b"x" * 30, b"", b"not a backup" * 9):
        with pytest.raises(UserError, match="backup"):
            second.restore(bad, mode=mode)
    assert second.files() == before
    assert [second.answer(5), second.answer(1)] == ["Boss", None]


def test_a_disk_that_fills_halfway_changes_nothing(door, open_door, monkeypatch):
    backup = door.backup()
    second = open_door("second")
    second.enrol("Boss", 5)
    before, connect = second.files(), second.store.database.connect
    limit = f"PRAGMA max_page_count = {(len(before['palmlock.db']) + len(backup) // 2) // 4096}"
    monkeypatch.setattr(second.store.database, "connect", lambda: connect().execute(limit).connection)
    with pytest.raises(StoreError, match="full"):
        second.restore(backup, mode="replace", confirmed=True)
    assert second.files() == before
    assert [second.answer(5), second.answer(3)] == ["Boss", None]


def test_a_restore_keeps_to_the_limit_on_hands(door, open_door, monkeypatch):
    monkeypatch.setattr(restoring, "MAX_HANDS", 2)
    with pytest.raises(UserError, match="more than 2 hands"):
        open_door("card").restore(door.backup())


def test_a_short_passphrase_is_refused(door, tmp_path):
    with (tmp_path / "backup").open("wb") as file, pytest.raises(UserError, match="at least 8"):
        door.ops.backups.write(file, "1234567\n")


def test_forged_contents(door, open_door):
    door.enrol("Leaver", 4)
    door.ops.people.remove("Leaver")
    backup, card = door.backup(), open_door("card")
    given(st.data())(lambda data: check_forged_backup(data.draw, backup, card))()


def changes(report):
    return {f"{each.person}: {each.change}" for each in report.changes}


@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda door: door.ops.people.join("Person 1", "Cleaner 李"),
        lambda door: door.ops.people.join("Cleaner 李", "Person 1", confirmed=True),
        lambda door: door.ops.people.split("Owner", 1, "Another"),
        lambda door: door.ops.people.remove("Cleaner 李"),
        lambda door: door.enrol("Late", 5),
        lambda door: door.enrol("Person 1", 5, replace=True),
    ],
)
@pytest.mark.parametrize("after_hands", [1, 4])
def test_a_backup_is_of_one_moment_whatever_happens_while_it_is_written(
    door, open_door, meanwhile, after_hands
):
    door.enrol(None, 4)
    left = iter(range(after_hands - 1, -99, -1))

    class Stick(io.BytesIO):
        def write(self, data):
            if len(data) > 20_000 and next(left) == 0:
                meanwhile(door)
            return super().write(data)

    stick, card = Stick(), open_door("card")
    assert door.ops.backups.write(stick, PASSPHRASE).warnings == []
    card.restore(stick.getvalue())
    assert next(left) < 0
    assert card.ops.people.list() == door.ops.people.list()
    assert [card.answer(hand) for hand in range(1, 6)] == [door.answer(hand) for hand in range(1, 6)]


@pytest.mark.parametrize("hand", [3, 4], ids=["the same hand", "the other hand"])
@pytest.mark.parametrize("how", ["erase first", "replace", "remove the person"])
def test_replacing_keeps_a_hand_that_took_an_erased_ones_place(door, hand, how):
    backup = door.backup()
    if how == "erase first":
        door.ops.hands.remove("Cleaner 李", 1)
    elif how == "remove the person":
        door.ops.people.remove("Cleaner 李")
    door.enrol("Cleaner 李", hand, replace=how == "replace")
    report = door.restore(backup, mode="replace", confirmed=True)
    if (how, hand) == ("remove the person", 4):  # Nothing shows that the newcomer is the same person.
        assert report.erased == report.removed_earlier == ["Cleaner 李"]
    else:
        assert door.answer(hand) == "Cleaner 李"


def test_replacing_says_who_is_left_with_no_hand_and_takes_a_wrongly_added_one_away(door):
    backup = door.backup()
    door.enrol("Cleaner 李", 4, second_hand=True)
    with pytest.raises(NeedsConfirmation, match="Cleaner 李: loses hand 2"):
        door.restore(backup, mode="replace")
    door.restore(backup, mode="replace", confirmed=True)
    assert [door.answer(3), door.answer(4)] == ["Cleaner 李", None]
    door.ops.hands.remove("Cleaner 李", 1)
    assert "so they have no hand" in door.restore(backup, mode="replace", confirmed=True).notes[0]


def test_replacing_undoes_an_exchange_of_names(door):
    backup = door.backup()
    for old, new in (("Owner", "X"), ("Cleaner 李", "Owner"), ("X", "Cleaner 李")):
        door.ops.people.update(old, new_name=new)
    assert door.restore(backup, mode="replace", confirmed=True).renamed == {}
    assert [door.answer(1), door.answer(3)] == ["Owner", "Cleaner 李"]


@pytest.mark.parametrize("mode", ["restore", "merge", "replace"])
def test_a_restore_repairs_a_damaged_hand(door, open_door, mode):
    backup = door.backup()
    door.store.database.run("UPDATE samples SET sealed = x'00' WHERE rowid <= 2")
    door.store.database.run("DELETE FROM codes")
    door.store.close()
    door = open_door()
    assert door.answer(1) is None
    assert "gets its samples back" in door.restore(backup, mode=mode, confirmed=mode == "replace").notes[0]
    assert (door.answer(1), door.ops.door.status().warnings) == ("Owner", [])
    assert door.ops.backups.write(io.BytesIO(), PASSPHRASE).warnings == []


def test_the_log_returns_once_to_a_card_on_which_someone_is_enrolled(door, open_door):
    backup, history = door.backup(), door.logged("event", "person")[:-1]
    card = open_door("card")
    card.clock.time += 60
    card.enrol("Fitter", 5)
    assert card.restore(backup, confirmed=True).log_entries == len(history)
    assert card.restore(backup).log_entries == 0
    assert card.logged("event", "person")[: len(history) + 1] == [*history, ("enrolled", "Fitter")]


def test_a_merge_previews_reports_and_logs_its_admins_and_extra_hands(door, open_door):
    second, backup = open_door("second"), door.backup()
    second.enrol("Boss", 5)
    before = second.files()
    with pytest.raises(NeedsConfirmation, match="Owner: added, with hand 1, hand 2: admin"):
        second.restore(backup, mode="merge")
    preview = second.restore(backup, mode="merge", dry_run=True)
    assert second.files() == before and not preview.applied
    second.enrol("Guest", 1)
    with pytest.raises(NeedsConfirmation, match="Guest: gets hand 2"):
        second.restore(backup, mode="merge")
    report = second.restore(backup, mode="merge", confirmed=True)
    logged = {f"{who}: {why}" for event, who, why in second.logged("event", "person", "reason") if why}
    assert len(changes(report)) == 2 and changes(report) <= logged
    assert not second.ops.people.show("Guest").admin


@pytest.mark.parametrize("mode", ["restore", "merge"])
def test_another_doors_admins_and_extra_hands_are_asked_for_each_time(door, open_door, mode):
    second = open_door("second")
    second.enrol("Boss", 5)
    for meanwhile, asked in (
        (lambda: None, "Owner: added, with hand 1, hand 2: admin"),
        (lambda: door.enrol("Deputy", 6, admin=True), "Deputy: added, with hand 1: admin"),
        (lambda: door.enrol("Cleaner 李", 7, second_hand=True), "Cleaner 李: gets hand 2"),
    ):
        meanwhile()
        backup, before = door.backup(), second.files()
        with pytest.raises(NeedsConfirmation, match=asked):
            second.restore(backup, mode=mode)
        assert second.files() == before
        second.restore(backup, mode=mode, confirmed=True)
    door.enrol("Guest", 8)
    assert second.restore(door.backup(), mode=mode).added == ["Guest"]


@pytest.mark.parametrize("rule", ["holiday", "second factor"])
def test_another_doors_rules_are_asked_for(door, open_door, rule):
    second = open_door("second")
    second.restore(door.backup(), mode="merge")
    with Call(door.context, "tester").change() as change:
        closed = Holiday(id=new_id(), day=date(2030, 1, 1))
        change.put(
            closed if rule == "holiday" else replace(door.store.directory.door, mode=Mode(False, True))
        )
    with pytest.raises(NeedsConfirmation, match=rule):
        second.restore(door.backup())


def test_a_door_takes_its_own_admins_back_unasked_on_any_card(door, open_door):
    door.enrol("Deputy", 6, admin=True)
    backup, card = door.backup(), open_door("card")
    card.restore(backup)
    door.store.database.run("DELETE FROM log")
    for each in (door, card):
        each.ops.people.remove("Deputy")
        assert each.restore(backup, include_removed=True).added == ["Deputy"]


def test_only_those_who_can_come_back_are_said_to_be_recoverable(door):
    door.enrol("Leaver", 4)
    backup = door.backup()
    door.ops.people.remove("Leaver")
    door.ops.privacy.forget("Cleaner 李", confirmed=True)
    report = door.restore(backup)
    assert (report.removed_earlier, report.recoverable) == (["(forgotten)", "Leaver"], ["Leaver"])
    report = door.restore(backup, include_removed=True)
    assert (report.added, report.removed_earlier, report.recoverable) == (["Leaver"], ["(forgotten)"], [])


@pytest.mark.parametrize("mode", ["restore", "merge"])
def test_someone_removed_here_and_enrolled_separately_there_stays_out(door, open_door, mode):
    second = open_door("second")
    second.enrol("Boss", 5)
    second.enrol("CLEANER 李", 3)
    second.ops.people.remove("Cleaner 李")
    assert second.restore(door.backup(), mode=mode, confirmed=True).removed_earlier == ["Cleaner 李"]
    assert second.answer(3) is None


@pytest.mark.parametrize("separately", [False, True])
def test_a_merge_says_whom_the_other_door_has_removed_or_suspended(door, open_door, separately):
    second = open_door("second")
    door.enrol("Leaver", 4)
    if separately:
        for name, hand in (("Owner", 1), ("Cleaner 李", 3), ("Leaver", 4)):
            second.enrol(name, hand)
    else:
        second.restore(door.backup(), mode="merge")
    door.ops.people.remove("Leaver")
    door.ops.people.update("Cleaner 李", suspended=True)
    suspended, removed = second.restore(door.backup(), mode="merge", confirmed=True).notes
    assert "Cleaner 李" in suspended and 'the backup has "suspended' in suspended
    assert removed.startswith("Leaver was removed from the backup's door")


@pytest.mark.parametrize("mode", ["restore", "merge", "replace"])
def test_no_number_is_given_twice_after_a_restore(door, open_door, mode):
    door.enrol(None, 4)
    door.ops.people.update("Person 1", new_name="Named since")
    door.ops.people.remove(door.enrol(None, 5).person)
    card = open_door("card")
    card.restore(door.backup(), mode=mode, confirmed=True)
    assert card.enrol(None, 6).person == "Person 3"


def test_hours_and_dates_keep_their_zone_on_another_card(door, open_door):
    door.ops.people.update("Cleaner 李", hours="fri 08:30-09:30", expires="2027-01-15 09:30")
    card = open_door("card", zone="Asia/Tokyo")
    assert "(Europe/Madrid time)" in card.restore(door.backup()).changes[0].change
    assert card.answer(3) == door.answer(3) == "Cleaner 李"
    assert "another time zone" in card.ops.door.status().warnings[0]
    assert card.ops.people.rezone() == ["Cleaner 李"]
    assert (card.answer(3), card.ops.door.status().warnings) == ("expired", [])


def test_a_hand_enrolled_while_its_backup_is_read_does_not_arrive_twice(door, open_door, monkeypatch):
    backup, card = door.backup(), open_door("card")

    def survey_then_enrol(*arguments):
        saved = survey(*arguments)
        card.enrol("Newcomer", 1)
        return saved

    monkeypatch.setattr("palmlock.operations.restoring.survey", survey_then_enrol)
    with pytest.raises(UserError, match="run the restore again"):
        card.restore(backup)
    assert card.answer(1) == "Newcomer"
