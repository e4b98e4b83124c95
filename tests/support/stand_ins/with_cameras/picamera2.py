"""picamera2 for a real camera process: the fake, in real time, lit as the recording lgpio's file says.

A resident's hand is in view while there is a file `hand` beside that one. A file `hang` is taken away by the
next capture, which then never returns and keeps the GIL, as libcamera's binding can.
"""

import ctypes
import os
import threading
from pathlib import Path
from types import SimpleNamespace

from libcamera_fakes import CameraManager, Request

from handid.synthetic import Hand
from palmlock.clock import SystemClock
from palmlock.settings.rig import RigSettings
from palmlock.simulation.mocks.picamera2 import FakeMappedArray
from palmlock.simulation.mocks.rig import MockRig

WIRE = Path(os.environ["LGPIO_LOG"])
_bench = MockRig(RigSettings(), SystemClock())
_lights = {27: _bench.sensors["ir"].lights["ir"], 22: _bench.sensors["visible"].lights["visible"]}
_wire = WIRE.open()


class Picamera2(_bench.picamera2):
    """A thread stands in for libcamera, and completes a request with each of the fake's frames."""

    camera_manager = CameraManager()
    camera = SimpleNamespace(queue_request=lambda request: None)

    def start(self, show_preview):
        super().start()
        self.camera_config = self.camera_configuration()
        self._cm.add(id(self), self)
        threading.Thread(target=self._stream, daemon=True).start()

    def _stream(self):
        while True:
            frame = super().capture_request()
            frame.release()
            self.camera_manager.complete(Request(id(self), frame))


class CompletedRequest:
    def __init__(self, request, camera):
        self.request = request
        self.get_metadata, self.make_array = request.frame.get_metadata, request.frame.make_array

    def release(self):
        pass


class MappedArray(FakeMappedArray):
    def __init__(self, request, stream, write):
        if (order := WIRE.with_name("hang")).exists():
            order.unlink()
            ctypes.PyDLL(None).sleep(3600)
        for _, pin, level, _, moment in map(str.split, _wire):
            if int(pin) in _lights:
                _lights[int(pin)].history.append((float(moment), level == "1"))
        if WIRE.with_name("hand").exists() != bool(_bench.scene.at(float("inf")).content):
            _bench.scene.show(Hand(1)) if WIRE.with_name("hand").exists() else _bench.scene.clear()
        super().__init__(request, stream, write=write)
