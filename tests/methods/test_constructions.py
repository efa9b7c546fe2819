import numpy as np
import pytest
from builders import trees

from somagent.methods.catenae.constructions import Member, construction, content_words


def catena(words):
    """A word is `UPOS/relation`, and the first is the head of the others."""
    rows = [word.split("/") for word in words.split()]
    return [
        Member("", "", upos, relation, upos != "DET", 0 if n else None)
        for n, (upos, relation) in enumerate(rows)
    ]


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("VERB/root", "VERB/root DET/det NOUN/obj", "light verb"),
        ("VERB/root NOUN/obj", "VERB/root NOUN/obj", "light verb"),
        ("NOUN/root", "VERB/root NOUN/obj", "phrase"),
        ("NOUN/root", "NOUN/root ADJ/amod", "compound"),
        ("NOUN/root ADJ/amod", "NOUN/root ADJ/amod", "phrase"),
    ],
)
def test_constructions(source, target, expected):
    assert construction(catena(source), catena(target)) == expected
    assert construction(catena(target), catena(source)) == expected


def test_a_verb_that_translates_only_a_preposition_is_no_light_verb():
    verb, noun = catena("VERB/root NOUN/obj")
    assert construction([verb._replace(is_content=False), noun], [verb, noun]) == "phrase"


def test_a_word_that_translates_only_a_preposition_is_no_content_word():
    spanish = trees("después/ADV/0/root de/ADP/3/case días/NOUN/1/obl largos/ADJ/3/amod")
    german = trees("nach/ADP/2/case Tagen/NOUN/0/root")
    flags = content_words(spanish, german, np.array([0, 1, 2]), np.array([0, 0, 1]))
    assert flags.tolist() == [False, False, True, True]
