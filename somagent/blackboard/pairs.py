"""The board of a shard, read one pair at a time as plain Python objects."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.topics import Topic
from somagent.corpus.evidence import Verdict
from somagent.corpus.links import Link
from somagent.corpus.plain import PerPair
from somagent.corpus.trees import Word


class Dispute(NamedTuple):
    """A cell that the Arbiter asks about."""

    source: int  # A position in the sentence, counted from 0.
    target: int
    objector: str | None  # The agent that contradicts the draft, unless the draft is just unsure.


@dataclass(frozen=True)
class Pair:
    """One pair of a view. All but its words come from topics that the behaviour must declare."""

    view: View
    number: int  # Counted from the shard's start.

    @cached_property
    def source(self) -> list[str]:
        return self.view.text.source.sentence(self.number)

    @cached_property
    def target(self) -> list[str]:
        return self.view.text.target.sentence(self.number)

    @cached_property
    def source_parse(self) -> list[Word]:
        """The analysis of each source word, from `PARSE`. It is empty without a parse."""
        return self._parse(0)

    @cached_property
    def target_parse(self) -> list[Word]:
        """The analysis of each target word, from `PARSE`. It is empty without a parse."""
        return self._parse(1)

    @cached_property
    def draft(self) -> dict[Link, float]:
        """The links of the newest `DRAFT`, with their confidence."""
        return self._accepted(self.view.get(topics.DRAFT))

    @cached_property
    def links(self) -> dict[Link, float]:
        """The final `LINKS`, with their confidence."""
        return self._accepted(self.view.get(topics.LINKS))

    @cached_property
    def disputes(self) -> list[Dispute]:
        """The cells of the newest `DISPUTES`."""
        if (disputes := self.view.get(topics.DISPUTES)) is None:
            return []
        cells = zip(disputes.links(self.number), disputes.rows(self.number), strict=True)
        return [Dispute(i, j, disputes.objector[row] or None) for (i, j), row in cells]

    def __getitem__(self, topic: Topic[PerPair]) -> Any:
        """The pair's value in the newest message on a topic of plain values."""
        return self.view[topic][self.number]

    def _parse(self, side: int) -> list[Word]:
        parse = self.view.get(topics.PARSE)
        if not parse or not (trees := parse.sides[side]):
            return []
        return trees.words(self.view.text.sides[side].tokens(self.number))

    def _accepted(self, verdict: Verdict | None) -> dict[Link, float]:
        if verdict is None:
            return {}
        cells = zip(verdict.cells.links(self.number), verdict.cells.rows(self.number), strict=True)
        return {cell: float(verdict.confidence[r]) for cell, r in cells if verdict.accepted[r]}


def pairs(view: View) -> Iterator[Pair]:
    """Every pair of the view's shard, in order."""
    return (Pair(view, number) for number in range(len(view.text)))
