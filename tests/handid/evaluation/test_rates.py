import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, norm
from sklearn.metrics import roc_curve

from handid.evaluation.rates import Count, eer_bounds, error_curve, misses_at

# Few distinct values, so that ties are common.
scores = st.lists(st.integers(-20, 20), min_size=1, max_size=60).map(lambda values: np.array(values, float))


def library_curve(mated, non_mated):
    labels = np.repeat([1, 0], [len(mated), len(non_mated)])
    fmr, matched, thresholds = roc_curve(labels, np.concatenate([mated, non_mated]), drop_intermediate=False)
    return thresholds[::-1], fmr[::-1], 1 - matched[::-1]


@given(scores, scores)
def test_the_curve_is_scikit_learns(mated, non_mated):
    for ours, theirs in zip(error_curve(mated, non_mated), library_curve(mated, non_mated), strict=True):
        assert ours == pytest.approx(theirs)


@given(scores, scores, st.sampled_from([0, 0.01, 0.1, 0.25, 0.5]))
def test_misses_at_a_false_match_rate_are_scikit_learns(mated, non_mated, target):
    _, fmr, fnmr = library_curve(mated, non_mated)
    assert misses_at(mated, non_mated, target).rate == pytest.approx(fnmr[fmr <= target].min())


@given(st.integers(0, 300), st.integers(0, 300))
def test_bounds_are_scipys_exact_interval(events, rest):
    trials = max(1, events + rest)
    assert Count(events, trials).bounds == pytest.approx(binomtest(events, trials).proportion_ci(), abs=1e-9)


def test_the_eer_of_two_gaussians_is_the_known_one_and_lies_within_its_bounds():
    rng = np.random.default_rng(1)
    mated, non_mated = rng.normal(3, 1, (200, 20)), rng.normal(0, 1, (200, 100))
    eer, threshold = error_curve(mated.ravel(), non_mated.ravel()).equal_error()
    assert (eer, threshold) == (pytest.approx(norm.cdf(-1.5), abs=0.005), pytest.approx(1.5, abs=0.05))
    low, high = eer_bounds(list(mated), list(non_mated))
    assert eer - 0.01 < low < eer < high < eer + 0.01


def test_bounds_widen_when_errors_come_from_few_hands():
    mated = np.repeat([-5.0, 5.0], [20, 180])
    non_mated = list(np.random.default_rng(2).normal(size=(20, 100)))
    clustered = eer_bounds(list(mated.reshape(20, 10)), non_mated)
    spread = eer_bounds(list(mated.reshape(10, 20).T), non_mated)
    assert np.ptp(clustered) > np.ptp(spread) + 0.1


def test_a_flawless_run_still_has_an_upper_bound():
    assert eer_bounds([np.ones(5)] * 4, [np.zeros(50)] * 4) == (0, pytest.approx(0.084, abs=0.001))


def test_a_failed_capture_is_a_miss_at_every_threshold():
    mated, non_mated = np.array([-np.inf, 5, 6, 7]), np.arange(4.0)
    assert error_curve(mated, non_mated).fnmr.min() == 0.25
    assert misses_at(mated, non_mated, 0.75) == (1, 4)
