"""Giving the ambiguous tokens of a shard their senses."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Ints
from somagent.corpus.findings import Senses, Vectors
from somagent.corpus.text import Labels
from somagent.corpus.word_questions import SelectedRules
from somagent.errors import ConfigError
from somagent.methods.senses import clues
from somagent.methods.senses.contexts import Reading
from somagent.methods.senses.linked import Linked
from somagent.methods.senses.sense_memory import SenseMemory


class _TokenSense(NamedTuple):
    token: int
    sense: str
    confidence: float
    unit_row: int
    unit_column: int
    typical_words: str  # of the unit's contexts
    grounds: str
    withheld: bool


class Clues(NamedTuple):
    """What may count besides the map."""

    rules: SelectedRules | None = None
    links: Linked | None = None


def tag_senses(
    memories: Sequence[SenseMemory],
    reading: Reading,
    least_confidence: float,
    known: Clues,
    among: Ints | None = None,
) -> Senses:
    """Tag the tokens whose lexeme a memory knows, or only those of them `among` the given ones.

    A token below `least_confidence` is described like the others, but its label stays empty.
    """
    tagged = sorted(row for memory in memories for row in _tag(memory, reading, known, among))
    labels = [""] * reading.side.size
    for row in tagged:
        if row.confidence >= least_confidence and not row.withheld:
            labels[row.token] = row.sense
    return Senses(
        labels=Labels.of(labels),
        tokens=np.array([row.token for row in tagged], np.int32),
        confidence=np.array([row.confidence for row in tagged], np.float32),
        unit=np.array([(row.unit_row, row.unit_column) for row in tagged], np.int16).reshape(-1, 2),
        near=Labels.of(row.typical_words for row in tagged),
        grounds=Labels.of(row.grounds for row in tagged),
    )


def _tag(
    memory: SenseMemory, reading: Reading, known: Clues, among: Ints | None
) -> Iterator[_TokenSense]:
    reading = usable(memory, reading)
    tokens, words = memory.find(reading)
    if among is not None:
        wanted = np.isin(tokens, among)
        tokens, words = tokens[wanted], words[wanted]
    probabilities, units = memory.read(reading, tokens, words)
    none_withheld = np.zeros(len(tokens), np.bool_)
    guesses = clues.Guesses(tokens, words, probabilities, [""] * len(tokens), none_withheld)
    if known.rules:
        guesses = clues.apply_rules(guesses, memory, known.rules, reading)
    if known.links:
        guesses = clues.follow_links(guesses, memory, known.links)
    senses = memory.sense_starts[words] + guesses.probabilities.argmax(axis=1)
    unit_rows, unit_columns = np.divmod(units, memory.width)
    return map(
        _TokenSense,
        tokens.tolist(),
        Labels(memory.senses, senses).tolist(),
        guesses.probabilities.max(axis=1).tolist(),
        unit_rows.tolist(),
        unit_columns.tolist(),
        Labels(memory.near, memory.map_of(words) * memory.width**2 + units).tolist(),
        guesses.grounds,
        guesses.withheld.tolist(),
        strict=True,
    )


def can_tag(memory: SenseMemory, reading: Reading) -> bool:
    """Whether the reading has all that the memory's contexts were made from."""
    return not memory.words or set(memory.origins) <= set(reading.origins)


def usable(memory: SenseMemory, reading: Reading) -> Reading:
    """Strip the reading to what the memory's contexts were made from, or fail if it lacks any."""

    def if_learned_from(vectors: Vectors | None) -> Vectors | None:
        return vectors if vectors and vectors.origin in memory.origins else None

    stripped = replace(
        reading,
        trees=reading.trees if "trees" in memory.origins else None,
        word_vectors=if_learned_from(reading.word_vectors),
        token_vectors=if_learned_from(reading.token_vectors),
    )
    if memory.words and stripped.origins != memory.origins:
        raise ConfigError(
            f"The senses were learned from {' + '.join(memory.origins)}, but this text has "
            f"{' + '.join(reading.origins)}. Use the same kind of input, society and pipeline."
        )
    # If nothing was stripped, the original is better, because it has cached its lemmas.
    return reading if stripped.origins == reading.origins else stripped
