"""The semantic memory: the senses of ambiguous words, and the maps that tell them apart."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from somagent.corpus.columns import Columns, Floats, Ints, starts_of
from somagent.corpus.text import Labels
from somagent.methods.kernels.keys import combine, string_keys, token_keys
from somagent.methods.kernels.tables import Table
from somagent.methods.senses import som
from somagent.methods.senses.contexts import (
    SHORT_CODE,
    Reading,
    rich_contexts,
    three_words,
    word_codes,
)

Method = Literal["per-word", "paper"]
Number = TypeVar("Number", int, Ints)
_SHOWN = 3  # example sentences a sense, and context words a unit
_BATCH = 5000  # contexts held at a time


class Example(NamedTuple):
    sense: str
    context: Floats
    cue: str  # the most telling word of the context
    sentence: str


class Sense(NamedTuple):
    name: str
    seen: int
    translations: list[str]
    examples: list[str]


class Tagged(NamedTuple):
    """One row a token."""

    sense: Ints  # into the memory's `senses`
    confidence: Floats
    unit: Ints


@dataclass(frozen=True, eq=False)
class SenseMemory(Columns):
    """Each word has a map of its own, or under the paper's method all share one."""

    method: Method
    origins: tuple[str, ...]  # what its contexts were made from
    width: int
    words: tuple[str, ...]
    sense_starts: Ints  # word n has the senses sense_starts[n]:sense_starts[n + 1]
    senses: tuple[str, ...]
    seen: Ints
    translations: tuple[str, ...]  # of each sense, between tabs
    examples: tuple[str, ...]  # likewise
    symbols: Floats  # (senses, code): the paper's symbol part, already scaled
    labels: Floats  # (senses, width²)
    centres: Floats  # (maps, dimensions)
    units: Floats  # (maps, width², dimensions)
    near: tuple[str, ...]  # (maps × width²): the typical context words of each unit

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    @cached_property
    def sense_of(self) -> dict[tuple[str, str], str]:
        """By word and translation."""
        return {
            (w, t): s.name
            for n, w in enumerate(self.words)
            for s in self.senses_of(n)
            for t in s.translations
        }

    @cached_property
    def by_translation(self) -> Table:
        """A number for each sense, by the keys of its word and one of its translations."""
        return self._numbered(self.sense_of)

    @cached_property
    def by_name(self) -> Table:
        """The same numbers, by the keys of the word and the sense."""
        return self._numbered({(w, sense): sense for (w, _), sense in self.sense_of.items()})

    def _numbered(self, senses: dict[tuple[str, str], str]) -> Table:
        numbers = {name: number for number, name in enumerate(self.senses, 1)}
        keys = [token_keys(Labels.of(pair[side] for pair in senses)) for side in (0, 1)]
        distinct, rows = np.unique(combine(*keys), return_index=True)
        return Table(distinct, np.array([numbers[s] for s in senses.values()], np.float32)[rows])

    def rows_of(self, word: int) -> slice:
        return slice(self.sense_starts[word], self.sense_starts[word + 1])

    def map_of(self, word: Number) -> Number:
        return word * (self.method != "paper")

    def senses_of(self, word: int) -> list[Sense]:
        own = self.rows_of(word)
        rows = zip(
            self.senses[own],
            self.seen[own].tolist(),
            self.translations[own],
            self.examples[own],
            strict=True,
        )
        return [
            Sense(name, seen, _cells(words), _cells(examples))
            for name, seen, words, examples in rows
        ]

    def find(self, reading: Reading) -> tuple[Ints, Ints]:
        """The tokens whose lemma it knows, and that lemma's number."""
        known = np.array([self.index.get(name, -1) for name in reading.lemmas.names], np.intp)
        tokens = np.flatnonzero(reading.content & (known[reading.lemmas.ids] >= 0))
        return tokens, known[reading.lemmas.ids[tokens]]

    def tag(self, reading: Reading, tokens: Ints, words: Ints) -> Tagged:
        sense, unit = np.zeros((2, len(tokens)), np.intp)
        confidence, order = np.zeros(len(tokens), np.float32), np.argsort(words, kind="stable")
        for batch in np.split(order, range(_BATCH, len(order), _BATCH)) if len(order) else ():
            contexts, _ = contexts_for(self.method, reading, tokens[batch])
            bounds = np.flatnonzero(np.diff(words[batch], prepend=-1, append=-1))
            for rows in map(slice, bounds[:-1], bounds[1:]):
                word = words[batch[rows.start]]
                own, units = self.rows_of(word), self.units[self.map_of(word)]
                if self.method == "paper":
                    found = som.try_key_sentences(
                        units, self.labels[own], self.symbols[own], contexts[rows]
                    )
                else:
                    found = som.read_map(
                        self.centres[word], units, self.labels[own], contexts[rows]
                    )
                shares, unit[batch[rows]] = found
                sense[batch[rows]], confidence[batch[rows]] = (
                    own.start + shares.argmax(1),
                    shares.max(1),
                )
        return Tagged(sense, confidence, unit)


def _cells(joined: str) -> list[str]:
    return joined.split("\t") if joined else []


def contexts_for(method: Method, reading: Reading, tokens: Ints) -> tuple[Floats, Ints]:
    return (three_words if method == "paper" else rich_contexts)(reading, tokens)


def origins_for(method: Method, reading: Reading) -> tuple[str, ...]:
    return reading.origins[:1] if method == "paper" else reading.origins


def make_examples(
    method: Method, reading: Reading, tokens: Ints, senses: Sequence[str]
) -> list[Example]:
    contexts, cues = contexts_for(method, reading, tokens)
    words, side = reading.trees.lemma if reading.trees else reading.side.words, reading.side
    cue_words = Labels((*words.names, ""), np.where(cues < 0, -1, words.ids[cues])).tolist()
    sentences = (side.text[sentence] for sentence in side.sentence_of[tokens].tolist())
    return list(map(Example, senses, contexts.astype(np.float16), cue_words, sentences))


@dataclass(frozen=True)
class Recipe:
    method: Method
    width: int
    symbol_scale: float
    seed: int


def memorise(
    examples: Mapping[str, Sequence[Example]],
    origins: tuple[str, ...],
    recipe: Recipe,
    translations: Mapping[str, Mapping[str, Sequence[str]]] | None = None,
    name_vectors: Callable[[Sequence[str]], Floats] | None = None,
) -> SenseMemory:
    """`examples` is by word, and `translations` by word and sense."""
    seen = [dict(Counter(row.sense for row in rows).most_common()) for rows in examples.values()]
    starts = starts_of([len(senses) for senses in seen])
    keys = [(word, sense) for word, senses in zip(examples, seen, strict=True) for sense in senses]
    number = {key: n for n, key in enumerate(keys)}
    groups = [
        (rows, np.array([number[word, row.sense] for row in rows]))
        for word, rows in examples.items()
    ]
    symbols = np.zeros((len(keys), 0), np.float32)
    if recipe.method == "paper" and groups:
        symbols = recipe.symbol_scale * word_codes(
            string_keys([repr(key) for key in keys]), SHORT_CODE
        )
        groups = [
            (
                [row for rows, _ in groups for row in rows],
                np.concatenate([own for _, own in groups]),
            )
        ]
    names = name_vectors([sense for _, sense in keys]) if name_vectors and keys else None
    maps, near = [], []
    for rows, senses in groups:
        contexts, own = (
            np.array([row.context for row in rows], np.float32),
            slice(senses.min(), senses.max() + 1),
        )
        if recipe.method == "paper":
            maps.append(som.train_shared_map(contexts, symbols, senses, recipe.width, recipe.seed))
        else:
            own_names = None if names is None else names[own]
            maps.append(
                som.train_map(contexts, senses - own.start, recipe.width, recipe.seed, own_names)
            )
        cues: list[Counter[str]] = [Counter() for _ in range(recipe.width**2)]
        for row, unit in zip(rows, maps[-1].winners.tolist(), strict=True):
            cues[unit][row.cue] += bool(row.cue)
        near += [
            ", ".join(word for word, count in cue.most_common(_SHOWN) if count) for cue in cues
        ]
    return SenseMemory(
        method=recipe.method,
        origins=origins,
        width=recipe.width,
        words=tuple(examples),
        sense_starts=starts,
        senses=tuple(sense for _, sense in keys),
        seen=np.array([count for senses in seen for count in senses.values()], np.int32),
        translations=tuple("\t".join((translations or {}).get(w, {}).get(s, ())) for w, s in keys),
        examples=tuple(_shown(examples[word], sense) for word, sense in keys),
        symbols=symbols,
        labels=np.concatenate([own.labels for own in maps] or [np.zeros((0, 0))]).astype(
            np.float32
        ),
        centres=np.array([own.centre for own in maps], np.float32),
        units=np.array([own.units for own in maps], np.float16),
        near=tuple(near),
    )


def _shown(rows: Sequence[Example], sense: str) -> str:
    """Some of the shorter sentences."""
    sentences = list(dict.fromkeys(row.sentence for row in rows if row.sense == sense))[:20]
    return "\t".join(" ".join(sentence.split()) for sentence in sorted(sentences, key=len)[:_SHOWN])
