"""Catena pairs as a small corpus of their own (Sanguinetti 2015)."""

import numpy as np

from somagent.corpus.aligned import Aligned, Pairs, Runs
from somagent.corpus.columns import Ints, gather_runs, starts_of
from somagent.methods.kernels.keys import combine
from somagent.methods.phrases import phrase_scores
from somagent.translation.analysis import Rewritten


def distinct(corpus: Aligned, source: Rewritten, catenae: Pairs) -> tuple[Runs, Runs]:
    """Return the tokens of each distinct catena pair that has a link and more than two words."""
    source_groups, target_groups = source.groups(catenae.source), catenae.target
    excerpts = corpus.excerpts(source_groups, target_groups)
    keys = combine(*phrase_scores.phrase_keys(excerpts, excerpts.whole_spans()))
    _, firsts = phrase_scores.number(keys)
    word_counts = np.diff(source_groups[0]) + np.diff(target_groups[0])
    is_useful = (word_counts > 2) & (np.diff(excerpts.links.starts) > 0)
    chosen = firsts[is_useful[firsts]]
    return _select(source_groups, chosen), _select(target_groups, chosen)


def _select(groups: Runs, chosen: Ints) -> Runs:
    starts, tokens = groups
    return starts_of(np.diff(starts)[chosen]), tokens[gather_runs(starts, chosen)]
