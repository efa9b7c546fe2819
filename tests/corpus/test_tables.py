import itertools
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.translate.phrase_based import phrase_extraction

import somagent
from somagent.corpus.aligned import Aligned, Sentences
from somagent.corpus.columns import starts_of
from somagent.corpus.links import Cells
from somagent.corpus.text import Labels
from somagent.corpus.trees import Trees, Word
from somagent.methods.phrases.phrase_scores import Phrases
from somagent.translation import labels
from somagent.translation.noun_phrases import extraction


def corpus_of(*pairs):
    sides = [[pair[n].split() for pair in pairs] for n in (0, 1)]
    texts = (Sentences(starts_of(list(map(len, s))), Labels.of(itertools.chain(*s))) for s in sides)
    return Aligned(*texts, Cells.of([pair[2] for pair in pairs]))


def trees_of(text):
    """`word/TAG/head/relation`, with heads counted from 1."""
    rows = (word.split("/") for word in text.split())
    return Trees.of(
        [[Word(form, tag, "", int(head) - 1, relation) for form, tag, head, relation in rows]]
    )


@given(st.sets(st.tuples(st.integers(0, 5), st.integers(0, 5)), max_size=7), st.integers(1, 6))
def test_the_phrase_pairs_are_those_of_nltk(links, longest):
    text = "a b c d e f"
    found = Phrases.of(corpus_of(("x", "y", []), (text, text, links)), longest).spans[:, 1:] - 1
    expected = [
        (*source, *other) for source, other, _, _ in phrase_extraction(text, text, list(links))
    ]
    assert sorted(map(tuple, found.tolist())) == sorted(
        (a, b, c, d) for a, b, c, d in expected if max(b - a, d - c) <= longest
    )


def test_scores_and_orientations_that_can_be_checked_by_hand():
    corpus = corpus_of(
        ("altes Haus", "casa vieja", [(0, 1), (1, 0)]),
        ("Haus", "la casa", [(0, 1)]),
        ("Haus", "hogar", [(0, 0)]),
    )
    phrases = Phrases.of(corpus, 7)
    rows = {
        (corpus.source.words[a], " ".join(corpus.target.words.at(slice(c, d)).tolist())): row
        for row, (_, a, b, c, d) in enumerate(phrases.spans[phrases.scored.example])
        if b - a == 1
    }
    scores = np.exp(phrases.scored.scores)
    assert scores[rows["Haus", "casa"]] == pytest.approx([1, 1, 2 / 4, 2 / 3])
    assert scores[rows["Haus", "la casa"]] == pytest.approx([1, 1, 1 / 4, 2 / 3])
    assert phrases.scored.counts[rows["Haus", "casa"]].tolist() == [2, 4, 2]
    assert phrases.orientations[rows["altes", "vieja"], :3].argmax() == 1  # a swap with `Haus`
    assert phrases.orientations[rows["Haus", "hogar"]].reshape(2, 3).argmax(axis=1).tolist() == [
        0,
        0,
    ]


def test_export_writes_what_moses_reads(command, pairs, tmp_path):
    somagent.align(
        [*pairs, ("A & [B] | <s>", "A & [B] | <s>")], tokenized=True, out=tmp_path / "run"
    )
    command("export", "run", "--out", "moses")
    table, reordering, f2e, e2f = (
        (tmp_path / "moses" / name).read_text().splitlines()
        for name in ("phrase-table", "reordering-table", "lex.f2e", "lex.e2f")
    )
    assert table == sorted(table, key=str.encode)
    rows, totals = [row.split(" ||| ") for row in table], Counter()
    assert [row[:2] for row in rows] == [row.split(" ||| ")[:2] for row in reordering]
    assert ["&amp; &#91;B&#93; &#124;", "&amp; &#91;B&#93; &#124;"] in [row[:2] for row in rows]
    direct = {(f, e): float(p) for e, f, p in map(str.split, f2e)}
    inverse = {(f, e): float(p) for f, e, p in map(str.split, e2f)}
    for source, target, scores, links, counts in rows:
        scores, (targets, sources, both) = (
            list(map(float, scores.split())),
            map(int, counts.split()),
        )
        assert (scores[0], scores[2]) == pytest.approx((both / targets, both / sources), rel=1e-4)
        totals[source] += scores[2]
        links = [tuple(map(int, link.split("-"))) for link in links.split()]
        given = [
            [source.split()[i] for i, j in links if j == n] or ["NULL"]
            for n in range(len(target.split()))
        ]
        weights = (
            np.mean([direct[f, e] for f in partners])
            for partners, e in zip(given, target.split(), strict=True)
        )
        assert scores[3] == pytest.approx(math.prod(weights), rel=1e-3)
    assert list(totals.values()) == pytest.approx([1] * len(totals), abs=1e-3)
    assert sum(p for (_, e), p in inverse.items() if e == "guitarra") == pytest.approx(1)


SENTENCE = trees_of(
    "el/DET/2/det niño/NOUN/3/nsubj lee/VERB/0/root un/DET/5/det libro/NOUN/3/obj "
    "de/ADP/8/case la/DET/8/det escuela/NOUN/5/nmod que/PRON/10/nsubj arde/VERB/8/acl:relcl ./PUNCT/3/punct"
)


@pytest.mark.parametrize(
    ("begin", "end", "label"),
    [
        *((0, 2, "NP"), (2, 10, "VP"), (0, 10, "S"), (5, 10, "PP"), (6, 10, "NP"), (2, 3, "VERB")),
        *(
            (0, 3, "NP+VERB"),
            (2, 5, "VP/PP"),
            (1, 2, "NOUN"),
            (7, 11, "X"),
            (1, 10, "NOUN+VP"),
            (4, 10, "NOUN+PP"),
            (7, 10, "NOUN+S"),
            (0, 11, "S"),
            (1, 4, "X"),
        ),
    ],
)
def test_samt_labels(begin, end, label):
    (found,) = labels.label_spans(SENTENCE, np.array([0, 11]), np.array([[0, 0, 0, begin, end]]))
    assert labels.name_of(found) == label


def test_a_constituent_that_lacks_its_start():
    trees = trees_of(
        "the/DET/5/det old/ADJ/5/amod red/ADJ/5/amod brick/NOUN/5/compound wall/NOUN/0/root"
    )
    found = labels.label_spans(
        trees, np.array([0, 5]), np.array([[0, 0, 0, 1, 5], [0, 0, 0, 0, 4]])
    )
    assert list(map(labels.name_of, found)) == ["DET\\NP", "NP/NOUN"]


def test_noun_phrases_are_maximal_and_hold_no_relative_clause():
    found = extraction.find(SENTENCE)
    assert list(zip(found.begins, found.ends, strict=True)) == [(0, 2), (3, 8)]
