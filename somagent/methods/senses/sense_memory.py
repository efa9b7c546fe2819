"""The semantic memory: the senses of ambiguous words, and the maps that tell them apart."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Columns, Floats, Ints, owners_of, starts_of
from somagent.corpus.text import Labels
from somagent.corpus.trees import UPOS
from somagent.methods.kernels.keys import string_keys
from somagent.methods.senses import som
from somagent.methods.senses.contexts import (
    PAPER_CODE_SIZE,
    Method,
    Reading,
    contexts_for,
    random_codes,
)

_SHOWN = 3  # example sentences of a sense, and typical words of a unit
_SHOWN_FROM = 20  # The sentences that are shown are the shortest of the first so many.
_BATCH = 5000  # At most this many contexts are held at a time.


class Example(NamedTuple):
    """One occurrence of a word whose sense is known."""

    sense: str
    context: Floats
    cue: str  # the most telling word of the context
    sentence: str


class Sense(NamedTuple):
    """One sense of a word, as it is shown to users."""

    name: str
    seen: int  # the number of its training examples
    translations: list[str]
    examples: list[str]


@dataclass(frozen=True)
class Recipe:
    """The settings with which maps are trained."""

    method: Method
    width: int
    symbol_scale: float
    seed: int


@dataclass(frozen=True, eq=False)
class SenseMemory(Columns):
    """Senses and maps. Each word has a map of its own, but in the paper's method all share one.

    Methods take a word as its number in `words`.
    """

    method: Method
    origins: tuple[str, ...]  # what its contexts were made from
    width: int
    words: tuple[str, ...]
    sense_starts: Ints  # word n has the senses sense_starts[n]:sense_starts[n + 1]
    senses: tuple[str, ...]
    seen: Ints  # the number of training examples of each sense
    translations: tuple[str, ...]  # each sense's translations, between tabs
    examples: tuple[str, ...]  # each sense's example sentences, between tabs
    symbols: Floats  # (senses, code): the paper's symbol part, already scaled
    labels: Floats  # (senses, width²): how strongly each unit stands for each sense
    centres: Floats  # (maps, dimensions): the mean context
    units: Floats  # (maps, width², dimensions)
    near: tuple[str, ...]  # (maps × width²): the typical context words of each unit
    tags: tuple[str, ...] = ()  # the part of speech that each word has its senses as; empty for any

    @cached_property
    def index(self) -> dict[str, int]:
        """This gives the number of each word."""
        return {word: number for number, word in enumerate(self.words)}

    @cached_property
    def sense_numbers(self) -> list[dict[str, int]]:
        """For each word, this gives the number among its senses that a translation stands for."""
        return [
            {
                translation: number
                for number, sense in enumerate(self.senses_of(word))
                for translation in sense.translations
            }
            for word in range(len(self.words))
        ]

    @cached_property
    def shares(self) -> Floats:
        """This has the share of each sense in its word's examples, a row a word, padded with 0."""
        word = owners_of(self.sense_starts)
        number = np.arange(len(word)) - self.sense_starts[word]
        shares = np.zeros((len(self.words), number.max(initial=0) + 1), np.float32)
        shares[word, number] = self.seen / np.bincount(word, self.seen)[word]
        return shares

    def rows_of(self, word: int) -> slice:
        """Return the rows of a word's senses, in the fields that have one row a sense."""
        return slice(self.sense_starts[word], self.sense_starts[word + 1])

    def map_of[Index: (int, Ints)](self, word: Index) -> Index:
        """Return the number of the map of a word, or of each word in an array."""
        return 0 * word if self.method == "paper" else word

    def senses_of(self, word: int) -> list[Sense]:
        return [
            Sense(
                self.senses[row],
                int(self.seen[row]),
                _split_at_tabs(self.translations[row]),
                _split_at_tabs(self.examples[row]),
            )
            for row in range(self.sense_starts[word], self.sense_starts[word + 1])
        ]

    def name_of(self, word: int, sense: int) -> str:
        """Return the name of a word's sense, which is given as its number among them."""
        return self.senses[int(self.sense_starts[word]) + sense]

    def find(self, reading: Reading) -> tuple[Ints, Ints]:
        """Return the tokens whose lexeme the memory knows, and that lexeme's number."""
        numbers = np.array([self.index.get(name, -1) for name in reading.lexemes.names], np.intp)
        words = numbers[reading.lexemes.ids]
        tokens = np.flatnonzero(reading.headwords & (words >= 0))
        if self.tags and reading.trees:
            wanted = np.array(self.tags)[words[tokens]]
            tokens = tokens[(wanted == "") | (wanted == np.array(UPOS)[reading.trees.upos[tokens]])]
        return tokens, words[tokens]

    def read(self, reading: Reading, tokens: Ints, words: Ints) -> som.Prediction:
        """Read each token's context on the map of its entry in `words`.

        The probabilities are padded with zeros for the words that have fewer senses than others.
        """
        probabilities = np.zeros((len(tokens), self.shares.shape[1]), np.float32)
        units = np.zeros(len(tokens), np.intp)
        by_word = np.argsort(words, kind="stable")
        for first in range(0, len(tokens), _BATCH):
            batch = by_word[first : first + _BATCH]
            contexts = contexts_for(self.method, reading, tokens[batch]).vectors
            word_bounds = np.flatnonzero(np.diff(words[batch], prepend=-1, append=-1))
            for same_word in map(slice, word_bounds[:-1], word_bounds[1:], strict=True):
                rows = batch[same_word]
                of_senses, units[rows] = self._read_map(words[rows[0]], contexts[same_word])
                probabilities[rows, : of_senses.shape[1]] = of_senses
        return som.Prediction(probabilities, units)

    def _read_map(self, word: int, contexts: Floats) -> som.Prediction:
        senses, units = self.rows_of(word), self.units[self.map_of(word)]
        if self.method == "paper":
            return som.try_key_sentences(units, self.labels[senses], self.symbols[senses], contexts)
        return som.read_map(self.centres[word], units, self.labels[senses], contexts)


def _split_at_tabs(joined: str) -> list[str]:
    return joined.split("\t") if joined else []


def origins_for(method: Method, reading: Reading) -> tuple[str, ...]:
    """Name what the method makes its contexts from. The paper's method uses no vectors."""
    return reading.origins[:1] if method == "paper" else reading.origins


def make_examples(
    method: Method, reading: Reading, tokens: Ints, senses: Sequence[str]
) -> list[Example]:
    """Make a training example of each token, which has the sense in the same row of `senses`."""
    contexts, cues = contexts_for(method, reading, tokens)
    side = reading.side
    lemmas = reading.trees.lemma if reading.trees else side.words
    cue_words = Labels((*lemmas.names, ""), np.where(cues < 0, -1, lemmas.ids[cues])).tolist()
    sentences = (side.text[sentence] for sentence in side.sentence_of[tokens].tolist())
    return list(
        map(Example, senses, contexts.astype(np.float16), cue_words, sentences, strict=True)
    )


def memorise(
    examples: Mapping[str, Sequence[Example]],
    origins: tuple[str, ...],
    recipe: Recipe,
    translations: Mapping[str, Mapping[str, Sequence[str]]] | None = None,
    name_vectors: Callable[[Sequence[str]], Floats] | None = None,
) -> SenseMemory:
    """Train the maps on the `examples` of each word.

    `translations` is by word and sense. `name_vectors` encodes the names of senses, for
    `som.train_map`. A word's senses are stored from the commonest down.
    """
    translations = translations or {}
    counts = {word: Counter(example.sense for example in examples[word]) for word in examples}
    senses = [(word, name) for word in counts for name, _ in counts[word].most_common()]
    symbols = np.zeros((len(senses), 0), np.float32)
    if recipe.method == "paper" and senses:
        keys = string_keys([repr(sense) for sense in senses])
        symbols = recipe.symbol_scale * random_codes(keys, PAPER_CODE_SIZE)
    names = name_vectors([name for _, name in senses]) if name_vectors and senses else None

    maps, typical_words = [], []
    for group in _examples_by_map(examples, senses, recipe.method):
        maps.append(_train(group, recipe, symbols, names))
        typical_words += _typical_words(group.examples, maps[-1].winners, recipe.width**2)
    labels = np.concatenate([trained.labels for trained in maps]) if maps else np.zeros((0, 0))
    return SenseMemory(
        method=recipe.method,
        origins=origins,
        width=recipe.width,
        words=tuple(examples),
        sense_starts=starts_of([len(counts[word]) for word in counts]),
        senses=tuple(name for _, name in senses),
        seen=np.array([counts[word][name] for word, name in senses], np.int32),
        translations=tuple(
            "\t".join(translations.get(word, {}).get(name, ())) for word, name in senses
        ),
        examples=tuple("\t".join(_short_sentences(examples[word], name)) for word, name in senses),
        symbols=symbols,
        labels=labels.astype(np.float32),
        centres=np.array([trained.centre for trained in maps], np.float32),
        units=np.array([trained.units for trained in maps], np.float16),
        near=tuple(typical_words),
    )


class _MapExamples(NamedTuple):
    """The examples that train one map."""

    examples: Sequence[Example]
    senses: Ints  # each example's row among the senses of all words


def _examples_by_map(
    examples: Mapping[str, Sequence[Example]], senses: list[tuple[str, str]], method: Method
) -> list[_MapExamples]:
    row_of = {sense: row for row, sense in enumerate(senses)}
    by_word = [
        _MapExamples(seen, np.array([row_of[word, example.sense] for example in seen]))
        for word, seen in examples.items()
    ]
    if method == "paper" and by_word:
        pooled = [example for group in by_word for example in group.examples]
        return [_MapExamples(pooled, np.concatenate([group.senses for group in by_word]))]
    return by_word


def _train(group: _MapExamples, recipe: Recipe, symbols: Floats, names: Floats | None) -> som.Map:
    contexts = np.array([example.context for example in group.examples], np.float32)
    if recipe.method == "paper":
        return som.train_shared_map(contexts, symbols, group.senses, recipe.width, recipe.seed)
    first, last = group.senses.min(), group.senses.max()
    word_names = None if names is None else names[first : last + 1]
    return som.train_map(contexts, group.senses - first, recipe.width, recipe.seed, word_names)


def _typical_words(examples: Sequence[Example], winners: Ints, units: int) -> list[str]:
    """Describe each unit by the commonest cues of the examples that it has won."""
    cues: list[Counter[str]] = [Counter() for _ in range(units)]
    for example, unit in zip(examples, winners.tolist(), strict=True):
        if example.cue:
            cues[unit][example.cue] += 1
    return [", ".join(word for word, _ in counts.most_common(_SHOWN)) for counts in cues]


def _short_sentences(examples: Sequence[Example], sense: str) -> list[str]:
    """Choose a few short sentences that show a sense, each on one line and without tabs."""
    distinct = dict.fromkeys(example.sentence for example in examples if example.sense == sense)
    shortest = sorted(list(distinct)[:_SHOWN_FROM], key=len)[:_SHOWN]
    return [" ".join(sentence.split()) for sentence in shortest]
