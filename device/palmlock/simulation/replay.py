"""Plays a recording, or holds a still, in front of the real daemon."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from handid import Reason
from palmlock.clock import SystemClock
from palmlock.daemon.store_writer import LOCKOUT_STATE
from palmlock.door.events import Event, Kind
from palmlock.door_time import DoorTime
from palmlock.errors import UserError
from palmlock.images import read_image
from palmlock.operations.context import open_store
from palmlock.parsing.dates import parse_moment
from palmlock.settings.model import Settings
from palmlock.simulation.door import SETTLE_SECONDS, Simulation, fully_fitted
from palmlock.simulation.mocks.clock import VirtualClock
from palmlock.simulation.mocks.rig import fitted_to
from palmlock.simulation.playback import STILL_SECONDS, Images, Playback
from palmlock.store import Location
from palmlock.store.opening import copied

Story = Iterator[tuple[float, Event]]
_ANSWERS = (Kind.UNLOCKED, Kind.FIRST_FACTOR, Kind.DENIED, Kind.RETRY)


def replay_still(ir: Path, visible: Path | None, settings: Settings, at: str | None = None) -> Story:
    images = read_image(ir), read_image(visible) if visible else None
    with _copy_of_the_door(settings, images, at) as simulation:
        start = simulation.clock.now()
        simulation.bench.scene.show_frames(*images)
        simulation.advance(STILL_SECONDS)
        story = list(_wind_down(simulation, start))
    yield from story
    if not any(event.kind in _ANSWERS for _, event in story):
        # The door rightly says nothing to what is not a hand, but whoever asked deserves an answer.
        yield STILL_SECONDS, Event(Kind.RETRY, Reason.NO_HAND, detail=Reason.NO_HAND.advice)


def replay_recording(path: Path, settings: Settings, at: str | None = None) -> Story:
    """`at` is the date and time of the recording's start, from which the story's times count."""
    playback = Playback(path)
    with _copy_of_the_door(settings, playback.first_images, at) as simulation:
        start = simulation.clock.now()
        for _ in playback.steps(simulation.bench, simulation.advance):
            yield from _told(simulation, start)
        yield from _wind_down(simulation, start)


def _clock(settings: Settings, at: str | None) -> VirtualClock:
    system = SystemClock()
    if at is None:
        return VirtualClock(wall=system.wall(), synchronised=system.synchronised())
    now = DoorTime(system, settings.store.time_zone).local(system.wall())
    moment = parse_moment(at, now)
    if moment != parse_moment(at, now, end_of_day=True):
        raise UserError('--at needs a time of day too, as in "2027-03-03 10:00"')
    return VirtualClock(wall=moment - SETTLE_SECONDS)


@contextmanager
def _copy_of_the_door(settings: Settings, images: Images | None, at: str | None) -> Iterator[Simulation]:
    """The owner's people and rules, on a rig that has every input and the cameras that the images need."""
    rig = fully_fitted(pins={"fire_input": 20})
    settings = replace(settings, pins=rig.pins, cameras=rig.cameras)
    if settings.osdp.connected_to == "panel":  # None is there to answer, so the mock relay gives the verdict.
        settings = replace(settings, osdp=rig.osdp)
    if images:
        settings = fitted_to(settings, *images)
    clock = _clock(settings, at)
    with tempfile.TemporaryDirectory(prefix="palmlock-replay-") as scratch:
        location = copied(Location.of(settings.store), Path(scratch))
        with open_store(settings, clock, location) as store:
            # A replay judges the frames, not the door's last minutes or its hours of standing open.
            store.set_state(LOCKOUT_STATE, None)
            door = store.directory.door
            store.commit([replace(door, open_hours=None, revision=door.revision + 1)])
        with Simulation(location, settings, clock=clock) as simulation:
            yield simulation


def _wind_down(simulation: Simulation, start: float) -> Story:
    simulation.withdraw()
    simulation.advance(1.0)
    simulation.until(lambda: not simulation.rig.relay.is_on, simulation.settings.door.unlock_seconds + 1)
    simulation.stop()
    return _told(simulation, start)


def _told(simulation: Simulation, start: float) -> Story:
    story = simulation.transcript.take()
    return ((at - start, event) for at, event in story if event.kind not in (Kind.STARTED, Kind.STOPPED))
