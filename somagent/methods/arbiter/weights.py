"""The learned Arbiter's weights: a classifier for each hearing and kind of evidence.

A source is one kind of evidence on one topic, and is named `kind.topic`.
"""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

from somagent.corpus.columns import Columns, stored_as
from somagent.methods.kernels.network import Network

# The shipped classifiers specialise in these two sources.
ENCODER = ("contextual.evidence",)
REVISED_LEXICON = ("lexical.evidence",)
# This input is one where the gold leaves a function word unlinked if it has no counterpart.
FUNCTION_WORDS_ALONE = "arbiter.function-words-alone"


def kind_of(source: str) -> str:
    """The kind of evidence that a source gives, or that one of its features is part of."""
    return source.partition(".")[0]


@dataclass(frozen=True, eq=False)
class Classifier(Columns, stored_as="Judge"):
    """A network that gives each cell's probability of being a link, and when to use it."""

    hearing: int  # It is used from this hearing on.
    requires: tuple[str, ...]  # It is used only where all these sources have spoken.
    network: Network


@dataclass(frozen=True, eq=False)
class ArbiterWeights(Columns, stored_as="Bench"):
    """The Arbiter's classifiers, from the most general to the most specialised."""

    classifiers: tuple[Classifier, ...] = field(metadata=stored_as("judges"))

    @cached_property
    def kinds_known(self) -> set[str]:
        """The kinds of evidence that the classifiers were trained on."""
        networks = (classifier.network for classifier in self.classifiers)
        return {kind_of(feature) for network in networks for feature in network.features}

    def knows(self, condition: str) -> bool:
        """Whether a condition was among the inputs in training."""
        return any(condition in classifier.network.features for classifier in self.classifiers)

    def given(self, conditions: Collection[str]) -> ArbiterWeights:
        """The weights for gold of a certain kind. A condition is an input that is the same for all
        the cells of a corpus, so it is folded into the biases and costs no time."""
        classifiers = self.classifiers
        for condition in conditions:
            classifiers = tuple(replace(c, network=c.network.given(condition)) for c in classifiers)
        return ArbiterWeights(classifiers)

    def classifier_for(self, hearing: int, sources: Collection[str]) -> Classifier | None:
        """The most specialised classifier that suits this hearing and these sources."""
        for classifier in reversed(self.classifiers):
            if classifier.hearing <= hearing and all(s in sources for s in classifier.requires):
                return classifier
        return None
