import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from handid.palm.bits import LANES, WORDS, agreement


@njit
def run(table, at, stride, code, out):
    agreement(table, at, stride, code, 0, out, 1)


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


@given(seed=st.integers(0, 2**32))
def test_a_table_of_signs_alone_leaves_the_count_to_the_caller(seed):
    rng = np.random.default_rng(seed)
    signs, code = (rng.integers(2**64, size=size, dtype=np.uint64) for size in (WORDS * LANES, 2 * WORDS))
    alone, all_strong = np.zeros((2, LANES + 1), np.int16)
    run(signs, 0, LANES, code, alone)
    run(np.stack([signs, signs | ~signs]), 0, LANES, code, all_strong)
    assert np.array_equal(
        alone[1:] + np.unpackbits(code[WORDS:].view(np.uint8)).sum(dtype=int), all_strong[1:]
    )
