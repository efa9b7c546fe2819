"""Training the Arbiter on gold links.

First a society learns the corpus under the vote, which needs no gold. The classifiers are then
fitted one hearing at a time: the society talks the gold pairs over again with those fitted so far,
so each classifier learns from the very drafts and answers that it will meet.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple, cast

import numpy as np

from somagent.agents.arbiter import Arbiter, ArbiterMemory, ArbiterSettings
from somagent.agents.debate import Debate
from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.corpus.formats.gold import GoldPair
from somagent.corpus.languages import Languages
from somagent.corpus.links import Cells, Link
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


@dataclass(frozen=True)
class Labelling:
    """The gold that a run's pairs teach. A pair that is held out has None."""

    gold: Sequence[GoldPair | None]
    conditions: tuple[str, ...] = ()  # These inputs say which conventions the gold follows.
    most_cells: float = math.inf  # Of a hearing with more cells, about so many are drawn.
    seed: int = 0


class Taught(NamedTuple):
    """Labelled cells, with the sources that spoke about them."""

    examples: Examples
    sources: set[str]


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
        workers: Workers | None = None,
    ) -> None:
        """`text` is more of the corpus, tokenised. If `unseen`, agents learn from it alone."""
        reader, size = Reader(tokenized=True), config.outline.shard_size
        shards = list(reader.shards([pair.text or ("", "") for pair in gold], size))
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

    def links(self, weights: ArbiterWeights | None) -> list[list[Link]]:
        """The links of the gold pairs, as decided with these weights, or else with the vote."""
        shards = [view[topics.LINKS].links for view in self._views(weights, self.settings.hearings)]
        return [cells.links(pair) for cells in shards for pair in range(cells.pairs)]

    def examples(self, labelling: Labelling, weights: ArbiterWeights, number: int) -> list[Taught]:
        """The labelled cells of the hearing of that number, as it goes with these weights.

        Each hearing is shown a second time with agents left out, so that a classifier works with
        any of them. Possible links are neither right nor wrong, so they teach nothing.
        """
        random, taught = np.random.default_rng([labelling.seed, number]), []
        for hearing in self._hearings(weights.given(labelling.conditions), number):
            gold = labelling.gold[hearing.text.first_pair :][: len(hearing.text)]
            sure = Cells.of([pair.sure if pair else () for pair in gold])
            possible = Cells.of([pair.possible if pair else () for pair in gold])
            is_labelled = np.array([pair is not None for pair in gold])
            share = labelling.most_cells / max(1, 2 * self._shards * int(hearing.is_open.sum()))
            thinned = _thinned(hearing, random)
            for _, features, sources in chain(hearing.groups(), thinned.groups()):
                cells = features.cells
                is_sure = sure.find(cells) >= 0
                keep = is_labelled[cells.pair] & (is_sure | (possible.find(cells) < 0))
                keep &= random.random(len(cells)) < share
                if keep.any():
                    conditions = np.ones((keep.sum(), len(labelling.conditions)), np.float32)
                    rows = np.hstack([features.rows()[keep], conditions])
                    names = features.names + labelling.conditions
                    found = Examples(names, rows, is_sure[keep].astype(np.float32))
                    taught.append(Taught(found, sources))
        return taught

    def _views(self, weights: ArbiterWeights | None, hearings: int) -> list[View]:
        """The gold shards, after a conversation with these weights, or else with the vote."""
        arbiter = self._arbiter
        arbiter.settings = arbiter.settings.model_copy(update={"hearings": hearings})
        arbiter.memory = replace(arbiter.memory or ArbiterMemory(None), weights=weights)
        self.society.converse_again(self._shards)
        return [self.society.board.view(shard) for shard in range(self._shards)]

    def _hearings(self, weights: ArbiterWeights, number: int) -> Iterator[Hearing]:
        """The hearing of that number in each gold shard whose conversation gets so far."""
        # With a single hearing no expert would be asked, and its answers would not be kept.
        for view in self._views(weights if number > 1 else None, max(number, 2)):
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
    examples: Callable[[ArbiterWeights, int], Iterable[Taught]],
    plans: Sequence[ClassifierPlan],
    start: ArbiterWeights | None = None,
) -> ArbiterWeights:
    """Fit the `plans`, which go from general to specialised. With `start`, that is adapted.

    `examples` gives the labelled cells of a hearing, for the weights that are fitted so far.
    """
    fitted: dict[ClassifierPlan, Classifier] = {}
    for number in sorted({plan.hearing for plan in plans}):
        due = [plan for plan in plans if plan.hearing == number]
        weights = _with_stand_ins([fitted[plan] for plan in plans if plan in fitted], due)
        by_plan: defaultdict[ClassifierPlan, list[Taught]] = defaultdict(list)
        for taught in examples(weights, number):
            if suited := [plan for plan in due if taught.sources.issuperset(plan.requires)]:
                by_plan[suited[-1]].append(taught)
        for plan, parts in by_plan.items():
            base = start.classifier_for(number, parts[0].sources) if start else None
            rows = [part.examples for part in parts]
            network = fit(rows, plan.hyperparameters, base.network if base else None)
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


def _thinned(hearing: Hearing, random: np.random.Generator) -> Hearing:
    agents = dict.fromkeys(opinion.agent for opinion in hearing.opinions)
    absent = {agent for agent in agents if random.random() < _ABSENCE}
    return hearing.without(lambda opinion: opinion.agent in absent)
