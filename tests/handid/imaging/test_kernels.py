import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

from handid.imaging.kernels import profiles


@given(
    seed=st.integers(0, 2**32),
    shape=st.tuples(st.integers(1, 9), st.integers(1, 9), st.sampled_from([1, 3])),
    aside=st.sampled_from([0.0, 1.5]),
)
def test_profiles_are_bilinear_and_repeat_the_edges(seed, shape, aside):
    rng = np.random.default_rng(seed)
    image = rng.integers(256, size=shape, dtype=np.uint8)
    points, steps = (rng.uniform(low, high, (5, 2)) @ (1, 1j) for low, high in ((-3, 12), (-1, 1)))
    places = points[:, None] + steps[:, None] * (
        np.arange(-3, 4) + 1j * aside * np.arange(-1, 2)[:, None, None]
    )
    for channel, found in enumerate(profiles(image, points, steps, 3, aside).transpose(2, 0, 1)):
        wanted = map_coordinates(image[..., channel], [places.imag, places.real], float, 1, "nearest")
        assert found == pytest.approx(wanted.mean(axis=0), abs=0.01)


@pytest.mark.parametrize("wild", [np.nan, np.inf, -np.inf, 1e30])
def test_a_wild_point_reads_nothing_outside_the_image(wild):
    points = np.array([complex(wild, 1), complex(1, wild)])
    assert (profiles(np.full((4, 4, 3), 7, np.uint8), points, np.ones(2, complex), 2, 0.0) == 7).all()
