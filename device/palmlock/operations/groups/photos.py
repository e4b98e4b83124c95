"""Hands from photographs. A running door has the pipeline loaded, which takes a command half a second."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, BinaryIO, Literal

from msgspec import Meta, Struct

import handid
from palmlock.access.model import MAX_SAMPLES
from palmlock.errors import NotFound, Refused, UserError
from palmlock.operations.groups.base import OperationGroup
from palmlock.operations.groups.hands import HandOperations
from palmlock.operations.table import Role, operation
from palmlock.operations.views import Enrolled, Identified

if TYPE_CHECKING:
    from handid import Sample

FEWEST_AFTER_SKIPPING = 2  # so that each remaining photo is vouched for by another
Side = Annotated[int, Meta(ge=1, le=2048)]


class Photo(Struct, frozen=True):
    """One capture. Its frames' bytes follow one another in a file, after those of the photo before."""

    name: str
    shapes: dict[Literal["ir", "visible"], tuple[Side, Side, Literal[1, 3]]]  # rows, columns, grey or BGR
    unreadable: str | None = None  # why it has no frames


class PhotoOperations(OperationGroup):
    prefix = "photos"

    @operation(Role.OWNER, NotFound, Refused, lengthy=True)
    def enrol(
        self,
        person: str,
        photos: Annotated[Sequence[Photo], Meta(max_length=MAX_SAMPLES)],
        pixels: BinaryIO,
        *,
        method: str | None = None,
        admin: bool = False,
        second_hand: bool = False,
        replace: bool = False,
    ) -> Enrolled:
        """What hands.enrol does, from photos of one hand. It warns of each that it skips."""
        reads_palms = method in (None, *handid.DOOR_METHODS)
        samples, names, complaints = [], [], []
        for photo in photos:
            if photo.unreadable:
                complaints.append(photo.unreadable)
                continue
            try:
                sample = self._read(photo, pixels, method)
                if reads_palms:
                    handid.check_enrolment([sample])
            except handid.Unfit as spoof:
                raise UserError(f"{photo.name}: {spoof}; nothing was enrolled") from None
            except handid.Retry as retry:
                complaints.append(f"{photo.name}: {retry}")
            else:
                samples.append(sample)
                names.append(photo.name)
        if complaints and len(samples) < FEWEST_AFTER_SKIPPING:
            raise UserError(
                f"{'; '.join(complaints)}; too few usable photos remain, and nothing was enrolled"
            )
        if reads_palms and len({sample.bands for sample in samples}) == 1:
            _check_one_hand(samples, names)
        self.call.warnings += (f"skipped {complaint}" for complaint in complaints)
        return HandOperations(self.call).enrol(
            person, samples, method=method, admin=admin, second_hand=second_hand, replace=replace
        )

    @operation(Role.OWNER, Refused, lengthy=True)
    def identify(self, photo: Photo, pixels: BinaryIO, *, method: str | None = None) -> Identified:
        """What hands.identify does, from a photo. One that shows no usable hand has the outcome `retry`."""
        try:
            return HandOperations(self.call).identify(self._read(photo, pixels, method), method=method)
        except handid.Retry as retry:
            return Identified("retry", None, retry.reason, None, self._method(method), None, None)

    def _method(self, asked: str | None) -> str:
        from palmlock.operations.enrolling import gallery_for

        return gallery_for(self.call, asked).method

    def _read(self, photo: Photo, pixels: BinaryIO, method: str | None) -> Sample:
        import numpy as np

        if not photo.shapes:
            raise UserError(photo.unreadable or f"{photo.name} has no frame")
        frames = {}
        for band, shape in photo.shapes.items():
            content = pixels.read(math.prod(shape)) if pixels.readable() else b""
            if len(content) < math.prod(shape):
                raise UserError(f"the pixels of {photo.name} are cut short")
            frames[band] = np.frombuffer(content, np.uint8).reshape(shape)
        settings = self.call.context.settings
        offset = (
            handid.CameraOffset(*settings.cameras.offset) if settings and settings.cameras.offset else None
        )
        return handid.extract(
            frames.get("ir"), frames.get("visible"), method=self._method(method), offset=offset
        )


def _check_one_hand(samples: list[Sample], names: list[str]) -> None:
    """The odd ones out are never skipped: nothing says that the others are the right person's."""
    from handid.enrolment import same_hand_groups

    most, *others = sorted(same_hand_groups(samples), key=len, reverse=True)
    if others:
        odd = ", ".join(names[at] for group in others for at in group)
        raise UserError(
            f"{names[most[0]]} does not look like the same hand as {odd}: "
            "give photos of one hand only; nothing was enrolled"
        )
