import json

import pytest
from click.testing import CliRunner

from palmlock.commissioning.doctor import Doctor
from palmlock.commissioning.machine import Machine
from palmlock.commissioning.timing import frame_timing
from palmlock.fronts.cli import commission
from support.bench import HAND, bench_with


def test_frame_timing_and_light_levels_are_measured():
    bench = bench_with()
    bench.scene.show(HAND)
    with bench.open() as rig:
        doctor = Doctor(rig, bench.settings, bench.clock, lambda request: None, wait=2)
        list(doctor.check())
        timing = frame_timing(rig.optics, "ir", bench.clock)
        period = 1000 * rig.optics.camera("ir").period
    assert list(timing["between_frames_ms"].values()) == pytest.approx([period] * 3, abs=0.2)
    assert period < timing["request_to_lit_frame_ms"]["p50"] < 5 * period
    assert doctor.levels.keys() == {"ir", "visible"} and 100 < doctor.levels["ir"]["palm_level"] < 220


def test_the_report_has_versions_checks_and_speed_and_nothing_private(tmp_path, monkeypatch):
    monkeypatch.setattr(Machine, "model", None)
    monkeypatch.setattr(commission, "BENCH_SIZE", (2, 2))
    settings, file = tmp_path / "private-name.toml", tmp_path / "report.json"
    settings.write_text('[mqtt]\nhost = "private-host"\nusername = "private-user"\n[pins]\nrelay = 18\n')
    CliRunner().invoke(commission.doctor, ["--config", str(settings), "--report", str(file)])
    report = json.loads(file.read_text())
    assert report["settings"]["pins"]["relay"] == 18 and report["versions"]["numba"]
    assert report["bench"]["owners_admitted"] == 2 and "board" in {each["check"] for each in report["doctor"]}
    assert "private" not in file.read_text() and tmp_path.name not in file.read_text()
