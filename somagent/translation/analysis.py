"""Source text as the agents see it, and as it is rewritten for a decoder."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from somagent.corpus.aligned import Aligned, Runs, Sentences
from somagent.corpus.columns import Flags, Floats, Ints, Keys, gather_runs, owners_of, starts_of
from somagent.corpus.text import Labels
from somagent.corpus.trees import Trees
from somagent.methods.kernels.keys import combine, string_keys


@dataclass(frozen=True)
class Analysis:
    """Tokenised text, with its parse and its words' senses if they are known."""

    text: Sentences
    trees: Trees | None = None
    senses: Labels | None = None


@dataclass(frozen=True)
class Rewritten:
    """An analysed text after truecasing, and perhaps after reordering and compound splitting."""

    text: Sentences
    origin: Ints  # the token of the analysis that each token is, or is a part of
    analysis: Analysis

    @cached_property
    def keys(self) -> Keys:
        """The key of each token's word."""
        return string_keys(self.text.words.names)[self.text.words.ids]

    @cached_property
    def single_keys(self) -> Keys:
        """The key of each token as a phrase of one word, by which a phrase table knows it."""
        return combine(np.zeros_like(self.keys), self.keys)

    @cached_property
    def parts(self) -> Runs:
        """The tokens that each token of the analysis has become."""
        counts = np.bincount(self.origin, minlength=len(self.analysis.text.words.ids))
        return starts_of(counts), np.argsort(self.origin, kind="stable")

    @cached_property
    def is_part(self) -> Flags:
        """Whether each token is a part of a split compound."""
        is_part: Flags = np.diff(self.parts[0])[self.origin] > 1
        return is_part

    def groups(self, groups: Runs) -> Runs:
        """Turn groups of the analysis's tokens into groups of rewritten ones, each ascending."""
        (group_starts, members), (part_starts, parts) = groups, self.parts
        part_counts = np.diff(part_starts)[members]
        group_of = owners_of(group_starts).astype(np.int64).repeat(part_counts)
        by_group_and_token = np.sort(group_of << 32 | parts[gather_runs(part_starts, members)])
        return starts_of(part_counts)[group_starts], by_group_and_token & 0xFFFFFFFF

    def spans(self, groups: Runs) -> Ints:
        """Locate groups of the analysis's tokens in the rewritten text, as (sentence, begin, end).

        The sentence is -1 for a group that is not in one piece there.
        """
        starts, tokens = self.groups(groups)
        begins, ends = tokens[starts[:-1]], tokens[starts[1:] - 1] + 1
        sentences = self.text.sentence_of[begins]
        is_whole, first = ends - begins == np.diff(starts), self.text.starts[sentences]
        return np.stack([np.where(is_whole, sentences, -1), begins - first, ends - first], axis=1)

    def places(self, tokens: Ints) -> Ints:
        """Return the (sentence, begin, end) of single rewritten tokens."""
        sentences = self.text.sentence_of[tokens]
        begins = tokens - self.text.starts[sentences]
        return np.stack([sentences, begins, begins + 1], axis=1)


def linked_positions(corpus: Aligned) -> tuple[Floats, Floats]:
    """Return, for each source token, the sum of its links' target positions and their number."""
    (i, j), size = corpus.ends, len(corpus.source.words.ids)
    return np.bincount(i, j, size), np.bincount(i, minlength=size)  # type: ignore[return-value]
