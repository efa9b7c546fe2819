"""What agents find in a shard, besides links."""

from dataclasses import dataclass

from somagent.corpus.columns import Columns, Flags, Floats, Ints
from somagent.corpus.links import Cells
from somagent.corpus.text import Labels


@dataclass(frozen=True, eq=False)
class Tags(Columns):
    """A label a token, empty where none applies. A side that was not analysed has None."""

    source: Labels | None
    target: Labels | None

    @property
    def sides(self) -> tuple[Labels | None, Labels | None]:
        return self.source, self.target


@dataclass(frozen=True, eq=False)
class Senses(Columns):
    """The sense of each ambiguous source token, empty where the map cannot tell."""

    labels: Labels  # one a source token
    tokens: Ints  # the ambiguous tokens, which the next fields describe
    confidence: Floats
    unit: Ints  # (tokens, 2): where the context landed on the map
    near: Labels  # typical context words of that unit


@dataclass(frozen=True, eq=False)
class Groups(Columns):
    """Pairs of token sets, such as aligned catenae or the matches of transfer rules."""

    starts: Ints  # pair n has the groups starts[n]:starts[n + 1]
    source: Ints  # (groups, widest): ascending positions in the sentence, padded with -1
    target: Ints
    confidence: Floats
    kind: Labels

    def members(self, group: int) -> tuple[list[int], list[int]]:
        source, target = self.source[group].tolist(), self.target[group].tolist()
        return [i for i in source if i >= 0], [j for j in target if j >= 0]


@dataclass(frozen=True, eq=False)
class Selection(Columns):
    """The pairs of a shard that the Arbiter asks an expensive agent about."""

    chosen: Flags
    doubt: Floats  # The choice went by this number, which each pair has.
    everything: bool  # If so, any pair at all would be chosen.
    cells: Cells | None = None  # The Arbiter is considering these, so the answer covers them.


@dataclass(frozen=True, eq=False)
class Vectors(Columns):
    """Vectors of source tokens."""

    origin: str  # the pipeline or encoder
    rows: Floats  # float16
    ids: Ints  # each token's row, or -1
