"""What the recorded messages say about the cells of one pair."""

from collections.abc import Sequence
from typing import NamedTuple

from somagent.blackboard.board import View
from somagent.blackboard.message import Envelope, Message
from somagent.corpus.evidence import Evidence, Verdict
from somagent.corpus.links import Link
from somagent.corpus.text import Bitext


class PairOpinion(NamedTuple):
    """What one message says about a pair's cells: their support or confidence."""

    envelope: Envelope
    values: dict[Link, float]
    complete: bool  # If so, a cell that is left out has zero, rather than no opinion.
    accepted: frozenset[Link] | None  # Only the Arbiter's messages accept links.
    reasons: dict[Link, str]

    def on(self, cell: Link) -> float | None:
        return self.values.get(cell, 0.0 if self.complete else None)


def opinions(
    messages: Sequence[Message], pair: int, *, with_reasons: bool = True
) -> list[PairOpinion]:
    """The evidence and verdicts among a shard's messages. `pair` counts from the shard's start."""
    found, text = [], View(messages).text
    for envelope, handle in messages:
        if not isinstance(payload := handle.get(), Evidence | Verdict):
            continue
        cells, rows = payload.cells.links(pair), payload.cells.rows(pair)
        if isinstance(payload, Verdict):
            confidence = dict(zip(cells, payload.confidence[rows].tolist(), strict=True))
            links = frozenset(payload.links.links(pair))
            found.append(PairOpinion(envelope, confidence, False, links, {}))
        else:
            support = dict(zip(cells, payload.support[rows].tolist(), strict=True))
            complete = payload.complete is not None and bool(payload.complete[pair])
            told = reasons(payload, text, pair) if with_reasons else {}
            found.append(PairOpinion(envelope, support, complete, None, told))
    return found


def reasons(evidence: Evidence, text: Bitext, pair: int) -> dict[Link, str]:
    """The reason that some evidence gives for each of a pair's cells, where it gives one."""
    if not evidence.reasons:
        return {}
    source, target = text.source.sentence(pair), text.target.sentence(pair)
    cells = zip(evidence.cells.links(pair), evidence.cells.rows(pair), strict=True)
    told = {cell: evidence.reasons.spell_out(row, cell, source, target) for cell, row in cells}
    return {cell: reason for cell, reason in told.items() if reason}
