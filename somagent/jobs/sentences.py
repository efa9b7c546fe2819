"""`somagent sentences`: two translated documents as sentence pairs."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, cast

import numpy as np

from somagent.agents.lexical import LexicalMemory, LexicalSettings
from somagent.corpus.sentences import split_sentences
from somagent.corpus.tokenise import tokenise
from somagent.errors import InputError
from somagent.jobs.sentence_alignment import by_length, by_words
from somagent.runs.run import Run
from somagent.runs.run_folder import opened
from somagent.society.aligning import align
from somagent.society.options import PathLike

MAX_SENTENCES = 200_000  # a document
_LONGEST = 150  # tokens in a sentence that the lexicon learns from
_MOST_TAUGHT = 20_000  # pairs
_LESSONS, _PLENTY = 2, 3000  # a first lesson of so many pairs needs no second


class Bead(NamedTuple):
    """Sentences that translate each other. One side is empty where the other was left out."""

    source: str
    target: str
    source_sentences: range  # counted from 0
    target_sentences: range
    confidence: float


def align_sentences(
    source: str | Sequence[str], target: str | Sequence[str], *, model: Run | PathLike | None = None
) -> list[Bead]:
    """A document is its text, or a list of its sentences. A `model` of `fast` lends its lexicon,
    which helps short documents."""
    documents = [
        split_sentences(own.split("\n")) if isinstance(own, str) else own
        for own in (source, target)
    ]
    for name, sentences in zip(("source", "target"), documents, strict=True):
        if not any(map(str.strip, sentences)) or len(sentences) > MAX_SENTENCES:
            count = sum(map(bool, map(str.strip, sentences)))
            raise InputError(f"The {name} has {count:,} sentences. Give 1 to {MAX_SENTENCES:,}.")
    sides = tokenise(documents[0]), tokenise(documents[1])
    path, lengths = by_length(*sides), [side.lengths for side in sides]
    for lesson in range(_LESSONS if model is None else 1):
        single = (np.diff(path.ends, axis=0) == 1).all(axis=1) & (path.confidence > 0.5)
        if not lesson:  # by length alone, only a pair among others like it is sure
            single &= np.convolve(~single, np.ones(5))[2:-2] == 0
        ends = path.ends[:-1][single]
        ends = ends[np.maximum(lengths[0][ends[:, 0]], lengths[1][ends[:, 1]]) <= _LONGEST]
        pairs = [
            (documents[0][i], documents[1][j]) for i, j in ends[:: len(ends) // _MOST_TAUGHT + 1]
        ]
        run = (
            opened(model)
            if model is not None
            else align(pairs or [("", "")], notify=lambda _: None)
        )
        if "lexical" not in run.learned:
            raise InputError("That model has no lexicon. Give a run of a society with Lexical.")
        stem = cast(LexicalSettings, run.config.agents["lexical"].settings).stem_length
        path = by_words(*sides, path, cast(LexicalMemory, run.learned["lexical"]).first, stem)
        if len(ends) > _PLENTY:
            break
    beads = []
    for (begin, end), confidence in zip(
        pairwise(path.ends.tolist()), path.confidence.tolist(), strict=True
    ):
        texts = [" ".join(own[begin[n] : end[n]]) for n, own in enumerate(documents)]
        beads.append(
            Bead(texts[0], texts[1], range(begin[0], end[0]), range(begin[1], end[1]), confidence)
        )
    return beads
