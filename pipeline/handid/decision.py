"""The answer to "whose hand is this?"."""

from dataclasses import dataclass
from enum import StrEnum


class Refusal(StrEnum):
    """Why a usable sample did not match.

    >>> from handid import Gallery, Refusal, extract_palm
    >>> from handid.synthetic import Hand, palm_crops
    >>> Gallery().identify(extract_palm(*palm_crops(Hand(1)))).refusal is Refusal.NO_MATCH
    True
    """

    NO_MATCH = "no_match"
    AMBIGUOUS = "ambiguous"  # two enrolled people both match
    SPOOF = "spoof"
    MISSING_BAND = "missing_band"


@dataclass(frozen=True)
class Decision:
    """The outcome of one frame. The default method scores strangers about 0 to 3, and owners 7 to 35.

    >>> from handid import Gallery, extract_palm
    >>> from handid.synthetic import Hand, palm_crops
    >>> sample = extract_palm(*palm_crops(Hand(1)))
    >>> gallery = Gallery()
    >>> gallery.add("resident", [sample])
    >>> decision = gallery.identify(sample)
    >>> decision.key, decision.refusal, decision.score >= decision.threshold
    ('resident', None, True)
    """

    key: str | None  # the hand that matched; None if refused
    refusal: Refusal | None = None
    score: float = 0.0  # of the best hand; higher is more alike
    threshold: float = 0.0  # what the score had to reach


class Unfit(ValueError):
    """Samples that must not be enrolled together, though each could be read. `refusal` says why.

    >>> from handid import Unfit, check_enrolment, extract_palm
    >>> from handid.synthetic import Hand, palm_crops
    >>> _, visible = palm_crops(Hand(1))
    >>> try:
    ...     check_enrolment([extract_palm(ir=visible, visible=visible)])  # as a print looks
    ... except Unfit as unfit:
    ...     print(unfit.refusal)
    spoof
    """

    def __init__(self, message: str, refusal: Refusal = Refusal.NO_MATCH) -> None:
        super().__init__(message)
        self.refusal = refusal
