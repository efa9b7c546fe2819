"""What the span model knows of a sentence pair: its links, and traits of its words."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import regex

from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.corpus.columns import Floats, Ints
from somagent.corpus.evidence import Evidence, Verdict
from somagent.corpus.links import Cells
from somagent.corpus.text import Labels, Side, fold
from somagent.corpus.tokenise import is_unspaced
from somagent.corpus.trees import Trees
from somagent.jobs.projection.brackets import bracket_pairs
from somagent.methods.syntax.word_shapes import is_punctuation

_WORD_CLASSES = {
    "determiner": ("DET",),
    "adposition": ("ADP",),
    "other function word": ("AUX", "CCONJ", "SCONJ", "PART", "PRON"),
    "content word": ("NOUN", "PROPN", "VERB", "ADJ", "ADV", "NUM"),
}
USAGE = ("frequency", "seldom translated", *_WORD_CLASSES)
SHAPES = ("capital", "digit", "punctuation", "stop", "short", "unspaced", "hiragana")
TRAITS = (*USAGE, *SHAPES, "initial capital", "opens", "closes")

_FREQUENCY_PRIOR = 200  # So many unseen tokens keep a word of a small text from seeming frequent.
_HABIT_PRIOR = 2  # A word counts as translated so many times more than it was.
_STOP = regex.compile(r"\p{Sentence_Terminal}+|[:：]")
_HIRAGANA = regex.compile(r"\p{Hiragana}+")  # Japanese writes its particles and endings in these.
_CACHED_WORDS = 1 << 16


@dataclass(frozen=True)
class Sentence:
    """One side of a pair."""

    words: list[str]
    joined: list[bool]  # whether each token follows the one before without a space
    usage: Floats  # (tokens, USAGE)

    @cached_property
    def folded(self) -> list[str]:
        return [fold(word) for word in self.words]

    @cached_property
    def brackets(self) -> dict[int, int]:
        """The position of each closing bracket or quotation mark, by that of its opening one."""
        return bracket_pairs(self.words, self.joined)

    @cached_property
    def traits(self) -> Floats:
        """A row of TRAITS for each token."""
        marks = np.zeros((len(self.words), 2), np.float32)
        marks[list(self.brackets), 0] = marks[list(self.brackets.values()), 1] = 1
        shapes = np.array([_shape(word) for word in self.words], np.float32)
        shapes = shapes.reshape(-1, len(SHAPES))
        capital, stop = (shapes[:, SHAPES.index(name)] for name in ("capital", "stop"))
        for position, word in enumerate(self.words[1:]):
            if word[0].islower() and self.words[position] == ".":  # It ends an abbreviation.
                stop[position] = 0
        # The capital with which a sentence begins says nothing of its word, so it is told apart.
        initial = capital * np.append(1, stop)[:-1]
        capital -= initial
        return np.column_stack([self.usage, shapes, initial, marks]).astype(np.float32)

    def trait(self, name: str) -> Floats:
        return self.traits[:, TRAITS.index(name)]

    def is_enclosed(self, start: int, end: int) -> bool:
        """Whether a pair of brackets or quotation marks stands directly round these tokens."""
        return self.brackets.get(start - 1) == end


class LinkedPair(NamedTuple):
    """Two sentences, and what is known of each (source, target) cell."""

    source: Sentence
    target: Sentence
    confidence: Floats  # the Arbiter's, for every cell and not only for the links
    similarity: Floats  # the encoder's support, which is zero where no encoder was asked


class LinkedShard:
    """The pairs of one shard of a run."""

    def __init__(self, view: View) -> None:
        self.text, self._view = view.text, view

    def __getitem__(self, pair: int) -> LinkedPair:
        source, target = (
            _sentence(side, pair, usage)
            for side, usage in zip(self.text.sides, self._usage, strict=True)
        )
        shape = len(source.words), len(target.words)
        verdict, encoder = self._view[topics.LINKS], self._encoder_evidence
        similarity = np.zeros(shape, np.float32)
        if encoder:
            similarity = _matrix(encoder.cells, encoder.support, pair, shape)
        confidence = _matrix(verdict.cells, verdict.confidence, pair, shape)
        return LinkedPair(source, target, confidence, similarity)

    @cached_property
    def _encoder_evidence(self) -> Evidence | None:
        answers = self._view.all(topics.EVIDENCE).values()
        return next((answer for answer in answers if answer.kind == "contextual"), None)

    @cached_property
    def _usage(self) -> list[Floats]:
        parse, verdict = self._view.get(topics.PARSE), self._view[topics.LINKS]
        parses = parse.unprojected.sides if parse else (None, None)
        tokens = verdict.cells.indices(self.text.source.starts, self.text.target.starts)
        return [
            _usage(side, trees, _as_first_choice(verdict, side.size, here, there))
            for side, trees, here, there in zip(
                self.text.sides, parses, tokens, tokens[::-1], strict=True
            )
        ]


def linked_pairs(views: Iterator[View]) -> Iterator[tuple[LinkedShard, int]]:
    """Give each pair of a run as its shard and its place there."""
    for shard in map(LinkedShard, views):
        for pair in range(len(shard.text)):
            yield shard, pair


def _sentence(side: Side, pair: int, usage: Floats) -> Sentence:
    tokens = slice(side.starts[pair], side.starts[pair + 1])
    starts, ends = side.spans[tokens].T
    joined = starts == np.append(-1, ends)[:-1]
    return Sentence(side.sentence(pair), joined.tolist(), usage[tokens])


def _matrix(cells: Cells, values: Floats, pair: int, shape: tuple[int, int]) -> Floats:
    matrix = np.zeros(shape, np.float32)
    rows = slice(cells.starts[pair], cells.starts[pair + 1])
    matrix[cells.i[rows], cells.j[rows]] = values[rows]
    return matrix


def _as_first_choice(verdict: Verdict, size: int, here: Ints, there: Ints) -> Floats:
    """Give each token of a side the confidence of its best cell that the other token likes best.

    An article that is only attached to a noun's translation gets none. `here` and `there` are each
    cell's tokens on this side and on the other.
    """
    best_there = np.zeros(there.max(initial=0) + 1, np.float32)
    np.maximum.at(best_there, there, verdict.confidence)
    chosen = verdict.confidence >= best_there[there]
    confidence = np.zeros(size, np.float32)
    np.maximum.at(confidence, here[chosen], verdict.confidence[chosen])
    return confidence


def _usage(side: Side, trees: Trees | None, translated: Floats) -> Floats:
    """Return a row of USAGE for each token of a side. Without a parse, the classes are zero."""
    types = Labels.of(map(fold, side.words.names)).ids[side.words.ids]
    counts = np.bincount(types)[types]
    frequency = np.log1p((counts - 1) * _FREQUENCY_PRIOR / (side.size + _FREQUENCY_PRIOR))
    untranslated = np.bincount(types, 1 - translated)[types] / (counts + _HABIT_PRIOR)
    classes = [
        trees.tagged(tags) if trees else np.zeros(side.size) for tags in _WORD_CLASSES.values()
    ]
    return np.stack([frequency, untranslated, *classes], axis=1, dtype=np.float32)


@lru_cache(_CACHED_WORDS)
def _shape(word: str) -> tuple[float, ...]:
    """Return the SHAPES of a word."""
    return (
        word[0].isupper(),
        word[0].isdigit(),
        is_punctuation(word),
        bool(_STOP.fullmatch(word)),
        1 / len(word),
        is_unspaced(word),
        bool(_HIRAGANA.fullmatch(word)),
    )
