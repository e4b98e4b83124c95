"""The unit and the scripts, as far as they can be checked without root. `make install-test` runs them."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from needs import need
from palmlock.commissioning.boot import unit_additions
from palmlock.errors import UserError
from palmlock.settings.loading import parse_settings

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def run(*command):
    need(shutil.which(command[0]), f"{command[0]} is not installed")
    return subprocess.run(command, capture_output=True, text=True, cwd=ROOT)


@pytest.fixture(params=["alone", "with network"])
def unit(request, tmp_path):
    """A copy whose programs exist on this machine."""
    path = tmp_path / "palmlock.service"
    for original in DEPLOY.glob("palmlock*"):
        text = original.read_text().replace(
            "/opt/palmlock/current/venv/bin", str(Path(sys.executable).parent)
        )
        (tmp_path / original.name).write_text(text)
    if request.param == "with network":
        (tmp_path / "palmlock.service.d").mkdir()
        shutil.copy(DEPLOY / "network.conf", tmp_path / "palmlock.service.d")
    return path


def test_systemd_accepts_the_unit_and_would_not_accept_a_misspelling(unit):
    result = run("systemd-analyze", "verify", "--recursive-errors=no", unit)
    assert result.returncode == 0, result.stderr
    unit.write_text(unit.read_text().replace("WatchdogSec", "WatchdogSeconds"))
    assert run("systemd-analyze", "verify", "--recursive-errors=no", unit).returncode != 0


def test_its_exposure_is_at_most_2_5_and_only_the_drop_in_allows_ip(unit):
    result = run("systemd-analyze", "security", "--offline=true", "--threshold=25", unit)
    assert result.returncode == 0, result.stdout + result.stderr
    assert ("may allocate Internet sockets" in result.stdout) == unit.with_suffix(".service.d").exists()


@pytest.mark.parametrize("device", ["/dev/serial/by-id/usb-RS485-if00-port0", "/dev/ttyAMA0"])
def test_a_serial_port_and_a_backup_folder_are_added_only_on_demand_and_within_the_same_exposure(
    unit, device
):
    assert not unit_additions(parse_settings({"osdp": {"device": device}})) and "tty" not in unit.read_text()
    backup = {"folder": '/media/a "100%" \\ stick', "passphrase_file": "/etc/palmlock/passphrase"}
    lines = unit_additions(
        parse_settings({"osdp": {"connected_to": "reader", "device": device}, "backup": backup})
    )
    unit.with_suffix(".service.d").mkdir(exist_ok=True)
    (unit.with_suffix(".service.d") / "settings.conf").write_text("\n".join(lines))
    result = run("env", "SYSTEMD_LOG_LEVEL=debug", "systemd-analyze", "verify", "--recursive-errors=no", unit)
    assert result.returncode == 0 and f"ReadWritePaths: -{backup['folder']}" in result.stdout, result.stdout
    result = run("systemd-analyze", "security", "--offline=true", "--threshold=25", unit)
    assert result.returncode == 0 and "tty" in result.stdout, result.stdout


def test_a_backup_folder_that_the_service_cannot_see_is_refused():
    with pytest.raises(UserError, match="under /home"):
        unit_additions(
            parse_settings({"backup": {"folder": "/home/pi/backups", "passphrase_file": "/etc/p"}})
        )


@pytest.mark.parametrize("unit", ["alone"], indirect=True)
def test_the_service_that_sets_the_clock_is_as_confined(unit):
    setter = unit.with_name("palmlock-clock@.service")
    result = run(
        "systemd-analyze", "verify", "--recursive-errors=no", setter, unit.with_name("palmlock-clock.socket")
    )
    assert result.returncode == 0, result.stderr
    result = run("systemd-analyze", "security", "--offline=true", "--threshold=25", setter)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_scripts_pass_shellcheck():
    scripts = [*DEPLOY.glob("*.sh"), *(ROOT / "tests/platforms").glob("*.sh")]
    result = run("shellcheck", "--external-sources", "--check-sourced", *scripts)
    assert result.returncode == 0, result.stdout


def test_every_dependency_but_numpy_is_pinned():
    def names(lines):
        return {match[0].lower() for line in lines if (match := re.match(r"[\w.-]+", line))}

    wanted = names(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    assert wanted - names((DEPLOY / "constraints.txt").read_text().splitlines()) == {"numpy"}


@pytest.mark.parametrize(
    ("option", "message"), [("--purge", "goes with --uninstall"), ("--force", "unknown option")]
)
def test_the_installer_stops_at_a_bad_option(option, message):
    result = run("bash", DEPLOY / "install.sh", option)
    assert result.returncode == 1 and message in result.stderr
