"""Line codes: where a palm's creases and veins lie, and which way they run."""

from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from handid.sample import CROP_SIZE, Palm

CELLS = 48  # a cell is 4 px of the crop, and one byte of the code: a bit for each direction
COARSE_CELLS = CELLS // 2
DIRECTIONS = 8

_WORK_SIZE = CROP_SIZE // 2
_RADIUS = 4
_WAVELENGTH, _SIGMA_ACROSS, _SIGMA_ALONG = 5.0, 1.3, 1.95  # px at the working size
_SHADING_SIGMA = 4.0
_FLAT = 0.5  # of the palm's median line energy: fainter cells lose their bits
_STRONG = 0.4
_LOG = np.log(np.arange(256, dtype=np.float32) + 8)


@dataclass(frozen=True, eq=False)
class LineCode:
    """Two ternary codes of one palm. Plane 0 holds signs; plane 1 says which signs are strong."""

    fine: np.ndarray  # (2, CELLS, CELLS) uint8
    coarse: np.ndarray  # (2, COARSE_CELLS, COARSE_CELLS) uint8, the same filters an octave lower

    def to_bytes(self) -> bytes:
        return self.fine.tobytes() + self.coarse.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes | memoryview) -> "LineCode":
        fine, coarse = np.split(np.frombuffer(data, np.uint8), [2 * CELLS**2])
        return cls(fine.reshape(2, CELLS, CELLS), coarse.reshape(2, COARSE_CELLS, COARSE_CELLS))


CODE_BYTES = 2 * (CELLS**2 + COARSE_CELLS**2)


def line_code(palm: Palm) -> LineCode:
    """Code a crop. Gain, shading and whatever lies off the hand leave no mark."""
    size = (_WORK_SIZE, _WORK_SIZE)
    light = cv2.resize(cv2.LUT(palm.image, _LOG), size, interpolation=cv2.INTER_AREA)
    valid = np.floor(cv2.resize(palm.valid.astype(np.float32), size, interpolation=cv2.INTER_AREA))
    shading = cv2.GaussianBlur(light * valid, (0, 0), _SHADING_SIGMA)
    detail = (light - shading / (cv2.GaussianBlur(valid, (0, 0), _SHADING_SIGMA) + 1e-6)) * valid
    inside = cv2.erode(valid, np.ones((3, 3), np.uint8))
    return LineCode(_code(detail, inside), _code(cv2.pyrDown(detail), inside[::2, ::2]))


def code_picture(palm: Palm) -> np.ndarray:
    """The code as a BGR image: hue is a dark line's direction, and black is no line."""
    signs, strong = line_code(palm).fine
    dark = np.unpackbits((~signs & strong)[..., None], axis=2, bitorder="little")
    direction = dark @ np.exp(2j * np.pi * np.arange(DIRECTIONS) / DIRECTIONS)
    hue = np.angle(direction) % (2 * np.pi) * 90 / np.pi
    value = np.minimum(dark.sum(axis=2) * 50, 255)
    colours = np.dstack([hue, np.minimum(np.abs(direction) * 90, 255), value]).astype(np.uint8)
    return cv2.cvtColor(colours, cv2.COLOR_HSV2BGR)


def _filters() -> np.ndarray:
    """Zero-mean even Gabor filters, one row for each direction."""
    y, x = np.mgrid[-_RADIUS : _RADIUS + 1, -_RADIUS : _RADIUS + 1].reshape(2, -1)
    angle = np.pi * np.arange(DIRECTIONS)[:, None] / DIRECTIONS
    across, along = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    window = np.exp(-0.5 * ((across / _SIGMA_ACROSS) ** 2 + (along / _SIGMA_ALONG) ** 2))
    wave = np.cos(2 * np.pi * across / _WAVELENGTH)
    filters = window * (wave - np.average(wave, axis=1, weights=window, keepdims=True))
    return (filters / np.linalg.norm(filters, axis=1, keepdims=True)).astype(np.float32)


_FILTERS = _filters()


def _code(detail: np.ndarray, inside: np.ndarray) -> np.ndarray:
    side = len(detail) // 2
    padded = cv2.copyMakeBorder(detail, *[_RADIUS] * 4, cv2.BORDER_CONSTANT)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (side * 2 - 1,) * 2)[:-1, :-1, ::2, ::2]
    responses = _FILTERS @ windows.reshape(-1, side * side)
    energy = np.mean(responses**2, axis=0)
    counted = inside[::2, ::2].ravel() > 0
    typical = np.median(energy[counted]) if counted.any() else 0.0
    # The floor keeps rounding error in a blank palm from passing for lines.
    bar = np.where(counted, _STRONG * np.sqrt(energy + _FLAT * typical) + 1e-5, np.inf)
    return _pack(responses, bar.astype(np.float32)).reshape(2, side, side)


@njit(cache=True, nogil=True)
def _pack(responses: np.ndarray, bar: np.ndarray) -> np.ndarray:
    code = np.zeros((2, len(bar)), np.uint8)
    for direction in range(DIRECTIONS):
        for cell in range(len(bar)):
            response = responses[direction, cell]
            code[0, cell] |= np.uint8(response > 0) << direction
            code[1, cell] |= np.uint8(abs(response) > bar[cell]) << direction
    return code
