"""The Arbiter: it decides what is clear, and asks about what is not."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from somagent.agents.base import Agent, Behaviour, Corpus, Settings, Situation
from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.message import Post
from somagent.corpus import columns
from somagent.corpus.columns import Columns, Floats, stored_as
from somagent.corpus.evidence import Evidence, Verdict
from somagent.corpus.findings import Selection
from somagent.errors import ConfigError
from somagent.methods.arbiter import distillation
from somagent.methods.arbiter.doubt import doubt, threshold_for
from somagent.methods.arbiter.hearing import Hearing
from somagent.methods.arbiter.pair_score import pair_scores
from somagent.methods.arbiter.symmetrise import Heuristic
from somagent.methods.arbiter.threshold import thresholds
from somagent.methods.arbiter.weights import ArbiterWeights
from somagent.methods.kernels.fitting import Examples

SHIPPED_WEIGHTS = Path(__file__).with_name("arbiter.npz")
_VOTES = {"lexical": 1.0, "cognate": 0.1, "syntactic": 0.4, "semantic": 0.1}
_VOTES |= {"catena": 1.0, "transfer": 0.1, "contextual": 4.0}
_LESSON_PAIRS = 3000  # escalated pairs are enough to learn from
_CLEAR = 0.9  # a cell is disputed unless it is this sure to be, or not to be, a link


class ArbiterSettings(Settings):
    method: Literal["learned", "vote", Heuristic] = Field("learned", description="How it decides.")
    threshold: float | None = Field(
        None,
        gt=0,
        lt=1,
        description="The confidence that a link needs. Default: 0.3 to 0.5, by pair.",
    )
    hearings: int = Field(2, ge=1, le=20, description="Decisions in a conversation, at most.")
    weights: Path | None = Field(None, description="From `somagent train-arbiter`.")
    votes: dict[str, Annotated[float, Field(ge=0)]] = Field(
        {}, description="The weight of each agent's vote; 1 for your own agents."
    )
    budget: float = Field(1, ge=0, le=1, description="The share of the pairs to escalate.")

    @model_validator(mode="after")
    def _each_setting_counts(self) -> Self:
        if self.weights and self.method != "learned":
            raise ValueError("`weights` need `method: learned`")
        if self.threshold and self.method not in ("learned", "vote"):
            raise ValueError(f"`method: {self.method}` takes no `threshold`")
        return self


@dataclass(frozen=True, eq=False)
class ArbiterMemory(Columns):
    weights: ArbiterWeights | None = field(metadata=stored_as("bench"))
    doubt_threshold: float = -1.0  # pairs that are more doubtful are escalated
    adapted: bool = False  # to the escalated pairs


class Arbiter(Agent[ArbiterSettings, ArbiterMemory]):
    settings_type = ArbiterSettings

    def __init__(self, settings: ArbiterSettings, situation: Situation) -> None:
        super().__init__(settings, situation)
        learned = settings.method == "learned" and not situation.frozen
        self.memory = ArbiterMemory(
            read_weights(settings.weights or SHIPPED_WEIGHTS) if learned else None
        )

    def behaviours(self) -> Iterator[Behaviour]:
        hearing = partial(
            Behaviour,
            posts=(topics.DRAFT, topics.DISPUTES, topics.LINKS),
            after=(*topics.OPINIONS, topics.ESCALATIONS),
        )
        yield hearing(self.open, reads=(*topics.OPINIONS, topics.DRAFT), lasting=True)
        yield hearing(self.decide, needs=(topics.DRAFT,), reads=topics.OPINIONS)
        yield Behaviour(
            self.escalate, (topics.ESCALATIONS,), (topics.DRAFT,), studies=True, lasting=True
        )

    def open(self, view: View) -> Iterator[Post]:
        """No lesson changes the first hearing, so the same pairs are escalated every time."""
        if not any(message.envelope.topic == topics.DRAFT.name for message in view.messages):
            yield from self.decide(view)

    def decide(self, view: View) -> Iterator[Post]:
        hearing, settings = hear(view), self.settings
        cells, agents = hearing.cells, hearing.opinions
        votes = {agent: settings.votes.get(agent, _VOTES.get(agent, 1.0)) for agent in agents}
        weights = self.memory and self.memory.weights
        confidence = hearing.learned(weights, votes) if weights else hearing.voted(votes)
        if settings.method != "learned" and settings.method != "vote":
            accepted = hearing.symmetrised(votes, settings.method)
        else:
            accepted = confidence >= (
                settings.threshold or thresholds(view.text, cells, confidence)[cells.pair]
            )
        settled = not weights and hearing.last is not None and not hearing.new
        final = settled or view.last_round or hearing.number >= settings.hearings
        scores: Floats = np.zeros(0, np.float32)
        if final:
            links = cells.select(accepted)
            scores = pair_scores(view.text, links, confidence[accepted], hearing.grounds(links))
        verdict = Verdict(cells, confidence, accepted, *hearing.backing(), scores, hearing.number)
        yield Post(topics.LINKS if final else topics.DRAFT, verdict)
        if not final:
            yield Post(topics.DISPUTES, cells.select(abs(confidence - 0.5) < _CLEAR - 0.5))

    def revise(self, corpus: Corpus) -> ArbiterMemory | None:
        """Once only: later, other agents repeat what the expert has taught them."""
        memory = self.memory
        if not memory or not memory.weights or memory.adapted or not 0 < self.settings.budget < 1:
            return memory
        shards = corpus.map(_examples, int(_LESSON_PAIRS / self.settings.budget))
        weights = distillation.adapt(
            memory.weights, chain.from_iterable(shards), self.situation.seed
        )
        return replace(memory, weights=weights, adapted=True)

    def study(self, corpus: Corpus) -> ArbiterMemory | None:
        doubts = np.concatenate(list(corpus.map(lambda view: doubt(view[topics.DRAFT]))))
        threshold = threshold_for(doubts, self.settings.budget)
        return self.memory and replace(self.memory, doubt_threshold=threshold)

    def escalate(self, view: View) -> Iterator[Post]:
        draft = view[topics.DRAFT]
        if self.memory and draft.hearing == 1:
            doubts, threshold = doubt(draft), self.memory.doubt_threshold
            yield Post(topics.ESCALATIONS, Selection(doubts > threshold, doubts, threshold < 0))


def _examples(view: View) -> list[Examples]:
    decided = (topics.DRAFT.name, topics.LINKS.name)
    decisions = [n for n, message in enumerate(view.history) if message.envelope.topic in decided]
    if len(decisions) < 2 or not (escalated := view.get(topics.ESCALATIONS)):
        return []
    return distillation.examples(
        hear(View(view.history[: decisions[1]])), view[topics.LINKS], escalated.chosen
    )


def hear(view: View) -> Hearing:
    """The hearing that is due on this view."""
    sources, new = {}, list[str]()
    for message in view.messages:
        envelope = message.envelope
        if envelope.topic == topics.DRAFT.name:
            new.clear()
        elif isinstance(payload := view.payload(message), Evidence):
            new.append(name := f"{envelope.sender}.{envelope.topic}")
            sources[name] = payload
    return Hearing(view.text, sources, tuple(new), view.get(topics.DRAFT))


def read_weights(path: Path) -> ArbiterWeights:
    weights = columns.load(path)
    if not isinstance(weights, ArbiterWeights):
        raise ConfigError(f"{path} holds no weights. Name a file that `train-arbiter` wrote.")
    return weights
