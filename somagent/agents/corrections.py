"""Corrections: the links that a person has decided, and what they show about other pairs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from pydantic import Field

from somagent.agents.base import Agent, Behaviour, Corpus, Settings, Situation
from somagent.blackboard.board import View
from somagent.blackboard.message import Post
from somagent.blackboard.topics import PINS, PRIORS
from somagent.corpus.columns import Columns
from somagent.corpus.formats import gold
from somagent.corpus.lines import UTF_8
from somagent.errors import ConfigError, InputError
from somagent.methods.people.corrected_pairs import CorrectedPairs, Correction, Key, pins
from somagent.methods.people.precedents import Precedents

_TELLING_LINKS = 8  # So many links hardly ever leave the first token of both sides unlinked.
_LISTED_LINES = 10


class CorrectionsSettings(Settings):
    file: Path | None = Field(
        None, description="This file has source, target and corrected links between tabs."
    )
    one_based: bool | None = Field(
        None, description="Its links count from 1. Unless this is set, they must plainly not."
    )
    encoding: str = Field(UTF_8, description="The file has this encoding.")


@dataclass(frozen=True, eq=False)
class CorrectionsMemory(Columns):
    given: CorrectedPairs  # These have the person's own tokens.
    found: CorrectedPairs  # Those of them that were in a corpus, over its tokens.

    @cached_property
    def precedents(self) -> Precedents:
        return Precedents.count(dict(enumerate(self.found)))

    @cached_property
    def numbers(self) -> dict[Key, int]:
        """The number under which `precedents` has counted each pair."""
        return {correction.key: number for number, correction in enumerate(self.found)}


class Corrections(Agent[CorrectionsSettings, CorrectionsMemory]):
    """It pins the corrected pairs, and tells in all others how a person linked the same words."""

    settings_type = CorrectionsSettings
    # It has no vote: in a lesson, the Arbiter learns from the pins what its evidence is worth.
    evidence_kind, vote, least_lessons = "corrections", 0.0, 1
    incremental = True

    def __init__(self, settings: CorrectionsSettings, situation: Situation) -> None:
        super().__init__(settings, situation)
        if not settings.file and not situation.from_model:
            raise ConfigError("The agent 'corrections' needs a `file`. Or give --corrections.")
        self._by_line: dict[int, Correction] = {}
        if settings.file and not situation.frozen:
            self._by_line = _read(settings.file, settings)

    def behaviours(self) -> Iterator[Behaviour]:
        yield Behaviour(self.propose, (PINS, PRIORS), studies=True, lasting=True)

    def study(self, corpus: Corpus) -> CorrectionsMemory:
        """Find the corrected pairs in the corpus, and tell the user of those that are not there."""
        earlier = self.earlier or CorrectionsMemory(CorrectedPairs.of(()), CorrectedPairs.of(()))
        given = CorrectedPairs.of([*earlier.given, *self._by_line.values()])
        shards = corpus.map(lambda view: list(given.found_in(view.text).values()))
        found = [correction for shard in shards for correction in shard]
        # A pair of a model's old corpus can be corrected too, though that corpus is gone.
        corrected_again = [
            given.by_key[old.key].over(old.source, old.target) for old in earlier.found
        ]
        memory = CorrectionsMemory(given, CorrectedPairs.of([*corrected_again, *found]))
        self._report_missing(memory.found.by_key)
        return memory

    def _report_missing(self, found: Mapping[Key, Correction]) -> None:
        missing = [
            line for line, correction in self._by_line.items() if correction.key not in found
        ]
        if not missing:
            return
        advice = "Pairs are found by their whole text, apart from spaces and case."
        if len(missing) == len(self._by_line):
            raise InputError(
                f"No pair of {self.settings.file} is in the corpus. {advice} Check that the source "
                "comes first in both, or add these pairs to the corpus."
            )
        lines = ", ".join(map(str, missing[:_LISTED_LINES]))
        more = ", …" if len(missing) > _LISTED_LINES else ""
        self.notices.append(
            f"{len(missing)} of the {len(self._by_line)} corrections in {self.settings.file} match "
            f"no pair of the corpus, and teach nothing (line {lines}{more}). {advice}"
        )

    def propose(self, view: View) -> Iterator[Post]:
        if not self.memory:
            return
        text, corrections = view.text, self.memory.given.found_in(view.text)
        if corrections:
            yield Post(PINS, pins(corrections, len(text)))
        numbers = np.full(len(text), -1)
        for pair, correction in corrections.items():
            numbers[pair] = self.memory.numbers.get(correction.key, -1)
        yield Post(PRIORS, self.memory.precedents.weigh(text, numbers))


def _read(path: Path, settings: CorrectionsSettings) -> dict[int, Correction]:
    """The file's corrections by line. Those that cannot all hold are refused."""
    by_line: dict[int, Correction] = {}
    line_of: dict[Key, int] = {}
    for pair in gold.read(path, one_based=bool(settings.one_based), encoding=settings.encoding):
        if pair.text is None:
            raise InputError(
                f"{path} has links alone, but corrected pairs are found by their text. Give "
                "source, target and links between tabs."
            )
        source, target = (side.split() for side in pair.text)
        if not source and not target:
            continue
        correction = Correction(source, target, frozenset(pair.sure), frozenset(pair.possible))
        first_line = line_of.setdefault(correction.key, pair.line)
        first = by_line.setdefault(first_line, correction)
        if _contradict(first, correction):
            raise InputError(
                f"{path}, lines {first_line} and {pair.line}: the same pair has different links. "
                "Keep one of the two."
            )
    if not by_line:
        raise InputError(
            f"{path} holds no corrections. Give source, target and links between tabs."
        )
    links = [link for correction in by_line.values() for link in correction.possible]
    if settings.one_based is None and len(links) >= _TELLING_LINKS and min(map(min, links)) > 0:
        raise InputError(
            f"{path} has no index 0, so it seems to count from 1. If so, give --one-based; if "
            "not, give --zero-based."
        )
    return by_line


def _contradict(first: Correction, second: Correction) -> bool:
    """Whether two corrections of one text differ. Across two tokenisations, only the sure links
    can be compared."""
    if (first.source, first.target) == (second.source, second.target):
        return first != second
    return second.over(first.source, first.target).sure != first.sure
