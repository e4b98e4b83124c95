"""Telling skin from a picture of it."""

from handid.palm.compare import AS_CUT, likeness, lines_of
from handid.sample import Sample

# Infrared shows skin's veins and white light its creases, but ink is the same picture in both.
_ALIKE_AS_A_PRINT = 22.0


def looks_live(sample: Sample) -> bool:
    """False if the two bands show one picture. With one band there is nothing to compare."""
    if len(sample.palms) < 2:
        return True
    lines = lines_of(sample)
    return likeness(lines["ir"], lines["visible"], AS_CUT) < _ALIKE_AS_A_PRINT
