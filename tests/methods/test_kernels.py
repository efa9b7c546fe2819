"""Each compiled kernel against a short, slow version."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from builders import bitext
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Indel

from somagent.corpus.evidence import Evidence
from somagent.corpus.links import Cells
from somagent.methods.arbiter import features
from somagent.methods.cognates.spelling import similar_cells
from somagent.methods.kernels import hmm
from somagent.methods.kernels.keys import string_keys
from somagent.methods.kernels.network import Network
from somagent.methods.kernels.tables import Tally

SEEDS = st.integers(0, 2**32 - 1)


@given(st.integers(1, 3), st.sampled_from([1, 2, 9, 17]), SEEDS)
def test_hmm_sums_over_all_paths(steps, states, seed):
    random, null = np.random.default_rng(seed), 0.3
    emission = np.zeros((steps, hmm.stride(states)), np.float32)
    emission[:, :states] = random.random((steps, states)) + 0.01
    jumps = random.dirichlet(np.ones(hmm.BAND + 1)).astype(np.float32)

    def move(jump):
        near = jumps[hmm.REACH + jump] if abs(jump) <= hmm.REACH else 0
        return near + jumps[hmm.FAR] / states

    expected, total = np.zeros((steps, states)), 0.0
    for path in product([None, *range(states)], repeat=steps):
        weight, at = 1.0, -1
        for step, state in enumerate(path):
            weight *= null if state is None else move(state - at) * emission[step, state]
            at = at if state is None else state
        total += (weight := weight * move(states - at))
        for step, state in enumerate(path):
            if state is not None:
                expected[step, state] += weight

    out, work, counts = np.empty_like(emission), np.empty(9999, "f"), np.zeros_like(jumps)
    hmm.posteriors(emission.ravel(), null, steps, states, jumps, out.ravel(), work, counts)
    assert out[:, :states] == pytest.approx(expected / total, abs=1e-4)
    assert counts.sum() == pytest.approx(expected.sum() / total, abs=1e-3)


@given(st.lists(st.lists(st.integers(0, 3000), max_size=400), max_size=4))
def test_tables_count_like_a_counter(batches):
    tally, expected = Tally(), Counter()
    for batch in batches:
        tally.add(string_keys(list(map(str, batch))), np.ones(len(batch)))
        expected.update(batch)
    found = tally.table(discount=1)[string_keys(list(map(str, range(3001))))]
    assert found.tolist() == [max(expected[number] - 1, 0) for number in range(3001)]


@given(st.lists(st.from_regex(r"(?:[ae][bdt]){1,6}", fullmatch=True), min_size=1, max_size=6))
def test_spelling_similarity_is_the_indel_ratio(words):
    cells, scores = similar_cells(bitext((" ".join(words),) * 2), 0.5)
    found = dict(zip(cells.links(0), scores, strict=True))
    assert all(found[n, n] == 1 for n in range(len(words)))
    for (i, j), score in found.items():
        assert score == pytest.approx(Indel.normalized_similarity(words[i], words[j]))


def test_cognates_across_scripts():
    text = bitext(("the president of Moscow 1990", "1999 Москвы Президент был"))
    assert similar_cells(text, 0.8)[0].links(0) == [(1, 2), (3, 1)]


def described(matrix, swap=False):
    matrix = matrix.T if swap else matrix
    text = bitext([" ".join("w" * size) for size in matrix.shape])
    cells = Cells.of([np.ndindex(matrix.shape)])
    evidence = Evidence.on(cells, {"support": matrix.ravel()}, complete=np.ones(1, bool))
    return features.describe(text, cells, {"a.evidence": evidence})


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
    assert network.probabilities(seen) == pytest.approx(expected, abs=1e-4)
