"""How pinned cells enter the Arbiter's decision. They do so last, so its drafts stay its own."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Flags
from somagent.corpus.evidence import Verdict
from somagent.corpus.links import Cells
from somagent.corpus.pins import Pins


class PostedPins(NamedTuple):
    """Pins, with the agent that posted them."""

    agent: str
    pins: Pins


def pinned_cells(posted: Sequence[PostedPins], cells: Cells) -> tuple[Flags, Flags]:
    """Which of the cells are pinned, and which of those as links. The later of two pins holds."""
    is_pinned, is_link = np.zeros(len(cells), np.bool_), np.zeros(len(cells), np.bool_)
    for _, pins in posted:
        decides, links = pins.decisions(cells)
        is_pinned, is_link = is_pinned | decides, np.where(decides, links, is_link)
    return is_pinned, is_link


def with_pins(verdict: Verdict, posted: Sequence[PostedPins]) -> Verdict:
    """The verdict with the confidence 1 or 0 at each pinned cell."""
    if not posted:
        return verdict
    cells = verdict.cells
    for _, pins in posted:
        cells |= pins.cells.select(pins.support >= 1)
    is_pinned, is_link = pinned_cells(posted, cells)
    return replace(
        verdict,
        cells=cells,
        confidence=np.where(is_pinned, is_link.astype(np.float32), verdict.at(cells)),
        accepted=np.where(is_pinned, is_link, verdict.links.find(cells) >= 0),
    )
