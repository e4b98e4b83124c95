"""The commands that run the door, for real or in simulation."""

import logging
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from palmlock.errors import UserError
from palmlock.fronts.cli.common import emit, say, settings_of, warn
from palmlock.fronts.cli.options import PATH, Seconds, config_and_json, config_option, flag, json_option

if TYPE_CHECKING:
    from palmlock.door.events import Event

RESTART_ME = 75  # EX_TEMPFAIL


@click.command()
@config_option
def run(config: Path | None) -> None:
    """Run the door. systemd starts this."""
    from palmlock.clock import SystemClock
    from palmlock.daemon.loop import RestartNeeded
    from palmlock.fronts.serving import serve
    from palmlock.hardware.rig import open_rig

    settings, clock = settings_of(config), SystemClock()
    logging.basicConfig(format="%(message)s")
    try:
        serve(settings, open_rig(settings, clock), clock)
        status = 0
    except RestartNeeded as cause:
        warn(f"exiting so as to be restarted: {cause}")
        status = RESTART_ME
    # Everything is off and closed. An ordinary exit would run picamera2's own close, which can hang.
    os._exit(status)


@click.command()
@click.argument(
    "source",
    required=False,
    metavar="[DEVICE|VIDEO]",
    help="With --webcam: a webcam's number, or a video file.",
)
@flag("--webcam", help="Try your own hand, in the web console on a webcam.")
@click.option(
    "--picture",
    type=PATH,
    default=Path("palmlock-demo.png"),
    help="Where to save what the pipeline saw, as PNG.",
)
@flag("--no-picture", help="Save no picture.")
@flag("--console", help="Open the web console on the simulated door.")
@flag("--site", help="Three doors on a local PostgreSQL server.")
@click.option("--port", type=click.IntRange(0, 65535), default=8470, help="The console's port; 0 takes any.")
@json_option
def demo(
    source: str | None,
    webcam: bool,
    picture: Path,
    no_picture: bool,
    console: bool,
    site: bool,
    port: int,
    as_json: bool,
) -> None:
    """Enrol, admit, refuse and relock on a simulated door. It touches no real data or hardware."""
    if webcam:
        from palmlock.fronts.console.webcam_demo import serve_webcam_demo

        serve_webcam_demo("0" if source is None else source, port=port, announce=say)
        return
    if source is not None:
        raise UserError(f"to read from {source}, add --webcam")
    if site:
        from palmlock.fronts.console.site_demo import run_site_demo

        run_site_demo(port if console else None, say)
        return
    if console:
        from palmlock.fronts.console.demo import serve_demo

        serve_demo(port=port, announce=say)
        return
    if not as_json:
        say(
            "A simulated door, with synthetic hands. The first run compiles the matcher, which takes a while."
        )
    from palmlock.simulation.demo import save_picture, story

    for chapter in story():
        if not as_json:
            say("")
            say(chapter.title)
        for at, event in chapter.events:
            _tell(at, event, as_json)
        if not chapter.as_expected:
            raise UserError(f'the demo went wrong at "{chapter.title}"')
    if no_picture:
        return
    try:
        save_picture(picture)
    except OSError as error:
        # The story is told, and a folder that cannot be written does not spoil it.
        warn(f"the picture was not saved to {picture}: {error.strerror}")
    else:
        if as_json:
            emit({"event": "picture", "path": str(picture.absolute())})
        else:
            say("")
            say(f"What the pipeline saw is in {picture}")


@click.command()
@click.argument("recording", type=PATH, required=False, help="A recording's folder.")
@click.option("--ir", type=PATH, help="An infrared still, instead of a recording.")
@click.option("--visible", type=PATH, help="The visible still that goes with it.")
@click.option("--at", metavar="TIME", help="When it starts, in the door's time zone, if not now.")
@click.option(
    "--expect",
    multiple=True,
    metavar="EVENT[:NAME]",
    help="Exit 1 unless this happens, such as unlocked:NAME.",
)
@config_and_json
def replay(
    recording: Path | None,
    ir: Path | None,
    visible: Path | None,
    at: str | None,
    expect: tuple[str, ...],
    config: Path | None,
    as_json: bool,
) -> None:
    """Show a recording or a still to the real daemon, on mock hardware and a throwaway copy of the store."""
    from palmlock.models import ensure_models
    from palmlock.simulation.expectations import Expectation, disappointments
    from palmlock.simulation.replay import replay_recording, replay_still

    expected = [Expectation.parse(typed) for typed in expect]
    if recording and not (ir or visible):
        story = replay_recording(recording, settings_of(config), at)
    elif ir and not recording:
        story = replay_still(ir, visible, settings_of(config), at)
    else:
        raise UserError("give either a recording, or --ir FILE with an optional --visible FILE")
    ensure_models(warn)
    events = []
    for seconds, event in story:
        _tell(seconds, event, as_json)
        events.append(event)
    if failures := disappointments(expected, events):
        warn("; ".join(failures))
        sys.exit(1)


@click.command()
@click.argument("folder", type=PATH, help="A new folder for the recording.")
@click.option("--seconds", type=Seconds(1, 600), default=15, help="How long to record; Ctrl-C ends it.")
@flag("--simulated", help="Record a synthetic hand on the mock rig.")
@config_and_json
def record(folder: Path, seconds: float, simulated: bool, config: Path | None, as_json: bool) -> None:
    """Record the cameras and inputs, for replay. Stop the door first. The images are not encrypted."""
    from palmlock.recordings.recorder import record_real
    from palmlock.recordings.timeline import RecordedFrame
    from palmlock.simulation.sample_recording import record_simulated

    settings = settings_of(config)
    make = record_simulated if simulated else record_real
    if not (as_json or simulated):
        say(f"Recording for {seconds:g} s: show a hand, press the buttons.")
    entries = make(settings, folder, seconds)
    frames = sum(isinstance(entry, RecordedFrame) for entry in entries)
    if as_json:
        emit({"folder": str(folder), "frames": frames, "entries": len(entries)})
    else:
        say(f"Recorded {frames} frames in {folder}")


def _tell(at: float, event: "Event", as_json: bool) -> None:
    from palmlock.door.wording import describe

    if as_json:
        emit({**event.as_dict(), "at": round(at, 3)})
    else:
        say(f"  {at:6.2f} s  {describe(event)}")
