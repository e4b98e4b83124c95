import pytest

from handid import Reason
from palmlock.door import messages as m
from palmlock.door.events import Event, Kind
from support.door import Cranked, only, told


@pytest.fixture
def door():
    return Cranked()


def lock_out(door):
    """Five failures; returns the lockout's length."""
    commands = [command for _ in range(5) for command in door.miss()]
    (lockout,) = [event for event in only(Event, commands) if event.kind is Kind.LOCKOUT]
    return lockout.seconds


def test_it_doubles_up_to_five_minutes_and_ends_by_itself(door):
    lengths = []
    for _ in range(6):
        lengths.append(lock_out(door))
        assert told(door.wait(lengths[-1] - 0.5)) == []
        assert told(door.wait(1)) == ["lockout_ended:time"]
    assert lengths == [30, 60, 120, 240, 300, 300]


def test_failures_spread_over_more_than_two_minutes_start_none(door):
    for _ in range(20):
        door.miss()
        door.wait(31)
    assert "lockout" not in told(door.commands)


def test_presentations_with_no_usable_frame_do_not_count(door):
    for _ in range(20):
        door.present(m.Unusable(Reason.SPREAD_FINGERS))
    assert not door.door.lockout.active


def test_no_hand_reaches_the_matcher_during_it_and_tries_do_not_extend_it(door):
    lock_out(door)
    for _ in range(14):
        commands = door.miss() + door.match() + door.wait(2)
        assert only(m.Examine, commands) == [m.Examine(m.Purpose.NONE)] * 2
        assert told(commands) == ["denied:lockout"] * 2
    door.wait(2)
    assert told(door.match()) == ["unlocked:hand"]


def test_the_exit_button_works_during_it_and_does_not_end_it(door):
    lock_out(door)
    assert told(door.press("exit")) == ["unlocked:exit_button"]
    assert door.door.lockout.active


def test_a_command_ends_it(door):
    lock_out(door)
    assert told(door.send(m.UnlockOrder("uid 0"))) == ["unlocked:command", "lockout_ended:command"]
    assert lock_out(door) == 30


@pytest.mark.parametrize(
    ("between", "next_length"),
    [
        (lambda door: door.match(), 30),
        (lambda door: door.wait(3601), 30),
        (lambda door: door.wait(3500), 60),
        (lambda door: door.match(barred="suspended"), 60),
    ],
)
def test_a_match_or_a_quiet_hour_resets_the_doubling(door, between, next_length):
    door.wait(lock_out(door))
    between(door)
    assert lock_out(door) == next_length


def test_it_survives_a_restart_with_its_doubling(door):
    door.wait(lock_out(door))
    lock_out(door)
    door.wait(25)
    again = Cranked(remembered=door.remembered)
    assert told(again.wait(35)) == []
    assert told(again.wait(10)) == ["lockout_ended:time"]
    assert lock_out(again) == 120


def test_failures_survive_a_restart(door):
    for _ in range(4):
        door.miss()
    assert "lockout" in told(Cranked(remembered=door.remembered).miss())


def test_an_ordinary_day_writes_nothing(door):
    door.match()
    door.wait(4000)
    assert not only(m.Remember, door.commands)
