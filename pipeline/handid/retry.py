"""Why a frame cannot be used."""

from enum import StrEnum


class Reason(StrEnum):
    """What the person should change. Each is also a string, as the log gives it.

    >>> from handid import Reason
    >>> Reason("closer") is Reason.CLOSER
    True
    """

    NO_HAND = "no_hand"
    CLOSER = "closer"
    FARTHER = "farther"
    CENTRE = "centre"
    SPREAD_FINGERS = "spread_fingers"
    FACE_CAMERA = "face_camera"
    NEW_POSE = "new_pose"  # only at enrolment
    HOLD_STILL = "hold_still"
    TOO_BRIGHT = "too_bright"
    TOO_DARK = "too_dark"
    SUNLIGHT = "sunlight"  # only a door, which has an unlit frame too, can tell

    @property
    def advice(self) -> str:
        """The reason in words for the person at the door.

        >>> from handid import Reason
        >>> Reason.CLOSER.advice
        'move the hand closer'
        """
        return _ADVICE[self]


_ADVICE = {
    Reason.NO_HAND: "no hand in view: show an open palm",
    Reason.CLOSER: "move the hand closer",
    Reason.FARTHER: "move the hand farther away",
    Reason.CENTRE: "move the hand to the centre",
    Reason.SPREAD_FINGERS: "spread the fingers",
    Reason.FACE_CAMERA: "turn the palm to face the camera",
    Reason.NEW_POSE: "hold the hand a little differently: close or spread the fingers, or tilt the palm",
    Reason.HOLD_STILL: "the palm is blurred or shows no detail: hold the hand still",
    Reason.TOO_BRIGHT: "the palm is too bright",
    Reason.TOO_DARK: "the palm is too dark",
    Reason.SUNLIGHT: "sunlight drowns the infrared: shade the hand",
}


class Retry(Exception):
    """The frame holds no usable hand. This is neither a refusal nor a fault.

    >>> import numpy as np
    >>> from handid import Retry, extract
    >>> try:
    ...     extract(np.zeros((480, 640), np.uint8))
    ... except Retry as retry:
    ...     print(retry.reason, "-", retry)
    no_hand - no hand in view: show an open palm
    """

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason)
        self.reason = reason

    def __str__(self) -> str:
        return self.reason.advice
