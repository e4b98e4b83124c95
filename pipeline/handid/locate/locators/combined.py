"""The valleys where they are sure and quick, and the landmark model where they are not."""

import numpy as np

from handid.imaging.frames import Pyramid
from handid.imaging.plane import to_complex
from handid.locate.landmarks.joints import JointFinder, Joints
from handid.locate.locators.base import MAX_ALTERNATES, Locator, Placing
from handid.locate.locators.by_joints import is_guessed, is_stubby, sighting_of
from handid.locate.locators.by_valleys import ValleyLocator, sightings
from handid.locate.locators.diagnosis import has_slender_finger, why_no_valleys
from handid.locate.locators.search import SURE, ValleySearch
from handid.retry import Reason, Retry
from handid.sample import Outline

# Doubt below which the model is not asked. Colour photographs have clutter and shadows that a lit hand
# in infrared has not: there, readings with a doubt of 5 to 9 differed from the model's by up to half a palm.
_TRUSTED_IN_GREY, _TRUSTED_IN_COLOUR = SURE, 5.0
_LIKELY_WHEN_NEAR = 15.0  # doubt; nine in ten such readings of real hands lie within 33 px of the model's
_AGREEMENT = 20.0  # px between two crops; the matcher absorbs about this much
_ABOUT_THE_VALLEYS = (Reason.CENTRE, Reason.FARTHER)  # advice that finding them makes needless
_SHORT_FINGER = 1.2  # in L; the middle fingers of nir-hands and moving-hands are 1.22 to 2
_TOO_NEAR_FOR_THE_MODEL = 0.18  # a palm's radius, as a share of the frame's shorter side


def installed_locator() -> Locator:
    """The best that this machine has: without the model, the valleys alone."""
    finder = JointFinder.installed()
    return CombinedLocator(finder) if finder else ValleyLocator()


def shows_fingers(frame: np.ndarray) -> bool:
    """Whether a glance finds what may be a spread hand's valleys. It is quick, whatever the frame shows."""
    return bool(ValleySearch(Pyramid(frame)).glance().candidates)


def is_surely_a_hand(frame: np.ndarray, outline: Outline) -> bool:
    """A stricter test than a locator's: the fingers are long, and the model, if there is one, is certain.

    Of 510 frames that were read in nir-hands, paired-hands and moving-hands, every one passes it.
    """
    if _has_short_fingers(outline):
        return False
    finder = JointFinder.installed()
    return finder is None or bool((joints := finder.find(Pyramid(frame))) and joints.certain)


class CombinedLocator:
    def __init__(self, finder: JointFinder) -> None:
        self._finder = finder

    def locate(self, frame: Pyramid) -> list[Placing]:
        search, grey = ValleySearch(frame).glance(), frame.frame.ndim == 2
        if (grey and search.empty) or search.doubt < (_TRUSTED_IN_GREY if grey else _TRUSTED_IN_COLOUR):
            found = sightings(search)
            if _has_short_fingers(found[0].outline) and self._finder.find(frame) is None:
                raise Retry(Reason.NO_HAND)
            return found
        joints, near = self._finder.find(frame), _fills_the_view(search)
        if grey:  # Infrared is where the further masks do well, and where the model is least at home.
            if (joints is None and near) or (joints and is_stubby(joints)):
                return sightings(search.persist())
            if joints is None or is_guessed(joints, frame):
                search = search.persist()
        if joints is None:
            return self._without_joints(search, _LIKELY_WHEN_NEAR if near else SURE)
        return _with_joints(search, joints)

    def _without_joints(self, search: ValleySearch, most_doubt: float) -> list[Placing]:
        """The detector needs most of a hand, and misses one that is tiny or half out of the frame."""
        if search.doubt < most_doubt and not _has_short_fingers((found := sightings(search))[0].outline):
            return found
        if (reason := why_no_valleys(search)) in _ABOUT_THE_VALLEYS:
            blob = search.regions[0][0]
            boundary = blob.boundary * search.factor
            if has_slender_finger(blob) and self._finder.suspects(search.frame, boundary):
                raise Retry(reason)
        raise Retry(Reason.NO_HAND)


def _with_joints(search: ValleySearch, joints: Joints) -> list[Placing]:
    """The surer reading first. The valleys' outline is kept wherever it agrees, as it has the fingers."""
    grey = search.image.ndim == 2
    try:
        posed = sighting_of(joints, search.frame, lenient=not grey or bool(search.candidates))
    except Retry as retry:
        if search.doubt < SURE or (search.candidates and retry.reason in _ABOUT_THE_VALLEYS):
            return sightings(search)
        raise
    if not search.candidates:
        if (
            grey
            and is_guessed(joints, search.frame)
            and (reason := why_no_valleys(search)) in _ABOUT_THE_VALLEYS
        ):
            raise Retry(reason)
        return [posed]
    first, *others = sightings(search)
    agreeing = first.distance(posed) <= _AGREEMENT
    if not joints.certain or (agreeing and search.doubt < SURE):
        found = [first, posed, *others]
    else:
        found = [Placing(first.outline, posed.to_frame) if agreeing else posed, first, *others]
    return found[: 1 + MAX_ALTERNATES]


def _has_short_fingers(outline: Outline) -> bool:
    """As the lobes of a leaf are. A middle finger whose tip is out of sight is not short."""
    index, middle, little = to_complex(outline.valleys)
    return bool(abs(to_complex(outline.tips[1]) - (index + middle) / 2) < _SHORT_FINGER * abs(little - index))


def _fills_the_view(search: ValleySearch) -> bool:
    """The model can miss a palm so near that its fingers are out of frame or unlit."""
    return any(
        blob.radius > _TOO_NEAR_FOR_THE_MODEL * min(search.image.shape[:2]) for blob, _ in search.regions[:1]
    )
