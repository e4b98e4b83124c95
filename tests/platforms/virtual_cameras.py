"""The part of virtual-cameras.sh that runs beside the real picamera2.

Virtual cameras show one picture whatever the lights do, and have no exposure, focus or sensor modes.
So this tries roles, configuration, decoding, `flush=`, timeouts and recovery, and the mocks try the rest.
"""

import itertools
import json
import mmap
import os
import signal
import sys
from collections import Counter, defaultdict
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from unittest import mock

import cv2

import handid
from handid.synthetic import Hand, render
from palmlock.clock import SystemClock
from palmlock.hardware.cameras.process import CameraProcess, serve
from palmlock.hardware.faults import CameraFault
from palmlock.hardware.rig import Rig
from palmlock.settings.loading import parse_settings
from palmlock.settings.rig import RigSettings
from palmlock.simulation.mocks.board import CURVES
from palmlock.simulation.mocks.pins import WiredFactory
from palmlock.simulation.mocks.sensor import MODULE_3, MODULE_3_NOIR

EXPOSURE_US = 4000
RATE = 56
IDLE_SECONDS = 10
STARVE, NO_NOISE = signal.SIGUSR1, signal.SIGUSR2  # on these, the camera process does that to its cameras


def attach_cameras(frames):
    cameras = {}
    for module, image in ((MODULE_3_NOIR, frames.ir), (MODULE_3, frames.visible)):
        path = f"/tmp/{module.model}.jpg"
        colour = image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
        cv2.imwrite(path, colour, [cv2.IMWRITE_JPEG_QUALITY, 98])
        formats = [{"width": 640, "height": 480, "frame_rates": [RATE]}]
        cameras[module.id] = {"supported_formats": formats, "frames": {"path": path}, "model": module.model}
    description = Path("/usr/share/libcamera/pipeline/virtual/virtual.yaml")
    description.parent.mkdir(parents=True, exist_ok=True)
    description.write_text(json.dumps(cameras))
    # Debian builds libcamera for this processor without the Pi's tuning files. picamera2 assumes a Pi 4.
    tuning = Path("/usr/share/libcamera/ipa/rpi/vc4", f"{MODULE_3_NOIR.model}.json")
    tuning.parent.mkdir(parents=True, exist_ok=True)
    contrast = {"rpi.contrast": {"gamma_curve": list(itertools.chain(*CURVES["pi4"]))}}
    tuning.write_text(json.dumps({"version": 2.0, "algorithms": [contrast]}))


def adapt_picamera2():
    """Supply what this machine lacks: a display library, DMA heaps, a raw stream and a sensor."""
    sys.modules["pykms"] = mock.MagicMock()
    import libcamera
    import picamera2
    from picamera2.allocators.allocator import Allocator

    class PlainMemory(Allocator):
        def __init__(self):
            self.streams, self.memory = {}, {}
            self.sync = lambda allocator, buffer, write: nullcontext(self.memory[buffer])

        def allocate(self, configuration, use_case):
            for stream in configuration:
                pixels = stream.size.width * stream.size.height
                self.streams[stream.stream] = [self.nv12_buffer(pixels) for _ in range(stream.buffer_count)]

        def buffers(self, stream):
            return self.streams[stream]

        def nv12_buffer(self, pixels):
            descriptor = os.memfd_create("frame")
            os.ftruncate(descriptor, pixels * 3 // 2)
            luma, chroma = libcamera.FrameBuffer.Plane(), libcamera.FrameBuffer.Plane()
            luma.fd, luma.offset, luma.length = descriptor, 0, pixels
            chroma.fd, chroma.offset, chroma.length = descriptor, pixels, pixels // 2
            buffer = libcamera.FrameBuffer([luma, chroma])
            self.memory[buffer] = mmap.mmap(descriptor, 0)
            return buffer

    camera, request = picamera2.Picamera2, picamera2.CompletedRequest
    configure, get_metadata, map_array = camera.configure, request.get_metadata, picamera2.MappedArray
    serials, troubles = defaultdict(itertools.count), set()

    def cause(trouble, _):
        troubles.add(trouble)
        if trouble == STARVE:
            libcamera.Camera.queue_request = lambda camera, request: None

    @contextmanager
    def noisy(self, name, write):
        with map_array(self, name, write=write) as mapped:
            if NO_NOISE not in troubles or "noir" in self.picam2.camera_properties["Model"]:
                mapped.array[0] = 40 + next(serials[self.picam2]) % 4 * 2
            yield mapped

    picamera2.picamera2.DmaAllocator = PlainMemory
    camera._get_raw_modes = lambda self: [{"format": "NV12", "size": (640, 480)}]
    camera.sensor_modes = [
        {"bit_depth": 10, "size": (640, 480), "fps": RATE, "crop_limits": (0, 0, 640, 480)}
    ]
    for trouble in (STARVE, NO_NOISE):
        signal.signal(trouble, cause)
    camera.configure = lambda self, wanted: configure(
        self, wanted | {"main": wanted["main"] | {"format": "NV12"}, "sensor": {}}
    )
    request.get_metadata = lambda self: get_metadata(self) | {"ExposureTime": EXPOSURE_US}
    picamera2.MappedArray = noisy


def check(what, passed):
    print("ok    " if passed else "FAILED", what, flush=True)
    if not passed:
        os._exit(1)


def fault_of(call):
    try:
        for _ in range(30):  # the visible camera is looked at only twice a second
            call()
    except CameraFault as fault:
        return fault
    return None


def camera_process():
    tasks = Path("/proc/self/task").glob("*/children")
    (pid,) = (int(pid) for file in tasks for pid in file.read_text().split())
    return pid


def cpu_seconds():
    """By part. The virtual cameras' own threads do what a Pi's sensors and image processor would."""
    used = Counter()
    for pid, part in ((os.getpid(), "the door"), (camera_process(), "picamera2, libcamera and the host")):
        for task in Path(f"/proc/{pid}/task").iterdir():
            drawing = (task / "comm").read_text().startswith("Virtual")
            used["drawing frames" if drawing else part] += (
                int((task / "schedstat").read_text().split()[0]) / 1e9
            )
    return used


def report_idle(rig, clock):
    for _ in range(20):  # the start, at which it looks for a hand that may have had its outcome
        rig.lookout.watch(handid.extract, attending=False)
    before, began = cpu_seconds(), clock.now()
    while clock.now() < began + IDLE_SECONDS:
        rig.lookout.watch(handid.extract, attending=False)
    used, seconds = cpu_seconds() - before, clock.now() - began
    drawing = used.pop("drawing frames")
    parts = "; ".join(f"{part} {share / seconds:.1%}" for part, share in used.items())
    print(f"idle   {used.total() / seconds:.1%} of a core at {RATE} frames a second: {parts}")
    print(f"       besides {drawing / seconds:.1%} for drawing the virtual frames", flush=True)


def main():
    frames, clock = render(Hand(1)), SystemClock()
    gallery = handid.Gallery()
    gallery.add("owner", [handid.extract(frames.ir, frames.visible)])
    attach_cameras(frames)
    start_host = partial(CameraProcess, __file__)

    with Rig(RigSettings(), clock, WiredFactory(clock), start_host) as rig:
        optics, pulse = rig.optics, rig.imager.pulse
        check("a picture that ignores the infrared does not wake the door", not pulse().near.any())
        check("this process has not loaded libcamera", "libcamera" not in sys.modules)
        models = [camera.description.model for camera in optics.cameras.values()]
        check(f"roles by model: {models}", models == [MODULE_3_NOIR.model, MODULE_3.model])
        light = optics.camera("ir").tone.to_light(185)
        check(f"by the tuning file that picamera2 finds, level 185 is {light:.0%}", abs(light - 0.34) < 0.01)

        asked = clock.now() + 0.2
        frame = optics.camera("ir").grab(asked)
        check("flush= gives a frame exposed after the moment", frame.readout - EXPOSURE_US / 1e6 >= asked)

        ir, visible = optics.lit("ir").image, optics.lit("visible").image
        check("frames are 640 x 480, grey and BGR", (ir.shape, visible.shape) == ((480, 640), (480, 640, 3)))
        blue, _, red = visible[frames.truth["visible"].mask].mean(axis=0)
        check("skin is redder than it is blue", red > blue + 10)
        check("the hand in them is recognised", gallery.identify(handid.extract(ir, visible)).key == "owner")
        check("after subtraction it is dark", pulse().picture[4:].max() == 0)
        report_idle(rig, clock)

        troubles = {
            "starved of buffers": (STARVE, "ir_camera_frozen"),
            "without noise": (NO_NOISE, "visible_camera_frozen"),
            "stopped": (signal.SIGSTOP, "camera_frozen"),
            "killed": (signal.SIGKILL, "camera_frozen"),
        }
        for what, (cause, name) in troubles.items():
            os.kill(camera_process(), cause)
            fault = fault_of(pulse)
            check(f"{what}: {fault and fault.problem}", fault and fault.name.endswith(name))
            check("a new process opens the cameras, and they work", fault_of(pulse) is None)

    elsewhere = parse_settings({"cameras": {"ir": {"id": "i2c@80000"}}})
    with Rig(elsewhere, clock, WiredFactory(clock), start_host) as rig:
        fault = fault_of(rig.imager.pulse)
        check(f"wrong port: {fault and fault.problem}", fault and fault.name == "ir_camera_swapped")


if __name__ == "__main__":
    if sys.argv[1:]:
        adapt_picamera2()
        serve()
    else:
        main()
