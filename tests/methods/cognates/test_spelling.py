import pytest
from builders import bitext
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Indel

from somagent.methods.cognates.spelling import similar_cells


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
