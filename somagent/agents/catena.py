"""The Catena agent pairs connected groups of words, and proposes the links that they suggest."""

from collections.abc import Iterator
from itertools import chain

from pydantic import Field

from somagent.agents.base import Agent, Behaviour, Corpus, Settings
from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.message import Post
from somagent.corpus.evidence import Evidence, Verdict
from somagent.corpus.word_questions import Expressions
from somagent.methods.arbiter.disputes import objections
from somagent.methods.catenae import catena_links
from somagent.methods.catenae.catena_pairs import aligned_catenae
from somagent.methods.catenae.expressions import name_expressions
from somagent.methods.kernels.tables import Table, Tally, total


class CatenaSettings(Settings):
    max_size: int = Field(7, ge=1, le=32, description="A catena has at most this many tokens.")
    composed: int = Field(
        24, ge=0, le=10_000, description="At most this many composed pairs are tried in a sentence."
    )
    least_confidence: float = Field(
        0.5, ge=0, le=1, description="A minimal pair of catenae needs this confidence to be kept."
    )
    least_composed: float = Field(
        0.85, ge=0, le=1, description="A composed pair of catenae needs this confidence to be kept."
    )


class Catena(Agent[CatenaSettings, Table]):
    """Its memory counts how often a word shares the translation of a neighbour in its tree."""

    settings_type = CatenaSettings
    evidence_kind = "catena"
    incremental = True

    def behaviours(self) -> Iterator[Behaviour]:
        yield Behaviour(
            self.find_expressions,
            (topics.EXPRESSIONS,),
            needs=(topics.PARSE,),
            answers=(topics.WHICH_EXPRESSION,),
            lasting=True,
        )
        yield Behaviour(
            self.object,
            (topics.OBJECTIONS,),
            needs=(topics.PARSE,),
            reads=(topics.DISPUTES,),
            answers=(topics.DRAFT,),
        )
        yield Behaviour(
            self.answer,
            (topics.EVIDENCE,),
            needs=(topics.PARSE, topics.DRAFT),
            answers=(topics.DISPUTES,),
        )
        yield Behaviour(
            self.pair,
            (topics.CATENAE,),
            needs=(topics.PARSE, topics.LINKS),
            after=topics.REANALYSIS,
            closing=True,
        )

    def find_expressions(self, view: View) -> Iterator[Post]:
        """Say which expression each of the words that were asked about is part of, if any."""
        asked, trees = view[topics.WHICH_EXPRESSION], view[topics.PARSE].sides
        labels = [
            name_expressions(side, side_trees, flags, language) if side_trees else None
            for side, side_trees, flags, language in zip(
                view.text.sides,
                trees,
                (asked.source, asked.target),
                self.situation.languages,
                strict=True,
            )
        ]
        yield Post(topics.EXPRESSIONS, Expressions(*labels))

    def object(self, view: View) -> Iterator[Post]:
        """Object where the draft rules out a link by which a free word would join its catena."""
        draft, heard = view[topics.DRAFT], view.get(topics.DISPUTES)
        # Only the pairs of the last disputes can have changed since the agent last objected.
        changed = draft if heard is None else draft.around(heard)
        objected = objections(self._joins(view, changed), draft, heard)
        if len(objected.cells):
            yield Post(topics.OBJECTIONS, objected)

    def answer(self, view: View) -> Iterator[Post]:
        """Back the disputed cells by which a free word would join its catena."""
        disputes = view[topics.DISPUTES]
        joins = self._joins(view, view[topics.DRAFT].around(disputes))
        yield Post(topics.EVIDENCE, joins.about(disputes))

    def _joins(self, view: View, draft: Verdict) -> Evidence:
        join_counts = self.memory or Tally().table()
        return catena_links.propose(view.text, view[topics.PARSE], draft, join_counts)

    def pair(self, view: View) -> Iterator[Post]:
        """Post the pairs of catenae that agree with the final links."""
        if trees := view[topics.PARSE].both:
            settings = self.settings
            pairs = aligned_catenae(
                view.text,
                trees,
                view[topics.LINKS],
                max_size=settings.max_size,
                most_composed=settings.composed,
                least_confidence=(settings.least_confidence, settings.least_composed),
            )
            yield Post(topics.CATENAE, pairs)

    def revise(self, corpus: Corpus) -> Table:
        """Count the joins, less one occurrence each, so that no pair is evidence for itself."""
        earlier = [Table(self.earlier.keys, self.earlier.values + 1)] if self.earlier else []
        return total(chain(earlier, filter(None, corpus.map(_count_joins))), discount=1)


def _count_joins(view: View) -> Table | None:
    parse = view.get(topics.PARSE)
    return (
        catena_links.count_joins(view.text, parse.unprojected, view[topics.LINKS])
        if parse
        else None
    )
