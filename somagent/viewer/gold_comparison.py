"""A run's links beside gold: which are wrong, and which are missed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from somagent.corpus.formats.gold import GoldPair
from somagent.corpus.links import Link
from somagent.errors import InputError
from somagent.experiments import gold_in_run
from somagent.experiments.gold_in_run import Match
from somagent.experiments.metrics import score
from somagent.runs.enriched import Record
from somagent.runs.run import Run
from somagent.viewer.query import Answer, Query


@dataclass(frozen=True)
class _Compared:
    """One pair's gold, and the run's links between the same tokens."""

    gold: GoldPair
    match: Match

    @property
    def wrong(self) -> list[Link]:
        return sorted(set(self.match.links) - self.gold.possible)

    @property
    def missed(self) -> list[Link]:
        return sorted(self.gold.sure - set(self.match.links))

    def words(self, link: Link) -> tuple[str, str]:
        source, target = self.match.text
        return source.split()[link[0]], target.split()[link[1]]


class GoldComparison:
    """It counts errors as `evaluate` does, over the gold pairs that the run has."""

    def __init__(self, run: Run, path: Path, *, one_based: bool = False) -> None:
        self.path = path
        pairs = gold_in_run.read_gold(path, one_based=one_based)
        found = gold_in_run.find(run, pairs, path, one_based=one_based)
        matched = [
            [_Compared(pair, match) for match in matches]
            for pair, matches in zip(pairs, found, strict=True)
            if pair.text != ("", "")
        ]
        # A text that the run repeats is shown with its gold everywhere, but counts once.
        self._by_number = {copy.match.number: copy for copies in matched for copy in copies}
        counted = [copies[0] for copies in matched if copies]
        if not counted:
            raise InputError(
                f"No pair of {path} is in the run. Pairs are found by their whole text, source "
                "first. Align the gold's own tokens."
            )
        self.absent = len(matched) - len(counted)  # The run lacks so many of the gold pairs.
        self._worst_first = sorted(counted, key=lambda pair: -len(pair.wrong + pair.missed))

    @cached_property
    def _rates(self) -> dict[str, float]:
        pairs = self._worst_first
        scores = score([pair.gold for pair in pairs], [pair.match.links for pair in pairs])
        return {name: getattr(scores, name).value for name in ("aer", "precision", "recall")}

    def errors(self, query: Query) -> Answer:
        """Give the totals, and a page of the pairs with the most errors first."""
        pairs, window = self._worst_first, query.window()
        rows = [
            {
                "pair": pair.match.number,
                "source": pair.match.text[0],
                "wrong": list(map(pair.words, pair.wrong)),
                "missed": list(map(pair.words, pair.missed)),
            }
            for pair in pairs[window["offset"] :][: window["limit"]]
        ]
        return {
            "rates": self._rates,
            "wrong": sum(len(pair.wrong) for pair in pairs),
            "missed": sum(len(pair.missed) for pair in pairs),
            "absent": self.absent,
            "pairs": {"rows": rows, "total": len(pairs), "offset": window["offset"]},
        }

    def of_pair(self, record: Record) -> Answer | None:
        """Give a pair's gold links and its errors, at the cells where they are to be drawn."""
        compared = self._by_number.get(record["pair"])
        if not compared:
            return None

        def cells(link: Link) -> list[Link]:
            return [link] if compared.match.has_fine_tokens else _fine_cells(record, link)

        def named(links: Sequence[Link]) -> list[Answer]:
            return [{"words": compared.words(link), "cells": cells(link)} for link in links]

        gold = compared.gold
        return {
            "sure": [cell for link in sorted(gold.sure) for cell in cells(link)],
            "possible": [
                cell for link in sorted(gold.possible - gold.sure) for cell in cells(link)
            ],
            "wrong": named(compared.wrong),
            "missed": named(compared.missed),
        }


def _fine_cells(record: Record, link: Link) -> list[Link]:
    """Return the run's links within two of the user's tokens, or else their longest pieces."""
    source, target = _pieces(record["source"], link[0]), _pieces(record["target"], link[1])
    linked = [(found["source"], found["target"]) for found in record["links"]]
    return [(i, j) for i, j in linked if i in source and j in target] or [(source[0], target[0])]


def _pieces(side: Record, user_token: int) -> list[int]:
    """List the fine tokens of one of the user's tokens, the longest first."""
    positions = [position for position, index in enumerate(side["index"]) if index == user_token]
    return sorted(positions, key=lambda position: -len(side["tokens"][position]))
