"""Try one segmentation after another until the valleys are beyond doubt."""

from dataclasses import dataclass

import cv2
import numpy as np

from handid.locate.contour import Blob, find_blobs
from handid.locate.frames import WORK_PIXELS, reduced, to_log
from handid.locate.gaps import Gaps, find_gaps
from handid.locate.segmentation import masks
from handid.locate.valleys import Valleys, choose_valleys, guess_valleys
from handid.locate.webs import checked

SURE = 10.0  # doubt below which the search stops
UNLIKELY = 24.0  # doubt from which a reading is not a hand
_PATIENCE = 0.3  # more doubt that the search puts up with, for each mask that it has tried
_RIVAL = 5.0  # a reading with this much more doubt than the best is not worth keeping
_FLAT = 8  # grey levels between the darkest and brightest parts of an empty frame
_SMALL_PALM = 24.0  # px of radius in the reduced frame, below which narrow gaps close up


@dataclass(frozen=True, eq=False)
class Finding:
    """One reading of a hand, in the pixels of the reduced frame."""

    valleys: Valleys
    blob: Blob
    gaps: Gaps


class Search:
    """The hands that a frame may show, and the regions that were looked at on the way."""

    def __init__(self, frame: np.ndarray, pixels: int = WORK_PIXELS) -> None:
        small, self.factor = reduced(frame, pixels)
        self.image = cv2.GaussianBlur(small, (3, 3), 0)
        self.log = to_log(self.image)
        self.findings: list[Finding] = []  # likeliest first
        self.regions: list[tuple[Blob, Gaps]] = []

    @property
    def doubt(self) -> float:
        return self.findings[0].valleys.doubt if self.findings else UNLIKELY

    def run(self) -> "Search":
        if np.ptp(cv2.resize(self.image[::4, ::4], (24, 18), interpolation=cv2.INTER_AREA)) < _FLAT:
            return self
        for tried, mask in enumerate(masks(self.image)):
            for blob in find_blobs(mask):
                gaps = find_gaps(blob)
                self.regions.append((blob, gaps))
                self._weigh(choose_valleys(gaps, blob), blob, gaps)
            if self.doubt < SURE + _PATIENCE * tried:
                return self
        for blob, gaps in self.regions:
            self._weigh(guess_valleys(gaps, blob), blob, gaps)
        return self

    def _weigh(self, choices: list[Valleys], blob: Blob, gaps: Gaps) -> None:
        for choice in choices:
            if choice.doubt < min(self.doubt + _RIVAL, UNLIKELY):
                self.findings.append(Finding(checked(self.log, choice, blob), blob, gaps))
                self.findings.sort(key=lambda finding: finding.valleys.doubt)
                limit = min(self.doubt + _RIVAL, UNLIKELY)
                self.findings = [finding for finding in self.findings if finding.valleys.doubt < limit]


def search_frame(frame: np.ndarray) -> Search:
    """Search a grey or BGR frame, and again in more detail if the hand is a small part of it."""
    search = Search(frame).run()
    blobs = [finding.blob for finding in search.findings] or [blob for blob, _ in search.regions]
    if search.factor > 1.5 and blobs and blobs[0].radius < _SMALL_PALM:
        closer = Search(frame, 4 * WORK_PIXELS).run()
        if closer.findings:
            return closer
    return search
