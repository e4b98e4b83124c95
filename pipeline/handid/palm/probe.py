"""A sample's line codes, worked out once."""

import numpy as np

from handid.palm.elastic import as_blocks, as_windows, elastic_scores
from handid.palm.lines import LineCode, line_code
from handid.sample import Band, Sample

_ONLY_ROW = np.zeros(1, np.int64)


def line_codes(sample: Sample) -> dict[Band, LineCode]:
    if "lines" not in sample.features:
        sample.features["lines"] = {band: line_code(palm) for band, palm in sample.palms.items()}
    return sample.features["lines"]


def likeness(probe: LineCode, template: LineCode) -> float:
    return float(elastic_scores(as_windows(probe.fine), as_blocks(template.fine)[None], _ONLY_ROW)[0])
