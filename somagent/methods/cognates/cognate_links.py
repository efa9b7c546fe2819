"""Learned spelling correspondences as evidence for links."""

from collections import Counter
from functools import lru_cache

import numpy as np
from rapidfuzz.distance import Levenshtein

from somagent.corpus.columns import Ints
from somagent.corpus.evidence import Evidence, Reasons, Verdict
from somagent.corpus.links import Cells
from somagent.corpus.text import Bitext, Side, fold
from somagent.methods.cognates import edit_model
from somagent.methods.cognates.edit_model import EditModel
from somagent.methods.cognates.spelling import sounds
from somagent.methods.kernels.shapes import shapes

_SHORTEST = 4  # A word needs so many letters to show a relationship.
_SURE = 0.8  # Correspondences are learned from the links that have more confidence than this.
# Words begin to look related at this log score a letter, and the support rises over this range.
_TYPICAL, _SPREAD = -1.3, 0.25
_WORTH_SAYING = 0.1  # The agent abstains on words with less support than this.
_MOST_TOLD = 3  # A reason names at most so many correspondences.


def _between_words(text: Bitext, cells: Cells) -> Cells:
    """Only the cells between words that are long enough to show a relationship."""
    keep = np.ones(len(cells), np.bool_)
    for side, tokens in zip(text.sides, cells.tokens(text), strict=True):
        shape = shapes(side.words)
        keep &= ((shape.length >= _SHORTEST) & ~shape.digit)[side.words.ids[tokens]]
    return cells.select(keep)


def linked_words(text: Bitext, verdict: Verdict) -> Counter[tuple[str, str]]:
    """Count the word pairs that are surely linked."""
    ends = _between_words(text, verdict.cells.select(verdict.confidence > _SURE)).tokens(text)
    words = (side.words.folded_at(tokens) for side, tokens in zip(text.sides, ends, strict=True))
    return Counter(zip(*words, strict=True))


def weigh(text: Bitext, cells: Cells, model: EditModel) -> Evidence:
    """Back the cells whose words the learned correspondences turn into each other."""
    cells = _between_words(text, cells)
    source_tokens, target_tokens = cells.tokens(text)
    source_words, i = _distinct_words(text.source, source_tokens)
    target_words, j = _distinct_words(text.target, target_tokens)
    source, target = edit_model.marked(source_words), edit_model.marked(target_words)
    length = np.maximum(np.diff(source.starts)[i], np.diff(target.starts)[j])
    per_letter = edit_model.log_scores(model, source, target, i, j) / length
    support = 1 / (1 + np.exp((_TYPICAL - per_letter) / _SPREAD))
    speaks = support > _WORTH_SAYING
    reasons = Reasons.of(
        _correspondences(source_words[source_word], target_words[target_word])
        for source_word, target_word in zip(i[speaks].tolist(), j[speaks].tolist(), strict=True)
    )
    values = {"support": support[speaks]}
    return Evidence.on(cells.select(speaks), values, advocates=True, reasons=reasons)


def _distinct_words(side: Side, tokens: Ints) -> tuple[list[str], Ints]:
    """The folded words of some tokens, each once, and the index of each token's word."""
    word_ids, index = np.unique(side.words.ids[tokens], return_inverse=True)
    return [fold(side.words.names[word]) for word in word_ids.tolist()], index


@lru_cache(maxsize=1 << 16)  # Later hearings ask about the same words again.
def _correspondences(source: str, target: str) -> str:
    """Name the letters in which two related words differ, each with the letter before it."""
    differences = [
        f"{source[max(i - 1, 0) : i_end] or '∅'} → {target[max(j - 1, 0) : j_end] or '∅'}"
        for edit, i, i_end, j, j_end in Levenshtein.opcodes(
            sounds(source), sounds(target)
        ).as_list()
        if edit != "equal"
    ]
    if not differences:
        return "the same sounds"
    return f"related by {', '.join(differences[:_MOST_TOLD])}"
