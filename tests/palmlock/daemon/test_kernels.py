"""The cache heals itself. One small kernel stands in for the pipeline's, which take long to compile."""

import os
import subprocess
import sys

import pytest

import handid
from palmlock.daemon import kernels

PROGRAM = """
import os, handid
from numba import njit
from palmlock.daemon.kernels import warm_up_service

@njit(cache=True)
def double(x):
    return 2 * x

handid.warm_up = lambda method: os._exit(1) if "CRASH" in os.environ else double(21)
warm_up_service("default")
print(double(21), "cached" if double.stats.cache_hits else "compiled")
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)

    def start(**environment):
        environment |= {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, tmp_path / "program.py"]
        return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True).stdout

    assert start() == "42 compiled\n"
    return start


def test_damaged_files_are_compiled_again(start, tmp_path):
    for pattern, damage in (("*.nbi", lambda data: b""), ("*.nbc", lambda data: data[: len(data) // 2])):
        (file,) = tmp_path.rglob(pattern)
        file.write_bytes(damage(file.read_bytes()))
        assert start() == "42 compiled\n"
    assert start() == "42 cached\n"


def test_a_start_that_died_while_loading_makes_the_next_one_compile(start):
    assert start(CRASH="1") == ""
    assert start() == "42 compiled\n"


def test_other_errors_leave_the_cache_alone(monkeypatch):
    monkeypatch.setattr(handid, "warm_up", lambda method: 1 / 0)
    monkeypatch.setattr(kernels, "_empty", lambda folders: pytest.fail("emptied"))
    with pytest.raises(ZeroDivisionError):
        kernels.warm_up("default")
