"""Links between code and its twins, which need no statistics."""

import numpy as np

from somagent.corpus.code import TAG_KINDS, Code, twins
from somagent.corpus.code_tokens import code_tokens
from somagent.corpus.links import Cells
from somagent.corpus.pins import Pins
from somagent.corpus.text import Bitext

# Code of these kinds never translates a word. A placeholder may, as `%d` translates `one`.
_NEVER_WORDS = (*TAG_KINDS, "choice")


def twin_pins(text: Bitext) -> Pins | None:
    """Pin each piece of code to its twin and to nothing else. Return None if there is no code."""
    source_code, target_code = code_tokens(text.source), code_tokens(text.target)
    cells, links = [], []  # Both hold rows of pair, i and j.
    for pair in source_code.keys() | target_code.keys():
        source, target = source_code.get(pair, {}), target_code.get(pair, {})
        source_places, target_places = list(source), list(target)
        paired = [
            (source_places[first], target_places[second])
            for first, second in twins(list(source.values()), list(target.values()))
        ]
        links += [(pair, i, j) for i, j in paired]
        for i in {i for i, _ in paired} | _never_words(source):
            cells += [(pair, i, j) for j in range(text.target.lengths[pair])]
        for j in {j for _, j in paired} | _never_words(target):
            cells += [(pair, i, j) for i in range(text.source.lengths[pair])]
    if not cells:
        return None
    pinned, linked = (
        Cells.collect(len(text), *np.array(rows, np.int64).reshape(-1, 3).T)[0]
        for rows in (cells, links)
    )
    support = (linked.find(pinned) >= 0).astype(np.float32)
    return Pins(pinned, ("support",), support[None], authority="the copied code", by_rule=True)


def _never_words(code: dict[int, Code]) -> set[int]:
    return {position for position, piece in code.items() if piece.kind in _NEVER_WORDS}
