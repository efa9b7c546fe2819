"""`somagent sentences`: two translated documents as sentence pairs."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple, cast

import numpy as np

from somagent.agents.lexical import LexicalMemory, LexicalSettings
from somagent.corpus.columns import Floats, Ints
from somagent.corpus.identification import check_direction, language_notices, language_of
from somagent.corpus.languages import Languages, language_pair
from somagent.corpus.sentences import split_sentences
from somagent.corpus.text import Side
from somagent.corpus.tokenise import tokenise
from somagent.errors import InputError
from somagent.jobs.sentence_alignment import by_length, by_words
from somagent.runs.run import Run
from somagent.runs.run_folder import opened
from somagent.society.aligning import align
from somagent.society.options import Options, PathLike

MAX_SENTENCES = 200_000  # in a document
_LONGEST = 150  # tokens in a sentence that the lexicon learns from
_MOST_TRAINING_PAIRS = 20_000
_PASSES = 2  # of learning a lexicon and pairing by it
_PLENTY = 3000  # A first lexicon from so many pairs needs no second pass.
_SURE = 0.5  # the confidence that a pair needs to be learned from
_NEIGHBOURS = 2  # pairs on each side that must be sure too, where only lengths were compared


class Bead(NamedTuple):
    """Sentences that translate each other. One side is empty where the other was left out."""

    source: str
    target: str
    source_sentences: range  # counted from 0
    target_sentences: range
    confidence: float


def align_sentences(
    source: str | Sequence[str],
    target: str | Sequence[str],
    *,
    model: Run | PathLike | None = None,
    src_lang: str | None = None,
    tgt_lang: str | None = None,
    notify: Callable[[str], None] = warnings.warn,
) -> list[Bead]:
    """Pair the sentences of two documents. A document is its text, or a list of its sentences.

    A `model` of `fast` lends its lexicon, which helps short documents. Documents that are plainly
    the wrong way round, for the model or for the languages given, are refused.
    """
    sources, targets = _sentences_of(source, "source"), _sentences_of(target, "target")
    run = None if model is None else opened(model)
    _check_languages(sources, targets, language_pair(src_lang, tgt_lang), run, notify)
    split = partial(tokenise, segment_words=run is None or run.summary.segment_words)
    sides = split(sources), split(targets)
    path = by_length(*sides)
    if run is not None:
        lexicon, stem_length = _lexicon_of(run)
        path = by_words(*sides, path, lexicon.first, stem_length)
    else:
        for number in range(_PASSES):
            sure = _sure_pairs(path.ends, path.confidence, sides, by_length_only=number == 0)
            sample = sure[:: len(sure) // _MOST_TRAINING_PAIRS + 1]
            pairs = [(sources[i], targets[j]) for i, j in sample] or [("", "")]
            lexicon, stem_length = _lexicon_of(align(pairs, links_only=True, notify=lambda _: None))
            path = by_words(*sides, path, lexicon.first, stem_length)
            if len(sure) > _PLENTY:
                break
    beads = []
    steps = zip(pairwise(path.ends.tolist()), path.confidence.tolist(), strict=True)
    for ((i, j), (i_end, j_end)), confidence in steps:
        texts = " ".join(sources[i:i_end]), " ".join(targets[j:j_end])
        beads.append(Bead(*texts, range(i, i_end), range(j, j_end), confidence))
    return beads


def _sentences_of(document: str | Sequence[str], name: str) -> Sequence[str]:
    sentences = split_sentences(document.split("\n")) if isinstance(document, str) else document
    count = sum(1 for sentence in sentences if sentence.strip())
    if count == 0 or len(sentences) > MAX_SENTENCES:
        raise InputError(f"The {name} has {count:,} sentences. Give 1 to {MAX_SENTENCES:,}.")
    return sentences


def _check_languages(
    sources: Sequence[str],
    targets: Sequence[str],
    named: Languages,
    model: Run | None,
    notify: Callable[[str], None],
) -> None:
    learned = (None, None) if model is None else Options().reader(model).model_languages
    if any(named) or any(learned):
        identified = language_of(sources), language_of(targets)
        check_direction(identified, named, learned)
        for notice in language_notices(identified, named, learned):
            notify(notice)


def _sure_pairs(
    ends: Ints, confidence: Floats, sides: tuple[Side, Side], *, by_length_only: bool
) -> Ints:
    """Return the sentence numbers of the one-to-one pairs that a lexicon can be learned from."""
    sure = (np.diff(ends, axis=0) == 1).all(axis=1) & (confidence > _SURE)
    if by_length_only:
        window = np.ones(2 * _NEIGHBOURS + 1)
        sure &= np.convolve(~sure, window)[_NEIGHBOURS:-_NEIGHBOURS] == 0
    pairs = ends[:-1][sure]
    longer_side = np.maximum(sides[0].lengths[pairs[:, 0]], sides[1].lengths[pairs[:, 1]])
    short_enough: Ints = pairs[longer_side <= _LONGEST]
    return short_enough


def _lexicon_of(run: Run) -> tuple[LexicalMemory, int]:
    """Return what the run's Lexical agent learned, and the length of the stems that it used."""
    name = run.config.name_of("lexical")
    if name is None or name not in run.memories:
        raise InputError("That model has no lexicon. Give a run of a society with Lexical.")
    settings = cast(LexicalSettings, run.config.agents[name].settings)
    return cast(LexicalMemory, run.learned[name]), settings.stem_length
