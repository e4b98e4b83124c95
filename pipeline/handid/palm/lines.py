"""Line codes: where a palm's creases and veins lie, and which way they run.

A code is a (2, rows, columns) uint8 array with a bit for each of eight filters. Plane 0 holds the signs of
the responses and plane 1 says which are strong enough to count, so flat skin agrees with nothing.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numba import njit

from handid.imaging.frames import halved
from handid.imaging.kernels import for_reading
from handid.palm.filters import DIRECTIONS, PATCH, coded
from handid.palm.specks import is_specked, without_specks
from handid.sample import CROP_SIZE, Palm

SIZE = CROP_SIZE // 2  # px a side of the working image; every length below is in these
CELLS = SIZE // 2  # a template keeps the code of every second pixel
COARSE_CELLS = CELLS // 2

# Chosen on moving-hands against the strangers of seven other sets; the optimum is flat.
_SHADING_SIGMA = 5.0
_CONTRAST_SIGMA, _BOLDNESS_SIGMA = 1.7, 1.2  # patches
_TOO_BOLD = 3.0  # times the palm's median energy
_LOG = np.log(np.arange(256, dtype=np.float32) + 8)
_NEIGHBOURS = np.ones((3, 3), np.uint8)
_FAINTEST = 1e-4  # in log light: below this is rounding error, not skin


@dataclass(frozen=True, eq=False)
class Lines:
    """One palm, ready to be a probe or to give a template."""

    detail: np.ndarray  # (SIZE, SIZE) float32 log light less its shading, 0 off the palm
    inside: np.ndarray  # (SIZE, SIZE) uint8, 1 on the palm
    code: np.ndarray  # (2, SIZE, SIZE)
    even: np.ndarray  # `detail` at even contrast

    @classmethod
    def of_palm(cls, palm: Palm) -> "Lines":
        """Gain, shading, specks of dirt and whatever lies off the hand leave no mark."""
        if palm.image.shape != palm.valid.shape or palm.image.shape != (CROP_SIZE, CROP_SIZE):
            raise ValueError(f"a palm's image and mask must each be {CROP_SIZE} px square")
        mask = for_reading(palm.valid)
        light, valid = _log_light(for_reading(palm.image), mask)
        inside = cv2.erode(valid.astype(np.uint8), _NEIGHBOURS)
        if is_specked(light, inside):
            light, _ = _log_light(for_reading(without_specks(palm.image * mask)), mask)
        shading = _smoothed(light) / (_smoothed(valid) + 1e-9)
        return cls.of_detail(light - shading * valid, inside)

    @classmethod
    def of_detail(cls, detail: np.ndarray, inside: np.ndarray) -> "Lines":
        energy = _blurred(halved(halved(detail * detail)), _CONTRAST_SIGMA)
        energy += np.float32(0.1 * _typical(energy, inside) + _FAINTEST**2)
        even = detail * cv2.resize(1 / np.sqrt(energy), (SIZE, SIZE))
        code, pooled = coded(even, inside)
        _weaken_bold(code[1], _blurred(pooled * energy[..., None], _BOLDNESS_SIGMA), inside)
        return cls(detail, inside, code, even)

    @cached_property
    def coarse(self) -> np.ndarray:
        """(2, COARSE_CELLS, COARSE_CELLS): the same filters an octave lower, which only a shortlist needs."""
        return coded(2 * cv2.pyrDown(self.even), self.inside[::2, ::2].copy())[0][:, ::2, ::2].copy()

    @property
    def area(self) -> float:
        """The share of the crop that is coded."""
        return cv2.countNonZero(self.inside) / self.inside.size


def code_picture(palm: Palm) -> np.ndarray:
    """A template's code as a BGR image: hue is a dark line's direction, and black is no line."""
    signs, strong = Lines.of_palm(palm).code[:, ::2, ::2]
    dark = np.unpackbits((~signs & strong)[..., None], axis=2, count=DIRECTIONS, bitorder="little")
    direction = dark @ np.exp(2j * np.pi * np.arange(DIRECTIONS) / DIRECTIONS)
    hue = np.angle(direction) % (2 * np.pi) * 90 / np.pi
    colours = np.dstack([hue, np.abs(direction) * 170, np.minimum(dark.sum(axis=2) * 110, 255)])
    return cv2.cvtColor(colours.astype(np.uint8), cv2.COLOR_HSV2BGR)


def _blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    side = 2 * round(2.5 * sigma) + 1
    return cv2.GaussianBlur(image, (side, side), sigma)


def _smoothed(image: np.ndarray) -> np.ndarray:
    """A blur of _SHADING_SIGMA at half the size. The way down and the way up each add a variance of 1."""
    return cv2.pyrUp(_blurred(cv2.pyrDown(image), (_SHADING_SIGMA**2 - 2) ** 0.5 / 2))


@njit(cache=True, nogil=True)
def _log_light(image: np.ndarray, valid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """At half the size, as float32: the mean log light, and 1 where all four pixels are valid. Else 0."""
    light, whole = np.empty((SIZE, SIZE), np.float32), np.empty((SIZE, SIZE), np.float32)
    for y in range(SIZE):
        upper, lower, valid_upper, valid_lower = (
            image[2 * y],
            image[2 * y + 1],
            valid[2 * y],
            valid[2 * y + 1],
        )
        for x in range(SIZE):
            whole[y, x] = (
                valid_upper[2 * x] & valid_upper[2 * x + 1] & valid_lower[2 * x] & valid_lower[2 * x + 1]
            )
        for x in range(SIZE):
            total = _LOG[upper[2 * x]] + _LOG[upper[2 * x + 1]] + _LOG[lower[2 * x]] + _LOG[lower[2 * x + 1]]
            light[y, x] = total * np.float32(0.25) * whole[y, x]
    return light, whole


@njit(cache=True, nogil=True)
def _typical(patches: np.ndarray, inside: np.ndarray) -> float:
    """The median of every second patch that lies on the palm."""
    ordered, count = np.zeros(patches.size, np.float32), 0
    for y in range(0, len(patches), 2):
        for x in range(0, len(patches), 2):
            if inside[y * PATCH + PATCH // 2, x * PATCH + PATCH // 2]:
                ordered[count], count = patches[y, x], count + 1
    for value in ordered[:count]:  # Counting is quicker than sorting so few, as it has no branch.
        below = level = 0
        for n in range(count):
            below, level = below + (ordered[n] < value), level + (ordered[n] <= value)
        if below <= count // 2 < level:
            return float(value)
    return 0.0


@njit(cache=True, nogil=True)
def _weaken_bold(strengths: np.ndarray, energy: np.ndarray, inside: np.ndarray) -> None:
    """Takes the strength from each filter in the patches where a bold mark rules it.

    Strangers share the boldest marks: principal lines, folds, the rim, dust on the window. They help to
    find a hand, so the coarse code keeps them, but they are no evidence. The filters across a fold still
    see the skin.
    """
    limits = np.zeros(2)  # for line filters, and for edge filters
    for bit in range(2 * DIRECTIONS):
        limits[bit // DIRECTIONS] += _TOO_BOLD / DIRECTIONS * _typical(energy[:, :, bit], inside)
    quiet = np.empty(SIZE, np.uint8)
    for row in range(SIZE // PATCH):
        for patch in range(SIZE // PATCH):
            bits = 0
            for bit in range(2 * DIRECTIONS):
                bits |= (energy[row, patch, bit] <= limits[bit // DIRECTIONS]) << bit
            for x in range(PATCH):
                quiet[patch * PATCH + x] = bits
        for line in strengths[row * PATCH : (row + 1) * PATCH]:
            for x in range(SIZE):
                line[x] &= quiet[x]
