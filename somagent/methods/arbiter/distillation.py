"""The Arbiter learns from the pairs that it escalated. A pupil network is fitted to decide them as
the Arbiter did with the expert's help, and then sits with the judges of all the other pairs."""

from collections.abc import Iterable
from dataclasses import replace

from somagent.corpus.columns import Flags
from somagent.corpus.evidence import Verdict
from somagent.methods.arbiter.hearing import Hearing
from somagent.methods.arbiter.weights import EXPERT, Bench
from somagent.methods.kernels.fitting import Cases, Regime, fit
from somagent.methods.kernels.network import Network

_HALF_TRUSTED = 20_000  # cells to learn from, at which the pupil has half its greatest say
_GREATEST_SAY = 0.7


def lessons(second: Hearing, final: Verdict, escalated: Flags) -> list[Cases]:
    """The `second` hearing of the escalated pairs as it would have been without the expert."""
    found = []
    for _, features, _ in second.without(EXPERT).cases():
        keep = escalated[features.cells.pair]
        rows = features.rows(0, len(escalated))[keep]
        found.append(Cases(features.names, rows, final.at(features.cells)[keep]))
    return found


def adapt(bench: Bench, taught: Iterable[Cases], seed: int) -> Bench:
    taught = list(taught)
    cells = sum(len(cases.labels) for cases in taught)
    if cells < _HALF_TRUSTED / 10:
        return bench
    pupil = fit(
        taught, Regime(members=2, steps=min(4000, cells // 5), decay=0.1, noise=0.2, seed=seed)
    )
    say = _GREATEST_SAY * cells / (cells + _HALF_TRUSTED)
    return Bench(
        tuple(
            replace(judge, network=_scaled(judge.network, 1 - say) + _scaled(pupil, say))
            if judge.hearing > 1 and judge.requires != EXPERT
            else judge
            for judge in bench.judges
        )
    )


def _scaled(network: Network, factor: float) -> Network:
    return replace(network, output=network.output * factor)
