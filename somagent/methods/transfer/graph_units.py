"""Cutting a pair of aligned graphs into the units that become transfer rules (Jellinghaus).

The graphs are cut such that every variable which two target units share stands for one that both
source units have. Then the units' rules rebuild the target from the source, and they combine with
rules from other pairs. A variable's first letter is its sort: `h` for a handle, `e` for an event
and `x` for an individual.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations
from operator import or_
from typing import NamedTuple

from somagent.corpus.graphs import INTRINSIC, LABEL, Graph, Node
from somagent.corpus.links import Link

# Rules with more predicates than these seldom apply to another sentence.
_MOST_SOURCE_NODES = 5
_MOST_TARGET_NODES = 8
_MOST_IN_LARGER_UNIT = 8  # source predicates

_STRONG_VOTE = 2  # for the main variables of two nodes or graphs, where an argument has one vote


class Unit(NamedTuple):
    """Some source nodes, and the target nodes that translate them."""

    source: frozenset[int]
    target: frozenset[int]

    def __or__(self, other: Unit) -> Unit:
        return Unit(self.source | other.source, self.target | other.target)


@dataclass
class Alignment:
    """A pair of graphs, cut into units."""

    source: Graph
    target: Graph
    units: list[Unit]
    counterparts: dict[str, str]  # the source variable that a target variable stands for

    @property
    def is_complete(self) -> bool:
        """An alignment is complete if every predicate is in a usable unit."""
        return (
            bool(self.units)
            and sum(len(unit.source) for unit in self.units) == len(self.source.nodes)
            and sum(len(unit.target) for unit in self.units) == len(self.target.nodes)
            and all(map(self.is_usable, self.units))
        )

    def is_usable(self, unit: Unit) -> bool:
        """A unit is usable if it is small, and not the whole of a graph of several nodes."""
        is_small = len(unit.source) <= _MOST_SOURCE_NODES and len(unit.target) <= _MOST_TARGET_NODES
        is_everything = len(unit.source) == len(self.source.nodes) > 1
        return is_small and not is_everything

    def shifts_properties(self, unit: Unit) -> bool:
        """Tell whether an event of the unit has another tense, mood or the like in the target."""
        for variable in described_variables(self.target, unit.target):
            if variable.startswith("e"):
                in_source = self.source.properties.get(self.counterparts.get(variable, ""), {})
                in_target = self.target.properties.get(variable, {})
                if any(in_source.get(key, value) != value for key, value in in_target.items()):
                    return True
        return False


def cut(source: Graph, target: Graph, links: Sequence[Link], *, attach: bool = True) -> Alignment:
    """Make units of the linked nodes, and merge them until their variables correspond.

    With `attach`, a node without a link joins the unit of its closest neighbour.
    """
    units: list[Unit] = []
    for i, j in links:
        units.append(Unit(frozenset([i]), frozenset([j])))
        units = _merged(units, [unit for unit in units if i in unit.source or j in unit.target])
    if attach:
        while closest := _closest_loose_node(source, [unit.source for unit in units]):
            node, number = closest
            units[number] |= Unit(frozenset([node]), frozenset())
        while closest := _closest_loose_node(target, [unit.target for unit in units]):
            node, number = closest
            units[number] |= Unit(frozenset(), frozenset([node]))
    votes = _variable_votes(source, target, links)
    while True:
        source_variables = {unit: _variables(source, unit.source) for unit in units}
        users = _units_by_target_variable(target, units)
        counterparts = _counterparts(users, source_variables, votes)
        unmatched = [
            sharing
            for variable, sharing in users.items()
            if len(sharing) > 1 and variable not in counterparts
        ]
        if not unmatched:
            return Alignment(source, target, units, counterparts)
        units = _merged(units, _units_to_merge(min(unmatched, key=len), source_variables))


def _merged(units: list[Unit], chosen: list[Unit]) -> list[Unit]:
    return [unit for unit in units if unit not in chosen] + [reduce(or_, chosen)]


def _closest_loose_node(graph: Graph, units: list[frozenset[int]]) -> tuple[int, int] | None:
    """Return the node outside all units that most plainly belongs to one, and that unit's number.

    Among equals, a neighbour that is no quantifier wins, and then the earliest node.
    """
    unit_of = {node: number for number, nodes in enumerate(units) for node in nodes}
    candidates = [
        (
            _closeness(graph.nodes[node], roles),
            not graph.nodes[neighbour].is_quantifier,
            -node,
            unit_of[neighbour],
        )
        for (node, neighbour), roles in graph.relations.items()
        if node not in unit_of and neighbour in unit_of
    ]
    if not candidates:
        return None
    _, _, negated_node, number = max(candidates)
    return -negated_node, number


def _closeness(node: Node, roles: set[tuple[str, str]]) -> int:
    """Rank how closely a node belongs to a neighbour, by the roles of their shared variables."""
    if (INTRINSIC, INTRINSIC) in roles:  # a quantifier and its noun
        return 5
    if ("ARG2", INTRINSIC) in roles and node.category == "p":  # a case marker and its noun
        return 4
    if (LABEL, LABEL) in roles:  # a modifier and its head
        return 3
    if any(role in (INTRINSIC, LABEL) for role, _ in roles):  # an argument of the neighbour
        return 2
    return 1


def _variables(graph: Graph, nodes: Collection[int]) -> set[str]:
    return {variable for node in nodes for variable in graph.reach[node].values()}


def described_variables(graph: Graph, nodes: Collection[int]) -> set[str]:
    """Return the variables whose properties these nodes set: those intrinsic to no other node."""
    of_others = {
        node.get(INTRINSIC)
        for number, node in enumerate(graph.nodes)
        if number not in nodes and not node.is_quantifier
    }
    return _variables(graph, nodes) - of_others


def _variable_votes(
    source: Graph, target: Graph, links: Sequence[Link]
) -> Counter[tuple[str, str]]:
    """Count how often a target and a source variable have the same role in linked nodes."""
    votes: Counter[tuple[str, str]] = Counter()
    for i, j in links:
        for role, variable in target.reach[j].items():
            if role in source.reach[i]:
                is_main = role in (INTRINSIC, LABEL)
                votes[variable, source.reach[i][role]] += _STRONG_VOTE if is_main else 1
    votes[target.index or "", source.index or ""] += _STRONG_VOTE
    return votes


def _units_by_target_variable(target: Graph, units: list[Unit]) -> dict[str, list[Unit]]:
    users: dict[str, list[Unit]] = {}
    for unit in units:
        for variable in sorted(_variables(target, unit.target)):
            users.setdefault(variable, []).append(unit)
    return users


def _counterparts(
    users: dict[str, list[Unit]],
    source_variables: dict[Unit, set[str]],
    votes: Counter[tuple[str, str]],
) -> dict[str, str]:
    """Map target variables, one to one, to source variables that all their units have.

    Variables that several units share choose first, and then those with the most votes.
    """
    candidates = []
    for variable, units in users.items():
        is_shared = len(units) > 1
        for counterpart in set.intersection(*(source_variables[unit] for unit in units)):
            if variable.startswith("h") != counterpart.startswith("h"):
                continue
            both_individuals = variable.startswith("x") and counterpart.startswith("x")
            if is_shared or votes[variable, counterpart] or both_individuals:
                candidates.append((is_shared, votes[variable, counterpart], variable, counterpart))
    counterparts: dict[str, str] = {}
    for _, _, variable, counterpart in sorted(candidates, reverse=True):
        if variable not in counterparts and counterpart not in counterparts.values():
            counterparts[variable] = counterpart
    return counterparts


def _units_to_merge(sharing: list[Unit], source_variables: dict[Unit, set[str]]) -> list[Unit]:
    """Choose two of the units that share a target variable which has no counterpart.

    Two that share nothing in the source come first, and take along a unit that connects them.
    """
    for first, second in combinations(sharing, 2):
        if source_variables[first].isdisjoint(source_variables[second]):
            connecting = [
                unit
                for unit, variables in source_variables.items()
                if variables & source_variables[first] and variables & source_variables[second]
            ]
            return [first, second, *connecting[:1]]
    return sharing[:2]


def larger_units(alignment: Alignment) -> list[Unit]:
    """Join units into larger ones, for more specific rules.

    These are a noun with its quantifier, and a predicate with the subtrees of some arguments.
    """
    source = alignment.source
    unit_of = {node: unit for unit in alignment.units for node in unit.source}
    joined = set()
    for head in range(len(source.nodes)):
        subtrees = list(_subtrees(source, head))
        for size in range(1, len(subtrees) + 1):
            for chosen in combinations(subtrees, size):
                nodes = {head}.union(*chosen)
                if nodes <= unit_of.keys():
                    joined.add(reduce(or_, (unit_of[node] for node in nodes)))
    most_nodes = min(_MOST_IN_LARGER_UNIT, len(source.nodes) - 1)
    small = (unit for unit in joined - set(alignment.units) if len(unit.source) <= most_nodes)
    return sorted(small, key=lambda unit: sorted(unit.source))


def _subtrees(graph: Graph, head: int) -> Iterator[set[int]]:
    """Yield the quantifier of a node, if it has one, and the subtree of each of its arguments."""
    for role, variable in graph.reach[head].items():
        if role == LABEL or (role == INTRINSIC and graph.nodes[head].is_quantifier):
            continue
        if nodes := _defining_nodes(graph, variable, head, quantifier_only=role == INTRINSIC):
            yield nodes


def _defining_nodes(graph: Graph, variable: str, head: int, *, quantifier_only: bool) -> set[int]:
    """Return the nodes that say what a variable of `head` is, and those below them in turn."""
    found, pending = set[int](), {variable}
    head_label = graph.nodes[head].get(LABEL)
    while pending:
        variable = pending.pop()
        if variable == head_label:
            continue
        for number, node in enumerate(graph.nodes):
            defines = variable in (node.get(INTRINSIC), node.get(LABEL))
            if not defines or number == head or number in found:
                continue
            if not quantifier_only:
                found.add(number)
                pending.update(graph.reach[number].values())
            elif node.is_quantifier:
                found.add(number)
    return found
