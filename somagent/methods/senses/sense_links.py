"""Senses and links: what the links teach about senses, and what senses say about a link."""

import numpy as np

from somagent.corpus.columns import Ints, gather_runs
from somagent.corpus.evidence import DECISIVE, Evidence, Verdict
from somagent.corpus.findings import Senses
from somagent.corpus.links import Cells
from somagent.corpus.text import Bitext, Labels
from somagent.methods.kernels.keys import combine, token_keys
from somagent.methods.senses.contexts import Reading
from somagent.methods.senses.sense_memory import SenseMemory

_CHOSEN = 0.3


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
    memory: SenseMemory,
    draft: Verdict,
) -> Evidence:
    """A link is backed if its target is a translation of the sense that the map has found, and
    opposed if it belongs to another sense of the word. Where the target sentence offers both, and
    the draft has chosen the other sense, the map's answer is decisive."""
    tokens = np.flatnonzero(senses.labels.filled)
    pair = text.source.sentence_of[tokens]
    source = np.repeat(tokens, np.diff(text.target.starts)[pair])
    target = gather_runs(text.target.starts, pair)
    word, translation = (
        token_keys(r.lemmas)[own] for r, own in zip(readings, (source, target), strict=True)
    )
    meant = memory.by_translation[combine(word, translation)]
    agrees = (meant == memory.by_name[combine(word, token_keys(senses.labels)[source])])[meant > 0]
    source, target = source[meant > 0], target[meant > 0]
    cells, _ = Cells.between(text, source, target)  # they are in order already
    drafted, offered = draft.at(cells), np.bincount(source, agrees)[source]
    decisive = (offered == 1) & np.isin(source, source[~agrees & (drafted > _CHOSEN)])
    sure = senses.confidence[np.searchsorted(senses.tokens, source)]
    support, speaks = np.where(agrees, sure, 1 - sure), decisive | (drafted > 0)
    values = {"support": support, "against": 1 - support, DECISIVE: decisive * (2 * sure - 1) ** 2}
    return Evidence.on(cells.select(speaks), {name: row[speaks] for name, row in values.items()})
