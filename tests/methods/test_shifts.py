from dataclasses import replace

import pytest
from builders import parsed, verdict

from somagent.corpus.text import Labels
from somagent.methods.catenae.catena_pairs import aligned_catenae
from somagent.methods.catenae.shifts import find_shifts

FEATURES = {"Fin": "VerbForm=Fin", "Part": "VerbForm=Part", "Refl": "Reflex=Yes", "": ""}


def shifts(source, target, links, confidence=0.95, projected=False):
    """The shifts of all of a sentence pair's catenae. A word may end in `+` and a feature."""
    text, trees = parsed((source, target))
    trees = [
        replace(
            side,
            features=Labels.of(FEATURES[word.partition("+")[2]] for word in side.lemma.tolist()),
        )
        for side in trees
    ]
    trees[1] = replace(trees[1], projected=projected)
    decided = verdict(links, confidence=confidence)
    catenae = aligned_catenae(text, trees, decided, 7, 100, (0, 0))
    return [shift for found in find_shifts(text, trees, decided, catenae) for shift in found]


ARRESTED = "wurde/AUX/2/aux:pass verhaftet+Part/VERB/0/root"
SHIFTED = {
    "category": (
        "zur/ADP/2/case Stärkung/NOUN/3/obl dient/VERB/0/root",
        "sirve/VERB/0/root para/ADP/3/mark fortalecer/VERB/1/advcl",
        "0-1 1-2 2-0",
    ),
    "head switch": (
        "Kim/PROPN/2/nsubj schwimmt/VERB/0/root gern/ADV/2/advmod",
        "Kim/PROPN/2/nsubj likes/VERB/0/root swimming/VERB/2/xcomp",
        "0-0 1-2 2-1",
    ),
    "voice": (ARRESTED, "detuvieron+Fin/VERB/0/root", "1-0"),
    "one to many": (
        "das/DET/2/det Einzelkind/NOUN/0/root",
        "el/DET/2/det hijo/NOUN/0/root único/ADJ/2/amod",
        "0-0 1-1 1-2",
    ),
}
UNSHIFTED = {
    "a name that the parsers head differently": (
        "Wall/PROPN/2/compound Street/PROPN/0/root",
        "Wall/PROPN/0/root Street/PROPN/1/flat",
        "0-0 1-1",
    ),
    "a modal that one parser makes the head": (
        "will/AUX/2/aux gehen/VERB/0/root",
        "quiere/VERB/0/root ir/VERB/1/xcomp",
        "0-0 1-1",
    ),
    "an unmarked passive whose agent is taken for an object": (
        f"{ARRESTED} Kim/PROPN/2/nsubj von/ADP/5/case Lee/PROPN/2/obl:agent",
        "fue/AUX/2/aux detenido+Part/VERB/0/root Kim/PROPN/2/nsubj por/ADP/5/case Lee/PROPN/2/obj",
        "0-0 1-1 2-2 3-3 4-4",
    ),
    "a verb that is tagged as a noun": (
        "said/VERB/0/root breaks/NOUN/1/obj rules/NOUN/2/obj",
        "dice/VERB/0/root rompe/VERB/1/ccomp regole/NOUN/2/obj",
        "0-0 1-1 2-2",
    ),
    "a reflexive passive": (ARRESTED, "se+Refl/PRON/2/obj detuvo+Fin/VERB/0/root", "1-1"),
    "a participle that one tagger calls an adjective": (
        "begrenzter/ADJ/2/amod Verkehr/NOUN/0/root sehr/ADV/1/advmod",
        "tráfico/NOUN/0/root muy/ADV/3/advmod limitado+Part/VERB/1/acl",
        "0-2 1-0 2-1",
    ),
}


@pytest.mark.parametrize("shift", SHIFTED)
def test_a_shift_is_named_once_in_either_direction(shift):
    source, target, links = SHIFTED[shift]
    reversed_links = " ".join(link[::-1] for link in links.split())
    assert shifts(source, target, links).count(shift) == 1
    assert shifts(target, source, reversed_links).count(shift) == 1


def test_a_noun_of_quantity_switches_heads():
    source = "meisten/DET/2/det Leute/NOUN/0/root"
    target = "mayoría/NOUN/0/root de/ADP/3/case gente/NOUN/1/nmod"
    assert shifts(source, target, "0-0 1-2") == ["head switch"]


@pytest.mark.parametrize("shift", SHIFTED)
def test_doubtful_links_and_projected_trees_show_no_shift(shift):
    assert shifts(*SHIFTED[shift], confidence=0.45) == []
    assert shifts(*SHIFTED[shift], projected=True) == []


@pytest.mark.parametrize("case", UNSHIFTED)
def test_what_the_parsers_disagree_on_is_no_shift(case):
    assert shifts(*UNSHIFTED[case]) == []


def test_a_pair_without_links_has_no_shifts():
    assert shifts(*SHIFTED["voice"][:2], "") == []
