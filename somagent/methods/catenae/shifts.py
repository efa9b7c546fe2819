"""How a catena differs from its translation."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from somagent.corpus.links import Link
from somagent.corpus.trees import CONTENT_TAGS

_CATEGORY = {"PROPN": "NOUN", "PRON": "NOUN", "NUM": "NOUN", "AUX": "VERB", "ADV": "ADJ"}


class Member(NamedTuple):
    """A word of a catena."""

    form: str
    lemma: str
    upos: str
    relation: str
    passive: bool
    head: int | None  # within the catena; None for its top

    @property
    def is_content(self) -> bool:
        return self.upos in CONTENT_TAGS or self.relation == "compound:prt"


Catena = Sequence[Member]


def top(catena: Catena) -> int:
    return next(n for n, word in enumerate(catena) if word.head is None)


def shifts(source: Catena, target: Catena, links: Sequence[Link]) -> tuple[str, ...]:
    """Catford's shifts. `links` count within the two catenae."""
    tops = top(source), top(target)
    own, other = source[tops[0]], target[tops[1]]
    content = [(i, j) for i, j in links if source[i].is_content and target[j].is_content]
    tops_linked = [any(link[side] == tops[side] for link in links) for side in (0, 1)]
    found = {
        "category": tops in links
        and _CATEGORY.get(own.upos, own.upos) != _CATEGORY.get(other.upos, other.upos),
        "head switch": tops not in links and all(tops_linked),
        "voice": tops in links
        and own.upos == other.upos == "VERB"
        and own.passive != other.passive,
        "one to many": any(
            n > 1 for side in zip(*content, strict=True) for n in Counter(side).values()
        ),
    }
    return tuple(name for name, holds in found.items() if holds)


def construction(source: Catena, target: Catena) -> str:
    """What kind of expression a non-literal pair is."""
    sides = [[word for word in catena if word.is_content] for catena in (source, target)]
    if any(w.relation == "compound:prt" and w.upos != "PRON" for side in sides for w in side):
        return "separable verb"
    for catena, other in ((source, target), (target, source)):
        verb = catena[top(catena)].upos in ("VERB", "AUX")
        if (
            verb
            and any(w.relation == "obj" and w.upos == "NOUN" for w in catena)
            and other[top(other)].is_content
        ):
            return "light verb"
    single, phrase = sorted(sides, key=len)
    if len(single) != 1:
        return "idiom"
    nominal = single[0].upos in ("NOUN", "PROPN") and all(word.upos != "ADV" for word in phrase)
    return "compound" if nominal else "phrase"
