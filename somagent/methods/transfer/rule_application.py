"""Translating a graph: the ways to cover each of its nodes with exactly one rule, best first."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from somagent.corpus.graphs import INTRINSIC, LABEL, Graph, Node, Rule, RuleSet

_MOST_STEPS = 20_000
# A cover costs its rules' negative log probabilities, and more for each rule, so that fewer and
# more specific rules come first. A rule with conditions beats the same rule without.
_RULE_COST, _CONDITION_BONUS, _SMOOTHING = 1.5, 2.0, 2.0
_Bindings = dict[str, str]


class Match(NamedTuple):
    rule: Rule
    nodes: frozenset[int]
    bindings: _Bindings
    cost: float


class Translator:
    def __init__(self, rules: RuleSet) -> None:
        self._top_style = rules.top_style
        self._rules: defaultdict[tuple[str, str], list[tuple[Rule, float]]] = defaultdict(list)
        totals: Counter[object] = Counter()
        for rule, seen in rules.counts.items():
            totals[trigger(rule)] += seen
        for rule, seen in rules.counts.items():
            special = bool(rule.context or _conditions(rule))
            probability = seen / (totals[trigger(rule)] + _SMOOTHING)
            cost = _RULE_COST - _CONDITION_BONUS * special - math.log(probability)
            self._rules[rule.input.nodes[0].name].append((rule, cost))

    def matches(self, graph: Graph) -> list[Match]:
        found = []
        for name in dict.fromkeys(node.name for node in graph.nodes):
            for rule, cost in self._rules.get(name, ()):
                for nodes, bindings in _bind(rule.input.nodes + rule.context, graph, (), {}):
                    if _meets_conditions(rule, graph, bindings):
                        found.append(
                            Match(rule, frozenset(nodes[: len(rule.input.nodes)]), bindings, cost)
                        )
        return found

    def uncovered(self, graph: Graph) -> list[Node]:
        covered = frozenset[int]().union(*(match.nodes for match in self.matches(graph)))
        return [node for number, node in enumerate(graph.nodes) if number not in covered]

    def translate(self, graph: Graph) -> Iterator[Graph]:
        """A* over partial covers. The same result may come more than once."""
        matches, size = self.matches(graph), len(graph.nodes)
        covering = [[match for match in matches if node in match.nodes] for node in range(size)]
        if not all(covering) or not size:
            return
        least = [min(match.cost / len(match.nodes) for match in own) for own in covering]
        order, tie = sorted(range(size), key=lambda node: len(covering[node])), count()
        heap = [(sum(least), size, next(tie), frozenset[int](), tuple[Match, ...]())]
        for _ in range(_MOST_STEPS):
            if not heap:
                return
            estimate, left, _, done, chosen = heapq.heappop(heap)
            if not left:
                yield build(graph, chosen, self._top_style)
                continue
            for match in covering[next(node for node in order if node not in done)]:
                if done.isdisjoint(match.nodes):
                    cost = round(
                        estimate + match.cost - sum(least[node] for node in match.nodes), 9
                    )
                    heapq.heappush(
                        heap,
                        (
                            cost,
                            left - len(match.nodes),
                            next(tie),
                            done | match.nodes,
                            (*chosen, match),
                        ),
                    )


def _conditions(rule: Rule) -> tuple[tuple[str, str], ...]:
    return tuple(
        (key, value) for _, key, value in rule.input.properties if not value.startswith("#")
    )


def trigger(rule: Rule) -> tuple[object, ...]:
    """Rules with the same trigger compete for the same place."""
    return tuple(sorted(node.name for node in rule.input.nodes)), _conditions(rule), rule.context


def _bind(
    wanted: Sequence[Node], graph: Graph, taken: tuple[int, ...], bindings: _Bindings
) -> Iterator[tuple[tuple[int, ...], _Bindings]]:
    if not wanted:
        yield taken, bindings
        return
    pattern, is_context = wanted[0], wanted[0].get(LABEL) is None
    for number, node in enumerate(graph.nodes):
        named = (
            node.predicate in pattern.predicate.split("|")
            if is_context
            else node.name == pattern.name
        )
        if not named or number in taken:
            continue
        bound, own = dict(bindings), dict(node.arguments)
        fits = all(
            role in own and bound.setdefault(v, own[role]) == own[role]
            for role, v in pattern.arguments
        )
        # An argument that the rule does not know would be lost, unless it is unexpressed anyway.
        unknown = own.keys() - dict(pattern.arguments).keys()
        if fits and (is_context or not any(_is_shared(graph, number, role) for role in unknown)):
            yield from _bind(wanted[1:], graph, (*taken, number), bound)


def _is_shared(graph: Graph, node: int, role: str) -> bool:
    relations = (roles for (first, _), roles in graph.relations.items() if first == node)
    return any(own.rstrip("/") == role for roles in relations for own, _ in roles)


def _meets_conditions(rule: Rule, graph: Graph, bindings: _Bindings) -> bool:
    """Also binds the labels under holes, and the values that carry over."""
    for hole, label in rule.input.scopes:
        found = graph.scopes.get(bindings.get(hole, ""))
        if found is None or bindings.setdefault(label, found) != found:
            return False
    for variable, key, wanted in rule.input.properties:
        value = graph.properties.get(bindings.get(variable, ""), {}).get(key)
        if not wanted.startswith("#") and value != wanted:
            return False
        if value and wanted.startswith("#"):
            bindings[wanted] = value
    return True


def build(source: Graph, matches: Sequence[Match], top_style: str) -> Graph:
    nodes, scopes, properties = (
        list[Node](),
        dict[str, str](),
        defaultdict[str, dict[str, str]](dict),
    )
    names: dict[object, str] = {}
    replaced: set[str] = set()
    for number, (rule, _, bindings, _) in enumerate(
        sorted(matches, key=lambda match: min(match.nodes))
    ):

        def name(
            variable: str, role: str = LABEL, number: int = number, bindings: _Bindings = bindings
        ) -> str:
            sort = bindings.get(variable, variable)[0]
            sort = sort if sort != "_" else "i" if role.startswith("ARG") else "h"
            return names.setdefault(
                bindings.get(variable, (number, variable)), f"{sort}{len(names) + 1}"
            )

        for node in rule.output.nodes:
            arguments = {LABEL: f"h#{len(nodes)}", **dict(node.arguments)}
            nodes.append(
                node._replace(
                    arguments=tuple(sorted((r, name(v, r)) for r, v in arguments.items()))
                )
            )
        scopes |= {name(hole): name(label) for hole, label in rule.output.scopes}
        replaced |= {bindings[hole] for hole, _ in rule.input.scopes}
        for variable, key, value in rule.output.properties:
            if given := bindings.get(value) if value.startswith("#") else value:
                properties[name(variable)][key] = given
    for hole, label in source.scopes.items():
        if hole in names and label in names and hole not in replaced:
            scopes.setdefault(names[hole], names[label])

    heads = [node for node in nodes if not node.is_quantifier] or nodes
    index = names.get(source.index) or next((node.get(INTRINSIC) for node in heads), None)
    main = names.get(source.scopes.get(source.top or "", source.top))
    main = main or next((node.get(LABEL) for node in heads if node.get(INTRINSIC) == index), None)
    if top_style == "qeq" and main:
        scopes = {"h0": main, **scopes}
    return Graph(
        tuple(nodes), scopes, dict(properties), main if top_style == "equal" else "h0", index
    )


def top_style_of(graph: Graph) -> str:
    labels = {node.get(LABEL) for node in graph.nodes}
    return "qeq" if graph.top in graph.scopes else "equal" if graph.top in labels else "loose"
