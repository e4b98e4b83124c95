"""From a caller's arrays to a sample."""

import cv2
import numpy as np

from handid.imaging.frames import to_grey
from handid.locate.crop.quality import check_palm
from handid.locate.register.offset import CameraOffset
from handid.methods import DOOR_METHODS, method_named
from handid.palm.compare import lines_of
from handid.retry import Reason, Retry
from handid.sample import CROP_SIZE, Band, Palm, Sample

MAX_PIXELS = 120_000_000
_MIN_SIDE = 16  # px
_READY_CUT_SIZE = 160  # px of the crop: what published crops cover, at the scale of ours


def extract(
    ir: np.ndarray | None = None,
    visible: np.ndarray | None = None,
    *,
    method: str = "default",
    offset: CameraOffset | None = None,
    located: Sample | None = None,
) -> Sample:
    """Read a hand from whole frames, each (H, W) grey or (H, W, 3) BGR uint8. Either may be None.

    `offset` is the calibrated offset between the two cameras. `located` is what this function gave for
    the same `ir` alone, and saves finding the hand again. Raises Retry if there is no usable hand.

    >>> from handid import extract
    >>> from handid.synthetic import Hand, render
    >>> frames = render(Hand(1))
    >>> extract(frames.ir, frames.visible).palms["ir"].image.shape
    (192, 192)
    """
    frames, reader = _checked(ir, visible), method_named(method)
    if "ir" not in frames or (method not in DOOR_METHODS and "visible" in frames):
        return reader.read(frames["visible"], "visible")
    grey = to_grey(frames["ir"])
    if located is None:
        located = reader.read(grey, "ir")
    elif located.outline is None or located.outline.frame_size != grey.shape[::-1] or located.bands - {"ir"}:
        raise ValueError("located must be the sample that this infrared frame gave alone")
    return reader.add_visible(located, grey, frames["visible"], offset) if "visible" in frames else located


def extract_palm(ir: np.ndarray | None = None, visible: np.ndarray | None = None) -> Sample:
    """Read ready-cut palm crops, (H, W) grey or (H, W, 3) BGR uint8, all the same way up. Raises Retry.

    >>> from handid import extract_palm
    >>> from handid.synthetic import Hand, palm_crops
    >>> sorted(extract_palm(*palm_crops(Hand(1))).bands)
    ['ir', 'visible']
    """
    palms = {band: _ready_cut(to_grey(crop)) for band, crop in _checked(ir, visible).items()}
    for band, palm in palms.items():
        check_palm(palm, band)
    sample = Sample(palms)
    lines_of(sample)
    return sample


def _checked(ir: np.ndarray | None, visible: np.ndarray | None) -> dict[Band, np.ndarray]:
    given: dict[Band, np.ndarray | None] = {"ir": ir, "visible": visible}
    frames = {band: _checked_frame(frame, band) for band, frame in given.items() if frame is not None}
    if not frames:
        raise ValueError("no image: give ir, visible or both")
    return frames


def _checked_frame(frame: np.ndarray, band: Band) -> np.ndarray:
    if not isinstance(frame, np.ndarray):
        raise TypeError(f"{band} must be a numpy array, not {type(frame).__name__}")
    if frame.dtype != np.uint8:
        raise ValueError(f"{band} must have dtype uint8, not {frame.dtype}")
    if frame.ndim not in (2, 3) or frame.shape[2:] not in ((), (1,), (3,), (4,)) or not frame.size:
        raise ValueError(f"{band} must be a grey, BGR or BGRA image, not an array of shape {frame.shape}")
    height, width = frame.shape[:2]
    if height * width > MAX_PIXELS:
        raise ValueError(f"{band} is {width} x {height}: the limit is {MAX_PIXELS // 10**6} megapixels")
    if min(height, width) < _MIN_SIDE:
        raise Retry(Reason.NO_HAND)
    if frame.ndim == 3:
        frame = frame[..., 0] if frame.shape[2] == 1 else frame[..., :3]
    return np.ascontiguousarray(frame)


def _ready_cut(crop: np.ndarray) -> Palm:
    margin = (CROP_SIZE - _READY_CUT_SIZE) // 2
    shrinking = min(crop.shape) > _READY_CUT_SIZE
    image = cv2.resize(
        crop, (_READY_CUT_SIZE,) * 2, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC
    )
    scale = np.array(crop.shape[::-1]) / _READY_CUT_SIZE
    to_frame = np.column_stack([np.diag(scale), (0.5 - margin) * scale - 0.5])
    return Palm(np.pad(image, margin, "edge"), np.pad((image > 3) & (image < 254), margin), to_frame)
