"""What the senses of the source words say about the links of a draft."""

from functools import cache

import numpy as np

from somagent.corpus.evidence import DECISIVE, Evidence, Reasons, Verdict
from somagent.corpus.findings import Senses
from somagent.corpus.links import Cells
from somagent.corpus.text import Bitext
from somagent.methods.senses.contexts import Reading
from somagent.methods.senses.sense_memory import SenseMemory

_CHOSEN = 0.3  # Above this confidence, the draft counts as having chosen a link.


def weigh(
    text: Bitext,
    readings: tuple[Reading, Reading],
    senses: Senses,
    memory: SenseMemory,
    draft: Verdict,
) -> Evidence:
    """Back a link whose target translates the sense that the map has found, and oppose one whose
    target belongs to another sense of the word.

    The answer is decisive where the target sentence has exactly one translation of the right sense,
    and the draft has chosen one of another.
    """
    lexemes, translations = readings[0].lexemes, readings[1].lexemes

    def sense_with(word: str, translation: str) -> str | None:
        number = memory.index.get(word)
        sense = None if number is None else memory.sense_numbers[number].get(translation)
        return None if number is None or sense is None else memory.name_of(number, sense)

    @cache
    def sole_translation(pair: int, word: str, sense: str) -> int | None:
        tokens = text.target.tokens(pair)
        fitting = [token for token in tokens if sense_with(word, translations[token]) == sense]
        return fitting[0] if len(fitting) == 1 else None

    # Only the draft's cells are gone through, since all cells of a long pair would fill the memory.
    source, target = draft.cells.tokens(text)
    rows = np.flatnonzero(senses.labels.filled[source] & (draft.confidence > 0))
    agreement: dict[tuple[int, int], bool] = {}  # by source and target token
    contested = []  # the source tokens on which the answer is decisive
    for row, token, partner in zip(rows, source[rows].tolist(), target[rows].tolist(), strict=True):
        word, sense = lexemes[token], senses.labels[token]
        if (translated_sense := sense_with(word, translations[partner])) is None:
            continue
        agreement[token, partner] = translated_sense == sense
        if translated_sense != sense and draft.confidence[row] > _CHOSEN:
            better = sole_translation(int(text.source.sentence_of[token]), word, sense)
            if better is not None:
                agreement[token, better] = True
                contested.append(token)

    ends = sorted(agreement)  # This is the order of cells.
    source, target = np.array(ends, np.intp).reshape(-1, 2).T
    cells, _ = Cells.between(text, source, target)
    agrees, decisive = np.array([agreement[cell] for cell in ends]), np.isin(source, contested)
    sense_rows = np.searchsorted(senses.tokens, source)
    confidence = senses.confidence[sense_rows]
    support = np.where(agrees, confidence, 1 - confidence)
    extra_weight = np.where(decisive, (2 * confidence - 1) ** 2, 0)  # It is 0 at even odds.
    channels = {"support": support, "against": 1 - support, DECISIVE: extra_weight}
    reasons = Reasons.of(_reason(senses, row) for row in sense_rows)
    return Evidence.on(cells, channels, reasons=reasons)


def _reason(senses: Senses, row: int) -> str:
    return f"the sense is {senses.labels[senses.tokens[row]]}: {senses.reason(row)}"
