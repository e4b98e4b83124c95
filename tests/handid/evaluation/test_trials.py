from collections import Counter

import numpy as np
import pytest
from sklearn.metrics import top_k_accuracy_score

from handid import Reason
from handid.evaluation.protocols import Capture, random_splits
from handid.evaluation.summary import summarise
from handid.evaluation.trials import Trials, run_trials
from support.hands import cut


def capture(hand, enrols, result=Reason.NO_HAND):
    return Capture(str(hand), "", enrols, result)


def labelled(hands=4):
    return [capture(hand, pose < 2, cut(hand, pose, ("ir",))) for hand in range(hands) for pose in range(4)]


def figures_of(scores, owners):
    probes = [capture(owner, False) for owner in owners]
    hands = [str(hand) for hand in range(scores.shape[1])]
    trials = Trials(hands, probes, {"fused": scores}, 1, ["admitted"] * len(probes), Counter())
    return summarise(probes, [trials])["matchers"]["fused"]


def test_rank_1_is_scikit_learns():
    rng = np.random.default_rng(0)
    owners = rng.integers(0, 10, 200)
    scores = rng.normal(size=(200, 10)) + 2 * np.eye(10)[owners]
    expected = 100 * top_k_accuracy_score(owners, scores, k=1)
    assert figures_of(scores, owners)["rank_1"]["percent"] == pytest.approx(expected)


def test_open_set_misses_count_a_low_score_a_wrong_rank_and_a_failure():
    scores = np.array([[9, 1, 2], [1, 5, 2], [6, 1, 5.5], [np.nan] * 3, [1, 7, 2]])
    figures = figures_of(scores, [0, 1, 2, 0, 1])
    assert (figures["mated_trials"], figures["non_mated_trials"], figures["not_scored"]["count"]) == (5, 8, 1)
    assert (figures["rank_1"]["count"], figures["fnir_at_fpir"]["0"]["count"]) == (3, 3)


def test_failures_to_acquire_and_enrol_are_misses():
    captures = [*labelled(), capture(0, False, Reason.TOO_DARK), capture(9, True), capture(9, False, cut(9))]
    trials = run_trials(captures, "default")
    assert Counter(trials.outcomes) == {"admitted": 8, "retry:too_dark": 1, "not_enrolled": 1}
    figures = summarise(captures, [trials])
    assert (figures["missed"], figures["retries"]) == (20, {"too_dark": 1, "no_hand": 1})
    assert (figures["failure_to_enrol"]["percent"], figures["failure_to_acquire"]["count"]) == (20, 2)
    assert (figures["decisions"]["fpir"]["count"], figures["decisions"]["fpir"]["trials"]) == (0, 10)
    assert figures["matchers"]["fused"]["eer_when_scored"] == 0


def test_a_mislabelled_probe_shows_as_a_wrong_hand_or_a_stranger_admitted():
    captures = [*labelled(), *(capture(hand, False, cut(0, 3, ("ir",))) for hand in (1, 2, 3))]
    decisions = summarise(captures, [run_trials(captures, "default")])["decisions"]
    assert (decisions["wrong_hand"]["count"], decisions["fpir"]["count"]) == (1, 2)


def test_nothing_acquired_is_all_missed_with_no_eer():
    captures = [capture(hand, enrols) for hand in range(2) for enrols in (True, False)]
    figures = summarise(captures, [run_trials(captures, "default")])
    assert (figures["missed"], figures["eer"]) == (100, None)


def test_nothing_is_fitted_on_the_probes():
    captures = labelled(3)
    changed = [
        each if each.enrols else capture(each.hand, False, cut(7, 0, ("ir",))) for each in captures[3:]
    ]
    before, after = (run_trials(split, "bispectral") for split in (captures, captures[:3] + changed))
    assert after.scores["fused"][0] == pytest.approx(before.scores["fused"][0])


def test_random_splits_enrol_four_where_that_leaves_a_probe():
    captures = [capture(count, False) for count in (1, 2, 4, 9) for _ in range(count)]
    splits = random_splits(captures)
    assert len(splits) == 10
    for split in splits:
        assert Counter(each.hand for each in split if each.enrols) == {"1": 1, "2": 1, "4": 3, "9": 4}
    assert len({tuple(split) for split in splits}) > 5
    assert splits == random_splits(captures) != random_splits(captures, seed=1)
