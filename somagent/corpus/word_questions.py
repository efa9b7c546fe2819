"""What the Semantic agent asks other agents about words, and what they answer."""

from dataclasses import dataclass

from somagent.corpus.columns import Columns, Flags, Floats, Ints
from somagent.corpus.text import Labels


@dataclass(frozen=True, eq=False)
class AskedWords(Columns):
    """The question whether some tokens are part of an expression. It has a flag for each token."""

    source: Flags
    target: Flags


@dataclass(frozen=True, eq=False)
class Expressions(Columns):
    """For each token that was asked about, the expression that it is part of, as a dictionary
    would list it. Other tokens have an empty label, and a side without trees has None."""

    source: Labels | None
    target: Labels | None


@dataclass(frozen=True, eq=False)
class Candidates(Columns):
    """The question which translations the arguments of some source tokens select.

    It has one row for each token and possible translation, in the order of the tokens.
    """

    tokens: Ints
    translation: Labels  # a folded lemma of the target language


@dataclass(frozen=True, eq=False)
class SelectedRules(Columns):
    """The candidates that a learned transfer rule selects, in the order in which they were asked.

    A rule says that a predicate with this argument, in this role, has this translation.
    """

    tokens: Ints
    translation: Labels
    argument: Ints  # the source token whose rule was seen most often, if several select the row
    count: Floats  # how often that rule was seen in the corpus, less one occurrence
