"""A recording made on the mock rig, to try `replay` with."""

from pathlib import Path

from msgspec.structs import replace

from handid.synthetic import Hand
from palmlock.recordings.recorder import record
from palmlock.recordings.timeline import Entry
from palmlock.settings.model import Settings
from palmlock.settings.rig import PinsSettings
from palmlock.simulation.mocks.clock import VirtualClock
from palmlock.simulation.mocks.rig import MockRig


def record_simulated(settings: Settings, folder: Path, seconds: float) -> list[Entry]:
    """A synthetic hand comes and goes, and then somebody presses the exit button."""

    clock = VirtualClock()
    pins = PinsSettings(exit_button=6)
    bench = MockRig(replace(settings, pins=pins), clock)

    def visit() -> None:
        for pause, act in (
            (1.0, lambda: bench.scene.show(Hand(1))),
            (1.0, bench.scene.clear),
            (1.0, lambda: bench.set_input("exit", True)),
            (0.2, lambda: bench.set_input("exit", False)),
        ):
            clock.sleep(pause)
            act()

    with bench.open() as rig:
        visitor = clock.spawn("visitor", visit)
        try:
            return record(rig, clock, folder, seconds)
        finally:
            visitor.join()
