"""The line search of minimum error rate training, and the counts that it scores by."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from somagent.translation import mert


@given(st.integers(0, 10**6))
def test_the_line_search_is_as_good_as_trying_every_step(seed):
    chance, starts = np.random.default_rng(seed), np.arange(0, 61, 12)
    words, references = chance.integers(4, size=(60, 6)), chance.integers(4, size=(5, 6))
    counts = np.vstack(
        [
            mert.ngram_counts(np.arange(0, 73, 6), candidates.ravel(), reference)
            for candidates, reference in zip(np.split(words, 5), references, strict=True)
        ]
    )
    scores, slopes = chance.normal(size=60).astype("f"), chance.integers(-6, 6, 60).astype("f")

    def bleu(step):
        chosen = (scores + step * slopes).reshape(5, 12).argmax(axis=1) + starts[:-1]
        return mert._bleu(counts[chosen].sum(axis=0).astype(float))

    step = mert.line_search(starts, scores, slopes, counts, np.ones(5, int), 0.5)
    assert bleu(step) >= max(map(bleu, np.linspace(-0.499, 0.499, 200))) - 2e-5


def test_bleu_counts_are_clipped():
    counts = mert.ngram_counts(np.array([0, 5]), np.array([1, 1, 2, 1, 2]), np.array([1, 2, 3]))
    assert counts.tolist() == [[2, 1, 0, 0, 5, 4, 3, 2, 3]]
