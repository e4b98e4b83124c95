"""Moves a contour that was traced in a reduced mask onto the edge in the frame itself."""

import math
from dataclasses import replace

import cv2
import numpy as np
from numba import njit

from handid.imaging.kernels import changes, profiles, with_channels
from handid.imaging.plane import to_complex, to_xy
from handid.sample import Outline

_REACH, _STEP = 8, 0.005  # samples to either side along the normal; L between them
_BETWEEN = np.arange(0.5 - _REACH, _REACH, dtype=np.float32)


def sharpened(outline: Outline, frame: np.ndarray) -> Outline:
    """The outline with each contour point on the nearest edge of a grey or BGR frame, to under a pixel."""
    points = to_complex(outline.contour)
    steps = _normals(points, _STEP * math.dist(outline.valleys[0], outline.valleys[2]))
    across = cv2.GaussianBlur(profiles(with_channels(frame), points, steps, _REACH, 0.0), (3, 3), 1.0)
    return replace(outline, contour=to_xy(points + steps * _edges(changes(with_channels(across), 1))))


@njit(cache=True, nogil=True)
def _normals(loop: np.ndarray, length: float) -> np.ndarray:
    normals = np.empty_like(loop)
    for n in range(len(loop)):
        tangent = loop[n + 2 - len(loop)] - loop[n - 2]
        normals[n] = 1j * tangent * (length / max(math.sqrt(tangent.real**2 + tangent.imag**2), 1e-6))
    return normals


@njit(cache=True, nogil=True, fastmath=True)
def _edges(change: np.ndarray) -> np.ndarray:
    """Where each profile changes most, in samples from its middle."""
    shifts = np.empty(len(change))
    for n in range(len(change)):
        # The 1 is the weight of staying put, which an edge of a few grey levels outweighs.
        mass, moment = np.float32(1), np.float32(0)
        for k in range(2 * _REACH):
            weight = change[n, k] * change[n, k] * change[n, k]
            mass, moment = mass + weight, moment + weight * _BETWEEN[k]
        shifts[n] = moment / mass
    return shifts
