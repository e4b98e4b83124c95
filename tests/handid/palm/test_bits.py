import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from handid.palm.bits import LANES, WORDS, add_best_agreement, agreement


@njit
def run(table, at, stride, code, out):
    agreement(table, at, stride, code, 0, out, 1)


@njit
def run_best(signs, codes, strong, out):
    add_best_agreement(signs, 3, codes, strong, out, 1)


def ternary(signs, strengths):
    signs, strengths = (
        np.unpackbits(words.copy().view(np.uint8)).astype(int) for words in (signs, strengths)
    )
    return (2 * signs - 1) * strengths


@given(seed=st.integers(0, 2**32), at=st.integers(0, 20), stride=st.integers(1, 30))
def test_agreement_is_the_ternary_dot_product_and_writes_nothing_else(seed, at, stride):
    rng = np.random.default_rng(seed)
    table, code = (rng.integers(2**64, size=shape, dtype=np.uint64) for shape in ((2, 300), 2 * WORDS))
    out = np.full(LANES + 2, 999, np.int16)
    run(table, at, stride, code, out)
    others = (table[:, at + lane + stride * np.arange(WORDS)] for lane in range(LANES))
    assert out.tolist() == [999, *(ternary(*other) @ ternary(*code.reshape(2, -1)) for other in others), 999]


@given(seed=st.integers(0, 2**32), count=st.integers(1, 9))
def test_the_best_agreement_is_added_and_nothing_else_is_written(seed, count):
    rng = np.random.default_rng(seed)
    signs, codes = (rng.integers(2**64, size=size, dtype=np.uint64) for size in (200, (count, 2, WORDS)))
    others = [signs[3 + lane + LANES * np.arange(WORDS)] for lane in range(LANES)]
    codes[0] = others[0], ~np.zeros(WORDS, np.uint64)  # the most that a byte can count
    others[1] = signs[4 + LANES * np.arange(WORDS)] = ~others[0]
    probes, out = np.array([ternary(*code) for code in codes]), np.full(LANES + 2, 7, np.int16)
    run_best(signs, codes, np.abs(probes).sum(axis=1, dtype=np.int16), out)
    best = (max(0, *probes @ ternary(other, other | ~other)) for other in others)
    assert (out - 7).tolist() == [0, *best, 0]
