"""Transfer rules from one pair of aligned graphs (Jellinghaus).

Both graphs are cut into corresponding units, such that every variable which two target units share
stands for one that both source units have. Then the units' rules rebuild the target from the
source, and they combine with rules from other pairs.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations
from operator import or_
from typing import NamedTuple

from somagent.corpus.graphs import INTRINSIC, LABEL, Graph, Node, Pattern, Rule
from somagent.corpus.links import Link

MOST_IN_UNIT, MOST_IN_RULE = (5, 8), 8  # source and target predicates; source predicates


class Unit(NamedTuple):
    source: frozenset[int]
    target: frozenset[int]

    def __or__(self, other: "Unit") -> "Unit":
        return Unit(self.source | other.source, self.target | other.target)


@dataclass
class Alignment:
    graphs: tuple[Graph, Graph]
    units: list[Unit]
    variables: dict[str, str]  # the source variable that a target variable stands for

    @property
    def is_complete(self) -> bool:
        """Every predicate is in a unit that is small, and that is not the whole graph."""
        covered = [sum(len(unit[side]) for unit in self.units) for side in (0, 1)]
        sizes = [len(graph.nodes) for graph in self.graphs]
        return covered == sizes and bool(self.units) and all(map(self.is_usable, self.units))

    def shifts_properties(self, unit: Unit) -> bool:
        """Whether an event of the unit has another tense, mood or the like in the target."""
        source, target = (graph.properties for graph in self.graphs)
        return any(
            source.get(self.variables.get(variable, ""), {}).get(key, value) != value
            for variable in _described(self.graphs[1], unit.target)
            for key, value in target.get(variable, {}).items()
            if variable.startswith("e")
        )

    def is_usable(self, unit: Unit) -> bool:
        small = all(len(own) <= most for own, most in zip(unit, MOST_IN_UNIT, strict=True))
        return small and not len(unit.source) == len(self.graphs[0].nodes) > 1


def cut(source: Graph, target: Graph, links: Sequence[Link], *, attach: bool = True) -> Alignment:
    """With `attach`, a node without a link joins the unit of its closest neighbour."""
    graphs, units = (source, target), list[Unit]()
    for i, j in links:
        units.append(Unit(frozenset([i]), frozenset([j])))
        units = _merged(units, [unit for unit in units if i in unit.source or j in unit.target])
    for side in (0, 1) if attach else ():
        while joined := _closest_loose(graphs[side], [unit[side] for unit in units]):
            node, number = frozenset([joined[0]]), joined[1]
            units[number] |= Unit(frozenset(), node) if side else Unit(node, frozenset())
    while True:
        variables, torn = _map_variables(graphs, units, links)
        if not torn:
            return Alignment(graphs, units, variables)
        units = _merged(units, torn)


def _merged(units: list[Unit], chosen: list[Unit]) -> list[Unit]:
    return [unit for unit in units if unit not in chosen] + [reduce(or_, chosen)]


def _closest_loose(graph: Graph, members: list[frozenset[int]]) -> tuple[int, int] | None:
    """A node that is in no unit, and the unit that it belongs with most plainly."""
    home = {node: number for number, nodes in enumerate(members) for node in nodes}

    def closeness(node: int, roles: set[tuple[str, str]]) -> int:
        if (INTRINSIC, INTRINSIC) in roles:  # a quantifier and its noun
            return 5
        if ("ARG2", INTRINSIC) in roles and graph.nodes[node].category == "p":  # a case marker
            return 4
        if (LABEL, LABEL) in roles:  # a modifier and its head
            return 3
        return 2 if any(own in (INTRINSIC, LABEL) for own, _ in roles) else 1  # another's argument

    options = [
        (closeness(node, roles), not graph.nodes[other].is_quantifier, -node, home[other])
        for (node, other), roles in graph.relations.items()
        if node not in home and other in home
    ]
    return (-max(options)[2], max(options)[3]) if options else None


def _variables(graph: Graph, nodes: Collection[int]) -> set[str]:
    return {variable for node in nodes for variable in graph.reach[node].values()}


def _map_variables(
    graphs: tuple[Graph, Graph], units: list[Unit], links: Sequence[Link]
) -> tuple[dict[str, str], list[Unit]]:
    """The map of variables, or else some units that have to be one."""
    source, target = graphs
    votes: Counter[tuple[str, str]] = Counter()
    for i, j in links:
        for role, variable in target.reach[j].items():
            if role in source.reach[i]:
                votes[variable, source.reach[i][role]] += 1 + (role in (INTRINSIC, LABEL))
    votes[target.index or "", source.index or ""] += 2
    offered = {unit: _variables(source, unit.source) for unit in units}
    users: dict[str, list[Unit]] = {}
    for unit in units:
        for variable in sorted(_variables(target, unit.target)):
            users.setdefault(variable, []).append(unit)
    options = [
        (len(sharing) > 1, votes[variable, own], variable, own)
        for variable, sharing in users.items()
        for own in set.intersection(*(offered[unit] for unit in sharing))
        if (variable[0] == "h") == (own[0] == "h")
        and (len(sharing) > 1 or votes[variable, own] or variable[0] == own[0] == "x")
    ]
    variables: dict[str, str] = {}
    for *_, variable, own in sorted(options, reverse=True):
        if variable not in variables and own not in variables.values():
            variables[variable] = own
    for variable, sharing in sorted(users.items(), key=lambda entry: len(entry[1])):
        if len(sharing) > 1 and variable not in variables:
            apart = (
                two
                for two in combinations(sharing, 2)
                if offered[two[0]].isdisjoint(offered[two[1]])
            )
            # Two units that share nothing in the source take along those between them.
            torn = next(apart, sharing[:2])
            between = [u for u in units if all(offered[u] & offered[own] for own in torn)]
            return variables, [
                *torn,
                *(between[:1] if offered[torn[0]].isdisjoint(offered[torn[1]]) else ()),
            ]
    return variables, []


def rule_of(alignment: Alignment, unit: Unit, *, exact: bool = False) -> Rule:
    """In a canonical form, so that the same rule from two pairs is equal.

    The properties that both sides have carry over. An `exact` rule holds only for the tense, mood
    and so on of this pair's events, and gives those of its target.
    """
    (source, target), names = alignment.graphs, dict[tuple[int, str], str]()

    def name(side: int, variable: str) -> str:
        own = alignment.variables.get(variable) if side else variable
        key = (0, own) if own and (not side or (0, own) in names) else (1, variable)
        return names.setdefault(
            key, f"{variable[0] if variable[0] in 'hex' else 'i'}{len(names) + 1}"
        )

    def nodes(side: int) -> tuple[Node, ...]:
        found = sorted(
            (alignment.graphs[side].nodes[n] for n in sorted(unit[side])),
            key=lambda node: node.name,
        )
        return tuple(
            n._replace(arguments=tuple((r, name(side, v)) for r, v in n.arguments)) for n in found
        )

    def scopes(side: int) -> set[tuple[str, str]]:
        graph = alignment.graphs[side]
        holes = sorted(
            (name(side, v), v)
            for n in unit[side]
            for _, v in graph.nodes[n].arguments
            if v in graph.scopes
        )
        return {(hole, name(side, graph.scopes[variable])) for hole, variable in holes}

    inputs, input_scopes, outputs, output_scopes = nodes(0), scopes(0), nodes(1), scopes(1)
    used = {variable for node in inputs + outputs for _, variable in node.arguments}
    implied = {
        scope for scope in input_scopes & output_scopes if scope[1] not in used
    }  # these carry over
    conditions, settings = set(), set()
    for node in (source.nodes[n] for n in sorted(unit.source)) if exact else ():
        own = node.get(INTRINSIC) or ""
        if own.startswith("e") or node.predicate == "pron":  # a pronoun is its properties
            conditions |= {(name(0, own), *item) for item in source.properties.get(own, {}).items()}
    for variable in _described(target, unit.target):
        own = alignment.variables.get(variable, "")
        given = source.properties.get(own, {}) if (0, own) in names else {}
        literal = exact and variable.startswith("e")
        for key, value in target.properties.get(variable, {}).items():
            if (
                key in given
                and not literal
                and (variable.startswith("e") or (given[key] == value and not exact))
            ):
                value = f"#{name(0, own)}{key.lower()}"
                conditions.add((name(0, own), key, value))
            settings.add((name(1, variable), key, value))
    return Rule(
        Pattern(inputs, tuple(sorted(input_scopes - implied)), tuple(sorted(conditions))),
        Pattern(outputs, tuple(sorted(output_scopes - implied)), tuple(sorted(settings))),
    )


def _described(graph: Graph, nodes: Collection[int]) -> set[str]:
    """The variables whose properties these nodes answer for: those of no other node."""
    others = {
        n.get(INTRINSIC)
        for k, n in enumerate(graph.nodes)
        if k not in nodes and not n.is_quantifier
    }
    return _variables(graph, nodes) - others


def larger_units(alignment: Alignment) -> Iterator[Unit]:
    """A noun with its quantifier, and a predicate with the subtrees of some of its arguments."""
    source, units = alignment.graphs[0], alignment.units
    home = {node: unit for unit in units for node in unit.source}
    found = set()
    for head, node in enumerate(source.nodes):
        subtrees = [
            below
            for role, variable in source.reach[head].items()
            if role != LABEL and (role != INTRINSIC or not node.is_quantifier)
            if (below := _subtree(source, variable, head, whole=role != INTRINSIC))
        ]
        for size in range(1, len(subtrees) + 1):
            for chosen in combinations(subtrees, size):
                nodes = {head}.union(*chosen)
                if nodes <= home.keys():
                    found.add(reduce(or_, (home[n] for n in nodes)))
    most = min(MOST_IN_RULE, len(source.nodes) - 1)
    return iter(
        sorted(
            (u for u in found - set(units) if len(u.source) <= most), key=lambda u: sorted(u.source)
        )
    )


def _subtree(graph: Graph, variable: str, head: int, *, whole: bool) -> set[int]:
    """The nodes that say what a variable is. Unless `whole`, only its quantifier."""
    found, pending = set[int](), {variable}
    own_label = graph.nodes[head].get(LABEL)
    while pending:
        variable = pending.pop()
        for number, node in enumerate(graph.nodes):
            defines = variable in (node.get(INTRINSIC), node.get(LABEL)) and variable != own_label
            if defines and number != head and number not in found and (whole or node.is_quantifier):
                found.add(number)
                pending |= set(graph.reach[number].values()) if whole else set()
    return found
