"""The mock rig, for the tests of the drivers and of commissioning."""

import math
from functools import cache

import handid
from handid.synthetic import Hand, Pose, render
from palmlock.hardware.faults import CameraFault
from palmlock.settings.loading import parse_settings
from palmlock.simulation.mocks.clock import VirtualClock
from palmlock.simulation.mocks.rig import MockRig

HAND = Hand(1)
EVERY_INPUT = {"exit_button": 6, "door_contact": 16, "tamper_switch": 26}
RIGS = {
    "filtered": {},
    "unfiltered": {"layout": "unfiltered"},
    "alternating": {"layout": "alternating"},
    "single": {"layout": "single"},
    "usb": {"visible": {"id": "usb", "exposure_us": 8000, "gain": 1.0}},
}


def bench_with(modules=None, board=None, **tables):
    return MockRig(parse_settings(tables), VirtualClock(), modules, board)


def watch_for(rig, bench, seconds):
    """Whether any pulse was answered."""
    until, seen = bench.clock.now() + seconds, False
    while bench.clock.now() < until:
        if pulse := rig.imager.pulse():
            seen |= bool(pulse.near.any())
            rig.imager.follow(pulse, pulse.near, brighten=True) if pulse.near.any() else rig.imager.rest(
                pulse
            )
    return seen


def first_fault(rig, bench, seconds=5):
    """What fails within that time, or else what keeps the cameras from seeing at its end."""
    try:
        watch_for(rig, bench, seconds)
    except CameraFault as fault:
        return fault
    return rig.imager.sight.fault


def photograph(rig, pulses=12):
    return next(filter(None, (rig.imager.photograph() for _ in range(pulses))))


def later(bench, seconds, action):
    bench.clock.spawn("person", lambda: (bench.clock.sleep(seconds), action()))


def technician(bench):
    """Does what `calibrate` asks."""

    def move():
        for step in range(12):
            bench.scene.show(HAND, Pose(distance=260 + round(40 * math.sin(step * math.pi / 4))))
            bench.clock.sleep(0.4)

    def obey(request):
        if "open palm" in request:
            later(bench, 1, lambda: bench.scene.show(HAND))
        elif "nearer" in request:
            later(bench, 0, move)
        elif "hand away" in request:
            later(bench, 1, bench.scene.clear)

    return obey


def flashes(bench, output):
    """The start and end of each finished spell for which the output was on."""
    times = [moment for moment, _ in bench.history(output)]
    return list(zip(times[::2], times[1::2], strict=False))


@cache
def gallery_of_the_hand(two_bands=True):
    shots = [render(HAND, Pose.random(n), seed=n) for n in range(3)]
    gallery = handid.Gallery()
    gallery.add("hand", [handid.extract(shot.ir, shot.visible if two_bands else None) for shot in shots])
    return gallery


def recognised(pair):
    gallery = gallery_of_the_hand(pair.visible is not None)
    return gallery.identify(handid.extract(pair.ir, pair.visible)).key == "hand"
