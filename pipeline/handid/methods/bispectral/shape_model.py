"""The Active Shape Model of Morales and Ferrer 2011, section 4.1.

The model describes the four fingers: five valleys, with 70 points between each two. It bends the
infrared outline, within the limits of a hand's shape, onto the visible frame's colour edges.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from handid.imaging.frames import reduced
from handid.imaging.kernels import with_channels
from handid.imaging.plane import enlarged, in_frame, to_complex, to_xy
from handid.locate.register.edge_fit import (
    REACH,
    Rim,
    affine_moves,
    profiles_across,
    solve_moves,
    strongest_edges,
)
from handid.sample import Outline

MODEL_FILE = Path(__file__).with_suffix(".npz")
POINTS_BETWEEN = 70
VARIANCE_KEPT = 0.96

_LIMIT = 3.0  # deviations that a mode may reach
_SEARCH_POINTS = 360
_SEARCH_PX_PER_L = 90.0
_STEPS_PER_L = (30, 40, 55, 70, 90)
_MODE_STIFFNESS = 2.0  # per squared deviation, against squared samples of gap


@dataclass(frozen=True, eq=False)
class ShapeModel:
    """A point distribution model of a right hand's fingers, as complex points."""

    mean: np.ndarray  # (285,), centred, of norm 1
    modes: np.ndarray  # (K, 285), each one deviation long

    @classmethod
    def train(cls, outlines: Sequence[Outline]) -> ShapeModel:
        shapes = np.array([_Landmarks.of(outline).shape for outline in outlines])
        shapes -= shapes.mean(axis=1, keepdims=True)
        mean = shapes[0]
        for _ in range(5):  # generalised Procrustes analysis
            mean = mean / np.linalg.norm(mean)
            aligned = shapes / (shapes @ mean.conj())[:, None]
            mean = aligned.mean(axis=0)
        _, spreads, axes = np.linalg.svd((aligned - mean).view(np.float64), full_matrices=False)
        count = np.searchsorted(np.cumsum(spreads**2) / np.sum(spreads**2), VARIANCE_KEPT) + 1
        modes = axes[:count] * spreads[:count, None] / np.sqrt(len(shapes) - 1)
        return cls(mean, np.ascontiguousarray(modes).view(np.complex128))

    def describe(self, shape: np.ndarray) -> tuple[complex, np.ndarray]:
        """A shape's complex scale and turn from the mean, and its deviations along each mode."""
        centred = shape - shape.mean()
        zoom = centred @ self.mean.conj()
        along = (self.modes.conj() @ (centred / zoom - self.mean)).real
        return zoom, along / np.sum(np.abs(self.modes) ** 2, axis=1)


@cache
def shipped_model() -> ShapeModel:
    """The model that `python -m handid.synthetic.freeze` writes."""
    with np.load(MODEL_FILE) as arrays:
        return ShapeModel(arrays["mean"], arrays["modes"])


def fit_shape(visible: np.ndarray, outline: Outline, start: np.ndarray) -> Outline:
    """The infrared outline, point for point, in the visible frame.

    `start` is a (2, 3) affine map that brings it within about a third of a finger's width.
    """
    rim = Rim.of(outline, _SEARCH_POINTS)
    placed = _moved(outline, cv2.transform(outline.contour[None], start)[0], visible.shape[1::-1])
    loop = to_complex(placed.contour)
    zoom = complex(start[0, 0] + start[1, 1], start[1, 0] - start[0, 1]) / 2
    unit, normals = abs(zoom) * rim.unit, rim.normals * zoom / abs(zoom)

    modes, deviations = _modes_along(placed, unit)
    local = (loop - loop[rim.indices].mean()) / unit
    moves = np.vstack([modes, affine_moves(local)])
    moves_on_rim = moves[:, rim.indices]
    # As in registration, a last unknown lets the outline swell, and is then dropped.
    effects = np.vstack([(moves_on_rim * normals.conj()).real, np.ones(len(normals))])
    stiffness = np.concatenate([np.full(len(modes), _MODE_STIFFNESS), np.full(7, 0.02)])
    # A real hand may already lie outside the synthetic hands' limits; it is then not pushed farther.
    least, most = np.minimum(-_LIMIT - deviations, 0), np.maximum(_LIMIT - deviations, 0)

    image, factor = reduced(
        visible, int(visible.shape[0] * visible.shape[1] * (_SEARCH_PX_PER_L / unit) ** 2)
    )
    edges = colour_gradient(image)
    amounts = np.zeros(len(effects))
    for step in unit / np.array(_STEPS_PER_L):
        points = enlarged(loop[rim.indices] + amounts[:-1] @ moves_on_rim + amounts[-1] * normals, 1 / factor)
        gaps, worth = strongest_edges(
            profiles_across(with_channels(edges), points, normals * step / factor, REACH).mean(axis=2)
        )
        worth *= in_frame(points, *edges.shape[:2], 1.0) * rim.rarity()
        amounts += solve_moves(effects / step, gaps, worth, stiffness, tolerance=1.2)[0]
        amounts[: len(modes)] = np.clip(amounts[: len(modes)], least, most)
    return _moved(placed, to_xy(loop + amounts[:-1] @ moves), placed.frame_size)


def colour_gradient(frame: np.ndarray) -> np.ndarray:
    """The morphological gradient, averaged over the colour planes and lightly smoothed."""
    gradient = cv2.morphologyEx(frame, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    if gradient.ndim == 3:
        gradient = cv2.transform(gradient, np.full((1, 3), 1 / 3))
    return cv2.GaussianBlur(gradient, (3, 3), 0)


@dataclass(frozen=True, eq=False)
class _Landmarks:
    """The model's points on one outline, from the index finger's outer base to the little finger's."""

    order: np.ndarray  # the contour's indices in that direction, the middle valley in mid-array
    walked: np.ndarray  # px along the contour at each of those
    stations: np.ndarray  # (285,) px along the contour
    shape: np.ndarray  # (285,) complex, mirrored for a left hand
    left: bool

    @classmethod
    def of(cls, outline: Outline) -> _Landmarks:
        loop = to_complex(outline.contour)
        count = len(loop)
        marks = np.abs(loop - to_complex(outline.valleys)[:, None]).argmin(axis=1)
        left = bool((marks[1] - marks[0]) % count < (marks[2] - marks[0]) % count)
        forward = 1 if left else -1
        order = (marks[1] + forward * (np.arange(count) - count // 2)) % count
        loop = loop[order]
        first, middle, last = (forward * (marks - marks[1]) + count // 2) % count
        walked = np.concatenate([[0], np.abs(np.diff(loop)).cumsum()])
        index_base = first - _outer_base(loop[first::-1], middle - first)
        little_base = last + _outer_base(loop[last:], last - middle)
        valleys = walked[[index_base, first, middle, last, little_base]]
        stations = np.interp(np.linspace(0, 4, 4 * (POINTS_BETWEEN + 1) + 1), range(5), valleys)
        shape = np.interp(stations, walked, loop)
        return cls(order, walked, stations, shape.conj() if left else shape, left)


def _outer_base(path: np.ndarray, neighbour: int) -> int:
    """Steps from a valley, round the outer finger, to the point of its far side nearest that valley.

    `neighbour` is the number of steps round the finger next to it.
    """
    distances = np.abs(path[: int(1.2 * neighbour) + 2] - path[0])
    tip = int(distances[: int(0.6 * neighbour) + 1].argmax())
    return tip + int(distances[tip:].argmin())


def _modes_along(outline: Outline, unit: float) -> tuple[np.ndarray, np.ndarray]:
    """(K, N) px that the contour moves for one deviation of each mode, and the outline's own deviations."""
    model, landmarks = shipped_model(), _Landmarks.of(outline)
    zoom, deviations = model.describe(landmarks.shape)
    modes = (zoom * model.modes).conj() if landmarks.left else zoom * model.modes
    # The thumb and the wrist are outside the model, whose pull on them fades along the palm's sides.
    stations = np.concatenate(
        [landmarks.stations[:1] - unit, landmarks.stations, landmarks.stations[-1:] + unit]
    )
    along = np.empty((len(modes), len(landmarks.order)), complex)
    along[:, landmarks.order] = [
        np.interp(landmarks.walked, stations, mode) for mode in np.pad(modes, ((0, 0), (1, 1)))
    ]
    return along, deviations


def _moved(outline: Outline, contour: np.ndarray, size: Sequence[int]) -> Outline:
    """The outline with a moved contour. Each landmark goes with the contour point nearest to it."""
    marks = np.vstack([outline.valleys, outline.tips, outline.thumb])
    nearest = np.abs(to_complex(outline.contour) - to_complex(marks)[:, None]).argmin(axis=1)
    valleys, tips, thumb = np.split(marks + (contour - outline.contour)[nearest], [3, 7])
    return replace(
        outline, contour=contour, valleys=valleys, tips=tips, thumb=thumb, frame_size=(size[0], size[1])
    )
