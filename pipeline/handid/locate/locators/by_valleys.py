"""Locates the palm by the valleys between the fingers. It needs no model, and gives the fingers' shape."""

import cmath

from handid.geometry.edges import sharpened
from handid.imaging.frames import Pyramid
from handid.imaging.plane import enlarged
from handid.locate.crop.placement import crop_transform
from handid.locate.landmarks.outline import build_outline
from handid.locate.locators.base import MAX_ALTERNATES, Placing
from handid.locate.locators.diagnosis import why_no_valleys
from handid.locate.locators.search import Candidate, ValleySearch
from handid.retry import Retry


class ValleyLocator:
    def locate(self, frame: Pyramid) -> list[Placing]:
        return sightings(ValleySearch(frame).glance().persist())


def sightings(search: ValleySearch) -> list[Placing]:
    """What a search has found so far. Raises Retry if that is nothing."""
    if not search.candidates:
        raise Retry(why_no_valleys(search))
    return [_sighting(search, candidate) for candidate in _distinct(search.candidates)]


def _sighting(search: ValleySearch, candidate: Candidate) -> Placing:
    frame = search.frame
    outline = build_outline(candidate.blob, candidate.gaps, candidate.valleys, search.factor, frame.size)
    left, _, right = enlarged(candidate.valleys.points, search.factor).tolist()
    return Placing(sharpened(outline, frame.frame), crop_transform(frame.frame, left, right))


def _distinct(candidates: list[Candidate]) -> list[Candidate]:
    """The likeliest readings that differ by more than the matcher absorbs."""
    kept: list[Candidate] = []
    for candidate in candidates:
        valleys = candidate.valleys
        if len(kept) <= MAX_ALTERNATES and all(
            abs(cmath.log(valleys.across / other.valleys.across)) > 0.06
            or abs(valleys.origin - other.valleys.origin) > 0.15 * abs(valleys.across)
            for other in kept
        ):
            kept.append(candidate)
    return kept
