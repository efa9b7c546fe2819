"""What the page shows about the cells of one pair: the debate, and the account of each."""

from collections.abc import Iterator, Sequence
from typing import Any, cast

from somagent.blackboard import topics
from somagent.blackboard.message import Message
from somagent.corpus.evidence import Disputes
from somagent.corpus.links import Cells, Link
from somagent.runs.opinions import PairOpinion
from somagent.runs.why import PairAccount

_DECIMALS = 3  # of a support or confidence, which is more than the page shows


def describe_opinion(opinion: PairOpinion) -> dict[str, Any]:
    return {
        "id": opinion.envelope.id,
        "cells": [(*cell, round(value, _DECIMALS)) for cell, value in opinion.values.items()],
        "accepted": None if opinion.accepted is None else sorted(opinion.accepted),
    }


def disputes(messages: Sequence[Message], place: int) -> Iterator[dict[str, Any]]:
    """Each message of disputes, with the pair's cells in it as (i, j, the objector or "")."""
    for envelope, handle in messages:
        if envelope.topic == topics.DISPUTES.name:
            asked = cast(Cells, handle.get())  # Runs of format 1 name no objectors.
            cells = [
                (*cell, asked.objector[row] if isinstance(asked, Disputes) else "")
                for cell, row in zip(asked.links(place), asked.rows(place), strict=True)
            ]
            yield {"id": envelope.id, "cells": cells}


def account_of(account: PairAccount, cell: Link) -> dict[str, Any]:
    """What decided a cell, each agent's effect on it, and all that was said about it."""
    said = [
        {
            "round": opinion.envelope.round,
            "sender": opinion.envelope.sender,
            "topic": opinion.envelope.topic,
            "value": round(value, _DECIMALS),
            "reason": opinion.reasons.get(cell, ""),
        }
        for opinion in account.opinions
        if (value := opinion.on(cell)) is not None
    ]
    effects = [
        {
            "agent": e.agent,
            "change": round(e.change, _DECIMALS),
            "without": round(e.without, _DECIMALS),
        }
        for e in account.effects(cell)
    ]
    return {"summary": account.summary(cell), "effects": effects, "said": said}


def weighed(account: PairAccount) -> list[Link]:
    """The cells that one of the Arbiter's verdicts has."""
    verdicts = (opinion for opinion in account.opinions if opinion.accepted is not None)
    return sorted({cell for verdict in verdicts for cell in verdict.values})
