"""`somagent sentences`: translated documents as sentence pairs."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from somagent.agents.lexical import LexicalMemory, LexicalSettings
from somagent.corpus.documents import read_document
from somagent.corpus.identification import check_direction, language_notices, language_of
from somagent.corpus.languages import Languages, language_pair
from somagent.corpus.lines import UTF_8, name_of
from somagent.corpus.sentences import join_text, split_sentences
from somagent.corpus.text import Side
from somagent.corpus.tokenise import tokenise
from somagent.errors import InputError
from somagent.jobs.sentence_encoder import SentenceEncoder, encoder_of, usual_encoder
from somagent.methods.beads.coverage import Affinity
from somagent.methods.beads.matching import Matching
from somagent.methods.beads.meanings import meaning_affinity, meaning_anchors
from somagent.methods.beads.words import Lexicon, spelling_anchors, spelling_keys, word_affinity
from somagent.methods.lexical.lexical_model import blank_model
from somagent.runs.run import Run
from somagent.runs.run_folder import opened
from somagent.runtime.workers import Progress
from somagent.society.aligning import align
from somagent.society.options import Options, PathLike

Document = str | Sequence[str] | Path  # a text, its sentences, or a file

MAX_SENTENCES = 200_000  # in a document
_LONGEST = 150  # tokens on a side of a bead that the lexicon learns from
_MOST_TRAINING_PAIRS = 20_000
_PASSES = 2  # of learning a lexicon and pairing by it
_PLENTY = 3000  # A first lexicon from so many pairs needs no second pass.
_PIECE = 200  # characters that are identified together
_SURE = 0.8  # the confidence that a pair needs to be learned from


class Bead(NamedTuple):
    """Sentences that translate each other. One side is empty where the other was left out."""

    source: str
    target: str
    source_sentences: range  # counted from 0
    target_sentences: range
    confidence: float


class PairedDocuments(NamedTuple):
    """The beads of each pair of documents, and the encoder that helped to find them, if any."""

    beads: list[list[Bead]]
    encoder: str | None


class DocumentPair:
    """A document and its translation, with the best alignment of their sentences so far."""

    def __init__(self, sides: tuple[Side, Side], encoder: SentenceEncoder | None) -> None:
        self._sides, self._spellings = sides, (spelling_keys(sides[0]), spelling_keys(sides[1]))
        anchors, affinity = spelling_anchors(sides, self._spellings), None
        if encoder:
            source, target = map(encoder.meanings, sides)
            anchors = np.concatenate([anchors, meaning_anchors(source, target)])
            affinity = meaning_affinity(source, target)
        self.matching = Matching(sides[0].text, sides[1].text, anchors, affinity)

    def words(self, lexicon: Lexicon) -> Affinity:
        """Return the affinity of the two documents' words, by spelling and by this lexicon."""
        return word_affinity(self._sides, self._spellings, lexicon)

    def beads(self) -> Iterator[Bead]:
        source, target = self._sides
        steps = pairwise(self.matching.path.tolist())
        confidences = self.matching.confidence.tolist()
        for ((i, j), (i_end, j_end)), confidence in zip(steps, confidences, strict=True):
            texts = join_text(source.text[i:i_end]), join_text(target.text[j:j_end])
            yield Bead(*texts, range(i, i_end), range(j, j_end), confidence)

    def sure_pairs(self) -> list[tuple[str, str]]:
        """Return the text of the beads that a lexicon can be learned from."""
        source, target = self._sides
        i, j = self.matching.path.T
        tokens = np.diff([source.starts[i], target.starts[j]])
        fits = ((tokens > 0) & (tokens <= _LONGEST)).all(axis=0)
        is_sure = fits & (self.matching.confidence > _SURE)
        return [bead[:2] for bead, sure in zip(self.beads(), is_sure, strict=True) if sure]


def align_sentences(source: Document, target: Document, **options: Any) -> list[Bead]:
    """Pair the sentences of two documents. The keywords are those of `align_documents`."""
    return align_documents([(source, target)], **options).beads[0]


def align_documents(
    documents: Iterable[tuple[Document, Document]],
    *,
    society: PathLike | None = None,
    model: Run | PathLike | None = None,
    src_lang: str | None = None,
    tgt_lang: str | None = None,
    presplit: bool = False,
    encoding: str = UTF_8,
    progress: Progress | None = None,
    notify: Callable[[str], None] = warnings.warn,
) -> PairedDocuments:
    """Pair the sentences of each document and its translation, with one lexicon for them all.

    A document is its text, a list of its sentences, or the `Path` of a file. The `society` names
    the encoder: `best` by default, and `fast` for none. A `model` lends its lexicon, which helps
    short documents. Text that is plainly the wrong way round for it or the languages is refused.
    """
    run = None if model is None else opened(model)
    texts = [[_Text.of(document, presplit, encoding) for document in pair] for pair in documents]
    languages = _languages(texts, language_pair(src_lang, tgt_lang), run, notify)
    sentences = [
        (source.sentences(languages[0], "source"), target.sentences(languages[1], "target"))
        for source, target in texts
    ]
    lexicon = None if run is None else _lexicon_of(run)
    encoder = None
    if society:
        encoder = encoder_of(society, progress)
    elif any(len(source) > 1 or len(target) > 1 for source, target in sentences):
        encoder = usual_encoder(progress, notify)
    split = partial(tokenise, segment_words=run is None or run.summary.segment_words)
    pairs = [DocumentPair((split(source), split(target)), encoder) for source, target in sentences]
    match_documents(pairs, lexicon)
    return PairedDocuments(
        [list(pair.beads()) for pair in pairs], encoder.name if encoder else None
    )


def match_documents(pairs: Sequence[DocumentPair], lexicon: Lexicon | None = None) -> Lexicon:
    """Improve the alignments in turns with a lexicon, after Moore (2002), and return the last one.

    A lexicon that is given is not learned anew.
    """
    learns = lexicon is None
    lexicon = lexicon or Lexicon(blank_model(), LexicalSettings.model_fields["stem_length"].default)
    for pair in pairs:
        pair.matching.improve(pair.words(lexicon))
    for _ in range(_PASSES):
        sure = [texts for pair in pairs for texts in pair.sure_pairs()]
        if learns and sure:
            sample = sure[:: len(sure) // _MOST_TRAINING_PAIRS + 1]
            run = align(sample, society="fast", links_only=True, notify=lambda _: None)
            lexicon = _lexicon_of(run)
        for pair in pairs:
            pair.matching.improve(pair.words(lexicon))
        if len(sure) > _PLENTY or not learns:
            break
    return lexicon


class _Text(NamedTuple):
    """The lines of a document."""

    lines: Sequence[str]
    is_split: bool  # whether each line is one sentence
    file: str | None = None

    @classmethod
    def of(cls, document: Document, presplit: bool, encoding: str) -> _Text:
        if isinstance(document, Path):
            return cls(read_document(document, encoding), presplit, name_of(document))
        if isinstance(document, str):
            return cls(document.split("\n"), presplit)
        return cls(document, is_split=True)

    def sentences(self, language: str | None, side: str) -> Sequence[str]:
        sentences = self.lines if self.is_split else split_sentences(self.lines, language)
        count = sum(1 for sentence in sentences if sentence.strip())
        if count == 0 or len(sentences) > MAX_SENTENCES:
            name = self.file or f"The {side}"
            raise InputError(f"{name} has {count:,} sentences. Give 1 to {MAX_SENTENCES:,}.")
        return sentences


def _languages(
    texts: Sequence[Sequence[_Text]],
    named: Languages,
    model: Run | None,
    notify: Callable[[str], None],
) -> Languages:
    """Return the named languages, or else those that the text looks like, if they fit the model."""
    learned = (None, None) if model is None else Options().reader(model).model_languages
    source, target = (
        language_of([piece for pair in texts for piece in _pieces(pair[side].lines)])
        for side in (0, 1)
    )
    check_direction((source, target), named, learned)
    for notice in language_notices((source, target), named, learned):
        notify(notice)
    return named[0] or source, named[1] or target


def _pieces(lines: Sequence[str]) -> Iterator[str]:
    """Cut long lines, of which the language identifier would read only the beginning."""
    return (line[n : n + _PIECE] for line in lines for n in range(0, len(line), _PIECE))


def _lexicon_of(run: Run) -> Lexicon:
    """Return what the run's Lexical agent learned, and the length of the stems that it used."""
    name = run.config.name_of("lexical")
    if name is None or name not in run.memories:
        raise InputError("That model has no lexicon. Give a run of a society with Lexical.")
    settings = cast(LexicalSettings, run.config.agents[name].settings)
    return Lexicon(cast(LexicalMemory, run.learned[name]).first, settings.stem_length)
