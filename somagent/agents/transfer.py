"""The Transfer agent learns rules from aligned predicate-argument graphs, and predicts links."""

from collections.abc import Iterator

from somagent.agents.base import Agent, Behaviour, Corpus, Settings
from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.message import Post
from somagent.methods.kernels.tables import Table, total
from somagent.methods.transfer import rule_links
from somagent.methods.transfer.predicates import Graphs, derive_graphs


class Transfer(Agent[Settings, Table]):
    """Its memory counts each rule, and each rule's input and output."""

    evidence_kind, vote = "transfer", 0.1

    def behaviours(self) -> Iterator[Behaviour]:
        yield Behaviour(
            self.answer,
            (topics.EVIDENCE,),
            needs=(topics.PARSE, topics.DRAFT),
            answers=(topics.DISPUTES,),
        )
        yield Behaviour(
            self.match, (topics.RULES,), needs=(topics.PARSE, topics.LINKS), closing=True
        )

    def answer(self, view: View) -> Iterator[Post]:
        """Back the disputed cells that the learned rules predict from the draft."""
        if self.memory and (graphs := _graphs(view)):
            disputes = view[topics.DISPUTES]
            draft = view[topics.DRAFT].around(disputes)
            evidence = rule_links.predict(view.text, graphs, draft, self.memory)
            yield Post(topics.EVIDENCE, evidence.about(disputes))

    def match(self, view: View) -> Iterator[Post]:
        """Post the learned rules that the final links are instances of."""
        if self.memory and (graphs := _graphs(view)):
            rules = rule_links.matches(view.text, graphs, view[topics.LINKS], self.memory)
            yield Post(topics.RULES, rules)

    def revise(self, corpus: Corpus) -> Table:
        """Count the rules, less one occurrence each, so that no pair is evidence for itself."""
        return total(filter(None, corpus.map(_count_rules)), discount=1)


def _graphs(view: View) -> tuple[Graphs, Graphs] | None:
    """Return the graphs of both sides, or None unless both are parsed."""
    parse = view.get(topics.PARSE)
    if not (parse and parse.source and parse.target):
        return None
    return derive_graphs(parse.source), derive_graphs(parse.target)


def _count_rules(view: View) -> Table | None:
    graphs = _graphs(view)
    return rule_links.count_rules(view.text, graphs, view[topics.LINKS]) if graphs else None
