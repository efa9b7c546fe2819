"""What the trace keeps of a payload: all that `explain`, `trace` and the viewer can tell of it.

What only served the agents' arithmetic is left out or rounded. Aligning the text again, with the
run as its model, gives that back exactly. The text, analyses and links are kept as they are.
"""

from dataclasses import dataclass, replace

import numpy as np

from somagent.blackboard import topics
from somagent.corpus.columns import Columns, Flags, Floats
from somagent.corpus.evidence import Evidence, Verdict
from somagent.corpus.findings import Vectors
from somagent.corpus.links import Cells
from somagent.corpus.trees import Parse

_TOLD_STEPS = 200  # Supports and drafts are told with two decimals, which such steps preserve.
_EFFECT_STEPS = 2000  # An effect is told as a difference, and is compared with a threshold.
_OPINIONS = {topic.name for topic in topics.OPINIONS}
# These fields of each topic's stored payloads are rounded, to so many steps between 0 and 1.
ROUNDED = {
    **{name: {"values": _TOLD_STEPS} for name in _OPINIONS},
    topics.DRAFT.name: {"confidence": _TOLD_STEPS},
    topics.EFFECTS.name: {"without": _EFFECT_STEPS},
}


@dataclass(frozen=True, eq=False)
class DraftChanges(Columns):
    """A draft, without the cells that the final verdict has decided just as it did."""

    repeated: Flags  # These cells of the final verdict are the draft's too.
    cells: Cells  # The next two fields describe the draft's other cells.
    confidence: Floats
    accepted: Flags
    hearing: int
    thresholds: Floats | None

    @classmethod
    def of(cls, draft: Verdict, final: Verdict) -> DraftChanges:
        final_rows = final.cells.find(draft.cells)
        rows = np.flatnonzero(final_rows >= 0)
        is_same = draft.confidence[rows] == final.confidence[final_rows[rows]]
        is_same &= draft.accepted[rows] == final.accepted[final_rows[rows]]
        repeated, differs = (
            np.zeros(len(final.cells), np.bool_),
            np.ones(len(draft.cells), np.bool_),
        )
        repeated[final_rows[rows[is_same]]] = True
        differs[rows[is_same]] = False
        others = draft.cells.select(differs), draft.confidence[differs], draft.accepted[differs]
        return cls(repeated, *others, draft.hearing, draft.thresholds)

    def draft(self, final: Verdict) -> Verdict:
        """Put the whole draft together again."""
        cells = final.cells.select(self.repeated) | self.cells
        differs = self.cells.find(cells) >= 0
        confidence = np.empty(len(cells), self.confidence.dtype)
        confidence[differs], confidence[~differs] = self.confidence, final.confidence[self.repeated]
        accepted = np.empty(len(cells), np.bool_)
        accepted[differs], accepted[~differs] = self.accepted, final.accepted[self.repeated]
        return Verdict(cells, confidence, accepted, self.hearing, self.thresholds)


def abridged(topic: str, payload: Columns, final: Verdict) -> Columns:
    """Return what is stored of a payload, in a shard that has this `final` verdict.

    An opinion keeps its cells, its support and its reasons. Vectors keep only their origin.
    """
    if topic in _OPINIONS and type(payload) is Evidence:
        return replace(payload, names=payload.names[:1], values=payload.values[:1], traits=None)
    if topic == topics.DRAFT.name and type(payload) is Verdict:
        return DraftChanges.of(payload, final)
    if type(payload) is Vectors:
        return replace(payload, rows=payload.rows[:0], ids=np.full_like(payload.ids, -1))
    if topic == topics.EARLIER_PARSE.name:  # The tagger has posted the same trees.
        return Parse(None, None)
    return payload
