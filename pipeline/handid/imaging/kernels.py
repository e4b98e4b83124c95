"""Small compiled steps that several stages share. On a few hundred points, numpy is mostly overhead."""

import numpy as np
from numba import njit


def for_reading(array: np.ndarray) -> np.ndarray:
    """Contiguous and read-only, whatever it was. Numba would compile a kernel anew for each kind of array."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def with_channels(image: np.ndarray) -> np.ndarray:
    """A grey or colour image as (H, W, C), for reading, so that one compiled form serves both."""
    return for_reading(image).reshape(*image.shape[:2], -1)


@njit(cache=True, nogil=True, fastmath=True)
def profiles(
    image: np.ndarray, points: np.ndarray, steps: np.ndarray, reach: int, aside: float
) -> np.ndarray:
    """(N, 2 * reach + 1, C) float32 values of an (H, W, C) image at complex `points` plus whole `steps`.

    Unless `aside` is 0, each is a mean with the two so many steps to either side. Edges are repeated.
    """
    count, length, channels = len(points), 2 * reach + 1, image.shape[2]
    xs, ys = np.empty(count * length, np.float32), np.empty(count * length, np.float32)
    values = np.zeros(count * length * channels, np.float32)
    lanes = 1 if aside else 0
    for lane in range(-lanes, lanes + 1):
        for n in range(count):
            start = points[n] + steps[n] * complex(-reach, lane * aside)
            x, y = np.float32(start.real), np.float32(start.imag)
            dx, dy = np.float32(steps[n].real), np.float32(steps[n].imag)
            for k in range(np.uint32(n * length), np.uint32((n + 1) * length)):
                xs[k], ys[k], x, y = x, y, x + dx, y + dy
        _add_interpolated(image, xs, ys, np.float32(1 / (2 * lanes + 1)), values)
    return values.reshape(count, length, channels)


@njit(cache=True, nogil=True)
def _add_interpolated(
    image: np.ndarray, xs: np.ndarray, ys: np.ndarray, share: float, values: np.ndarray
) -> None:
    """Only the fetching of pixels is scalar: the loops before and after it become vector code."""
    height, width, channels = image.shape
    pixels, row = image.ravel(), width * channels
    right, below = np.uint64(channels if width > 1 else 0), np.uint64(row if height > 1 else 0)
    corners = np.empty(len(xs), np.uint32)
    for k in range(len(xs)):
        left, xs[k] = _whole_and_part(xs[k], width)
        top, ys[k] = _whole_and_part(ys[k], height)
        corners[k] = top * np.int32(row) + left * np.int32(channels)
    four, mixed = np.empty((4, len(xs)), pixels.dtype), np.empty(len(xs), np.float32)
    a, b, d, e = four[0], four[1], four[2], four[3]
    for c in range(channels):
        for k in range(len(xs)):
            at = np.uint64(corners[k]) + np.uint64(c)
            a[k], b[k], d[k], e[k] = (
                pixels[at],
                pixels[at + right],
                pixels[at + below],
                pixels[at + below + right],
            )
        for k in range(len(xs)):
            upper = np.float32(a[k]) + xs[k] * (np.float32(b[k]) - np.float32(a[k]))
            lower = np.float32(d[k]) + xs[k] * (np.float32(e[k]) - np.float32(d[k]))
            mixed[k] = share * (upper + ys[k] * (lower - upper))
        for k in range(len(xs)):
            values[np.uint64(k * channels + c)] += mixed[k]


@njit(cache=True, nogil=True, inline="always")
def _whole_and_part(at: np.float32, size: int) -> tuple[np.int32, np.float32]:
    """The first of the two pixels that a place lies between, and how far past it. NaN counts as 0."""
    last = np.float32(size - 1)
    at = at if at > np.float32(0) else np.float32(0)
    at = at if at < last else last
    whole = max(min(np.int32(at), np.int32(size - 2)), np.int32(0))
    return whole, at - np.float32(whole)


@njit(cache=True, nogil=True)
def changes(profile: np.ndarray, apart: int) -> np.ndarray:
    """(N, M - apart): how much (N, M, C) profiles differ over that many samples, by the mean channel."""
    count, length, channels = profile.shape
    change, share = np.zeros((count, length - apart), np.float32), np.float32(1 / channels)
    for n in range(count):
        for k in range(length - apart):
            for c in range(channels):
                change[n, k] += abs(profile[n, np.uint32(k + apart), c] - profile[n, k, c]) * share
    return change


@njit(cache=True, nogil=True)
def solved(system: np.ndarray) -> np.ndarray:
    """Gauss-Jordan on a positive definite matrix with its right-hand sides beside it, which it overwrites.

    LAPACK would cost every command the import of scipy.
    """
    size, columns = system.shape
    for pivot in range(size):
        for row in range(size):
            factor = (system[row, pivot] - (row == pivot)) / system[pivot, pivot]
            for column in range(columns):
                system[row, column] -= factor * system[pivot, column]
    return system[:, size:].copy()
