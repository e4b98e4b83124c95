"""The lines of a palm: creases and wrinkles for visible light, veins for infrared."""

from __future__ import annotations

from functools import lru_cache

import cv2
import numpy as np

from handid.synthetic.sheet import Canvas
from handid.synthetic.subjects import stream

PALM = Canvas(-55, -65, 65, 75)

# Cubic Bezier control points in mm: the heart, head and life lines.
_PRINCIPAL = np.array(
    [
        [(-44, -19), (-20, -20), (2, -24), (17, -41)],
        [(42, -23), (18, -22), (-6, -10), (-28, 6)],
        [(42, -20), (12, -14), (-2, 20), (8, 52)],
    ]
)


@lru_cache(maxsize=64)
def markings(seed: int, left: bool) -> tuple[np.ndarray, np.ndarray]:
    """The share of light that the lines take away over PALM: float32 for infrared, then visible."""
    rng = stream("markings", seed, left)
    creases = _creases(stream("creases", seed), rng)
    veins = _veins(rng)
    ir = 0.2 * veins + 0.05 * creases + 0.012 * PALM.mottle(rng, 2.6) + 0.012 * PALM.mottle(rng, 8)
    visible = 0.4 * creases + 0.008 * veins + 0.014 * PALM.mottle(rng, 2) + 0.014 * PALM.mottle(rng, 7)
    return ir * _fade_out(), visible * _fade_out()


def _creases(family: np.random.Generator, rng: np.random.Generator) -> np.ndarray:
    image = PALM.blank()
    for count, length, value in ((170, 7, 42), (60, 13, 62), (14, 26, 90)):
        starts = rng.uniform((-46, -52), (56, 56), (count, 2))
        PALM.stroke(image, _wander(rng, starts, rng.uniform(0, 2 * np.pi, count), length, 5, 0.16), value)
    # Folds on the ball of the thumb follow the life line.
    starts = rng.uniform((14, -6), (44, 22), (7, 2))
    PALM.stroke(image, _wander(rng, starts, rng.normal(2.0, 0.15, 7), 28, 7, 0.1), 70)
    fate = _wander(rng, rng.normal((-4, 46), 5, (1, 2)), rng.normal(-1.6, 0.12, 1), 60, 12, 0.07)
    PALM.stroke(image, fate, rng.uniform(70, 170))
    wrist = np.array([[(-30, y), (-10, y + 2), (10, y + 2), (32, y)] for y in (55, 61)])
    PALM.stroke(image, _bezier(wrist + rng.normal(0, 1, wrist.shape)), 130)

    control = _PRINCIPAL + family.normal(0, 3.4, (3, 4, 2)) + family.normal(0, 2.4, (3, 1, 2))
    lines = _bezier(control + rng.normal(0, 1.5, control.shape)) + rng.normal(0, 0.22, (3, 24, 2))
    PALM.stroke(image, lines, 130)
    PALM.stroke(image, lines[:, :20], 150, px=2)
    PALM.stroke(image, lines[:, 2:14], 200, px=2)
    sharp = image.astype(np.float32) / 255
    depth = 1 + 0.2 * PALM.mottle(rng, 6)
    return (0.7 * cv2.GaussianBlur(sharp, (5, 5), 0.8) + 0.5 * cv2.blur(sharp, (7, 7))) * depth


def _veins(rng: np.random.Generator) -> np.ndarray:
    image = PALM.blank()
    starts = np.column_stack([np.linspace(-30, 34, 6), np.full(6, 66)]) + rng.normal(0, 6, (6, 2))
    trunks = _wander(rng, starts, np.linspace(-1.8, -1.3, 6), 120, 24, 0.17)
    forks = trunks.reshape(-1, 2)[rng.integers(0, 6 * 24, 46)]
    branches = _wander(rng, forks, rng.normal(-1.57, 1.3, 46), 34, 9, 0.3)
    PALM.stroke(image, branches[14:], 130, px=2)
    PALM.stroke(image, branches[:14], 170, px=3)
    PALM.stroke(image, trunks, 220, px=4)
    depth = np.maximum(0.75 + 0.25 * PALM.mottle(rng, 14), 0.2)
    return cv2.GaussianBlur(image, (13, 13), 2.1).astype(np.float32) * depth / 255


def _wander(
    rng: np.random.Generator, starts: np.ndarray, headings: np.ndarray, length: float, steps: int, turn: float
) -> np.ndarray:
    """(count, steps, 2) random walks that turn by about `turn` radians a step."""
    angles = headings[:, None] + rng.normal(0, turn, (len(starts), steps)).cumsum(axis=1)
    strides = np.dstack([np.cos(angles), np.sin(angles)]) * (length / steps)
    return starts[:, None] + strides.cumsum(axis=1) - strides


def _bezier(control: np.ndarray) -> np.ndarray:
    t = np.linspace(0, 1, 24)[:, None]
    return np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3]) @ control


@lru_cache(maxsize=1)
def _fade_out() -> np.ndarray:
    x, y = PALM.grid()
    across = np.minimum(x - PALM.left, PALM.right - x)
    along = np.minimum(y - PALM.top, PALM.bottom - y)
    return np.minimum(np.minimum(across, along) / 10, 1)
