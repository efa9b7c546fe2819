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
from somagent.corpus.text import Side
from somagent.errors import ConfigError
from somagent.methods.contextual.similarity import (
    Encoded,
    TokenVectors,
    as_evidence,
    compare,
    glance,
)
from somagent.methods.senses.contexts import content_words

if TYPE_CHECKING:
    from somagent.methods.contextual.encoder import Encoder

_REVISION = "encoder revision"  # its key among the resources, and in the signature
_GROUP = 8192  # subwords whose vectors are held at a time


class ContextualSettings(Settings):
    encoder: str = Field(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        description="A Hugging Face model's name or folder.",
    )
    revision: str | None = Field(
        None,
        description="The encoder's commit, tag or branch on the hub. By default the two shipped "
        "encoders are pinned to a commit, and any other is taken from `main`.",
    )
    layers: tuple[Annotated[int, Field(ge=0)], ...] = Field(
        (4, 5, 6), min_length=1, description="Those compared; the encoder stops after the last."
    )
    precision: Literal["float32", "int8"] = Field(
        "float32", description="int8 is used on CPUs that have AVX-512 VNNI."
    )
    glance: bool = Field(
        True, description="Give priors for every pair from the embedding table, which is cheap."
    )
    device: str = Field("auto", pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$", description="For torch.")


class Contextual(Agent[ContextualSettings, Columns]):
    settings_type = ContextualSettings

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
        self.resources["arithmetic"] = (
            f"{self._encoder.device} {'int8' if self._encoder.int8 else 'float32'}"
        )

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
        """Loaded once a process, so the agent itself can travel to a cluster's workers."""
        from somagent.methods.contextual.encoder import load_encoder

        own = self.settings
        int8 = own.precision == "int8"
        return load_encoder(
            own.encoder, self._revision, tuple(sorted(own.layers)), int8, own.device
        )

    def behaviours(self) -> Iterator[Behaviour]:
        if self.settings.glance:
            yield Behaviour(self.glance, (topics.PRIORS,), lasting=True, shareable=True)
        yield Behaviour(
            self.answer,
            posts=(topics.EVIDENCE, topics.TOKEN_VECTORS),
            needs=(topics.ESCALATIONS, topics.DRAFT),
            reads=(topics.PARSE,),
            lasting=True,
            shareable=True,
        )

    def glance(self, view: View) -> Iterator[Post]:
        vectors = (self._encoder.look_up(side.words) for side in view.text.sides)
        yield Post(topics.PRIORS, glance(view.text, *vectors))

    def answer(self, view: View) -> Iterator[Post]:
        text, draft, asked = view.text, view[topics.DRAFT], view[topics.ESCALATIONS]
        if draft.hearing > 1:
            return
        parse = view.get(topics.PARSE)
        wanted = content_words(text.source, parse.source if parse else None) & asked.everything
        compared, pooled = {}, TokenVectors(text.source, wanted, self._encoder.size)
        for pair, (source, target) in self._encode(text.sides, asked.chosen):
            pooled.add(pair, source)
            if len(source.starts) > 1 and len(target.starts) > 1:
                rows = slice(draft.cells.starts[pair], draft.cells.starts[pair + 1])
                compared[pair] = compare(source, target, (draft.cells.i[rows], draft.cells.j[rows]))
        yield Post(topics.EVIDENCE, as_evidence(text, compared))
        if asked.everything:  # senses cannot rest on vectors that only some pairs have
            yield Post(topics.TOKEN_VECTORS, pooled.vectors(self._origin))

    def embed(self, side: Side, wanted: Flags) -> Vectors:
        """The vectors that `answer` posts, for text of one language."""
        pooled = TokenVectors(side, wanted, self._encoder.size)
        for sentence, (encoded,) in self._encode([side], np.ones(len(side.text), np.bool_)):
            pooled.add(sentence, encoded)
        return pooled.vectors(self._origin)

    def _encode(self, sides: Sequence[Side], chosen: Flags) -> Iterator[tuple[int, list[Encoded]]]:
        """The chosen pairs, shortest first."""
        split = [self._encoder.split(side) for side in sides]
        sizes = np.sum([[len(sentence.ids) for sentence in side] for side in split], axis=0)
        pairs = np.flatnonzero(chosen)
        pairs = pairs[np.argsort(sizes[pairs], kind="stable")]
        for group in np.split(
            pairs, 1 + np.flatnonzero(np.diff(np.cumsum(sizes[pairs]) // _GROUP))
        ):
            vectors = iter(
                self._encoder.encode([side[pair].ids for pair in group for side in split])
            )
            for pair in group.tolist():
                yield pair, [Encoded(next(vectors), side[pair].starts) for side in split]
