"""Samples that arrive as bytes, checked before a kernel that trusts their shapes sees them."""

import numpy as np

from handid.sample import CROP_SIZE, Outline, Palm, Sample

MAX_SIDE = 20_000
MAX_CONTOUR = 100_000


def load_sample(data: bytes) -> Sample:
    """Raises ValueError unless the bytes are a well-formed sample."""
    sample = Sample.from_bytes(data)
    sound = all(map(_is_palm, sample.palms.values())) and (
        _is_outline(sample.outline) if sample.outline else bool(sample.palms)
    )
    if not sound:
        raise ValueError("not a sample: an array has the wrong shape, type or range")
    return sample


def _is_palm(palm: Palm) -> bool:
    return (
        palm.image.dtype == np.uint8
        and palm.image.shape == palm.valid.shape == (CROP_SIZE, CROP_SIZE)
        and _is_near(palm.to_frame, (2, 3))
        and bool(np.isfinite(palm.to_frame).all())
    )


def _is_outline(outline: Outline) -> bool:
    return (
        _is_near(outline.contour, (outline.contour.size // 2, 2))
        and 3 <= len(outline.contour) <= MAX_CONTOUR
        and bool(np.isfinite(outline.contour).all())
        and _is_near(outline.valleys, (3, 2))
        and _is_near(outline.tips, (4, 2))
        and _is_near(outline.thumb, (2, 2))
        and all(isinstance(side, int) and 0 < side <= MAX_SIDE for side in outline.frame_size)
    )


def _is_near(points: np.ndarray, shape: tuple[int, int]) -> bool:
    return points.shape == shape and points.dtype.kind == "f" and not (np.abs(points) > 2 * MAX_SIDE).any()
