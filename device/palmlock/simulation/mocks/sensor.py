"""A mock camera module: its data sheet, its rolling shutter, its lens and its noise."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from handid.sample import Band
from palmlock.simulation.mocks.board import LUX, NOISE, SENSITIVITY, Board
from palmlock.simulation.mocks.pins import WiredPin
from palmlock.simulation.mocks.scene import GAMMA, Lighting, Scene, Size, Still, picture
from palmlock.simulation.mocks.webcam import VideoNode

_NOISE_STEPS, _NOISE_BIAS = 16, 128  # of the stored noise: to a standard deviation, and for zero
_WEBCAM_SENSITIVITY = 8.0  # times Module 3's; a guess
_EMPTY_VARIANTS = 5
_DEPTH_OF_FIELD = 0.4  # dioptres to either side
_BLUR_PER_DIOPTRE = 0.9  # pixels


class SensorMode(NamedTuple):
    size: Size
    fps: float
    crop: tuple[int, int, int, int]


@dataclass(frozen=True)
class Module:
    """`sees` is the band that its optics pass. It has no modes if it is a USB camera."""

    model: str
    id: str
    sees: Band
    modes: tuple[SensorMode, ...] = ()
    motorised: bool = False


IMX708_MODES = (
    SensorMode((1536, 864), 120.13, (768, 432, 3072, 1728)),
    SensorMode((2304, 1296), 56.03, (0, 0, 4608, 2592)),
    SensorMode((4608, 2592), 14.35, (0, 0, 4608, 2592)),
)
_PORT = "/base/axi/pcie@1000120000/rp1/i2c@{}"
MODULE_3_NOIR = Module("imx708_wide_noir", _PORT.format("88000/imx708@1a"), "ir", IMX708_MODES, True)
MODULE_3 = Module("imx708_wide", _PORT.format("80000/imx708@1a"), "visible", IMX708_MODES, True)
WEBCAM = Module(
    "USB Camera", "/base/scb/pcie@7d500000/pci@0,0/usb@0,0-1.2:1.0-1234:5678", "visible", (), True
)


class Shot(NamedTuple):
    """How one frame was exposed. Times are in seconds."""

    readout: float  # when the first row's exposure ended
    scan: float  # by how much the last row trails the first
    exposure: float
    gain: float
    lens: float
    zoom: float
    blends_earlier_frame: bool


class Sensor:
    """One module in its place. `lights` are the LEDs that reach it, and `band` is the place."""

    def __init__(self, module: Module, scene: Scene, board: Board, focus: float) -> None:
        self.module = module
        self.scene = scene
        self.band = module.sees
        self.board = board
        self.node = None if module.modes else VideoNode()
        self.lights: dict[Band, WiredPin] = {}
        self.misses: dict[Band, Callable[[float], bool]] = {}  # whether the flash that began then failed
        self.sharp_at = focus
        self.upside_down = False
        self.faults: set[str] = set()
        self.in_use: object = None  # by which Picamera2
        self._frames_read = 0
        self._last: np.ndarray | None = None

    def holds_exposure(self, moment: float) -> bool:
        """A photograph cannot be exposed again, so controls have no effect while one is shown."""
        return isinstance(self.scene.at(moment).content, Still)

    def read(self, shot: Shot, size: Size) -> np.ndarray:
        """Grey or BGR, by the light that it sees. Read-only, as frames of the empty scene are reused."""
        if "frozen" in self.faults and self._last is not None:
            return self._last
        self._frames_read += 1
        scene, showing = self.scene, self.scene.at(shot.readout - shot.exposure)
        light, lit = self._lit_rows(shot, size[1])
        view = light, self.band, size
        sensitivity = SENSITIVITY * (_WEBCAM_SENSITIVITY if self.node else 1)
        per_lux = float(f"{sensitivity * shot.exposure * 1e6 * shot.gain:.4g}")
        noise = round(NOISE * math.sqrt(shot.gain), 2)

        def lighting(on: float) -> Lighting:
            white = LUX[light] * per_lux
            board = None if self.node else self.board
            return Lighting(on * scene.leds[light] * white, scene.daylight * white, per_lux, board)

        def under(on: float) -> np.ndarray:
            props = scene.props_at(shot.readout) if on or scene.daylight else ()
            return picture(
                showing.content, showing.shift(shot.readout), props, view, lighting(on), scene.glow
            )

        plain = isinstance(lit, bool) and shot.zoom == 1 and not shot.blends_earlier_frame
        empty = showing.content is None and not scene.props
        if plain and (empty or not (lit or scene.daylight or light == "visible")) and not self.upside_down:
            variant = self._frames_read % _EMPTY_VARIANTS
            self._last = _empty_frame(view, lighting(bool(lit)), scene.glow, noise, variant)
            return self._last
        # A row that is lit for part of its exposure gathers that part of the light, before anything clips.
        most = round(float(np.max(lit)), 3)
        image = under(most) if np.ptp(lit * 1.0) < 1e-3 else _mixed(under(0), under(most), lit / np.max(lit))
        if self.upside_down:
            image = cv2.flip(image, -1)
        if shot.zoom != 1:
            centre = (size[0] / 2, size[1] / 2)
            image = cv2.warpAffine(image, cv2.getRotationMatrix2D(centre, 0, shot.zoom), size)
        if blur := self._defocus(shot):
            image = cv2.GaussianBlur(image, (0, 0), blur)
        if shot.blends_earlier_frame and self._last is not None and self._last.shape == image.shape:
            image = cv2.addWeighted(image, 0.7, self._last, 0.3, 0)
        self._last = _noisy(image, noise, self._frames_read)
        return self._last

    def _defocus(self, shot: Shot) -> float:
        lens = self.node.lens if self.node else shot.lens
        miss = abs(lens - self.sharp_at) if self.module.motorised else 0.0
        return max(miss - _DEPTH_OF_FIELD, 0.0) * _BLUR_PER_DIOPTRE

    def _lit_rows(self, shot: Shot, rows: int) -> tuple[Band, bool | np.ndarray]:
        """The light, and one answer for the whole frame or for each row the lit share of its exposure."""
        opens, closes = shot.readout - shot.exposure, shot.readout + shot.scan
        band, spans = self.band, []
        for name, light in self.lights.items():
            until = np.inf
            for moment, on in reversed(light.history):
                if on and moment < closes and not (name in self.misses and self.misses[name](moment)):
                    band = name
                    spans.append((moment, until))
                if moment <= opens:
                    break
                until = moment
        if not spans or any(start <= opens and end >= closes for start, end in spans):
            return band, bool(spans)
        ends = shot.readout + np.linspace(0, shot.scan, rows)
        lit = sum(
            np.clip(np.minimum(ends, end) - np.maximum(ends - shot.exposure, start), 0, None)
            for start, end in spans
        )
        return band, np.minimum(lit / shot.exposure, 1)


def _mixed(unlit: np.ndarray, lit: np.ndarray, share: np.ndarray) -> np.ndarray:
    share = share.reshape(-1, *[1] * (lit.ndim - 1))
    return np.rint((share * lit**GAMMA + (1 - share) * unlit**GAMMA) ** (1 / GAMMA)).astype(np.uint8)


@lru_cache(maxsize=4 * _EMPTY_VARIANTS)
def _empty_frame(
    view: tuple[Band, Band, Size], lighting: Lighting, glow: float, noise: float, variant: int
) -> np.ndarray:
    return _noisy(picture(None, (0, 0), (), view, lighting, glow), noise, variant)


def _noisy(image: np.ndarray, sigma: float, serial: int) -> np.ndarray:
    start = serial * 7919 % 100_003
    noise = _noise(image.size)[start : start + image.size].reshape(image.shape)
    noisy = cv2.addWeighted(image, 1, noise, sigma / _NOISE_STEPS, -_NOISE_BIAS * sigma / _NOISE_STEPS)
    noisy = cv2.max(noisy, cv2.threshold(image, 254, 255, cv2.THRESH_BINARY)[1])  # a full well has no noise
    noisy.flags.writeable = False
    return noisy


@lru_cache(maxsize=4)
def _noise(pixels: int) -> np.ndarray:
    """One long run of noise, of which each frame takes a different stretch."""
    run = np.random.default_rng(0).standard_normal(pixels + 100_003, np.float32)
    return np.rint(run * _NOISE_STEPS + _NOISE_BIAS).astype(np.uint8)
