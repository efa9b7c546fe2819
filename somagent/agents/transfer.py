"""The Transfer agent learns how predicates are translated together with their arguments."""

from collections.abc import Iterator
from functools import partial
from itertools import chain

import numpy as np

from somagent.agents.base import Agent, Behaviour, Corpus, Settings
from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.message import Post
from somagent.methods.kernels.tables import Table, Tally, total
from somagent.methods.transfer import contrasts, selection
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
        """Post the contrastive rules that hold in each pair."""
        if self.memory and (trees := view[topics.PARSE].both):
            sides = Valency.of(trees[0]), Valency.of(trees[1])
            links = view[topics.LINKS].links.tokens(view.text)
            yield Post(topics.RULES, contrasts.matches(view.text, sides, links, self.memory))

    def revise(self, corpus: Corpus) -> Table:
        """Count the corpus's rules, on top of those of the model that this run adds to."""
        passage = contrasts.passage_length(sum(corpus.map(_count_pairs)))
        counted = filter(None, corpus.map(partial(_count_rules, passage=passage)))
        earlier = [Table(self.earlier.keys, self.earlier.values + 1)] if self.earlier else []
        return total(chain(earlier, counted), discount=1)


def _count_pairs(view: View) -> int:
    return len(view.text)


def _count_rules(view: View, passage: int) -> Table | None:
    """Count a shard's rules. Those that select a translation need only the source's parse."""
    parse = view.get(topics.PARSE)
    if not (parse and parse.source):
        return None
    text, source = view.text, Valency.of(parse.source)
    links = view[topics.LINKS].links.tokens(text)
    translations = parse.target.lemma if parse.target else text.target.words
    keys = selection.seen_rules(source, translations, links)
    tally = Tally().add(keys, np.ones(len(keys), np.float32))
    if parse.target:
        sides = source, Valency.of(parse.target)
        tally.merge(contrasts.count_candidates(text, sides, links, passage))
    return tally.table()
