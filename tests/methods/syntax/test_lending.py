from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from somagent.corpus.evidence import Verdict
from somagent.corpus.links import Cells
from somagent.corpus.text import Bitext, Labels
from somagent.corpus.tokenise import tokenise
from somagent.corpus.trees import ROOT, UPOS, Trees, Word
from somagent.methods.syntax.lending.conventions import follow_conventions
from somagent.methods.syntax.lending.eisner import best_tree
from somagent.methods.syntax.lending.lemma_groups import LemmaGroups, Rendering, count_renderings
from somagent.methods.syntax.lending.pipeline import LentPipeline
from somagent.methods.syntax.lending.projection import UNKNOWN, Projection, project


def ancestors(heads, word):
    found = []
    while (word := heads[word]) != ROOT and word not in found:
        found.append(word)
    return found


def is_tree(heads):
    heads = list(heads)
    return heads.count(ROOT) == 1 and all(w not in ancestors(heads, w) for w in range(len(heads)))


def is_projective(heads):
    return all(
        head in ancestors(heads, between)
        for word, head in enumerate(heads)
        if head != ROOT
        for between in range(min(word, head) + 1, max(word, head))
    )


@pytest.mark.parametrize("size", range(1, 6))
def test_eisner_finds_what_trying_every_tree_finds(size):
    trees = [t for t in product(range(ROOT, size), repeat=size) if is_tree(t) and is_projective(t)]
    for scores in np.random.default_rng(size).normal(size=(20, size, size)):
        totals = [sum(scores[w, w if h == ROOT else h] for w, h in enumerate(t)) for t in trees]
        assert tuple(best_tree(scores)) == trees[np.argmax(totals)]


def test_names_and_punctuation_follow_universal_dependencies():
    # Ada Byron , a poet , writes , sings .
    tags = "PROPN PROPN PUNCT DET NOUN PUNCT VERB PUNCT VERB PUNCT"
    heads = np.array([1, 6, 1, 4, 1, 4, ROOT, 6, 6, 8], np.int32)
    follow_conventions(heads, np.array([UPOS.index(tag) for tag in tags.split()]))
    assert heads.tolist() == [6, 0, 4, 4, 0, 4, ROOT, 8, 6, 6]


def projection_of(words, target, links):
    text = Bitext(tokenise([" ".join(word.lemma for word in words)]), tokenise([target]))
    cells = Cells.of([links])
    confidence = np.array([links[link] for link in sorted(links)], np.float32)
    return project(text, 1, Trees.of([words]), Verdict(cells, confidence, confidence > 0, 1))


ENGLISH = [
    Word("the", "DET", "", 2, "det"),
    Word("hotel", "NOUN", "", 2, "compound"),
    Word("room", "NOUN", "", 3, "nsubj"),
    Word("pleases", "VERB", "", ROOT, "root"),
]


def test_a_compound_takes_the_place_of_its_head_and_weak_links_carry_nothing():
    links = {(0, 0): 0.9, (1, 1): 0.95, (2, 1): 0.8, (3, 2): 0.9, (3, 3): 0.4}
    projection = projection_of(ENGLISH, "das Hotelzimmer gefällt sehr", links)
    assert projection.relation.tolist() == ["det", "nsubj", "root", ""]
    assert projection.head.tolist() == [1, 2, ROOT, UNKNOWN]
    assert Projection.join([projection] * 2).head.tolist()[4:] == [5, 6, ROOT, UNKNOWN]


def test_an_arc_skips_a_head_that_has_no_partner():
    projection = projection_of(ENGLISH, "Hotel gefällt", {(1, 0): 0.9, (3, 1): 0.9})
    assert (projection.head[0], projection.is_direct[0]) == (1, False)


@given(st.lists(st.sampled_from(["Ana", "Bo", "hotel", "la", ",", ".", "7", "$"])), st.randoms())
def test_any_words_and_links_give_one_tree(words, random):
    cells = product(range(len(ENGLISH)), range(len(words)))
    links = {cell: random.random() for cell in cells if random.random() < 0.5}
    projection = projection_of(ENGLISH, " ".join(words), links)
    taught = LentPipeline.fit(projection, count_renderings(projection))
    for trees in (pipeline.complete(projection) for pipeline in (LentPipeline.untrained(), taught)):
        assert not words or is_tree(trees.head)
        assert (trees.related(["root"]) == (trees.head == ROOT)).all()
        is_mark = trees.tagged(["PUNCT"])
        assert is_mark.tolist() == [word in ",." for word in words]
        assert is_mark.all() or not trees.heads_of(np.ones(len(words), bool))[is_mark].any()


def test_a_lemma_group_needs_one_translation_and_one_stem():
    noun, verb = UPOS.index("NOUN"), UPOS.index("VERB")
    renderings = [
        ("talo", "house", noun, True),
        ("talossa", "house", noun, False),
        ("rakennus", "house", noun, True),
        ("talous", "economy", noun, True),
        ("talonrakentaja", "house", noun, True),
        ("taloon", "house", verb, False),
    ]
    groups = LemmaGroups.of(Counter(map(Rendering._make, renderings)))
    assert (groups.forms, groups.lemmas) == (("talossa",), ("talo",))
    words = Labels.of(["Talossa", "Talossa", "Uusi"])
    lemmas = groups.lemmatise(words, is_name=np.array([False, True, False]))
    assert lemmas.tolist() == ["talo", "Talossa", "uusi"]
