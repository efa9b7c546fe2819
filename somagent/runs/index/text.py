"""The part of the index that has a run's pairs, tokens and links.

Tokens are counted through the run. Each side has these arrays, under names such as `0.forms`:

- `starts`: pair n, counted from 0, has the tokens `starts[n]:starts[n + 1]`.
- `forms`, `lemmas`, `senses`: each token's row in the table `words`.
- `upos`: each token's tag, or NO_TAG without a parse.
- `partner_starts`, `partners`: each token's run of linked tokens on the other side.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.corpus.columns import Ints
from somagent.corpus.text import Labels, Side, fold
from somagent.corpus.trees import Parse, Trees
from somagent.errors import InputError, suggest
from somagent.runs.index.answers import MarkedSentence, Page, Paging, RankedPair, Use
from somagent.runs.index.database import Database, Part, Writer
from somagent.runs.index.priorities import Doubts, need_of_a_look
from somagent.runs.lexicon import NO_TAG

EMPTY_WORD = 0  # This is the id of the empty word, which a token without a sense has.
_SPAN_TYPE = np.dtype("<i4")
_SCHEMA = """
CREATE TABLE pairs (
    pair INTEGER PRIMARY KEY, source TEXT, target TEXT, source_spans BLOB, target_spans BLOB
);
CREATE TABLE words (id INTEGER PRIMARY KEY, word TEXT UNIQUE);
CREATE TABLE contractions (side INTEGER, form TEXT, words TEXT, UNIQUE (side, form, words));
"""
# Each order of pairs sorts by one array, with this sign.
_ORDERS = {"need": -1, "teaching": -1, "score": 1}
_BY_NUMBER = "number"


class _TextWriter:
    """Adds shard after shard, and numbers their words and tokens through the run."""

    def __init__(self, writer: Writer) -> None:
        self._writer, self._doubts = writer, Doubts()
        self._word_ids: defaultdict[str, int] = defaultdict(None, {"": EMPTY_WORD})
        self._word_ids.default_factory = self._word_ids.__len__
        self._tokens_before, self._links_before = [0, 0], 0
        for side in (0, 1):
            writer.extend(f"{side}.starts", np.zeros(1, np.int32))
            writer.extend(f"{side}.partner_starts", np.zeros(1, np.int32))

    def add(self, view: View) -> None:
        text, verdict = view.text, view[topics.LINKS]
        numbers = range(text.first_pair + 1, text.first_pair + len(text) + 1)
        columns = numbers, text.source.text, text.target.text, *map(_span_blobs, text.sides)
        self._writer.insert("INSERT INTO pairs VALUES (?, ?, ?, ?, ?)", zip(*columns, strict=True))
        source_words, target_words = (self._add_tokens(view, side) for side in (0, 1))
        ends = verdict.links.tokens(text)
        for side in (0, 1):
            self._add_partners(side, text.sides[side], ends[side], ends[1 - side])
        self._doubts.add(text, verdict, source_words, target_words)
        self._writer.extend("need", need_of_a_look(text, verdict))
        self._writer.extend("score", verdict.scores)
        for side in (0, 1):
            self._tokens_before[side] += text.sides[side].size
        self._links_before += len(verdict.links)

    def finish(self) -> None:
        self._writer.insert("INSERT INTO words (word, id) VALUES (?, ?)", self._word_ids.items())
        self._writer.extend("teaching", self._doubts.teaching())

    def _add_tokens(self, view: View, number: int) -> Ints:
        """Add the tokens of one side, and return the ids of their forms."""
        side, senses = view.text.sides[number], view.get(topics.SENSES)
        trees = (view.get(topics.PARSE) or Parse(None, None)).sides[number]
        forms = self._ids(side.words.unspaced(), folded=True)
        tagged = senses.sides[number] if senses else None
        untagged = np.full(side.size, EMPTY_WORD, np.int32)
        arrays = {
            "starts": side.starts[1:] + self._tokens_before[number],
            "forms": forms,
            "lemmas": self._lemma_ids(side, trees) if trees else forms,
            "upos": (trees.upos if trees else np.full(side.size, NO_TAG)).astype(np.int8),
            "senses": self._ids(tagged.labels, folded=False) if tagged else untagged,
        }
        for name, values in arrays.items():
            self._writer.extend(f"{number}.{name}", values)
        contractions = ((number, *contraction) for contraction in set(_contractions(side)))
        self._writer.insert("INSERT OR IGNORE INTO contractions VALUES (?, ?, ?)", contractions)
        return forms

    def _ids(self, labels: Labels, *, folded: bool) -> Ints:
        names = map(fold, labels.names) if folded else labels.names
        ids: Ints = np.fromiter(map(self._word_ids.__getitem__, names), np.int32)[labels.ids]
        return ids

    def _lemma_ids(self, side: Side, trees: Trees) -> Ints:
        """A pipeline adds a verb's clitics to its lemma, as in `jugar él`. They are cut off."""
        first_words = tuple(name.partition(" ")[0] for name in trees.lemma.names)
        has_space = np.array([" " in name for name in side.words.names], np.bool_)
        return np.where(
            has_space[side.words.ids],
            self._ids(trees.lemma.unspaced(), folded=True),
            self._ids(Labels(first_words, trees.lemma.ids).unspaced(), folded=True),
        )

    def _add_partners(self, number: int, side: Side, tokens: Ints, partners: Ints) -> None:
        ends = np.bincount(tokens, minlength=side.size).cumsum() + self._links_before
        by_token = partners[np.argsort(tokens, kind="stable")] + self._tokens_before[1 - number]
        self._writer.extend(f"{number}.partner_starts", ends.astype(np.int32))
        self._writer.extend(f"{number}.partners", by_token.astype(np.int32))


def _span_blobs(side: Side) -> Iterator[bytes]:
    spans = side.spans.astype(_SPAN_TYPE)
    return (spans[side.starts[n] : side.starts[n + 1]].tobytes() for n in range(len(side.text)))


def _contractions(side: Side) -> Iterator[tuple[str, str]]:
    """Give each multiword token of a treebank with its words, as `zur` with `zu der`."""
    continues = (side.spans[1:] == side.spans[:-1]).all(axis=1) & (side.position[1:] > 0)
    edges = np.flatnonzero(np.diff(continues, prepend=False, append=False))
    for first, last in edges.reshape(-1, 2).tolist():
        begin, end = side.spans[first].tolist()
        words = " ".join(side.words[token] for token in range(first, last + 1))
        yield fold(side.text[side.sentence_of[first]][begin:end]), fold(words)


def _fill(writer: Writer) -> None:
    writer.connection.executescript(_SCHEMA)
    text = _TextWriter(writer)
    for view in writer.views("indexing the text"):
        text.add(view)
    text.finish()


PART = Part("text", _fill)


def use_in(text: Database, pair: int, source: Iterable[int], target: Iterable[int]) -> Use:
    """Return a pair's two sentences, with the tokens at these positions marked."""
    [(source_text, target_text, source_spans, target_spans)] = text.select(
        "SELECT source, target, source_spans, target_spans FROM pairs WHERE pair = ?", pair
    )
    return Use(
        pair,
        _marked(source_text, source_spans, sorted(source)),
        _marked(target_text, target_spans, sorted(target)),
    )


def _marked(sentence: str, spans: bytes, tokens: list[int]) -> MarkedSentence:
    marked: Sequence[list[int]] = np.frombuffer(spans, _SPAN_TYPE).reshape(-1, 2)[tokens].tolist()
    return MarkedSentence(sentence, tokens, sorted({(begin, end) for begin, end in marked}))


def ranked_pairs(text: Database, order: str, paging: Paging) -> Page[RankedPair]:
    """Page through all pairs of the run in one of the orders."""
    if order not in (*_ORDERS, _BY_NUMBER):
        raise InputError(f"Pairs have no order '{order}'. {suggest(order, [*_ORDERS, _BY_NUMBER])}")
    measures = {name: text.array(name) for name in _ORDERS}
    total = len(text.run)
    ranked = np.arange(total)
    if order != _BY_NUMBER:
        ranked = np.argsort(_ORDERS[order] * measures[order], kind="stable")
    rows = []
    for index in ranked[paging.among(total)].tolist():
        [(source, target)] = text.select(
            "SELECT source, target FROM pairs WHERE pair = ?", index + 1
        )
        need, teaching, score = (float(values[index]) for values in measures.values())
        rows.append(RankedPair(index + 1, need, teaching, score, source, target))
    return Page(rows, total, paging.offset)
