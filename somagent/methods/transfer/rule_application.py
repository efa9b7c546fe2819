"""Translating a graph: the ways to cover each of its nodes with exactly one rule, best first."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, count
from typing import NamedTuple

from somagent.corpus.graphs import INTRINSIC, LABEL, Graph, Node, Rule, RuleSet
from somagent.methods.transfer.rule_extraction import CARRIED

_MOST_STEPS = 20_000  # The search gives up after this many, as covers are exponentially many.
# A cover costs the negative log probabilities of its rules, with these adjustments.
_RULE_COST = 1.5  # Each rule costs this too, so that fewer and larger rules come first.
_CONDITION_BONUS = 2.0  # A rule with conditions beats the same rule without.
_SMOOTHING = 2.0  # This makes a rule that was seldom seen less probable.
_COST_DIGITS = 9  # Costs are rounded, so that the order of addition does not break ties.

_Name = tuple[str, str]  # a node's predicate and constant
_Bindings = dict[str, str]  # what each of a rule's variables stands for in a graph


class Trigger(NamedTuple):
    """What a rule reacts to. Rules with the same trigger compete for the same place."""

    predicates: tuple[_Name, ...]
    conditions: tuple[tuple[str, str], ...]  # the values that properties must have
    context: tuple[Node, ...]


def trigger(rule: Rule) -> Trigger:
    conditions = tuple(
        (key, value) for _, key, value in rule.input.properties if not value.startswith(CARRIED)
    )
    return Trigger(tuple(sorted(node.name for node in rule.input.nodes)), conditions, rule.context)


class Match(NamedTuple):
    """A place in a graph where a rule applies."""

    rule: Rule
    nodes: frozenset[int]  # those that it translates, without its context
    bindings: _Bindings
    cost: float


class _Listed(NamedTuple):
    rule: Rule
    cost: float
    names: frozenset[_Name]  # A graph must have nodes of all these for the rule to apply.


class _Hypothesis(NamedTuple):
    """A partial cover. The first three fields order the search."""

    estimate: float  # its cost so far, plus the least that the remaining nodes can cost
    remaining: int
    serial: int
    covered: frozenset[int]
    matches: tuple[Match, ...]


class Translator:
    """Applies a rule set to source graphs."""

    def __init__(self, rules: RuleSet) -> None:
        self._top_style = rules.top_style
        totals: Counter[Trigger] = Counter()
        for rule, seen in rules.counts.items():
            totals[trigger(rule)] += seen
        # The rules are listed by the name of their first node.
        self._rules: defaultdict[_Name, list[_Listed]] = defaultdict(list)
        for rule, seen in rules.counts.items():
            place = trigger(rule)
            bonus = _CONDITION_BONUS if place.context or place.conditions else 0
            cost = _RULE_COST - bonus - math.log(seen / (totals[place] + _SMOOTHING))
            listed = _Listed(rule, cost, frozenset(place.predicates))
            self._rules[rule.input.nodes[0].name].append(listed)

    def matches(self, graph: Graph) -> list[Match]:
        """Return every place where a rule applies."""
        found, names = [], dict.fromkeys(node.name for node in graph.nodes)
        present = frozenset(names)
        listed = chain.from_iterable(self._rules.get(name, ()) for name in names)
        for rule, cost, _ in (entry for entry in listed if entry.names <= present):
            for nodes, bindings in _bind(rule.input.nodes + rule.context, graph, (), {}):
                if _bind_conditions(rule, graph, bindings):
                    translated = frozenset(nodes[: len(rule.input.nodes)])
                    found.append(Match(rule, translated, bindings, cost))
        return found

    def uncovered(self, graph: Graph) -> list[Node]:
        """Return the nodes that no rule applies to."""
        covered = frozenset[int]().union(*(match.nodes for match in self.matches(graph)))
        return [node for number, node in enumerate(graph.nodes) if number not in covered]

    def translate(self, graph: Graph) -> Iterator[Graph]:
        """Yield target graphs, best first. Two covers may give the same one."""
        for cover in _covers(self.matches(graph), len(graph.nodes)):
            yield _TargetBuilder(graph).build(cover, self._top_style)


def _covers(matches: list[Match], size: int) -> Iterator[tuple[Match, ...]]:
    """Yield the sets of matches that cover each node once, cheapest first, by A* search."""
    matches_of = [[match for match in matches if node in match.nodes] for node in range(size)]
    if not size or not all(matches_of):
        return
    least_cost = [min(match.cost / len(match.nodes) for match in found) for found in matches_of]
    hardest_first = sorted(range(size), key=lambda node: len(matches_of[node]))
    serials = count()
    heap = [_Hypothesis(sum(least_cost), size, next(serials), frozenset(), ())]
    for _ in range(_MOST_STEPS):
        if not heap:
            return
        best = heapq.heappop(heap)
        if not best.remaining:
            yield best.matches
            continue
        next_node = next(node for node in hardest_first if node not in best.covered)
        for match in matches_of[next_node]:
            if best.covered.isdisjoint(match.nodes):
                estimated = sum(least_cost[node] for node in match.nodes)
                extended = _Hypothesis(
                    round(best.estimate + match.cost - estimated, _COST_DIGITS),
                    best.remaining - len(match.nodes),
                    next(serials),
                    best.covered | match.nodes,
                    (*best.matches, match),
                )
                heapq.heappush(heap, extended)


def _bind(
    patterns: Sequence[Node], graph: Graph, taken: tuple[int, ...], bindings: _Bindings
) -> Iterator[tuple[tuple[int, ...], _Bindings]]:
    """Yield each way to match a rule's nodes to distinct ones of the graph, with its bindings.

    `taken` and `bindings` hold what the rule's earlier nodes have matched.
    """
    if not patterns:
        yield taken, bindings
        return
    pattern = patterns[0]
    is_context = pattern.get(LABEL) is None
    predicates = pattern.predicate.split("|") if is_context else [pattern.predicate]
    for number, node in enumerate(graph.nodes):
        if node.predicate not in predicates or number in taken:
            continue
        if not is_context and node.name != pattern.name:
            continue
        extended, arguments = dict(bindings), dict(node.arguments)
        fits = all(
            role in arguments and extended.setdefault(variable, arguments[role]) == arguments[role]
            for role, variable in pattern.arguments
        )
        if fits and (is_context or not _loses_argument(pattern, graph, number)):
            yield from _bind(patterns[1:], graph, (*taken, number), extended)


def _loses_argument(pattern: Node, graph: Graph, node: int) -> bool:
    """Tell whether the node is tied to another by a role that the rule does not know."""
    unknown = dict(graph.nodes[node].arguments).keys() - dict(pattern.arguments).keys()
    if not unknown:
        return False
    relations = (roles for (first, _), roles in graph.relations.items() if first == node)
    return any(role.rstrip("/") in unknown for roles in relations for role, _ in roles)


def _bind_conditions(rule: Rule, graph: Graph, bindings: _Bindings) -> bool:
    """Tell whether the graph has the scopes and properties that the rule asks for.

    The labels under its holes, and the values that carry over, are added to `bindings`.
    """
    for hole, label in rule.input.scopes:
        found = graph.scopes.get(bindings.get(hole, ""))
        if found is None or bindings.setdefault(label, found) != found:
            return False
    for variable, key, wanted in rule.input.properties:
        value = graph.properties.get(bindings.get(variable, ""), {}).get(key)
        if wanted.startswith(CARRIED):
            if value:
                bindings[wanted] = value
        elif value != wanted:
            return False
    return True


class _TargetBuilder:
    """Assembles one target graph from the outputs of the rules that cover its source."""

    def __init__(self, source: Graph) -> None:
        self._source = source
        self._nodes: list[Node] = []
        self._scopes: dict[str, str] = {}
        self._properties: defaultdict[str, dict[str, str]] = defaultdict(dict)
        # Target variables are named by their source variable, or else by the match and its rule's.
        self._names: dict[object, str] = {}

    def build(self, cover: Sequence[Match], top_style: str) -> Graph:
        for match in sorted(cover, key=lambda match: min(match.nodes)):
            self._add_output(match)
        # The scopes that no rule has replaced carry over.
        replaced = {match.bindings[hole] for match in cover for hole, _ in match.rule.input.scopes}
        for hole, label in self._source.scopes.items():
            if hole in self._names and label in self._names and hole not in replaced:
                self._scopes.setdefault(self._names[hole], self._names[label])
        index, main_label = self._main_predicate()
        scopes = self._scopes
        if top_style == "qeq" and main_label:
            scopes = {"h0": main_label, **scopes}
        top = main_label if top_style == "equal" else "h0"
        return Graph(tuple(self._nodes), scopes, dict(self._properties), top, index)

    def _add_output(self, match: Match) -> None:
        output = match.rule.output
        for node in output.nodes:
            # A rule that was written by hand may give a node no label.
            roles = {LABEL: f"h#{len(self._nodes)}", **dict(node.arguments)}
            named = [(role, self._name(match, variable, role)) for role, variable in roles.items()]
            self._nodes.append(node._replace(arguments=tuple(sorted(named))))
        for hole, label in output.scopes:
            hole, label = self._name(match, hole), self._name(match, label)
            self._scopes[hole] = label
        for variable, key, value in output.properties:
            given = match.bindings.get(value) if value.startswith(CARRIED) else value
            if given:
                self._properties[self._name(match, variable)][key] = given

    def _name(self, match: Match, variable: str, role: str = LABEL) -> str:
        """Return the target's name for a variable of a rule."""
        sort = match.bindings.get(variable, variable)[0]
        if sort == "_":  # The rule does not say, so the role has to.
            sort = "i" if role.startswith("ARG") else "h"
        identity = match.bindings.get(variable, (match.nodes, variable))
        return self._names.setdefault(identity, f"{sort}{len(self._names) + 1}")

    def _main_predicate(self) -> tuple[str | None, str | None]:
        """Return the target's index and main label: the source's, or else its first predicate's."""
        source = self._source
        candidates = [node for node in self._nodes if not node.is_quantifier] or self._nodes
        index = self._names.get(source.index)
        if index is None:
            index = next((node.get(INTRINSIC) for node in candidates), None)
        label = self._names.get(source.scopes.get(source.top or "", source.top))
        if label is None:
            main_nodes = (node for node in candidates if node.get(INTRINSIC) == index)
            label = next((node.get(LABEL) for node in main_nodes), None)
        return index, label


def top_style_of(graph: Graph) -> str:
    """Say how a graph ties its top handle to its main label: by a qeq, as equal, or not at all."""
    if graph.top in graph.scopes:
        return "qeq"
    return "equal" if graph.top in {node.get(LABEL) for node in graph.nodes} else "loose"
