"""What a run's index answers. Pairs count from 1, and tokens from 0."""

from dataclasses import dataclass

from somagent.errors import InputError

Cell = str | int | float
PAGE_SIZE = 50


@dataclass(frozen=True)
class Page[Item]:
    """Some rows of an answer, which has `total` rows in all."""

    rows: list[Item]
    total: int
    offset: int


@dataclass(frozen=True)
class Paging:
    """Which rows of an answer are wanted. Without a `limit`, it is all from the `offset` on."""

    offset: int = 0
    limit: int | None = PAGE_SIZE

    def __post_init__(self) -> None:
        if self.offset < 0 or (self.limit or 0) < 0:
            raise InputError("An offset or a limit cannot be negative.")

    def among(self, total: int) -> range:
        """Return the numbers of the wanted rows, among so many."""
        return range(total)[self.offset :][: self.limit]


@dataclass(frozen=True)
class Row:
    """A row of a list, with the cells that the list's command prints."""

    id: int  # This is its place in the whole list, counted from 1.
    cells: tuple[Cell, ...]


@dataclass(frozen=True)
class MarkedSentence:
    """A sentence, with the fine tokens to mark and their spans in code points."""

    text: str
    tokens: list[int]
    marks: list[tuple[int, int]]


@dataclass(frozen=True)
class Use:
    """One occurrence of a word, a phrase or a row of a list."""

    pair: int
    source: MarkedSentence
    target: MarkedSentence


@dataclass(frozen=True)
class Translation:
    """What some occurrences of a word or phrase are linked to. It is empty for unlinked ones."""

    text: str
    count: int


@dataclass(frozen=True)
class Lemma:
    """One analysis of a form, with the number of tokens that have it."""

    lemma: str
    upos: str
    count: int


@dataclass(frozen=True)
class RankedPair:
    """A pair, with the measures by which pairs can be ordered."""

    pair: int
    need: float  # From 0 to 1, this says how likely its links are to be bad.
    teaching: float  # This is how much doubt in other pairs its correction would bear on.
    score: float
    source: str
    target: str
