"""Start-up time, memory, idle CPU and idle writes of the real daemon process, on the mock rig.

Idle CPU leaves out the mock's rendering of frames. Exits 1 if a figure misses its target.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.mock_service import Service
from support.simulated import enrol_crowd


def time_to_ready(door, began):
    if not door.hears("READY=1"):
        sys.exit(door.errors())
    return time.monotonic() - began


def usage(door):
    door.order("usage")
    return json.loads(door.next_line())


def measure(scratch, idle_seconds):
    """Each figure's name, value and target."""
    data, cache = scratch / "data", scratch / "cache"
    environment = {"PALMLOCK_DATA": str(data), "NUMBA_CACHE_DIR": str(cache), "WATCHDOG_USEC": "10000000"}

    def start():
        began = time.monotonic()
        with Service(**environment) as door:
            return time_to_ready(door, began)

    def changes():
        return {(file, file.stat().st_mtime_ns) for file in scratch.rglob("*")}

    yield "Start to READY, cold cache, s", start(), 45
    yield "Start to READY, warm cache, s", sorted(start() for _ in range(5))[2], 3
    with Service(**environment) as door:
        time_to_ready(door, 0)
        door.hears("nothing", within=3)
        files, before, began = changes(), usage(door), time.monotonic()
        door.hears("nothing", within=idle_seconds)
        after, elapsed = usage(door), time.monotonic() - began
        status = dict(
            line.split(":") for line in Path(f"/proc/{door.process.pid}/status").read_text().splitlines()
        )
        yield "Idle, % of a core", 100 * (after["cpu"] - before["cpu"]) / elapsed, 2
        yield "Idle, bytes written", after["written"] - before["written"], 0
        yield "Idle, files changed", len(changes() - files), 0
        yield "Peak memory, MB", int(status["VmHWM"].split()[0]) * 1024 / 1e6, 350
    for index in cache.rglob("*.nbi"):
        index.write_bytes(b"")
    yield "Start to READY, damaged cache, s", start(), 45


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hands", type=int, default=1000)
    parser.add_argument("--idle-seconds", type=float, default=30)
    options = parser.parse_args()
    os.environ.pop("PALMLOCK_SETTINGS", None)
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        enrol_crowd(Path(scratch, "data"), options.hands)
        print(f"| Daemon with {options.hands} hands | Measured | Target |\n|---|---|---|")
        for name, value, target in measure(Path(scratch), options.idle_seconds):
            missed |= value > target
            print(f"| {name} | {value:.3g} | {target} |", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
