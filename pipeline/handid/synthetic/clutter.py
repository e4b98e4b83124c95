"""Cluttered scenes to stand behind a subject."""

from __future__ import annotations

from functools import lru_cache

import cv2
import numpy as np

from handid.sample import Band
from handid.synthetic.subjects import stream

_SKIN_LIKE = ((120, 150, 200), (70, 110, 160), (140, 170, 205))  # brick, wood and sand, in BGR


@lru_cache(maxsize=8)
def backdrop(seed: int, size: tuple[int, int], band: Band) -> np.ndarray:
    """Read-only float32 reflectance of panels, rails and leaves, some in the colours of skin."""
    rng = stream("backdrop", seed)
    width, height = size
    scene = cv2.resize(rng.integers(30, 200, (3, 4, 3), np.uint8), size, interpolation=cv2.INTER_CUBIC)
    for index in range(70):
        grey = rng.uniform(20, 220)
        colour = _SKIN_LIKE[index % 3] if index % 7 == 0 else (grey + rng.normal(0, 28, 3)).tolist()
        centre = rng.uniform(0, size)
        extent = rng.uniform(0.02, 0.42 * (1 - index / 80), 2) * width
        if index % 4 == 1:
            extent = np.array([0.6, 0.012]) * width
        box = (centre.tolist(), extent.tolist(), rng.choice([0, 90, rng.uniform(0, 180)]))
        if index % 4 == 2:
            cv2.ellipse(scene, box, colour, -1, cv2.LINE_AA)
        else:
            cv2.fillConvexPoly(scene, cv2.boxPoints(box).astype(np.int32), colour, cv2.LINE_AA)
    if band == "ir":
        scene = cv2.cvtColor(scene, cv2.COLOR_BGR2GRAY)
    grain = cv2.resize(rng.normal(1, 0.06, (height // 4 + 1, width // 4 + 1)).astype(np.float32), size)
    soft = cv2.GaussianBlur(scene, (0, 0), width / 640) * (grain if band == "ir" else grain[..., None])
    reflectance = np.clip(soft / 255, 0, 1)
    reflectance.flags.writeable = False
    return reflectance
