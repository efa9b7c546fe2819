"""Training the Arbiter on gold links.

First a society learns the corpus under the vote, which needs no gold. The classifiers are then
fitted one hearing at a time: the society talks the gold pairs over again with those fitted so far,
so each classifier learns from the very drafts and answers that it will meet.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import cast

import numpy as np

from somagent.agents.arbiter import Arbiter, ArbiterMemory, ArbiterSettings
from somagent.agents.debate import Debate
from somagent.blackboard.board import View
from somagent.corpus.formats.gold import GoldPair
from somagent.corpus.languages import Languages
from somagent.corpus.links import Cells
from somagent.corpus.reading import Reader, Segment
from somagent.errors import ConfigError, InputError
from somagent.methods.arbiter.hearing import Hearing
from somagent.methods.arbiter.weights import ArbiterWeights, Classifier
from somagent.methods.kernels.fitting import Examples, Hyperparameters, fit
from somagent.runtime.config import SocietyConfig
from somagent.runtime.mesa_runtime import MesaRuntime
from somagent.runtime.scheduler import Society
from somagent.runtime.workers import Workers

_ABSENCE = 0.3  # Each agent is left out of a second copy of every hearing with this chance.


@dataclass(frozen=True)
class ClassifierPlan:
    """A classifier that is yet to be fitted."""

    hearing: int
    requires: tuple[str, ...] = ()
    hyperparameters: Hyperparameters = field(default_factory=Hyperparameters)


class TrainingRun:
    """A society that has learned a corpus, and can talk its gold pairs over with any weights."""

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
        self.settings = _arbiter_settings(config)
        config, memories, more = _under_vote(config), None, reader.shards(text, size)
        if unseen:
            with Society(config, more, languages, workers) as model:
                model.run()
            memories = {name: report.memory for name, report in model.runtime.reports().items()}
        self.society = Society(
            config, chain(shards, more), languages, workers, memories, links_only=True
        )
        try:
            self.society.run()
        except BaseException:
            self.close()
            raise
        self._shards = len(shards)
        members = cast(MesaRuntime, self.society.runtime).members.values()
        self._arbiter = next(
            member.agent for member in members if isinstance(member.agent, Arbiter)
        )
        self.society.converse_again(self._shards)  # This lets go of the rest of the corpus.

    def close(self) -> None:
        """Release the agents' processes."""
        self.society.runtime.close()

    def views(self, weights: ArbiterWeights | None, hearings: int) -> list[View]:
        """The gold shards, after a conversation with these weights, or else with the vote."""
        arbiter = self._arbiter
        arbiter.settings = arbiter.settings.model_copy(update={"hearings": hearings})
        arbiter.memory = replace(arbiter.memory or ArbiterMemory(None), weights=weights)
        self.society.converse_again(self._shards)
        return [self.society.board.view(shard) for shard in range(self._shards)]

    def hearings(self, weights: ArbiterWeights, number: int) -> Iterator[Hearing]:
        """The hearing of that number in each gold shard whose conversation gets so far."""
        # With a single hearing no expert would be asked, and its answers would not be kept.
        for view in self.views(weights if number > 1 else None, max(number, 2)):
            held = Debate(view).held_hearings()
            if len(held) >= number:
                yield held[number - 1].hearing


def _arbiter_settings(config: SocietyConfig) -> ArbiterSettings:
    for agent in config.agents.values():
        if isinstance(agent.settings, ArbiterSettings):
            return agent.settings
    raise ConfigError(f"The society '{config.outline.name}' has no Arbiter to train.")


def _under_vote(config: SocietyConfig) -> SocietyConfig:
    """The society with an Arbiter that votes, and that escalates either all pairs or none."""
    agents = dict(config.agents)
    for name, agent in agents.items():
        if isinstance(agent.settings, ArbiterSettings):
            voting = {"method": "vote", "budget": 1 if agent.settings.budget else 0}
            agents[name] = replace(agent, settings=agent.settings.model_copy(update=voting))
    return replace(config, agents=agents)


def train(
    runs: Sequence[TrainingRun],
    plans: Sequence[ClassifierPlan],
    start: ArbiterWeights | None = None,
    usable: Callable[[GoldPair], bool] = lambda pair: True,
) -> ArbiterWeights:
    """Fit the `plans`, which go from general to specialised, on the `usable` gold pairs.

    With `start`, its classifiers are adapted.
    """
    fitted: dict[ClassifierPlan, Classifier] = {}
    random = np.random.default_rng(0)
    runs = [run for run in runs if any(map(usable, run.gold))]
    for number in sorted({plan.hearing for plan in plans}):
        due = [plan for plan in plans if plan.hearing == number]
        weights = _with_stand_ins([fitted[plan] for plan in plans if plan in fitted], due)
        examples: defaultdict[ClassifierPlan, list[Examples]] = defaultdict(list)
        sources_of: dict[ClassifierPlan, set[str]] = {}
        for run in runs:
            for found, sources in _examples_of(run, weights, number, usable, random):
                if suited := [plan for plan in due if sources.issuperset(plan.requires)]:
                    examples[suited[-1]].append(found)
                    sources_of.setdefault(suited[-1], sources)
        for plan, sources in sources_of.items():
            base = start.classifier_for(number, sources) if start else None
            network = fit(examples[plan], plan.hyperparameters, base.network if base else None)
            whole = base.network + network if base else network
            fitted[plan] = Classifier(number, plan.requires, whole)
    if not fitted:
        raise InputError("The gold has no pairs to learn from.")
    return ArbiterWeights(tuple(fitted[plan] for plan in plans if plan in fitted))


def _with_stand_ins(fitted: list[Classifier], due: Sequence[ClassifierPlan]) -> ArbiterWeights:
    """The Arbiter hears doubts again only if it has a classifier for that hearing. So a copy of an
    earlier one stands in for each that is due; what it decides is not used."""
    stand_ins = [replace(fitted[0], hearing=p.hearing, requires=p.requires) for p in due if fitted]
    return ArbiterWeights((*fitted, *stand_ins))


def _examples_of(
    run: TrainingRun,
    weights: ArbiterWeights,
    number: int,
    usable: Callable[[GoldPair], bool],
    random: np.random.Generator,
) -> Iterator[tuple[Examples, set[str]]]:
    """The labelled cells of one hearing, with the sources that spoke about them.

    Each hearing is shown a second time with agents left out, so that a classifier works with any
    of them. Possible links are neither right nor wrong, so they teach nothing.
    """
    for hearing in run.hearings(weights, number):
        gold = run.gold[hearing.text.first_pair :][: len(hearing.text)]
        sure, possible = Cells.of([p.sure for p in gold]), Cells.of([p.possible for p in gold])
        is_usable = np.array([usable(pair) for pair in gold])
        for _, features, sources in chain(hearing.groups(), _thinned(hearing, random).groups()):
            is_sure, is_possible = (
                sure.find(features.cells) >= 0,
                possible.find(features.cells) >= 0,
            )
            keep = is_usable[features.cells.pair] & (is_sure | ~is_possible)
            if keep.any():
                labels = is_sure[keep].astype(np.float32)
                yield Examples(features.names, features.rows()[keep], labels), sources


def _thinned(hearing: Hearing, random: np.random.Generator) -> Hearing:
    agents = dict.fromkeys(opinion.agent for opinion in hearing.opinions)
    absent = {agent for agent in agents if random.random() < _ABSENCE}
    return hearing.without(lambda opinion: opinion.agent in absent)
