"""How a system is built."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from somagent.translation.arpa import MAX_ORDER
from somagent.translation.beam import MAX_DISTORTION

SWITCHES = ("senses", "compounds", "catenae", "cognates", "transfer", "clauses")


class Settings(BaseModel):
    """A switch that is not set follows `knowledge`, as far as the run has what it needs."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    system: Literal["phrase", "samt"] = Field("phrase", description="Phrase-based, or SAMT.")
    longest: int = Field(7, ge=1, le=15, description="Words a side of a phrase pair.")
    table_limit: int = Field(20, ge=1, le=1000, description="Translations kept for a source side.")
    order: int = Field(4, ge=1, le=MAX_ORDER, description="Of the language model.")
    distortion: int = Field(6, ge=0, le=MAX_DISTORTION, description="The longest jump, in words.")
    beam: int = Field(50, ge=1, le=10_000, description="Hypotheses kept in a stack or a cell.")
    pops: int = Field(300, ge=1, le=20_000, description="Tried a stack; a quarter of it a cell.")
    rounds: int = Field(10, ge=0, le=100, description="Of MERT.")
    n_best: int = Field(1000, ge=1, le=10_000, description="Derivations a sentence in each round.")
    seed: int = Field(0, ge=0, description="Of MERT.")
    knowledge: bool = Field(True, description="The default of the next six.")
    senses: bool | None = Field(None, description="Count phrases over sense-tagged source too.")
    compounds: bool | None = Field(None, description="Split rare compounds.")
    catenae: Literal[False, "train", "table"] | None = Field(
        None, description="Catena pairs as training text (`train`), or as rows (`table`)."
    )
    cognates: bool | None = Field(None, description="Offer cognates for unknown words.")
    transfer: bool | None = Field(
        None, description="Transfer rules as phrases, for any inflection."
    )
    clauses: bool | None = Field(None, description="Put the source into the target's order.")
    noun_phrases: bool = Field(False, description="Translate NP/PPs in a subsystem as well.")
    noun_phrase_words: int = Field(7, ge=1, le=15, description="In its phrases; 1 is word-based.")
    rerank: tuple[Literal["model", "ngrams", "syntax"], ...] = Field(
        ("model", "ngrams", "syntax"), description="The features that its lists are reranked by."
    )
