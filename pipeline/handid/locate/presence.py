"""A glance at an infrared frame, cheap enough to take all day."""

import cv2
import numpy as np

from handid.locate.segmentation import above, split_level

_GLANCE_WIDTH = 80


def palm_box(ir: np.ndarray) -> tuple[int, int, int, int] | None:
    """A square (x, y, width, height) within the palm of whatever is near and lit, or None."""
    stride = max(1, max(ir.shape) // _GLANCE_WIDTH)
    small = cv2.blur(np.ascontiguousarray(ir[::stride, ::stride]), (3, 3))
    mask = above(small, split_level(small))
    if cv2.mean(small, mask)[0] - cv2.mean(small, ~mask)[0] < 10:
        return None
    padded = cv2.copyMakeBorder(mask, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    _, radius, _, (x, y) = cv2.minMaxLoc(cv2.distanceTransform(padded, cv2.DIST_L2, 3))
    if radius < 4:
        return None
    half = int(0.65 * radius * stride)
    return (x - 1) * stride - half, (y - 1) * stride - half, 2 * half, 2 * half


def hand_like(ir: np.ndarray) -> bool:
    """Whether a grey frame is worth turning the lights on for. It errs toward yes."""
    return palm_box(ir) is not None
