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

_SENTENCE_ENDS = (".", "!", "?", "。")
_APOSTROPHES = "'’"
# A token's spacing has a bit for each side that it sticks to. A paired token, such as a straight
# quotation mark, opens and closes in turn.
_SPACED, _LEFT, _RIGHT, _PAIRED = 0, 1, 2, 4
_LEAST_SEEN = 3  # a mark that was seen less often gets the usual spacing of its kind
_STICKING_ODDS = 2  # a mark sticks to a side if it touches it more than twice as often as not
_OPENING_WEIGHT = 0.01  # a sentence's first word has a capital anyway, so it only breaks ties
_LONGEST_ABBREVIATION = 3  # a full stop after so short a word may not end the sentence
_LONGEST_CLITIC = 7  # as in `lorsqu'`

# How often a mark does, or does not, touch the word on one side: by (mark, side, touches).
_Contacts = Counter[tuple[str, int, bool]]


@dataclass(frozen=True, eq=False)
class Orthography(Columns):
    """A truecaser and a detokeniser for one language."""

    forms: tuple[str, ...]  # of all words, the commonest inside sentences first
    marks: tuple[str, ...]  # punctuation and clitics
    spacing: Ints  # of the marks
    contractions: tuple[str, ...] = ()  # `de el del`, where the run's CoNLL-U had them apart

    @classmethod
    def learn(cls, text: Sentences, sides: Iterable[Side]) -> Orthography:
        """Learn letter case from a whole `text`, and spacing from some `sides` of its shards."""
        weights = np.where(_opens_sentence(text), _OPENING_WEIGHT, 1)
        counts = np.bincount(text.words.ids, weights, len(text.words.names))
        forms = tuple(text.words.names[n] for n in np.argsort(-counts, kind="stable").tolist())
        contacts: _Contacts = Counter()
        word_pairs: Counter[tuple[str, str, str]] = Counter()
        for side in sides:
            contacts.update(_contacts(side))
            word_pairs.update(_word_pairs(side))
        contractions = tuple(
            f"{first} {second} {joined}"
            for (first, second, joined), count in reversed(word_pairs.most_common())
            if joined and count > word_pairs[first, second, ""]
        )
        marks = tuple(sorted({mark for mark, _, _ in contacts}))
        spacing = np.array([_learned_spacing(mark, contacts) for mark in marks], np.int8)
        return cls(forms, marks, spacing, contractions)

    @cached_property
    def _usual_forms(self) -> dict[str, str]:
        return {form.lower(): form for form in reversed(self.forms)}

    @cached_property
    def _known_forms(self) -> frozenset[str]:
        return frozenset(self.forms)

    def usual(self, word: str) -> str:
        """Give a word the letter case that it usually has inside a sentence."""
        return self._usual_forms.get(word.lower(), word)

    def truecase(self, text: Sentences) -> Sentences:
        """Give the usual form to each sentence's first word, and to any form that is unknown."""
        known, names = self._known_forms, text.words.names
        at_start = list(map(self.usual, names))
        inside = [
            name if name in known else usual for name, usual in zip(names, at_start, strict=True)
        ]
        ids = np.where(_opens_sentence(text), text.words.ids + len(names), text.words.ids)
        return Sentences(text.starts, Labels.of([*inside, *at_start]).at(ids))

    @cached_property
    def _spacings(self) -> dict[str, int]:
        return dict(zip(self.marks, self.spacing.tolist(), strict=True))

    @cached_property
    def _contractions(self) -> dict[tuple[str, str], str]:
        triples = map(str.split, self.contractions)
        return {(first, second): joined for first, second, joined in triples}

    def _contract(self, tokens: Iterable[str]) -> list[str]:
        """Join the words that the language writes as one."""
        words = [""]
        for token in tokens:
            if joined := self._contractions.get((words[-1], token)):
                words[-1] = joined
            else:
                words.append(token)
        return words[1:]

    def write(self, tokens: Sequence[str], *, capital: bool) -> str:
        """Join tokens into text. Each sentence gets a capital; the first only if `capital`."""
        text, previous, previous_sticks, open_quotes = "", "", True, set[str]()
        for token, following in pairwise([*self._contract(tokens), ""]):
            if token == "," and following in (",", *_SENTENCE_ENDS):  # left there by reordering
                continue
            spacing = self._spacings[token] if token in self._spacings else _usual_spacing(token)
            if spacing == _PAIRED:
                spacing = _LEFT if token in open_quotes else _RIGHT
                open_quotes ^= {token}
            if token[0].isalnum():
                token, capital = _capitalised(token) if capital else token, False
            elif token in _SENTENCE_ENDS:
                capital = token != "." or len(previous) > _LONGEST_ABBREVIATION
            sticks = previous_sticks or spacing & _LEFT
            if not (sticks or (is_unspaced(token) and is_unspaced(previous))):
                text += " "
            text, previous, previous_sticks = text + token, token, bool(spacing & _RIGHT)
        return text


def _capitalised(word: str) -> str:
    """Give a capital to an ordinary word, but not to one such as `iPhone` or `a.txt`."""
    is_ordinary = word.islower() and set(word).isdisjoint(".@")
    return word[0].title() + word[1:] if is_ordinary else word


def _opens_sentence(text: Sentences) -> Flags:
    """Tell which tokens are the first word of a line, or the first after a sentence's end."""
    ids = text.words.ids
    is_end = np.array([name in _SENTENCE_ENDS for name in text.words.names], np.bool_)[ids]
    sentence_of = np.cumsum(is_end) + text.sentence_of
    words = np.flatnonzero(~shapes(text.words).punctuation[ids])
    opens = np.zeros(len(ids), np.bool_)
    opens[words[np.diff(sentence_of[words], prepend=-1) > 0]] = True
    return opens


def _contacts(side: Side) -> Iterable[tuple[str, int, bool]]:
    """Yield (mark, side, touches) for each mark or clitic that has a word beside it.

    A line in which no two tokens touch is taken to be tokenised, and is left out.
    """
    # These arrays are by boundary: n is the one between the tokens n and n + 1.
    line_of = side.sentence_of[1:]
    within_line = line_of == side.sentence_of[:-1]
    touches = within_line & (side.spans[1:, 0] == side.spans[:-1, 1])
    is_raw = np.bincount(line_of, touches, len(side.text))[line_of] > 0
    boundaries = np.flatnonzero(within_line & is_raw)
    is_mark = shapes(side.words).punctuation[side.words.ids]
    elided = [
        len(word) <= _LONGEST_CLITIC and word[-1] in _APOSTROPHES for word in side.words.names
    ]
    may_stick = is_mark | np.array(elided, np.bool_)[side.words.ids]
    before, after = boundaries, boundaries + 1
    for way, tokens, neighbours in ((_LEFT, after, before), (_RIGHT, before, after)):
        counted = may_stick[tokens] & ~is_mark[neighbours]
        marks = side.words.at(tokens[counted]).tolist()
        for mark, touching in zip(marks, touches[boundaries[counted]].tolist(), strict=True):
            yield mark, way, touching


def _word_pairs(side: Side) -> Iterable[tuple[str, str, str]]:
    """Yield each two adjacent words with their contraction, which is empty if they stand apart.

    A side without any contraction yields nothing.
    """
    same_span = (side.spans[1:] == side.spans[:-1]).all(axis=1) & (side.position[1:] > 0)
    if not same_span.any():
        return
    words = side.words.unspaced().folded_at(np.arange(side.size))
    for n, (first, second) in enumerate(pairwise(words)):
        joined = side.text[side.sentence_of[n]][slice(*side.spans[n])] if same_span[n] else ""
        if len(joined.split()) < 2:
            yield first, second, joined.lower()


def _learned_spacing(mark: str, contacts: _Contacts) -> int:
    """Decide a mark's spacing from the corpus, if that shows it often enough."""
    seen = sum(contacts[mark, way, touches] for way in (_LEFT, _RIGHT) for touches in (True, False))
    if seen < _LEAST_SEEN or _usual_spacing(mark) == _PAIRED:
        return _usual_spacing(mark)
    return sum(
        way
        for way in (_LEFT, _RIGHT)
        if contacts[mark, way, True] > _STICKING_ODDS * contacts[mark, way, False]
    )


def _usual_spacing(token: str) -> int:
    """Guess a token's spacing from its characters alone."""
    category = unicodedata.category(token[0])
    if token[0] + token[-1] == "<>":  # a tag
        return _LEFT if token[1] == "/" else _RIGHT
    if token[0] in "%{$" and len(token) > 1:  # a placeholder
        return _SPACED
    if token in ('"', "'"):
        return _PAIRED
    opens = token in ("¿", "¡") or category in ("Ps", "Pi")
    if opens or (category[0] == "L" and token[-1] in _APOSTROPHES):
        return _RIGHT
    closes = category in ("Pe", "Pf") or token[0] in ".,;:!?%…。、，！？"
    is_clitic = token[0] in _APOSTROPHES or token.lower() in ("n't", "n’t")
    return _LEFT if closes or is_clitic else _SPACED
