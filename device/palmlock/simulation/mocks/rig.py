"""A test bench: the real drivers above fake cameras and mock pins, with a scene in front of them."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from handid.sample import Band
from palmlock.clock import Clock
from palmlock.hardware.cameras.host import CameraHost
from palmlock.hardware.inputs import SETTING_OF, InputName
from palmlock.hardware.rig import Rig
from palmlock.settings.loading import parse_settings
from palmlock.settings.rig import RigSettings
from palmlock.simulation.mocks.board import Board
from palmlock.simulation.mocks.host import SimulatedHost
from palmlock.simulation.mocks.picamera2 import FakeMappedArray, picamera2_class
from palmlock.simulation.mocks.pins import WiredFactory, WiredPin
from palmlock.simulation.mocks.scene import Scene
from palmlock.simulation.mocks.sensor import MODULE_3, MODULE_3_NOIR, WEBCAM, Module, Sensor
from palmlock.simulation.mocks.webcam import VideoNode

S = TypeVar("S", bound=RigSettings)

CAMERA_FAULTS = ("missing", "stalled", "frozen", "hung")
PROCESS_FAULTS = ("killed", "stopped", "stuck")  # the last is in the kernel, where SIGKILL does not reach
FAULTS = (*CAMERA_FAULTS, *PROCESS_FAULTS, "swapped", "unlit", "flickering")
_SIDES = (64, 1920)


class MockRig:
    """Wired as the settings say, and it stays so from one `open()` to the next, like a real door."""

    def __init__(
        self,
        settings: RigSettings,
        clock: Clock,
        modules: Sequence[Module] | None = None,
        board: Board | None = None,
    ) -> None:
        self.settings = settings
        self.clock = clock
        self.scene = Scene(clock)
        self._factory = WiredFactory(clock)
        self._pin("relay").history = deque()
        for name, setting in SETTING_OF.items():
            if getattr(settings.pins, setting) is not None:
                self.set_input(name, False)
        usb = "usb" in settings.cameras.visible.id.lower()
        if modules is None:
            modules = (MODULE_3_NOIR, WEBCAM if usb else MODULE_3)[: len(settings.cameras.fitted)]
        board = board or ("pi4" if usb else "pi5")
        self.sensors = {
            module.sees: Sensor(module, self.scene, board, getattr(settings.cameras, module.sees).focus)
            for module in modules
        }
        self.picamera2 = picamera2_class(list(self.sensors.values()), clock)
        self.hosts_started = 0
        self._process_faults: set[str] = set()
        self.repair()

    def open(self, settings: RigSettings | None = None) -> Rig:
        """The rig of a new process, to be used in a `with` block."""
        self._release_cameras()
        return Rig(settings or self.settings, self.clock, self._factory, self._start_host)

    def set_input(self, name: InputName, active: bool) -> None:
        setting = SETTING_OF[name]
        self._pin(setting).grounded = active == self.settings.pins.grounded_when_active(setting)

    def history(self, output: str) -> list[tuple[float, bool]]:
        """When the output, named as in [pins], went on and off."""
        return list(self._pin(output).history)

    def on_change(self, output: str, listener: Callable[[bool], object]) -> None:
        self._pin(output).listeners.append(listener)

    def inject(self, fault: str, band: Band = "ir") -> None:
        if fault not in FAULTS:
            raise ValueError(f"no such fault: {fault}")
        if fault == "swapped":
            self._wire_up(swapped=True)
        elif fault in ("unlit", "flickering"):
            flashes = itertools.count()
            every_other = lru_cache(maxsize=8)(lambda moment: next(flashes) % 2 == 0)
            for sensor in self.sensors.values():
                sensor.misses[band] = every_other if fault == "flickering" else lambda moment: True
        elif fault in PROCESS_FAULTS:
            self._process_faults.add(fault)
        else:
            self.sensors[band].faults.add(fault)

    def repair(self) -> None:
        self._wire_up(swapped=False)
        self._process_faults.discard("stuck")
        for sensor in self.sensors.values():
            sensor.faults.clear()
            sensor.misses.clear()

    def _start_host(self) -> SimulatedHost:
        self.hosts_started += 1
        node = next((sensor.node for sensor in self.sensors.values() if sensor.node), VideoNode())
        host = CameraHost(self.picamera2, FakeMappedArray, np.asarray, node.ioctl, self.clock.now)
        return SimulatedHost(host, self._process_faults, self._release_cameras, self.clock)

    def _release_cameras(self) -> None:
        for sensor in self.sensors.values():
            sensor.in_use = None

    def _wire_up(self, swapped: bool) -> None:
        infrared, white = self._pin("ir_light"), self._pin("white_light")
        unfiltered = self.settings.cameras.layout in ("unfiltered", "alternating")
        for band, sensor in self.sensors.items():
            sensor.band = "ir" if (band == "ir") != swapped else "visible"
            sensor.lights = {"ir": infrared} if sensor.band == "ir" else {}
            if sensor.band == "visible" or unfiltered:
                sensor.lights["visible"] = white

    def _pin(self, setting: str) -> WiredPin:
        if (number := getattr(self.settings.pins, setting)) is None:
            raise ValueError(f"the settings have no pins.{setting}")
        return self._factory.pin(number)


def fitted_to(settings: S, ir: np.ndarray, visible: np.ndarray | None = None) -> S:
    """The settings with the cameras that took these frames, so that they pass through unscaled."""

    def camera(frame: np.ndarray) -> dict[str, tuple[int, ...]]:
        scale = min(_SIDES[1] / max(frame.shape[:2]), 1.0)
        return {"size": tuple(max(int(side * scale) // 2 * 2, _SIDES[0]) for side in frame.shape[1::-1])}

    tables = {"layout": "single"} if visible is None else {"visible": camera(visible)}
    fitted = parse_settings({"cameras": {"ir": camera(ir), "offset": settings.cameras.offset, **tables}})
    return replace(settings, cameras=fitted.cameras)
