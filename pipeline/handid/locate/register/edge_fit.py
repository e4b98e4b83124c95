"""Pulls an outline onto the nearest edges of a frame. Registration and the shape model share this."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numba import njit

from handid.imaging.kernels import profiles, solved
from handid.imaging.plane import in_frame, to_complex
from handid.retry import Reason, Retry
from handid.sample import Outline

REACH = 5  # samples to either side of the outline
_FEWEST_POINTS = 20
_FAINTEST_EDGE = 3.0  # grey levels
_NEARNESS = np.exp(-0.5 * (np.arange(-REACH, REACH + 1) / (0.7 * REACH)) ** 2)


@dataclass(frozen=True, eq=False)
class Rim:
    """Points of an outline that lie on a real edge of the hand, with their outward unit normals."""

    points: np.ndarray  # complex
    normals: np.ndarray  # complex
    indices: np.ndarray  # into the outline's contour
    centre: complex  # between the outer valleys
    unit: float  # L, their distance

    @classmethod
    def of(cls, outline: Outline, count: int) -> Rim:
        """Leaves out the frame's border, and the forearm, which lies at another depth."""
        loop = to_complex(outline.contour)
        index, _, little = to_complex(outline.valleys).tolist()
        centre, unit = (index + little) / 2, abs(index - little)
        width, height = outline.frame_size
        indices, normals = _spread_along(
            loop, in_frame(loop, height, width, 0.06 * unit), centre, unit, count
        )
        if not len(indices):
            raise Retry(Reason.CENTRE)
        return cls(loop[indices], normals, indices, centre, unit)

    def rarity(self) -> np.ndarray:
        """Weights near 1 that favour tips and valleys: those few alone stop a slide along the fingers."""
        doubled = self.normals**2
        return 1 / np.maximum(1 + (doubled * (1.6 * doubled.sum().conj() / len(doubled))).real, 0.25)


@njit(cache=True, nogil=True)
def _spread_along(
    loop: np.ndarray, seen: np.ndarray, centre: complex, unit: float, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The indices and normals of up to `count` seen points near the centre; of none, if there are few."""
    usable, found, length = np.empty(len(loop), np.intp), 0, 0.0
    for n, point in enumerate(loop):
        away, move = point - centre, point - loop[max(n - 1, 0)]
        length += math.sqrt(move.real**2 + move.imag**2)
        if seen[n] and away.real**2 + away.imag**2 < (2.2 * unit) ** 2:
            usable[found], found = n, found + 1
    count = min(count, found) if found >= _FEWEST_POINTS else 0
    indices, normals = np.empty(count, np.intp), np.empty(count, np.complex128)
    for n in range(count):
        at, span = usable[n * (found - 1) // (count - 1)], max(1, round(0.04 * unit * len(loop) / length))
        tangent = loop[(at + span) % len(loop)] - loop[(at - span) % len(loop)]
        indices[n], normals[n] = at, tangent * (-1j / max(abs(tangent), 1e-9))
    return indices, normals


def affine_moves(local: np.ndarray) -> np.ndarray:
    """(6, N) complex: how points move under a shift, a scaling and a shear, then under each turned 90°."""
    moves = np.ones((6, len(local)), complex)
    moves[1], moves[2] = local, local.conj()
    moves[3:] = 1j * moves[:3]
    return moves


@njit(cache=True, nogil=True)
def profiles_across(image: np.ndarray, points: np.ndarray, steps: np.ndarray, reach: int) -> np.ndarray:
    """(N, 2 * reach + 1, C) float32 values across the outline, each a mean of three along it."""
    return profiles(image, points, steps, reach, 1.5)


@njit(cache=True, nogil=True)
def strongest_edges(strength: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From (N, 2 * REACH + 1) edge strengths: each row's peak, in samples outward, and its worth in 0..1."""
    gaps, worth = np.zeros(len(strength)), np.zeros(len(strength))
    for n, row in enumerate(strength):
        best = 0.0
        for k in range(1, 2 * REACH):
            before, peak, after = row[k - 1], row[k], row[k + 1]
            if before <= peak > after and peak * _NEARNESS[k] > best:
                best = peak * _NEARNESS[k]
                gaps[n] = k - REACH + (after - before) / max(2 * (2 * peak - before - after), 1e-3)
                worth[n] = peak**2 / (peak**2 + _FAINTEST_EDGE**2)
    return gaps, worth


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def solve_moves(
    effects: np.ndarray, gaps: np.ndarray, worth: np.ndarray, stiffness: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """The amounts of K moves that close N gaps along the normals, and the gaps that remain.

    `effects` is (K, N). Gaps that stay well over `tolerance` are other objects' edges and lose their say.
    """
    moves, count = effects.shape
    remaining, weights, amounts = gaps.copy(), np.empty(count), np.zeros(moves)
    for scale in (3 * tolerance, 1.5 * tolerance, tolerance):
        for n in range(count):
            weights[n] = worth[n] / (1 + (remaining[n] / scale) ** 2) ** 2
        system = np.zeros((moves, moves + 1))
        for i in range(moves):
            for j in range(i, moves + 1):
                other, total = effects[j] if j < moves else gaps, 0.0
                for n in range(count):
                    total += weights[n] * effects[i, n] * other[n]
                system[i, j] = total
                if j < moves:
                    system[j, i] = total
            system[i, i] += stiffness[i]
        amounts = solved(system).ravel()
        remaining = gaps.copy()
        for i in range(moves):
            for n in range(count):
                remaining[n] -= amounts[i] * effects[i, n]
    return amounts, remaining
