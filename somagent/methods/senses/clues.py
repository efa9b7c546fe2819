"""What is known of a token's sense besides its context: the rules that Transfer has selected for
it, and its own links."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Flags, Floats, Ints
from somagent.corpus.text import Labels
from somagent.corpus.word_questions import Candidates, SelectedRules
from somagent.methods.senses.contexts import Reading
from somagent.methods.senses.linked import Linked
from somagent.methods.senses.sense_memory import SenseMemory

# A rule's counts are smoothed with so many occurrences of the senses in their usual shares.
_RULE_SMOOTHING = 2


class Guesses(NamedTuple):
    """The ambiguous tokens that one memory knows, with the probability of each of their senses."""

    tokens: Ints  # ascending
    words: Ints  # each token's number in the memory
    probabilities: Floats  # (tokens, senses), padded with zeros
    grounds: list[str]  # what has counted besides the map, in words
    withheld: Flags  # These tokens get no sense, because their links do not bear it out.


def candidates(memory: SenseMemory, reading: Reading) -> Candidates:
    """List the translations that the senses of each ambiguous token have."""
    tokens, words = memory.find(reading)
    options = [list(memory.sense_numbers[word]) for word in words.tolist()]
    counts = np.array([len(translations) for translations in options], np.intp)
    translations = Labels.of(translation for row in options for translation in row)
    return Candidates(tokens.repeat(counts).astype(np.int32), translations)


def apply_rules(
    guesses: Guesses, memory: SenseMemory, rules: SelectedRules, reading: Reading
) -> Guesses:
    """Multiply each sense's probability by how much likelier the token's arguments make it."""
    translations = rules.translation.tolist()
    counts, strongest = _by_sense(guesses, memory, rules.tokens, translations, rules.count)
    usual = memory.shares[guesses.words]
    ratio = np.divide(counts, _RULE_SMOOTHING * usual, out=np.zeros_like(counts), where=usual > 0)
    scores = guesses.probabilities * (1 + ratio)
    # A token without rules keeps its very bits, whether or not its shard had an answer.
    has_rule = counts.any(axis=1, keepdims=True)
    probabilities = scores / np.where(has_rule, scores.sum(axis=1, keepdims=True), 1)
    grounds = list(guesses.grounds)
    for row, rule in _strongest_for_best(probabilities, strongest):
        grounds[row] = f"with {reading.side.words[rules.argument[rule]]}, a rule selects it"
    return guesses._replace(probabilities=probabilities, grounds=grounds)


def follow_links(guesses: Guesses, memory: SenseMemory, links: Linked) -> Guesses:
    """A token has the sense of its translation if the link is right, and else that of its context.

    A linked token whose likeliest sense is not that of a translation is withheld. Senses from
    labelled examples have no translations, so links say nothing about them.
    """
    translations = links.other.lexemes.at(links.partners).tolist()
    linked, strongest = _by_sense(guesses, memory, links.tokens, translations, links.confidence)
    linked /= np.maximum(linked.sum(axis=1, keepdims=True), 1)
    probabilities = linked + (1 - linked.sum(axis=1, keepdims=True)) * guesses.probabilities

    translatable = np.array([bool(numbers) for numbers in memory.sense_numbers], np.bool_)
    withheld = np.isin(guesses.tokens, links.tokens) & translatable[guesses.words]
    grounds = list(guesses.grounds)
    for row, link in _strongest_for_best(probabilities, strongest):
        withheld[row] = False
        grounds[row] = f"linked to {links.other.side.words[links.partners[link]]}"
    for row in np.flatnonzero(withheld).tolist():
        grounds[row] = "its link is to no translation of its likeliest sense"
    return guesses._replace(probabilities=probabilities, grounds=grounds, withheld=withheld)


def _by_sense(
    guesses: Guesses, memory: SenseMemory, tokens: Ints, translations: Sequence[str], values: Floats
) -> tuple[Floats, Ints]:
    """Sort clues, each a token with a translation and a value, by the sense that they speak for.

    Return the sum of the values for each guessed token and sense, and the strongest clue, or -1.
    """
    sums = np.zeros_like(guesses.probabilities)
    strongest = np.full(sums.shape, -1)
    clues = np.flatnonzero(np.isin(tokens, guesses.tokens))
    clues = clues[np.argsort(values[clues], kind="stable")]  # The strongest is written last.
    rows = np.searchsorted(guesses.tokens, tokens[clues])
    for clue, row in zip(clues.tolist(), rows.tolist(), strict=True):
        sense = memory.sense_numbers[guesses.words[row]].get(translations[clue])
        if sense is not None:
            sums[row, sense] += values[clue]
            strongest[row, sense] = clue
    return sums, strongest


def _strongest_for_best(probabilities: Floats, strongest: Ints) -> list[tuple[int, int]]:
    """List the rows whose best sense has a clue, each with its strongest one."""
    clues = strongest[np.arange(len(strongest)), probabilities.argmax(axis=1)]
    return [(row, clue) for row, clue in enumerate(clues.tolist()) if clue >= 0]
