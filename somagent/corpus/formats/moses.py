"""Moses's phrase table, whose rows are

f ||| e ||| p(f|e) lex(f|e) p(e|f) lex(e|f) ||| links ||| c(e) c(f) c(f,e)
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from somagent.corpus.links import Link

Phrase = tuple[str, ...]
WordPair = tuple[str | None, str | None]  # None is the partner of an unlinked word
_ENTITIES = {
    "&": "amp",
    "|": "#124",
    "<": "lt",
    ">": "gt",
    "'": "apos",
    '"': "quot",
    "[": "#91",
    "]": "#93",
}
_ESCAPES = str.maketrans({mark: f"&{name};" for mark, name in _ENTITIES.items()})


class PhraseCounts:
    def __init__(self) -> None:
        self._links: defaultdict[tuple[Phrase, Phrase], Counter[tuple[Link, ...]]] = defaultdict(
            Counter
        )
        self._sides: tuple[Counter[Phrase], Counter[Phrase]] = Counter(), Counter()

    def add(self, source: Phrase, target: Phrase, links: tuple[Link, ...]) -> None:
        self._links[source, target][links] += 1
        self._sides[0][source] += 1
        self._sides[1][target] += 1

    def rows(self, words: Mapping[WordPair, int]) -> Iterator[str]:
        """`words` counts the corpus's word links, for the lexical weights."""
        totals: tuple[Counter[str | None], Counter[str | None]] = Counter(), Counter()
        for (own, other), count in words.items():
            totals[0][own] += count
            totals[1][other] += count

        def lexical_weight(
            phrases: tuple[Phrase, Phrase], links: tuple[Link, ...], side: int
        ) -> float:
            """Of one side's words given the other's (Koehn, Och and Marcu 2003)."""
            weights = []
            for place, word in enumerate(phrases[side]):
                given: list[str | None] = [
                    phrases[1 - side][link[1 - side]] for link in links if link[side] == place
                ]
                shares = [
                    words[(g, word) if side else (word, g)] / totals[1 - side][g]
                    for g in given or [None]
                ]
                weights.append(sum(shares) / len(shares))
            return math.prod(weights)

        for phrases, seen in self._links.items():
            links, count = seen.most_common(1)[0][0], seen.total()
            sources, targets = self._sides[0][phrases[0]], self._sides[1][phrases[1]]
            scores = (
                count / targets,
                lexical_weight(phrases, links, 0),
                count / sources,
                lexical_weight(phrases, links, 1),
            )
            fields = (
                *(" ".join(phrase).translate(_ESCAPES) for phrase in phrases),
                " ".join(f"{score:.6g}" for score in scores),
                " ".join(f"{i}-{j}" for i, j in links),
                f"{targets} {sources} {count}",
            )
            yield " ||| ".join(fields) + "\n"
