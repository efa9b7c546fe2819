"""The kinds of expression that a non-literal pair of catenae can be."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Flags, Ints
from somagent.corpus.trees import CONTENT_TAGS, Trees


class Member(NamedTuple):
    """A word of a catena."""

    form: str
    lemma: str
    upos: str
    relation: str
    is_content: bool
    head: int | None  # counted within the catena; None for its top


Catena = Sequence[Member]


def is_content(trees: Trees) -> Flags:
    """Flag the words of the open classes, and the particles of verbs."""
    return trees.tagged(CONTENT_TAGS) | trees.related(("compound:prt",))


def content_words(trees: Trees, other: Trees, tokens: Ints, partners: Ints) -> Flags:
    """Flag a side's content words, given its linked `tokens` and their `partners`.

    A word that translates only prepositions and determiners is none, whatever its tag: "después"
    for "nach", or "altro" for "another".
    """
    is_function = ~is_content(other) & other.tagged(("ADP", "DET"))
    links, function_links = (
        np.bincount(linked, minlength=len(trees.head))
        for linked in (tokens, tokens[is_function[partners]])
    )
    translates_content: Flags = (links == 0) | (function_links < links)
    return is_content(trees) & translates_content


def top(catena: Catena) -> int:
    """Return the index of the one word whose head is outside the catena."""
    return next(n for n, word in enumerate(catena) if word.head is None)


def construction(source: Catena, target: Catena) -> str:
    """Name the kind of expression that a non-literal pair is, by its shape alone."""
    if any(word.relation == "compound:prt" and word.upos != "PRON" for word in (*source, *target)):
        return "separable verb"
    if _is_light_verb(source, target) or _is_light_verb(target, source):
        return "light verb"
    sides = ([word for word in catena if word.is_content] for catena in (source, target))
    fewer, more = sorted(sides, key=len)
    is_one_noun = len(fewer) == 1 and fewer[0].upos in ("NOUN", "PROPN")
    is_noun_phrase = all(word.upos in ("NOUN", "PROPN", "ADJ") for word in more)
    return "compound" if is_one_noun and is_noun_phrase else "phrase"


def is_verb_with_object(catena: Catena) -> bool:
    """Tell whether the content words of a catena are a verb and a noun that is its object."""
    dependents = [word for word in catena if word.is_content and word.head is not None]
    roles = [(word.upos, word.relation) for word in dependents]
    verb = catena[top(catena)]
    return verb.is_content and verb.upos == "VERB" and roles == [("NOUN", "obj")]


def _is_light_verb(catena: Catena, translation: Catena) -> bool:
    """Tell whether a verb with its object is translated by a verb, alone or with an object."""
    content_tags = [word.upos for word in translation if word.is_content]
    return is_verb_with_object(catena) and (
        content_tags == ["VERB"] or is_verb_with_object(translation)
    )
