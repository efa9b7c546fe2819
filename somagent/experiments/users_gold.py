"""A user's gold, as the training commands read it and hold a part of it out."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from somagent import output
from somagent.corpus.formats import gold
from somagent.corpus.formats.gold import GoldPair
from somagent.corpus.links import Link
from somagent.errors import InputError
from somagent.experiments.metrics import score

HELD_OUT = 5  # One pair in so many is held out to measure the training.
ARRAYS = output.Kind(opening=b"PK")  # Both commands write an .npz, which is a zip file.
_LEAST_PAIRS = 10


@dataclass(frozen=True)
class Report:
    """What the training did for the pairs that were held out."""

    society: str
    held_out: int  # pairs
    before: float  # AER with the society as it was, or with the vote if the training is fresh
    after: float  # AER after training without the held-out pairs

    def __str__(self) -> str:
        return (
            f"AER of the society '{self.society}' on {self.held_out} held-out pairs: "
            f"{self.before:.1f} before, {self.after:.1f} after."
        )


def read_gold(path: Path, *, one_based: bool, encoding: str) -> list[GoldPair]:
    """Read gold that has enough pairs with text and links to train on."""
    pairs = gold.read(path, one_based=one_based, encoding=encoding)
    if (linked := sum(bool(pair.text and pair.sure) for pair in pairs)) < _LEAST_PAIRS:
        raise InputError(
            f"{path} has {linked} pairs with text and links; training needs {_LEAST_PAIRS}."
        )
    return pairs


def without_held_out(pairs: Sequence[GoldPair]) -> list[GoldPair | None]:
    """The pairs, with None in place of each that is held out."""
    return [None if number % HELD_OUT == 0 else pair for number, pair in enumerate(pairs)]


def held_out_aer(pairs: Sequence[GoldPair], links: Sequence[Collection[Link]]) -> float:
    """The error rate of the pairs that are held out, given the links of all."""
    return score(pairs[::HELD_OUT], links[::HELD_OUT]).aer.value
