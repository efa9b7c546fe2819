"""The encoder that `somagent sentences` uses, and the vectors that it gives a document."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import cast

import numpy as np

from somagent.agents.contextual import ContextualSettings
from somagent.corpus.columns import Floats
from somagent.corpus.text import Side
from somagent.methods.beads.meanings import Meanings
from somagent.methods.contextual.backends import EncoderChoice, choose_arithmetic
from somagent.methods.contextual.encoder import load_encoder
from somagent.methods.contextual.loading import PINNED_REVISIONS, EncoderError, exact_revision
from somagent.methods.contextual.similarity import token_vectors
from somagent.methods.contextual.subwords import Subwords
from somagent.methods.kernels.vectors import unit_length
from somagent.runtime.config import load_society
from somagent.runtime.workers import Progress, Workers
from somagent.society.options import PathLike

_SHIPPED_LAYERS = (9,)  # Of the layers tried in both shipped encoders, this did best.
_OTHER_LAYERS = (6,)  # Nearly every encoder has this one.
_SENTENCES_AT_ONCE = 200  # A thread encodes so many at a time.


class SentenceEncoder:
    """A society's encoder without its adapter, which is made for words within a pair."""

    def __init__(self, settings: ContextualSettings, progress: Progress | None = None) -> None:
        name, self._progress = settings.encoder, progress
        revision = exact_revision(name, settings.revision)
        layers = settings.layers or (_SHIPPED_LAYERS if name in PINNED_REVISIONS else _OTHER_LAYERS)
        int8 = settings.precision == "int8"
        arithmetic = choose_arithmetic(name, revision, settings.device, int8=int8)
        self._encoder = load_encoder(EncoderChoice(name, revision, layers, arithmetic))
        self.name = Path(name).name

    def meanings(self, side: Side) -> Meanings:
        """Encode each sentence alone. A book's vectors take gigabytes, so they lie in a file."""
        sentences = self._encoder.tokeniser.split(side)
        firsts = range(0, len(sentences), _SENTENCES_AT_ONCE)
        groups = [sentences[first : first + _SENTENCES_AT_ONCE] for first in firsts]
        with tempfile.TemporaryFile() as file, Workers(progress=self._progress) as workers:
            for vectors in workers.map("encoding sentences", self._token_vectors, groups):
                file.write(vectors.tobytes())
            file.flush()
            mapped = np.memmap(file, np.float16, "r", shape=(side.size, self._encoder.dimensions))
        return Meanings(np.asarray(mapped), side.starts)

    def _token_vectors(self, sentences: list[Subwords]) -> Floats:
        encoded = self._encoder.encode([sentence.ids for sentence in sentences])
        parts = [
            token_vectors(unit_length(vectors), sentence.starts)
            for vectors, sentence in zip(encoded, sentences, strict=True)
        ]
        return np.concatenate(parts, dtype=np.float16)


def encoder_of(society: PathLike, progress: Progress | None = None) -> SentenceEncoder | None:
    """Load a society's encoder, if it has one."""
    config = load_society(society)
    if (name := config.name_of("contextual")) is None:
        return None
    return SentenceEncoder(cast(ContextualSettings, config.agents[name].settings), progress)


def usual_encoder(
    progress: Progress | None, notify: Callable[[str], None]
) -> SentenceEncoder | None:
    """Load the best encoder that can be had, and say so if that is a lesser one, or none."""
    try:
        return encoder_of("best", progress)
    except EncoderError as error:
        cause = str(error)
    try:
        encoder, society = encoder_of("contextual", progress), "contextual"
    except EncoderError:
        encoder, society = None, "fast"
    notify(
        f"The encoder of `best` is not here, so the sentences are paired as by `{society}`, which "
        f"is less accurate. With --society {society}, it is not looked for.\n{cause}"
    )
    return encoder
