"""The captures that `enroll` and `identify` are given: their files, and their pixels."""

import io
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import BinaryIO

import numpy as np

from handid.sample import BANDS
from palmlock.access.model import MAX_SAMPLES
from palmlock.errors import UserError
from palmlock.fronts.cli.common import warn
from palmlock.fronts.cli.photos.files import band_named, images_under, paired
from palmlock.images import read_image
from palmlock.models import ensure_models
from palmlock.operations.groups.photos import Photo
from palmlock.text import printable

Files = dict[str, Path]  # one capture, by band


def captures_given(photos: Sequence[Path], ir: Sequence[Path], visible: Sequence[Path]) -> list[Files]:
    """The captures in files and folders. `photos` are in visible light, unless their names say `ir`."""
    if photos and (ir or visible):
        raise UserError(f"put --ir or --visible before {photos[0]} too, and the person's name first")
    if photos:
        captures = paired([_existing(path) for path in photos if not path.is_dir()], None, "visible")
        for folder in filter(Path.is_dir, photos):
            captures += paired(_images_in(folder), folder, "visible")
    else:
        ir, visible = _of_band("ir", ir), _of_band("visible", visible)
        if ir and visible and len(ir) != len(visible):
            raise UserError(f"give one --visible for each --ir, not {len(visible)} for {len(ir)}")
        pairs = zip_longest(ir, visible)
        captures = [{band: path for band, path in zip(BANDS, pair, strict=True) if path} for pair in pairs]
    if len(captures) > MAX_SAMPLES:
        raise UserError(f"a hand takes at most {MAX_SAMPLES} samples, not {len(captures)}")
    return captures


def read_photos(captures: Sequence[Files]) -> tuple[list[Photo], BinaryIO]:
    """The captures as the operations take them."""
    photos, pixels = [], io.BytesIO()
    for files in captures:
        name = printable(" with ".join(map(str, files.values())))
        try:
            frames = {band: np.atleast_3d(read_image(files[band])) for band in BANDS if band in files}
        except UserError as problem:
            photos.append(Photo(name, {}, printable(str(problem))))
        else:
            photos.append(Photo(name, {band: frame.shape for band, frame in frames.items()}))
            pixels.writelines(frame.tobytes() for frame in frames.values())
    if any(photo.shapes for photo in photos):
        ensure_models(warn)
    pixels.seek(0)
    return photos, pixels


def _of_band(band: str, paths: Sequence[Path]) -> list[Path]:
    images = []
    for path in paths:
        if path.is_dir():
            images += _images_in(path, band)
        else:
            images.append(_existing(path))
    return images


def _images_in(folder: Path, band: str | None = None) -> list[Path]:
    """The images in it and in its subfolders ir and visible, without those that name another band."""
    images = [
        image
        for image in images_under(folder, 1)
        if (image.parent == folder or image.parent.name.casefold() in BANDS)
        and (band is None or band_named(image, folder) in (None, band))
    ]
    if not images:
        raise UserError(f"{folder} holds no {band + ' ' if band else ''}images: name the folder of one hand")
    return images


def _existing(path: Path) -> Path:
    """A mistyped name is not an unusable photo, and is never skipped."""
    if not path.exists():
        raise UserError(f"cannot read {path}: No such file or directory")
    return path
