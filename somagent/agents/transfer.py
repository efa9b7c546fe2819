"""The Transfer agent learns how predicates are translated together with their arguments."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from somagent.agents.base import Agent, Behaviour, Corpus, Settings
from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.message import Post
from somagent.methods.kernels.tables import Table, Tally, total
from somagent.methods.transfer import rule_links, selection
from somagent.methods.transfer.predicates import derive_graphs
from somagent.methods.transfer.valency import Valency


class Transfer(Agent[Settings, Table]):
    """Its memory counts each rule, less one occurrence, so that no pair is evidence for itself."""

    incremental = True

    def behaviours(self) -> Iterator[Behaviour]:
        yield Behaviour(
            self.select,
            posts=(topics.SELECTED_RULES,),
            needs=(topics.PARSE,),
            answers=(topics.WHICH_RULE,),
        )
        yield Behaviour(
            self.match,
            posts=(topics.RULES,),
            needs=(topics.PARSE, topics.LINKS),
            after=topics.REANALYSIS,
            closing=True,
        )

    def select(self, view: View) -> Iterator[Post]:
        """Answer which of the translations in question the source words' arguments select."""
        if self.memory and (trees := view[topics.PARSE].source):
            selected = selection.select(Valency.of(trees), view[topics.WHICH_RULE], self.memory)
            yield Post(topics.SELECTED_RULES, selected)

    def match(self, view: View) -> Iterator[Post]:
        """Post the learned rules that the final links are instances of."""
        if self.memory and (trees := view[topics.PARSE].both):
            graphs = derive_graphs(trees[0]), derive_graphs(trees[1])
            rules = rule_links.matches(view.text, graphs, view[topics.LINKS], self.memory)
            yield Post(topics.RULES, rules)

    def revise(self, corpus: Corpus) -> Table:
        """Count the corpus's rules, on top of those of the model that this run adds to."""
        earlier = [Table(self.earlier.keys, self.earlier.values + 1)] if self.earlier else []
        return total(chain(earlier, filter(None, corpus.map(_count_rules))), discount=1)


def _count_rules(view: View) -> Table | None:
    parse = view.get(topics.PARSE)
    if not (parse and parse.source):
        return None
    text, verdict, source = view.text, view[topics.LINKS], Valency.of(parse.source)
    translations = parse.target.lemma if parse.target else text.target.words
    keys = selection.seen_rules(source, translations, verdict.links.tokens(text))
    tally = Tally().add(keys, np.ones(len(keys), np.float32))
    if parse.target:
        tally.merge(
            rule_links.count_rules(text, (source.graphs, derive_graphs(parse.target)), verdict)
        )
    return tally.table()
