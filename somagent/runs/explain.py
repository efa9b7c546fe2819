"""The conversation about one pair, in words. It is read from the recorded messages alone."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.message import Envelope, Message
from somagent.corpus.evidence import Evidence, Verdict
from somagent.corpus.findings import Groups, Selection, Senses, Tags
from somagent.corpus.links import Cells
from somagent.corpus.text import Bitext
from somagent.corpus.trees import UPOS, Parse

_NOTABLE = 0.4  # support
_INDENT = 10


@dataclass(frozen=True)
class Remark:
    """The part of one message that is about the pair."""

    envelope: Envelope
    items: tuple[str, ...]


@dataclass(frozen=True)
class _Scene:
    text: Bitext
    pair: int
    before: View  # the board when the message was posted

    def word(self, side: int, position: int) -> str:
        """With its position, where the sentence has it twice."""
        words = self.text.sides[side].sentence(self.pair)
        return words[position] + f"[{position}]" * (words.count(words[position]) > 1)

    def cell(self, cells: Cells, row: int) -> str:
        return f"{self.word(0, cells.i[row])}–{self.word(1, cells.j[row])}"


def remarks(messages: list[Message], pair: int) -> list[Remark]:
    """`messages` are those of one shard, and `pair` counts from its start."""
    text, found = View(messages).text, []
    for number, (envelope, handle) in enumerate(messages):
        payload = handle.get()
        if (tell := _TELLERS.get(type(payload))) and envelope.round:
            items = tuple(tell(payload, _Scene(text, pair, View(messages[:number])), envelope))
            found += [Remark(envelope, items)] if items else []
    return found


def render(messages: list[Message], pair: int, width: int = 100) -> str:
    view = View(messages)
    told = [
        line for own in remarks(messages, pair) for line in lines(own.envelope, own.items, width)
    ]
    text = " ||| ".join(side.text[pair] for side in view.text.sides)
    return "\n".join([text, *told, f"pair score {view[topics.LINKS].scores[pair]:.2f}"])


def heading(said: Envelope) -> str:
    to = said.receivers[0] if len(said.receivers) == 1 else "all"
    (agent, _, subagent), verb = said.sender.partition("."), said.performative.partition("-")[0]
    topic = f"{said.topic}, from its {subagent.replace('_', ' ')}" if subagent else said.topic
    return f"round {said.round:<2} {agent:<10} → {to:<10} {verb:<8}{topic}"


def lines(said: Envelope, items: Iterable[str], width: int, prefix: str = "") -> list[str]:
    wrapped = [f"{prefix}{heading(said)}:"]
    for number, item in enumerate(items):
        wrapped[-1] += ";" * bool(number)
        if len(wrapped[-1]) + len(item) + 2 > width:
            wrapped.append(" " * (len(prefix) + _INDENT))
        wrapped[-1] += f" {item}"
    return wrapped


def _parse(parse: Parse, scene: _Scene, _: Envelope) -> Iterator[str]:
    for number, (side, trees) in enumerate(zip(scene.text.sides, parse.sides, strict=True)):
        for position, token in enumerate(side.tokens(scene.pair)):
            if trees and UPOS[trees.upos[token]] != "PUNCT":
                head = trees.head[token]
                place = f" of {side.words[head]}" if head >= 0 else ""
                analysis = (
                    f"{UPOS[trees.upos[token]]} {trees.lemma[token]}, {trees.relation[token]}"
                )
                yield f"{scene.word(number, position)} {analysis}{place}"


def _tags(tags: Tags, scene: _Scene, envelope: Envelope) -> Iterator[str]:
    for side, labels in zip(scene.text.sides, tags.sides, strict=True):
        runs: list[tuple[str, list[str]]] = []
        for token in side.tokens(scene.pair) if labels else ():
            label = labels[token] if labels else ""
            if runs and (label.startswith("I-") or (label == runs[-1][0] and label[:2] != "B-")):
                runs[-1][1].append(side.words[token])
            else:
                runs.append((label, [side.words[token]]))
        for label, words in runs:
            if envelope.topic == topics.COMPOUNDS.name and label:
                yield f"{words[0]} = {' + '.join(label.split())}"
            elif label not in ("", "O"):
                yield f"{label.removeprefix('B-')} {' '.join(words)}"


def _evidence(evidence: Evidence, scene: _Scene, _: Envelope) -> Iterator[str]:
    """An answer is told as far as it bears on the disputes, or goes against the draft."""
    cells, draft, disputes = (
        evidence.cells,
        scene.before.get(topics.DRAFT),
        scene.before.get(topics.DISPUTES),
    )
    notable = evidence.support >= _NOTABLE
    if draft and disputes is not None:
        drafted = draft.links.find(cells) >= 0
        against = drafted & ~notable & (evidence.complete is not None)
        notable = (disputes.find(cells) >= 0) | (notable & ~drafted) | against
    for row in cells.rows(scene.pair):
        if notable[row]:
            yield f"{scene.cell(cells, row)} {evidence.support[row]:.2f}"


def _verdict(verdict: Verdict, scene: _Scene, envelope: Envelope) -> Iterator[str]:
    rows = [row for row in verdict.cells.rows(scene.pair) if verdict.accepted[row]]
    for row in rows:
        backers = f" ({', '.join(verdict.backers(int(verdict.votes[row])))})"
        final = envelope.topic == topics.LINKS.name
        yield f"{scene.cell(verdict.cells, row)} {verdict.confidence[row]:.2f}{backers * final}"
    if not rows:
        yield "none"


def _disputes(cells: Cells, scene: _Scene, _: Envelope) -> Iterator[str]:
    draft = scene.before.get(topics.DRAFT)
    confidence = draft.at(cells) if draft else np.zeros(len(cells))
    return (f"{scene.cell(cells, row)} {confidence[row]:.2f}?" for row in cells.rows(scene.pair))


def _senses(senses: Senses, scene: _Scene, _: Envelope) -> Iterator[str]:
    side = scene.text.source
    for row in np.flatnonzero(side.sentence_of[senses.tokens] == scene.pair):
        token, (down, along) = senses.tokens[row], senses.unit[row]
        near = f", near {senses.near[row]}" if senses.near[row] else ""
        meaning = f"{senses.labels[token] or 'unclear'} {senses.confidence[row]:.2f}"
        yield f"{scene.word(0, side.position[token])} is {meaning}: unit ({down},{along}){near}"


def _groups(groups: Groups, scene: _Scene, _: Envelope) -> Iterator[str]:
    """Those of one word a side only repeat the links."""
    for row in range(groups.starts[scene.pair], groups.starts[scene.pair + 1]):
        members = groups.members(row)
        if sum(map(len, members)) > 2 and groups.kind[row] != "composed":
            words = (
                side.phrase(scene.pair, own)
                for side, own in zip(scene.text.sides, members, strict=True)
            )
            yield f"{' ↔ '.join(words)} {groups.confidence[row]:.2f}"


def _selection(selection: Selection, scene: _Scene, _: Envelope) -> Iterator[str]:
    if selection.chosen[scene.pair]:
        yield f"this pair, with a doubt of {selection.doubt[scene.pair]:.2f}"


_TELLERS: dict[type, Callable[[Any, _Scene, Envelope], Iterator[str]]] = {
    Parse: _parse,
    Tags: _tags,
    Evidence: _evidence,
    Verdict: _verdict,
    Cells: _disputes,
    Senses: _senses,
    Groups: _groups,
    Selection: _selection,
}
