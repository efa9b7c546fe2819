"""Phrase counts over the sense-tagged source, which back off to those over the plain source."""

from dataclasses import dataclass

import numpy as np

from somagent.corpus.columns import Columns, Flags, Ints, Keys, starts_of
from somagent.methods.kernels.keys import combine, token_keys
from somagent.methods.kernels.tables import Table, Tally
from somagent.methods.phrases.phrase_pairs import SRC_BEGIN, SRC_END, span_keys
from somagent.translation.analysis import Rewritten
from somagent.translation.options import Options

_LONGEST_PHRASE = 3  # in words; a longer phrase shows the sense by itself
_BACK_OFF = 5.0  # the number of occurrences that the plain phrase's probability counts for


@dataclass(frozen=True, eq=False)
class SenseCounts(Columns):
    """How often each sense-tagged source phrase occurred, in all and with each target phrase."""

    counts: Table

    @classmethod
    def learn(cls, source: Rewritten, spans: Ints, target_keys: Keys) -> SenseCounts:
        """Count the phrase pairs at `spans`, except those in excerpts that follow the source."""
        in_source = spans[:, SRC_END] <= len(source.origin)
        begins, ends = spans[in_source, SRC_BEGIN], spans[in_source, SRC_END]
        is_tagged, keys = _tagged(source, begins, ends)
        pair_keys, ones = combine(keys, target_keys[in_source][is_tagged]), np.ones(len(keys))
        return cls(Tally().add(keys, ones).add(pair_keys, ones).table())

    def weigh(self, options: Options, source: Rewritten) -> None:
        """Set the feature `sense`: the log of how much likelier the senses make each rule.

        Each match of the options must have a group to itself.
        """
        is_tagged, keys = _tagged(source, *options.token_spans(source.text.starts))
        rules, starts = np.flatnonzero(is_tagged[options.group_of]), options.word_starts
        source_keys = keys.repeat(np.diff(options.group_starts)[is_tagged])
        target_keys = span_keys(options.words.astype(np.uint64), starts[rules], starts[rules + 1])
        plain = np.exp(options.feature("direct")[rules])
        together = self.counts[combine(source_keys, target_keys)] + _BACK_OFF * plain
        given_senses = together / (self.counts[source_keys] + _BACK_OFF)
        options.feature("sense")[rules] = np.log(given_senses / plain)


def _tagged(source: Rewritten, begins: Ints, ends: Ints) -> tuple[Flags, Keys]:
    """Tell which spans are short and have a sense in them, and return the keys of those."""
    assert source.analysis.senses is not None
    senses = source.analysis.senses.at(source.origin)
    senses_before = starts_of(senses.filled.astype(np.int32))
    is_tagged = (senses_before[ends] > senses_before[begins]) & (ends - begins <= _LONGEST_PHRASE)
    tagged_words = combine(source.keys, token_keys(senses))
    return is_tagged, span_keys(tagged_words, begins[is_tagged], ends[is_tagged])
