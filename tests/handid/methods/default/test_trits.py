import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from handid.methods.default.trits import PACKED_WORDS, packed, unpacked
from handid.palm.bits import WORDS
from handid.palm.elastic import TEMPLATE_WORDS


@given(seed=st.integers(0, 2**32))
def test_packing_keeps_every_strong_bit(seed):
    templates = np.random.default_rng(seed).integers(2**64, size=(3, TEMPLATE_WORDS), dtype=np.uint64)
    templates[0], templates[1] = 0, 2**64 - 1
    table = np.array([packed(template) for template in templates])
    blocks = templates.reshape(-1, 2, WORDS)
    blocks[:, 0] &= blocks[:, 1]
    assert table.shape == (3, PACKED_WORDS) and PACKED_WORDS < 0.81 * TEMPLATE_WORDS
    assert np.array_equal(unpacked(table, np.array([2, 0, 1, 2])), templates[[2, 0, 1, 2]])
