"""The answers to the page's questions, read from the run as they are asked."""

import csv
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from somagent.blackboard import topics
from somagent.blackboard.board import Board, View
from somagent.corpus.formats import gold as gold_format
from somagent.corpus.formats.gold import GoldPair
from somagent.corpus.text import Bitext, fold
from somagent.errors import InputError
from somagent.methods.arbiter.doubt import doubt
from somagent.runs import enriched, explain, inquiry
from somagent.runs.run import Run

Answer = dict[str, Any]
_PAGE, _LISTED = 50, 400
_SAMPLE = 3  # shards that the lists of cognates, catenae and rules are gathered from


class Catalogue:
    def __init__(self, run: Run, gold: Path | None = None, *, one_based: bool = False) -> None:
        self.run = run
        self._gold = gold_format.read(gold, one_based=one_based) if gold else []
        self._gold_by_text = {
            tuple(" ".join(s.split()) for s in p.text): p for p in self._gold if p.text
        }
        if self._gold and not self._gold_by_text and len(self._gold) != len(run):
            raise InputError(
                f"{gold} has {len(self._gold)} pairs but the run has {len(run)}. "
                "Give gold with its text."
            )
        self.questions: dict[str, Callable[[str], Answer]] = {
            own.__name__: own
            for own in (
                self.overview,
                self.pair,
                self.doubt,
                self.word,
                self.maps,
                self.map,
                self.unit,
                self.cognates,
                self.catenae,
                self.rules,
                self.agents,
            )
        }

    def overview(self, _: str = "") -> Answer:
        summary = self.run.summary
        return {
            "society": summary.society,
            "signature": summary.signature,
            "pairs": summary.pairs,
            "links": summary.links,
            "languages": summary.languages,
        }

    def pair(self, number: str) -> Answer:
        messages, place = self.run.messages_about(_number(number))
        view, said = (
            View(messages),
            {r.envelope.id: r.items for r in explain.remarks(messages, place)},
        )
        return next(enriched.records(view, place, place + 1)) | {
            "gold": self._gold_links(view.text, place),
            "messages": [asdict(e) | {"items": said.get(e.id, ())} for e, _ in messages if e.round],
            "opinions": [
                {
                    "id": own.envelope.id,
                    "complete": own.complete,
                    "cells": [(*cell, round(value, 3)) for cell, value in own.values.items()],
                    "accepted": None if own.accepted is None else sorted(own.accepted),
                }
                for own in inquiry.opinions(messages, place)
            ],
        }

    def _gold_links(self, text: Bitext, place: int) -> list[tuple[int, int, bool]] | None:
        """Over the user's own tokens; the flag marks a sure link."""
        pair: GoldPair | None = None
        if self._gold_by_text:
            pair = self._gold_by_text.get(tuple(side.user_tokens()[place] for side in text.sides))
        elif self._gold:
            pair = self._gold[text.first_pair + place]
        return [(*link, link in pair.sure) for link in sorted(pair.possible)] if pair else None

    @cached_property
    def _doubts(self) -> tuple[Any, Any]:
        found = [
            (doubt(verdict := view[topics.LINKS]), verdict.scores) for view in self.run.views()
        ]
        return np.concatenate([[], *(own for own, _ in found)]), np.concatenate(
            [[], *(own for _, own in found)]
        )

    def doubt(self, query: str) -> Answer:
        """`query` is the order, `doubt` or `score`, a colon, and a page counted from 1."""
        (doubts, scores), (order, _, page) = self._doubts, query.partition(":")
        ranked = np.argsort(scores if order == "score" else -doubts, kind="stable")
        shown = ranked[(_number(page or "1") - 1) * _PAGE :][:_PAGE].tolist()
        texts: dict[int, Bitext] = {}
        rows = []
        for index in shown:
            shard, place = self.run.locate(index + 1)
            texts[shard] = text = texts.get(shard) or self.run.board.view(shard).text
            rows.append(
                (
                    index + 1,
                    float(doubts[index]),
                    float(scores[index]),
                    *(s.text[place] for s in text.sides),
                )
            )
        return {"rows": rows, "pages": -(-len(ranked) // _PAGE)}

    def word(self, word: str) -> Answer:
        """A word or lemma of either language: its translations, its senses and some uses."""
        translations, senses = Counter[str](), Counter[str]()
        uses: defaultdict[str, list[Answer]] = defaultdict(list)
        for view in self.run.views():
            for side, tokens in enumerate(_occurrences(view, word.strip())):
                if not len(tokens):
                    continue
                ends, other = view[topics.LINKS].links.tokens(view.text), view.text.sides[1 - side]
                parse, tagged = view.get(topics.PARSE), None if side else view.get(topics.SENSES)
                trees = parse.sides[1 - side] if parse else None
                partners: defaultdict[int, list[int]] = defaultdict(list)
                for row in np.flatnonzero(np.isin(ends[side], tokens)).tolist():
                    partners[int(ends[side][row])].append(int(ends[1 - side][row]))
                for token in tokens.tolist():
                    name = " ".join(
                        fold((trees.lemma if trees else other.words)[own])
                        for own in partners[token]
                    )
                    translations[name] += 1
                    senses.update([tagged.labels[token]] if tagged and tagged.labels[token] else [])
                    if len(uses[name]) < _PAGE // 2:
                        marked = ([token], partners[token])[:: -1 if side else 1]
                        uses[name].append(
                            _use(view.text, int(view.text.sides[side].sentence_of[token]), marked)
                        )
        listed = [
            {"word": name, "count": count, "uses": uses[name]}
            for name, count in translations.most_common(_PAGE)
        ]
        return {
            "count": translations.total(),
            "translations": listed,
            "senses": senses.most_common(),
        }

    @cached_property
    def _tagger(self) -> Any:
        from somagent.society.senses import SenseTagger

        return SenseTagger(self.run)

    def maps(self, _: str) -> Answer:
        words = [
            (word, part.senses_of(n))
            for part in self._tagger.memory.parts
            for n, word in enumerate(part.words)
        ]
        words.sort(key=lambda entry: -sum(sense.seen for sense in entry[1][1:]))
        return {"words": [(word, [sense.name for sense in senses]) for word, senses in words]}

    def map(self, word: str) -> Answer:
        from somagent.society.map_picture import MapPicture

        picture = MapPicture.of(*self._tagger.look_up(word))
        grids = {name: getattr(picture, name).tolist() for name in ("sense", "purity", "ridges")}
        return grids | {
            "near": picture.near,
            "senses": [sense._asdict() for sense in picture.senses],
        }

    def unit(self, query: str) -> Answer:
        """`query` is the unit's row and column and the word, with colons between."""
        down, along, word = (query.split(":", 2) + ["", ""])[:3]  # noqa: RUF005
        unit = _number(down, 0), _number(along, 0)

        def uses() -> Iterator[Answer]:
            for view in self.run.views():
                if senses := view.get(topics.SENSES):
                    here = senses.tokens[(senses.unit == unit).all(axis=1)]
                    source, target = view[topics.LINKS].links.tokens(view.text)
                    for token in np.intersect1d(here, _occurrences(view, word)[0]).tolist():
                        marked = [token], target[source == token].tolist()
                        yield _use(view.text, int(view.text.source.sentence_of[token]), marked)

        return {"uses": list(islice(uses(), _PAGE // 2))}

    @cached_property
    def _sample(self) -> Run:
        shards = self.run.board.shards[:_SAMPLE]
        pairs = (*self.run.summary.shard_starts, len(self.run))[len(shards)]
        board = Board(message for shard in shards for message in shard)
        return replace(self.run, board=board, summary=replace(self.run.summary, pairs=pairs))

    def _tables(self, *tables: tuple[str, tuple[str, ...], Iterable[Iterable[object]]]) -> Answer:
        listed = [
            {"title": t, "columns": c, "rows": list(map(tuple, islice(rows, _LISTED)))}
            for t, c, rows in tables
        ]
        return {"tables": listed, "pairs": len(self._sample)}

    def cognates(self, _: str) -> Answer:
        from somagent.society import run_cognates

        return self._tables(
            ("Cognates", ("Source", "Target", "Score"), run_cognates.cognates(self._sample)),
            (
                "False friends",
                ("Source", "Look-alike", "Similarity", "Translation"),
                run_cognates.false_friends(self._sample),
            ),
            (
                "Correspondences",
                ("Letters", "Become", "Word pairs", "Probability"),
                run_cognates.correspondences(self._sample),
            ),
        )

    def catenae(self, _: str) -> Answer:
        from somagent.society import catena_table

        return self._tables(
            (
                "Non-literal",
                ("Source", "Target", "Count", "Score", "Construction", "Shifts"),
                (pair.row for pair in catena_table.non_literal(self._sample)),
            ),
            (
                "Most frequent",
                ("Source", "Target", "Count", "Confidence", "Kind", "Shifts"),
                (pair.row for pair in catena_table.pairs(self._sample)),
            ),
        )

    def rules(self, _: str) -> Answer:
        counts: defaultdict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
        for pair in self._sample:
            for rule in pair.rules:
                sides = zip((pair.source, pair.target), (rule.source, rule.target), strict=True)
                counts[rule.kind][
                    tuple(" ".join(s.tokens[n].lemma or "" for n in own) for s, own in sides)
                ] += 1
        if not counts:
            raise InputError(
                "This run has no transfer rules. They need `default`, and trees on both sides."
            )
        titles = {"argument": "A predicate with an argument", "lexical": "Lexical"}
        return self._tables(
            *(
                (
                    title,
                    ("Source", "Target", "Count"),
                    [(*words, n) for words, n in counts[kind].most_common()],
                )
                for kind, title in titles.items()
            )
        )

    def agents(self, _: str = "") -> Answer:
        seconds: defaultdict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
        for row in csv.DictReader(self.run.timings.splitlines()):
            seconds[row["agent"]][row["step"]] += float(row["seconds"])
        messages = Counter(envelope.sender.partition(".")[0] for envelope in self.run.trace)
        return {
            "agents": [
                {"name": name, "steps": steps, "messages": messages[name]}
                for name, steps in seconds.items()
            ]
        }


def _number(text: str, least: int = 1) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 12 and int(text) >= least):
        raise InputError(f"'{text[:20]}' is not a number from {least} up.")
    return int(text)


def _occurrences(view: View, word: str) -> list[Any]:
    """By side, the tokens that are the word or have it as their lemma."""
    parse, found = view.get(topics.PARSE), []
    for number, side in enumerate(view.text.sides):
        trees = parse.sides[number] if parse else None
        found.append(
            np.flatnonzero(side.words.equal(word) | (trees.lemma.equal(word) if trees else False))
        )
    return found


def _use(text: Bitext, pair: int, marked: tuple[list[int], ...]) -> Answer:
    """Both sentences, with the character spans to mark in each."""
    sides = [
        {
            "text": side.text[pair],
            "marks": sorted({tuple(side.spans[token].tolist()) for token in tokens}),
        }
        for side, tokens in zip(text.sides, marked, strict=True)
    ]
    return {"pair": text.first_pair + pair + 1, "sides": sides}
