"""Catena pairs as a small corpus of their own (Sanguinetti 2015)."""

import numpy as np

from somagent.corpus.aligned import Aligned, Pairs, Runs
from somagent.corpus.columns import Ints, gather_runs, starts_of
from somagent.methods.kernels.keys import combine
from somagent.methods.phrases import phrase_scores
from somagent.translation.analysis import Rewritten


def distinct(corpus: Aligned, source: Rewritten, catenae: Pairs) -> tuple[Runs, Runs]:
    """Each distinct pair of more than two tokens in all, once."""
    own, other = source.groups(catenae.source), catenae.target
    every = corpus.excerpts(own, other)
    spans = every.whole_spans()
    _, first = phrase_scores.number(combine(*phrase_scores.phrase_keys(every, spans)))
    first = first[
        (np.diff(own[0]) + np.diff(other[0]) > 2)[first] & (np.diff(every.links.starts) > 0)[first]
    ]
    return _some(own, first), _some(other, first)


def _some(runs: Runs, chosen: Ints) -> Runs:
    return starts_of(np.diff(runs[0])[chosen]), runs[1][gather_runs(runs[0], chosen)]
