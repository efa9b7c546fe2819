"""What the corrected pairs show about the same words elsewhere: with what they are linked, and
whether they are linked at all."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from somagent.corpus.columns import Floats, Ints, Keys, gather_runs, starts_of
from somagent.corpus.evidence import Evidence, Reasons, Traits
from somagent.corpus.links import Cells
from somagent.corpus.text import Bitext, Labels, Side
from somagent.methods.kernels.keys import combine, token_keys
from somagent.methods.kernels.tables import Table, Tally
from somagent.methods.people.corrected_pairs import Correction

_SMOOTHING = 1.0  # A share of few occurrences is pulled towards zero, as if there were one more.
_MOST_REPEATS = 12  # A word that a sentence repeats more often would give too many cells.
# Each kind of count of a word has its own keys.
_SEEN, _UNLINKED, _WITH_PREVIOUS, _WITH_NEXT = range(4)
_HABITS = {"unlinked": _UNLINKED, "with-previous": _WITH_PREVIOUS, "with-next": _WITH_NEXT}


@dataclass(frozen=True)
class Precedents:
    """Counts over the words of corrected pairs."""

    words: Table  # How often a word is seen, left unlinked, or shares a neighbour's partner.
    met: Table  # How often a source and a target word stand in the same pair.
    linked: Table  # How often they are surely linked there.

    @classmethod
    def count(cls, corrections: Mapping[int, Correction]) -> Precedents:
        """Count corrections, each under its number, and again under no number as their total."""
        words, met, linked = Tally(), Tally(), Tally()
        for number, correction in corrections.items():
            source = _word_keys(Labels.of(correction.source), 0)
            target = _word_keys(Labels.of(correction.target), 1)
            i, j = np.array(sorted(correction.sure), np.intp).reshape(-1, 2).T
            habits = [_habits(source, correction.sure, correction.possible)]
            habits.append(_habits(target, _turned(correction.sure), _turned(correction.possible)))
            for tally, keys in (
                (words, np.concatenate(habits)),
                (met, np.add.outer(np.unique(source), np.unique(target)).ravel()),
                (linked, np.unique(source[i] + target[j])),
            ):
                ones = np.ones(len(keys), np.float32)
                tally.add(keys, ones).add(combine(keys, number), ones)
        return cls(words.table(), met.table(), linked.table())

    def weigh(self, text: Bitext, numbers: Ints) -> Evidence:
        """Back the cells whose words a person has linked, and describe each word's habits.

        `numbers` has the number of each pair's own correction, or -1. That correction is not
        counted, so a corrected pair looks to the Arbiter as any other pair does.
        """
        source, target = _word_keys(text.source.words, 0), _word_keys(text.target.words, 1)
        src_tokens, tgt_tokens = _all_cells(
            text, self._known(text.source, source), self._known(text.target, target)
        )
        keys = source[src_tokens] + target[tgt_tokens]
        rows = np.flatnonzero(self.linked[keys])
        own_numbers = numbers[text.source.sentence_of[src_tokens[rows]]]
        linked = _in_other_pairs(self.linked, keys[rows], own_numbers)
        met = _in_other_pairs(self.met, keys[rows], own_numbers)
        keep = linked > 0
        cells, _ = Cells.between(text, src_tokens[rows[keep]], tgt_tokens[rows[keep]])
        traits = Traits.of(
            self._traits(source, numbers[text.source.sentence_of]),
            self._traits(target, numbers[text.target.sentence_of]),
        )
        reasons = Reasons.of(
            f"a person linked these words in {times:.0f} of {pairs:.0f} corrected pairs with both"
            for times, pairs in zip(linked[keep].tolist(), met[keep].tolist(), strict=True)
        )
        support = (linked / (met + _SMOOTHING))[keep]
        return Evidence.on(cells, {"support": support}, traits, advocates=True, reasons=reasons)

    def _known(self, side: Side, keys: Keys) -> Ints:
        """The tokens whose word is in some corrected pair."""
        tokens = np.flatnonzero(self.words[combine(keys, _SEEN)])
        in_sentence = combine(keys[tokens], side.sentence_of[tokens])
        _, word, repeats = np.unique(in_sentence, return_inverse=True, return_counts=True)
        return tokens[repeats[word] <= _MOST_REPEATS]

    def _traits(self, keys: Keys, numbers: Ints) -> dict[str, Floats]:
        seen = _in_other_pairs(self.words, combine(keys, _SEEN), numbers)
        counts = {"seen": seen} | {
            name: _in_other_pairs(self.words, combine(keys, habit), numbers)
            for name, habit in _HABITS.items()
        }
        return {name: count / (seen + _SMOOTHING) for name, count in counts.items()}


def _word_keys(words: Labels, side: int) -> Keys:
    return combine(token_keys(words.unspaced()), side)


def _turned(links: Collection[tuple[int, int]]) -> set[tuple[int, int]]:
    return {(j, i) for i, j in links}


def _habits(
    words: Keys, sure: Collection[tuple[int, int]], possible: Collection[tuple[int, int]]
) -> Keys:
    """A key for each thing that is true of each token. The links have these tokens first."""
    positions = {
        _SEEN: set(range(len(words))),
        _UNLINKED: set(range(len(words))) - {i for i, _ in possible},
        _WITH_PREVIOUS: {i for i, j in sure if (i - 1, j) in sure},
        _WITH_NEXT: {i for i, j in sure if (i + 1, j) in sure},
    }
    return np.concatenate([combine(words[sorted(at)], habit) for habit, at in positions.items()])


def _in_other_pairs(counts: Table, keys: Keys, numbers: Ints) -> Floats:
    """The total for each key, less what the correction with that number has added to it."""
    others: Floats = counts[keys] - counts[combine(keys, numbers)]
    return others


def _all_cells(text: Bitext, source: Ints, target: Ints) -> tuple[Ints, Ints]:
    """Each of these source tokens with each of these target tokens in its pair, in cell order."""
    target_counts = np.bincount(text.target.sentence_of[target], minlength=len(text))
    pair = text.source.sentence_of[source]
    return source.repeat(target_counts[pair]), target[gather_runs(starts_of(target_counts), pair)]
