"""The corpus on its way to the board: workers make its shards, and keep them."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from somagent.blackboard import topics
from somagent.blackboard.store import Handle, Store
from somagent.blackboard.topics import Topic
from somagent.corpus import column_files
from somagent.corpus.columns import Columns
from somagent.corpus.shards import PendingShards, Shard, ShardMaker, ShardNotes
from somagent.corpus.text import Bitext, Labels
from somagent.runtime.workers import Workers


class Posting(NamedTuple):
    """A part of the corpus, ready to be posted."""

    shard: int
    topic: Topic[Columns]
    handle: Handle


class StoredCorpus(NamedTuple):
    postings: list[Posting]
    tokens: int
    given_trees: tuple[bool, bool]
    digest: bytes


class _Job(NamedTuple):
    shard: int
    make: ShardMaker
    earlier_parse: Handle | None


class _Facts(NamedTuple):
    """What a run needs to know of a shard, without having it at hand."""

    topics: list[Topic[Columns]]
    notes: ShardNotes
    tokens: int
    given_trees: tuple[bool, bool] | None
    digest: bytes


def read_corpus(
    shards: Iterable[Shard] | PendingShards,
    earlier_parses: Sequence[Handle],
    workers: Workers,
    store: Store,
    *,
    hashed: bool,
) -> StoredCorpus:
    """Put each shard's text and any trees into the store. The digest counts only if `hashed`."""
    if not isinstance(shards, PendingShards):
        shards = PendingShards(partial(_ready_made, shard) for shard in shards)
    jobs = (
        _Job(number, make, earlier_parses[number] if earlier_parses else None)
        for number, make in enumerate(shards.makers)
    )
    postings, tokens, given_trees, content = [], 0, (False, False), hashlib.sha256()
    for number, (handles, facts) in enumerate(workers.keep(partial(_make, hashed), jobs, store)):
        workers.progress("reading", number, 0)
        shards.take_notes(facts.notes)
        tokens, given_trees = tokens + facts.tokens, facts.given_trees or given_trees
        content.update(facts.digest)
        for topic, handle in zip(facts.topics, handles, strict=True):
            postings.append(Posting(number, topic, handle))
    return StoredCorpus(postings, tokens, given_trees, content.digest())


def _ready_made(shard: Shard) -> tuple[Shard, ShardNotes]:
    return shard, ShardNotes()


def _make(hashed: bool, job: _Job) -> tuple[list[Columns], _Facts]:
    (text, trees), notes = job.make()
    for side in text.sides:
        side.words.cache_spelling()
    posts: dict[Topic[Columns], Columns] = {topics.TEXT: text}
    if trees:
        posts[topics.TREEBANK] = trees
    if job.earlier_parse:
        posts[topics.EARLIER_PARSE] = job.earlier_parse.get()
    payloads = list(posts.values())
    facts = _Facts(
        list(posts),
        notes,
        tokens=text.source.size + text.target.size,
        given_trees=(trees.source is not None, trees.target is not None) if trees else None,
        digest=_digest(text, payloads[1:]) if hashed else b"",
    )
    return payloads, facts


def _digest(text: Bitext, analyses: Sequence[Columns]) -> bytes:
    """Hash a shard. Its words count as code points, since making strings of them holds the GIL."""
    source, target = (replace(side, words=Labels((), side.words.ids)) for side in text.sides)
    records = replace(text, source=source, target=target), *analyses
    spellings = (hashlib.sha256(side.words.points.data).digest() for side in text.sides)
    return b"".join((*map(column_files.digest, records), *spellings))
