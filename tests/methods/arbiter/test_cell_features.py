import numpy as np
import pytest
from builders import bitext
from hypothesis import given
from hypothesis import strategies as st

from somagent.corpus.evidence import Evidence
from somagent.corpus.links import Cells
from somagent.methods.arbiter import features
from somagent.methods.kernels.network import Network

SEEDS = st.integers(0, 2**32 - 1)


def described(matrix, swap=False):
    matrix = matrix.T if swap else matrix
    text = bitext([" ".join("w" * size) for size in matrix.shape])
    cells = Cells.of([np.ndindex(matrix.shape)])
    evidence = Evidence.on(cells, {"support": matrix.ravel()}, complete=np.ones(1, bool))
    return features.describe(text, cells, np.ones(len(cells), bool), {"a.evidence": evidence})


@given(st.integers(2, 6), st.integers(2, 6), SEEDS)
def test_features_describe_the_surroundings_and_ignore_the_order_of_the_sides(rows, columns, seed):
    matrix = np.random.default_rng(seed).random((rows, columns)).astype(np.float32)
    found = described(matrix).rows(0, 1).reshape(rows, columns, -1)
    swapped = described(matrix, swap=True).rows(0, 1).reshape(columns, rows, -1)
    assert swapped.transpose(1, 0, 2) == pytest.approx(found)
    for i, j in np.ndindex(matrix.shape):
        cell = dict(zip(described(matrix).names, found[i, j], strict=True))
        rivals = {cell[f"a.evidence.support:rival/{token}"] for token in ("first", "second")}
        assert rivals == {np.delete(matrix[i], j).max(), np.delete(matrix[:, j], i).max()}
        assert cell["a.evidence.support:diagonal-1"] == (matrix[i - 1, j - 1] if i and j else 0)


@given(st.integers(1, 5), SEEDS)
def test_network_is_two_matrix_products_and_missing_features_are_zero(size, seed):
    random = np.random.default_rng(seed)
    seen = described(random.random((size, 3)).astype(np.float32))
    names = ("absent", *seen.names[::-1])
    hidden, output = random.normal(0, 0.3, (len(names) + 1, 64)), random.normal(0, 0.3, 65)
    network = Network(names, hidden.astype("f"), output.astype("f"))
    active = np.maximum(seen.rows(0, 1)[:, ::-1] @ hidden[1:-1] + hidden[-1], 0)
    expected = 1 / (1 + np.exp(-active @ output[:-1] - output[-1]))
    assert network.probabilities(seen.names, seen.rows()) == pytest.approx(expected, abs=1e-4)
