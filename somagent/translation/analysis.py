"""Source text as the agents see it, and as it is rewritten for a decoder."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from somagent.corpus.aligned import Runs, Sentences
from somagent.corpus.columns import Flags, Ints, Keys, gather_runs, owners_of, starts_of
from somagent.corpus.text import Labels
from somagent.corpus.trees import Trees
from somagent.methods.kernels.keys import combine, string_keys


@dataclass(frozen=True)
class Analysis:
    text: Sentences
    trees: Trees | None = None
    senses: Labels | None = None


@dataclass(frozen=True)
class Rewritten:
    """Truecased, and perhaps reordered and with its compounds split."""

    text: Sentences
    origin: Ints  # the token of the analysis that each token is, or is a part of
    analysis: Analysis

    @cached_property
    def keys(self) -> Keys:
        return string_keys(self.text.words.names)[self.text.words.ids]

    @cached_property
    def single_keys(self) -> Keys:
        """Of each token as a phrase."""
        return combine(np.zeros_like(self.keys), self.keys)

    @cached_property
    def parts(self) -> Runs:
        """The tokens that each token of the analysis has become."""
        counts = np.bincount(self.origin, minlength=len(self.analysis.text.words.ids))
        return starts_of(counts), np.argsort(self.origin, kind="stable")

    @cached_property
    def is_part(self) -> Flags:
        is_part: Flags = np.diff(self.parts[0])[self.origin] > 1
        return is_part

    def groups(self, groups: Runs) -> Runs:
        """Groups of the analysis's tokens, as ascending groups of these."""
        (starts, tokens), counts = self.parts, np.diff(self.parts[0])[groups[1]]
        owners = owners_of(groups[0]).astype(np.int64).repeat(counts)
        found = np.sort(owners << 32 | tokens[gather_runs(starts, groups[1])])
        return starts_of(counts)[groups[0]], found & 0xFFFFFFFF

    def spans(self, groups: Runs) -> Ints:
        """(sentence, begin, end) of each group; the sentence is -1 if it is not in one piece."""
        starts, tokens = self.groups(groups)
        begins, ends = tokens[starts[:-1]], tokens[starts[1:] - 1] + 1
        sentence = self.text.sentence_of[begins]
        whole, first = ends - begins == np.diff(starts), self.text.starts[sentence]
        return np.stack([np.where(whole, sentence, -1), begins - first, ends - first], axis=1)

    def places(self, tokens: Ints) -> Ints:
        """(sentence, begin, end) of single tokens."""
        sentence = self.text.sentence_of[tokens]
        begins = tokens - self.text.starts[sentence]
        return np.stack([sentence, begins, begins + 1], axis=1)
