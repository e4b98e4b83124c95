import json
import tomllib
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

import handid
from handid.locate.register.offset import CameraOffset
from handid.synthetic import render
from palmlock.commissioning import saving
from palmlock.commissioning.calibrate import Calibration
from palmlock.commissioning.measuring import edge_blur
from palmlock.errors import UserError
from palmlock.fronts.cli import commission
from palmlock.settings.loading import load_settings
from support.bench import HAND, RIGS, bench_with, first_fault, later, photograph, recognised, technician

REFERENCE = Path(__file__).parents[3] / "config/pi5-filtered.toml"


def measure(bench):
    with bench.open() as rig:
        return Calibration(rig, bench.settings, bench.clock, technician(bench), 5).measure()


def test_the_command_finds_and_saves_what_the_rig_needs(tmp_path, monkeypatch):
    bench = bench_with()
    bench.sensors["ir"].sharp_at, bench.sensors["visible"].sharp_at = 7.5, 3.6
    bench.scene.leds.update(ir=1 / 3, visible=4)
    monkeypatch.setattr("palmlock.clock.SystemClock", lambda: bench.clock)
    monkeypatch.setattr(commission, "_own_rig", lambda settings, clock: bench.open(settings))
    monkeypatch.setattr(commission, "_ask", technician(bench))
    path = tmp_path / "settings.toml"
    path.write_text(REFERENCE.read_text())

    result = CliRunner().invoke(
        commission.calibrate, ["--config", str(path), "--json"], catch_exceptions=False
    )

    settings = load_settings(path)
    cameras = settings.cameras
    assert json.loads(result.stdout)["cameras"]["ir"]["focus"] == cameras.ir.focus
    assert (cameras.ir.focus, cameras.visible.focus) == pytest.approx((7.5, 3.6), abs=0.4)
    assert cameras.ir.glow == pytest.approx(6, abs=1.5)
    offset = CameraOffset(*cameras.offset)
    assert (offset.scale, offset.rotation) == pytest.approx((1, 0), abs=0.5) and offset.parallax_y < -0.1
    assert bench.history("relay") == []
    bench.scene.show(HAND)
    with bench.open(settings) as rig:
        pair = photograph(rig)
        assert [camera.dose for camera in rig.optics.cameras.values()] == [1, 1]
    assert recognised(pair) and handid.extract(pair.ir, pair.visible, offset=offset).bands == {
        "ir",
        "visible",
    }


def test_a_rig_is_asked_only_for_what_it_has():
    for name in ("single", "alternating"):
        assert set(measure(bench_with(cameras=RIGS[name]))) == {"ir"}
    assert set(measure(bench_with(cameras=RIGS["usb"]))["visible"]) == {"exposure_us", "gain", "focus"}


@pytest.mark.parametrize(
    ("fault", "band", "message"),
    [
        ("unlit", "ir", "no hand was seen"),
        ("unlit", "visible", "white LEDs"),
        ("missing", "ir", "is missing"),
    ],
)
def test_a_fault_stops_it_with_the_cause(fault, band, message):
    bench = bench_with()
    bench.inject(fault, band)
    with pytest.raises(UserError, match=message):
        measure(bench)


@pytest.mark.parametrize("board", ["pi5", "pi4"])
@pytest.mark.parametrize("leds", [1 / 30, 1 / 6, 4, 20])
def test_exposure_is_found_however_far_off_the_preset_is(leds, board, tmp_path):
    bench = bench_with(board=board, cameras=RIGS["alternating"])
    bench.scene.leds.update(ir=leds, visible=leds)
    saving.save(tmp_path / "settings.toml", {"cameras": {**RIGS["alternating"], **measure(bench)}})
    with bench.open(load_settings(tmp_path / "settings.toml")) as rig:
        assert first_fault(rig, bench, 3) is None
        bench.scene.show(HAND)
        assert recognised(photograph(rig, pulses=3))
        assert rig.optics.camera("ir").dose == pytest.approx(1, abs=0.1)


def test_daylight_during_calibration_does_not_shorten_the_preset():
    doses = []
    for daylight in (0, 2):
        bench = bench_with(cameras=RIGS["single"])
        bench.scene.daylight = daylight
        found = measure(bench)["ir"]
        doses.append(found["exposure_us"] * found["gain"])
    assert doses[1] == pytest.approx(doses[0], rel=0.1)


def test_an_upside_down_visible_camera_is_measured():
    bench = bench_with()
    bench.sensors["visible"].upside_down = True
    found = measure(bench)
    assert abs(found["offset"][1]) == pytest.approx(180, abs=1)
    assert found["visible"]["gain"] == pytest.approx(bench.settings.cameras.visible.gain, rel=0.2)


def test_a_hand_that_leaves_early_stops_it():
    bench = bench_with()
    later(bench, 4, bench.scene.clear)
    with pytest.raises(UserError, match="left too early"):
        measure(bench)


@pytest.mark.parametrize("sigma", [2, 3, 5])
@pytest.mark.parametrize("contrast", [0.3, 1])
def test_blur_is_measured_whatever_the_contrast(sigma, contrast):
    image = cv2.convertScaleAbs(cv2.GaussianBlur(render(HAND).ir, (0, 0), sigma), alpha=contrast)
    assert edge_blur(image, np.ones((30, 40), bool)) == pytest.approx(sigma, rel=0.25)


@pytest.mark.parametrize(
    "text",
    [
        None,
        REFERENCE.read_text(),
        "\ufeff# mine\r\n[cameras.ir]\r\nfocus = 1 # by imager\r\n"
        "[door]\r\nunlock_seconds = 3\r\n[cameras.visible]\r\n",
        "cameras = { ir = { gain = 3 } }\n",
        "cameras.ir.gain = 3\n[door]\nunlock_seconds = 3\n",
    ],
    ids=["absent", "shipped", "windows", "inline", "dotted"],
)
def test_saving_keeps_everything_else(tmp_path, text):
    path = tmp_path / "new/settings.toml"
    if text:
        path.parent.mkdir()
        path.write_bytes(text.encode())
        path.chmod(0o640)
    expected = tomllib.loads((text or "").lstrip("\ufeff"))
    cameras = expected.setdefault("cameras", {})
    cameras["offset"] = [1, 0, 0, 0, 0, -0.3]
    cameras.setdefault("ir", {})["focus"] = 6.5
    cameras.setdefault("visible", {})["gain"] = 1.5

    saving.save(
        path, {"cameras": {"ir": {"focus": 6.5}, "visible": {"gain": 1.5}, "offset": cameras["offset"]}}
    )

    assert tomllib.loads(path.read_text()) == expected
    assert path.read_text().count("#") == (text or "").count("#")
    assert path.stat().st_mode & 0o777 == (0o640 if text else 0o644)


def test_values_that_would_not_load_are_not_saved(tmp_path):
    path = tmp_path / "settings.toml"
    with pytest.raises(UserError, match="gain"):
        saving.save(path, {"cameras": {"ir": {"gain": 99}}})
    assert not path.exists()
