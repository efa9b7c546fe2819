"""Searching a run's recorded messages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

from somagent.blackboard.board import View
from somagent.blackboard.message import Envelope, loaded
from somagent.corpus.text import Bitext, fold
from somagent.errors import InputError, suggest
from somagent.runs import explain
from somagent.runs.run import Run


@dataclass(frozen=True)
class Entry:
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
    """Envelopes; or with a `pair` or `word`, what the last conversation's messages say about it.

    `agent` is the sender. `thread` is a message's id: it selects that message, what it replies to,
    and all replies to it.
    """
    wanted = _thread(run.trace, thread) if thread is not None else run.trace
    for name, value, field in (
        ("agent", agent, "sender"),
        ("topic", topic, "topic"),
        ("performative", performative, "performative"),
    ):
        if value is not None:
            known = {getattr(envelope, field) for envelope in run.trace}
            chosen = {
                own
                for own in known
                if value.lower() in (own.lower(), regex.split("[.-]", own)[0].lower())
            }
            if not chosen:
                raise InputError(f"No message has the {name} '{value}'. {suggest(value, known)}")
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
    found: set[int] = set()
    for side in text.sides:
        found.update(side.sentence_of[side.words.equal(word)].tolist())
    return sorted(found)


def _slices(run: Run, ids: set[int], pair: int | None, word: str | None) -> Iterator[Entry]:
    mention = regex.compile(rf"(?<!\w){regex.escape(fold(word or ''))}(?!\w)")
    only = None if pair is None else run.locate(pair)
    for number, shard in enumerate(run.board.shards):
        if only and only[0] != number:
            continue
        text = View(shard).text
        places = [only[1]] if only else pairs_with(text, word or "")
        messages = loaded(shard) if places else []
        for place in places:
            for remark in explain.remarks(messages, place):
                items = tuple(
                    item for item in remark.items if not word or mention.search(fold(item))
                )
                if items and remark.envelope.id in ids:
                    yield Entry(remark.envelope, text.first_pair + place + 1, items)
