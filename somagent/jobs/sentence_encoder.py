"""The encoder that `somagent sentences` uses, and the vectors that it gives a document."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import cast

import numpy as np

from somagent.agents.contextual import ContextualSettings
from somagent.corpus.columns import Floats
from somagent.corpus.languages import Languages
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

# MiniLM was trained on English and on the languages that its model card lists. LaBSE has 109.
_MINILM_LANGUAGES = frozenset(
    "ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr "  # noqa: SIM905
    "ms my nb nl no pl pt ro ru sk sl sq sr sv th tr uk ur vi zh".split()
)
_SHIPPED_LAYERS = (9,)  # In both shipped encoders, this layer pairs sentences best.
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
    languages: Languages, progress: Progress | None, notify: Callable[[str], None]
) -> SentenceEncoder | None:
    """Load the small encoder if it knows the languages, and else the large one, or do without."""
    is_known = _MINILM_LANGUAGES.issuperset(filter(None, languages))
    try:
        return encoder_of("contextual" if is_known else "best", progress)
    except EncoderError as error:
        notify(
            f"{error}\nThe sentences are paired without it, which is less accurate, above all in "
            "short documents and across scripts. --society fast does so without this note."
        )
        return None
