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


def partners(cells, token):
    return [j for i, j in cells.links(0) if i == token]


def test_a_repeated_word_keeps_only_the_cells_nearest_the_diagonal():
    cells, _ = similar_cells(bitext(("a " * 300, "a " * 600)), 0.5)
    assert len(cells) == 300 * 16
    assert partners(cells, 0) == list(range(16))
    assert partners(cells, 100) == list(range(193, 209))


def test_among_many_alike_words_the_most_alike_is_kept_however_far():
    words = [f"item{number:03}" for number in range(300)]
    cells, scores = similar_cells(bitext((" ".join(words), " ".join(words[::-1]))), 0.5)
    assert len(cells) == 300 * 16
    assert cells.select(scores == 1).links(0) == [(i, 299 - i) for i in range(300)]
