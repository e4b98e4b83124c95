"""Telling skin from a picture of it."""

import math

from handid.palm.compare import AS_CUT, likeness, lines_of
from handid.sample import Sample

# Infrared shows skin's veins and white light its creases, but ink is the same picture in both.
# Over a whole crop, live palms score up to 21 between their bands and simulated prints 28 or more.
_ALIKE_AS_A_PRINT = 25.0


def looks_live(sample: Sample) -> bool:
    """False if the two bands show one picture. With one band there is nothing to compare."""
    if len(sample.palms) < 2:
        return True
    ir, visible = lines_of(sample).values()
    return likeness(ir, visible, AS_CUT) < _ALIKE_AS_A_PRINT * math.sqrt(min(ir.area, visible.area))
