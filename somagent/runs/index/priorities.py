"""Which pairs a person should look at first, and which are best corrected first."""

import numpy as np

from somagent.corpus.columns import Floats, Ints
from somagent.corpus.evidence import Verdict
from somagent.corpus.text import Bitext

_DOUBTFUL = 0.1  # A cell is in doubt if its decision is wrong with at least this probability.
_SURE_TOKENS = 4  # These are added to every pair, so that one doubt does not put a tiny pair first.


class Priorities:
    """Gathers the Arbiter's doubts, shard after shard."""

    def __init__(self) -> None:
        self._needs: list[Floats] = [np.zeros(0)]
        self._tokens: list[Ints] = [np.zeros(0, np.int32)]
        # These three describe the cells that are in doubt.
        self._pairs: list[Ints] = [np.zeros(0, np.int32)]
        self._word_pairs: list[Ints] = [np.zeros(0, np.int64)]
        self._risks: list[Floats] = [np.zeros(0, np.float32)]

    def add(self, text: Bitext, verdict: Verdict, source_words: Ints, target_words: Ints) -> None:
        """Add a shard, whose tokens have these ids among the words of the whole run."""
        risks = np.where(verdict.accepted, 1 - verdict.confidence, verdict.confidence)
        pairs, tokens = verdict.cells.pair, text.source.lengths + text.target.lengths
        self._needs.append(np.bincount(pairs, risks, len(text)) / (tokens + _SURE_TOKENS))
        self._tokens.append(tokens)
        doubtful = risks >= _DOUBTFUL
        source, target = (ends[doubtful] for ends in verdict.cells.tokens(text))
        self._pairs.append(pairs[doubtful] + text.first_pair)
        self._word_pairs.append(source_words[source].astype(np.int64) << 32 | target_words[target])
        self._risks.append(risks[doubtful])

    def need(self) -> Floats:
        """Return each pair's expected wrong decisions a token."""
        return np.concatenate(self._needs)

    def teaching(self) -> Floats:
        """Return for each pair the doubt about the same word pairs elsewhere, a token."""
        pairs, risks, tokens = map(np.concatenate, (self._pairs, self._risks, self._tokens))
        _, word_pairs = np.unique(np.concatenate(self._word_pairs), return_inverse=True)
        elsewhere = np.bincount(word_pairs, risks)[word_pairs] - risks
        taught: Floats = np.bincount(pairs, risks * np.log1p(elsewhere), len(tokens))
        return taught / (tokens + _SURE_TOKENS)
