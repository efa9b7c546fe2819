from itertools import combinations

from builders import head_lists, is_catena, parsed, verdict
from hypothesis import given
from hypothesis import strategies as st

from somagent.corpus.trees import Parse
from somagent.methods import catenae as one_tree
from somagent.methods.catenae import catena_links
from somagent.methods.catenae.catena_pairs import aligned_catenae
from somagent.methods.kernels.tables import Tally

REJECTS = (
    "er/PRON/2/nsubj lehnt/VERB/0/root es/PRON/2/obj ab/ADP/2/compound:prt",
    "he/PRON/2/nsubj rejects/VERB/0/root it/PRON/2/obj",
)


def by_brute_force(heads, size):
    subsets = (c for n in range(1, size + 1) for c in combinations(range(len(heads)), n))
    return [words for words in subsets if is_catena(words, heads)]


@given(head_lists(8), st.none() | st.integers(1, 8), st.booleans())
def test_listing_and_counting_agree_with_brute_force(heads, size, forest):
    heads = [*heads, -1] if forest else heads
    expected, found = by_brute_force(heads, size or len(heads)), list(one_tree.catenae(heads, size))
    assert sorted(found) == sorted(expected)
    assert found == sorted(found, key=len)
    assert one_tree.count(heads, size) == len(expected)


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
        (source_words, target_words)
        for source_words in by_brute_force(source, size)
        for target_words in by_brute_force(target, size)
        if all((i in source_words) == (j in target_words) for i, j in links)
        and any(i in source_words for i, _ in links)
    ]
    assert sorted(found) == sorted(expected)


def test_a_particle_is_proposed_for_its_verbs_partner():
    text, trees = parsed(REJECTS)
    evidence = catena_links.propose(text, Parse(*trees), verdict("0-0 1-1 2-2"), Tally().table())
    assert evidence.cells.select(evidence.support > 0.5).links(0) == [(3, 1)]
