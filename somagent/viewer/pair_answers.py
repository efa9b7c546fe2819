"""The page's questions about one pair: its record, the debate, and the account of a cell."""

import threading
from collections.abc import Iterator
from dataclasses import asdict
from functools import lru_cache
from typing import Any, cast

from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.message import Message, loaded
from somagent.corpus.evidence import Disputes
from somagent.corpus.links import Cells, Link
from somagent.errors import InputError
from somagent.methods.cognates.kinship import is_cognate
from somagent.runs import enriched
from somagent.runs.opinions import PairOpinion
from somagent.runs.remarks import remarks
from somagent.runs.run import Run
from somagent.runs.why import PairAccount
from somagent.viewer.gold_comparison import GoldComparison
from somagent.viewer.query import Answer, Query

_DECIMALS = 6  # With fewer, the page's own rounding could disagree with the sentences beside it.
_KEPT_SHARDS = 3  # A reader goes back and forth between a list and a few of its pairs.


class PairAnswers:
    """It reads a pair's answers from the messages of its shard."""

    def __init__(self, run: Run, gold: GoldComparison | None) -> None:
        self._run, self._gold = run, gold
        self._shard_messages = lru_cache(maxsize=_KEPT_SHARDS)(self._read_shard)
        self._account = lru_cache(maxsize=1)(self._read_account)
        self._lock = threading.Lock()

    def account(self, number: int) -> PairAccount:
        """Return the account of a pair. Questions that arrive together read its shard once."""
        with self._lock:
            return self._account(number)

    def _read_shard(self, shard: int) -> list[Message]:
        return loaded(self._run.board.shards[shard])

    def _read_account(self, number: int) -> PairAccount:
        shard, place = self._run.locate(number)
        return PairAccount(self._shard_messages(shard), place)

    def pair(self, query: Query) -> Answer:
        """Give a pair's enriched record, its gold links, and what each message says about it."""
        account = self.account(query.number("q"))
        messages, place = list(account.messages), account.place
        said = {remark.envelope.id: remark.items for remark in remarks(messages, place)}
        record = next(enriched.records(View(messages), place, place + 1))
        source, target = record["source"]["tokens"], record["target"]["tokens"]
        for link in record["links"]:
            link["cognate"] = is_cognate(source[link["source"]], target[link["target"]])
        return record | {
            "gold": self._gold.of_pair(record) if self._gold else None,
            "messages": [
                asdict(envelope) | {"items": said.get(envelope.id, ())}
                for envelope, _ in messages
                if envelope.round > 0  # Round 0 only posts the corpus.
            ],
            "opinions": list(map(_describe_opinion, account.opinions)),
            "disputes": list(_disputes(account)),
        }

    def cell(self, query: Query) -> Answer:
        """Say what decided the cell `i`, `j` of a pair, and give each agent's effect on it."""
        account = self.account(query.number("q"))
        cell = checked_cell(account, query)
        effects = [
            {
                "agent": effect.agent,
                "change": round(effect.change, _DECIMALS),
                "without": round(effect.without, _DECIMALS),
            }
            for effect in account.effects(cell)
        ]
        return {"summary": account.summary(cell), "effects": effects}

    def weighed_cells(self, number: int) -> list[Link]:
        """List the cells of a pair that one of the Arbiter's verdicts has."""
        opinions = self.account(number).opinions
        verdicts = (opinion for opinion in opinions if opinion.accepted is not None)
        return sorted({cell for verdict in verdicts for cell in verdict.values})


def checked_cell(account: PairAccount, query: Query) -> Link:
    """Read the cell `i`, `j` of a query, and refuse one that lies outside the pair."""
    i, j = query.number("i"), query.number("j")
    source, target = View(account.messages).text.sides
    if i >= source.lengths[account.place] or j >= target.lengths[account.place]:
        raise InputError(f"Pair {query.number('q')} has no cell {i}-{j}.")
    return i, j


def _describe_opinion(opinion: PairOpinion) -> dict[str, Any]:
    """Give a message's cells as (i, j, support or confidence, reason)."""
    return {
        "id": opinion.envelope.id,
        "cells": [
            (*cell, round(value, _DECIMALS), opinion.reasons.get(cell, ""))
            for cell, value in opinion.values.items()
        ],
        "complete": opinion.complete,
        "accepted": None if opinion.accepted is None else sorted(opinion.accepted),
    }


def _disputes(account: PairAccount) -> Iterator[dict[str, Any]]:
    """Yield each message of disputes, with the pair's cells as (i, j, the objector or "")."""
    for envelope, handle in account.messages:
        if envelope.topic == topics.DISPUTES.name:
            asked = cast(Cells, handle.get())  # Runs of format 1 name no objectors.
            cells_and_rows = zip(asked.links(account.place), asked.rows(account.place), strict=True)
            cells = [
                (*cell, asked.objector[row] if isinstance(asked, Disputes) else "")
                for cell, row in cells_and_rows
            ]
            yield {"id": envelope.id, "cells": cells}
