"""Sun, failing LEDs and odd rigs, in front of the real daemon."""

from dataclasses import replace
from unittest import mock

import pytest

from handid import Reason, Retry
from handid.synthetic import Distraction, Spoof
from palmlock.simulation.door import POSES
from support.door import told
from support.props import prop
from support.simulated import RESIDENT, door_with_resident, pulses


@pytest.fixture
def door(tmp_path):
    with door_with_resident(tmp_path, door={"unlock_seconds": 0.5}) as door:
        yield door


def faults(door):
    return door.daemon.status().faults


def opens(door, pose=None):
    return "unlocked:hand" in told(door.present(RESIDENT, pose))


@pytest.mark.parametrize("sun", [2, 8, 12, 18, 30, 200])
def test_in_sunlight_a_hand_is_read_or_the_sun_is_named(door, sun):
    door.bench.scene.daylight = sun
    door.advance(3)
    door.present(RESIDENT, patience=2)
    said = set(told(door.events))
    assert said & {"unlocked:hand", "retry:sunlight", "fault:ir_camera_dazzled"}, said
    assert not said & {"retry:no_hand", "denied:no_match"}
    assert sun > 2 or "unlocked:hand" in said
    door.bench.scene.daylight = 0
    door.advance(9)
    assert not faults(door)


def test_a_palm_that_was_read_does_not_excuse_a_stronger_sun(door):
    assert opens(door)
    door.bench.scene.daylight = 60
    door.advance(3)
    assert faults(door) == ["ir_camera_dazzled"]


@pytest.mark.parametrize("delay", [0, 0.02, 0.04, 0.06])
def test_in_daylight_the_white_flash_does_not_wait_for_the_unlit_frame(door, delay):
    door.bench.scene.daylight = 0.5
    door.advance(1 + delay)
    assert opens(door)
    ((flash, _),) = pulses(door.bench.history("white_light"))
    ended = max(at for at, on in door.bench.history("ir_light") if not on and at <= flash)
    assert flash - ended < 1.1 * door.rig.optics.camera("ir").period


def test_in_daylight_only_fingers_draw_a_white_flash_and_unreadable_ones_only_a_few(door):
    door.bench.scene.daylight = 0.5
    for thing in ("parcel", "bottle", "leaf"):
        door.bench.scene.props = (prop(thing, at=(230, -40), sway=40),)
        door.advance(0.7)
    door.bench.scene.props = ()
    door.bench.scene.show(Distraction("passer_by"), velocity=(200, 0))
    door.advance(0.7)
    assert not door.bench.history("white_light")
    door.withdraw()
    door.advance(1.5)
    with mock.patch("handid.extract", side_effect=Retry(Reason.HOLD_STILL)):
        for _ in range(2):
            door.show(RESIDENT)
            door.advance(0.6)
            door.withdraw()
            door.advance(0.6)
    assert 1 <= len(pulses(door.bench.history("white_light"))) <= 3


def test_in_daylight_a_hand_is_seen_to_leave_whenever_it_does(door):
    door.bench.scene.daylight = 0.5
    for delay in range(6):
        door.advance(0.5)
        door.show(RESIDENT)
        door.advance(0.3 + 0.013 * delay + 0.4 * (delay % 2))
        door.withdraw()
    assert len(door.relay_history) >= 11


@pytest.mark.parametrize(("daylight", "trouble"), [(0, "unlit"), (0.5, "unlit"), (0.5, "sun")])
def test_a_hand_that_stays_while_it_cannot_be_seen_opens_once(door, daylight, trouble):
    door.bench.scene.daylight = daylight
    door.advance(1)
    door.show(RESIDENT)
    door.advance(1)
    if trouble == "sun":
        door.bench.scene.daylight = 100
    else:
        door.bench.inject("unlit")
    door.advance(3)
    door.bench.repair()
    door.bench.scene.daylight = daylight
    door.advance(3)
    assert len(pulses(door.relay_history)) == 1


@pytest.mark.parametrize("band", ["ir", "visible"])
def test_missing_flashes_are_named_and_the_door_still_opens(door, band):
    door.bench.inject("flickering", band)
    door.advance(2)
    assert all(opens(door) for _ in range(3))
    assert faults(door) == [f"{band}_camera_flickering"]
    door.bench.repair()
    assert all(opens(door) for _ in range(6))
    assert not faults(door)


@pytest.mark.parametrize("band", ["ir", "visible"])
def test_dead_leds_are_still_a_fault_after_a_power_cut(door, band):
    door.bench.inject("unlit", band)
    assert not opens(door)
    door.power_cut()
    door.restart()
    door.advance(2)
    assert (door.daemon.status().state, faults(door)) == ("fault", [f"{band}_camera_unlit"])
    door.bench.repair()
    assert opens(door) and not faults(door)


def test_a_hand_that_leaves_before_the_white_flash_is_no_fault(door):
    door.bench.on_change("white_light", lambda on: door.withdraw())
    assert told(door.present(RESIDENT)) == ["retry:no_hand"]
    assert not faults(door)


def test_a_rig_with_no_glow_is_at_fault_only_until_its_first_hand(door):
    door.bench.scene.glow = 0
    door.restart()
    door.advance(2)
    assert faults(door) == ["ir_camera_unlit"]
    assert opens(door) and not faults(door)
    door.restart()
    door.advance(3)
    assert not faults(door)


def test_a_damaged_record_of_the_lights_is_ignored(tmp_path):
    door = door_with_resident(tmp_path)
    (tmp_path / "lights.json").write_text('{"visible": "wet"}')
    with door:
        assert opens(door) and not faults(door)


def test_settings_from_before_the_parts_were_named_still_open_the_door(tmp_path):
    old = {"exposure_us": 3000, "gain": 2.0}
    with door_with_resident(tmp_path, cameras={"ir": old, "visible": old}) as door:
        door.advance(3)
        assert not faults(door) and opens(door)


def test_an_upside_down_visible_camera_is_exposed_for_the_hand(tmp_path):
    offset = [1, 180, 0, 0, 0, 0.4673]
    with door_with_resident(tmp_path, cameras={"offset": offset}, door={"unlock_seconds": 0.5}) as door:
        door.bench.sensors["visible"].upside_down = True
        for pose in POSES[:4]:
            assert told(door.present(RESIDENT, replace(pose, x=70)))[0] == "unlocked:hand"
        assert len(pulses(door.bench.history("white_light"))) == 4


@pytest.mark.parametrize("kind", ["print", "print_blank_ir", "screen", "cutout"])
@pytest.mark.parametrize("drift", [(0, 0), (90, -40)])
def test_one_camera_under_both_lights_refuses_prints(tmp_path, kind, drift):
    with door_with_resident(tmp_path, cameras={"layout": "alternating"}) as door:
        door.bench.scene.show(Spoof(RESIDENT, kind), POSES[0], drift)
        door.advance(1)
        door.withdraw()
        door.advance(0.6)
        assert door.relay_history == []
        assert kind != "print" or "denied:spoof" in told(door.events)
        door.bench.scene.show(RESIDENT, POSES[0], drift)
        assert door.until(lambda: door.relay_history, 1)
