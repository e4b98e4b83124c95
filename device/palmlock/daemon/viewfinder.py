"""The newest frame, for the console's live view. It is held only while somebody is looking."""

import math

import numpy as np

from handid import Reason
from handid.locate.guide import overlap
from handid.sample import Outline
from palmlock.clock import Clock
from palmlock.operations.door import LiveView

WATCHED_SECONDS = 3.0


class Viewfinder:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._asked_at = -math.inf
        self._newest: tuple[np.ndarray, Outline | None, Reason | None] | None = None

    def show(self, frame: np.ndarray, *, outline: Outline | None = None, hint: Reason | None = None) -> None:
        watched = self._clock.now() - self._asked_at <= WATCHED_SECONDS
        self._newest = (frame, outline, hint) if watched else None

    def clear(self) -> None:
        self._newest = None

    def view(self) -> LiveView | None:
        self._asked_at = self._clock.now()
        newest = self._newest
        if newest is None:
            return None
        frame, outline, hint = newest
        return LiveView(frame, hint, None if outline is None else overlap(outline))
