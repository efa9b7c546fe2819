from itertools import combinations

from builders import head_lists, is_catena, parsed, verdict
from hypothesis import given
from hypothesis import strategies as st

from somagent.corpus.trees import Parse
from somagent.methods import catena_links
from somagent.methods.catena_pairs import aligned_catenae
from somagent.methods.tables import Tally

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
    groups = aligned_catenae(text, trees, verdict(links), size, 2000, 0.0)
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
