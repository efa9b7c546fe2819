"""How a system is built."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from somagent.translation.arpa import MAX_ORDER
from somagent.translation.beam import MAX_DISTORTION

SWITCHES = ("senses", "compounds", "catenae", "cognates", "transfer", "clauses")


class Settings(BaseModel):
    """The settings of a translation system.

    A switch that is not set follows `knowledge`, as far as the run has what it needs.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    system: Literal["phrase", "samt"] = Field(
        "phrase", description="The system is phrase-based (`phrase`) or syntax-augmented (`samt`)."
    )
    longest: int = Field(
        7, ge=1, le=15, description="Each side of a phrase pair has at most this many words."
    )
    table_limit: int = Field(
        20, ge=1, le=1000, description="A source phrase keeps at most this many translations."
    )
    order: int = Field(
        4,
        ge=1,
        le=MAX_ORDER,
        description="The language model's n-grams have up to this many words.",
    )
    distortion: int = Field(
        6,
        ge=0,
        le=MAX_DISTORTION,
        description="The phrase decoder jumps over at most this many source words.",
    )
    beam: int = Field(
        50, ge=1, le=10_000, description="A stack or a chart cell keeps this many hypotheses."
    )
    pops: int = Field(
        300,
        ge=1,
        le=20_000,
        description="A stack scores this many expansions in full, and a chart cell a quarter.",
    )
    rounds: int = Field(10, ge=0, le=100, description="Tuning runs this many rounds of MERT.")
    n_best: int = Field(
        1000,
        ge=1,
        le=10_000,
        description="Each round of tuning lists this many derivations a sentence.",
    )
    seed: int = Field(0, ge=0, description="Tuning draws its random numbers from this seed.")
    knowledge: bool = Field(
        True, description="Turn on each switch that is not set, from `senses` to `clauses`."
    )
    senses: bool | None = Field(None, description="Count phrases over the sense-tagged source too.")
    compounds: bool | None = Field(None, description="Split rare compounds.")
    catenae: Literal[False, "train", "table"] | None = Field(
        None,
        description="Add catena pairs as training text (`train`) or as phrase pairs (`table`).",
    )
    cognates: bool | None = Field(None, description="Translate unknown words as their cognates.")
    transfer: bool | None = Field(
        None, description="Use transfer rules as phrases, for any inflection."
    )
    clauses: bool | None = Field(None, description="Put the source into the target's word order.")
    noun_phrases: bool = Field(False, description="Translate NP/PPs in a subsystem as well.")
    noun_phrase_words: int = Field(
        7,
        ge=1,
        le=15,
        description="The NP/PP subsystem's phrases have at most this many words; 1 is word-based.",
    )
    rerank: tuple[Literal["model", "ngrams", "syntax"], ...] = Field(
        ("model", "ngrams", "syntax"),
        description="The NP/PP subsystem reranks its candidates by these groups of features.",
    )
