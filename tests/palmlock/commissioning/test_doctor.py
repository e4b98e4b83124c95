import json
import os
import pwd

import pytest
from click.testing import CliRunner

from palmlock.commissioning.boot import boot_lines
from palmlock.commissioning.doctor import Doctor
from palmlock.commissioning.machine import Machine
from palmlock.fronts.cli.main import app
from palmlock.settings.loading import parse_settings
from palmlock.settings.model import Settings
from palmlock.simulation.mocks.clock import VirtualClock
from support.bench import EVERY_INPUT, HAND, RIGS, bench_with, flashes, later


def examine(bench, settings=None, *, wait=5, skips=(), fire_relay=False):
    """The findings, with a technician who does what is asked, but for requests with a word in `skips`."""

    def technician(request):
        if any(word in request for word in skips):
            return
        if "open palm" in request:
            later(bench, 1, lambda: bench.scene.show(HAND))
        elif "hand away" in request:
            bench.scene.clear()
        for name in ("enrol", "exit", "door", "tamper"):
            if f"the {name}" in request:
                later(bench, 1, lambda name=name: bench.set_input(name, True))
                later(bench, 2, lambda name=name: bench.set_input(name, False))

    settings = settings or bench.settings
    with bench.open(settings) as rig:
        return list(Doctor(rig, settings, bench.clock, technician, wait).check(fire_relay=fire_relay))


def troubles(findings):
    bad = [finding for finding in findings if finding.status in ("failed", "warning")]
    assert all(finding.remedy for finding in bad)
    return {finding.check: finding.status for finding in bad}


@pytest.mark.parametrize("name", RIGS)
def test_a_sound_rig_passes_and_its_relay_is_left_alone(name):
    bench = bench_with(cameras=RIGS[name], pins=EVERY_INPUT)
    findings = examine(bench)
    assert troubles(findings) == {}
    assert {"infrared light", "infrared focus", "exit button", "tamper switch"} < {f.check for f in findings}
    assert bench.history("relay") == [] and len(flashes(bench, "buzzer")) == 3


def test_the_relay_fires_once_when_asked():
    bench = bench_with()
    examine(bench, wait=0, fire_relay=True)
    ((on, off),) = flashes(bench, "relay")
    assert off - on == pytest.approx(2)


@pytest.mark.parametrize(
    ("fault", "band", "check", "word"),
    [
        ("missing", "ir", "infrared camera", "missing"),
        ("missing", "visible", "visible camera", "missing"),
        ("stalled", "visible", "visible camera", "frozen"),
        ("frozen", "ir", "infrared camera", "frozen"),
        ("hung", "ir", "infrared camera", "frozen"),
        ("swapped", "ir", "infrared camera", "swapped"),
        ("unlit", "ir", "infrared light", "unlit"),
        ("unlit", "visible", "white light", "unlit"),
    ],
)
def test_each_camera_fault_is_named(fault, band, check, word):
    bench = bench_with()
    bench.inject(fault, band)
    findings = examine(bench)
    bench.repair()
    assert troubles(findings) == {check: "failed"}
    assert word in next(finding.detail for finding in findings if finding.status == "failed")


def test_poor_focus_and_exposure_are_found():
    bench = bench_with()
    bench.sensors["ir"].sharp_at = 10
    bench.scene.leds["visible"] = 1 / 4
    assert troubles(examine(bench)) == {"infrared focus": "failed", "visible exposure": "warning"}


@pytest.mark.parametrize("leds", [1 / 30, 4])
def test_a_hand_is_found_however_far_off_the_preset_is(leds):
    bench = bench_with()
    bench.scene.leds.update(ir=leds, visible=leds)
    findings = examine(bench)
    assert troubles(findings) == {"infrared exposure": "warning", "visible exposure": "warning"}
    assert all("calibrate" in finding.remedy for finding in findings if finding.status == "warning")


def test_unequal_leds_on_one_camera_are_found():
    bench = bench_with(cameras=RIGS["alternating"])
    bench.scene.leds["visible"] = 0.1
    assert troubles(examine(bench)) == {"visible exposure": "warning"}


@pytest.mark.parametrize(
    ("offset", "found"), [(None, {"alignment": "failed"}), ((1, -179.9, 0, 0, 0, 0.4), {})]
)
def test_an_upside_down_visible_camera_must_be_calibrated(offset, found):
    bench = bench_with(cameras={"offset": offset})
    bench.sensors["visible"].upside_down = True
    assert troubles(examine(bench)) == found


def test_a_webcam_that_cannot_be_fixed_is_named():
    bench = bench_with(cameras=RIGS["usb"])
    bench.sensors["visible"].node.permitted = False
    findings = examine(bench)
    assert troubles(findings)["visible camera"] == "warning"
    assert "focus and white balance may drift" in findings[1].detail


def test_a_missing_filter_is_found():
    bench = bench_with(cameras={"layout": "unfiltered"})
    assert troubles(examine(bench, Settings())) == {"filter": "failed"}


def test_dead_and_jammed_inputs_are_found():
    bench = bench_with(pins=EVERY_INPUT)
    bench.set_input("exit", True)
    assert troubles(examine(bench, skips=["the door"])) == {"exit button": "failed", "door contact": "failed"}


def test_with_no_hand_the_lights_are_not_passed():
    assert troubles(examine(bench_with(), skips=["open palm"])) == {"lights": "warning"}


@pytest.fixture
def pi(tmp_path, monkeypatch):
    """A sound installation, as seen by a service account that owns none of these files."""
    account = pwd.struct_passwd(("palmlock", "", os.getuid() + 1, os.getgid(), "", "", ""))
    monkeypatch.setattr(pwd, "getpwnam", lambda name: account)
    files = {
        "proc/device-tree/model": ("Raspberry Pi 5 Model B Rev 1.0\0", 0o444),
        "proc/mounts": ("/dev/mmcblk0p2 / ext4 rw 0 0\n", 0o644),
        "dev/gpiochip0": ("", 0o660),
        "dev/dma_heap/linux,cma": ("", 0o660),
        "usr/bin/vcgencmd": ("#!/bin/sh\necho throttled=0x0\n", 0o755),
        "boot/firmware/config.txt": ("[all]\r\ninclude palmlock.txt\r\n", 0o644),
        "boot/firmware/palmlock.txt": ("\n".join(boot_lines(Settings().pins)), 0o644),
        "sys/module/pinctrl_rp1/parameters/persist_gpio_outputs": ("N\n", 0o644),
        "sys/module/pinctrl_bcm2835/parameters/persist_gpio_outputs": ("Y\n", 0o644),
        "dev/watchdog0": ("", 0o600),
        "usr/bin/systemctl": ("#!/bin/sh\necho 15s\n", 0o755),
        "sys/class/watchdog/watchdog0/state": ("", 0o644),
        "sys/class/rtc/rtc0/battery_voltage": ("2900000\n", 0o644),
        "etc/palmlock/key": ("", 0o600),
        "etc/systemd/system/palmlock.service": ("", 0o644),
    }
    for name, (text, mode) in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(mode)
    (tmp_path / "etc/systemd/system/multi-user.target.wants").mkdir()
    (tmp_path / "etc/systemd/system/multi-user.target.wants/palmlock.service").symlink_to(
        "../palmlock.service"
    )
    (tmp_path / "state").mkdir()
    (tmp_path / "state").chmod(0o770)
    return tmp_path


def machine_troubles(pi, synchronised=True, **tables):
    clock = VirtualClock(synchronised=synchronised)
    return troubles(list(Machine(pi).check(parse_settings(tables), clock, pi / "state")))


def test_a_sound_pi_passes(pi):
    assert machine_troubles(pi) == {}


@pytest.mark.parametrize(
    ("file", "change", "expected"),
    [
        ("dev/gpiochip0", 0o600, {"permissions": "failed"}),
        ("dev/dma_heap/linux,cma", None, {"permissions": "failed"}),
        ("state", 0o700, {"data": "failed"}),
        ("etc/palmlock/key", 0o644, {"data": "failed"}),
        ("proc/mounts", "overlayroot / overlay rw 0 0", {"data": "failed"}),
        ("usr/bin/vcgencmd", "#!/bin/sh\necho throttled=0x50005", {"power": "failed"}),
        ("usr/bin/vcgencmd", "#!/bin/sh\necho throttled=0x50000", {"power": "warning"}),
        ("boot/firmware/config.txt", "#include palmlock.txt", {"boot settings": "failed"}),
        ("sys/module/pinctrl_rp1/parameters/persist_gpio_outputs", "Y", {"boot settings": "failed"}),
        ("etc/systemd/system/palmlock.service", None, {"service": "failed"}),
        ("etc/systemd/system/multi-user.target.wants/palmlock.service", None, {"service": "failed"}),
        ("dev/watchdog0", None, {"watchdog": "failed"}),
        ("usr/bin/systemctl", "#!/bin/sh\necho 0", {"watchdog": "failed"}),
        ("sys/class/watchdog/watchdog0/state", "inactive\n", {"watchdog": "failed"}),
        ("sys/class/rtc/rtc0/battery_voltage", "2300000\n", {"clock": "warning"}),
        ("proc/device-tree/model", None, {"board": "failed"}),
    ],
)
def test_each_fault_of_the_pi_is_found(pi, file, change, expected):
    if change is None:
        (pi / file).unlink()
    elif isinstance(change, int):
        (pi / file).chmod(change)
    else:
        (pi / file).write_text(change)
    assert machine_troubles(pi) == expected


def test_settings_that_were_not_applied_and_an_unknown_time_are_found(pi):
    found = machine_troubles(pi, synchronised=False, pins={"relay": 18}, console={"enabled": True})
    assert found == {"clock": "warning", "boot settings": "failed", "service": "failed"}


@pytest.fixture
def not_a_pi(monkeypatch):
    monkeypatch.setattr(Machine, "model", None)


def test_on_another_machine_it_says_what_works_there(not_a_pi):
    result = CliRunner().invoke(app, ["doctor", "--json"])
    report = json.loads(result.stdout)
    board = next(check for check in report["checks"] if check["check"] == "board")
    assert (result.exit_code, report["ok"]) == (1, False)
    assert "palmlock demo" in board["remedy"]


def test_bad_settings_are_named_and_exit_2(not_a_pi, tmp_path):
    (tmp_path / "bad.toml").write_text("[pins]\nbuzzer = 17\n")
    result = CliRunner().invoke(app, ["doctor", "--config", str(tmp_path / "bad.toml")])
    assert result.exit_code == 2 and "GPIO 17 is used twice" in result.stdout
