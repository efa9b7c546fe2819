"""Contextual: evidence from a multilingual encoder, for the pairs that the Arbiter asks about."""

from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from somagent.agents.base import Agent, Behaviour, Settings, Situation
from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.message import Post
from somagent.corpus import column_files
from somagent.corpus.columns import Flags
from somagent.corpus.findings import Vectors
from somagent.corpus.links import Cells
from somagent.corpus.text import Bitext, Side
from somagent.errors import ConfigError
from somagent.methods.contextual.adapter import Adapter
from somagent.methods.contextual.backends import EncoderChoice, choose_arithmetic
from somagent.methods.contextual.encoder import Encoder, load_encoder
from somagent.methods.contextual.loading import LABSE, MINILM, exact_revision, is_folder
from somagent.methods.contextual.long_pairs import compare_by_block
from somagent.methods.contextual.similarity import (
    Comparison,
    Encoded,
    TokenVectors,
    as_evidence,
    embedding_priors,
)
from somagent.methods.contextual.threads import HeadStart, encode_pairs
from somagent.methods.senses.contexts import content_words

SHIPPED_ADAPTERS = Path(__file__).parent / "adapters"
_REVISION, _ADAPTER = "encoder revision", "adapter"  # These are keys of the run's resources.
_DIGEST_BYTES = 8
# Without an adapter, these layers align best.
_USUAL_LAYERS, _LABSE_LAYERS = (4, 5, 6), (5, 6, 7)

Layers = Annotated[tuple[Annotated[int, Field(ge=0)], ...], Field(min_length=1)]


class ContextualSettings(Settings):
    encoder: str = Field(
        MINILM,
        description="The encoder is this Hugging Face model, given by its name or its folder.",
    )
    revision: str | None = Field(
        None,
        description="The encoder is taken from this commit, tag or branch on the hub. By "
        "default the two shipped encoders are pinned, and any other is taken from `main`.",
    )
    adapter: Literal["shipped", "none"] | Path = Field(
        "shipped",
        union_mode="left_to_right",
        description="This adapter tunes the encoder: the `shipped` one, if the encoder has one; "
        "`none`; or a file from `somagent train-adapter`.",
    )
    layers: Layers | None = Field(
        None,
        description="The vectors of these layers are compared, and the encoder stops after the "
        "last. By default they are the adapter's, or else 4 to 6 (5 to 7 of LaBSE).",
    )
    precision: Literal["float32", "int8"] = Field(
        "float32",
        description="A BERT or XLM-R encoder computes in this type on a CPU. Other encoders, and "
        "GPUs, use float32.",
    )
    glance: bool = Field(
        True, description="Give priors for every pair from the embedding table, which is cheap."
    )
    device: str = Field(
        "auto",
        pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$",
        description="The encoder runs here. A GPU needs the `neural` extra; with that, `auto` "
        "prefers a CUDA GPU.",
    )


class Contextual(Agent[ContextualSettings, Adapter]):
    """Compares the two sides' subwords in a pretrained encoder.

    It learns nothing. Its memory is the adapter, which a saved run thereby keeps.
    """

    settings_type = ContextualSettings
    evidence_kind, vote = "contextual", 4.0

    def __init__(self, settings: ContextualSettings, situation: Situation) -> None:
        super().__init__(settings, situation)
        self._head_start: HeadStart | None = None
        self._revision = self._choose_revision()
        self._arithmetic = choose_arithmetic(
            settings.encoder, self._revision, settings.device, int8=settings.precision == "int8"
        )
        self.resources["encoder"] = settings.encoder
        self.resources[_REVISION] = self._revision
        if situation.from_model:  # The saved adapter arrives later, as the memory.
            digest = (situation.resources or {}).get(_ADAPTER)
        else:
            self.memory = self._choose_adapter()
            digest = _digest(self.memory)
        if digest:
            self.resources[_ADAPTER] = digest
        self.resources["arithmetic"] = str(self._arithmetic)

    def _choose_revision(self) -> str:
        """Return the encoder's exact revision. A saved run keeps the one that it was made with."""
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

    def _choose_adapter(self) -> Adapter | None:
        chosen, name = self.settings.adapter, self.settings.encoder
        if chosen == "none":
            return None
        if chosen == "shipped":
            fitting = (a for a in _shipped_adapters() if a.revision == self._revision)
            return next(fitting, None)
        adapter = _read_adapter(chosen)
        if adapter.revision != self._revision:  # A commit or digest identifies the weights.
            raise ConfigError(
                f"The adapter {chosen} is for {adapter.encoder} at {adapter.revision}, but the "
                f"encoder is {name} at {self._revision}. Set agents.contextual.encoder and "
                "revision to match, or make another with `somagent train-adapter`."
            )
        return adapter

    @cached_property
    def choice(self) -> EncoderChoice:
        name, adapter = self.settings.encoder, self.memory
        unadapted_layers = _LABSE_LAYERS if name == LABSE else _USUAL_LAYERS
        layers = self.settings.layers or (adapter.layers if adapter else unadapted_layers)
        return EncoderChoice(
            name, self._revision, tuple(sorted(layers)), self._arithmetic, adapter, _digest(adapter)
        )

    @property
    def _encoder(self) -> Encoder:
        """The process's encoder. The agent does not hold it, and so can be sent to a cluster."""
        return load_encoder(self.choice)

    @property
    def _origin(self) -> str:
        """The name of the space that its token vectors lie in."""
        choice = self.choice
        origin = f"{Path(choice.name).name}, layer {max(choice.layers)}"
        return f"{origin}, adapter {choice.adapter_digest}" if choice.adapter else origin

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

    def work_ahead(self, text: Bitext, idle_cores: int) -> None:
        """Begin to encode while the others parse and learn."""
        self._head_start = HeadStart(self._encoder, text.sides, idle_cores)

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
        comparisons: dict[int, Comparison] = {}

        def compare_pair(pair: int, source: Encoded, target: Encoded) -> None:
            token_vectors.add(pair, source)
            if source.vectors.size and target.vectors.size:
                rows = slice(asked.starts[pair], asked.starts[pair + 1])
                comparisons[pair] = compare_by_block(source, target, (asked.i[rows], asked.j[rows]))

        chosen, workers = escalations.chosen, self.situation.workers
        encode_pairs(self._encoder, text.sides, chosen, compare_pair, workers, self._head_start)
        yield Post(topics.EVIDENCE, as_evidence(text, comparisons))
        if gives_vectors:
            yield Post(topics.TOKEN_VECTORS, token_vectors.vectors(self._origin))

    def embed(self, side: Side, wanted: Flags) -> Vectors:
        """Return the token vectors that `answer` would post, for text of one language."""
        token_vectors = TokenVectors(side, wanted, self._encoder.dimensions)
        everything = np.ones(len(side.text), np.bool_)
        encode_pairs(self._encoder, [side], everything, token_vectors.add, self.situation.workers)
        return token_vectors.vectors(self._origin)

    def close(self) -> None:
        if self._head_start:
            self._head_start.stop()
        self._head_start = None


@cache
def _shipped_adapters() -> list[Adapter]:
    return [_read_adapter(path) for path in sorted(SHIPPED_ADAPTERS.glob("*.npz"))]


def _read_adapter(path: Path) -> Adapter:
    record = column_files.load(path)
    if not isinstance(record, Adapter):
        raise ConfigError(f"{path} is not an adapter. Make one with `somagent train-adapter`.")
    return record


def _digest(adapter: Adapter | None) -> str | None:
    return column_files.digest(adapter)[:_DIGEST_BYTES].hex() if adapter else None
