"""What each kind of message says about one pair, in words."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.message import Envelope, Message
from somagent.corpus.columns import Columns
from somagent.corpus.evidence import Disputes, Effects, Evidence, Verdict
from somagent.corpus.findings import Groups, Selection, Tags
from somagent.corpus.links import Cells
from somagent.corpus.telling import Tells, ToldPair
from somagent.corpus.trees import UPOS, Parse
from somagent.runs.credit import agents_of_links
from somagent.runs.opinions import reasons

_DEBATE = {topic.name for topic in topics.DEBATE}
_LIKELY = 0.4  # In brief, evidence on whole pairs is told from this support on.
NOTICEABLE_EFFECT = 0.005  # A smaller effect would be printed as 0.00.


@dataclass(frozen=True)
class Remark:
    """The part of one message that is about the pair."""

    envelope: Envelope
    items: tuple[str, ...]


@dataclass(frozen=True)
class Context(ToldPair):
    """A message among the others of its shard, and the pair that it is told for."""

    messages: list[Message]
    number: int  # The message's place among them.

    @property
    def envelope(self) -> Envelope:
        return self.messages[self.number].envelope

    @cached_property
    def draft(self) -> Verdict | None:
        """The draft that was on the board when the message was posted."""
        return View(self.messages[: self.number]).get(topics.DRAFT)


def remarks(messages: list[Message], pair: int, *, brief: bool = True) -> list[Remark]:
    """What each of a shard's messages says about a pair, which is counted from the shard's start.

    In `brief`, evidence on whole pairs is cut to its likely cells, and a later draft or analysis
    to its changes. Answers and objections are always told in full.
    """
    text, found = View(messages).text, []
    analysed = defaultdict[tuple[str, str], set[str]](set)  # The items told, by agent and topic.
    for number, (envelope, handle) in enumerate(messages):
        context = Context(text, pair, brief, messages, number)
        payload = handle.get()
        items = _tell(payload, context) if envelope.round else ()
        if brief and envelope.topic not in _DEBATE:
            known = analysed[envelope.agent, envelope.topic]
            items = tuple(item for item in items if item not in known)
            known.update(items)
        if items:
            found.append(Remark(envelope, items))
    return found


def _tell(payload: Columns, context: Context) -> tuple[str, ...]:
    if isinstance(payload, Tells):
        return tuple(payload.tell(context))
    tell = _TELLERS.get(type(payload))
    return tuple(tell(payload, context)) if tell else ()


def _parse(parse: Parse, context: Context) -> Iterator[str]:
    for number, (side, trees) in enumerate(zip(context.text.sides, parse.sides, strict=True)):
        if trees and trees.projected:
            yield f"(the {('source', 'target')[number]}'s tree is projected)"
        for position, token in enumerate(side.tokens(context.pair)):
            if not trees or (context.brief and UPOS[trees.upos[token]] == "PUNCT"):
                continue
            head = f" of {side.words[trees.head[token]]}" if trees.head[token] >= 0 else ""
            analysis = f"{UPOS[trees.upos[token]]} {trees.lemma[token]}, {trees.relation[token]}"
            yield f"{context.word(number, position)} {analysis}{head}"


def _tags(tags: Tags, context: Context) -> Iterator[str]:
    """Adjacent tokens of one chunk or role are told together."""
    for side, labels in zip(context.text.sides, tags.sides, strict=True):
        if not labels:
            continue
        spans: list[tuple[str, list[str]]] = []
        for token in side.tokens(context.pair):
            label = labels[token]
            repeats = bool(spans) and label == spans[-1][0] and not label.startswith("B-")
            if spans and (label.startswith("I-") or repeats):
                spans[-1][1].append(side.words[token])
            else:
                spans.append((label, [side.words[token]]))
        for label, words in spans:
            if context.envelope.topic == topics.COMPOUNDS.name and label:
                yield f"{words[0]} = {' + '.join(label.split())}"
            elif label not in ("", "O"):
                yield f"{label.removeprefix('B-')} {' '.join(words)}"


def _evidence(evidence: Evidence, context: Context) -> Iterator[str]:
    given, unlikely = reasons(evidence, context.text, context.pair), 0
    is_cut = context.brief and evidence.complete is not None
    for row, cell in context.cells(evidence.cells):
        if is_cut and evidence.support[row] < _LIKELY:
            unlikely += 1
        else:
            reason = f" ({given[cell]})" if cell in given and not is_cut else ""
            yield f"{context.cell(cell)} {evidence.support[row]:.2f}{reason}"
    if unlikely:
        yield f"and {unlikely} more below {_LIKELY:.2f}"


def _verdict(verdict: Verdict, context: Context) -> Iterator[str]:
    if context.envelope.topic == topics.LINKS.name:
        yield from _links(verdict, context)
    elif context.brief and context.draft:
        yield from _changes(context.draft, verdict, context)
    else:
        yield from _draft(verdict, context)
    is_told_whole = context.envelope.topic == topics.LINKS.name or not context.draft
    if is_told_whole and not verdict.links.links(context.pair):
        yield "no links"


def _links(verdict: Verdict, context: Context) -> Iterator[str]:
    links, confidence = verdict.above(None)
    rows = links.rows(context.pair)
    credited = agents_of_links(View(context.messages), slice(rows.start, rows.stop))
    for (row, cell), agents in zip(context.cells(links), credited, strict=True):
        credit = f" ({', '.join(agents)})" if agents else ""
        yield f"{context.cell(cell)} {confidence[row]:.2f}{credit}"


def _draft(verdict: Verdict, context: Context) -> Iterator[str]:
    for row, cell in context.cells(verdict.cells):
        if verdict.accepted[row]:
            yield f"{context.cell(cell)} {verdict.confidence[row]:.2f}"
        elif not context.brief:
            yield f"not {context.cell(cell)} {verdict.confidence[row]:.2f}"


def _changes(before: Verdict, after: Verdict, context: Context) -> Iterator[str]:
    linked = set(before.links.links(context.pair))
    for row, cell in context.cells(after.cells):
        if after.accepted[row] != (cell in linked):
            change = "adds" if after.accepted[row] else "drops"
            yield f"{change} {context.cell(cell)} {after.confidence[row]:.2f}"


def _disputes(cells: Cells, context: Context) -> Iterator[str]:
    confidence = context.draft.at(cells) if context.draft else np.zeros(len(cells))
    for row, cell in context.cells(cells):
        objector = cells.objector[row] if isinstance(cells, Disputes) else ""
        objection = f" ({objector} objects)" if objector else ""
        yield f"{context.cell(cell)} {confidence[row]:.2f}?{objection}"


def _effects(effects: Effects, context: Context) -> Iterator[str]:
    """In brief they are left out, because the links name the agents that raised them."""
    if context.brief:
        return
    confidence = View(context.messages)[topics.LINKS].at(effects.cells)
    for row, cell in context.cells(effects.cells):
        changes = zip(effects.agents, confidence[row] - effects.without[:, row], strict=True)
        told = [
            f"{agent} {change:+.2f}"
            for agent, change in changes
            if abs(change) >= NOTICEABLE_EFFECT
        ]
        yield f"{context.cell(cell)} {', '.join(told) or 'none'}"


def _groups(groups: Groups, context: Context) -> Iterator[str]:
    """In brief, composed groups are left out, and so are those that only repeat a link."""
    for row in range(groups.starts[context.pair], groups.starts[context.pair + 1]):
        source, target = groups.members(row)
        repeats_a_link = len(source) + len(target) <= 2
        if not (context.brief and (repeats_a_link or groups.kind[row] == "composed")):
            source_words = context.text.source.phrase(context.pair, source)
            target_words = context.text.target.phrase(context.pair, target)
            yield f"{source_words} ↔ {target_words} {groups.confidence[row]:.2f}"


def _selection(selection: Selection, context: Context) -> Iterator[str]:
    if selection.chosen[context.pair]:
        yield f"this pair, with a doubt of {selection.doubt[context.pair]:.2f}"


_TELLERS: dict[type, Callable[[Any, Context], Iterator[str]]] = {
    Parse: _parse,
    Tags: _tags,
    Evidence: _evidence,
    Verdict: _verdict,
    Disputes: _disputes,
    Cells: _disputes,  # Runs of format 1 have their disputes as plain cells.
    Effects: _effects,
    Groups: _groups,
    Selection: _selection,
}
