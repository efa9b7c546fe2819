"""spaCy pipelines, run over our own tokens."""

import gc
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from somagent.corpus.columns import Ints
from somagent.corpus.findings import Vectors
from somagent.corpus.schemes import to_universal
from somagent.corpus.text import Side
from somagent.corpus.trees import CONTENT_TAGS, ROOT, Trees, Word
from somagent.errors import ConfigError
from somagent.methods.kernels.vectors import Evening
from somagent.methods.syntax.rivals import Rival, RivalFinder, as_analyses

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

_BATCH_SIZE = 64  # sentences; larger batches fall out of the processor's cache
_LOCK = threading.Lock()  # A pipeline is not safe to share between threads.
_COLLECTION_THRESHOLDS = 200_000, 50, 100
_NO_VECTOR = -1  # the row that spaCy gives a word which its table lacks


class _Sentence(NamedTuple):
    words: tuple[str, ...]
    spaces: tuple[bool, ...]  # whether a space follows each word


@cache
def _load(pipeline: str) -> "Language":
    import spacy

    from somagent.methods.syntax.quickening import quicken

    try:
        nlp = spacy.load(pipeline, exclude=["ner", "senter"])
    except (OSError, ValueError, ImportError) as error:
        raise ConfigError(f"Cannot load the spaCy pipeline {pipeline}: {error}") from None
    if "parser" not in nlp.pipe_names:
        raise ConfigError(f"The spaCy pipeline {pipeline} has no parser. Name one that has.")
    quicken(nlp)
    return nlp


@cache
def _rival_finder(pipeline: str) -> RivalFinder:
    return RivalFinder(_load(pipeline))


def prepare_process() -> None:
    """Set up a process that only parses. By default, it would keep rescanning spaCy's objects."""
    gc.set_threshold(*_COLLECTION_THRESHOLDS)


def parse(side: Side, pipeline: str, with_vectors: bool) -> tuple[Trees, Vectors | None]:
    """Parse one side of a shard, and look up its word vectors if they are wanted.

    A sentence that occurs several times is parsed once.
    """
    with _LOCK:
        nlp = _load(pipeline)
        labels = nlp.pipe_labels["parser"]
        sentences = _sentences(side)
        distinct = list(dict.fromkeys(sentences))
        words: dict[_Sentence, list[Word]] = {}
        rivals: dict[_Sentence, list[Rival]] = {}
        for first in range(0, len(distinct), _BATCH_SIZE):
            batch = distinct[first : first + _BATCH_SIZE]
            docs = list(nlp.pipe(_documents(nlp, batch), batch_size=_BATCH_SIZE))
            words.update(zip(batch, (to_universal(_words(d), labels) for d in docs), strict=True))
            rivals.update(zip(batch, _rival_finder(pipeline).find(docs), strict=True))
        trees = replace(
            Trees.of([words[sentence] for sentence in sentences]),
            rivals=as_analyses([rivals[sentence] for sentence in sentences], side.starts),
        )
        vectors = _vectors(nlp, pipeline, side, trees) if with_vectors else None
        return trees, vectors


def word_vectors(side: Side, pipeline: str, trees: Trees) -> Vectors | None:
    """Look up the word vectors of a side that has been parsed before."""
    with _LOCK:
        return _vectors(_load(pipeline), pipeline, side, trees)


def _sentences(side: Side) -> list[_Sentence]:
    begins, ends = side.spans[:, 0], side.spans[:, 1]
    space_follows = np.append(begins[1:] != ends[:-1], False)
    space_follows[side.starts[1:] - 1] = False  # No space follows a sentence's last token.
    by_sentence = zip(
        side.split(side.words.tolist()), side.split(space_follows.tolist()), strict=True
    )
    return [_Sentence(tuple(words), tuple(spaces)) for words, spaces in by_sentence]


def _documents(nlp: "Language", sentences: list[_Sentence]) -> Iterator["Doc"]:
    from spacy.tokens import Doc

    return (Doc(nlp.vocab, list(words), list(spaces)) for words, spaces in sentences)


def _words(doc: "Doc") -> list[Word]:
    """Return a parsed sentence's words, still in the pipeline's own labelling scheme."""
    return [
        Word(
            token.lemma_ if token.lemma_ and token.pos_ != "PUNCT" else token.text,
            token.pos_,
            str(token.morph),
            ROOT if token.head.i == token.i else token.head.i,
            token.dep_,
        )
        for token in doc
    ]


@cache
def _evening(pipeline: str) -> Evening:
    """Return what prepares the pipeline's word vectors for comparison by cosine."""
    return Evening(np.asarray(_load(pipeline).vocab.vectors.data))


def _vectors(nlp: "Language", pipeline: str, side: Side, trees: Trees) -> Vectors | None:
    """Return the content words' static vectors, or None if the pipeline has none."""
    table, words = nlp.vocab.vectors, side.words.names
    if not table.size:
        return None
    # A floret table, such as the Swedish or Finnish one, builds any word's vector from n-grams.
    is_floret = table.mode == "floret"
    row_of_word = np.arange(len(words)) if is_floret else _rows_in(table, words)
    row_of_token = row_of_word.astype(np.intp)[side.words.ids]
    row_of_token[~trees.tagged(CONTENT_TAGS)] = _NO_VECTOR
    # Only the rows in use are kept. With _NO_VECTOR always among them, it is renumbered to itself.
    used_rows, ranks = np.unique(np.append(row_of_token, _NO_VECTOR), return_inverse=True)
    rows = used_rows[1:]
    found = table.get_batch([words[row] for row in rows]) if is_floret else table.data[rows]
    origin = f"{nlp.meta['lang']}_{nlp.meta['name']}"
    return Vectors(origin, _evening(pipeline).apply(found), ranks[:-1].astype(np.int32) - 1)


def _rows_in(table: Any, words: Sequence[str]) -> Ints:
    """Return each word's row in a table of whole words, trying other letter cases too."""
    rows = np.asarray(table.find(keys=words))
    for respell in (str.lower, str.capitalize):
        rows = np.where(rows < 0, table.find(keys=[respell(word) for word in words]), rows)
    return rows
