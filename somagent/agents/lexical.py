"""Lexical: link posteriors from the corpus's own statistics."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from somagent.agents.base import Agent, Behaviour, Corpus, Settings
from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.message import Post
from somagent.corpus.columns import Columns, Floats
from somagent.corpus.findings import Tags
from somagent.corpus.links import Cells
from somagent.corpus.trees import Parse
from somagent.methods.lexical import lexical_model
from somagent.methods.lexical.lexical_model import Counts, LexicalModel, Sample
from somagent.methods.lexical.posteriors import posterior_evidence
from somagent.methods.lexical.units import lemma_units, to_units, word_units

_PRIOR_POWER = 4  # support counts as this power of an occurrence
_ANALYSES = (topics.PARSE, topics.COMPOUNDS, topics.PRIORS)
_LESSON_DISCOUNT = 0.9


class LexicalSettings(Settings):
    ibm1_passes: int = Field(2, ge=1, le=50, description="Passes of IBM model 1.")
    hmm_passes: int = Field(2, ge=0, le=50, description="Passes of the HMM.")
    stem_length: int = Field(4, ge=1, description="Letters of the stem that words back off to.")
    expert_weight: float = Field(3, ge=1, description="How often an escalated pair counts.")


@dataclass(frozen=True, eq=False)
class LexicalMemory(Columns):
    first: LexicalModel  # from the text alone
    taught: LexicalModel | None = None  # from the society's links, over sense-tagged lemmas


class Lexical(Agent[LexicalSettings, LexicalMemory]):
    settings_type = LexicalSettings

    def behaviours(self) -> Iterator[Behaviour]:
        yield Behaviour(
            self.propose,
            posts=(topics.POSTERIORS,),
            reads=_ANALYSES,
            after=_ANALYSES,
            studies=True,
            lasting=True,
        )
        yield Behaviour(
            self.reconsider,
            posts=(topics.EVIDENCE,),
            needs=(topics.DISPUTES, topics.DRAFT),
            reads=(*_ANALYSES, topics.SENSES),
            after=(topics.SENSES,),
        )

    def study(self, corpus: Corpus) -> LexicalMemory:
        model = lexical_model.train(
            lambda work, most: corpus.map(lambda view: work(self._sample(view)), most),
            self.settings.ibm1_passes,
            self.settings.hmm_passes,
            corpus.step,
        )
        return LexicalMemory(model)

    def propose(self, view: View) -> Iterator[Post]:
        if self.memory:
            evidence = posterior_evidence(self.memory.first, self._sample(view), view.text)
            yield Post(topics.POSTERIORS, evidence)

    def revise(self, corpus: Corpus) -> LexicalMemory | None:
        if not self.memory:
            return None
        first = self.memory.first
        taught = lexical_model.re_estimate(first, corpus.map(self._count_decided), _LESSON_DISCOUNT)
        return LexicalMemory(first, replace(taught, jumps=first.jumps))

    def reconsider(self, view: View) -> Iterator[Post]:
        if self.memory and self.memory.taught and view[topics.DRAFT].hearing == 1:
            sample = self._sample(view, with_senses=True)
            evidence = posterior_evidence(self.memory.taught, sample, view.text, traits=False)
            yield Post(topics.EVIDENCE, evidence)

    def _count_decided(self, view: View) -> Counts:
        sample, verdict = self._sample(view, with_senses=True), view[topics.LINKS]
        weights: Floats = verdict.confidence**2
        if (escalated := view.get(topics.ESCALATIONS)) and not escalated.chosen.all():
            extra = (self.settings.expert_weight - 1) * escalated.chosen[verdict.cells.pair]
            weights = weights * (1 + extra)
        cells, rows = to_units(verdict.cells, view.text, sample.source, sample.target)
        return lexical_model.count_links(sample, cells, weights[rows])

    def _sample(self, view: View, *, with_senses: bool = False) -> Sample:
        text, stem = view.text, self.settings.stem_length
        parse, parts = view.get(topics.PARSE), view.get(topics.COMPOUNDS) or Tags(None, None)
        senses = view.get(topics.SENSES) if with_senses else None
        if parse or senses:
            trees, labels = (
                (parse or Parse(None, None)).sides,
                (senses.labels if senses else None, None),
            )
            source, target = (
                lemma_units(side, n, stem, trees[n], parts.sides[n], labels[n])
                for n, side in enumerate(text.sides)
            )
        else:
            source, target = (word_units(side, n, stem) for n, side in enumerate(text.sides))
        cells = Cells.none(len(text))
        counts: Floats = np.zeros(0, np.float32)
        for prior in view.all(topics.PRIORS).values():
            merged = cells | prior.cells
            added = prior.cells.values_at(prior.support**_PRIOR_POWER, merged)
            cells, counts = merged, cells.values_at(counts, merged) + added
        cells, rows = to_units(cells, text, source, target)
        return Sample(source, target, cells, counts[rows])
