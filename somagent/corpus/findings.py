"""What agents find in a shard, besides links."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from somagent.corpus.columns import Columns, Flags, Floats, Ints
from somagent.corpus.links import Cells
from somagent.corpus.telling import ToldPair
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
    """The sense of each ambiguous source token, empty where the agent cannot tell.

    Before the draft, senses come from the source alone. A run's last message on the topic also
    goes by each token's links, and has the senses of the `target`.
    """

    labels: Labels  # one a token
    tokens: Ints  # the ambiguous tokens, which the next four fields describe
    confidence: Floats
    unit: Ints  # (tokens, 2): where the context landed on the map
    near: Labels  # typical context words of that unit
    grounds: Labels | None = None  # what counted besides the map, in words
    target: Senses | None = None
    labels_before_links: Labels | None = None

    @property
    def sides(self) -> tuple[Senses, Senses | None]:
        return self, self.target

    @property
    def from_source_alone(self) -> Labels:
        """These are the labels that the text would get without its translation."""
        return self.labels_before_links or self.labels

    @property
    def token_confidence(self) -> Floats:
        """This has the confidence of each token's sense, and 0 where it has none."""
        confidence = np.zeros(len(self.labels.ids), np.float32)
        confidence[self.tokens] = self.confidence
        confidence[~self.labels.filled] = 0
        return confidence

    def reason(self, row: int) -> str:
        """Say where the context of one of the `tokens` landed, and what else counted."""
        down, along = self.unit[row]
        near = f", near {self.near[row]}" if self.near[row] else ""
        grounds = f"; {self.grounds[row]}" if self.grounds and self.grounds[row] else ""
        return f"unit ({down},{along}){near}{grounds}"

    def tell(self, told: ToldPair) -> Iterator[str]:
        for number, (side, senses) in enumerate(zip(told.text.sides, self.sides, strict=True)):
            if senses is None:
                continue
            for row in np.flatnonzero(side.sentence_of[senses.tokens] == told.pair).tolist():
                token = senses.tokens[row]
                meaning = f"{senses.labels[token] or 'unclear'} {senses.confidence[row]:.2f}"
                word = told.word(number, side.position[token])
                yield f"{word} is {meaning}: {senses.reason(row)}"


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
    """Vectors of the tokens of one side."""

    origin: str  # the pipeline or encoder
    rows: Floats  # float16
    ids: Ints  # each token's row, or -1
