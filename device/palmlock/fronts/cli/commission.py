"""Commands for the person who fits the door."""

from __future__ import annotations

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from palmlock.errors import UserError
from palmlock.fronts.cli.common import emit, report, say, settings_of
from palmlock.fronts.cli.options import PATH, Seconds, config_and_json, flag
from palmlock.settings import places

if TYPE_CHECKING:
    from palmlock.clock import Clock
    from palmlock.commissioning.finding import Finding
    from palmlock.hardware.rig import Rig
    from palmlock.settings.model import Settings

BENCH_SIZE = 100, 50  # hands and rounds, for the report


@click.command()
@flag("--relay", help="Also release the lock once.")
@click.option("--wait", type=Seconds(0, 600), default=30, help="Time for each request; 0 asks for nothing.")
@click.option(
    "--report", "report_file", type=PATH, metavar="FILE", help="Also write a report to send to the project."
)
@config_and_json
def doctor(relay: bool, wait: float, report_file: Path | None, config: Path | None, as_json: bool) -> None:
    """Check the settings, the Pi, the cameras, lights and inputs. Exits 1 if anything fails."""
    findings, cameras = [], dict[str, object]()
    for finding in _examine(config, wait, relay, cameras if report_file else None):
        findings.append(finding)
        if not as_json:
            say(f"{finding.status:8} {finding.check:18} {finding.detail}")
            if finding.remedy:
                say(f"{'':27} -> {finding.remedy}")
    failed = [finding.check for finding in findings if finding.status == "failed"]
    if report_file:
        _write_report(report_file, None if "settings" in failed else settings_of(config), findings, cameras)
    if as_json:
        emit({"ok": not failed, "checks": [asdict(finding) for finding in findings]})
    else:
        say(f"Failed: {', '.join(failed)}." if failed else "Nothing failed.")
    sys.exit(2 if "settings" in failed else 1 if failed else 0)


@click.command()
@click.option("--wait", type=Seconds(1, 600), default=30, help="Time for each request.")
@config_and_json
def calibrate(wait: float, config: Path | None, as_json: bool) -> None:
    """Measure exposure, focus and the offset between the cameras, and save them in the settings."""
    from palmlock.clock import SystemClock
    from palmlock.commissioning import saving
    from palmlock.commissioning.calibrate import Calibration

    settings, clock = settings_of(config), SystemClock()
    path = (config or places.settings_file() or places.data_folder() / "settings.toml").absolute()
    if path.parent == places.SYSTEM_DATA:
        path = places.SYSTEM_SETTINGS
    saving.check_writable(path)
    with _own_rig(settings, clock) as rig:
        cameras = Calibration(rig, settings, clock, _ask, wait).measure()
    saving.save(path, {"cameras": cameras})
    lines = [
        f"{name}: {', '.join(f'{key} {value}' for key, value in found.items())}"
        for name, found in cameras.items()
        if isinstance(found, dict)
    ]
    if "offset" in cameras:
        lines.append(f"offset: {cameras['offset']}")
    report(as_json, {"file": str(path), "cameras": cameras}, *lines, f"Saved in {path}.")


def _examine(
    config: Path | None, wait: float, fire_relay: bool, cameras: dict[str, object] | None
) -> Iterator[Finding]:
    """`cameras`, if given, gets each band's frame timing and light levels."""
    from palmlock.clock import SystemClock
    from palmlock.commissioning.doctor import Doctor
    from palmlock.commissioning.finding import Finding
    from palmlock.commissioning.landmark_model import check_landmark_model
    from palmlock.commissioning.machine import Machine
    from palmlock.commissioning.timing import frame_timing
    from palmlock.hardware.faults import CameraFault

    clock, machine, settings = SystemClock(), Machine(), None
    try:
        settings = settings_of(config)
        yield Finding(
            "settings", "ok", str(config or places.settings_file() or "No file: the defaults apply.")
        )
    except UserError as error:
        yield Finding(
            "settings", "failed", str(error), "Correct the file; docs/reference/settings.md lists every key."
        )
    yield from machine.check(settings, clock, places.data_folder())
    yield check_landmark_model()
    if settings and machine.model:
        try:
            with _own_rig(settings, clock) as rig:
                checks = Doctor(rig, settings, clock, _ask, wait)
                yield from checks.check(fire_relay=fire_relay)
                if cameras is not None:
                    for band in settings.cameras.bands:
                        with suppress(CameraFault):  # The checks have named it.
                            cameras[band] = {
                                **frame_timing(rig.optics, band, clock),
                                **checks.levels.get(band, {}),
                            }
        except UserError as error:
            yield Finding("pins", "failed", str(error))


def _write_report(
    file: Path, settings: Settings | None, findings: list[Finding], cameras: dict[str, object]
) -> None:
    from palmlock.commissioning.builders_report import builders_report
    from palmlock.simulation.benchmark import measure

    _ask("Timing the matcher for the report, which takes a minute.")
    bench = measure(settings.recognition.method if settings else "default", *BENCH_SIZE)
    file.write_text(builders_report(settings, findings, cameras, bench))
    _ask(f"The report is in {file}. It holds no pictures and no names.")


@contextmanager
def _own_rig(settings: Settings, clock: Clock) -> Iterator[Rig]:
    from palmlock.fronts.control.client import running_door
    from palmlock.hardware.rig import open_rig

    if running_door(places.data_folder()):
        raise UserError(
            "the running door holds the cameras and pins: first run `sudo systemctl stop palmlock`"
        )
    # Without a handler these end the process at once, and would leave a light or the relay on.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with open_rig(settings, clock) as rig:
        yield rig


def _ask(request: str) -> None:
    print(f">>> {request}", file=sys.stderr, flush=True)
