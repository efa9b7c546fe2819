"""Which languages a corpus looks like, and whether they fit the languages that were expected.

Identification errs on short text and on close languages, so only a plain result counts: several
passages of a side must agree.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from somagent.corpus.languages import Languages

_PASSAGE = 200  # characters that are identified together
_FEWEST_PASSAGES = 3  # below this, the identifier is not even loaded
_MOST_PASSAGES = 8  # a side; each costs a millisecond or two
_AGREEMENT = 0.75  # the share of passages that must have the same language
_SAMPLED_PAIRS = 100  # spread over a shard, so that its opening lines do not decide alone
# Languages that are written so much alike that one may be taken for another.
_CONFUSABLE = [
    set(group.split())
    for group in (
        *("bs hr sr sl", "bg mk sr", "cs sk", "da nb nn no", "af nl", "id jv ms", "xh zu"),
        *("an es gl", "gl pt", "ca oc", "fr wa", "de lb", "hi mr ne", "as bn", "fa ps ur"),
    )
]


class LanguageSample:
    """A few passages of each side of a corpus, which are identified only when that is asked for."""

    def __init__(self) -> None:
        self._sides = _SideSample(), _SideSample()

    def add(self, sources: Sequence[str], targets: Sequence[str]) -> None:
        """Takes text from a shard, unless there is enough. Untranslated pairs are left out."""
        if all(side.is_full for side in self._sides):
            return
        step = max(len(sources) // _SAMPLED_PAIRS, 1)
        for source, target in zip(sources[::step], targets[::step], strict=True):
            if source != target:
                self._sides[0].add(source)
                self._sides[1].add(target)

    def languages(self) -> Languages:
        """Each side's language, or None where that is not plain."""
        return self._sides[0].language(), self._sides[1].language()


class _SideSample:
    def __init__(self) -> None:
        self._passages: list[str] = []
        self._unfinished = ""
        self._verdicts: list[str] = []  # the language of each passage identified so far

    @property
    def is_full(self) -> bool:
        return len(self._passages) == _MOST_PASSAGES

    def add(self, segment: str) -> None:
        if self.is_full:
            return
        # The identifier knows words in capitals badly.
        self._unfinished += segment[:_PASSAGE].lower().strip() + " "
        if len(self._unfinished) >= _PASSAGE:
            self._passages.append(self._unfinished)
            self._unfinished = ""

    def language(self) -> str | None:
        if len(self._passages) < _FEWEST_PASSAGES:
            return None
        for passage in self._passages[len(self._verdicts) :]:
            self._verdicts.append(_identify(passage))
        [(commonest, count)] = Counter(self._verdicts).most_common(1)
        return commonest if count >= _AGREEMENT * len(self._verdicts) else None


def is_swapped(identified: Languages, expected: Languages) -> bool:
    """Whether every expected language, of one or two, is plainly on the other side."""
    source, target = identified
    if not (source and target and any(expected)) or _confusable(source, target):
        return False
    return expected[0] in (None, target) and expected[1] in (None, source)


def model_notices(identified: Languages, learned: Languages) -> Iterator[str]:
    """A notice for each side that is plainly not in the language that a model learned."""
    for side, found, expected in zip(("source", "target"), identified, learned, strict=True):
        if not found or not expected or _confusable(found, expected):
            continue
        if expected in _identifiable():
            yield (
                f"The {side} text looks like '{found}', but the model learned '{expected}', so its "
                "links may be poor. Align this text without the model, or with one of its language."
            )


def _confusable(first: str, second: str) -> bool:
    return first == second or any({first, second} <= group for group in _CONFUSABLE)


def _identify(passage: str) -> str:
    import py3langid

    return str(py3langid.classify(passage)[0])


@cache
def _identifiable() -> frozenset[str]:
    import py3langid

    return frozenset(language for language, _ in py3langid.rank(""))
