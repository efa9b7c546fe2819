"""Questions about single cells: why a link was or was not made, and how two runs differ."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.message import Envelope, Message, loaded
from somagent.corpus.evidence import Evidence, Verdict
from somagent.corpus.links import Link
from somagent.corpus.text import Side, fold
from somagent.errors import InputError
from somagent.runs.run import Run

_DIFFERENT = 0.1  # in support


class Opinion(NamedTuple):
    """What one message says about a pair's cells: their support or confidence."""

    envelope: Envelope
    values: dict[Link, float]
    complete: bool  # a cell that is left out has zero, rather than no opinion
    accepted: frozenset[Link] | None  # for the Arbiter's messages

    def on(self, cell: Link) -> float | None:
        return self.values.get(cell, 0.0 if self.complete else None)


def opinions(messages: Sequence[Message], pair: int) -> list[Opinion]:
    found = []
    for envelope, handle in messages:
        if not isinstance(said := handle.get(), Evidence | Verdict):
            continue
        cells, rows = said.cells.links(pair), slice(*said.cells.starts[pair : pair + 2])
        if isinstance(said, Verdict):
            accepted = frozenset(
                cell for cell, own in zip(cells, said.accepted[rows], strict=True) if own
            )
            found.append(
                Opinion(
                    envelope,
                    dict(zip(cells, said.confidence[rows].tolist(), strict=True)),
                    False,
                    accepted,
                )
            )
        else:
            complete = said.complete is not None and bool(said.complete[pair])
            found.append(
                Opinion(
                    envelope,
                    dict(zip(cells, said.support[rows].tolist(), strict=True)),
                    complete,
                    None,
                )
            )
    return found


def why(run: Run, pair: int, link: str) -> str:
    """`link` is `i-j` as in the Pharaoh output, or two words such as `spielt-toca`."""
    messages, place = run.messages_about(pair)
    sides, said = View(messages).text.sides, opinions(messages, place)
    words = [side.sentence(place) for side in sides]
    cells = _named_cells(link, sides, place)
    # Of the fine tokens inside the user's own, only those that the Arbiter thought of are told.
    considered = [cell for cell in cells if any(own.values.get(cell, 0) > 0.05 for own in said)]
    return "\n\n".join(_story(cell, words, said) for cell in considered or cells[:1])


def _named_cells(link: str, sides: tuple[Side, Side], pair: int) -> list[Link]:
    def named(side: Side, name: str) -> list[int]:
        if by_index:
            return np.flatnonzero(side.user_index[side.tokens(pair)] == int(name)).tolist()
        return [n for n, word in enumerate(side.sentence(pair)) if fold(word) == fold(name)]

    by_index = re.fullmatch(r"[0-9]{1,9}[-–][0-9]{1,9}", link)
    for dash in re.finditer("[-–]", link):  # a word may hold a hyphen itself
        if cells := list(
            product(named(sides[0], link[: dash.start()]), named(sides[1], link[dash.end() :]))
        ):
            return cells
    raise InputError(
        f"'{link}' is no cell of this pair. Give i-j, counted from 0, or two of its words, "
        "as in Hund-perro."
    )


def _story(cell: Link, words: list[list[str]], said: list[Opinion]) -> str:
    def name(own: Link) -> str:
        return f"{words[0][own[0]]}–{words[1][own[1]]}"

    final = said[-1]
    linked, confidence = final.accepted or frozenset(), final.values.get(cell)
    lines = [f"{name(cell)} is {'linked' if cell in linked else 'not linked'}."]
    for opinion in said:
        value, envelope = opinion.on(cell), opinion.envelope
        silence = "no opinion" if opinion.accepted is None else "not considered"
        told = silence if value is None else f"{value:.2f}"
        lines.append(
            f"  round {envelope.round:<2} {envelope.sender:<11} {envelope.topic:<11} {told}"
        )
    if cell not in linked:
        if confidence is not None:
            lines.append(
                f"The Arbiter weighed it, and its confidence of {confidence:.2f} was too low."
            )
        elif any(cell in own.values for own in said if own.accepted is not None):
            lines.append(
                "The Arbiter weighed it, and dropped it as hopeless before its last hearing."
            )
        else:
            lines.append("No agent proposed it firmly enough for the Arbiter to weigh it.")
    rivals = sorted(own for own in linked - {cell} if own[0] == cell[0] or own[1] == cell[1])
    if rivals:
        lines.append(
            "Other links of these words: "
            + "; ".join(f"{name(r)} {final.values[r]:.2f}" for r in rivals)
        )
    return "\n".join(lines)


@dataclass(frozen=True)
class LinkChange:
    pair: int  # counted from 1
    link: Link  # over fine tokens
    words: tuple[str, str]
    added: bool
    evidence: dict[str, tuple[float | None, float | None]]  # by agent, where it differs


@dataclass(frozen=True)
class SenseChange:
    pair: int
    token: int
    word: str
    senses: tuple[str, str]


def diff(first: Run, second: Run) -> Iterator[LinkChange | SenseChange]:
    """From the first run to the second, which must be of the same text."""
    if len(first) != len(second):
        raise InputError(
            f"The runs have {len(first)} and {len(second)} pairs. Compare runs of one corpus."
        )
    for number, both in enumerate(zip(_scenes(first), _scenes(second), strict=True), 1):
        words, links, senses = zip(*(_outcome(view, place) for _, view, place in both), strict=True)
        if words[0] != words[1]:
            raise InputError(
                f"Pair {number} has other tokens in the two runs. "
                "Compare runs of one corpus, tokenised alike."
            )
        if changed := sorted(links[0] ^ links[1]):
            latest = [
                {own.envelope.sender: own for own in opinions(messages, place)}
                for messages, _, place in both
            ]
        for link in changed:
            named = words[0][0][link[0]], words[0][1][link[1]]
            yield LinkChange(
                number, link, named, link in links[1], dict(_differences(latest, link))
            )
        for token, own in enumerate(zip(*senses, strict=True)):
            if own[0] != own[1]:
                yield SenseChange(number, token, words[0][0][token], own)


def _scenes(run: Run) -> Iterator[tuple[list[Message], View, int]]:
    for shard in map(loaded, run.board.shards):
        view = View(shard)
        yield from ((shard, view, place) for place in range(len(view.text)))


def _outcome(view: View, pair: int) -> tuple[list[list[str]], set[Link], list[str]]:
    senses, source = view.get(topics.SENSES), view.text.source
    tags = [senses.labels[token] if senses else "" for token in source.tokens(pair)]
    return (
        [side.sentence(pair) for side in view.text.sides],
        set(view[topics.LINKS].links.links(pair)),
        tags,
    )


def _differences(
    latest: list[dict[str, Opinion]], cell: Link
) -> Iterator[tuple[str, tuple[float | None, float | None]]]:
    for agent in latest[0] | latest[1]:
        before, after = (own[agent].on(cell) if agent in own else None for own in latest)
        is_arbiter = any(own[agent].accepted is not None for own in latest if agent in own)
        if (
            is_arbiter
            or (before is None) != (after is None)
            or abs((before or 0) - (after or 0)) >= _DIFFERENT
        ):
            yield agent, (before, after)
