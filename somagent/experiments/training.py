"""Training the Arbiter on gold links.

First a society learns the corpus under the vote, which needs no gold. The classifiers are then
fitted one hearing at a time: the society talks the gold pairs over again with those fitted so far,
so each classifier learns from the very drafts and answers that it will meet.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import cast

import numpy as np

from somagent.agents.arbiter import Arbiter, ArbiterMemory, ArbiterSettings, hear
from somagent.agents.base import Situation
from somagent.agents.contextual import Contextual, ContextualSettings
from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.message import Post
from somagent.corpus.formats.gold import GoldPair
from somagent.corpus.languages import Languages
from somagent.corpus.links import Cells
from somagent.corpus.reading import Reader, Segment
from somagent.errors import ConfigError, InputError
from somagent.methods.arbiter.hearing import Hearing
from somagent.methods.arbiter.weights import ArbiterWeights, Classifier, agent_of
from somagent.methods.kernels.fitting import Examples, Hyperparameters, fit
from somagent.runtime.config import SocietyConfig
from somagent.runtime.mesa_runtime import MesaRuntime
from somagent.runtime.scheduler import Society
from somagent.runtime.workers import Workers

_ABSENCE = 0.3  # the chance that an agent is left out of a second copy of a hearing


@dataclass(frozen=True)
class ClassifierPlan:
    """A classifier to be fitted."""

    hearing: int
    requires: tuple[str, ...] = ()
    hyperparameters: Hyperparameters = Hyperparameters()  # noqa: RUF009


class _Remembering(Contextual):
    """Its answer does not depend on the classifiers, so the encoder runs once a training_run."""

    def __init__(self, settings: ContextualSettings, situation: Situation) -> None:
        super().__init__(settings, situation)
        self._answers: dict[tuple[int, int], list[Post]] = {}

    def answer(self, view: View) -> Iterator[Post]:
        key = view.messages[0].envelope.id, view[topics.DRAFT].hearing
        if key not in self._answers:
            self._answers[key] = list(super().answer(view))
        yield from self._answers[key]


class TrainingRun:
    def __init__(
        self,
        config: SocietyConfig,
        gold: Sequence[GoldPair],
        text: Iterable[tuple[Segment, Segment]] = (),
        languages: Languages = (None, None),
        *,
        unseen: bool = False,
        segments: Sequence[tuple[Segment, Segment]] = (),
        workers: Workers | None = None,
    ) -> None:
        """`text` is more of the corpus, tokenised. If `unseen`, agents learn from it alone.

        `segments`, which may carry trees, stand in for the gold's own text.
        """
        self.gold, reader, size = gold, Reader(tokenized=True), config.outline.shard_size
        shards = list(reader.shards(segments or [pair.text or ("", "") for pair in gold], size))
        config, memories, more = _under_vote(config), None, reader.shards(text, size)
        if unseen:
            with Society(config, more, languages, workers) as teacher:
                teacher.run()
            memories = {name: report.memory for name, report in teacher.runtime.reports().items()}
        with Society(config, chain(shards, more), languages, workers, memories) as self.society:
            self.society.run()
        self._shards = len(shards)
        members = cast(MesaRuntime, self.society.runtime).members.values()
        self._arbiter = next(m for m in members if isinstance(m.agent, Arbiter))
        self.arbiter = self._arbiter.name
        self.settings: ArbiterSettings = self._arbiter.agent.settings
        self.society.converse_again(self._shards)  # lets go of the rest of the corpus

    def views(self, weights: ArbiterWeights | None, hearing: int) -> list[View]:
        """The gold shards, after a conversation that ends with this hearing."""
        arbiter = self._arbiter.agent
        arbiter.settings = arbiter.settings.model_copy(update={"hearings": hearing})
        arbiter.memory = replace(arbiter.memory or ArbiterMemory(None), weights=weights)
        self._arbiter.forget()
        self.society.converse_again(self._shards)
        return [self.society.board.view(shard) for shard in range(self._shards)]


def _under_vote(config: SocietyConfig) -> SocietyConfig:
    plans = dict(config.agents)
    if not any(issubclass(plan.agent_class, Arbiter) for plan in plans.values()):
        raise ConfigError(f"The society '{config.outline.name}' has no Arbiter to train.")
    for name, plan in plans.items():
        if issubclass(plan.agent_class, Arbiter):
            budget = (
                1 if plan.settings.model_dump()["budget"] else 0
            )  # the same for any classifiers
            voting = plan.settings.model_copy(update={"method": "vote", "budget": budget})
            plans[name] = replace(plan, settings=voting)
        elif plan.agent_class is Contextual:
            plans[name] = replace(plan, agent_class=_Remembering)
    return replace(config, agents=plans)


def train(
    training_runs: Sequence[TrainingRun],
    plans: Sequence[ClassifierPlan],
    start: ArbiterWeights | None = None,
    usable: Callable[[GoldPair], bool] = lambda pair: True,
) -> ArbiterWeights:
    """`plans` go from general to specialised. With `start`, its classifiers are adapted."""
    classifiers: dict[ClassifierPlan, Classifier] = {}
    random = np.random.default_rng(0)
    for number in sorted({plan.hearing for plan in plans}):
        weights = ArbiterWeights(tuple(classifiers[plan] for plan in plans if plan in classifiers))
        examples: dict[ClassifierPlan, list[Examples]] = {
            plan: [] for plan in plans if plan.hearing == number
        }
        heard_by: dict[ClassifierPlan, set[str]] = {}
        for training_run in training_runs:
            if training_run.settings.hearings < number or not any(map(usable, training_run.gold)):
                continue
            for view in training_run.views(weights, number):
                gold = training_run.gold[view.text.first_pair :][: len(view.text)]
                hearing = hear(view)
                for copy in (hearing, _with_absences(hearing, random)):
                    for found, heard in _examples(copy, gold, usable):
                        fitting = [s for s in examples if heard.issuperset(s.requires)]
                        if fitting and len(found.labels):
                            examples[fitting[-1]].append(found)
                            heard_by.setdefault(fitting[-1], heard)
        for plan, heard in heard_by.items():
            before = start.classifier_for(number, heard) if start else None
            network = fit(examples[plan], plan.hyperparameters, before.network if before else None)
            classifiers[plan] = Classifier(
                number, plan.requires, before.network + network if before else network
            )
    if not classifiers:
        raise InputError("The gold has no pairs to learn from.")
    return ArbiterWeights(tuple(classifiers[plan] for plan in plans if plan in classifiers))


def _with_absences(hearing: Hearing, random: np.random.Generator) -> Hearing:
    """So that a classifier works with any subset of the agents."""
    present = {agent for agent in hearing.opinions if random.random() > _ABSENCE}
    return hearing.without({name for name in hearing.sources if agent_of(name) not in present})


def _examples(
    hearing: Hearing, gold: Sequence[GoldPair], usable: Callable[[GoldPair], bool]
) -> Iterator[tuple[Examples, set[str]]]:
    """Possible links are neither right nor wrong, so they teach nothing."""
    sure, possible = Cells.of([p.sure for p in gold]), Cells.of([p.possible for p in gold])
    wanted = np.array([usable(pair) for pair in gold])
    for _, features, heard in hearing.examples():
        linked = sure.find(features.cells) >= 0
        keep = wanted[features.cells.pair] & (linked | (possible.find(features.cells) < 0))
        rows = features.rows(0, len(gold))[keep]
        yield Examples(features.names, rows, linked[keep].astype(np.float32)), heard
