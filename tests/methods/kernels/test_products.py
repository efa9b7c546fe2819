import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from somagent.methods.kernels.products import largest_pieces, product


@given(st.integers(0, 20), st.integers(1, 40), st.integers(1, 40))
def test_a_product_is_numpys_and_the_same_for_a_row_anywhere(count, inputs, units):
    random = np.random.default_rng(0)
    rows = random.standard_normal((count, inputs), np.float32)
    weights = random.standard_normal((units, inputs), np.float32)
    whole = product(rows, weights)
    np.testing.assert_allclose(whole, rows @ weights.T, atol=1e-4)
    assert np.array_equal(product(rows[1::2], weights), whole[1::2])


def test_weights_of_another_width_are_refused():
    with pytest.raises(ValueError, match="do not fit"):
        product(np.ones((2, 3), np.float32), np.ones((2, 4), np.float32))


def test_maxout_takes_the_largest_piece():
    pieces = np.random.default_rng(0).standard_normal((5, 7, 3), np.float32)
    assert np.array_equal(largest_pieces(pieces), pieces.max(axis=2))
