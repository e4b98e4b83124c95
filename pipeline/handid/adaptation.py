"""Which matches may join a hand's samples, so that its template follows the hand and the ways it is held."""

from collections.abc import Sequence

from handid.liveness import fits_as_skin, looks_live
from handid.locate.crop.quality import check_enrolment_quality
from handid.palm.compare import likeness, lines_of
from handid.retry import Retry
from handid.sample import BANDS, Band, Sample

MAX_ADAPTED = 4  # samples that a hand may gain; one more takes the place of the oldest

_FAR_ABOVE = 2.5  # over the threshold: a stranger gets this far about 7,000 times less often than in
_NOTHING_NEW = 18.0  # about the middle of owners' infrared scores a month after enrolment


def worth_adding(
    sample: Sample, threshold: float, originals: Sequence[Sample], added: Sequence[Sample] = ()
) -> bool:
    """Whether a sample that the default method matched at `threshold` may be added to that hand.

    It must be fit to enrol, pass the spoof checks, and match one of the `originals` far above the threshold
    in every band. Samples `added` earlier count only against it, if it repeats one. Give the newest
    MAX_ADAPTED to `Gallery.add` as `adapted`.

    >>> from handid import Gallery, extract_palm, worth_adding
    >>> from handid.synthetic import Hand, palm_crops
    >>> sample = extract_palm(*palm_crops(Hand(1)))
    >>> gallery = Gallery()
    >>> gallery.add("resident", [sample])
    >>> worth_adding(sample, gallery.identify(sample).threshold, [sample])  # it shows nothing new
    False
    """
    if not sample.palms or any(each.bands != sample.bands for each in originals):
        return False
    try:
        check_enrolment_quality(sample)
    except Retry:
        return False
    scores = [_scores(sample, original) for original in originals]
    if not any(min(each.values()) >= threshold + _FAR_ABOVE for each in scores):
        return False
    straight = {band: max(each[band] for each in scores) for band in sample.palms}
    if len(straight) > 1 and not (
        looks_live(sample) and fits_as_skin(straight, _crosswise(sample, originals))
    ):
        return False
    scores += [_scores(sample, other) for other in added if other.bands == sample.bands]
    return all(min(each.values()) < _NOTHING_NEW for each in scores)


def _scores(sample: Sample, other: Sample) -> dict[Band, float]:
    return {band: likeness(lines, lines_of(other)[band]) for band, lines in lines_of(sample).items()}


def _crosswise(sample: Sample, originals: Sequence[Sample]) -> dict[Band, float]:
    return {
        band: max(likeness(lines_of(sample)[band], lines_of(original)[other]) for original in originals)
        for band, other in (BANDS, BANDS[::-1])
    }
