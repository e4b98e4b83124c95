"""The flat sheet on which every subject is painted before a camera looks at it."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

PX_PER_MM = 2.2
_SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class Canvas:
    """A rectangle of the hand's plane, in mm, and its pixels."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def shape(self) -> tuple[int, int]:
        return round((self.bottom - self.top) * PX_PER_MM), round((self.right - self.left) * PX_PER_MM)

    @property
    def to_mm(self) -> np.ndarray:
        return np.array([[1 / PX_PER_MM, 0, self.left], [0, 1 / PX_PER_MM, self.top], [0, 0, 1]])

    def grid(self) -> tuple[np.ndarray, np.ndarray]:
        """x as a row and y as a column, in mm."""
        rows, columns = (np.arange(count, dtype=np.float32) / PX_PER_MM for count in self.shape)
        return columns[None] + self.left, rows[:, None] + self.top

    def blank(self) -> np.ndarray:
        return np.zeros(self.shape, np.uint8)

    def fill(self, image: np.ndarray, polygon: np.ndarray, value: float = 255) -> np.ndarray:
        return cv2.fillPoly(image, [self._fixed(polygon)], (value,) * 3, cv2.LINE_AA, _SUBPIXEL_BITS)

    def stroke(self, image: np.ndarray, lines: np.ndarray, value: float, px: int = 1) -> None:
        """Draws (count, points, 2) open lines."""
        cv2.polylines(image, list(self._fixed(lines)), False, (value,) * 3, px, cv2.LINE_AA, _SUBPIXEL_BITS)

    def mottle(self, rng: np.random.Generator, grain_mm: float) -> np.ndarray:
        """Smooth noise with a deviation near 1."""
        height, width = self.shape
        step = grain_mm * PX_PER_MM
        coarse = rng.standard_normal((int(height / step) + 2, int(width / step) + 2), np.float32)
        return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)

    def _fixed(self, points: np.ndarray) -> np.ndarray:
        pixels = (np.asarray(points) - (self.left, self.top)) * PX_PER_MM
        return np.rint(pixels * 2**_SUBPIXEL_BITS).astype(np.int32)


# Cameras repeat the sheet's last row for ever, which draws the arm out of any frame.
WHOLE = Canvas(-100, -150, 125, 105)


@dataclass(frozen=True, eq=False)
class Sheet:
    """uint8 pictures over WHOLE. Reflectance is already multiplied by the cover."""

    ir: np.ndarray
    visible: np.ndarray  # BGR
    cover: np.ndarray
    glow: np.ndarray | None = None  # BGR light that the subject gives off itself
    scale: float = 1.0  # the subject is this much larger than drawn


def shaded(picture: np.ndarray, shade: np.ndarray) -> np.ndarray:
    """A grey or BGR uint8 picture times a grey one, in which 255 stands for 1."""
    if picture.ndim == 3:
        shade = cv2.cvtColor(shade, cv2.COLOR_GRAY2BGR)
    return cv2.multiply(picture, shade, scale=1 / 255)


def rounded(cover: np.ndarray) -> np.ndarray:
    """The cover, darkened toward its edges as a limb is when lit from the camera."""
    half = cv2.resize(cover, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_NEAREST)
    depth_mm = cv2.distanceTransform(half, cv2.DIST_L2, 3) * (2 / PX_PER_MM)
    facing = 1 - 0.36 * np.exp(-depth_mm / 2.6) - 0.16 * np.exp(-depth_mm / 11)
    shade = cv2.blur(cv2.convertScaleAbs(facing, alpha=255), (3, 3))
    return shaded(cover, cv2.resize(shade, cover.shape[::-1]))


def ellipse(x: float, y: float, half_width: float, half_height: float) -> np.ndarray:
    turn = np.linspace(0, 2 * np.pi, 48)
    return np.column_stack([x + half_width * np.cos(turn), y + half_height * np.sin(turn)])
