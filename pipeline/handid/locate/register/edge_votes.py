"""A coarse search for a known outline among a frame's edges, by their directions alone.

Directions are doubled angles, so a hand may be lighter or darker than what is behind it, and an edge
that crosses the outline votes against it. Clutter therefore sums to about zero.
"""

import cv2
import numpy as np
from numba import njit

_FAINT_EDGE = 200.0  # the squared Sobel response at which an edge gets half a vote
_VECTOR = 16  # float32 values


def edge_directions(frame: np.ndarray) -> np.ndarray:
    """(2, H, W) float32: cosine and sine of twice each pixel's edge normal, shorter where it is faint."""
    sums = np.zeros((3, *frame.shape[:2]), np.float32)
    for channel in (channels := cv2.split(frame)):
        _add_doubled(*cv2.spatialGradient(channel), sums.reshape(3, -1))
    return sums[:2] / (sums[2] + len(channels) * _FAINT_EDGE)


@njit(cache=True, nogil=True, fastmath=True)
def _add_doubled(dx: np.ndarray, dy: np.ndarray, sums: np.ndarray) -> None:
    across, down, cosines, sines, energies = dx.ravel(), dy.ravel(), sums[0], sums[1], sums[2]
    for n in range(len(across)):
        x, y = np.float32(across[n]), np.float32(down[n])
        cosines[n] += x * x - y * y
        sines[n] += (x + x) * y
        energies[n] += x * x + y * y


def best_shift(
    directions: np.ndarray, points: np.ndarray, normals: np.ndarray, radius: int
) -> tuple[float, complex]:
    """The mean vote, at most 1, of the best shift of complex `points` within `radius` px, and that shift."""
    votes = _tally(directions, points, normals, radius)
    _, most, _, (x, y) = cv2.minMaxLoc(votes)
    return most / len(points), complex(x - radius, y - radius)


@njit(cache=True, nogil=True, fastmath=True)
def _tally(directions: np.ndarray, points: np.ndarray, normals: np.ndarray, radius: int) -> np.ndarray:
    _, height, width = directions.shape
    side = 2 * radius + 1
    # Rows are padded to whole vectors, as a loop's scalar tail would take longer than the rest of it.
    padded = -(-side // _VECTOR) * _VECTOR
    stride = width + 2 * padded
    cosines, sines = np.zeros((2, height * stride), np.float32)
    for y in range(height):
        for x in range(width):
            to = np.uint64(y * stride + padded + x)
            cosines[to], sines[to] = directions[0, y, x], directions[1, y, x]
    votes = np.zeros(side * padded, np.float32)
    for n, point in enumerate(points):
        left, top = round(point.real) - radius, round(point.imag) - radius
        if -side < left < width:
            doubled = np.complex64(normals[n] * normals[n])
            for y in range(max(0, -top), min(side, height - top)):
                at, to = np.uint64((top + y) * stride + padded + left), np.uint64(y * padded)
                for x in range(np.uint64(padded)):
                    votes[to + x] += doubled.real * cosines[at + x] + doubled.imag * sines[at + x]
    return votes.reshape(side, padded)[:, :side]
