"""From frames to a sample."""

import cv2
import numpy as np

from handid.locate.contour import find_blobs
from handid.locate.crop import crop_palm, crop_transform
from handid.locate.frames import reduced, to_grey
from handid.locate.gaps import find_gaps
from handid.locate.outline import build_outline
from handid.locate.plane import enlarged
from handid.locate.quality import check_palm
from handid.locate.segmentation import masks
from handid.locate.valleys import choose_valleys
from handid.retry import Reason, Retry
from handid.sample import Band, Palm, Sample


def read_hand(ir: np.ndarray | None, visible: np.ndarray | None, offset: object = None) -> Sample:
    frame = ir if ir is not None else visible
    assert frame is not None
    small, factor = reduced(frame)
    found = []
    for mask in masks(cv2.GaussianBlur(to_grey(small), (3, 3), 0)):
        for blob in find_blobs(mask):
            gaps = find_gaps(blob)
            found += [(valleys, blob, gaps) for valleys in choose_valleys(gaps, blob)]
        if found and min(f[0].doubt for f in found) < 12:
            break
    if not found:
        raise Retry(Reason.NO_HAND)
    valleys, blob, gaps = min(found, key=lambda f: f[0].doubt)
    outline = build_outline(blob, gaps, valleys, factor, (frame.shape[1], frame.shape[0]))
    left, _, right = enlarged(valleys.points, factor)
    palms: dict[Band, Palm] = {}
    for band, image in (("ir", ir), ("visible", visible)):
        if image is not None:
            palms[band] = crop_palm(image, crop_transform(left, right), outline.contour)
            check_palm(palms[band], band)
    return Sample(palms, outline, features={"doubt": valleys.doubt})
