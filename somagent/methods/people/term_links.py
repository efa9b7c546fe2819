"""The links that the matches of a term list argue for."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from somagent.corpus.evidence import DECISIVE, Evidence, Reasons
from somagent.corpus.links import Cells, Link
from somagent.methods.people.term_matching import Match

_AMONG_RIVALS = 0.8  # The support where a term could have several partners in its pair.
_WITHIN_PHRASES = 0.7  # An entry with several words on both sides does not say which go together.
_DECISIVE = 0.6  # The Arbiter then weighs the entry a little more than all other evidence together.
_LEAST_TELLING = 4  # Shorter terms are mostly function words, which meet in many pairs by chance.


class _Proposal(NamedTuple):
    decisive: float
    support: float
    reason: str


def weigh(matches: Iterable[Sequence[Match]]) -> Evidence:
    """Evidence from the matches of each pair."""
    pairs = [_strongest(_proposals(of_pair)) for of_pair in matches]
    proposals = [pair[cell] for pair in pairs for cell in sorted(pair)]
    values = {
        "support": np.array([proposal.support for proposal in proposals]),
        DECISIVE: np.array([proposal.decisive for proposal in proposals]),
    }
    reasons = Reasons.of(proposal.reason for proposal in proposals)
    return Evidence.on(Cells.of(pairs), values, advocates=True, reasons=reasons)


def _strongest(proposals: Iterable[tuple[Link, _Proposal]]) -> dict[Link, _Proposal]:
    return dict(sorted(proposals, key=lambda proposed: proposed[1]))


def _proposals(matches: Sequence[Match]) -> Iterator[tuple[Link, _Proposal]]:
    """An entry is decisive where it leaves no choice: neither of its terms has another partner."""
    blocks = {(match.source.positions, match.target.positions) for match in matches}
    in_source = Counter(source for source, _ in blocks)
    in_target = Counter(target for _, target in blocks)
    for match in matches:
        source, target = match.source.positions, match.target.positions
        if len(source) > 1 and len(target) > 1:
            decisive, support = 0.0, _WITHIN_PHRASES
        elif in_source[source] > 1 or in_target[target] > 1:
            decisive, support = 0.0, _AMONG_RIVALS
        else:
            decisive, support = (_DECISIVE if _is_telling(match) else 0.0), 1.0
        proposal = _Proposal(decisive, support, _reason(match))
        yield from ((cell, proposal) for cell in product(source, target))


def _is_telling(match: Match) -> bool:
    return max(map(len, match.entry)) >= _LEAST_TELLING


def _reason(match: Match) -> str:
    is_inflected = match.source.is_inflected or match.target.is_inflected
    source, target = match.entry
    return f"the term list has {source} = {target}{', in another form' if is_inflected else ''}"
