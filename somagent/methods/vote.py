"""The weighted vote, and what follows from any decision: who backed a link, and a pair's score."""

from collections.abc import Mapping

import numpy as np

from somagent.corpus.columns import Flags, Floats, Ints
from somagent.corpus.evidence import Evidence
from somagent.corpus.links import Cells, largest
from somagent.corpus.text import Bitext
from somagent.methods.keys import name_keys
from somagent.methods.shapes import shapes

_STEEPNESS, _RIVALRY = 1.35, 0.35
_BACKS = 0.4  # the support from which an agent counts as having argued for a link


def vote(
    text: Bitext,
    cells: Cells,
    opinions: Mapping[str, Evidence],
    weights: Mapping[str, float],
    row: str = "",
) -> Floats:
    """The weighted mean, set against the best rival cells, and then raised by the advocates."""
    judging = {agent: said for agent, said in opinions.items() if not said.advocates}
    confidence = (
        weighted_mean(cells, judging, weights, row) if judging else np.zeros(len(cells), "f")
    )
    rivals = [
        largest(confidence, tokens, side.size)[tokens]
        for side, tokens in zip(text.sides, cells.tokens(text), strict=True)
    ]
    confidence = confidence**_STEEPNESS / (np.sqrt(rivals[0] * rivals[1]) + 0.05) ** _RIVALRY
    for agent, said in opinions.items():
        if said.advocates:
            weight = min(weights[agent], 1) if judging else 1
            confidence += (1 - confidence) * weight * said.cells.values_at(said.support, cells)
    return confidence


def weighted_mean(
    cells: Cells, opinions: Mapping[str, Evidence], weights: Mapping[str, float], row: str = ""
) -> Floats:
    """Of the agents that do not abstain. One that has a `row` of that name votes with it."""
    total, weight = np.zeros(len(cells), np.float32), np.zeros(len(cells), np.float32)
    for agent, evidence in opinions.items():
        found = evidence.cells.find(cells)
        speaks = found >= 0
        if evidence.complete is not None:
            speaks |= evidence.complete[cells.pair]
        support = evidence[row] if row in evidence.names else evidence.support
        total += weights[agent] * np.append(support, np.float32(0))[found]
        weight += np.float32(weights[agent]) * speaks
    return np.clip(total / np.maximum(weight, 1e-9), 0, 1)


def backing(cells: Cells, opinions: Mapping[str, Evidence]) -> Ints:
    votes = np.zeros(len(cells), np.uint32)
    for bit, evidence in enumerate(opinions.values()):
        rows = cells.find(evidence.cells.select(evidence.support >= _BACKS))
        votes[rows[rows >= 0]] |= np.uint32(1 << bit)
    return votes


def pair_scores(text: Bitext, cells: Cells, confidence: Floats, accepted: Flags) -> Floats:
    """How much of each pair is a translation: the share of its less well linked side that is
    linked, reduced where the links mostly join copies of the same word."""
    links, confidence = cells.select(accepted), confidence[accepted]
    ends, shares = links.tokens(text), []
    for side, own, other in zip(text.sides, ends, ends[::-1], strict=True):
        sharing = np.bincount(other)[other]  # one word cannot translate ten
        credit = largest(confidence * np.minimum(2 / sharing, 1), own, side.size)
        linked = np.bincount(side.sentence_of, credit, len(text))
        shares.append(linked / np.maximum(np.diff(side.starts), 1))
    source, target = text.source.words, text.target.words
    shape, src_words = shapes(source), source.ids[ends[0]]
    lettered = ~(shape.punctuation | shape.digit)[src_words]
    copied = lettered & (name_keys(source)[src_words] == name_keys(target)[target.ids[ends[1]]])
    copies, words = (np.bincount(links.pair, flags, len(text)) for flags in (copied, lettered))
    translated = np.clip((0.9 - copies / (words + 0.5)) / 0.4, 0.05, 1)
    scores: Floats = (np.minimum(*shares) * translated).astype(np.float32)
    return scores
