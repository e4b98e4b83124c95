"""Things that pass for a palm and keep coming back must not lock the owner out, or help a stranger."""

import math
from unittest import mock

import pytest

from handid.locate.landmarks.joints import JointFinder
from handid.synthetic import Pose, render
from palmlock.daemon.recogniser import Recogniser
from palmlock.simulation.mocks.scene import Prop
from support.door import told
from support.props import prop
from support.simulated import RESIDENT, STRANGER, door_with_resident

AWAY = (-700, 0)
ASIDE = Pose(x=-150, distance=340)


@pytest.fixture
def door(tmp_path):
    with door_with_resident(tmp_path, door={"unlock_seconds": 0.5}) as door:
        yield door


def refusals(door):
    return sum(event.startswith("denied") for event in told(door.events))


def in_gusts(picture, at=(0, 0)):
    """It holds still for a second, and is away for another."""
    return Prop(picture, lambda moment: at if moment % 2 < 1 else AWAY)


def hand_shaped(pose):
    return render(STRANGER, pose).ir // 40 * 30


def swinging(picture):
    return Prop(picture, lambda moment: (-330 + 55 * round(6 * math.cos(math.pi * moment)), 0))


@pytest.mark.parametrize(
    ("thing", "with_model"),
    [
        (lambda: prop("ivy leaf", sway=16, at=(-20, 0)), True),
        (lambda: in_gusts(prop("ivy leaf").picture), False),
        (lambda: in_gusts(prop("ivy leaf").picture, (230, -40)), False),
        (lambda: in_gusts(hand_shaped(ASIDE)), True),
        (lambda: swinging(hand_shaped(Pose(distance=340))), True),
    ],
    ids=["leaf that sways", "leaf in gusts", "the same in the middle", "glove in gusts", "glove that swings"],
)
def test_it_leaves_the_owner_two_failures_to_spare(door, monkeypatch, thing, with_model):
    if not with_model:
        monkeypatch.setattr(JointFinder, "installed", lambda: None)
    door.advance(4.29)
    door.bench.scene.props = (thing(),)
    door.advance(13)
    assert refusals(door) <= 2
    door.bench.scene.props = ()
    door.advance(0.5)
    for _ in range(2):
        assert "denied:no_match" in told(door.present(STRANGER))
    assert "unlocked:hand" in told(door.present(RESIDENT))


def test_a_stranger_at_the_edge_gets_no_try_that_does_not_count(door):
    with mock.patch.object(Recogniser, "judge", autospec=True, side_effect=Recogniser.judge) as judge:
        answers = [told(door.present(STRANGER, ASIDE, patience=0.5))[-1] for _ in range(3)]
        assert answers == ["denied:no_match", "denied:no_match", "retry:centre"]
        for _ in range(3):
            door.present(STRANGER)
    assert len({call.args[0] for call in judge.call_args_list}) == refusals(door) == 5
    assert "lockout" in told(door.events)


def test_the_edge_is_tried_again_once_its_refusals_no_longer_count(tmp_path):
    with door_with_resident(tmp_path, lockout={"failures": 3, "within_seconds": 10}) as door:
        door.present(STRANGER, ASIDE)
        assert told(door.present(RESIDENT, ASIDE, patience=0.5))[-1] == "retry:centre"
        door.advance(10)
        assert "unlocked:hand" in told(door.present(RESIDENT, ASIDE))
