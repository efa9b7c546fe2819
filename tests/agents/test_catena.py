from collections import Counter
from itertools import combinations

import pytest
from builders import head_lists, is_catena, parsed, verdict
from hypothesis import given
from hypothesis import strategies as st

from somagent.corpus.trees import Parse
from somagent.methods import catenae as one_tree
from somagent.methods.catenae import catena_links
from somagent.methods.catenae.catena_pairs import aligned_catenae
from somagent.methods.catenae.shifts import Member, shifts
from somagent.methods.kernels.tables import Tally
from somagent.society import catena_table

REJECTS = (
    "er/PRON/2/nsubj lehnt/VERB/0/root es/PRON/2/obj ab/ADP/2/compound:prt",
    "he/PRON/2/nsubj rejects/VERB/0/root it/PRON/2/obj",
)


def catenae(heads, size):
    subsets = (c for n in range(1, size + 1) for c in combinations(range(len(heads)), n))
    return [words for words in subsets if is_catena(words, heads)]


@given(head_lists(5), head_lists(5), st.integers(1, 5), st.data())
def test_pairs_are_exactly_the_catenae_that_agree_with_the_links(source, target, size, data):
    cell = st.tuples(st.integers(0, len(source) - 1), st.integers(0, len(target) - 1))
    links = data.draw(st.sets(cell, max_size=5))
    text, trees = parsed(
        [" ".join(f"w/NOUN/{h + 1}/dep" for h in heads) for heads in (source, target)]
    )
    groups = aligned_catenae(text, trees, verdict(links), size, 2000, (0, 0))
    found = [tuple(map(tuple, groups.members(row))) for row in range(groups.starts[1])]
    expected = [
        (own, other)
        for own in catenae(source, size)
        for other in catenae(target, size)
        if all((i in own) == (j in other) for i, j in links) and any(i in own for i, _ in links)
    ]
    assert sorted(found) == sorted(expected)


def test_a_particle_is_proposed_for_its_verbs_partner():
    text, trees = parsed(REJECTS)
    evidence = catena_links.propose(text, Parse(*trees), verdict("0-0 1-1 2-2"), Tally().table())
    assert evidence.cells.select(evidence.support > 0.5).links(0) == [(3, 1)]


def test_the_demo_links_a_separable_verb_and_pairs_it_across_the_gap(demo):
    pair = next(p for p in demo if p.source.text == "Die Kommission lehnt den Vorschlag ab.")
    assert {("lehnt", "rechaza"), ("ab", "rechaza")} <= set(pair.words)
    assert ((2, 5), (2,)) in [(group.source, group.target) for group in pair.catenae]


@given(head_lists(8), st.none() | st.integers(1, 8), st.booleans())
def test_listing_and_counting_agree_with_brute_force(heads, size, forest):
    heads = [*heads, -1] if forest else heads
    expected, found = catenae(heads, size or len(heads)), list(one_tree.catenae(heads, size))
    assert sorted(found) == sorted(expected)
    assert found == sorted(found, key=len)
    assert one_tree.count(heads, size) == len(expected)


def conllu(heads):
    rows = (f"{n}\tw{n}\t_\tX\t_\t_\t{head}\tdobj\t_\t_\n" for n, head in enumerate(heads, 1))
    return "".join(rows) + "\n"


def test_the_papers_tree_has_15_and_a_wide_one_does_not_hang(command, write):
    path = write("t.conllu", conllu([0, 1, 1, 5, 3]) + conllu([0] + [1] * 60))
    assert command("catenae", path, "--count").stdout.split() == ["15", str(2**60 + 60)]
    assert command("catenae", path, "--count", "--max-size", 2).stdout.split() == ["9", "121"]
    done = command("catenae", path)
    rows = done.stdout.splitlines()
    assert Counter(row.split("\t")[0] for row in rows) == {"1": 15, "2": 10_000}
    assert "1\t1 3 5\tw1 w3 w5" in rows
    assert "cut at 10,000" in done.stderr


def test_non_literal_pairs_are_found_and_named(demo):
    found = {
        (pair.source, pair.target): pair for pair in catena_table.non_literal(demo, least_count=1)
    }
    assert found["lehnt … ab", "rechaza"].kind == "separable verb"
    assert "one to many" in found["lehnt … ab", "rechaza"].shifts
    assert found["Fischsuppe", "sopa de pescado"].kind == "compound"
    assert found["älter", "más viejo"].kind == "phrase"
    assert not any("Buch" in source for source, _ in list(found)[:10])


@pytest.mark.parametrize(
    ("source", "target", "links", "expected"),
    [
        ("NOUN", "VERB", [(0, 0)], ("category",)),
        (
            "VERB ADV",
            "VERB VERB",
            [(0, 1), (1, 0)],
            ("head switch",),
        ),  # schwimmt gern, likes swimming
        ("VERB!", "VERB", [(0, 0)], ("voice",)),
        ("NOUN", "NOUN ADJ", [(0, 0), (0, 1)], ("one to many",)),
        ("NOUN DET", "PROPN", [(0, 0), (1, 0)], ()),
    ],
)
def test_shifts(source, target, links, expected):
    def catena(tags):  # the first word is the top; ! marks a passive
        return [
            Member("", "", t.strip("!"), "dep", "!" in t, 0 if n else None)
            for n, t in enumerate(tags.split())
        ]

    assert shifts(catena(source), catena(target), links) == expected


def test_a_run_lists_and_exports_its_pairs(command, demo_folder, fast_folder, tmp_path):
    rows = [row.split("\t") for row in command("catenae", demo_folder).stdout.splitlines()]
    assert next(int(row[2]) for row in rows if row[:2] == ["Die Kinder", "Los niños"]) >= 8
    command("catenae", demo_folder, "--export", "sets")
    source, target, table = (
        (tmp_path / "sets" / n).read_text().splitlines()
        for n in ("train.src", "train.tgt", "phrase-table")
    )
    assert ("lehnt ab", "rechaza") in zip(source, target, strict=True)
    fields = [row.split(" ||| ") for row in table]
    assert not any(row[0] == "lehnt ab" or len(row[0].split()) > 7 for row in fields)
    own = [
        (list(map(float, row[2].split())), list(map(int, row[4].split())))
        for row in fields
        if row[0] == "spielt"
    ]
    assert sum(scores[2] for scores, _ in own) == pytest.approx(1, abs=1e-4)
    assert all(
        scores[0] == pytest.approx(both / targets, rel=1e-4) and 0 < scores[1] <= 1
        for scores, (targets, _, both) in own
    )
    assert "has no catenae" in command("catenae", fast_folder, status=1).stderr
