"""Distillation: a student network learns to decide the escalated pairs as the Arbiter did with the
expert's help, and is then mixed into the classifiers that decide all the other pairs."""

from collections.abc import Iterable
from dataclasses import replace

from somagent.corpus.columns import Flags
from somagent.corpus.evidence import Verdict
from somagent.methods.arbiter.hearing import Hearing
from somagent.methods.arbiter.weights import ENCODER, ArbiterWeights
from somagent.methods.kernels.fitting import Examples, Hyperparameters, fit
from somagent.methods.kernels.network import Network

_GREATEST_SHARE = 0.7  # The student's share of the log odds approaches this with more examples.
_HALF_TRUSTED = 6000  # With so many disputed cells to learn from, it has half that share.
_FEWEST_CELLS = _HALF_TRUSTED // 10
_MOST_STEPS = 4000


def examples(second: Hearing, final: Verdict, escalated: Flags) -> list[Examples]:
    """The `second` hearing of the escalated pairs without the expert, labelled by the decision."""
    found = []
    for _, features, _ in second.without(lambda opinion: opinion.is_escalated).groups():
        keep = escalated[features.cells.pair]
        labels = final.at(features.cells)
        found.append(Examples(features.names, features.rows()[keep], labels[keep]))
    return found


def distil(weights: ArbiterWeights, taught: Iterable[Examples], seed: int) -> ArbiterWeights:
    """The weights with a student mixed into each classifier that hears disputes with no expert."""
    taught = list(taught)
    cells = sum(len(part.labels) for part in taught)
    if cells < _FEWEST_CELLS:
        return weights
    steps = min(_MOST_STEPS, cells // 2)
    student = fit(taught, Hyperparameters(members=2, steps=steps, decay=0.1, noise=0.2, seed=seed))
    share = _GREATEST_SHARE * cells / (cells + _HALF_TRUSTED)
    classifiers = []
    for classifier in weights.classifiers:
        if classifier.hearing > 1 and classifier.requires != ENCODER:
            mixed = _scaled(classifier.network, 1 - share) + _scaled(student, share)
            classifier = replace(classifier, network=mixed)
        classifiers.append(classifier)
    return ArbiterWeights(tuple(classifiers))


def _scaled(network: Network, factor: float) -> Network:
    """The network whose log odds are so many times this one's."""
    return replace(network, output=network.output * factor)
