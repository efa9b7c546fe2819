"""Writing a unit of two aligned graphs as a transfer rule."""

from collections.abc import Callable

from somagent.corpus.graphs import INTRINSIC, Graph, Node, Pattern, Rule
from somagent.methods.transfer.graph_units import Alignment, Unit, described_variables

CARRIED = "#"  # A property's value that begins with this is copied from the input to the output.
_Scope = tuple[str, str]  # a hole and the label under it
_Property = tuple[str, str, str]  # a variable, a property and its value


class _VariableNames:
    """Numbers a rule's variables in the order in which they are met.

    A target variable takes the name of its counterpart, if the rule's input has that.
    """

    def __init__(self, counterparts: dict[str, str]) -> None:
        self._counterparts = counterparts
        self.in_source: dict[str, str] = {}
        self._only_in_target: dict[str, str] = {}

    def source(self, variable: str) -> str:
        return self.in_source.setdefault(variable, self._next_name(variable))

    def target(self, variable: str) -> str:
        if shared := self.in_source.get(self._counterparts.get(variable, "")):
            return shared
        return self._only_in_target.setdefault(variable, self._next_name(variable))

    def _next_name(self, variable: str) -> str:
        sort = variable[0] if variable[0] in "hex" else "i"
        return f"{sort}{len(self.in_source) + len(self._only_in_target) + 1}"


def rule_of(alignment: Alignment, unit: Unit, *, exact: bool = False) -> Rule:
    """Write a unit as a rule in a canonical form, so that the same rule from two pairs is equal.

    The properties that both sides have carry over. An `exact` rule holds only for the tense, mood
    and so on of this pair's events, and gives those of its target.
    """
    names = _VariableNames(alignment.counterparts)
    inputs, input_scopes = _renamed(alignment.source, unit.source, names.source)
    outputs, output_scopes = _renamed(alignment.target, unit.target, names.target)
    # A scope that both sides have, over a label outside the rule, carries over by itself.
    used = {variable for node in inputs + outputs for _, variable in node.arguments}
    implied = {(hole, label) for hole, label in input_scopes & output_scopes if label not in used}
    conditions = _exact_conditions(alignment.source, unit, names) if exact else set()
    carried, assigned = _output_properties(alignment, unit, names, exact=exact)
    return Rule(
        Pattern(inputs, tuple(sorted(input_scopes - implied)), tuple(sorted(conditions | carried))),
        Pattern(outputs, tuple(sorted(output_scopes - implied)), tuple(sorted(assigned))),
    )


def _renamed(
    graph: Graph, members: frozenset[int], name: Callable[[str], str]
) -> tuple[tuple[Node, ...], set[_Scope]]:
    """Return one side's nodes in the order of their names, and their scopes, in a rule's names."""
    nodes = sorted((graph.nodes[number] for number in sorted(members)), key=lambda node: node.name)
    renamed = tuple(
        node._replace(arguments=tuple((role, name(variable)) for role, variable in node.arguments))
        for node in nodes
    )
    holes = {variable for node in nodes for _, variable in node.arguments} & graph.scopes.keys()
    return renamed, {(name(hole), name(graph.scopes[hole])) for hole in sorted(holes, key=name)}


def _exact_conditions(source: Graph, unit: Unit, names: _VariableNames) -> set[_Property]:
    """Require the properties of the unit's events, and of pronouns, which are nothing else."""
    conditions = set()
    for number in sorted(unit.source):
        node = source.nodes[number]
        variable = node.get(INTRINSIC) or ""
        if variable.startswith("e") or node.predicate == "pron":
            for key, value in source.properties.get(variable, {}).items():
                conditions.add((names.source(variable), key, value))
    return conditions


def _output_properties(
    alignment: Alignment, unit: Unit, names: _VariableNames, *, exact: bool
) -> tuple[set[_Property], set[_Property]]:
    """Return the properties that the rule reads from its input, and those that it sets.

    Unless the rule is `exact`, an event's property carries over if the source has it at all, and
    another variable's if the source has the same value.
    """
    carried, assigned = set(), set()
    for variable in described_variables(alignment.target, unit.target):
        counterpart = alignment.counterparts.get(variable, "")
        may_carry = not exact and counterpart in names.in_source
        in_source = alignment.source.properties.get(counterpart, {}) if may_carry else {}
        for key, value in alignment.target.properties.get(variable, {}).items():
            if key in in_source and (variable.startswith("e") or in_source[key] == value):
                value = f"{CARRIED}{names.source(counterpart)}{key.lower()}"
                carried.add((names.source(counterpart), key, value))
            assigned.add((names.target(variable), key, value))
    return carried, assigned
