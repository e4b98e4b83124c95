import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from handid.chance import Tail


def test_a_fit_predicts_an_exponential_far_past_its_data():
    tail = Tail.fit(np.random.default_rng(0).exponential(0.3, 200_000))
    assert tail.threshold(1e-8) == pytest.approx(0.3 * np.log(1e8), rel=0.05)


@given(st.floats(1e-12, 1))
def test_chance_undoes_threshold(chance):
    tail = Tail(3.0, 1e-3, 0.25)
    assert tail.chance(tail.threshold(chance)) == pytest.approx(chance)


def test_too_few_scores_are_refused():
    with pytest.raises(ValueError, match="more than 20"):
        Tail.fit(np.arange(10.0))
