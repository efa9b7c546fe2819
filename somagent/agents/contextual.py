"""Contextual: evidence from a multilingual encoder, for the pairs that the Arbiter asks about."""

import importlib.util
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from pydantic import Field

from somagent.agents.base import Agent, Behaviour, Settings, Situation
from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.message import Post
from somagent.corpus.columns import Columns, Flags
from somagent.corpus.findings import Vectors
from somagent.corpus.links import Cells
from somagent.corpus.text import Side
from somagent.errors import ConfigError
from somagent.methods.contextual.similarity import (
    Encoded,
    TokenVectors,
    as_evidence,
    compare,
    embedding_priors,
)
from somagent.methods.senses.contexts import content_words

if TYPE_CHECKING:
    from somagent.methods.contextual.encoder import Encoder

_REVISION = "encoder revision"  # its key among the resources, and in the signature
_GROUP_SIZE = 8192  # subwords whose vectors are held at a time


class ContextualSettings(Settings):
    encoder: str = Field(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        description="The encoder is this Hugging Face model, given by its name or its folder.",
    )
    revision: str | None = Field(
        None,
        description="The encoder is taken from this commit, tag or branch on the hub. By "
        "default the two shipped encoders are pinned, and any other is taken from `main`.",
    )
    layers: tuple[Annotated[int, Field(ge=0)], ...] = Field(
        (4, 5, 6),
        min_length=1,
        description="The vectors of these layers are compared. The encoder stops after the last.",
    )
    precision: Literal["float32", "int8"] = Field(
        "float32",
        description="The encoder computes in this type. int8 needs a CPU with AVX-512 VNNI; "
        "elsewhere float32 is used.",
    )
    glance: bool = Field(
        True, description="Give priors for every pair from the embedding table, which is cheap."
    )
    device: str = Field(
        "auto",
        pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$",
        description="The encoder runs on this torch device. `auto` prefers a CUDA GPU.",
    )


class Contextual(Agent[ContextualSettings, Columns]):
    """Compares the two sides' subwords in a pretrained encoder. It learns nothing itself."""

    settings_type = ContextualSettings
    evidence_kind, vote = "contextual", 4.0

    def __init__(self, settings: ContextualSettings, situation: Situation) -> None:
        super().__init__(settings, situation)
        if not all(map(importlib.util.find_spec, ("torch", "transformers"))):
            raise ConfigError(
                "The Contextual agent needs the `neural` extra. In a checkout of SOMAgent, run: "
                'pip install ".[neural]" (or: pip install torch transformers)'
            )
        self._origin = f"{Path(settings.encoder).name}, layer {max(settings.layers)}"
        self._revision = self._choose_revision()
        self.resources["encoder"] = settings.encoder
        self.resources[_REVISION] = self._revision
        precision = "int8" if self._encoder.int8 else "float32"
        self.resources["arithmetic"] = f"{self._encoder.device} {precision}"

    def _choose_revision(self) -> str:
        """Return the encoder's exact revision. A saved run keeps the one that it was made with."""
        from somagent.methods.contextual.loading import exact_revision, is_folder

        name = self.settings.encoder
        saved = (self.situation.resources or {}).get(_REVISION)
        if self.settings.revision and is_folder(name):
            raise ConfigError(
                f"The encoder {name} is a folder, which has no revisions. "
                "Leave out agents.contextual.revision."
            )
        revision = exact_revision(name, saved or self.settings.revision)
        if saved and revision != saved:
            raise ConfigError(
                f"The files of the encoder {name} have changed since the run was made. "
                "Put the earlier ones back, or align anew without the saved run."
            )
        return revision

    @property
    def _encoder(self) -> "Encoder":
        """The process's encoder. The agent does not hold it, and so can be sent to a cluster."""
        from somagent.methods.contextual.encoder import load_encoder

        settings = self.settings
        layers, int8 = tuple(sorted(settings.layers)), settings.precision == "int8"
        return load_encoder(settings.encoder, self._revision, layers, int8, settings.device)

    def behaviours(self) -> Iterator[Behaviour]:
        if self.settings.glance:
            yield Behaviour(self.glance, (topics.PRIORS,), lasting=True, shareable=True)
        yield Behaviour(
            self.answer,
            posts=(topics.EVIDENCE, topics.TOKEN_VECTORS),
            answers=(topics.ESCALATIONS,),
            reads=(topics.PARSE,),
            lasting=True,
            shareable=True,
        )

    def glance(self, view: View) -> Iterator[Post]:
        """Post priors for every pair from the embedding table, without running the encoder."""
        source, target = (self._encoder.look_up(side.words) for side in view.text.sides)
        yield Post(topics.PRIORS, embedding_priors(view.text, source, target))

    def answer(self, view: View) -> Iterator[Post]:
        """Run the encoder on the pairs that the Arbiter has escalated."""
        text, escalations = view.text, view[topics.ESCALATIONS]
        asked = escalations.cells or Cells.none(len(text))
        # Senses cannot rest on vectors that only some pairs have.
        gives_vectors = escalations.everything
        parse = view.get(topics.PARSE)
        wanted = content_words(text.source, parse.source if parse else None) & gives_vectors
        token_vectors = TokenVectors(text.source, wanted, self._encoder.dimensions)
        comparisons = {}
        for pair, (source, target) in self._encode(text.sides, escalations.chosen):
            token_vectors.add(pair, source)
            if source.vectors.size and target.vectors.size:
                rows = slice(asked.starts[pair], asked.starts[pair + 1])
                comparisons[pair] = compare(source, target, (asked.i[rows], asked.j[rows]))
        yield Post(topics.EVIDENCE, as_evidence(text, comparisons))
        if gives_vectors:
            yield Post(topics.TOKEN_VECTORS, token_vectors.vectors(self._origin))

    def embed(self, side: Side, wanted: Flags) -> Vectors:
        """Return the token vectors that `answer` would post, for text of one language."""
        token_vectors = TokenVectors(side, wanted, self._encoder.dimensions)
        for sentence, (encoded,) in self._encode([side], np.ones(len(side.text), np.bool_)):
            token_vectors.add(sentence, encoded)
        return token_vectors.vectors(self._origin)

    def _encode(self, sides: Sequence[Side], chosen: Flags) -> Iterator[tuple[int, list[Encoded]]]:
        """Yield the number and the encoded sides of each chosen pair, shortest first."""
        subwords = [self._encoder.split(side) for side in sides]
        sizes = np.sum([[len(sentence.ids) for sentence in side] for side in subwords], axis=0)
        pairs = np.flatnonzero(chosen)
        pairs = pairs[np.argsort(sizes[pairs], kind="stable")]
        group_of_pair = np.cumsum(sizes[pairs]) // _GROUP_SIZE
        group_starts = 1 + np.flatnonzero(np.diff(group_of_pair))
        for group in np.split(pairs, group_starts):
            sentences = [side[pair].ids for pair in group for side in subwords]
            vectors = iter(self._encoder.encode(sentences))
            for pair in group.tolist():
                yield pair, [Encoded(next(vectors), side[pair].starts) for side in subwords]
