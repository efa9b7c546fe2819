"""The Arbiter: it drafts the links, asks about what is disputed, and decides when nothing is."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from somagent.agents.base import Agent, Behaviour, Corpus, Settings, Situation
from somagent.agents.debate import Debate
from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.message import Post
from somagent.corpus import column_files
from somagent.corpus.columns import Columns, Floats, stored_as
from somagent.corpus.evidence import Verdict
from somagent.corpus.findings import Selection
from somagent.errors import ConfigError
from somagent.methods.arbiter import adaptation, distillation, effects
from somagent.methods.arbiter.decision import DecisionRule, Method, with_pair_scores
from somagent.methods.arbiter.disputes import open_disputes
from somagent.methods.arbiter.doubt import ALWAYS, doubt, doubt_rate, threshold_for
from somagent.methods.arbiter.extra_sentences import without_extra_sentences
from somagent.methods.arbiter.pinning import with_pins
from somagent.methods.arbiter.weights import FUNCTION_WORDS_ALONE, ArbiterWeights
from somagent.methods.kernels.fitting import Examples

SHIPPED_WEIGHTS = Path(__file__).with_name("arbiter.npz")
_LESSON_PAIRS = 3000  # So many escalated pairs are enough to learn from.


class ArbiterSettings(Settings):
    method: Method = Field(
        "learned", description="It decides by trained weights, a vote, or a classic heuristic."
    )
    threshold: float | None = Field(
        None,
        gt=0,
        lt=1,
        description="A link needs this confidence. By default each pair gets its own, near 0.5.",
    )
    function_words: Literal["attached", "alone"] = Field(
        "attached",
        description="An article, auxiliary or preposition with no counterpart is `attached` to the "
        "translation of its head, or left `alone`.",
    )
    hearings: int = Field(
        8,
        ge=1,
        le=20,
        description="It decides at most so often in a conversation. With 1, nothing is disputed.",
    )
    weights: Path | None = Field(
        None, description="This file from `somagent train-arbiter` replaces the shipped weights."
    )
    votes: dict[str, Annotated[float, Field(ge=0)]] = Field(
        {}, description="Each agent named here votes with this weight. Your own agents have 1."
    )
    budget: float = Field(
        1, ge=0, le=1, description="This share of the pairs is escalated to the encoder."
    )

    @model_validator(mode="after")
    def _each_setting_counts(self) -> Self:
        if self.weights and self.method != "learned":
            raise ValueError("`weights` need `method: learned`")
        if self.threshold and self.method not in ("learned", "vote"):
            raise ValueError(f"`method: {self.method}` takes no `threshold`")
        return self

    @property
    def conditions(self) -> tuple[str, ...]:
        """The inputs of the weights that these settings switch on."""
        return (FUNCTION_WORDS_ALONE,) if self.function_words == "alone" else ()


@dataclass(frozen=True, eq=False)
class ArbiterMemory(Columns):
    weights: ArbiterWeights | None = field(metadata=stored_as("bench"))
    doubt_threshold: float = ALWAYS  # Pairs that are more doubtful than this are escalated.
    adapted: bool = False  # The weights have learned from the escalated pairs.
    has_seen_pins: bool = False  # They have learned from the pins in the newest corpus.
    before_pins: ArbiterWeights | None = None  # This was the draft's classifier before any pins.
    by_doubt_rate: bool = False  # In runs of format 1, the threshold is of a pair's whole doubt.


class Arbiter(Agent[ArbiterSettings, ArbiterMemory]):
    settings_type = ArbiterSettings
    evidence_kind, incremental = "arbiter", True

    def __init__(self, settings: ArbiterSettings, situation: Situation) -> None:
        super().__init__(settings, situation)
        self.memory = ArbiterMemory(None if situation.from_model else self._first_weights())

    def _first_weights(self) -> ArbiterWeights | None:
        settings, weights = self.settings, None
        if settings.method == "learned":
            weights = read_weights(settings.weights or SHIPPED_WEIGHTS)
        if settings.conditions and not (weights and weights.knows(FUNCTION_WORDS_ALONE)):
            self.notices.append(
                "`function_words: alone` has no effect here. It needs the shipped weights, or "
                "weights that were adapted from them."
            )
        return weights.given(settings.conditions) if weights else None

    @property
    def _rule(self) -> DecisionRule:
        settings, weights = self.settings, self.memory.weights if self.memory else None
        return DecisionRule(settings.method, weights, settings.votes, settings.threshold)

    def behaviours(self) -> Iterator[Behaviour]:
        decisions = (topics.DRAFT, topics.DISPUTES, topics.LINKS)
        debate = (*topics.OPINIONS, topics.PINS, *decisions)
        yield Behaviour(self.decide, decisions, reads=debate, patient=True, recalls=True)
        yield Behaviour(
            self.escalate,
            posts=(topics.ESCALATIONS,),
            reads=topics.FIRST_OPINIONS,
            patient=True,
            studies=True,
            lasting=True,
        )
        yield Behaviour(
            self.translate, (topics.TRANSLATIONS,), needs=(topics.LINKS,), answers=(topics.DOUBTS,)
        )
        yield Behaviour(
            self.measure_effects,
            posts=(topics.EFFECTS,),
            answers=(topics.LINKS,),
            reads=debate,
            recalls=True,
            closing=True,
            deferred=True,
        )

    def decide(self, view: View) -> Iterator[Post]:
        """Once all have spoken: hold the hearing that is due, or open the disputes for the next."""
        debate, rule = Debate(view), self._rule
        hearing, draft = debate.hearing(), debate.draft
        if draft is None or debate.awaits_a_hearing:
            draft = rule.decide(hearing)
            if draft.hearing < self.settings.hearings and not view.last_round:
                yield Post(topics.DRAFT, draft)
                return
        elif not view.last_round:
            doubting = rule.doubting_pairs(hearing, draft)
            disputes = open_disputes(draft, debate.objecting(), debate.disputes, doubting)
            if len(disputes):
                yield Post(topics.DISPUTES, disputes)
                return
        decision = with_pins(without_extra_sentences(draft, hearing), debate.pins())
        yield Post(topics.LINKS, with_pair_scores(decision, hearing))

    def translate(self, view: View) -> Iterator[Post]:
        """Answer doubts about some words with their decided links."""
        doubts = view[topics.DOUBTS]
        yield Post(topics.TRANSLATIONS, doubts.answered_by(view[topics.LINKS], view.text))

    def measure_effects(self, view: View) -> Iterator[Post]:
        debate = Debate(view)
        yield Post(
            topics.EFFECTS, effects.measure(self._rule, debate.held_hearings(), debate.pins())
        )

    def _first_draft(self, view: View) -> Verdict:
        """The draft before any lesson. Escalations go by it, so each run encodes a pair once."""
        rule = self._rule
        if self.memory and self.memory.before_pins:
            rule = replace(rule, weights=self.memory.before_pins)
        return rule.decide(
            Debate(View(view.history, (topics.TEXT, *topics.FIRST_OPINIONS))).hearing()
        )

    def study(self, corpus: Corpus) -> ArbiterMemory | None:
        """Find the doubt above which pairs are escalated."""
        budget = self.settings.budget
        doubts: list[Floats] = [np.zeros(0, np.float32)]
        if 0 < budget < 1:
            doubts += corpus.map(lambda view: doubt_rate(self._first_draft(view), view.text))
        threshold = threshold_for(np.concatenate(doubts), budget)
        if not self.memory:
            return None
        return replace(
            self.memory, doubt_threshold=threshold, by_doubt_rate=True, has_seen_pins=False
        )

    def escalate(self, view: View) -> Iterator[Post]:
        if self.memory:
            draft, threshold = self._first_draft(view), self.memory.doubt_threshold
            doubts = doubt_rate(draft, view.text) if self.memory.by_doubt_rate else doubt(draft)
            selection = Selection(doubts > threshold, doubts, threshold == ALWAYS, draft.cells)
            yield Post(topics.ESCALATIONS, selection)

    def revise(self, corpus: Corpus) -> ArbiterMemory | None:
        """Learn from the escalated pairs and from the pinned cells. It does so once: later, the
        other agents only repeat what these have taught them."""
        if not self.memory:
            return None
        return self._learn_from_pins(self._learn_from_escalations(self.memory, corpus), corpus)

    def _learn_from_pins(self, memory: ArbiterMemory, corpus: Corpus) -> ArbiterMemory:
        if not (weights := memory.weights) or memory.has_seen_pins:
            return memory
        for hearing in adaptation.HEARINGS:
            rule = replace(self._rule, weights=weights)
            taught = chain.from_iterable(corpus.map(partial(_pinned_examples, rule, hearing)))
            weights = adaptation.adapt(weights, taught, self.situation.seed)
        if weights is memory.weights:
            return replace(memory, has_seen_pins=True)
        for_drafts = tuple(c for c in memory.weights.classifiers if c.hearing == 1)
        before_pins = memory.before_pins or ArbiterWeights(for_drafts)
        return replace(memory, weights=weights, has_seen_pins=True, before_pins=before_pins)

    def _learn_from_escalations(self, memory: ArbiterMemory, corpus: Corpus) -> ArbiterMemory:
        budget = self.settings.budget
        if not memory.weights or memory.adapted or not 0 < budget < 1:
            return memory
        shards = corpus.map(_escalated_examples, int(_LESSON_PAIRS / budget))
        taught = chain.from_iterable(shards)
        weights = distillation.distil(memory.weights, taught, self.situation.seed)
        return replace(memory, weights=weights, adapted=True)


def _pinned_examples(rule: DecisionRule, hearing: int, view: View) -> list[adaptation.Lesson]:
    debate = Debate(view)
    pins = [posted for posted in debate.pins() if not posted.pins.by_rule]
    if not pins or len(held := debate.held_hearings()) < hearing:
        return []
    return list(adaptation.lessons(rule, [past.hearing for past in held[:hearing]], pins))


def _escalated_examples(view: View) -> list[Examples]:
    held, escalations = Debate(view).held_hearings(), view.get(topics.ESCALATIONS)
    if len(held) < 2 or not escalations:
        return []
    return distillation.examples(held[1].hearing, view[topics.LINKS], escalations.chosen)


def read_weights(path: Path) -> ArbiterWeights:
    weights = column_files.load(path)
    if not isinstance(weights, ArbiterWeights):
        raise ConfigError(f"{path} holds no weights. Name a file that `train-arbiter` wrote.")
    return weights
