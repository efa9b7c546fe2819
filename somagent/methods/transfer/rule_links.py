"""Transfer rules over aligned predicate graphs, counted by key, and the links that they predict.

A lexical rule maps a predicate to a predicate. An argument rule maps a predicate with one of its
arguments, so it can choose where the lexical rules cannot: eat(cat) is fressen, eat(child) essen.
"""

from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Flags, Floats, Ints, Keys, gather_runs, starts_of
from somagent.corpus.evidence import Evidence, Verdict
from somagent.corpus.findings import Groups
from somagent.corpus.links import Cells, largest
from somagent.corpus.text import Bitext, Labels
from somagent.methods.kernels.keys import combine
from somagent.methods.kernels.tables import Table, Tally
from somagent.methods.transfer.predicates import MOD, Graphs

KINDS = ("lexical", "argument")
_CONSIDERED = 0.1  # the confidence from which a link anchors rules


class _Rules(NamedTuple):
    """Places where a rule could apply."""

    source: Ints  # (tokens of the rule, places): the predicate, then its argument
    target: Ints
    inputs: Keys
    outputs: Keys

    @property
    def keys(self) -> Keys:
        return combine(self.inputs, self.outputs)

    def probability(self, counts: Table) -> Floats:
        """The Dice coefficient of input and output, shrunk for rare rules."""
        return 2 * counts[self.keys] / (counts[self.inputs] + counts[self.outputs] + 1)


def _lexical(graphs: tuple[Graphs, Graphs], source: Ints, target: Ints) -> _Rules:
    keep = graphs[0].is_predicate[source] & graphs[1].is_predicate[target]
    source, target = source[keep], target[keep]
    inputs, outputs = combine(graphs[0].keys[source], 0), combine(graphs[1].keys[target], 1)
    return _Rules(source[None], target[None], inputs, outputs)


def _arguments(
    graphs: tuple[Graphs, Graphs], source: Ints, target: Ints, *, upward: bool = False
) -> tuple[_Rules, Flags, Flags]:
    """Every pair of edges that leave (or enter) two linked predicates; whether each pair has the
    same role; and whether that role is an argument's."""
    ends = [source, target]
    for side, graph in enumerate(graphs):
        anchor = graph.dependent if upward else graph.head
        starts = starts_of(np.bincount(anchor, minlength=len(graph.keys)))
        ends[1 - side] = np.repeat(ends[1 - side], np.diff(starts)[ends[side]])
        ends[side] = np.argsort(anchor, kind="stable")[gather_runs(starts, ends[side])]
    tokens = [np.stack([g.head[e], g.dependent[e]]) for g, e in zip(graphs, ends, strict=True)]
    roles = [graph.role[edges] for graph, edges in zip(graphs, ends, strict=True)]
    keys = [combine(*graphs[side].keys[tokens[side]], roles[side], side) for side in (0, 1)]
    return _Rules(tokens[0], tokens[1], keys[0], keys[1]), roles[0] == roles[1], roles[0] != MOD


def _confidences(text: Bitext, verdict: Verdict, rules: _Rules) -> Floats:
    """(tokens of the rule, places)."""
    cells, rows = Cells.between(text, rules.source.ravel(), rules.target.ravel())
    return verdict.at(cells)[rows].reshape(rules.source.shape)


def _aligned(text: Bitext, graphs: tuple[Graphs, Graphs], verdict: Verdict) -> list[_Rules]:
    """The rules that the accepted links spell out, by kind."""
    lexical = _lexical(graphs, *verdict.links.tokens(text))
    rules, _, _ = _arguments(graphs, lexical.source[0], lexical.target[0])
    cells, rows = Cells.between(text, rules.source[1], rules.target[1])
    linked = verdict.links.find(cells)[rows] >= 0
    return [lexical, _Rules._make(column[..., linked] for column in rules)]


def count_rules(text: Bitext, graphs: tuple[Graphs, Graphs], verdict: Verdict) -> Table:
    tally = Tally()
    for rules in _aligned(text, graphs, verdict):
        weights = _confidences(text, verdict, rules).min(axis=0)
        for keys in (rules.keys, rules.inputs, rules.outputs):
            tally.add(keys, weights)
    return tally.table()


def predict(text: Bitext, graphs: tuple[Graphs, Graphs], draft: Verdict, counts: Table) -> Evidence:
    """`counts` is the sum of `count_rules` less one occurrence, so no pair vouches for itself."""
    lexical = _lexical(graphs, *draft.cells.tokens(text))
    anchors = _confidences(text, draft, lexical)[0] > _CONSIDERED
    found = [("lexical", lexical.source[0], lexical.target[0], lexical.probability(counts))]
    for upward in (False, True):
        linked = lexical.source[0, anchors], lexical.target[0, anchors]
        rules, same_role, is_argument = _arguments(graphs, *linked, upward=upward)
        anchor, end = _confidences(text, draft, rules)[int(upward)], int(not upward)
        source, target, probability = (
            rules.source[end],
            rules.target[end],
            rules.probability(counts),
        )
        for name, keep, values in (
            ("argument", probability > 0, probability),
            ("same_role", same_role & is_argument, anchor),
        ):
            found.append((name, source[keep], target[keep], values[keep]))
    _, sources, targets, _ = zip(*found, strict=True)
    cells, rows = Cells.between(text, np.concatenate(sources), np.concatenate(targets))
    channels = {name: np.zeros(len(cells), np.float32) for name, *_ in found}
    for (name, _, _, values), own_rows in zip(
        found, np.split(rows, starts_of([len(s) for s in sources])[1:-1]), strict=True
    ):
        channels[name] = np.maximum(channels[name], largest(values, own_rows, len(cells)))
    doubt = (
        (1 - channels["lexical"]) * (1 - channels["argument"]) * (1 - 0.6 * channels["same_role"])
    )
    speaks = doubt < 0.7
    values = {"support": 1 - doubt, **channels}
    return Evidence.on(
        cells.select(speaks), {name: row[speaks] for name, row in values.items()}, advocates=True
    )


def matches(text: Bitext, graphs: tuple[Graphs, Graphs], verdict: Verdict, counts: Table) -> Groups:
    """The learned rules that each pair is an instance of."""
    columns = []
    for kind, rules in enumerate(_aligned(text, graphs, verdict)):
        probability = rules.probability(counts)
        known = probability > 0
        members = np.full((2, int(known.sum()), 2), -1, np.int16)
        for side, tokens in enumerate((rules.source, rules.target)):
            positions = text.sides[side].position[tokens[:, known]]
            members[side, :, : len(tokens)] = np.sort(positions.T, axis=1)
        pair = text.source.sentence_of[rules.source[0, known]]
        columns.append((pair, *members, probability[known], np.full(len(pair), kind, np.int32)))
    pair, source, target, confidence, kinds = map(np.concatenate, zip(*columns, strict=True))
    order, starts = (
        np.argsort(pair, kind="stable"),
        starts_of(np.bincount(pair, minlength=len(text))),
    )
    return Groups(
        starts, source[order], target[order], confidence[order], Labels(KINDS, kinds[order])
    )
