"""Compile or load the kernels before the first hand arrives."""

from handid.enrolment import check_enrolment
from handid.extraction import extract
from handid.gallery import Gallery
from handid.synthetic import Hand, render

_ENOUGH_FOR_A_SHORTLIST = 20


def warm_up(method: str = "default") -> None:
    """Run one synthetic hand through the whole method."""
    frames = render(Hand(0))
    sample = extract(frames.ir, frames.visible, method=method)
    check_enrolment([sample, sample])
    gallery = Gallery(method)
    code = gallery.encode(sample)
    for hand in range(_ENOUGH_FOR_A_SHORTLIST):
        gallery.add_encoded(str(hand), [code])
    gallery.identify(sample)
