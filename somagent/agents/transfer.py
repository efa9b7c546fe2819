"""Transfer: rules learned from aligned predicate-argument graphs, and the links they predict."""

from collections.abc import Iterator

from somagent.agents.base import Agent, Behaviour, Corpus, Settings
from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.message import Post
from somagent.methods.kernels.tables import Table, total
from somagent.methods.transfer import rule_links
from somagent.methods.transfer.predicates import Graphs, derive


class Transfer(Agent[Settings, Table]):
    def behaviours(self) -> Iterator[Behaviour]:
        yield Behaviour(
            self.answer, (topics.EVIDENCE,), needs=(topics.PARSE, topics.DISPUTES, topics.DRAFT)
        )
        yield Behaviour(self.match, (topics.RULES,), (topics.PARSE, topics.LINKS), closing=True)

    def answer(self, view: View) -> Iterator[Post]:
        if self.memory and (graphs := _graphs(view)):
            evidence = rule_links.predict(view.text, graphs, view[topics.DRAFT], self.memory)
            yield Post(topics.EVIDENCE, evidence)

    def match(self, view: View) -> Iterator[Post]:
        if self.memory and (graphs := _graphs(view)):
            rules = rule_links.matches(view.text, graphs, view[topics.LINKS], self.memory)
            yield Post(topics.RULES, rules)

    def revise(self, corpus: Corpus) -> Table:
        return total(filter(None, corpus.map(_count)), discount=1)


def _graphs(view: View) -> tuple[Graphs, Graphs] | None:
    parse = view.get(topics.PARSE)
    return (derive(trees[0]), derive(trees[1])) if parse and (trees := parse.both) else None


def _count(view: View) -> Table | None:
    graphs = _graphs(view)
    return graphs and rule_links.count_rules(view.text, graphs, view[topics.LINKS])
