"""Compile or load the kernels, and load the landmark model, before the first hand arrives."""

from pathlib import Path

import cv2
import numpy as np

from handid.enrolment import check_enrolment
from handid.extraction import extract
from handid.gallery import Gallery
from handid.imaging.frames import Pyramid
from handid.locate.landmarks.joints import JointFinder
from handid.sample import BANDS

FRAMES_FILE = Path(__file__).with_suffix(".npz")  # a JPEG for each band, from `handid.synthetic.freeze`
_ENOUGH_FOR_A_SHORTLIST = 20


def warm_up(method: str = "default") -> None:
    """Run one synthetic hand through the whole method, so that the first real one waits for no compiler.

    >>> from handid import warm_up
    >>> warm_up()
    """
    with np.load(FRAMES_FILE) as files:
        ir, visible = (cv2.imdecode(files[band], cv2.IMREAD_ANYCOLOR) for band in BANDS)
    if ir is not None and (finder := JointFinder.installed()):
        finder.find(Pyramid(ir))
    sample = extract(ir, visible, method=method)
    check_enrolment([sample, sample])
    gallery = Gallery(method)
    code = gallery.encode(sample)
    for hand in range(_ENOUGH_FOR_A_SHORTLIST):
        gallery.add_encoded(str(hand), [code])
    gallery.identify(sample)
