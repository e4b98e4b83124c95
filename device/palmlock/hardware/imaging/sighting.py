"""What the daemon's capture loop asks of whatever watches for hands."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from handid.retry import Reason, Retry
from handid.sample import Outline, Sample
from palmlock.hardware.faults import CameraFault
from palmlock.hardware.imaging.sight import LightRecord

NO_HAND_SECONDS = 1.0  # a hand has left once only something else has been in view for this long


class Extract(Protocol):
    """handid.extract with the door's settings. `located` is what it gave for the infrared picture alone."""

    def __call__(
        self, ir: np.ndarray | None, visible: np.ndarray | None = None, located: Sample | None = None
    ) -> Sample: ...


@dataclass(frozen=True, eq=False)
class Sighting:
    """Something in view at one moment."""

    reason: Reason | None  # why its palm cannot be used, if it cannot
    awaits: bool  # it is a hand, and has not had its outcome
    picture: Callable[[], np.ndarray]  # for the live view
    outline: Outline | None = None  # if it was found on the way
    finish: Callable[[], Sample] | None = None  # also for a palm that was in view at the start
    out_of_place: Reason | None = None  # for a readable palm that is at the edge, or passing through
    withheld: bool = False  # its palm could be read, but `reason` is an objection to it

    def read(self) -> Sample:
        """The palm in every band, which may take the white light. Raises Retry."""
        if self.finish is None:
            raise Retry(self.reason or Reason.NO_HAND)
        return self.finish()


Vet = Callable[[Sighting], Reason | None]  # gives any objection to a readable palm


def no_objection(sighting: Sighting) -> None:
    return None


class Lookout(Protocol):
    """For one thread."""

    record: LightRecord

    @property
    def fault(self) -> CameraFault | None:
        """What keeps it from seeing well, though its cameras run."""

    def watch(self, extract: Extract, *, attending: bool, vet: Vet = no_objection) -> Sighting | None:
        """Waits for the next look. `attending` says that a presentation is open. Raises CameraFault."""

    def dismiss(self, *, stays: bool, recognised: bool) -> None:
        """Ends a presentation. A hand that `stays` in view does not await another outcome."""

    def identify(self, *, recognised: bool | None) -> None:
        """Says whether the palm that was in view at the start is somebody's; None if it could not be read."""
