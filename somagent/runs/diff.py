"""How two runs of one corpus differ in their links and senses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.message import Message, loaded
from somagent.corpus.links import Link
from somagent.errors import InputError
from somagent.runs.opinions import PairOpinion, opinions
from somagent.runs.run import Run

_DIFFERENT = 0.1  # An agent's support must change by this much to be mentioned.


@dataclass(frozen=True)
class LinkChange:
    """A link that only one of the runs has."""

    pair: int  # Counted from 1.
    link: Link  # Over fine tokens.
    words: tuple[str, str]
    added: bool
    evidence: dict[str, tuple[float | None, float | None]]  # By agent, where it differs.


@dataclass(frozen=True)
class SenseChange:
    """A source token whose sense differs."""

    pair: int
    token: int
    word: str
    senses: tuple[str, str]


class _Pair(NamedTuple):
    """One pair of one run."""

    words: list[list[str]]  # By side.
    links: set[Link]
    senses: Sequence[str]
    messages: list[Message]  # Those of its shard.
    place: int


def diff(first: Run, second: Run) -> Iterator[LinkChange | SenseChange]:
    """The changes from the first run to the second, which must be of the same text."""
    if len(first) != len(second):
        raise InputError(
            f"The runs have {len(first)} and {len(second)} pairs. Compare runs of one corpus."
        )
    for number, (old, new) in enumerate(zip(_pairs(first), _pairs(second), strict=True), 1):
        if old.words != new.words:
            raise InputError(
                f"Pair {number} has other tokens in the two runs. "
                "Compare runs of one corpus, tokenised alike."
            )
        source, target = old.words
        if changed := sorted(old.links ^ new.links):
            before, after = (
                opinions(pair.messages, pair.place, with_reasons=False) for pair in (old, new)
            )
            for link in changed:
                words, evidence = (
                    (source[link[0]], target[link[1]]),
                    _differences(before, after, link),
                )
                yield LinkChange(number, link, words, link in new.links, evidence)
        for token, senses in enumerate(zip(old.senses, new.senses, strict=True)):
            if senses[0] != senses[1]:
                yield SenseChange(number, token, source[token], senses)


def _pairs(run: Run) -> Iterator[_Pair]:
    for messages in map(loaded, run.board.shards):
        view = View(messages)
        text, links, senses = view.text, view[topics.LINKS].links, view.get(topics.SENSES)
        labels = senses.labels.tolist() if senses else [""] * text.source.size
        for place, tags in enumerate(text.source.split(labels)):
            words = [side.sentence(place) for side in text.sides]
            yield _Pair(words, set(links.links(place)), tags, messages, place)


def _differences(
    before: list[PairOpinion], after: list[PairOpinion], cell: Link
) -> dict[str, tuple[float | None, float | None]]:
    """The last word of each agent on a cell, in both runs, for the Arbiter and where it differs."""
    old, new = _last_words(before, cell), _last_words(after, cell)
    arbiters = {opinion.envelope.sender for opinion in before if opinion.accepted is not None}
    return {
        agent: (old.get(agent), new.get(agent))
        for agent in old | new
        if agent in arbiters
        or (agent in old) != (agent in new)
        or abs(old[agent] - new[agent]) >= _DIFFERENT
    }


def _last_words(said: list[PairOpinion], cell: Link) -> dict[str, float]:
    values = ((opinion.envelope.sender, opinion.on(cell)) for opinion in said)
    return {agent: value for agent, value in values if value is not None}
