"""Whether samples are fit to be enrolled as one hand."""

from collections.abc import Sequence

import numpy as np

from handid.decision import Refusal, Unfit
from handid.liveness import looks_live
from handid.locate.crop.quality import check_enrolment_quality
from handid.palm.compare import SAME_HAND, likeness, lines_of
from handid.sample import Outline, Sample

# Between two poses: the log of a change in size or tilt, degrees, and L.
_NEW_STRETCH, _NEW_TURN, _NEW_SPREAD = 0.07, 8.0, 0.35
_TOGETHER = 1.5


def check_enrolment(samples: Sequence[Sample]) -> None:
    """Raise Retry for a poor sample, and Unfit for a print or for samples of different hands.

    >>> from handid import check_enrolment, extract_palm
    >>> from handid.synthetic import Hand, palm_crops
    >>> check_enrolment([extract_palm(*palm_crops(Hand(seed))) for seed in (1, 2)])
    Traceback (most recent call last):
    handid.decision.Unfit: samples 1 and 2 do not look like the same hand
    """
    for sample in samples:
        check_enrolment_quality(sample)
        if not looks_live(sample):
            raise Unfit(
                "the palm looks the same in both bands, as a print does and skin does not", Refusal.SPOOF
            )
    if len({sample.bands for sample in samples}) > 1:
        raise Unfit("every sample of a hand must have the same bands", Refusal.MISSING_BAND)
    if len(groups := same_hand_groups(samples)) > 1:
        raise Unfit(f"samples 1 and {groups[1][0] + 1} do not look like the same hand")


def is_new_pose(sample: Sample, earlier: Sequence[Sample]) -> bool:
    """Whether the hand is nearer, farther, more tilted, turned or spread than in each earlier sample.

    A hand that is enrolled in several poses matches in more of them.

    >>> from handid import extract, is_new_pose
    >>> from handid.synthetic import Hand, Pose, render
    >>> upright, turned = (extract(render(Hand(1), Pose(rotation=turn)).ir) for turn in (0, 20))
    >>> is_new_pose(turned, [upright]), is_new_pose(upright, [upright])
    (True, False)
    """
    return all(_differ(sample, other) for other in earlier)


def _differ(one: Sample, other: Sample) -> bool:
    if one.outline is None or other.outline is None or not one.bands & other.bands:
        return True
    band = min(one.bands & other.bands)
    move = np.linalg.solve(one.palms[band].to_frame[:, :2], other.palms[band].to_frame[:, :2])
    stretch = np.abs(np.log(np.linalg.svd(move, compute_uv=False))).max()
    turn = abs(np.degrees(np.arctan2(move[1, 0] - move[0, 1], move.trace())))
    spread = abs(_spread(one.outline) - _spread(other.outline))
    return bool(stretch > _NEW_STRETCH or turn > _NEW_TURN or spread > _NEW_SPREAD)


def _spread(outline: Outline) -> float:
    """From the index's tip to the little finger's, in L. Tips that were not found count as together."""
    tips, valleys = (np.hypot(*(points[0] - points[-1])) for points in (outline.tips, outline.valleys))
    return float(np.nan_to_num(tips / valleys, nan=_TOGETHER))


def same_hand_groups(samples: Sequence[Sample]) -> list[list[int]]:
    """The samples' positions, in a group for each hand that their palms show. All have the same bands."""
    groups, rest = [], list(range(len(samples)))
    while rest:
        group = [rest.pop(0)]
        # Agreement may be by way of a third sample: two poses of one hand can be far apart.
        for member in group:
            group += [other for other in rest if _same_hand(samples[member], samples[other])]
            rest = [other for other in rest if other not in group]
        groups.append(group)
    return groups


def _same_hand(one: Sample, other: Sample) -> bool:
    return all(likeness(code, lines_of(other)[band]) >= SAME_HAND for band, code in lines_of(one).items())
