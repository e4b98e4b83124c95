"""Whether a palm is good enough to match, or to enrol."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from handid.imaging.frames import halved
from handid.locate.crop.pixels import CLIPPED
from handid.retry import Reason, Retry
from handid.sample import CROP_PX_PER_L, Band, Palm, Sample

_MIDDLE = np.s_[32:160, 32:160]  # of the crop: palm on every hand
_LEAST_CONTRAST = {"ir": 0.06, "visible": 0.08}  # infrared passes into the skin, which softens the creases
_GRAIN_CONTRAST, _GRAIN_STRUCTURE = 0.17, 0.2  # paper and sensor noise stay under both
_MOVED_SOFTNESS, _MOVED_EVENNESS = 0.55, 0.36  # a palm whose creases all run one way is still sharp
_RIM = np.ones((7, 7), np.uint8)
_GRAIN_LEFT = 0.1  # the share of white noise that survives from the finest scale to the scale of lines


@dataclass(frozen=True)
class Limits:
    """What a palm must have."""

    span: float  # L, in pixels of the frame
    valid: float  # share of the middle
    unclipped: float  # the same, when it is too much light that spoils the rest
    brightness: float  # mean grey level
    softness: float  # at most; see `Detail`


MATCHING = Limits(span=36, valid=0.65, unclipped=0.45, brightness=14, softness=0.69)
ENROLLING = Limits(span=48, valid=0.8, unclipped=0.8, brightness=28, softness=0.64)


@dataclass(frozen=True)
class Detail:
    """How a palm's contrast divides among scales. Soft infrared palms have little, so ratios decide."""

    contrast: float  # at the scale of creases and veins, in percent of the brightness
    structure: float  # that over the finest scale: 0.1 for pure noise, 0.35 for skin
    softness: float  # the coarse scale over that of lines, in the worst direction: 0.45 when sharp
    evenness: float  # contrast in the weakest direction over the strongest; movement lowers it


def check_palm(palm: Palm, band: Band, limits: Limits = MATCHING) -> None:
    """Raise Retry unless the crop shows enough well-exposed skin, with detail."""
    image, valid = palm.image[_MIDDLE], palm.valid[_MIDDLE]
    if cv2.mean(image)[0] < limits.brightness:
        raise Retry(Reason.TOO_DARK)
    lost = valid.size - np.count_nonzero(valid)
    if lost > (1 - limits.valid) * valid.size:
        clipped = np.count_nonzero(image >= CLIPPED)
        if clipped <= lost / 4:
            raise Retry(Reason.CENTRE)
        if lost > (1 - limits.unclipped) * valid.size:
            raise Retry(Reason.TOO_BRIGHT)
    detail = measure_detail(palm)
    only_grain = detail.contrast < _GRAIN_CONTRAST and detail.structure < _GRAIN_STRUCTURE
    moved = detail.softness > _MOVED_SOFTNESS and detail.evenness < _MOVED_EVENNESS
    blurred = moved or detail.softness > limits.softness
    if only_grain or blurred or detail.contrast < _LEAST_CONTRAST[band]:
        raise Retry(Reason.HOLD_STILL)


def check_size(to_frame: np.ndarray, limits: Limits = MATCHING) -> None:
    """Raise Retry if the frame gave the palm too few pixels."""
    if math.hypot(to_frame[0, 0], to_frame[1, 0]) * CROP_PX_PER_L < limits.span:
        raise Retry(Reason.CLOSER)


def check_enrolment_quality(sample: Sample) -> None:
    """Raise Retry for a sample that could be matched but would make a poor template."""
    for band, palm in sample.palms.items():
        check_size(palm.to_frame, ENROLLING)
        check_palm(palm, band, ENROLLING)
    if sample.outline is not None:
        valleys = sample.outline.valleys
        if ((valleys < 0) | (valleys >= sample.outline.frame_size)).any():
            raise Retry(Reason.CENTRE)


def measure_detail(palm: Palm) -> Detail:
    image = halved(palm.image[_MIDDLE].astype(np.float32))
    inside = cv2.erode(np.ascontiguousarray(palm.valid[_MIDDLE][::2, ::2]).view(np.uint8), _RIM)
    blurs = cv2.GaussianBlur(image, (7, 7), 1.0), cv2.GaussianBlur(image, (15, 15), 2.2)
    return Detail(*_detail(image, *blurs, inside, 100 / max(cv2.mean(image, inside)[0], 1)))


@njit(cache=True, nogil=True)
def _detail(
    image: np.ndarray, blurred: np.ndarray, more_blurred: np.ndarray, inside: np.ndarray, percent: float
) -> tuple[float, float, float, float]:
    bendings = _bending(image, inside), _bending(blurred, inside), _bending(more_blurred, inside)
    all_fine = all_lines = softness = strongest = 0.0
    weakest = np.inf
    for direction in range(4):
        fine, lines, coarse = [bending[direction] * percent + 1e-6 for bending in bendings]
        without_grain = lines * math.sqrt(max(1 - (_GRAIN_LEFT * fine / lines) ** 2, 0.5))
        all_fine, all_lines, softness = (
            all_fine + fine,
            all_lines + lines,
            max(softness, coarse / without_grain),
        )
        weakest, strongest = min(weakest, lines), max(strongest, lines)
    return all_lines / 4, all_lines / all_fine, softness, weakest / strongest


@njit(cache=True, nogil=True, fastmath=True)
def _bending(image: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """The typical second derivative in four directions. The root keeps a few strong edges from ruling it."""
    bending, side = np.zeros(4), len(image)
    for direction, (dy, dx) in enumerate(((0, 1), (1, 0), (1, 1), (1, -1))):
        total = count = np.float32(0)
        for y in range(1, side - 1):
            before, here, after, counts = (
                image[y - dy, 1 - dx :],
                image[y, 1:],
                image[y + dy, 1 + dx :],
                inside[y, 1:],
            )
            for x in range(side - 2):
                total += np.sqrt(abs(before[x] + after[x] - here[x] - here[x])) * np.float32(counts[x])
                count += np.float32(counts[x])
        bending[direction] = (total / max(float(count), 1)) ** 2 / (dy * dy + dx * dx)
    return bending
