"""Carries the infrared outline onto the visible frame.

The cameras are 2 cm apart, so the hand moves between their frames by about half of L, in a direction
that depends on the rig. A flat hand moves by an affine map. A vote among edge directions finds it
roughly, and a robust fit to the nearest edges makes it exact.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numba import njit

from handid.imaging.frames import Pyramid, reduced, to_grey
from handid.imaging.kernels import changes, solved, with_channels
from handid.imaging.plane import enlarged, in_frame
from handid.locate.register.edge_fit import (
    REACH,
    Rim,
    affine_moves,
    profiles_across,
    solve_moves,
    strongest_edges,
)
from handid.locate.register.edge_votes import best_shift, edge_directions
from handid.locate.register.offset import CameraOffset, frame_centre
from handid.retry import Reason, Retry
from handid.sample import Outline

_RIM_POINTS = 176
_VOTING_PX_PER_L = 18.0
_SCALES = 1.05 ** np.arange(-15, 16)  # lenses whose fields of view differ by up to two times
_SLIGHT_TURNS = np.radians([-8, -4, 4, 8])
_STIFFNESS = np.array([0.01, 0.1, 0.3, 0.01, 0.1, 0.3, 0.5])  # for each affine move, then the swell
_PASSES = ((20, 2.0), (30, 1.5), (45, 1.2), (64, 1.0))  # samples per L; tolerance in samples
_CHANCE_VOTE = 0.25
# Shares of the outline that lie on an edge of the visible frame.
SURE, _ENOUGH = 0.66, 0.5


@dataclass(frozen=True, eq=False)
class Alignment:
    """Where a rim's points lie in the visible frame, and the share of them that found an edge there."""

    points: np.ndarray
    support: float


def register(
    ir: np.ndarray, visible: np.ndarray, outline: Outline, offset: CameraOffset | None = None
) -> np.ndarray:
    """The (2, 3) affine map of the hand from the infrared frame to the visible one.

    The frames are uint8, grey or BGR, of any sizes. Raises Retry if the visible frame shows no such hand.
    """
    search = EdgeSearch(ir, visible, outline)
    best = Alignment(search.rim.points, 0.0)
    for alignment in search.attempts(offset):
        best = max(best, alignment, key=lambda each: each.support)
        if best.support >= SURE:
            break
    if best.support < _ENOUGH:
        raise Retry(_why_unseen(visible))
    return affine_between(search.rim.points, best.points)


def affine_between(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The (2, 3) map that best takes one set of complex points to another."""
    design = np.array([source.real, source.imag, np.ones(len(source))])
    return solved(design @ np.array([*design, target.real, target.imag]).T).T


class EdgeSearch:
    """Looks for one infrared outline in one visible frame. A `zoom` is a complex scale and turn."""

    def __init__(self, ir: np.ndarray, visible: np.ndarray, outline: Outline) -> None:
        self.rim = _on_own_edges(Rim.of(outline, _RIM_POINTS), ir)
        self._ir_size, self._size = outline.frame_size, visible.shape[1::-1]
        self._same_view = self._size[0] / self._ir_size[0]
        self._pyramid = Pyramid(visible)
        self._directions: dict[int, tuple[np.ndarray, float]] = {}

    def attempts(self, offset: CameraOffset | None) -> Iterator[Alignment]:
        """Ever wider searches. The later ones also rescue a rig that was knocked after calibration."""
        if offset is not None and 0.1 < offset.scale < 10:
            zoom, centre = offset.expect(self.rim.centre, self.rim.unit, self._ir_size, self._size)
            yield self._refine(*self._vote(zoom, 0.45, centre))
        yield self._refine(*self._vote(self._same_view, 1.2))
        yield self.any_lens(turns=[0.0 if offset is None else np.radians(offset.rotation)])

    def any_lens(self, turns: Sequence[float]) -> Alignment:
        """The best place at any scale, and near any of these turns in radians."""
        zooms = self._same_view * np.outer(_SCALES, np.exp(1j * np.array(turns))).ravel()
        votes = sorted((self._vote(zoom, 2.2) for zoom in zooms), key=lambda vote: -vote[0])[:5]
        votes += [self._vote(zoom * np.exp(1j * turn), 2.2) for _, zoom, _ in votes for turn in _SLIGHT_TURNS]
        likeliest = sorted(votes, key=lambda vote: -vote[0])[:3]
        return max((self._refine(*vote) for vote in likeliest), key=lambda each: each.support)

    def _vote(
        self, zoom: complex, radius: float, centre: complex | None = None
    ) -> tuple[float, complex, complex]:
        """The vote, zoom and centre of the best place within `radius` L of a centre."""
        rim = self.rim
        if centre is None:
            centre = frame_centre(self._size) + zoom * (rim.centre - frame_centre(self._ir_size))
        unit = abs(zoom) * rim.unit
        directions, factor = self._directions_at(max(0, round(2 * math.log2(unit / _VOTING_PX_PER_L))))
        points = enlarged(centre + zoom * (rim.points - rim.centre), 1 / factor)
        vote, shift = best_shift(
            directions, points, rim.normals * zoom / abs(zoom), int(radius * unit / factor)
        )
        return vote, zoom, centre + shift * factor

    def _refine(self, vote: float, zoom: complex, centre: complex) -> Alignment:
        rim = self.rim
        if vote < _CHANCE_VOTE:  # gravel or noise has an edge near any point, but none that runs its way
            return Alignment(rim.points, 0.0)
        unit = abs(zoom) * rim.unit
        points, normals = centre + zoom * (rim.points - rim.centre), rim.normals * zoom / abs(zoom)
        moves, rarity = affine_moves((rim.points - rim.centre) / rim.unit), rim.rarity()
        swell = support = 0.0
        for steps_per_l, tolerance in _PASSES:
            step = unit / steps_per_l
            image, factor = self._pyramid.halved(max(0, int(math.log2(step) + 0.3)))
            swell, support = _pull(
                with_channels(image), factor, points, normals, moves, rarity, swell, step, tolerance
            )
        return Alignment(points, support)

    def _directions_at(self, half_octaves: int) -> tuple[np.ndarray, float]:
        if half_octaves not in self._directions:
            image, factor = self._pyramid.halved(half_octaves // 2)
            if half_octaves % 2:
                image, rest = reduced(image, image.shape[0] * image.shape[1] // 2 + 1)
                factor *= rest
            self._directions[half_octaves] = edge_directions(image), factor
        return self._directions[half_octaves]


@njit(cache=True, nogil=True)
def _pull(
    image: np.ndarray,
    factor: float,
    points: np.ndarray,
    normals: np.ndarray,
    moves: np.ndarray,
    rarity: np.ndarray,
    swell: float,
    step: float,
    tolerance: float,
) -> tuple[float, float]:
    """Moves `points` toward the edges of a frame reduced by `factor`. Gives the new swell, and the support.

    The bands blur and shade an edge differently, so besides the moves the whole outline may swell or shrink.
    """
    count = len(points)
    on_edge, steps, effects = np.empty_like(points), np.empty_like(points), np.ones((len(moves) + 1, count))
    for n in range(count):
        on_edge[n], steps[n] = (
            enlarged(points[n] + swell * normals[n], 1 / factor),
            normals[n] * (step / factor),
        )
        for move in range(len(moves)):
            effects[move, n] = (moves[move, n] * normals[n].conjugate()).real
    gaps, worth = _nearest_edges(image, on_edge, steps)
    seen = in_frame(on_edge, image.shape[0], image.shape[1], 1.0)
    for n in range(count):
        worth[n] *= seen[n] * rarity[n]
    amounts, remaining = solve_moves(effects, gaps, worth, _STIFFNESS.copy(), tolerance)
    agreeing = in_view = 0.0
    for n in range(count):
        for move in range(len(moves)):
            points[n] += step * amounts[move] * moves[move, n]
        agreeing, in_view = agreeing + worth[n] * (abs(remaining[n]) < 0.9), in_view + seen[n] * rarity[n]
    return swell + step * amounts[-1], agreeing / max(in_view, 0.7 * rarity.sum())


def _on_own_edges(rim: Rim, ir: np.ndarray) -> Rim:
    """A threshold cuts dim fingertips short, so the rim first goes to the edges that the fit looks for."""
    steps = rim.normals * (rim.unit / 64)
    gaps, worth = _nearest_edges(with_channels(ir), rim.points, steps)
    return replace(rim, points=rim.points + steps * (gaps * worth))


@njit(cache=True, nogil=True)
def _nearest_edges(image: np.ndarray, points: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return strongest_edges(changes(profiles_across(image, points, steps, np.intp(REACH + 1)), np.intp(2)))


def _why_unseen(visible: np.ndarray) -> Reason:
    grey = to_grey(reduced(visible, 80 * 60)[0])
    if np.percentile(grey, 95) < 30:
        return Reason.TOO_DARK
    return Reason.TOO_BRIGHT if np.median(grey) > 245 else Reason.NO_HAND
