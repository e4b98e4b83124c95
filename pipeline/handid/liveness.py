"""Telling skin from a picture of it."""

from handid.palm.probe import likeness, line_codes
from handid.sample import Sample


def looks_live(sample: Sample) -> bool:
    codes = line_codes(sample)
    return len(codes) < 2 or likeness(codes["ir"], codes["visible"]) < 22
