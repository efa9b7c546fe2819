"""spaCy pipelines, run over our own tokens."""

import threading
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from somagent.corpus.columns import Floats
from somagent.corpus.findings import Vectors
from somagent.corpus.schemes import to_universal
from somagent.corpus.text import Side
from somagent.corpus.trees import CONTENT_TAGS, ROOT, Trees, Word
from somagent.errors import ConfigError
from somagent.methods.kernels.vectors import evened

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

_BATCH = 64  # sentences; larger batches fall out of the processor's cache
_LOCK = threading.Lock()  # a pipeline is not safe to share between threads


@cache
def _load(pipeline: str) -> "Language":
    import spacy

    try:
        nlp = spacy.load(pipeline, exclude=["ner", "senter"])
    except (OSError, ValueError, ImportError) as error:
        raise ConfigError(f"Cannot load the spaCy pipeline {pipeline}: {error}") from None
    if "parser" not in nlp.pipe_names:
        raise ConfigError(f"The spaCy pipeline {pipeline} has no parser. Name one that has.")
    return nlp


def parse(side: Side, pipeline: str, with_vectors: bool) -> tuple[Trees, Vectors | None]:
    with _LOCK:
        nlp = _load(pipeline)
        labels = nlp.pipe_labels["parser"]
        sentences = list(dict.fromkeys(keys := _sentences(side)))
        docs = nlp.pipe(_documents(nlp, sentences), batch_size=_BATCH)
        parsed = {
            sentence: to_universal(_words(doc), labels)
            for sentence, doc in zip(sentences, docs, strict=True)
        }
        trees = Trees.of([parsed[key] for key in keys])
        return trees, _vectors(nlp, pipeline, side, trees) if with_vectors else None


_Sentence = tuple[tuple[str, ...], tuple[bool, ...]]  # words, and whether a space follows each


def _sentences(side: Side) -> list[_Sentence]:
    spaced = np.append(side.spans[1:, 0] != side.spans[:-1, 1], False)
    spaced[side.starts[1:] - 1] = False
    words, spaces = side.split(side.words.tolist()), side.split(spaced.tolist())
    return [(tuple(w), tuple(s)) for w, s in zip(words, spaces, strict=True)]


def _documents(nlp: "Language", sentences: list[_Sentence]) -> Iterator["Doc"]:
    from spacy.tokens import Doc

    return (Doc(nlp.vocab, list(words), list(spaces)) for words, spaces in sentences)


def _words(doc: "Doc") -> list[Word]:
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
def _evened(pipeline: str) -> Floats:
    return evened(np.asarray(_load(pipeline).vocab.vectors.data))


def _vectors(nlp: "Language", pipeline: str, side: Side, trees: Trees) -> Vectors | None:
    """Static vectors of the content words."""
    table = nlp.vocab.vectors
    if not table.size:
        return None
    names = side.words.names
    rows = np.asarray(table.find(keys=names))
    for spelling in (str.lower, str.capitalize):
        rows = np.where(rows < 0, table.find(keys=[spelling(name) for name in names]), rows)
    rows = np.where(trees.tagged(CONTENT_TAGS), rows.astype(np.intp)[side.words.ids], -1)
    used, ids = np.unique(np.append(rows, -1), return_inverse=True)
    vectors = _evened(pipeline)[used[1:]]
    return Vectors(
        nlp.meta["lang"] + "_" + nlp.meta["name"], vectors, ids[:-1].astype(np.int32) - 1
    )
