"""Hand recognition: arrays in, decisions out.

Names load on first use, so that importing the package does not pay for numba and OpenCV.

>>> import handid
>>> handid.METHODS  # what `extract` and `Gallery` take as `method`
('default', 'bispectral', 'mobile')
>>> handid.DOOR_METHODS  # those that check for spoofs and bound a stranger's chance
('default', 'bispectral')
>>> handid.MAX_LOOKS  # frames that one presentation may bring to the matcher
5
>>> handid.MAX_ADAPTED  # samples that a hand may gain after its enrolment
4
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from handid.decision import Decision, Refusal, Unfit
from handid.methods import DOOR_METHODS, METHODS
from handid.retry import Reason, Retry

if TYPE_CHECKING:
    from handid.adaptation import MAX_ADAPTED, worth_adding
    from handid.enrolment import check_enrolment, is_new_pose
    from handid.extraction import extract, extract_palm
    from handid.gallery import MAX_LOOKS, Gallery, Presentation
    from handid.locate.reading import read_outline
    from handid.locate.register.calibration import measure_offset
    from handid.locate.register.offset import CameraOffset
    from handid.sample import Sample
    from handid.warmup import warm_up

__all__ = [
    "DOOR_METHODS",
    "MAX_ADAPTED",
    "MAX_LOOKS",
    "METHODS",
    "CameraOffset",
    "Decision",
    "Gallery",
    "Presentation",
    "Reason",
    "Refusal",
    "Retry",
    "Sample",
    "Unfit",
    "check_enrolment",
    "extract",
    "extract_palm",
    "is_new_pose",
    "measure_offset",
    "read_outline",
    "warm_up",
    "worth_adding",
]

_HOMES = {
    "MAX_ADAPTED": "adaptation",
    "MAX_LOOKS": "gallery",
    "CameraOffset": "locate.register.offset",
    "Gallery": "gallery",
    "Presentation": "gallery",
    "Sample": "sample",
    "check_enrolment": "enrolment",
    "extract": "extraction",
    "extract_palm": "extraction",
    "is_new_pose": "enrolment",
    "measure_offset": "locate.register.calibration",
    "read_outline": "locate.reading",
    "warm_up": "warmup",
    "worth_adding": "adaptation",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'handid' has no attribute {name!r}")
    return getattr(import_module(f"handid.{_HOMES[name]}"), name)
