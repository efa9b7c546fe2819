"""Lexical: link posteriors from the corpus's own statistics."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from pydantic import Field

from somagent.agents.base import Agent, Behaviour, Corpus, Settings
from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.message import Post
from somagent.corpus.columns import Columns, Floats
from somagent.corpus.findings import Senses, Tags
from somagent.corpus.links import Cells
from somagent.corpus.trees import Parse
from somagent.methods.lexical import lexical_model, training
from somagent.methods.lexical.lexical_model import Counts, LexicalModel, Sample
from somagent.methods.lexical.posteriors import posterior_evidence
from somagent.methods.lexical.units import Units, lemma_units, to_units, word_units

_PRIOR_POWER = 4  # A prior counts as this power of its support, so a weak one hardly counts.
ANALYSES = (topics.PARSE, topics.COMPOUNDS, topics.PRIORS)
_LESSON_DISCOUNT = 0.9  # Nearly a whole link is taken off each count, so no pair teaches itself.


class LexicalSettings(Settings):
    ibm1_passes: int = Field(2, ge=1, le=50, description="IBM model 1 makes so many passes.")
    hmm_passes: int = Field(2, ge=0, le=50, description="The HMM then makes so many passes.")
    stem_length: int = Field(4, ge=1, description="A word backs off to this many first letters.")
    expert_weight: float = Field(
        3, ge=1, description="In a lesson, the links of an escalated pair count so many times."
    )


@dataclass(frozen=True, eq=False)
class LexicalMemory(Columns):
    first: LexicalModel  # This was learned from the text alone.
    taught: LexicalModel | None = None  # This from the society's links, over sense-tagged lemmas.


class Lexical(Agent[LexicalSettings, LexicalMemory]):
    """It proposes links for every pair. Its revised proposals are part of the draft, and open a
    dispute wherever the draft still contradicts them."""

    settings_type = LexicalSettings
    evidence_kind = "lexical"
    incremental = True

    def behaviours(self) -> Iterator[Behaviour]:
        yield Behaviour(
            self.propose,
            posts=(topics.POSTERIORS,),
            reads=ANALYSES,
            after=ANALYSES,
            studies=True,
            lasting=True,
        )
        with_senses = (*ANALYSES, topics.SENSES)
        yield Behaviour(
            self.reconsider, (topics.REVISED_POSTERIORS,), reads=with_senses, after=with_senses
        )

    def study(self, corpus: Corpus) -> LexicalMemory:
        if self.memory and not self.earlier:  # An earlier run has studied this very corpus.
            return self.memory
        model = training.train(
            lambda count, estimate, most, earlier: corpus.reduce(
                lambda view: count(self._sample(view)), estimate, most, earlier
            ),
            self.settings.ibm1_passes,
            self.settings.hmm_passes,
            corpus.step,
            self.earlier.first if self.earlier else None,
            self.situation.tokens,
        )
        return LexicalMemory(model)

    def propose(self, view: View) -> Iterator[Post]:
        if self.memory:
            evidence = posterior_evidence(self.memory.first, self._sample(view), view.text)
            yield Post(topics.POSTERIORS, evidence)

    def revise(self, corpus: Corpus) -> LexicalMemory | None:
        """Estimate the model anew from the decided links. The jumps stay as they were."""
        if not self.memory:
            return None
        first = self.memory.first
        earlier = [self._earlier_lesson(self.earlier)] if self.earlier else []
        estimate = partial(
            lexical_model.re_estimate, first, discount=_LESSON_DISCOUNT, keep_faint=True
        )
        taught = lexical_model.joined(corpus.reduce(self._count_decided, estimate, None, earlier))
        return LexicalMemory(first, replace(taught, jumps=first.jumps))

    def _earlier_lesson(self, earlier: LexicalMemory) -> Counts:
        """A saved model's counts from its last lesson or, if it had none, from its text alone."""
        if earlier.taught:
            return lexical_model.counts_behind(earlier.taught, _LESSON_DISCOUNT)
        return training.last_counts(earlier.first, self.settings.hmm_passes)

    def reconsider(self, view: View) -> Iterator[Post]:
        """Propose links by what the last lesson taught, and by the senses that Semantic found."""
        if self.memory and self.memory.taught:
            sample = self._sample(view, with_senses=True)
            evidence = posterior_evidence(self.memory.taught, sample, view.text, traits=False)
            yield Post(topics.REVISED_POSTERIORS, evidence)

    def _count_decided(self, view: View) -> Counts:
        """Count a shard's decided cells. Squaring their confidence favours the sure ones."""
        sample, verdict = self._sample(view, with_senses=True), view[topics.LINKS]
        weights: Floats = verdict.confidence**2
        if (escalated := view.get(topics.ESCALATIONS)) and not escalated.chosen.all():
            extra = (self.settings.expert_weight - 1) * escalated.chosen[verdict.cells.pair]
            weights = weights * (1 + extra)
        cells, rows = to_units(verdict.cells, view.text, sample.source, sample.target)
        return lexical_model.count_links(sample, cells, weights[rows])

    def _sample(self, view: View, *, with_senses: bool = False) -> Sample:
        """What the model sees of a shard: its units, and the sum of all agents' priors."""
        text = view.text
        source, target = self._units(view, view.get(topics.SENSES) if with_senses else None)
        cells = Cells.none(len(text))
        counts: Floats = np.zeros(0, np.float32)
        for prior in view.all(topics.PRIORS).values():
            merged = cells | prior.cells
            added = prior.cells.values_at(prior.support**_PRIOR_POWER, merged)
            cells, counts = merged, cells.values_at(counts, merged) + added
        cells, rows = to_units(cells, text, source, target)
        return Sample(source, target, cells, counts[rows])

    def _units(self, view: View, senses: Senses | None) -> list[Units]:
        """Each side's words or, where anything is known of them, its lemmas and compound parts."""
        sides, stem = enumerate(view.text.sides), self.settings.stem_length
        parse = view.get(topics.PARSE)
        if not parse and not senses:
            return [word_units(side, number, stem) for number, side in sides]
        trees = (parse or Parse(None, None)).unprojected.sides
        parts = (view.get(topics.COMPOUNDS) or Tags(None, None)).sides
        labels = senses.labels if senses else None, None
        return [lemma_units(side, n, stem, trees[n], parts[n], labels[n]) for n, side in sides]
