"""How a catena differs from its translation."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from somagent.corpus.links import Link
from somagent.corpus.trees import CONTENT_TAGS

# A change between these parts of speech is too slight to be a shift of category.
_CATEGORY = {"PROPN": "NOUN", "PRON": "NOUN", "NUM": "NOUN", "AUX": "VERB", "ADV": "ADJ"}


class Member(NamedTuple):
    """A word of a catena."""

    form: str
    lemma: str
    upos: str
    relation: str
    passive: bool
    head: int | None  # counted within the catena; None for its top

    @property
    def is_content(self) -> bool:
        return self.upos in CONTENT_TAGS or self.relation == "compound:prt"

    @property
    def category(self) -> str:
        return _CATEGORY.get(self.upos, self.upos)


Catena = Sequence[Member]


def top(catena: Catena) -> int:
    """Return the index of the one word whose head is outside the catena."""
    return next(n for n, word in enumerate(catena) if word.head is None)


def shifts(source: Catena, target: Catena, links: Sequence[Link]) -> tuple[str, ...]:
    """Name the translation shifts of a pair, after Catford. `links` count within the catenae."""
    top_i, top_j = top(source), top(target)
    source_top, target_top = source[top_i], target[top_j]
    found = []
    if (top_i, top_j) in links:
        if source_top.category != target_top.category:
            found.append("category")
        both_verbs = source_top.upos == target_top.upos == "VERB"
        if both_verbs and source_top.passive != target_top.passive:
            found.append("voice")
    elif any(i == top_i for i, _ in links) and any(j == top_j for _, j in links):
        found.append("head switch")
    content_links = [(i, j) for i, j in links if source[i].is_content and target[j].is_content]
    if any(max(Counter(ends).values()) > 1 for ends in zip(*content_links, strict=True)):
        found.append("one to many")
    return tuple(found)


def construction(source: Catena, target: Catena) -> str:
    """Name the kind of expression that a non-literal pair is, by its shape alone."""
    if any(word.relation == "compound:prt" and word.upos != "PRON" for word in (*source, *target)):
        return "separable verb"
    if _is_light_verb(source, target) or _is_light_verb(target, source):
        return "light verb"
    content_words = ([word for word in catena if word.is_content] for catena in (source, target))
    fewer, more = sorted(content_words, key=len)
    if len(fewer) != 1:
        return "idiom"
    is_nominal = fewer[0].upos in ("NOUN", "PROPN") and all(word.upos != "ADV" for word in more)
    return "compound" if is_nominal else "phrase"


def _is_light_verb(catena: Catena, translation: Catena) -> bool:
    """Tell whether a verb with a noun object is translated by a catena with a content top."""
    return (
        catena[top(catena)].category == "VERB"
        and any(word.relation == "obj" and word.upos == "NOUN" for word in catena)
        and translation[top(translation)].is_content
    )
