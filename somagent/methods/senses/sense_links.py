"""Senses and links: what the links teach about senses, and what senses say about a link."""

from collections import Counter
from functools import cache
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Ints
from somagent.corpus.evidence import DECISIVE, Evidence, Reasons, Verdict
from somagent.corpus.findings import Senses
from somagent.corpus.links import Cells
from somagent.corpus.text import Bitext
from somagent.methods.senses.contexts import Reading
from somagent.methods.senses.inventory import Inventory
from somagent.methods.senses.sense_memory import (
    Example,
    Recipe,
    SenseMemory,
    make_examples,
    origins_for,
)

_CHOSEN = 0.3  # Above this confidence, the draft counts as having chosen a link.


def translated(
    text: Bitext, readings: tuple[Reading, Reading], verdict: Verdict
) -> tuple[Ints, list[tuple[str, str]]]:
    """Return the source content words that are linked to one content word, and both lemmas.

    Where a word is linked to several, as a compound is, none of them is its translation.
    """
    source, target = verdict.links.tokens(text)
    both_content = readings[0].headwords[source] & readings[1].headwords[target]
    source, target = source[both_content], target[both_content]
    only_link = np.bincount(source)[source] == 1
    source, target = source[only_link], target[only_link]
    lemmas, translations = readings[0].lexemes.at(source), readings[1].lexemes.at(target)
    return source, list(zip(lemmas.tolist(), translations.tolist(), strict=True))


class Sample(NamedTuple):
    """The training examples of one shard."""

    origins: tuple[str, ...]  # what their contexts were made from
    examples: list[tuple[str, Example]]  # each with its lemma


class ExampleSampler:
    """Takes training examples from links: a token's translation shows which sense it has.

    Of a frequent lemma it takes about `most_examples`, at random from all over the corpus.
    """

    def __init__(
        self,
        inventory: Inventory,
        link_counts: Counter[tuple[str, str]],
        most_examples: int,
        recipe: Recipe,
    ) -> None:
        self._most_examples, self._recipe = most_examples, recipe
        self._sense_of = {
            (lemma, translation): sense
            for lemma, senses in inventory.items()
            for sense, translations in senses.items()
            for translation in translations
        }
        self._available: Counter[str] = Counter()  # examples in the corpus, by lemma
        for lemma, translation in self._sense_of:
            self._available[lemma] += link_counts[lemma, translation]

    def sample(self, text: Bitext, readings: tuple[Reading, Reading], verdict: Verdict) -> Sample:
        """Return one shard's share of the examples."""
        tokens, lemma_pairs = translated(text, readings, verdict)
        draws = np.random.default_rng([self._recipe.seed, text.first_pair]).random(len(tokens))
        rows = [
            row
            for row, (pair, draw) in enumerate(zip(lemma_pairs, draws.tolist(), strict=True))
            if pair in self._sense_of and draw * self._available[pair[0]] < self._most_examples
        ]
        lemmas = [lemma_pairs[row][0] for row in rows]
        senses = [self._sense_of[lemma_pairs[row]] for row in rows]
        method, source = self._recipe.method, readings[0]
        examples = make_examples(method, source, tokens[rows], senses)
        return Sample(origins_for(method, source), list(zip(lemmas, examples, strict=True)))


def weigh(
    text: Bitext,
    readings: tuple[Reading, Reading],
    senses: Senses,
    memory: SenseMemory,
    draft: Verdict,
) -> Evidence:
    """Back a link whose target translates the sense that the map has found, and oppose one whose
    target belongs to another sense of the word.

    The answer is decisive where the target sentence has exactly one translation of the right sense,
    and the draft has chosen one of another.
    """
    lexemes, translations = readings[0].lexemes, readings[1].lexemes

    def sense_with(word: str, translation: str) -> str | None:
        number = memory.index.get(word)
        sense = None if number is None else memory.sense_numbers[number].get(translation)
        return None if number is None or sense is None else memory.name_of(number, sense)

    @cache
    def sole_translation(pair: int, word: str, sense: str) -> int | None:
        tokens = text.target.tokens(pair)
        fitting = [token for token in tokens if sense_with(word, translations[token]) == sense]
        return fitting[0] if len(fitting) == 1 else None

    # Only the draft's cells are gone through, since all cells of a long pair would fill the memory.
    source, target = draft.cells.tokens(text)
    rows = np.flatnonzero(senses.labels.filled[source] & (draft.confidence > 0))
    agreement: dict[tuple[int, int], bool] = {}  # by source and target token
    contested = []  # the source tokens on which the answer is decisive
    for row, token, partner in zip(rows, source[rows].tolist(), target[rows].tolist(), strict=True):
        word, sense = lexemes[token], senses.labels[token]
        if (translated_sense := sense_with(word, translations[partner])) is None:
            continue
        agreement[token, partner] = translated_sense == sense
        if translated_sense != sense and draft.confidence[row] > _CHOSEN:
            better = sole_translation(int(text.source.sentence_of[token]), word, sense)
            if better is not None:
                agreement[token, better] = True
                contested.append(token)

    ends = sorted(agreement)  # This is the order of cells.
    source, target = np.array(ends, np.intp).reshape(-1, 2).T
    cells, _ = Cells.between(text, source, target)
    agrees, decisive = np.array([agreement[cell] for cell in ends]), np.isin(source, contested)
    sense_rows = np.searchsorted(senses.tokens, source)
    confidence = senses.confidence[sense_rows]
    support = np.where(agrees, confidence, 1 - confidence)
    extra_weight = np.where(decisive, (2 * confidence - 1) ** 2, 0)  # It is 0 at even odds.
    channels = {"support": support, "against": 1 - support, DECISIVE: extra_weight}
    reasons = Reasons.of(_reason(senses, row) for row in sense_rows)
    return Evidence.on(cells, channels, reasons=reasons)


def _reason(senses: Senses, row: int) -> str:
    return f"the sense is {senses.labels[senses.tokens[row]]}: {senses.reason(row)}"
