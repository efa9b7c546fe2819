"""Phrase counts over the sense-tagged source, which back off to those over the plain source."""

from dataclasses import dataclass

import numpy as np

from somagent.corpus.columns import Columns, Flags, Ints, Keys, starts_of
from somagent.methods.kernels.keys import combine, token_keys
from somagent.methods.kernels.tables import Table, Tally
from somagent.methods.phrases.phrase_pairs import span_keys
from somagent.translation.analysis import Rewritten
from somagent.translation.options import BEGIN, END, SENTENCE, Options

_LONGEST = 3  # words; a longer phrase shows the sense by itself
_BACK_OFF = 5.0  # occurrences that the plain phrase's probability counts for


@dataclass(frozen=True, eq=False)
class SenseCounts(Columns):
    counts: Table  # by tagged source, and by that with a target

    @classmethod
    def learn(cls, source: Rewritten, spans: Ints, targets: Keys) -> "SenseCounts":
        """`spans` are the phrase pairs' in the source, which may have excerpts after it."""
        own = spans[:, 2] <= len(source.origin)
        tagged, keys = _tagged(source, spans[own, 1], spans[own, 2])
        ones = np.ones(len(keys))
        return cls(Tally().add(keys, ones).add(combine(keys, targets[own][tagged]), ones).table())

    def weigh(self, offer: Options, source: Rewritten) -> None:
        """Sets `sense`: how much likelier they make each rule. The offer has a group a match."""
        first = source.text.starts[offer.matches[:, SENTENCE]]
        tagged, keys = _tagged(
            source, first + offer.matches[:, BEGIN], first + offer.matches[:, END]
        )
        rules = np.flatnonzero(tagged[offer.group_of])
        keys, starts = keys.repeat(np.diff(offer.group_starts)[tagged]), offer.word_starts
        targets = span_keys(offer.words.astype(np.uint64), starts[rules], starts[rules + 1])
        plain = np.exp(offer.feature("direct")[rules])
        seen = self.counts[combine(keys, targets)] + _BACK_OFF * plain
        offer.feature("sense")[rules] = np.log(seen / (self.counts[keys] + _BACK_OFF) / plain)


def _tagged(source: Rewritten, begins: Ints, ends: Ints) -> tuple[Flags, Keys]:
    """Which spans have a sense in them, and the keys of those."""
    assert source.analysis.senses is not None
    senses = source.analysis.senses.at(source.origin)
    before = starts_of(senses.filled.astype(np.int32))
    tagged = (before[ends] > before[begins]) & (ends - begins <= _LONGEST)
    return tagged, span_keys(combine(source.keys, token_keys(senses)), begins[tagged], ends[tagged])
