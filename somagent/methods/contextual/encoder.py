"""Subword vectors from the middle layers of an encoder, for sentences of any length."""

import threading
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Floats, Ints
from somagent.corpus.text import Labels
from somagent.methods.contextual.backends import EncoderChoice, load_backend, load_tokeniser
from somagent.methods.contextual.matrices import pooled
from somagent.methods.kernels.vectors import unit_length

_WINDOW = 256  # So many subwords are read at once, as encoders are trained on short texts.
_SPECIAL_TOKENS = 2  # One stands before a window, and one after it.
_RESERVED_POSITIONS = _SPECIAL_TOKENS + 2  # RoBERTa and XLM-R never use their first two.


class _Window(NamedTuple):
    """A stretch of a sentence's subwords that the encoder reads at once."""

    sentence: int
    read: slice
    kept: slice  # the part of `read` whose vectors are used

    @property
    def length(self) -> int:
        return int(self.read.stop - self.read.start)


class Encoder:
    """A tokeniser and its model, which runs no further than the last of the chosen layers.

    Threads may share it.
    """

    def __init__(self, choice: EncoderChoice) -> None:
        self.layers = choice.layers
        self.tokeniser = load_tokeniser(choice.name, choice.revision)
        self._backend = load_backend(choice)
        self.dimensions = self._backend.dimensions
        self._window_size = min(_WINDOW, (self._backend.positions or _WINDOW) - _RESERVED_POSITIONS)

    def look_up(self, words: Labels) -> Floats:
        """Return a vector for each distinct word, from the embedding table: no layer runs."""
        if not words.names:
            return np.zeros((0, self.dimensions), np.float32)
        ids, starts = self.tokeniser.split_vocabulary(words)
        subwords = unit_length(self._backend.word_embeddings(ids))
        return pooled(subwords, starts)

    def encode(self, sentences: Sequence[Ints]) -> list[Floats]:
        """Return an array (layers, subwords, dimensions) for each sentence, however long it is."""
        parts: list[dict[int, Floats]] = [{} for _ in sentences]  # A part's key is its start.
        for batch in self._batches(sentences):
            states = self._forward([sentences[window.sentence][window.read] for window in batch])
            for row, (sentence, read, kept) in enumerate(batch):
                # The shift leads from a place in the sentence to its place in the row.
                shift = len(self.tokeniser.prefix) - read.start
                parts[sentence][kept.start] = states[:, row, kept.start + shift : kept.stop + shift]
        return [self._joined([part[start] for start in sorted(part)]) for part in parts]

    def _joined(self, parts: list[Floats]) -> Floats:
        if len(parts) == 1:  # Copying would give up the GIL, which a parser may hold for long.
            return parts[0]
        nothing = np.zeros((len(self.layers), 0, self.dimensions), np.float32)
        return np.concatenate([nothing, *parts], axis=1)

    def _batches(self, sentences: Sequence[Ints]) -> Iterator[list[_Window]]:
        """Group the sentences' windows by length, longest first, so that little is padding."""
        windows = [
            window
            for sentence, ids in enumerate(sentences)
            for window in _windows(sentence, len(ids), self._window_size)
        ]
        windows.sort(key=lambda window: window.length, reverse=True)
        if self._backend.pads:
            groups = [windows]
        else:
            groups = [list(equal) for _, equal in groupby(windows, lambda window: window.length)]
        for group in groups:
            while group:
                count = max(1, self._backend.batch_subwords // (group[0].length + _SPECIAL_TOKENS))
                yield group[:count]
                group = group[count:]

    def _forward(self, batch: list[Ints]) -> Floats:
        """Run the model, and return its states as (layers, rows, padded length, dimensions)."""
        tokeniser = self.tokeniser
        rows = [[*tokeniser.prefix, *ids.tolist(), *tokeniser.suffix] for ids in batch]
        lengths = np.array([len(row) for row in rows])
        is_text = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(is_text.shape, tokeniser.padding, np.int64)
        ids[is_text] = np.concatenate(rows)
        return self._backend.states(ids, is_text)


def _windows(sentence: int, length: int, size: int) -> Iterator[_Window]:
    """Cover a sentence with windows of `size` subwords.

    If it needs several, only the middle half of each is kept, which has context on both sides.
    """
    step = size if length <= size else size // 2
    margin = size // 4
    for kept_start in range(0, length, step):
        read_start = max(0, min(kept_start - margin, length - size))
        read = slice(read_start, min(length, read_start + size))
        yield _Window(sentence, read, slice(kept_start, min(length, kept_start + step)))


_last_two_encoders = lru_cache(maxsize=2)(Encoder)
_loading_lock = threading.Lock()


def load_encoder(choice: EncoderChoice) -> Encoder:
    """Load an encoder once for all threads. It is large, so a process keeps only its last two."""
    with _loading_lock:
        return _last_two_encoders(choice)
