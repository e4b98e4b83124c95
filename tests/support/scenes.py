"""Real frames from the lists, and their hands laid over other backgrounds."""

import csv

import cv2
import numpy as np

SIZE = (640, 480)


def rows_of(lists, name):
    with (lists / f"{name}.csv").open() as file:
        return list(csv.DictReader(file))


def frames_of(lists, images, name, every=1):
    """A list's frames as BGR, at the door's size."""
    for row in rows_of(lists, name)[::every]:
        frame = cv2.imread(str(images / (row.get("ir") or row["visible"])))
        yield cv2.resize(frame, SIZE, interpolation=cv2.INTER_AREA)


def matte_of(frame):
    """The cover, from 0 to 1, of a hand on a dark background."""
    red = cv2.GaussianBlur(frame[..., 2], (0, 0), 0.8)
    level, _ = cv2.threshold(red, 0, 255, cv2.THRESH_OTSU)
    return np.clip((red / level - 0.8) / 0.3, 0, 1).astype(np.float32)


def laid_over(frame, clutter, rng, move=lambda points: points):
    """The frame's hand, tinted if it is grey and moved by a function of (..., 2) points, over clutter."""
    matte, skin = matte_of(frame), frame.astype(np.float32)
    if np.ptp(frame[::8, ::8], axis=2).max() < 8:
        skin *= np.array([0.6, 0.72, 1.0], np.float32) * rng.uniform(90, 210) / np.median(skin[matte == 1])
    grid = np.dstack(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in SIZE)))[4::8, 4::8] - 0.5
    source = grid.copy()
    for _ in range(25):  # inverts the move
        source += grid - move(source)
    source = cv2.resize(source, SIZE)
    skin, matte = (cv2.remap(layer, source, None, cv2.INTER_LINEAR) for layer in (skin, matte))
    scene = skin * matte[..., None] + clutter * (1 - matte[..., None])
    return np.clip(scene + 3 * rng.standard_normal(scene.shape, np.float32), 0, 255).astype(np.uint8)


def f_measure(mask, truth):
    """The harmonic mean of precision and recall."""
    return 2 * np.count_nonzero((mask > 0) & truth) / (np.count_nonzero(mask) + np.count_nonzero(truth))
