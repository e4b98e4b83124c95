"""Compile or load the kernels before the first hand arrives."""

from handid.extraction import extract
from handid.gallery import Gallery
from handid.synthetic import Hand, render


def warm_up(method: str = "default") -> None:
    """Run one synthetic hand through the whole method."""
    frames = render(Hand(0))
    sample = extract(frames.ir, frames.visible, method=method)
    gallery = Gallery(method)
    gallery.add("warm-up", [sample] * 64)
    gallery.identify(sample)
