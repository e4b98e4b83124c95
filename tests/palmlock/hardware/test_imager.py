import itertools

import cv2
import numpy as np
import pytest

from handid import Reason, Retry
from handid.synthetic import Distraction, Pose, Spoof, render
from palmlock.hardware.imaging import exposure
from palmlock.simulation.mocks.sensor import Sensor
from palmlock.simulation.mocks.webcam import AUTO_FOCUS, AUTO_WHITE_BALANCE
from support.bench import HAND, RIGS, bench_with, flashes, later, photograph, recognised, watch_for

SCREEN = Spoof(HAND, "screen")


@pytest.fixture
def bench():
    return bench_with()


@pytest.fixture
def rig(bench):
    with bench.open() as rig:
        yield rig


@pytest.mark.parametrize("name", RIGS)
def test_each_rig_photographs_a_hand_with_frames_wholly_lit_or_unlit(name, monkeypatch):
    lit_rows, seen = Sensor._lit_rows, []
    monkeypatch.setattr(Sensor, "_lit_rows", lambda *call: seen.append(lit_rows(*call)) or seen[-1])
    bench = bench_with(cameras=RIGS[name])
    with bench.open() as rig:
        for attempt in range(8):
            watch_for(rig, bench, 0.6)
            bench.clock.sleep(attempt * 0.0031)
            bench.scene.show(HAND)
            pair = photograph(rig)
            bench.scene.clear()
    assert all(isinstance(rows, bool) for _, rows in seen)
    assert (pair.visible is None) == (name == "single")
    assert recognised(pair)


@pytest.mark.parametrize("name", ["filtered", "usb"])
def test_pictures_have_the_full_view_true_colours_and_no_padding(name):
    bench = bench_with(cameras={**RIGS[name], "ir": {"size": (600, 450)}})
    bench.scene.show(HAND)
    with bench.open() as rig:
        pair = photograph(rig)
    truth = render(HAND).truth
    assert pair.ir.shape == (450, 600)
    assert np.mean((cv2.resize(pair.ir, (640, 480)) > 40) != truth["ir"].mask) < 0.02
    blue, _, red = pair.visible[truth["visible"].mask].mean(axis=0)
    assert red > blue + 10


@pytest.mark.parametrize("layout", ["filtered", "unfiltered", "alternating"])
def test_a_picture_takes_one_white_flash_and_the_lights_never_overlap(layout):
    bench = bench_with(cameras={"layout": layout})
    bench.scene.show(HAND)
    with bench.open() as rig:
        photograph(rig)
    ((on, off),) = flashes(bench, "white_light")
    assert not any(start < off and end > on for start, end in flashes(bench, "ir_light"))


def test_waiting_uses_short_infrared_pulses_and_no_white_light(bench, rig):
    assert not watch_for(rig, bench, 10)
    assert bench.history("white_light") == []
    assert max(end - start for start, end in flashes(bench, "ir_light")) < 0.03


def test_the_sensors_take_under_90_simulated_milliseconds(bench, rig):
    delays = []
    for attempt in range(20):
        watch_for(rig, bench, 0.3)
        arrival = 0.1 + attempt * 0.0089
        later(bench, arrival, lambda: bench.scene.show(HAND))
        arrival += bench.clock.now()
        photograph(rig)
        delays.append(bench.clock.now() - arrival)
        bench.scene.clear()
    assert np.mean(delays) <= 0.09


@pytest.mark.parametrize("daylight", [0, 0.5, 3])
def test_a_calm_view_is_pulsed_every_third_frame_and_a_dim_hand_still_ends_the_calm(bench, rig, daylight):
    bench.scene.daylight = daylight
    watch_for(rig, bench, 2)
    starts = [start for start, _ in flashes(bench, "ir_light")[-12:]]
    assert np.median(np.diff(starts)) == pytest.approx(3 * rig.optics.camera("ir").period, rel=0.01)
    bench.scene.show(HAND, Pose(distance=400))
    assert any(rig.imager.pulse().shows_something for _ in range(2))


def test_rain_does_not_wake_it(bench, rig):
    bench.scene.show(Distraction("rain"))
    assert not watch_for(rig, bench, 1)


@pytest.mark.parametrize("daylight", [0, 1])
@pytest.mark.parametrize("velocity", [(0, 0), (90, 30)])
def test_a_screen_neither_wakes_it_nor_shows(bench, rig, daylight, velocity):
    bench.scene.daylight = daylight
    bench.scene.show(SCREEN, velocity=velocity)
    assert not watch_for(rig, bench, 1)


@pytest.mark.parametrize("delay", np.arange(0, 0.08, 0.01).round(2).tolist())
def test_a_screen_that_comes_on_between_two_frames_is_dark_too(bench, rig, delay):
    watch_for(rig, bench, 1)
    later(bench, delay, lambda: bench.scene.show(SCREEN))
    for _ in range(3):
        assert np.mean(rig.imager.confirmed(rig.imager.pulse()).picture > 30) < 0.002


@pytest.mark.parametrize("board", ["pi5", "pi4"])
def test_daylight_is_subtracted_by_the_boards_own_curve(board):
    palms = []
    for daylight in (0, 2):
        bench = bench_with(board=board, cameras=RIGS["single"])
        bench.scene.daylight = daylight
        bench.scene.show(HAND)
        with bench.open() as rig:
            watch_for(rig, bench, 1)
            pulse = rig.imager.pulse()
        palms.append(exposure.on_palm(pulse.answer, pulse.near))
    assert palms[1] == pytest.approx(palms[0], rel=0.04)


@pytest.mark.parametrize(("board", "light"), [("pi5", 0.41), ("pi4", 0.34)])
def test_level_185_is_the_share_of_light_that_the_tuning_file_gives(board, light):
    with bench_with(board=board).open() as rig:
        assert rig.imager.pulse().lit.tone.to_light(185) == pytest.approx(light, abs=0.01)


@pytest.mark.parametrize("daylight", [0.3, 1, 4])
@pytest.mark.parametrize("velocity", [(0, 0), (80, -40), (-180, 90)])
def test_daylight_is_cancelled_while_the_hand_drifts(bench, rig, daylight, velocity):
    bench.scene.daylight = daylight
    watch_for(rig, bench, 2)
    bench.scene.show(HAND, velocity=velocity)
    pair = photograph(rig)
    hand_area = render(HAND).truth["ir"].mask.mean()
    assert np.mean(pair.ir > 30) == pytest.approx(hand_area, rel=0.15)
    assert recognised(pair)


def test_a_hand_too_fast_to_cancel_daylight_is_asked_to_hold_still(bench, rig):
    bench.scene.daylight = 1
    watch_for(rig, bench, 1)
    bench.scene.show(HAND, velocity=(500, 0))
    bench.clock.sleep(0.06)
    with pytest.raises(Retry) as raised:
        _ = rig.imager.pulse().picture
    assert raised.value.reason is Reason.HOLD_STILL


@pytest.mark.parametrize("name", ["filtered", "usb"])
def test_exposure_follows_a_near_palm_and_returns_to_the_preset(name):
    bench = bench_with(cameras=RIGS[name])
    with bench.open() as rig:
        watch_for(rig, bench, 1)
        bench.scene.show(HAND, Pose(distance=150))
        pair = photograph(rig)
        for image in (pair.ir, pair.visible):
            assert np.mean(image >= 254) < 0.001 and image.max() > 130
        bench.scene.clear()
        watch_for(rig, bench, 1.5)
        assert [rig.optics.unlit(band).dose for band in ("ir", "visible")] == pytest.approx([1, 1], abs=0.1)


@pytest.mark.parametrize("name", ["filtered", "alternating"])
@pytest.mark.parametrize("leds", [(0.1, 0.1), (4, 4), (1, 0.08), (0.5, 4)])
def test_exposure_follows_dim_bright_and_unequal_leds(name, leds):
    bench = bench_with(cameras=RIGS[name])
    bench.scene.leds.update(zip(("ir", "visible"), leds, strict=True))
    bench.scene.show(HAND)
    with bench.open() as rig:
        pair = photograph(rig)
    assert all(60 < image.max() < 254 for image in (pair.ir, pair.visible))
    assert recognised(pair)


def test_exposure_is_ready_when_an_approaching_hand_comes_to_rest(bench, rig):
    watch_for(rig, bench, 1)
    bench.scene.approach(HAND, Pose(distance=140), seconds=0.5)
    watch_for(rig, bench, 0.45)
    assert rig.imager.photograph()


@pytest.mark.parametrize("name", ["filtered", "unfiltered", "alternating"])
@pytest.mark.parametrize("delay", [0, 0.007, 0.014])
def test_dimmed_leds_give_an_even_picture_of_a_near_palm_before_the_exposure_changes(name, delay):
    bench = bench_with(cameras=RIGS[name])
    with bench.open() as rig:
        watch_for(rig, bench, 1 + 300 * delay)
        bench.scene.show(HAND, Pose(distance=140))
        assert rig.imager.photograph() is None
        early = rig.imager.photograph()
        assert len(flashes(bench, "white_light")) > 5
        watch_for(rig, bench, 0.5)
        settled = photograph(rig)
    for one, other in ((early.ir, settled.ir), (early.visible, settled.visible)):
        rows = [image.reshape(len(image), -1)[200:400].mean(axis=1) for image in (one, other)]
        assert 130 < one.max() < 254 and np.ptp(rows[0] / rows[1]) < 0.04
    assert recognised(early)


def test_a_frame_is_not_used_if_its_blinks_came_late(bench, rig, monkeypatch):
    watch_for(rig, bench, 1)
    delays, on_time = itertools.cycle([0, 0, 0, 0.0003]), bench.clock.await_moment
    monkeypatch.setattr(bench.clock, "await_moment", lambda moment: on_time(moment + next(delays)))
    bench.scene.show(HAND, Pose(distance=140))
    assert rig.imager.photograph() is None
    assert rig.imager.pulse().lit.led_share == 1
    assert recognised(photograph(rig))


def test_a_usb_cameras_focus_and_white_balance_are_fixed():
    bench = bench_with(cameras=RIGS["usb"])
    with bench.open() as rig:
        rig.imager.pulse()
    node = bench.sensors["visible"].node
    assert (node.values[AUTO_FOCUS], node.values[AUTO_WHITE_BALANCE]) == (0, 0)
    assert node.lens == pytest.approx(5, abs=0.2)


def test_an_exposure_request_that_was_lost_is_sent_again(bench, rig):
    bench.scene.show(HAND, Pose(distance=150))
    photograph(rig)
    bench.scene.show_frames(None)  # the fake takes no controls while it shows a still
    watch_for(rig, bench, 0.6)
    assert rig.optics.unlit("ir").dose < 0.5
    bench.scene.clear()
    watch_for(rig, bench, 1)
    assert rig.optics.unlit("ir").dose == pytest.approx(1, abs=0.1)
