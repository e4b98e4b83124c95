"""Paints what is not a living, open palm: spoofs and distractions."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from handid.synthetic.anatomy import shape_of
from handid.synthetic.sheet import WHOLE, Sheet, ellipse, rounded, shaded
from handid.synthetic.skin import across_digits, paint_hand, tone
from handid.synthetic.subjects import Distraction, Hand, Spoof, stream


def paint_spoof(spoof: Spoof, spread: float) -> Sheet:
    hand = spoof.hand
    live = paint_hand(hand, spread, lined=spoof.kind not in ("blank", "striped", "noisy", "back"))
    paper = cv2.convertScaleAbs(live.cover, alpha=0.7)
    x, y = WHOLE.grid()
    match spoof.kind:
        case "cutout":
            return replace(live, ir=paper, visible=cv2.cvtColor(paper, cv2.COLOR_GRAY2BGR))
        case "striped":
            return _darkened(live, 0.15 + 0.15 * np.sin((0.8 * x + 0.6 * y) * 1.3))
        case "noisy":
            return _darkened(live, 0.15 + 0.08 * WHOLE.mottle(stream("noisy", hand.seed), 1))
        case "back":
            return _back(live, hand, spread)
        case "screen":
            glass = WHOLE.fill(WHOLE.blank(), np.array([(-95, -146), (120, -146), (120, 100), (-95, 100)]))
            dull = glass // 40
            picture = shaded(live.visible, glass)
            return Sheet(dull, cv2.cvtColor(dull, cv2.COLOR_GRAY2BGR), glass, picture, hand.size)
        case "print":
            # The strongest print carries the lines of both bands, in an ink that both bands see.
            ink = cv2.addWeighted(live.ir, 0.5, cv2.cvtColor(live.visible, cv2.COLOR_BGR2GRAY), 0.5, 0)
            return replace(live, ir=ink, visible=cv2.cvtColor(ink, cv2.COLOR_GRAY2BGR))
        case "print_blank_ir":
            return replace(live, ir=paper)
    return live


def paint_distraction(distraction: Distraction) -> Sheet:
    person = Hand(distraction.seed)
    rng = stream(distraction.kind, distraction.seed)
    match distraction.kind:
        case "fist":
            return _fist(person)
        case "face":
            return _face(person)
        case "rain":
            return _rain(rng)
    return _passer_by(rng)


def _darkened(sheet: Sheet, loss: np.ndarray) -> Sheet:
    shade = cv2.convertScaleAbs(1 - loss, alpha=255)
    return replace(sheet, ir=shaded(sheet.ir, shade), visible=shaded(sheet.visible, shade))


def _back(blank: Sheet, hand: Hand, spread: float) -> Sheet:
    """Tendons, a few thick veins and nails, inside the palm's own outline: the other hand, turned over."""
    shape = shape_of(hand.seed, spread)
    rng = stream("back", hand.seed)
    along = np.linspace(0, 1, 9)[None, :, None]
    tendons = (shape.bases[:4, None] * (0.4, 0) + (0, 55)) * (1 - along) + shape.bases[:4, None] * along
    marks = WHOLE.blank()
    WHOLE.stroke(marks, tendons, 22, px=6)
    WHOLE.stroke(marks, tendons * (1.1, 0.9) + rng.normal(0, 3, tendons.shape), 45, px=6)
    WHOLE.stroke(marks, across_digits(shape, np.array([0.88]), 0.12), 40, px=20)
    return _darkened(blank, cv2.GaussianBlur(marks, (0, 0), 3).astype(np.float32) / 255)


def _fist(person: Hand) -> Sheet:
    knuckles = shape_of(person.seed, 0.0).bases[:4]
    gaps = WHOLE.blank()
    for x, y in knuckles:
        WHOLE.stroke(gaps, ellipse(x * 0.9, y + 20, 10, 30)[None], 150, px=3)
    return _darkened(paint_hand(person, 0.0, reach=0.14), cv2.blur(gaps, (5, 5)).astype(np.float32) / 255)


def _face(person: Hand) -> Sheet:
    cover = WHOLE.fill(WHOLE.blank(), ellipse(8, -35, 74, 104))
    WHOLE.fill(cover, np.array([(-40, 30), (56, 30), (60, 150), (-44, 150)]))
    features = np.full(WHOLE.shape, 255, np.uint8)
    for side in (-1, 1):
        WHOLE.fill(cover, ellipse(8 + 76 * side, -32, 9, 24))
        WHOLE.fill(features, ellipse(8 + 31 * side, -48, 13, 6), 70)
        WHOLE.fill(features, ellipse(8 + 32 * side, -66, 19, 3), 110)
        WHOLE.fill(features, ellipse(8 + 9 * side, -2, 5, 3), 100)
    WHOLE.fill(features, ellipse(8, 24, 25, 5), 140)
    WHOLE.fill(features, ellipse(8, -128, 70, 32), 60)
    shade = shaded(rounded(cover), cv2.blur(features, (7, 7)))
    return _plain(shade, cover, *tone(person))


def _rain(rng: np.random.Generator) -> Sheet:
    cover = WHOLE.blank()
    for brightness, px in ((70, 1), (150, 2), (240, 3)):
        tops = rng.uniform((-90, -140), (110, 70), (30, 2))
        falls = rng.uniform(2, 25, (30, 1)) * (0.15, 1)
        WHOLE.stroke(cover, np.stack([tops, tops + falls], axis=1), brightness, px)
    cover = cv2.blur(cover, (3, 3))
    return replace(_plain(cover, cover, 0.9, np.full(3, 0.9)), scale=1.7)


def _passer_by(rng: np.random.Generator) -> Sheet:
    cover = WHOLE.fill(WHOLE.blank(), ellipse(8, -105, 22, 29))
    half = np.array([(11, -85), (13, -68), (52, -56), (64, 10), (62, 150)])
    WHOLE.fill(cover, np.vstack([half, half[::-1] * (-1, 1)]) + np.array([8, 0]))
    folds = cv2.convertScaleAbs(0.8 + 0.07 * WHOLE.mottle(rng, 12), alpha=255)
    return replace(_plain(shaded(rounded(cover), folds), cover, 0.35, rng.uniform(0.1, 0.5, 3)), scale=1.3)


def _plain(shade: np.ndarray, cover: np.ndarray, ir: float, colour: np.ndarray) -> Sheet:
    visible = cv2.merge([cv2.convertScaleAbs(shade, alpha=reflectance) for reflectance in colour])
    return Sheet(cv2.convertScaleAbs(shade, alpha=ir), visible, cover)
