"""What the Semantic agent asks other agents about words, and what they answer."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from somagent.corpus.columns import Columns, Flags, Floats, Ints
from somagent.corpus.telling import ToldPair
from somagent.corpus.text import Labels


@dataclass(frozen=True, eq=False)
class AskedWords(Columns):
    """The question whether some tokens are part of an expression. It has a flag for each token."""

    source: Flags
    target: Flags

    def tell(self, told: ToldPair) -> Iterator[str]:
        for number, asked in enumerate((self.source, self.target)):
            tokens = enumerate(told.text.sides[number].tokens(told.pair))
            if words := [told.word(number, position) for position, token in tokens if asked[token]]:
                yield f"{', '.join(words)}: part of an expression?"


@dataclass(frozen=True, eq=False)
class Expressions(Columns):
    """For each token that was asked about, the expression that it is part of, as a dictionary
    would list it. Other tokens have an empty label, and a side without trees has None."""

    source: Labels | None
    target: Labels | None

    def tell(self, told: ToldPair) -> Iterator[str]:
        for number, labels in enumerate((self.source, self.target)):
            for position, token in enumerate(told.text.sides[number].tokens(told.pair)):
                if labels and labels[token]:
                    yield f"{told.word(number, position)} is part of {labels[token]}"


@dataclass(frozen=True, eq=False)
class Candidates(Columns):
    """The question which translations the arguments of some source tokens select.

    It has one row for each token and possible translation, in the order of the tokens.
    """

    tokens: Ints
    translation: Labels  # a folded lemma of the target language

    def tell(self, told: ToldPair) -> Iterator[str]:
        side = told.text.source
        for token in np.unique(self.tokens[side.sentence_of[self.tokens] == told.pair]).tolist():
            options = self.translation.at(np.flatnonzero(self.tokens == token)).tolist()
            yield f"{told.word(0, int(side.position[token]))}: {' or '.join(options)}?"


@dataclass(frozen=True, eq=False)
class SelectedRules(Columns):
    """The candidates that a learned transfer rule selects, in the order in which they were asked.

    A rule says that a predicate with this argument, in this role, has this translation.
    """

    tokens: Ints
    translation: Labels
    argument: Ints  # the source token whose rule was seen most often, if several select the row
    count: Floats  # how often that rule was seen in the corpus, less one occurrence

    def tell(self, told: ToldPair) -> Iterator[str]:
        side = told.text.source
        for row in np.flatnonzero(side.sentence_of[self.tokens] == told.pair):
            word = told.word(0, side.position[self.tokens[row]])
            argument = told.word(0, side.position[self.argument[row]])
            seen = f"weight {self.count[row]:.1f}"
            yield f"{word} with {argument} is {self.translation[row]} ({seen})"
