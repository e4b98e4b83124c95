"""Every call into picamera2. This is what runs in the camera process, and it decides nothing."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from palmlock.hardware.cameras.webcam import NEAREST, Ioctl, WebcamControls

BUFFERS = 4  # each one more delays a change of exposure by a frame
_USB_FRAME_PERIOD = 1 / 30
# The limits of some others are libcamera objects, which cannot leave this process.
_CONTROLS = (
    *("AeEnable", "ExposureTime", "AnalogueGain", "FrameDurationLimits", "NoiseReductionMode"),
    *("AwbEnable", "ColourGains", "AfMode", "LensPosition"),
)


class Description(NamedTuple):
    model: str
    period: float  # seconds between frames
    limits: dict[str, tuple[Any, ...]]  # the controls that it offers, each with its least and most
    tone: tuple[int, ...] | None  # the tuning file's `gamma_curve`
    unfixed: tuple[str, ...]  # what a USB camera may still adjust by itself


class Readout(NamedTuple):
    pixels: np.ndarray  # in the stream's layout, but for YUV420, of which only Y is kept
    time: float  # when the first row's exposure ended
    exposure_us: float | None  # a USB camera reports neither
    gain: float | None


class CameraHost:
    """A camera is named by its position in `attached()`.

    `picamera2` and `mapped_array` are the library's classes. `keep` copies pixels out of a camera's buffer.
    """

    def __init__(
        self,
        picamera2: Any,
        mapped_array: Any,
        keep: Callable[[np.ndarray], np.ndarray],
        ioctl: Ioctl,
        now: Callable[[], float],
    ) -> None:
        self._picamera2 = picamera2
        self._mapped_array = mapped_array
        self._keep = keep
        self._ioctl = ioctl
        self._now = now
        self._devices: dict[int, Any] = {}
        self._modes: dict[int, dict[str, Any]] = {}
        self._streams: dict[int, dict[str, Any]] = {}
        self._webcams: dict[int, WebcamControls] = {}

    def attached(self) -> list[dict[str, str]]:
        infos = self._picamera2.global_camera_info()
        return [{"Model": info.get("Model", ""), "Id": info["Id"]} for info in infos]

    def open(self, position: int, usb: bool) -> Description:
        device = self._devices[position] = self._picamera2(position)
        model = device.camera_properties.get("Model", "")
        mode = None if usb else _full_view_mode(device.sensor_modes)
        self._modes[position] = {"output_size": mode["size"], "bit_depth": mode["bit_depth"]} if mode else {}
        period = math.ceil(1e6 / mode["fps"]) / 1e6 if mode else _USB_FRAME_PERIOD
        limits = {name: values[:2] for name, values in device.camera_controls.items() if name in _CONTROLS}
        if not usb:
            return Description(model, period, limits, self._tone_of(model), ())
        webcam = self._webcams[position] = WebcamControls(device.camera_properties, self._ioctl)
        if webcam.has_motor:
            limits["LensPosition"] = (0.0, NEAREST)
        return Description(model, period, limits, None, webcam.fix())

    def start(self, position: int, layout: str, size: tuple[int, int], controls: dict[str, Any]) -> str:
        """Returns the layout that the frames really have, as libcamera may adjust a request."""
        device, usb = self._devices[position], position in self._webcams
        # The preview configuration keeps the full range of Y; video does not.
        configuration = device.create_preview_configuration(
            main={"format": layout, "size": size},
            raw=None,
            sensor=self._modes[position],
            controls={} if usb else controls,
            buffer_count=BUFFERS,
            display=None,
        )
        device.configure(configuration)
        self._streams[position] = device.camera_configuration()["main"]
        device.start()
        if usb:  # older libcamera drops the controls that a USB camera is started with
            self.set_controls(position, controls)
        return self._streams[position]["format"]

    def set_controls(self, position: int, controls: dict[str, Any]) -> None:
        controls = dict(controls)
        if position in self._webcams and "LensPosition" in controls:
            self._webcams[position].focus(controls.pop("LensPosition"))
        self._devices[position].set_controls(controls)

    def read(self, position: int, after: float, timeout: float) -> Readout | None:
        """The newest frame whose exposure began after the moment `after`; None if none comes in time."""
        deadline = self._now() + timeout
        # flush= needs the exposure time in each frame's metadata, which a USB camera does not give.
        flush = None if position in self._webcams else math.ceil(after * 1e9)
        with suppress(TimeoutError):
            while (remaining := deadline - self._now()) > 0:
                with self._devices[position].captured_request(wait=remaining, flush=flush) as request:
                    metadata = request.get_metadata()
                    if (time := metadata["SensorTimestamp"] / 1e9) >= after:
                        exposure_us, gain = metadata.get("ExposureTime"), metadata.get("AnalogueGain")
                        return Readout(self._pixels(position, request), time, exposure_us, gain)
        return None

    def close(self) -> None:
        for device in self._devices.values():
            device.cancel_all_and_flush()  # stop() would wait for ever behind a capture that timed out
            device.close()

    def _pixels(self, position: int, request: Any) -> np.ndarray:
        stream = self._streams[position]
        if position in self._webcams:  # older versions of picamera2 cannot map its formats
            return self._keep(_trimmed(request.make_array("main"), stream))
        with self._mapped_array(request, "main", write=False) as mapped:
            return self._keep(_trimmed(mapped.array, stream))

    def _tone_of(self, model: str) -> tuple[int, ...] | None:
        """libcamera takes the curve from the file of this name, in the folder of this kind of Pi."""
        try:
            tuning = self._picamera2.load_tuning_file(f"{model}.json")
        except RuntimeError:
            return None
        return tuple(self._picamera2.find_tuning_algo(tuning, "rpi.contrast")["gamma_curve"])


def _trimmed(pixels: np.ndarray, stream: dict[str, Any]) -> np.ndarray:
    """YUV comes with padded rows, and chroma below."""
    width, height = stream["size"]
    return pixels[: None if stream["format"] == "NV12" else height, :width]


def _full_view_mode(modes: list[dict[str, Any]]) -> dict[str, Any] | None:
    """The fastest mode that uses the whole sensor. Left alone, picamera2 picks one that crops it."""

    def area(mode: dict[str, Any]) -> int:
        return mode["crop_limits"][2] * mode["crop_limits"][3]

    raw = [mode for mode in modes if mode.get("bit_depth", 0) >= 10]
    full = [mode for mode in raw if area(mode) >= 0.95 * max(map(area, raw))]
    return max(full, key=lambda mode: mode["fps"], default=None)
