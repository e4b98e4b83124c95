"""Drawn hands whose finger widths and lengths are known exactly."""

import cv2
import numpy as np

from handid.sample import Outline

WIDTHS = (44, 48, 42, 36)
LENGTHS = (170, 190, 175, 135)
_GAP, _BASE_Y, _LEFT = 22, 330, 280


def drawn_mask(widths=WIDTHS, lengths=LENGTHS):
    """An upright hand with parallel, round-tipped fingers and its thumb to the left, with its landmarks."""
    mask = np.zeros((800, 800), np.uint8)
    x, tips, valleys = _LEFT, [], []
    for width, length in zip(widths, lengths, strict=True):
        centre = (x + width // 2, _BASE_Y - length + width // 2)
        cv2.rectangle(mask, (x, centre[1]), (x + width, _BASE_Y + 20), 255, -1)
        cv2.circle(mask, centre, width // 2, 255, -1)
        tips.append((centre[0], _BASE_Y - length))
        valleys.append((x + width + _GAP // 2, _BASE_Y))
        x += width + _GAP
    cv2.rectangle(mask, (_LEFT, _BASE_Y - _GAP // 2), (x - _GAP, 570), 255, -1)
    for valley_x, _ in valleys[:3]:
        cv2.circle(mask, (valley_x, _BASE_Y - _GAP // 2), _GAP // 2 - 1, 0, -1)
    cv2.line(mask, (_LEFT + 20, 520), (_LEFT - 105, 420), 255, 50)
    cv2.rectangle(mask, (_LEFT + 35, 570), (x - _GAP - 35, 650), 255, -1)
    return mask, np.array(valleys[:3], float), np.array(tips, float)


def drawn_outline(widths=WIDTHS, lengths=LENGTHS, *, degrees=0, scale=1, mirrored=False, start=0):
    mask, valleys, tips = drawn_mask(widths, lengths)
    contour = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0][0][::-1, 0].astype(float)
    turn = cv2.getRotationMatrix2D((0, 0), degrees, scale)[:, :2] * [-1 if mirrored else 1, 1]

    def placed(points):
        return ((points - 400) @ turn.T + 1000).astype(np.float32)

    contour = np.roll(contour[::-1] if mirrored else contour, start, axis=0)
    return Outline(placed(contour), placed(valleys), placed(tips), np.full((2, 2), np.nan), (2000, 2000))
