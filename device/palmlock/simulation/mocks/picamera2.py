"""The part of picamera2 that the driver uses, with the real one's traps, on the simulated clock."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import cv2
import numpy as np

from palmlock.clock import Clock
from palmlock.simulation.mocks.board import CURVES
from palmlock.simulation.mocks.sensor import Sensor, SensorMode, Shot
from palmlock.simulation.mocks.webcam import DEVICE

ROW_TIME = 13.36e-6
PROCESSING = 0.003  # from the last row to the finished frame; an estimate
START_UP = 0.1
_USB_MODE = SensorMode((640, 480), 30.0, (0, 0, 640, 480))
_USB_TRANSFER = 0.02
_DRIFT = 0.002
_ROW_ALIGNMENT = 128
_AUTOMATIC = {"ExposureTime": 16000, "AnalogueGain": 8.0}  # where automatic exposure ends up in the dark


def picamera2_class(sensors: Sequence[Sensor], clock: Clock) -> type[FakePicamera2]:
    """A stand-in for the Picamera2 class on a board with these cameras."""
    return type("Picamera2", (FakePicamera2,), {"_sensors": sensors, "_clock": clock})


class FakePicamera2:
    _sensors: Sequence[Sensor]
    _clock: Clock

    @classmethod
    def global_camera_info(cls) -> list[dict[str, Any]]:
        found = [sensor.module for sensor in cls._sensors if "missing" not in sensor.faults]
        infos = [{"Model": module.model, "Id": module.id, "Num": n} for n, module in enumerate(found)]
        return sorted(infos, key=lambda info: ("/usb" not in str(info["Id"]), info["Id"]), reverse=True)

    @classmethod
    def load_tuning_file(cls, tuning_file: str) -> dict[str, Any]:
        for sensor in cls._sensors:
            if sensor.module.modes and tuning_file == f"{sensor.module.model}.json":
                curve = [value for point in CURVES[sensor.board] for value in point]
                return {"version": 2.0, "algorithms": [{"rpi.contrast": {"gamma_curve": curve}}]}
        raise RuntimeError("Tuning file not found")

    @staticmethod
    def find_tuning_algo(tuning: dict[str, Any], name: str) -> dict[str, Any]:
        return next(algorithm for algorithm in tuning["algorithms"] if name in algorithm)[name]

    def __init__(self, camera_num: int = 0) -> None:
        attached = self.global_camera_info()
        if camera_num >= len(attached):
            raise RuntimeError(f"No camera number {camera_num} found")
        self._sensor = next(s for s in self._sensors if s.module.id == attached[camera_num]["Id"])
        if self._sensor.in_use:
            raise RuntimeError("Camera __init__ sequence did not complete.")
        self._sensor.in_use = self
        self._usb = not self._sensor.module.modes
        self._config: dict[str, Any] = {}
        self._controls: list[tuple[float, dict[str, Any]]] = []  # each with the frame where it lands
        self._started = self._stalled = self._job_pending = False
        self._held = 0

    @property
    def camera_properties(self) -> dict[str, Any]:
        return {"Model": self._sensor.module.model, "SystemDevices": (DEVICE,) if self._usb else ()}

    @property
    def camera_controls(self) -> dict[str, tuple[Any, Any, Any]]:
        controls: dict[str, tuple[Any, Any, Any]] = {
            "AeEnable": (False, True, None),
            "ExposureTime": (26, 220_417_486, None),
            "AnalogueGain": (1.0, 4.0, None) if self._usb else (1.1228, 16.0, None),
        }
        if not self._usb:
            controls |= {
                "AwbEnable": (False, True, None),
                "ColourGains": (0.0, 32.0, None),
                "FrameDurationLimits": (17848, 220_535_845, None),
                "NoiseReductionMode": (0, 4, 0),
            }
        if self._sensor.module.motorised and not self._usb:
            controls |= {"AfMode": (0, 2, 0), "LensPosition": (0.0, 32.0, 1.0)}
        return controls

    @property
    def sensor_modes(self) -> list[dict[str, Any]]:
        if self._usb:
            return [{"format": "MJPEG"}, {"format": "YUYV"}]
        return [
            {"bit_depth": 10, "size": mode.size, "fps": mode.fps, "crop_limits": mode.crop}
            for mode in self._sensor.module.modes
        ]

    def create_preview_configuration(
        self,
        main: dict[str, Any] | None = None,
        *,
        raw: dict[str, Any] | None = None,
        buffer_count: int = 4,
        controls: dict[str, Any] | None = None,
        display: str | None = "main",
        queue: bool = True,
        sensor: dict[str, Any] | None = None,
    ) -> dict[str, Any]:
        defaults = {} if self._usb else {"NoiseReductionMode": 3, "FrameDurationLimits": (100, 83333)}
        return {
            "main": {"format": "XBGR8888", "size": (640, 480)} | (main or {}),
            "raw": raw,
            "buffer_count": buffer_count,
            "controls": defaults | (controls or {}),
            "display": display,
            "queue": queue,
            "sensor": sensor or {},
        }

    def configure(self, camera_config: dict[str, Any]) -> None:
        if self._started:
            raise RuntimeError("Camera must be stopped before configuring")
        main = dict(camera_config["main"])
        if type(main["size"]) is not tuple or any(side % 2 for side in main["size"]):
            raise RuntimeError("size in main stream should be an even (width, height) tuple")
        if self._usb and main["format"] != "MJPEG":
            main["format"] = "YUYV"
        wanted = camera_config["sensor"].get("output_size", main["size"])
        modes = self._sensor.module.modes or (_USB_MODE,)
        self._mode = next((mode for mode in modes if mode.size[0] >= wanted[0]), modes[-1])
        self._zoom = modes[-1].crop[2] / self._mode.crop[2]
        self._config = camera_config | {"main": main}
        self._controls = [(-math.inf, self._checked(camera_config["controls"]))]

    def camera_configuration(self) -> dict[str, Any]:
        return self._config

    def start(self) -> None:
        shortest = self._controls[0][1].get("FrameDurationLimits", (0, 0))[0] / 1e6
        # The cameras are not in step: every phase between them comes round in some seconds.
        self._period = max(1 / self._mode.fps, shortest) * (1 + _DRIFT * self._sensors.index(self._sensor))
        self._first = self._clock.now() + START_UP
        self._scan = min(self._mode.size[1] * ROW_TIME, 0.97 / self._mode.fps)
        self._latency = self._scan + (_USB_TRANSFER if self._usb else PROCESSING)
        self._controls = [(-math.inf, self._controls[-1][1])]
        self._next = 0
        self._started, self._stalled = True, False

    def set_controls(self, controls: dict[str, Any]) -> None:
        merged = self._controls[-1][1] | self._checked(controls)
        if not self._started:
            self._controls = [(-math.inf, merged)]
        elif not self._sensor.holds_exposure(self._clock.now()):
            newest = self._newest_frame()
            lands = newest + self._config["buffer_count"] + 3 + newest % 2
            while len(self._controls) > 1 and self._controls[1][0] < newest - 1:
                del self._controls[0]
            self._controls.append((lands, merged))

    def capture_request(self, wait: float | None = None, *, flush: int | None = None) -> FakeRequest:
        if flush is not None and self._usb:
            raise KeyError("ExposureTime")
        deadline = math.inf if wait is None else self._clock.now() + wait
        if self._started:
            frame = max(self._next, self._newest_frame() + (not self._config["queue"]))
            while flush is not None and ((shot := self._shot(frame)).readout - shot.exposure) * 1e9 < flush:
                frame += 1
            shot = self._shot(frame)
            if (ready := shot.readout + self._latency) > self._clock.now():
                self._clock.sleep(min(ready, deadline) - self._clock.now())
            # libcamera stops streaming for good after a frontend timeout.
            self._stalled |= not self._sensor.faults.isdisjoint({"missing", "stalled", "hung"})
            if ready <= deadline and not self._stalled and self._held < self._config["buffer_count"]:
                self._next = frame + 1
                self._held += 1
                return FakeRequest(self, shot)
        self._job_pending = True
        self._clock.mailbox().get(None if wait is None else deadline - self._clock.now())
        raise TimeoutError

    @contextmanager
    def captured_request(self, wait: float | None = None, flush: int | None = None) -> Iterator[FakeRequest]:
        request = self.capture_request(wait, flush=flush)
        try:
            yield request
        finally:
            request.release()

    def cancel_all_and_flush(self) -> None:
        self._job_pending = False

    def stop(self) -> None:
        while self._started and (self._job_pending or "hung" in self._sensor.faults):
            self._clock.sleep(1.0)
        self._started = False

    def close(self) -> None:
        self.stop()
        if self._sensor.in_use is self:
            self._sensor.in_use = None

    def _checked(self, controls: dict[str, Any]) -> dict[str, Any]:
        for name in controls.keys() - self.camera_controls.keys():
            raise RuntimeError(f"Control {name} is not advertised by libcamera")
        return dict(controls)

    def _newest_frame(self) -> int:
        return math.floor((self._clock.now() - self._first - self._latency) / self._period + 1e-6)

    def _shot(self, frame: int) -> Shot:
        controls = next(values for lands, values in reversed(self._controls) if lands <= frame)
        exposure, gain = (controls.get(name) or automatic for name, automatic in _AUTOMATIC.items())
        return Shot(
            readout=self._first + frame * self._period,
            scan=self._scan,
            exposure=max(min(exposure / 1e6, self._period) // ROW_TIME, 1) * ROW_TIME,
            gain=1024 / math.ceil(1024 / gain),
            lens=controls.get("LensPosition", 1.0),
            zoom=self._zoom,
            blends_earlier_frame=bool(controls.get("NoiseReductionMode")),
        )


class FakeRequest:
    def __init__(self, camera: FakePicamera2, shot: Shot) -> None:
        self._camera = camera
        self._shot = shot
        self._released = False

    def get_metadata(self) -> dict[str, Any]:
        shot = self._shot
        metadata = {"SensorTimestamp": round(shot.readout * 1e9)}
        if self._camera._usb:
            return metadata
        return metadata | {"ExposureTime": round(shot.exposure * 1e6), "AnalogueGain": shot.gain}

    def make_array(self, name: str) -> np.ndarray:
        stream = self._camera.camera_configuration()[name]
        return _packed(self._camera._sensor.read(self._shot, stream["size"]), stream["format"])

    def release(self) -> None:
        if self._released:
            raise RuntimeError("CompletedRequest: lock now has negative ref_count")
        self._released = True
        self._camera._held -= 1


class FakeMappedArray(AbstractContextManager["FakeMappedArray"]):
    def __init__(self, request: FakeRequest, stream: str, *, write: bool = True) -> None:
        self.array = request.make_array(stream)

    def __exit__(self, *exception: object) -> None:
        del self.array


def _packed(image: np.ndarray, layout: str) -> np.ndarray:
    """The array that picamera2 gives for a format. Its RGB names are the reverse of the byte order."""
    height, width = image.shape[:2]
    if layout == "YUV420":
        packed = np.full((height * 3 // 2, width + -width % _ROW_ALIGNMENT), 128, np.uint8)
        packed[:height, :width] = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        return packed
    bgr = image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
    if layout == "YUYV":
        planes = cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420)
        chroma = (
            planes[height:].reshape(2, height // 2, width // 2).transpose(1, 2, 0).reshape(height // 2, width)
        )
        return np.dstack([planes[:height], chroma.repeat(2, axis=0)])
    conversions = {
        "BGR888": cv2.COLOR_BGR2RGB,
        "MJPEG": cv2.COLOR_BGR2RGB,
        "XBGR8888": cv2.COLOR_BGR2RGBA,
        "XRGB8888": cv2.COLOR_BGR2BGRA,
    }
    return bgr if layout == "RGB888" else cv2.cvtColor(bgr, conversions[layout])
