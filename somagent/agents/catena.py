"""Catena: pairs of connected word groups, and the links that they suggest."""

from collections.abc import Iterator

from pydantic import Field

from somagent.agents.base import Agent, Behaviour, Corpus, Settings
from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.message import Post
from somagent.methods.catenae import catena_links
from somagent.methods.catenae.catena_pairs import aligned_catenae
from somagent.methods.kernels.tables import Table, Tally, total


class CatenaSettings(Settings):
    max_size: int = Field(7, ge=1, le=32, description="Tokens in the largest catena.")
    composed: int = Field(24, ge=0, le=10_000, description="Composed pairs tried a sentence.")
    least_confidence: float = Field(0.5, ge=0, le=1, description="Of the minimal pairs kept.")
    least_composed: float = Field(0.85, ge=0, le=1, description="The same, of the composed pairs.")


class Catena(Agent[CatenaSettings, Table]):
    settings_type = CatenaSettings

    def behaviours(self) -> Iterator[Behaviour]:
        yield Behaviour(
            self.answer, (topics.EVIDENCE,), needs=(topics.PARSE, topics.DISPUTES, topics.DRAFT)
        )
        yield Behaviour(self.pair, (topics.CATENAE,), (topics.PARSE, topics.LINKS), closing=True)

    def answer(self, view: View) -> Iterator[Post]:
        parse, habits = view[topics.PARSE], self.memory or Tally().table()
        yield Post(
            topics.EVIDENCE, catena_links.propose(view.text, parse, view[topics.DRAFT], habits)
        )

    def pair(self, view: View) -> Iterator[Post]:
        if trees := view[topics.PARSE].both:
            own = self.settings
            limits = own.max_size, own.composed, (own.least_confidence, own.least_composed)
            yield Post(
                topics.CATENAE, aligned_catenae(view.text, trees, view[topics.LINKS], *limits)
            )

    def revise(self, corpus: Corpus) -> Table:
        return total(filter(None, corpus.map(_count)), discount=1)


def _count(view: View) -> Table | None:
    parse = view.get(topics.PARSE)
    return catena_links.count_joins(view.text, parse, view[topics.LINKS]) if parse else None
