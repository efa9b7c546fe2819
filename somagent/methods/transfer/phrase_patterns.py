"""Writing small phrases of dependency graphs as the two sides of a transfer rule."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from somagent.corpus.graphs import INTRINSIC, LABEL, Node, Pattern, Rule
from somagent.methods.transfer.dependency_graphs import ATTRIBUTE, PROPERTIES, sort_of
from somagent.methods.transfer.rule_extraction import CARRIED

# A rule's head has the label h1 and the variable 2. Its open roles have these variables.
ROLE_VARIABLES = {"ARG1": "i3", "ARG2": "i4", "ARG3": "i5"}
MODIFIED = "i6"  # the word that a rule's head modifies
SLOT_NUMBER = 7  # that of the argument which both sides of a contrastive rule have
SOURCE, TARGET = 10, 30  # The further variables of each side are numbered from these.
_RULES_KEPT = 1 << 16


class Phrase:
    """One side of a rule: a head with its open roles, to which words and relations are added."""

    def __init__(self, side: int, predicate: str, variable: str, roles: Mapping[str, str]) -> None:
        self._predicate, self._variable, self._roles = predicate, variable, dict(roles)
        self._others: list[Node] = []
        self._last_number = side
        self.sorts = {variable: sort_of(predicate)}  # by variable, that of its word on this side

    def add(self, tie: str, predicate: str | None, variable: str | None = None) -> None:
        """Add a dependent by a role, by a relation or as an ATTRIBUTE.

        Without a `predicate` it stays open, and without a `variable` it is this side's alone.
        """
        variable = variable or self._new(sort_of(predicate or ""))
        if tie in ROLE_VARIABLES:
            self._roles[tie] = variable
        elif tie != ATTRIBUTE:
            self._add_node(tie, self._new("e"), {"ARG1": self._variable, "ARG2": variable})
        if predicate:
            self.sorts[variable] = sort_of(predicate)
            self._add_node(
                predicate, variable, {"ARG1": self._variable} if tie == ATTRIBUTE else {}
            )

    def modify(self, variable: str, relation: str | None) -> None:
        """Let the head modify a word outside the rule, by a relation or as its attribute."""
        if relation:
            self._add_node(relation, self._new("e"), {"ARG1": variable, "ARG2": self._variable})
        else:
            self._roles["ARG1"] = variable

    @property
    def nodes(self) -> tuple[Node, ...]:
        return _node(self._predicate, "h1", self._variable, self._roles), *self._others

    def _new(self, sort: str) -> str:
        self._last_number += 1
        return f"{sort}{self._last_number}"

    def _add_node(self, predicate: str, variable: str, roles: Mapping[str, str]) -> None:
        self._others.append(_node(predicate, self._new("h"), variable, roles))


def _node(predicate: str, label: str, variable: str, roles: Mapping[str, str]) -> Node:
    return Node(
        predicate, None, tuple(sorted({LABEL: label, INTRINSIC: variable, **roles}.items()))
    )


def open_roles(roles: Iterable[str]) -> dict[str, str]:
    return {role: ROLE_VARIABLES[role] for role in roles}


def phrases(
    source: str, target: str, roles: Iterable[str], target_roles: Mapping[str, str] | None = None
) -> tuple[Phrase, Phrase]:
    """Begin both sides of a rule with their heads. By default the roles stay as they are."""
    variable, source_roles = f"{sort_of(source)}2", open_roles(roles)
    return (
        Phrase(SOURCE, source, variable, source_roles),
        Phrase(TARGET, target, variable, source_roles if target_roles is None else target_roles),
    )


def rule_between(source: Phrase, target: Phrase) -> Rule:
    """Make the rule. Properties carry over between words of the same sort."""
    carried = tuple(
        sorted(
            (variable, name, f"{CARRIED}{variable}{name.lower()}")
            for variable, sort in source.sorts.items()
            if target.sorts.get(variable) == sort
            for name in PROPERTIES[sort].values()
        )
    )
    return Rule(Pattern(source.nodes, (), carried), Pattern(target.nodes, (), carried))


@lru_cache(maxsize=_RULES_KEPT)
def word_rule(source: str, target: str, roles: tuple[str, ...]) -> Rule:
    """Translate one word by another, with the same roles."""
    return rule_between(*phrases(source, target, roles))


@lru_cache(maxsize=_RULES_KEPT)
def relation_rule(source: str, target: str) -> Rule:
    """Translate one relation by another."""
    roles = open_roles(("ARG1", "ARG2"))
    return Rule(
        Pattern((_node(source, "h1", "e2", roles),)), Pattern((_node(target, "h1", "e2", roles),))
    )


def omission_rule(predicate: str) -> Rule:
    """Leave a word out. Its variable remains, as an argument that is not expressed."""
    return Rule(Pattern((_node(predicate, "h1", f"{sort_of(predicate)}2", {}),)), Pattern())
