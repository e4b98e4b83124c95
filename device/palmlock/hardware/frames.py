"""A camera's frame, and the thumbnail on which the door keeps watch."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from palmlock.hardware.tone import ToneCurve

THUMBNAIL = (40, 30)  # cells across and down
MIDDLE = np.s_[7:-7, 10:-10]  # the cells where a palm is held
NOWHERE = np.zeros(THUMBNAIL[::-1], bool)


@dataclass(frozen=True, eq=False)
class Frame:
    image: np.ndarray  # grey, or BGR from a visible camera
    readout: float  # when the first row's exposure ended, in the clock's seconds
    dose: float  # exposure times gain, as a multiple of the preset
    tone: ToneCurve
    led_share: float = 1.0  # of each row's exposure, for which the LEDs of a lit frame were on

    @property
    def led_dose(self) -> float:
        """The dose that would give their light this level if they were not dimmed."""
        return self.dose * self.led_share

    @cached_property
    def samples(self) -> np.ndarray:
        """A sparse grid of untouched pixels."""
        return cv2.resize(self.image, (THUMBNAIL[0] * 4, THUMBNAIL[1] * 4), interpolation=cv2.INTER_NEAREST)

    @cached_property
    def thumbnail(self) -> np.ndarray:
        """Float levels with the noise averaged out. Of colours, the brightest: it clips first."""
        small = cv2.resize(self.samples.astype(np.float32), THUMBNAIL, interpolation=cv2.INTER_AREA)
        return (
            small if small.ndim == 2 else np.maximum(np.maximum(small[..., 0], small[..., 1]), small[..., 2])
        )

    @cached_property
    def light(self) -> np.ndarray:
        """The thumbnail as light; 1 would fill the range at the preset exposure."""
        return self.tone.to_light(self.thumbnail) / self.dose


def quantile(values: np.ndarray, share: float) -> float:
    """np.quantile costs many times as much on a thumbnail, and the idle watch is counted in microseconds."""
    rank = int(share * (values.size - 1))
    return float(np.partition(values, rank, axis=None)[rank])


def widened(cells: np.ndarray, by: int = 1) -> np.ndarray:
    return cv2.dilate(cells.view(np.uint8), np.ones((2 * by + 1,) * 2, np.uint8)).view(bool)


def as_pixels(cells: np.ndarray, image: np.ndarray) -> np.ndarray:
    """A mask of thumbnail cells, as a uint8 mask of 0 and 1 at the image's size."""
    return cv2.resize(cells.view(np.uint8), image.shape[1::-1], interpolation=cv2.INTER_NEAREST)
