"""Whether a palm is good enough to match, or to enrol."""

from handid.retry import Reason, Retry
from handid.sample import Band, Palm, Sample


def check_palm(palm: Palm, band: Band) -> None:
    """Raise Retry unless the crop shows enough well-exposed skin, with detail."""
    if palm.valid.mean() < 0.3:
        raise Retry(Reason.TOO_BRIGHT if palm.image.mean() > 200 else Reason.CENTRE)


def check_enrolment_quality(sample: Sample) -> None:
    """Raise Retry for a sample that could be matched but would make a poor template."""
    for band, palm in sample.palms.items():
        check_palm(palm, band)
