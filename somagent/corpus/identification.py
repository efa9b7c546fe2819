"""Which languages a corpus looks like, and whether they fit the languages that were expected.

Identification errs on short text and on close languages, so only a plain result counts: several
passages of a side must agree.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from somagent.corpus.columns import Floats, Ints
from somagent.corpus.compiled import in_place_kernel
from somagent.corpus.languages import Languages
from somagent.corpus.text import fold
from somagent.errors import InputError

_PASSAGE = 200  # characters that are identified together
_FEWEST_PASSAGES = 3  # below this, the identifier is not even loaded
_MOST_PASSAGES = 8  # a side; each costs a millisecond or two
_AGREEMENT = 0.75  # the share of passages that must have the same language
_SAMPLED_PAIRS = 100  # spread over a shard, so that its opening lines do not decide alone
_LINE_FEED = ord("\n")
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
        self._sides = SideSample(), SideSample()

    def add(self, sources: Sequence[str], targets: Sequence[str]) -> None:
        """Takes a shard's `sampled` text, but for untranslated pairs, until there is enough."""
        if all(side.is_full for side in self._sides):
            return
        for source, target in zip(sources, targets, strict=True):
            if source != target:
                self._sides[0].add(source)
                self._sides[1].add(target)

    def languages(self) -> Languages:
        """Each side's language, or None where that is not plain."""
        return self._sides[0].language(), self._sides[1].language()


class SideSample:
    """A few passages of one text, taken from the first segments that it is given."""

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
        """The text's language, or None where that is not plain."""
        if len(self._passages) < _FEWEST_PASSAGES:
            return None
        for passage in self._passages[len(self._verdicts) :]:
            self._verdicts.append(_identify(passage))
        [(commonest, count)] = Counter(self._verdicts).most_common(1)
        return commonest if count >= _AGREEMENT * len(self._verdicts) else None


def sampled(segments: Sequence[str]) -> Sequence[str]:
    """Enough of the segments to identify their language, evenly spread."""
    return segments[:: max(len(segments) // _SAMPLED_PAIRS, 1)]


def language_of(segments: Sequence[str]) -> str | None:
    """The language that a whole document plainly looks like, if there is one."""
    sample = SideSample()
    for segment in sampled(segments):
        sample.add(segment)
    return sample.language()


def check_direction(
    identified: Languages, named: Languages, learned: Languages = (None, None)
) -> None:
    """Refuse text that is the wrong way round for the `named` languages, or for a model's."""
    correct = ", or correct the languages (--src-lang, --tgt-lang, or those in the file)"
    for expected, claim, advice in (
        (learned, "the model aligns", ""),
        (named, "it is said to be", correct),
    ):
        if is_swapped(identified, expected):
            found, wanted = ("-".join(c or "?" for c in pair) for pair in (identified, expected))
            raise InputError(
                f"The text is the wrong way round: it looks like {found}, but {claim} {wanted}. "
                f"Swap its sides{advice}."
            )


def is_swapped(identified: Languages, expected: Languages) -> bool:
    """Whether an expected language is plainly on the other side, and nothing speaks against a swap.

    A language that the identifier lacks, or may take for a close one, does not speak against it.
    """
    source, target = identified
    if not (source and target) or confusable(source, target):
        return False
    crossed = target, source
    return (
        any(map(_fits, crossed, expected, strict=True))
        and not any(map(is_other_language, crossed, expected, strict=True))
        and not any(map(_fits, identified, expected, strict=True))
    )


def is_other_language(found: str | None, expected: str | None) -> bool:
    """Whether text that was identified as `found` is plainly not in the `expected` language."""
    if not found or not expected or confusable(found, expected):
        return False
    return expected in identifiable()


def language_notices(
    identified: Languages, named: Languages, learned: Languages = (None, None)
) -> Iterator[str]:
    """A notice for each side that is plainly not in a model's language, or in the `named` one."""
    sides = zip(("source", "target"), identified, named, learned, strict=True)
    for side, found, said, known in sides:
        if is_other_language(found, known):
            yield (
                f"The {side} text looks like '{found}', but the model learned '{known}', so its "
                "links may be poor. Align this text without the model, or with one of its language."
            )
        elif is_other_language(found, said):
            yield (
                f"The {side} text looks like '{found}', but it is said to be '{said}', and is "
                "treated as that. Check --src-lang and --tgt-lang, or the languages in the file."
            )


def _fits(found: str | None, expected: str | None) -> bool:
    return found is not None and expected is not None and confusable(found, expected)


def confusable(first: str, second: str) -> bool:
    """Whether two languages are the same, or so alike that one may be taken for the other."""
    return first == second or any({first, second} <= group for group in _CONFUSABLE)


def _identify(passage: str) -> str:
    return str(_identifier().classify(passage)[0])


def identifiable() -> list[str]:
    """The languages that the identifier knows."""
    return list(_identifier().nb_classes)


def log_likelihoods(words: Sequence[str]) -> Floats:
    """The log likelihood of each folded word, between spaces, in each `identifiable` language.

    The identifier is naive Bayes over byte n-grams, which an automaton finds. Its own loop takes
    one text at a time, and in Python, so a kernel runs the automaton here.
    """
    moves, by_state = _automaton()
    lines = fold(" {} \n".format(" \n ".join(words))).encode() if words else b""
    scores = np.zeros((len(words), by_state.shape[1]), np.float32)
    _score_lines(np.frombuffer(lines, np.uint8), moves, by_state, scores)
    return scores


@in_place_kernel
def _score_lines(text: Ints, moves: Ints, by_state: Floats, scores: Floats) -> None:
    line, state = 0, 0
    for byte in text:
        if byte == _LINE_FEED:
            line, state = line + 1, 0
        elif line < len(scores):
            state = moves[state * 256 + byte]
            for language in range(scores.shape[1]):
                scores[line, language] += by_state[state, language]


@cache
def _automaton() -> tuple[Ints, Floats]:
    """The next state by state and byte, and what reaching each state adds to each language."""
    identifier = _identifier()
    moves = np.array(identifier.tk_nextmove, np.int32)
    by_state = np.zeros((len(moves) // 256, len(identifier.nb_classes)), np.float32)
    for state, n_grams in identifier.tk_output.items():
        for n_gram in n_grams:
            by_state[state] += identifier.nb_ptc[n_gram]
    return moves, by_state


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_pickled_model(MODEL_FILE)
