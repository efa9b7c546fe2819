"""Pins: evidence that the Arbiter obeys, and does not weigh."""

from collections.abc import Iterator
from dataclasses import dataclass

from somagent.corpus.columns import Flags
from somagent.corpus.evidence import Evidence
from somagent.corpus.links import Cells
from somagent.corpus.telling import ToldPair


@dataclass(frozen=True, eq=False)
class Pins(Evidence):
    """The support 1 makes a cell a link. The support 0 rules it out, and so does leaving it out of
    a `complete` pair. Any other support leaves the cell to the debate."""

    authority: str = ""  # Who or what has decided the cells, such as "a person".
    by_rule: bool = False  # Such pins yield to all others, and teach the Arbiter nothing.

    def decisions(self, cells: Cells) -> tuple[Flags, Flags]:
        """Which of some cells it pins, and which of those as links."""
        speaks = self.cells.find(cells) >= 0
        if self.complete is not None:
            speaks |= self.complete[cells.pair]
        support = self.cells.values_at(self.support, cells)
        return speaks & ((support <= 0) | (support >= 1)), support >= 1

    def tell(self, told: ToldPair) -> Iterator[str]:
        words = {1.0: "{}", 0.0: "not {}"}
        items = [
            words.get(float(self.support[row]), "perhaps {}").format(told.cell(cell))
            for row, cell in told.cells(self.cells)
            if self.support[row] > 0 or not self.by_rule
        ]
        if self.complete is not None and self.complete[told.pair]:
            items.append("no other link" if items else "no link")
        if items:
            yield f"{self.authority or 'it'} decided: {items[0]}"
            yield from items[1:]
