"""Which cells of a draft are disputed, and when a dispute is settled."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from somagent.corpus.columns import Flags
from somagent.corpus.evidence import Disputes, Evidence, Verdict
from somagent.corpus.links import Cells
from somagent.corpus.text import Labels
from somagent.methods.arbiter.hearing import Opinion

_SURE = 0.9  # The draft is sure of a cell that is this likely to be, or not to be, a link.
_OBJECTION_FOR = 0.15  # More support than this contradicts a draft that rules the cell out.
_OBJECTION_AGAINST = 0.5  # Less support than this contradicts a draft that is sure of the link.


def objections(evidence: Evidence, draft: Verdict, earlier: Disputes | None) -> Evidence:
    """The part of some evidence that contradicts what the draft is sure of.

    It leaves out the cells of `earlier` disputes: those have been heard, and are settled.
    """
    is_new = _heard(earlier, draft).find(evidence.cells) < 0
    return replace(evidence.select(_contradicts(evidence, draft) & is_new), traits=None)


def _heard(earlier: Disputes | None, draft: Verdict) -> Cells:
    return Cells.none(draft.cells.pairs) if earlier is None else earlier | earlier.heard


def _contradicts(evidence: Evidence, draft: Verdict) -> Flags:
    confidence = draft.at(evidence.cells)
    contradicts = (confidence <= 1 - _SURE) & (evidence.support > _OBJECTION_FOR)
    if not evidence.advocates:
        contradicts |= (confidence >= _SURE) & (evidence.support < _OBJECTION_AGAINST)
    return contradicts


def _objected_cells(opinion: Opinion, draft: Verdict) -> Cells:
    """Evidence that covers a whole pair also contradicts the sure links that it leaves out."""
    evidence = opinion.evidence
    cells = evidence.cells.select(_contradicts(evidence, draft))
    if evidence.complete is None:
        return cells
    is_left_out = evidence.complete[draft.cells.pair] & (evidence.cells.find(draft.cells) < 0)
    return cells | draft.cells.select(is_left_out & (draft.confidence >= _SURE))


def open_disputes(
    draft: Verdict, objecting: Iterable[Opinion], earlier: Disputes | None, doubting: Flags
) -> Disputes:
    """The cells for the next hearing: those in doubt, in the pairs flagged as `doubting`, and those
    that an agent contradicts, unless they have been heard before."""
    heard = _heard(earlier, draft)
    in_doubt = (draft.confidence > 1 - _SURE) & (draft.confidence < _SURE)
    cells = draft.cells.select(in_doubt & doubting[draft.cells.pair])
    objected = []
    for opinion in objecting:
        contradicted = _objected_cells(opinion, draft)
        objected.append((opinion.agent, contradicted.select(heard.find(contradicted) < 0)))
        cells |= objected[-1][1]
    objector = np.zeros(len(cells), np.uint8)
    for number, (_, contradicted) in enumerate(objected, 1):
        objector[cells.find(contradicted)] = number
    names = ("", *(agent for agent, _ in objected))
    return Disputes(*cells.arrays, Labels(names, objector), heard)
