"""Alignment error rate and its kin (Och and Ney 2003), with a bootstrap interval."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from somagent.corpus.columns import Array
from somagent.corpus.formats.gold import GoldPair
from somagent.corpus.links import Link

_RESAMPLES = 1000


@dataclass(frozen=True)
class Estimate:
    """A percentage with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Scores:
    aer: Estimate
    precision: Estimate
    recall: Estimate
    f1: Estimate
    pairs: int


def score(gold: Sequence[GoldPair], links: Iterable[Iterable[Link]], seed: int = 0) -> Scores:
    counts = np.array(
        [
            (len(found), len(pair.sure), len(found & pair.sure), len(found & pair.possible))
            for pair, found in zip(gold, map(set, links), strict=True)
        ]
    )
    random = np.random.default_rng(seed)
    draws = (random.integers(len(counts), size=len(counts)) for _ in range(_RESAMPLES))
    resampled = _rates(np.array([np.bincount(d, minlength=len(counts)) @ counts for d in draws]).T)
    aer, precision, recall, f1 = (
        Estimate(float(value), *np.percentile(samples, [2.5, 97.5]).tolist())
        for value, samples in zip(_rates(counts.sum(axis=0)), resampled, strict=True)
    )
    return Scores(aer, precision, recall, f1, len(gold))


def _rates(counts: Array) -> list[Array]:
    found, sure, sure_hits, possible_hits = counts
    precision, recall = possible_hits / np.maximum(found, 1), sure_hits / np.maximum(sure, 1)
    f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
    aer = (found + sure - sure_hits - possible_hits) / np.maximum(found + sure, 1)
    return [100 * rate for rate in (aer, precision, recall, f1)]
