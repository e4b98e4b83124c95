"""What one capture leaves behind, whichever method reads it later."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, Literal, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from handid import sample_formats

Band = Literal["ir", "visible"]
BANDS: tuple[Band, ...] = ("ir", "visible")
Source = TypeVar("Source")
Feature = TypeVar("Feature")

# The crop is placed by L, the distance between the outer two valleys of the four fingers.
CROP_SIZE = 192  # px, margin included
CROP_PX_PER_L = 100.0
CROP_CENTRE_BELOW_VALLEYS = 0.85  # in L, toward the wrist


@dataclass(frozen=True, eq=False)
class Palm:
    """One band's palm crop, fingers up and never mirrored, so that left and right stay distinct."""

    image: np.ndarray  # (CROP_SIZE, CROP_SIZE) uint8
    valid: np.ndarray  # same shape, bool: on the hand, in frame and not clipped
    to_frame: np.ndarray  # (2, 3) float: crop (x, y, 1) to this band's frame (x, y)


@dataclass(frozen=True, eq=False)
class Outline:
    """The hand's contour and landmarks, as (x, y) pixels of the frame that gave the shape.

    Fingers run from index to little. A landmark that is out of frame or was not found is NaN.
    """

    contour: np.ndarray  # (N, 2) float32, closed, dense, clockwise on screen
    valleys: np.ndarray  # (3, 2): index-middle, middle-ring, ring-little
    tips: np.ndarray  # (4, 2): index, middle, ring, little
    thumb: np.ndarray  # (2, 2): its tip, then its valley
    frame_size: tuple[int, int]  # width, height

    @property
    def is_spread(self) -> bool:
        """Whether all four fingertips were found, which takes fingers that are apart and in the frame."""
        return bool(np.isfinite(self.tips).all())


@dataclass(frozen=True, eq=False)
class Sample:
    """A palm crop for each band, and the outline when the capture was a whole frame.

    It is biometric data, and `to_bytes` does not encrypt it.

    >>> from handid import extract
    >>> from handid.synthetic import Hand, render
    >>> sample = extract(render(Hand(1)).ir)
    >>> sample.palms["ir"].image.shape, sample.outline.tips.shape
    ((192, 192), (4, 2))
    """

    palms: Mapping[Band, Palm]
    outline: Outline | None = None
    # Other readings of doubtful landmarks, likeliest first. Probes use them; they are never stored.
    alternates: tuple[Sample, ...] = ()
    # The palms that the alternates were read with: a copy that is given other palms leaves them behind.
    _read_with: tuple[Palm, ...] | None = field(default=None, repr=False, kw_only=True)

    def __post_init__(self) -> None:
        palms = tuple(self.palms.values())
        if self._read_with not in (None, palms):
            object.__setattr__(self, "alternates", ())
        object.__setattr__(self, "_read_with", palms if self.alternates else None)

    @property
    def bands(self) -> frozenset[Band]:
        """The bands that have a palm.

        >>> from handid import extract_palm
        >>> from handid.synthetic import Hand, palm_crops
        >>> extract_palm(ir=palm_crops(Hand(1))[0]).bands
        frozenset({'ir'})
        """
        return frozenset(self.palms)

    def to_bytes(self, *, compact: bool = False) -> bytes:
        """The lasting form: everything that any method needs, as an exact .npz archive of 25 kB a band.

        A `compact` one has a quarter of the size. Its crops change by about one grey level, and its contour
        by up to 1/32 px, so compact only a sample that has not been through this before.

        >>> from handid import extract_palm
        >>> from handid.synthetic import Hand, palm_crops
        >>> len(extract_palm(*palm_crops(Hand(1))).to_bytes(compact=True)) < 12_000
        True
        """
        arrays: dict[str, Any] = {}
        for band, palm in self.palms.items():
            arrays[f"{band}_image"] = palm.image
            arrays[f"{band}_valid"] = np.packbits(palm.valid, axis=1)
            arrays[f"{band}_to_frame"] = palm.to_frame
        if self.outline is not None:
            arrays.update(vars(self.outline))
        if compact and self.palms:  # An outline alone is small enough as it is.
            return sample_formats.write_compact(arrays)
        return sample_formats.write_exact(arrays)

    @classmethod
    def from_bytes(cls, data: bytes) -> Sample:
        """The sample that `to_bytes` wrote, in this version or an earlier one, without its alternates.

        Other bytes raise ValueError.

        >>> from handid import Sample, extract_palm
        >>> from handid.synthetic import Hand, palm_crops
        >>> sample = extract_palm(*palm_crops(Hand(1)))
        >>> Sample.from_bytes(sample.to_bytes()).bands == sample.bands
        True
        """
        try:
            return cls._of_arrays(sample_formats.read(data, CROP_SIZE))
        except Exception as error:  # Between them, the decoders raise a dozen kinds.
            raise ValueError(f"not a sample: {error}") from None

    @classmethod
    def _of_arrays(cls, arrays: sample_formats.Arrays) -> Sample:
        palms = {
            band: Palm(
                arrays[f"{band}_image"],
                np.unpackbits(arrays[f"{band}_valid"], axis=1).astype(bool),
                arrays[f"{band}_to_frame"],
            )
            for band in BANDS
            if f"{band}_image" in arrays
        }
        if "contour" not in arrays:
            return cls(palms)
        width, height = arrays["frame_size"].tolist()
        landmarks = (arrays[name] for name in ("contour", "valleys", "tips", "thumb"))
        return cls(palms, Outline(*landmarks, frame_size=(width, height)))  # type: ignore[misc]


def once_each(work_out: Callable[[Source], Feature]) -> Callable[[Source], Feature]:
    """Remembers a feature for as long as the palm, outline or sample that it came from lives."""
    known: WeakKeyDictionary[Source, Feature] = WeakKeyDictionary()

    @wraps(work_out)
    def recall(source: Source) -> Feature:
        if source not in known:
            known[source] = work_out(source)
        return known[source]

    return recall
