from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from somagent.methods.kernels import hmm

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
