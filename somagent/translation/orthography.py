"""Letter case and spacing: taken out of text before translation, and put back after it."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from somagent.corpus.aligned import Sentences
from somagent.corpus.columns import Columns, Flags, Ints
from somagent.corpus.text import Labels, Side
from somagent.corpus.tokenise import is_unspaced
from somagent.methods.kernels.shapes import shapes

_ENDERS = (".", "!", "?", "。")
_LEFT, _RIGHT, _PAIRED = 1, 2, 4  # what a token sticks to; a paired one opens and closes in turn
_LEAST_SEEN = 3


@dataclass(frozen=True, eq=False)
class Orthography(Columns):
    forms: tuple[str, ...]  # of all words, the commonest inside sentences first
    marks: tuple[str, ...]
    spacing: Ints  # of the marks
    contractions: tuple[str, ...] = ()  # `de el del`, where the run's CoNLL-U had them apart

    @classmethod
    def learn(cls, text: Sentences, sides: Iterable[Side]) -> "Orthography":
        weights = np.where(_opens_sentence(text), 0.01, 1)
        counts = np.bincount(text.words.ids, weights, len(text.words.names))
        forms = tuple(text.words.names[n] for n in np.argsort(-counts, kind="stable").tolist())
        seen: Counter[tuple[str, int, bool]] = Counter()
        joined: Counter[tuple[str, str, str]] = Counter()
        for side in sides:
            seen.update(_neighbours(side))
            joined.update(_contracted(side))
        usual = [
            " ".join(own)
            for own, count in joined.most_common()[::-1]
            if own[2] and count > joined[*own[:2], ""]
        ]
        marks = sorted({mark for mark, _, _ in seen})
        return cls(
            forms,
            tuple(marks),
            np.array([_spacing(mark, seen) for mark in marks], np.int8),
            tuple(usual),
        )

    @cached_property
    def _usual(self) -> tuple[dict[str, str], frozenset[str]]:
        return {form.lower(): form for form in reversed(self.forms)}, frozenset(self.forms)

    def usual(self, word: str) -> str:
        return self._usual[0].get(word.lower(), word)

    def truecase(self, text: Sentences) -> Sentences:
        """A word gets its usual form at the start of a sentence, or where its own is unknown."""
        known, names = self._usual[1], text.words.names
        usual = list(map(self.usual, names))
        inside = [own if own in known else other for own, other in zip(names, usual, strict=True)]
        both = Labels.of([*inside, *usual])
        return Sentences(text.starts, both.at(text.words.ids + len(names) * _opens_sentence(text)))

    @cached_property
    def _spacings(self) -> dict[str, int]:
        return dict(zip(self.marks, self.spacing.tolist(), strict=True))

    @cached_property
    def _contractions(self) -> dict[tuple[str, str], str]:
        return {(a, b): joined for a, b, joined in map(str.split, self.contractions)}

    def _contract(self, tokens: Iterable[str]) -> list[str]:
        words = [""]
        for token in tokens:
            if joined := self._contractions.get((words[-1], token)):
                words[-1] = joined
            else:
                words.append(token)
        return words[1:]

    def write(self, tokens: Sequence[str], *, capital: bool) -> str:
        """Tokens as a text. Each sentence gets a capital; the first only if `capital`."""
        text, held, opened, last = "", True, set[str](), ""
        for token, following in pairwise([*self._contract(tokens), ""]):
            if token == "," and following in (",", *_ENDERS):  # left there by reordering
                continue
            spacing = self._spacings.get(token)
            spacing = _usual_spacing(token) if spacing is None else spacing
            if spacing == _PAIRED:
                spacing = _LEFT if token in opened else _RIGHT
                opened ^= {token}
            if token[0].isalnum():
                plain = token.islower() and set(token).isdisjoint(".@")  # not iPhone, nor a.txt
                token, capital = token[0].title() + token[1:] if capital and plain else token, False
            elif token in _ENDERS:  # after a short word, a full stop may be an abbreviation's
                capital = token != "." or len(last) > 3
            joined = held or spacing & _LEFT or (is_unspaced(token) and is_unspaced(last))
            text, held, last = text + " " * (not joined) + token, bool(spacing & _RIGHT), token
        return text


def _opens_sentence(text: Sentences) -> Flags:
    is_word = ~shapes(text.words).punctuation[text.words.ids]
    ends = np.array([name in _ENDERS for name in text.words.names], np.bool_)[text.words.ids]
    sentence, words = np.cumsum(ends) + text.sentence_of, np.flatnonzero(is_word)
    opens = np.zeros(len(is_word), np.bool_)
    opens[words[np.diff(sentence[words], prepend=-1) > 0]] = True
    return opens


def _neighbours(side: Side) -> Iterable[tuple[str, int, bool]]:
    """Whether each mark or clitic touches the word beside it, in text that is not tokenised."""
    same = side.sentence_of[1:] == side.sentence_of[:-1]
    touches = same & (side.spans[1:, 0] == side.spans[:-1, 1])
    raw = np.bincount(side.sentence_of[1:], touches, len(side.text))[side.sentence_of[1:]] > 0
    names, ids = side.words.names, side.words.ids
    is_mark = shapes(side.words).punctuation
    sticks = (is_mark | np.array([len(n) < 8 and n[-1] in "'’" for n in names], np.bool_))[ids]
    for way, own, other in ((_LEFT, 1, 0), (_RIGHT, 0, 1)):
        rows = np.flatnonzero(same & raw)
        rows = rows[sticks[rows + own] & ~is_mark[ids[rows + other]]]
        for mark, touching in zip(
            side.words.at(rows + own).tolist(), touches[rows].tolist(), strict=True
        ):
            yield mark, way, touching


def _contracted(side: Side) -> Iterable[tuple[str, str, str]]:
    """Every two adjacent words, with the token that they make or none, if any two make one."""
    shared = (side.spans[1:] == side.spans[:-1]).all(axis=1) & (side.position[1:] > 0)
    words = side.words.unspaced().folded_at(np.arange(side.size)) if shared.any() else []
    for n, pair in enumerate(pairwise(words)):
        token = side.text[side.sentence_of[n]][slice(*side.spans[n])].lower() if shared[n] else ""
        if len(token.split()) < 2:
            yield *pair, token


def _spacing(mark: str, seen: Counter[tuple[str, int, bool]]) -> int:
    counts = [(seen[mark, way, True], seen[mark, way, False]) for way in (_LEFT, _RIGHT)]
    if sum(map(sum, counts)) < _LEAST_SEEN or _usual_spacing(mark) == _PAIRED:
        return _usual_spacing(mark)
    left, right = (touching > 2 * apart for touching, apart in counts)
    return _LEFT * left + _RIGHT * right


def _usual_spacing(token: str) -> int:
    kind = unicodedata.category(token[0])
    if token[0] + token[-1] == "<>":
        return _LEFT if token[1] == "/" else _RIGHT
    if token[0] in "%{$" and len(token) > 1:  # a placeholder
        return 0
    if token in ('"', "'"):
        return _PAIRED
    if token in ("¿", "¡") or kind in ("Ps", "Pi") or (kind[0] == "L" and token[-1] in "'’"):
        return _RIGHT
    clitic = token[0] in "'’" or token.lower() in ("n't", "n’t")
    return _LEFT * (clitic or kind in ("Pe", "Pf") or token[0] in ".,;:!?%…。、，！？")
