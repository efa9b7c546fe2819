"""Transfer rules over aligned predicate graphs, counted by key.

A lexical rule maps a predicate to a predicate. An argument rule maps a predicate with one of its
arguments, so it can choose where the lexical rules cannot: eat(cat) is fressen, eat(child) essen.
"""

from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Flags, Floats, Ints, Keys, gather_runs, starts_of
from somagent.corpus.evidence import Verdict
from somagent.corpus.findings import Groups
from somagent.corpus.links import Cells
from somagent.corpus.text import Bitext, Labels
from somagent.methods.kernels.keys import combine
from somagent.methods.kernels.tables import Table, Tally
from somagent.methods.transfer.predicates import MOD, Graphs

KINDS = ("lexical", "argument")
_PREDICATE, _ARGUMENT = 0, 1  # the rows of a rule's tokens


class _Instances(NamedTuple):
    """Places in a shard where a rule could apply."""

    source: Ints  # (tokens of the rule, places): the predicate, then its argument if it has one
    target: Ints
    inputs: Keys  # the source side of the rule at each place
    outputs: Keys

    @property
    def keys(self) -> Keys:
        return combine(self.inputs, self.outputs)

    def probability(self, counts: Table) -> Floats:
        """Return the Dice coefficient of each rule's input and output, shrunk for rare rules."""
        return 2 * counts[self.keys] / (counts[self.inputs] + counts[self.outputs] + 1)

    def select(self, keep: Flags) -> "_Instances":
        return _Instances._make(column[..., keep] for column in self)


def count_rules(text: Bitext, graphs: tuple[Graphs, Graphs], verdict: Verdict) -> Table:
    """Count each rule, its input and its output, by the confidence of its weakest link."""
    tally = Tally()
    for instances in _linked_instances(text, graphs, verdict):
        weights = _confidences(text, verdict, instances).min(axis=0)
        for keys in (instances.keys, instances.inputs, instances.outputs):
            tally.add(keys, weights)
    return tally.table()


def matches(text: Bitext, graphs: tuple[Graphs, Graphs], verdict: Verdict, counts: Table) -> Groups:
    """Return the learned rules that each sentence pair has an instance of."""
    by_kind = []
    for kind, instances in enumerate(_linked_instances(text, graphs, verdict)):
        probability = instances.probability(counts)
        known = instances.select(probability > 0)
        pairs = text.source.sentence_of[known.source[_PREDICATE]]
        members = np.full((2, len(pairs), 2), -1, np.int16)  # (sides, places, tokens)
        for side, tokens in enumerate((known.source, known.target)):
            members[side, :, : len(tokens)] = np.sort(text.sides[side].position[tokens].T, axis=1)
        kinds = np.full(len(pairs), kind, np.int32)
        by_kind.append((pairs, *members, probability[probability > 0], kinds))
    pairs, source, target, confidence, kinds = map(np.concatenate, zip(*by_kind, strict=True))
    order = np.argsort(pairs, kind="stable")
    starts = starts_of(np.bincount(pairs, minlength=len(text)))
    return Groups(
        starts, source[order], target[order], confidence[order], Labels(KINDS, kinds[order])
    )


def _linked_instances(
    text: Bitext, graphs: tuple[Graphs, Graphs], verdict: Verdict
) -> tuple[_Instances, _Instances]:
    """Return the lexical and the argument rules all of whose tokens are linked."""
    lexical = _lexical_instances(graphs, *verdict.links.tokens(text))
    predicates = lexical.source[_PREDICATE], lexical.target[_PREDICATE]
    arguments, _ = _argument_instances(graphs, *predicates, _PREDICATE)
    cells, rows = Cells.between(text, arguments.source[_ARGUMENT], arguments.target[_ARGUMENT])
    return lexical, arguments.select(verdict.links.find(cells)[rows] >= 0)


def _lexical_instances(graphs: tuple[Graphs, Graphs], source: Ints, target: Ints) -> _Instances:
    """Make a rule of each pair of tokens that are both predicates."""
    keep = graphs[0].is_predicate[source] & graphs[1].is_predicate[target]
    source, target = source[keep], target[keep]
    inputs, outputs = combine(graphs[0].keys[source], 0), combine(graphs[1].keys[target], 1)
    return _Instances(source[None], target[None], inputs, outputs)


def _argument_instances(
    graphs: tuple[Graphs, Graphs], source: Ints, target: Ints, anchor: int
) -> tuple[_Instances, Flags]:
    """Make a rule of every pair of edges that have a pair of these tokens at the `anchor` end.

    Also flag the rules whose two edges have the same role, unless it is that of a modifier.
    """
    # One side after the other, each token is replaced by its edges, and its partner is repeated.
    edges = [source, target]
    for side, graph in enumerate(graphs):
        ends = graph.head if anchor == _PREDICATE else graph.dependent
        starts = starts_of(np.bincount(ends, minlength=len(graph.keys)))
        edges[1 - side] = np.repeat(edges[1 - side], np.diff(starts)[edges[side]])
        edges[side] = np.argsort(ends, kind="stable")[gather_runs(starts, edges[side])]
    tokens, roles, keys = [], [], []
    for side, graph in enumerate(graphs):
        tokens.append(np.stack([graph.head[edges[side]], graph.dependent[edges[side]]]))
        roles.append(graph.role[edges[side]])
        keys.append(combine(*graph.keys[tokens[side]], roles[side], side))
    same_role = (roles[0] == roles[1]) & (roles[0] != MOD)
    return _Instances(tokens[0], tokens[1], keys[0], keys[1]), same_role


def _confidences(text: Bitext, verdict: Verdict, instances: _Instances) -> Floats:
    """Return the confidence of the link between each two tokens, in the shape of `source`."""
    cells, rows = Cells.between(text, instances.source.ravel(), instances.target.ravel())
    return verdict.at(cells)[rows].reshape(instances.source.shape)
