"""Adaptation: the classifiers learn from the cells that were pinned, for all the other cells.

A small network is fitted to a classifier's mistakes, and its log odds are added to that one's.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from somagent.corpus.evidence import Disputes, Verdict
from somagent.corpus.text import Labels
from somagent.methods.arbiter.decision import DecisionRule
from somagent.methods.arbiter.hearing import Hearing
from somagent.methods.arbiter.pinning import PostedPins, pinned_cells
from somagent.methods.arbiter.weights import ArbiterWeights, kind_of
from somagent.methods.kernels.fitting import Examples, Hyperparameters, fit

HEARINGS = (1, 2)  # Later hearings have too few cells to learn from.
# The constants below were chosen on open gold, with 5 and with 100 pinned pairs.
_FIRST_STEPS, _STEPS_A_CELL, _MOST_STEPS = 200, 0.04, 2000
_NOISE = 0.5
_HALF_TRUSTED = 300  # With so many pinned cells, what is learned from them counts half.
_OBJECTIONABLE = 0.3  # Some agent is likely to object where a draft's confidence moves so far.


class Lesson(NamedTuple):
    """The pinned cells of one hearing in one shard."""

    classifier: int  # The place among the weights of the classifier that decided them.
    examples: Examples


def lessons(
    rule: DecisionRule, hearings: Sequence[Hearing], pins: Sequence[PostedPins]
) -> Iterator[Lesson]:
    """What the last of these hearings has to teach.

    The earlier ones are held again under the `rule`, whose classifiers for them have been adapted
    already, so that the last is shown with the draft that it will meet.
    """
    assert rule.weights is not None
    hearing = hearings[0]
    for later in hearings[1:]:
        hearing = _with_draft(later, rule.decide(hearing))
    # An agent that the classifiers do not know must keep its vote, so they learn nothing about it.
    voters = {kind_of(o.source) for o in hearing.opinions if rule.ballot(o)[1] > 0}
    voters -= rule.weights.kinds_known
    for _, features, sources in hearing.groups():
        classifier = rule.weights.classifier_for(hearing.number, sources)
        is_pinned, is_link = pinned_cells(pins, features.cells)
        if classifier and is_pinned.any():
            columns = [n for n, name in enumerate(features.names) if kind_of(name) not in voters]
            names = tuple(features.names[column] for column in columns)
            rows = features.rows()[is_pinned][:, columns]
            examples = Examples(names, rows, is_link[is_pinned].astype(np.float32))
            yield Lesson(rule.weights.classifiers.index(classifier), examples)


def _with_draft(hearing: Hearing, draft: Verdict) -> Hearing:
    """A recorded hearing after another draft, whose large changes are disputed too."""
    assert hearing.draft is not None and hearing.disputes is not None
    has_moved = abs(draft.confidence - hearing.draft.at(draft.cells)) > _OBJECTIONABLE
    cells = draft.cells.select(has_moved) | hearing.disputes
    no_objector = Labels(("",), np.zeros(len(cells), np.uint8))
    disputes = Disputes(*cells.arrays, no_objector, hearing.disputes.heard)
    return replace(hearing, draft=draft, disputes=disputes)


def adapt(weights: ArbiterWeights, taught: Iterable[Lesson], seed: int) -> ArbiterWeights:
    """The weights after the lessons of one hearing.

    What the first hearing has learned is added to the second too. Otherwise the agents' objections
    would bring back the very links that the pins have taught the draft to leave out.
    """
    if not (taught := list(taught)):
        return weights
    numbers = [lesson.classifier for lesson in taught]
    commonest = max(numbers, key=numbers.count)
    base = weights.classifiers[commonest]
    examples = [lesson.examples for lesson in taught if lesson.classifier == commonest]
    cells = sum(len(part.labels) for part in examples)
    steps = min(_MOST_STEPS, _FIRST_STEPS + int(_STEPS_A_CELL * cells))
    settings = Hyperparameters(members=2, steps=steps, noise=_NOISE, seed=seed)
    mending = fit(examples, settings, base.network)
    mending = replace(mending, output=mending.output * (cells / (cells + _HALF_TRUSTED)))
    classifiers = [
        replace(classifier, network=classifier.network + mending)
        if base.hearing <= classifier.hearing <= HEARINGS[-1]
        else classifier
        for classifier in weights.classifiers
    ]
    return ArbiterWeights(tuple(classifiers))
