"""The eight filters that find a palm's lines and edges, and the code of their responses."""

from functools import cache
from itertools import product
from typing import Any

import cv2
import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

DIRECTIONS = 4  # of line filters, and as many edge filters between them
PATCH = 4  # px a side of the squares in which energy is pooled

# In px. Chosen on moving-hands against the strangers of seven other sets; the optimum is flat.
_RADIUS = 4
_SIGMA_ACROSS, _SIGMA_ALONG = 1.5, 2.1
_LINE_WAVELENGTH, _EDGE_WAVELENGTH = 4.5, 5.5
_STRONG = 0.25  # of the pixel's RMS response

_LANES = 16
_FLOATS = ir.VectorType(ir.FloatType(), _LANES)


def _gabor(angle: float, edge: bool) -> np.ndarray:
    """A unit filter that is blind to even light (a line filter) or to a ramp (an edge filter)."""
    y, x = np.mgrid[-_RADIUS : _RADIUS + 1, -_RADIUS : _RADIUS + 1]
    across, along = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    window = np.exp(-0.5 * ((across / _SIGMA_ACROSS) ** 2 + (along / _SIGMA_ALONG) ** 2))
    if edge:
        wave, ignored = np.sin(2 * np.pi * across / _EDGE_WAVELENGTH), across
    else:
        wave, ignored = np.cos(2 * np.pi * across / _LINE_WAVELENGTH), np.ones_like(across)
    kernel = window * (wave - ignored * np.sum(window * wave * ignored) / np.sum(window * ignored**2))
    return kernel / np.linalg.norm(kernel)


FILTERS = [
    _gabor(np.pi * (n + edge / 2) / DIRECTIONS, edge) for edge in (False, True) for n in range(DIRECTIONS)
]


def _in_parts() -> tuple[list[tuple[tuple[int, int], np.ndarray]], list[list[tuple[int, int]]]]:
    """The distinct parts, as (parity in y and x, one quadrant), and each filter's (part, sign) pairs."""
    parts: dict[bytes, tuple[tuple[int, int], np.ndarray]] = {}
    uses: list[list[tuple[int, int]]] = [[] for _ in FILTERS]
    for (bit, kernel), y_sign, x_sign in product(enumerate(FILTERS), (1, -1), (1, -1)):
        half = kernel + y_sign * kernel[::-1]
        weights = np.round((half + x_sign * half[:, ::-1])[_RADIUS:, _RADIUS:] / 4, 9)
        if weights.any():
            sign = 1 if weights[1, 1] > 0 else -1
            weights = (sign * weights + 0.0).astype(np.float32)
            parts.setdefault(weights.tobytes(), ((y_sign, x_sign), weights))
            uses[bit].append((list(parts).index(weights.tobytes()), sign))
    return list(parts.values()), uses


_PARTS, _USES = _in_parts()


def coded(detail: np.ndarray, inside: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A square float32 image's line code, (2, side, side), and each filter's energy in each patch.

    The side must be a multiple of 16.
    """
    return _coded(cv2.copyMakeBorder(detail, _RADIUS, _RADIUS, _RADIUS, _RADIUS, cv2.BORDER_CONSTANT), inside)


@njit(cache=True, nogil=True, fastmath=True)
def _coded(padded: np.ndarray, inside: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Works on a strip of patches at a time, laid flat, so that each loop is long enough to vectorise."""
    size, length = len(inside), PATCH * len(inside)
    code = np.zeros((2, size // PATCH, length), np.uint8)
    pooled = np.empty((size // PATCH, size // PATCH, 2 * DIRECTIONS), np.float32)
    responses = np.empty((2 * DIRECTIONS, length), np.float32)
    bar, columns = np.empty(length, np.float32), np.empty(size, np.float32)
    for strip in range(size // PATCH):
        for row in range(PATCH):
            for x in range(0, size, _LANES):
                _respond(padded, strip * PATCH + row, x, responses, row * size + x)
        signs, strengths, wanted = code[0, strip], code[1, strip], inside.ravel()[strip * length :]
        for first in (0, DIRECTIONS):
            bar[:] = DIRECTIONS / 2
            for bit in range(first, first + DIRECTIONS):
                for x in range(length):
                    bar[x] += responses[bit, x] * responses[bit, x]
            for bit in range(first, first + DIRECTIONS):
                response, flag = responses[bit], np.uint8(1 << bit)
                for x in range(length):
                    strong = response[x] * response[x] > bar[x] * np.float32(_STRONG**2 / DIRECTIONS)
                    signs[x] |= flag if response[x] > 0 else np.uint8(0)
                    strengths[x] |= flag if strong else np.uint8(0)
                for x in range(size):
                    total = np.float32(0)
                    for row in range(PATCH):
                        total += response[np.uint64(row * size + x)] ** 2
                    columns[x] = total
                for patch in range(size // PATCH):
                    total = np.float32(0)
                    for x in range(PATCH):
                        total += columns[np.uint64(patch * PATCH + x)]
                    pooled[strip, patch, bit] = total
        for x in range(length):
            strengths[x] *= wanted[x]
    return code.reshape(2, size, size), pooled


@intrinsic
def _respond(_context: Any, padded: Any, y: Any, x: Any, out: Any, to: Any) -> Any:
    """Sets `out[:, to:to + _LANES]` to each filter's responses in the windows from `padded[y, x]` rightward.

    It is written as LLVM vectors, tap by tap, so that the sums stay in registers. A filter is split into
    parts that are even or odd in y and in x. Four taps then share a product, and mirror images share a part.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        image, out = (context.make_array(signature.args[i])(context, builder, arguments[i]) for i in (0, 3))
        y, x, to = (arguments[i] for i in (1, 2, 4))

        def place(array: Any, row: Any, column: Any) -> Any:
            offset = builder.add(builder.mul(row, builder.extract_value(array.shape, 1)), column)
            return builder.bitcast(builder.gep(array.data, [offset]), _FLOATS.as_pointer())

        def joined(one: Any, other: Any, sign: int = 1) -> Any:
            return (builder.fadd if sign > 0 else builder.fsub)(one, other, flags=["contract"])

        @cache
        def pixels(dy: int, dx: int) -> Any:
            row, column = builder.add(y, y.type(_RADIUS + dy)), builder.add(x, x.type(_RADIUS + dx))
            return builder.load(place(image, row, column), align=4)

        @cache
        def folded(dy: int, dx: int, y_sign: int, x_sign: int | None) -> Any:
            if x_sign is None or not dx:
                return joined(pixels(dy, dx), pixels(-dy, dx), y_sign) if dy else pixels(dy, dx)
            return joined(folded(dy, dx, y_sign, None), folded(dy, -dx, y_sign, None), x_sign)

        sums = [_FLOATS(None)] * len(_PARTS)
        for dy, dx in np.ndindex(_RADIUS + 1, _RADIUS + 1):
            for n, (signs, weights) in enumerate(_PARTS):
                if weight := float(weights[dy, dx]):
                    term = builder.fmul(
                        folded(dy, dx, *signs), _FLOATS([weight] * _LANES), flags=["contract"]
                    )
                    sums[n] = joined(sums[n], term)
        for bit, uses in enumerate(_USES):
            total = _FLOATS(None)
            for n, sign in uses:
                total = joined(total, sums[n], sign)
            builder.store(total, place(out, to.type(bit), to), align=4)

    return types.void(padded, types.intp, types.intp, out, types.intp), build
