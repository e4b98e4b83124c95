"""A picture of what the pipeline saw in one capture."""

from __future__ import annotations

import cv2
import numpy as np

from handid.geometry.fingers import measure_fingers
from handid.palm.lines import code_picture
from handid.sample import BANDS, CROP_SIZE, Band, Outline, Palm, Sample

Colour = tuple[int, int, int]  # BGR

_PAGE, _TEXT = (30, 25, 22), (225, 220, 215)
_OUTLINE, _WIDTHS, _CROP = (150, 235, 90), (250, 190, 80), (255, 255, 255)
_VALLEYS, _TIPS = (60, 190, 255), (170, 110, 255)
_KEY = (
    ("outline", _OUTLINE),
    ("valleys", _VALLEYS),
    ("fingertips", _TIPS),
    ("finger widths", _WIDTHS),
    ("palm crop", _CROP),
)
_BAND_NAMES = {"ir": "Infrared", "visible": "Visible"}
_PANEL_WIDTH, _PANEL_HEIGHT, _GAP, _CAPTION = 640, 480, 16, 30
_TILE = (_PANEL_WIDTH - _GAP) // 2
_SUBPIXEL_BITS = 4


def draw_sample(sample: Sample, ir: np.ndarray | None, visible: np.ndarray | None) -> np.ndarray:
    """A BGR picture with a column for each band: the marked frame above, the crop and its code below.

    `ir` and `visible` are the frames that gave the sample. A band without a frame shows only its crop.
    """
    frames = {"ir": ir, "visible": visible}
    columns = [_column(sample, band, frames[band]) for band in BANDS if band in sample.palms]
    height = max(column.shape[0] for column in columns)
    page = np.hstack([_padded(column, top=height - column.shape[0], right=_GAP) for column in columns])
    page = _padded(page, left=_GAP, top=_GAP // 2, bottom=_CAPTION + _GAP // 2)
    if sample.outline is not None:
        for index, (name, colour) in enumerate(_KEY):
            x, y = _GAP + 6 + (0, 100, 200, 320, 470)[index], page.shape[0] - _GAP
            cv2.circle(page, (x, y - 5), 5, colour, -1, cv2.LINE_AA)
            _write(page, name, x + 12, y)
    return page


def _column(sample: Sample, band: Band, frame: np.ndarray | None) -> np.ndarray:
    palm, name = sample.palms[band], _BAND_NAMES[band]
    crop = cv2.resize(_stretched(palm), (_TILE, _TILE), interpolation=cv2.INTER_CUBIC)
    code = cv2.resize(code_picture(palm), (_TILE, _TILE), interpolation=cv2.INTER_NEAREST)
    tiles = np.hstack(
        [
            _padded(_captioned(crop, f"{name} palm, contrast raised"), right=_GAP),
            _captioned(code, "Line code: hue is direction"),
        ]
    )
    if frame is None or sample.outline is None:
        return tiles
    return np.vstack([_captioned(_marked(frame, sample, sample.outline, band), f"{name} frame"), tiles])


def _marked(frame: np.ndarray, sample: Sample, outline: Outline, band: Band) -> np.ndarray:
    scale = min(_PANEL_WIDTH / frame.shape[1], _PANEL_HEIGHT / frame.shape[0])
    panel = _in_colour(cv2.resize(frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))
    # The outline belongs to the first band's frame. The two crops show how it carries over to the other.
    shape_band = next(each for each in BANDS if each in sample.palms)
    to_crop = np.vstack([cv2.invertAffineTransform(sample.palms[shape_band].to_frame), (0, 0, 1)])
    from_crop = scale * sample.palms[band].to_frame

    def placed(points: np.ndarray, transform: np.ndarray = from_crop @ to_crop) -> np.ndarray:
        return np.rint((points @ transform[:, :2].T + transform[:, 2]) * 2**_SUBPIXEL_BITS).astype(np.int32)

    def stroke(lines: np.ndarray, colour: Colour, px: int) -> None:
        cv2.polylines(panel, list(lines), True, colour, px, cv2.LINE_AA, _SUBPIXEL_BITS)

    if band == shape_band:
        fingers = measure_fingers(outline)
        stroke(placed(fingers.chords[fingers.measured, ::9].reshape(-1, 2, 2)), _WIDTHS, 1)
    stroke(placed(outline.contour[None]), _OUTLINE, 2)
    stroke(placed((CROP_SIZE - 1) * np.array([[(0, 0), (1, 0), (1, 1), (0, 1)]]), from_crop), _CROP, 1)
    for marks, thumb, colour in ((outline.tips, 0, _TIPS), (outline.valleys, 1, _VALLEYS)):
        marks = np.vstack([marks, outline.thumb[thumb]])
        for centre in placed(marks[np.isfinite(marks[:, 0])]).tolist():
            for radius, fill in ((7, _PAGE), (5, colour)):
                cv2.circle(panel, centre, radius << _SUBPIXEL_BITS, fill, -1, cv2.LINE_AA, _SUBPIXEL_BITS)
    spare = _PANEL_WIDTH - panel.shape[1]
    return _padded(panel, left=spare // 2, right=spare - spare // 2)


def _stretched(palm: Palm) -> np.ndarray:
    """The crop at full contrast, dimmed where it is not valid."""
    darkest, lightest = np.percentile(palm.image[palm.valid] if palm.valid.any() else palm.image, (0.5, 99.5))
    levels = np.clip(30 + 205 * (palm.image - darkest) / max(lightest - darkest, 1), 0, 255)
    return _in_colour((levels * np.where(palm.valid, 1, 0.25)).astype(np.uint8))


def _in_colour(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image


def _captioned(image: np.ndarray, caption: str) -> np.ndarray:
    image = _padded(image, top=_CAPTION)
    _write(image, caption, 0, _CAPTION - 8)
    return image


def _padded(image: np.ndarray, *, left: int = 0, top: int = 0, right: int = 0, bottom: int = 0) -> np.ndarray:
    return cv2.copyMakeBorder(image, top, bottom, left, right, cv2.BORDER_CONSTANT, value=_PAGE)


def _write(image: np.ndarray, text: str, x: int, y: int) -> None:
    cv2.putText(image, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.55, _TEXT, 1, cv2.LINE_AA)
