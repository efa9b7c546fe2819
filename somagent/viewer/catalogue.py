"""The answers to the page's questions, read from the run as they are asked."""

import csv
import math
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.message import Message, loaded
from somagent.corpus.columns import Floats
from somagent.corpus.formats import gold as gold_format
from somagent.corpus.formats.gold import GoldPair
from somagent.corpus.text import Bitext
from somagent.errors import InputError
from somagent.methods.arbiter.doubt import doubt
from somagent.methods.cognates.kinship import is_cognate
from somagent.runs import enriched
from somagent.runs.remarks import remarks
from somagent.runs.run import Run
from somagent.runs.why import PairAccount
from somagent.viewer import cells, concordance, tables

if TYPE_CHECKING:
    from somagent.society.senses import SenseTagger

Answer = dict[str, Any]
_PAGE_SIZE = 50  # pairs in a page of the Doubt view
_MOST_DIGITS = 11  # of a number in a query; no run has so many pairs
_QUOTED_LENGTH = 20  # characters of a bad query that an error repeats


class Catalogue:
    """Each question is a method that takes the page's query and returns JSON values."""

    def __init__(self, run: Run, gold: Path | None = None, *, one_based: bool = False) -> None:
        self.run, self.gold_path = run, gold
        self._gold = gold_format.read(gold, one_based=one_based) if gold else []
        self._gold_by_text = {
            tuple(" ".join(side.split()) for side in pair.text): pair
            for pair in self._gold
            if pair.text
        }
        if self._gold and not self._gold_by_text and len(self._gold) != len(run):
            raise InputError(
                f"{gold} has {len(self._gold)} pairs but the run has {len(run)}. "
                "Give gold with its text."
            )
        # Pairs are mostly asked for in order, so the shard last read is kept.
        self._shard_messages = lru_cache(maxsize=1)(self._read_shard)
        self._account = lru_cache(maxsize=1)(self._read_account)
        methods = (
            *(self.overview, self.pair, self.doubt, self.word, self.maps, self.map, self.unit),
            *(self.cognates, self.catenae, self.rules, self.agents, self.cell),
        )
        self.questions: dict[str, Callable[[str], Answer]] = {
            method.__name__: method for method in methods
        }

    def _read_shard(self, shard: int) -> list[Message]:
        return loaded(self.run.board.shards[shard])

    def overview(self, _: str = "") -> Answer:
        """Give the run's summary."""
        names = ("society", "signature", "pairs", "links", "languages")
        return {name: getattr(self.run.summary, name) for name in names}

    def _read_account(self, number: int) -> PairAccount:
        shard, place = self.run.locate(number)
        return PairAccount(self._shard_messages(shard), place)

    def pair(self, number: str) -> Answer:
        """Give a pair's enriched record, its gold links, and what each message says about it."""
        account = self._account(_number(number))
        messages, place = list(account.messages), account.place
        view = View(messages)
        said = {remark.envelope.id: remark.items for remark in remarks(messages, place)}
        record = next(enriched.records(view, place, place + 1))
        source, target = record["source"]["tokens"], record["target"]["tokens"]
        for link in record["links"]:
            link["cognate"] = is_cognate(source[link["source"]], target[link["target"]])
        return record | {
            "gold": self._gold_links(view.text, place),
            "messages": [
                asdict(envelope) | {"items": said.get(envelope.id, ())}
                for envelope, _ in messages
                if envelope.round > 0  # Round 0 only posts the corpus.
            ],
            "opinions": list(map(cells.describe_opinion, account.opinions)),
            "disputes": list(cells.disputes(messages, place)),
        }

    def cell(self, query: str) -> Answer:
        """Give the account of one cell. `query` is `pair:i:j`."""
        number, _, rest = query.partition(":")
        i, _, j = rest.partition(":")
        account, cell = self._account(_number(number)), (_number(i, least=0), _number(j, least=0))
        sides = zip(View(account.messages).text.sides, cell, strict=True)
        if any(position >= side.lengths[account.place] for side, position in sides):
            raise InputError(f"Pair {number} has no cell {i}-{j}.")
        return cells.account_of(account, cell)

    def weighed_cells(self, number: int) -> list[str]:
        """List the queries for those cells of a pair that the Arbiter has weighed."""
        return [f"{number}:{i}:{j}" for i, j in cells.weighed(self._account(number))]

    def _gold_links(self, text: Bitext, place: int) -> list[tuple[int, int, bool]] | None:
        """Return a pair's gold links over the user's tokens, as (i, j, whether it is sure)."""
        pair: GoldPair | None = None
        if self._gold_by_text:
            pair = self._gold_by_text.get(tuple(side.user_tokens()[place] for side in text.sides))
        elif self._gold:
            pair = self._gold[text.first_pair + place]
        return [(*link, link in pair.sure) for link in sorted(pair.possible)] if pair else None

    @cached_property
    def _doubts_and_scores(self) -> tuple[Floats, Floats]:
        """The Arbiter's doubt about every pair of the run, and every pair's score."""
        doubts: list[Any] = [np.zeros(0)]  # A run may have no shards.
        scores: list[Any] = [np.zeros(0)]
        for view in self.run.views():
            verdict = view[topics.LINKS]
            doubts.append(doubt(verdict))
            scores.append(verdict.scores)
        return np.concatenate(doubts), np.concatenate(scores)

    def doubt(self, query: str) -> Answer:
        """List the worst pairs. `query` is `doubt` or `score`, a colon, and a page from 1 up."""
        order, _, page = query.partition(":")
        doubts, scores = self._doubts_and_scores
        ranked = np.argsort(scores if order == "score" else -doubts, kind="stable")
        first = (_number(page or "1") - 1) * _PAGE_SIZE
        texts: dict[int, Bitext] = {}
        rows = []
        for index in ranked[first : first + _PAGE_SIZE].tolist():
            shard, place = self.run.locate(index + 1)
            if shard not in texts:
                texts[shard] = self.run.board.view(shard).text
            sentences = (side.text[place] for side in texts[shard].sides)
            rows.append((index + 1, float(doubts[index]), float(scores[index]), *sentences))
        return {"rows": rows, "pages": math.ceil(len(ranked) / _PAGE_SIZE)}

    def word(self, word: str) -> Answer:
        """Give the translations, the senses and some uses of a word or lemma of either language."""
        return concordance.look_up(self.run, word.strip())

    @cached_property
    def _tagger(self) -> "SenseTagger":
        from somagent.society.senses import SenseTagger

        return SenseTagger(self.run)

    def maps(self, _: str) -> Answer:
        """List the words that have a map, first those whose further senses are seen most."""
        senses_of = [
            (word, part.senses_of(number))
            for part in self._tagger.memory.parts
            for number, word in enumerate(part.words)
        ]
        senses_of.sort(key=lambda entry: sum(sense.seen for sense in entry[1][1:]), reverse=True)
        return {"words": [(word, [sense.name for sense in senses]) for word, senses in senses_of]}

    def map(self, word: str) -> Answer:
        """Give a word's self-organising map, with the sense of each unit."""
        from somagent.society.map_picture import MapPicture

        picture = MapPicture.of(*self._tagger.look_up(word))
        grids = {name: getattr(picture, name).tolist() for name in ("sense", "purity", "ridges")}
        senses = [sense._asdict() for sense in picture.senses]
        return grids | {"near": picture.near, "senses": senses}

    def unit(self, query: str) -> Answer:
        """Give the uses that fall on one unit of a word's map. `query` is `row:column:word`."""
        row, _, rest = query.partition(":")
        column, _, word = rest.partition(":")
        unit = _number(row, least=0), _number(column, least=0)
        return {"uses": concordance.uses_on_unit(self.run, word, unit)}

    @cached_property
    def _sample(self) -> Run:
        return tables.first_shards(self.run)

    def cognates(self, _: str) -> Answer:
        return tables.cognates(self._sample)

    def catenae(self, _: str) -> Answer:
        return tables.catenae(self._sample)

    def rules(self, _: str) -> Answer:
        return tables.rules(self._sample)

    def agents(self, _: str = "") -> Answer:
        """Give each agent's seconds by step, and the number of messages that it sent."""
        seconds: defaultdict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
        for row in csv.DictReader(self.run.timings.splitlines()):
            seconds[row["agent"]][row["step"]] += float(row["seconds"])
        # A subagent sends as `agent.behaviour`, and is counted with its agent.
        messages = Counter(envelope.agent for envelope in self.run.trace)
        return {
            "agents": [
                {"name": name, "steps": steps, "messages": messages[name]}
                for name, steps in seconds.items()
            ]
        }


def _number(text: str, least: int = 1) -> int:
    if not (text.isascii() and text.isdigit() and len(text) <= _MOST_DIGITS and int(text) >= least):
        raise InputError(f"'{text[:_QUOTED_LENGTH]}' is not a number from {least} up.")
    return int(text)
