"""The kinds of expression that a non-literal pair of catenae can be."""

from collections.abc import Sequence
from typing import NamedTuple

from somagent.corpus.trees import CONTENT_TAGS


class Member(NamedTuple):
    """A word of a catena."""

    form: str
    lemma: str
    upos: str
    relation: str
    head: int | None  # counted within the catena; None for its top

    @property
    def is_content(self) -> bool:
        return self.upos in CONTENT_TAGS or self.relation == "compound:prt"


Catena = Sequence[Member]


def top(catena: Catena) -> int:
    """Return the index of the one word whose head is outside the catena."""
    return next(n for n, word in enumerate(catena) if word.head is None)


def construction(source: Catena, target: Catena) -> str:
    """Name the kind of expression that a non-literal pair is, by its shape alone."""
    if any(word.relation == "compound:prt" and word.upos != "PRON" for word in (*source, *target)):
        return "separable verb"
    if _is_light_verb(source, target) or _is_light_verb(target, source):
        return "light verb"
    content_words = ([word for word in catena if word.is_content] for catena in (source, target))
    fewer, more = sorted(content_words, key=len)
    is_one_noun = len(fewer) == 1 and fewer[0].upos in ("NOUN", "PROPN")
    is_noun_phrase = all(word.upos in ("NOUN", "PROPN", "ADJ") for word in more)
    return "compound" if is_one_noun and is_noun_phrase else "phrase"


def is_verb_with_object(catena: Catena) -> bool:
    """Tell whether the content words of a catena are a verb and a noun that is its object."""
    dependents = [word for word in catena if word.is_content and word.head is not None]
    roles = [(word.upos, word.relation) for word in dependents]
    return catena[top(catena)].upos == "VERB" and roles == [("NOUN", "obj")]


def _is_light_verb(catena: Catena, translation: Catena) -> bool:
    """Tell whether a verb with its object is translated by a verb, alone or with an object."""
    content_tags = [word.upos for word in translation if word.is_content]
    return is_verb_with_object(catena) and (
        content_tags == ["VERB"] or is_verb_with_object(translation)
    )
