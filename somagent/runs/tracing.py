"""Searching a run's recorded messages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

from somagent.blackboard.board import View
from somagent.blackboard.message import Envelope, loaded
from somagent.corpus.text import Bitext, fold
from somagent.errors import InputError, suggest
from somagent.runs.remarks import remarks
from somagent.runs.run import Run


@dataclass(frozen=True)
class Entry:
    """A message that a search has found."""

    envelope: Envelope
    pair: int | None = None  # counted from 1
    items: tuple[str, ...] = ()  # what the message says about that pair


def search(
    run: Run,
    *,
    pair: int | None = None,
    word: str | None = None,
    agent: str | None = None,
    round: int | None = None,
    topic: str | None = None,
    performative: str | None = None,
    conversation: int | None = None,
    thread: int | None = None,
) -> Iterator[Entry]:
    """Find envelopes or, given a `pair` or `word`, all that the last conversation said of it.

    `agent` is the sender. `thread` is a message's id: it selects that message, what it replies to,
    and all replies to it.
    """
    wanted = _thread(run.trace, thread) if thread is not None else run.trace
    for label, value, field in (
        ("agent", agent, "sender"),
        ("topic", topic, "topic"),
        ("performative", performative, "performative"),
    ):
        if value is not None:
            known = {getattr(envelope, field) for envelope in run.trace}
            chosen = {
                name
                for name in known
                if value.lower() in (name.lower(), regex.split("[.-]", name)[0].lower())
            }
            if not chosen:
                raise InputError(f"No message has the {label} '{value}'. {suggest(value, known)}")
            wanted = [envelope for envelope in wanted if getattr(envelope, field) in chosen]
    wanted = [
        e for e in wanted if round in (None, e.round) and conversation in (None, e.conversation)
    ]
    if pair is None and word is None:
        return map(Entry, wanted)
    if conversation is not None and run.trace and conversation != run.trace[-1].conversation:
        last = run.trace[-1].conversation
        raise InputError(f"Payloads are kept only for the last conversation, number {last}.")
    return _slices(run, {envelope.id for envelope in wanted}, pair, word)


def _thread(trace: Sequence[Envelope], start: int) -> list[Envelope]:
    """A message, the chain of those that led to it, and all that reply to it."""
    if not 0 <= start < len(trace):
        raise InputError(f"There is no message {start}: the ids run from 0 to {len(trace) - 1}.")
    ids = {start}
    for envelope in trace[start:]:
        if envelope.in_reply_to in ids:
            ids.add(envelope.id)
    earlier = trace[start].in_reply_to
    while earlier is not None:
        ids.add(earlier)
        earlier = trace[earlier].in_reply_to
    return [trace[number] for number in sorted(ids)]


def pairs_with(text: Bitext, word: str) -> list[int]:
    """The pairs of a shard that have the word on either side."""
    found: set[int] = set()
    for side in text.sides:
        found.update(side.sentence_of[side.words.equal(word)].tolist())
    return sorted(found)


def _slices(run: Run, ids: set[int], pair: int | None, word: str | None) -> Iterator[Entry]:
    """What the messages with these ids say about the pair, or about the word in any pair."""
    mention = regex.compile(rf"(?<!\w){regex.escape(fold(word or ''))}(?!\w)")
    only = None if pair is None else run.locate(pair)
    for number, shard in enumerate(run.board.shards):
        if only and only[0] != number:
            continue
        text = View(shard).text
        places = [only[1]] if only else pairs_with(text, word or "")
        messages = loaded(shard) if places else []
        for place in places:
            for remark in remarks(messages, place, brief=False):
                items = tuple(
                    item for item in remark.items if not word or mention.search(fold(item))
                )
                if items and remark.envelope.id in ids:
                    yield Entry(remark.envelope, text.first_pair + place + 1, items)
