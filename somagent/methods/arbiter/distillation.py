"""Distillation: a student network learns to decide the escalated pairs as the Arbiter did with the
encoder's help, and is then mixed into the classifiers that decide all the other pairs."""

from collections.abc import Iterable
from dataclasses import replace

from somagent.corpus.columns import Flags
from somagent.corpus.evidence import Verdict
from somagent.methods.arbiter.hearing import Hearing
from somagent.methods.arbiter.weights import ENCODER, ArbiterWeights
from somagent.methods.kernels.fitting import Examples, Hyperparameters, fit
from somagent.methods.kernels.network import Network

_HALF_TRUSTED = 20_000  # cells to learn from, at which the student has half its greatest say
_GREATEST_SAY = 0.7


def examples(second: Hearing, final: Verdict, escalated: Flags) -> list[Examples]:
    """The `second` hearing of the escalated pairs as it would have been without the expert."""
    found = []
    for _, features, _ in second.without(ENCODER).examples():
        keep = escalated[features.cells.pair]
        rows = features.rows(0, len(escalated))[keep]
        found.append(Examples(features.names, rows, final.at(features.cells)[keep]))
    return found


def adapt(weights: ArbiterWeights, taught: Iterable[Examples], seed: int) -> ArbiterWeights:
    taught = list(taught)
    cells = sum(len(examples.labels) for examples in taught)
    if cells < _HALF_TRUSTED / 10:
        return weights
    student = fit(
        taught,
        Hyperparameters(members=2, steps=min(4000, cells // 5), decay=0.1, noise=0.2, seed=seed),
    )
    say = _GREATEST_SAY * cells / (cells + _HALF_TRUSTED)
    return ArbiterWeights(
        tuple(
            replace(
                classifier, network=_scaled(classifier.network, 1 - say) + _scaled(student, say)
            )
            if classifier.hearing > 1 and classifier.requires != ENCODER
            else classifier
            for classifier in weights.classifiers
        )
    )


def _scaled(network: Network, factor: float) -> Network:
    return replace(network, output=network.output * factor)
