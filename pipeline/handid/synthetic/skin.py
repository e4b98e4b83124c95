"""Paints a living hand on the sheet."""

from __future__ import annotations

from functools import lru_cache

import cv2
import numpy as np

from handid.synthetic.anatomy import WRIST_Y, Shape, shape_of
from handid.synthetic.markings import PALM, markings
from handid.synthetic.sheet import PX_PER_MM, WHOLE, Sheet, rounded, shaded
from handid.synthetic.subjects import Hand, stream

_PALE, _DARK = np.array([0.56, 0.62, 0.8]), np.array([0.17, 0.24, 0.38])  # BGR reflectance
_BLOOD = (1.1, 1.2, 0.8)  # creases and flushed skin lose more green and blue than red
_RING_FINGER = 1


def paint_hand(hand: Hand, spread: float, *, lined: bool = True, reach: float = 1.0) -> Sheet:
    """The hand with its arm. Without `lined`, the palm has no creases or veins."""
    shape = shape_of(hand.seed, spread, reach)
    cover = WHOLE.fill(WHOLE.blank(), shape.with_arm)
    shade = rounded(cover)
    ir, visible = _skin(hand, lined)
    folds = _finger_folds(shape)
    ir = shaded(ir, cv2.addWeighted(shade, 1, shaded(folds, shade), -0.3, 0))
    visible = shaded(visible, shaded(shade, cv2.bitwise_not(folds)))
    if hand.ring:
        band = across_digits(shape, np.array([0.17]), 0.46)[_RING_FINGER : _RING_FINGER + 1]
        for picture in (ir, visible):
            WHOLE.stroke(picture, band, 35, px=10)
            WHOLE.stroke(picture, band * 0.4 + band.mean(axis=1) * 0.6, 250, px=3)
        ir, visible = shaded(ir, cover), shaded(visible, cover)
    return Sheet(ir, visible, cover, scale=hand.size)


def across_digits(shape: Shape, stations: np.ndarray, reach: float) -> np.ndarray:
    """(5 * stations, 2, 2) lines across each digit, reaching this share of its width to either side."""
    axes = shape.tips - shape.bases
    sideways = axes[:, ::-1] * (-1, 1) / np.linalg.norm(axes, axis=1, keepdims=True)
    half = (sideways * shape.widths[:, None] * reach)[:, None]
    centres = shape.bases[:, None] + stations[None, :, None] * axes[:, None]
    return np.stack([centres - half, centres + half], axis=2).reshape(-1, 2, 2)


def tone(hand: Hand) -> tuple[float, np.ndarray]:
    """Reflectance in infrared, where pigment hardly matters, and in BGR."""
    darkness = stream("skin", hand.seed).uniform(0, 0.6) if hand.skin is None else hand.skin
    return 0.68 - 0.08 * darkness, _PALE + darkness * (_DARK - _PALE)


def palm_pictures(hand: Hand) -> tuple[np.ndarray, np.ndarray]:
    """uint8 reflectance of the palm over PALM, infrared then visible."""
    return _tinted(hand, *markings(hand.seed, hand.left), _relief()[_PALM_IN_WHOLE])


def _tinted(
    hand: Hand, veins: np.ndarray, creases: np.ndarray, relief: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    ir, colour = tone(hand)
    planes = [
        cv2.convertScaleAbs(relief * (1 - blood * creases), alpha=255 * reflectance)
        for reflectance, blood in zip(colour, _BLOOD, strict=True)
    ]
    return cv2.convertScaleAbs(relief * (1 - veins), alpha=255 * ir), cv2.merge(planes)


_TOP, _LEFT = round((PALM.top - WHOLE.top) * PX_PER_MM), round((PALM.left - WHOLE.left) * PX_PER_MM)
_PALM_IN_WHOLE = np.s_[_TOP : _TOP + PALM.shape[0], _LEFT : _LEFT + PALM.shape[1]]


@lru_cache(maxsize=16)
def _skin(hand: Hand, lined: bool) -> tuple[np.ndarray, np.ndarray]:
    """Skin over the whole sheet, for any spread of the fingers to be cut from."""
    ir, visible = _tinted(hand, np.zeros(1, np.float32), _flush(), _relief())
    if lined:
        ir[_PALM_IN_WHOLE], visible[_PALM_IN_WHOLE] = palm_pictures(hand)
    _, y = WHOLE.grid()
    if hand.arm == "fading":
        fade = np.interp(y, (WRIST_Y - 4, WRIST_Y + 18, WHOLE.bottom - 4), (255, 170, 40))
        fade = np.repeat(fade.astype(np.uint8), WHOLE.shape[1], axis=1)
        return shaded(ir, fade), shaded(visible, fade)
    if hand.arm == "sleeve":
        cloth = stream("sleeve", hand.seed)
        covered = y[:, 0] > WRIST_Y + 2
        ir[covered], visible[covered] = cloth.integers(40, 200), cloth.integers(20, 140, 3)
    return ir, visible


def _finger_folds(shape: Shape) -> np.ndarray:
    folds = WHOLE.blank()
    stations = np.array([0.02, 0.34, 0.375, 0.66])
    lines = across_digits(shape, stations, 0.44)
    WHOLE.stroke(folds, np.delete(lines, [-1, -4], axis=0), 52, px=2)  # a thumb has one joint fewer
    return cv2.blur(folds, (4, 4))


@lru_cache(maxsize=1)
def _relief() -> np.ndarray:
    """Brightness from the pads and the hollow of a palm."""
    x, y = WHOLE.grid()
    relief = np.full(WHOLE.shape, 0.95, np.float32)
    pads = [(30, 24, 17, 24, 0.08), (-28, 18, 12, 26, 0.06), (0, -37, 36, 9, 0.05), (-1, 2, 15, 22, -0.09)]
    for centre_x, centre_y, half_width, half_height, gain in pads:
        relief += gain * np.exp(-(((x - centre_x) / half_width) ** 2) - ((y - centre_y) / half_height) ** 2)
    return relief


@lru_cache(maxsize=1)
def _flush() -> np.ndarray:
    """Blotches and redder tips on the fingers. It is nil on the palm, which no two people may share."""
    x, y = WHOLE.grid()
    beyond_palm = np.clip(np.maximum(PALM.top - y, np.maximum(PALM.left - x, x - PALM.right)) / 25, 0, 1)
    return beyond_palm * (0.05 + 0.018 * WHOLE.mottle(stream("flush"), 3))
