"""Senses and links: what the links teach about senses, and what senses say about a link."""

from collections.abc import Mapping

import numpy as np

from somagent.corpus.columns import Ints
from somagent.corpus.evidence import Evidence, Verdict
from somagent.corpus.findings import Senses
from somagent.corpus.links import Cells
from somagent.corpus.text import Bitext, Labels
from somagent.methods.contexts import Reading


def _lemmas(readings: tuple[Reading, Reading], source: Ints, target: Ints) -> list[tuple[str, str]]:
    sides = (
        Labels(reading.lemmas.names, reading.lemmas.ids[tokens]).tolist()
        for reading, tokens in zip(readings, (source, target), strict=True)
    )
    return list(zip(*sides, strict=True))


def translated(
    text: Bitext, readings: tuple[Reading, Reading], verdict: Verdict
) -> tuple[Ints, list[tuple[str, str]]]:
    """The source content words that are linked to one, with both lemmas. Where a word is linked to
    several, as a compound is, none of them is its translation."""
    own, other = verdict.links.tokens(text)
    content = readings[0].content[own] & readings[1].content[other]
    own, other = own[content], other[content]
    alone = np.bincount(own)[own] == 1
    return own[alone], _lemmas(readings, own[alone], other[alone])


def weigh(
    text: Bitext,
    readings: tuple[Reading, Reading],
    senses: Senses,
    sense_of: Mapping[tuple[str, str], str],
    cells: Cells,
) -> Evidence:
    """A link is backed if its target is a translation of the sense that the map has found, and
    opposed if it belongs to another sense of the word."""
    confidence = np.zeros(text.source.size, np.float32)
    confidence[senses.tokens] = senses.confidence
    cells = cells.select(senses.labels.filled[cells.tokens(text)[0]])
    source, target = cells.tokens(text)
    meant = np.array([sense_of.get(pair) for pair in _lemmas(readings, source, target)], object)
    found = np.array(senses.labels.names, object)[senses.labels.ids[source]]
    agrees, known = meant == found, meant.astype(bool)
    support = np.where(agrees, confidence[source], 1 - confidence[source])
    return Evidence.on(
        cells.select(known), {"support": support[known], "against": 1 - support[known]}
    )
