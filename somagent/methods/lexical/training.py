"""The passes of EM: on a whole corpus, or on more text for a model whose corpus is gone."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

import numpy as np

from somagent.methods.kernels.split_tally import Addends, Summing
from somagent.methods.kernels.tables import Table, Tally
from somagent.methods.lexical import lexical_model
from somagent.methods.lexical.lexical_model import Counts, LexicalModel, Sample, joined, re_estimate

_FIRST_DISCOUNT, _IBM1_DISCOUNT, _HMM_DISCOUNT = 0.06, 0.3, 0.6
_SMALL_CORPUS = 40_000  # Above this many tokens, the first discount grows with the corpus.
_FIRST_SAMPLE = 4000  # The first pass counts nearly every cell, so it reads only this many pairs.
# A corpus of more tokens than this, both sides together, is read fewer times; see `_plan`.
LARGE_CORPUS, IBM1_SAMPLE = 5_000_000, 100_000
_JUMP_TOKENS = 2000  # A saved model's jumps weigh as much as those of so many new tokens, at most.


class Samples(Protocol):
    def __call__(
        self,
        count: Callable[[Sample], Counts],
        estimate: Summing[Counts, LexicalModel],
        most: int | None,
        earlier: Sequence[Counts],
    ) -> Sequence[LexicalModel]:
        """Count in all shards, or in enough for `most` pairs, as `Corpus.reduce` does."""


@dataclass(frozen=True)
class _Pass:
    """One E-step and M-step."""

    ibm1: bool
    discount: float
    most_pairs: int | None
    keep_faint: bool
    jumps_only: bool = False  # The model keeps all else that it had.


@dataclass(frozen=True)
class _OldText:
    """A saved model, whose counts stand in for its corpus in every pass."""

    model: LexicalModel
    counts: Counts

    def counts_for(self, current: LexicalModel, *, ibm1: bool) -> Counts:
        """The old links cannot be estimated again, and more text would have changed some. So the
        larger the share of new text, the more the HMM's sharp counts give way to IBM 1's vague
        ones, which keep every likely translation open."""
        if not (vague := self.model.ibm1_pairs):
            return self.counts
        if ibm1:
            return self.counts._replace(pairs=Addends.of(vague.keys, vague.values))
        share, sharp = self._share_of_new_text(current), self.counts.pairs
        values = np.append(vague.values * share, sharp.values * (1 - share))
        return self.counts._replace(pairs=Addends.of(np.append(vague.keys, sharp.keys), values))

    def blended(self, current: LexicalModel) -> LexicalModel:
        """A model whose jumps and tags, which were counted in the new text alone, are averaged with
        the saved ones."""
        old, new_tokens = self.model, current.tokens - self.model.tokens
        for_jumps = new_tokens / max(new_tokens + min(old.tokens, _JUMP_TOKENS), 1)
        for_tags = self._share_of_new_text(current)
        jumps = old.jumps + for_jumps * (current.jumps - old.jumps)
        tags = old.tags + for_tags * (current.tags - old.tags)
        return replace(current, jumps=jumps.astype(np.float32), tags=tags.astype(np.float32))

    def _share_of_new_text(self, current: LexicalModel) -> float:
        return (current.tokens - self.model.tokens) / max(current.tokens, 1)


def train(
    samples: Samples,
    ibm1_passes: int,
    hmm_passes: int,
    step: Callable[[Callable[[], LexicalModel]], LexicalModel] = operator.call,
    earlier: LexicalModel | None = None,
    tokens: int = 0,
) -> LexicalModel:
    """Run EM, first as IBM 1 and then as an HMM, and add to an `earlier` model if there is one.

    Each pass is handed to `step`, which may run it or return its result from a checkpoint.
    `tokens` is the size of the corpus.
    """
    old = _OldText(earlier, last_counts(earlier, hmm_passes)) if earlier else None
    model = lexical_model.blank_model()
    old_counts = [old.counts_for(model, ibm1=True)] if old else []
    estimate = partial(re_estimate, model, discount=0)
    model = joined(samples(lexical_model.count_units, estimate, _FIRST_SAMPLE, old_counts))
    ibm1_pairs = Tally().table()
    for plan in _plan(ibm1_passes, hmm_passes, model.tokens, is_large=tokens > LARGE_CORPUS):
        model = step(partial(_run_pass, samples, old, replace(model, faint=None), plan))
        if plan.ibm1 and plan.keep_faint:
            ibm1_pairs = lexical_model.undiscounted_pairs(model, plan.discount)
    return replace(model, ibm1_pairs=_no_larger_than_needed(ibm1_pairs, model))


def _plan(ibm1_passes: int, hmm_passes: int, first_tokens: float, *, is_large: bool) -> list[_Pass]:
    """List the passes. `first_tokens` is the size of a side of the sample that the first reads.

    In a large corpus, IBM 1 reads a larger sample before it reads all, since a better model counts
    far fewer cells. And the HMM's first pass only finds the jumps, for which a sample is enough.
    """
    ibm1 = [_Pass(True, _IBM1_DISCOUNT, None, n == ibm1_passes - 1) for n in range(ibm1_passes)]
    hmm = [_Pass(False, _HMM_DISCOUNT, None, n == hmm_passes - 1) for n in range(hmm_passes)]
    # Single co-occurrences help a small corpus, and only slow a large one.
    discount = min(_FIRST_DISCOUNT * max(1, first_tokens / _SMALL_CORPUS), _IBM1_DISCOUNT)
    ibm1[0] = replace(ibm1[0], discount=discount, most_pairs=_FIRST_SAMPLE)
    if is_large and ibm1_passes > 1 and hmm_passes > 1:
        ibm1.insert(1, _Pass(True, _IBM1_DISCOUNT, IBM1_SAMPLE, False))
        hmm[0] = replace(hmm[0], most_pairs=_FIRST_SAMPLE, jumps_only=True)
    return ibm1 + hmm


def last_counts(model: LexicalModel, hmm_passes: int) -> Counts:
    """The counts of the last pass of a model that `train` made."""
    if not hmm_passes and (pairs := model.ibm1_pairs):
        return lexical_model.counts_behind(model, 0)._replace(
            pairs=Addends.of(pairs.keys, pairs.values)
        )
    return lexical_model.counts_behind(model, _HMM_DISCOUNT if hmm_passes else _IBM1_DISCOUNT)


def _run_pass(
    samples: Samples, old: _OldText | None, model: LexicalModel, plan: _Pass
) -> LexicalModel:
    expect = partial(lexical_model.expect, model, plan.ibm1)
    estimate = partial(re_estimate, model, discount=plan.discount, keep_faint=plan.keep_faint)
    old_counts = [old.counts_for(model, ibm1=plan.ibm1)] if old else []
    learned = joined(samples(expect, estimate, plan.most_pairs, old_counts))
    learned = old.blended(learned) if old else learned
    return replace(model, jumps=learned.jumps) if plan.jumps_only else learned


def _no_larger_than_needed(ibm1_pairs: Table, model: LexicalModel) -> Table:
    return lexical_model.strongest(ibm1_pairs, len(model.pairs.keys) + lexical_model.MOST_FAINT)
