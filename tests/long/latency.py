"""Hand in place to relay, on each simulated rig.

The mock sensor and lights keep their own timing, and the virtual clock charges four times the CPU time
that recognition takes here: an estimate of a Pi 5. Hands arrive at random moments, so the mean holds the
mean wait for the next infrared pulse. Exits 1 if a case misses its target.
"""

import argparse
import random
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from msgspec import structs

from handid.synthetic import Spoof
from palmlock.settings.loading import load_settings
from palmlock.simulation.door import POSES, Simulation
from palmlock.simulation.mocks.clock import VirtualClock
from palmlock.simulation.mocks.host import SimulatedHost
from support.simulated import RESIDENT, enrol, enrol_crowd

CONFIG = Path(__file__).parents[2] / "config"
PI_5, PI_4 = 4, 10
CROSSING = 0.0002  # to the camera process or back, on a Pi 5: an estimate


class Case(NamedTuple):
    name: str
    config: str = "pi5-filtered.toml"
    factor: int = PI_5
    distance: float | None = None  # in mm, if it is not the usual one
    daylight: float = 0.0
    approach: float = 0.0  # seconds that the hand takes to come from 45 cm; with 0 it appears in place
    target: float = np.inf  # ms


CASES = [
    Case("Pi 5, filtered", target=110),
    Case("the same, hand so near that the exposure is corrected", distance=150, target=180),
    Case("that hand, coming to rest there in half a second", distance=150, approach=0.5),
    Case("in daylight half as bright as the LEDs", daylight=0.5, target=150),
    Case("Pi 5, unfiltered", "pi5-unfiltered.toml"),
    Case("Pi 5, one camera", "one-camera.toml"),
    Case("Pi 4 with a USB camera, at 10 times the compute", "pi4-usb.toml", PI_4),
]


def delays(folder, case, count):
    """The mock has no motion blur, so a hand that approaches shows a blank palm until it is at rest."""
    settings = load_settings(CONFIG / case.config)
    settings = structs.replace(settings, door=structs.replace(settings.door, unlock_seconds=0.5))
    enrol(folder, {"Resident A": RESIDENT})
    chance, found = random.Random(0), []
    SimulatedHost.crossing = CROSSING * case.factor / PI_5
    with Simulation(folder, settings, clock=VirtualClock(compute_factor=case.factor)) as door:
        door.bench.scene.daylight = case.daylight
        for number in range(count + 1):
            door.advance(1.5 + chance.random())
            pose = POSES[number % len(POSES)]
            pose = replace(pose, distance=case.distance or pose.distance)
            in_place, before = door.clock.now() + case.approach, len(door.relay_history)
            if case.approach:
                door.bench.scene.approach(Spoof(RESIDENT, "cutout"), pose, seconds=case.approach)
                door.advance(case.approach)
            door.show(RESIDENT, pose)
            opened = door.until(lambda before=before: door.relay_history[before:], 3)
            door.withdraw()
            if number and opened:  # the first also warms the processor's caches
                found.append(1000 * (door.relay_history[before][0] - in_place))
    return np.array(found)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hands", type=int, default=100)
    parser.add_argument("--presentations", type=int, default=100)
    parser.add_argument("--cases", type=int, help="only the first so many")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        crowd = Path(scratch, "crowd")
        enrol_crowd(crowd, options.hands - 1)
        print(f"| Simulated rig, {options.hands} hands | Mean, ms | p95, ms | Unlocked |\n|---|---|---|---|")
        for number, case in enumerate(CASES[: options.cases]):
            found = delays(shutil.copytree(crowd, Path(scratch, str(number))), case, options.presentations)
            mean, p95 = (found.mean(), np.percentile(found, 95)) if found.size else (np.inf, np.inf)
            missed |= mean > case.target
            print(
                f"| {case.name} | {mean:.0f} | {p95:.0f} | {found.size} of {options.presentations} |",
                flush=True,
            )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
