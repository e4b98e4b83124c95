"""Turns trials into figures that can be written as JSON. Rates are percentages."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from handid.evaluation.protocols import Capture, by_hand
from handid.evaluation.rates import Count, eer_bounds, error_curve, misses_at
from handid.evaluation.trials import Trials
from handid.methods.base import FUSED
from handid.retry import Reason

FMR_POINTS = {"1%": 1e-2, "0.1%": 1e-3, "0.01%": 1e-4, "0": 0.0}
FPIR_POINTS = {"1%": 1e-2, "0": 0.0}

Figures = dict[str, Any]


def summarise(captures: Sequence[Capture], splits: Sequence[Trials]) -> Figures:
    """One method's figures. Over several splits, each figure, bound and count is the mean of the splits'."""
    retries = Counter(str(capture.result) for capture in captures if isinstance(capture.result, Reason))
    hands = len({capture.hand for capture in captures})
    each = [_split_figures(trials, hands) for trials in splits]
    figures = _mean(each)
    return {
        "eer": figures["matchers"][FUSED]["eer"],
        "missed": figures["decisions"]["fnir"]["percent"],
        "eer_by_repeat": [split["matchers"][FUSED]["eer"] for split in each],
        "failure_to_acquire": _rate(Count(retries.total(), len(captures))),
        "retries": dict(retries.most_common()),
        **figures,
    }


def split_scores(trials: Trials, matcher: str) -> tuple[np.ndarray, np.ndarray]:
    """Each probe's mated score, -inf if it has none, and the scores with NaN in place of the mated ones."""
    mated, scores = trials.mated, trials.scores_of(matcher)
    return _best(np.where(mated, scores, np.nan)), np.where(mated, np.nan, scores)


def _split_figures(trials: Trials, hands: int) -> Figures:
    probes, outcomes = len(trials.probes), Counter(trials.outcomes)
    return {
        "failure_to_enrol": _rate(Count(hands - len(trials.hands), hands)),
        "decisions": {
            "gallery": trials.gallery_size,
            "fnir": _rate(Count(probes - outcomes["admitted"], probes)),
            "fpir": _rate(Count(trials.strangers[True], trials.strangers.total())),
            "wrong_hand": _rate(Count(outcomes["wrong_hand"], probes)),
        },
        "matchers": {
            matcher: _matcher_figures(trials, matcher) for matcher in {FUSED: None, **trials.scores}
        },
    }


def _matcher_figures(trials: Trials, matcher: str) -> Figures:
    mated, others = split_scores(trials, matcher)
    non_mated, scored = _present(others), mated[mated > -np.inf]
    best_other = _best(others)
    first = mated > best_other
    figures = {
        "mated_trials": len(mated),
        "non_mated_trials": len(non_mated),
        "not_scored": _rate(Count(len(mated) - len(scored), len(mated))),
        "rank_1": _rate(Count(int(first.sum()), len(mated))),
    }
    if not len(non_mated):
        return figures | dict.fromkeys(
            ("eer", "eer_bounds", "eer_when_scored", "fnmr_at_fmr", "fnir_at_fpir")
        )

    rows = by_hand(probe.hand for probe in trials.probes).values()
    bounds = eer_bounds([mated[at] for at in rows], [_present(others[at]) for at in rows])
    # A probe with its own hand left out is a stranger's search. Its own search must also rank it first.
    searches, found = best_other[best_other > -np.inf], np.where(first, mated, -np.inf)
    return figures | {
        "eer": _eer(mated, non_mated),
        "eer_bounds": [_percent(bound) for bound in bounds],
        "eer_when_scored": _eer(scored, non_mated) if len(scored) else None,
        "fnmr_at_fmr": {name: _rate(misses_at(mated, non_mated, fmr)) for name, fmr in FMR_POINTS.items()},
        "fnir_at_fpir": {name: _rate(misses_at(found, searches, fpir)) for name, fpir in FPIR_POINTS.items()},
    }


def _present(scores: np.ndarray) -> np.ndarray:
    return scores[~np.isnan(scores)]


def _best(scores: np.ndarray) -> np.ndarray:
    return np.fmax.reduce(scores, axis=1, initial=-np.inf)


def _eer(mated: np.ndarray, non_mated: np.ndarray) -> float:
    return _percent(error_curve(mated, non_mated).equal_error()[0])


def _percent(share: float) -> float:
    return round(100 * share, 4)


def _rate(count: Count) -> Figures | None:
    if not count.trials:
        return None
    bounds = [_percent(bound) for bound in count.bounds]
    return {"percent": _percent(count.rate), "bounds": bounds, "count": count.events, "trials": count.trials}


def _mean(values: list[Any]) -> Any:
    """The mean of like figures, leaf by leaf. Those that a split lacks are left out of it."""
    values = [value for value in values if value is not None]
    if not values or all(value == values[0] for value in values):
        return values[0] if values else None
    if isinstance(values[0], dict):
        names = dict.fromkeys(name for value in values for name in value)
        return {name: _mean([value.get(name) for value in values]) for name in names}
    return np.mean(values, axis=0).round(4).tolist()
