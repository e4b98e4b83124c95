"""Points as complex numbers, x + iy in pixels, so that turning and scaling are one product.

With y pointing down, a product with i turns clockwise on screen.
"""

import cv2
import numpy as np
from numba import njit
from numba.extending import register_jitable

NOWHERE = complex(np.nan, np.nan)


def to_complex(xy: np.ndarray) -> np.ndarray:
    return np.array(xy[..., :2], float, order="C").view(complex)[..., 0]


def to_xy(points: np.ndarray) -> np.ndarray:
    return np.array(points, np.complex64, order="C")[..., None].view(np.float32)


def affine(origin: complex, step: complex) -> np.ndarray:
    """The (2, 3) matrix of z -> origin + step * z."""
    return np.array([[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]])


def look_up(image: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nearest pixel to each point, and whether the point is in the image."""
    x, y = np.rint(points.real).astype(np.intp), np.rint(points.imag).astype(np.intp)
    height, width = image.shape[:2]
    inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    return image[y * inside, x * inside], inside


@njit(cache=True, nogil=True)
def is_within(point: complex, height: int, width: int) -> bool:
    """Whether the nearest pixel to a point is in an image of this size."""
    return 0 <= np.rint(point.real) < width and 0 <= np.rint(point.imag) < height


@njit(cache=True, nogil=True)
def in_frame(points: np.ndarray, height: int, width: int, margin: float) -> np.ndarray:
    """Which of (N,) points are at least `margin` px inside an image of this size."""
    inside = np.empty(len(points), np.bool_)
    for n, point in enumerate(points):
        inside[n] = margin <= point.real <= width - 1 - margin and margin <= point.imag <= height - 1 - margin
    return inside


@njit(cache=True, nogil=True)
def nearest(points: np.ndarray, point: complex) -> int:
    """The index of the nearest among (N,) points; 0 for NaN."""
    best, least = 0, np.inf
    for n, other in enumerate(points):
        distance = (other.real - point.real) ** 2 + (other.imag - point.imag) ** 2
        if distance < least:
            best, least = n, distance
    return best


@register_jitable
def enlarged(points: np.ndarray, factor: float) -> np.ndarray:
    """Where points of a reduced image lie in one `factor` times its size."""
    return points * factor + (factor - 1) * (0.5 + 0.5j)


def patch(image: np.ndarray, centre: complex, step: complex, columns: range, rows: range) -> np.ndarray:
    """Pixels at centre + step * (column + i row), as (rows, columns, channels). Edges are repeated."""
    to_image = affine(centre + step * complex(columns.start, rows.start), step)
    size, flags = (len(columns), len(rows)), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    pixels = cv2.warpAffine(image, to_image, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return pixels.reshape(len(rows), len(columns), -1)
