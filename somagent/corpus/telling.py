"""How a payload says, in words, what it holds about one pair."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, runtime_checkable

from somagent.corpus.links import Cells, Link
from somagent.corpus.text import Bitext


@dataclass(frozen=True)
class ToldPair:
    """The pair that a trace is told for, with ways to name its words and cells."""

    text: Bitext  # The whole shard.
    pair: int  # Counted from the shard's start.
    brief: bool  # `explain` and the viewer want only what matters, and `trace` wants everything.

    @cached_property
    def _words(self) -> list[list[str]]:
        return [side.sentence(self.pair) for side in self.text.sides]

    def word(self, side: int, position: int) -> str:
        """A word of the source (side 0) or of the target (side 1)."""
        return distinct_word(self._words[side], position)

    def cell(self, cell: Link) -> str:
        return f"{self.word(0, cell[0])}–{self.word(1, cell[1])}"

    def cells(self, cells: Cells) -> Iterator[tuple[int, Link]]:
        """The row and the positions of each of the pair's cells."""
        return zip(cells.rows(self.pair), cells.links(self.pair), strict=True)


@runtime_checkable
class Tells(Protocol):
    """A payload with this method is shown by `explain`, `trace` and the viewer."""

    def tell(self, told: ToldPair) -> Iterable[str]:
        """A short phrase for each thing that the payload says about the pair."""


def distinct_word(words: list[str], position: int) -> str:
    """A word of a sentence, with its position if the sentence has it twice."""
    word = words[position]
    return f"{word}[{position}]" if words.count(word) > 1 else word
