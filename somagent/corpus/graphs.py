"""Predicate-argument graphs, in the shape of Minimal Recursion Semantics, and transfer rules."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

LABEL, INTRINSIC = "LBL", "ARG0"
Pairs = tuple[tuple[str, str], ...]


class Node(NamedTuple):
    """An elementary predication. A variable's first letter is its sort: h, e, x, i or u."""

    predicate: str
    constant: str | None  # CARG: a name or a number
    arguments: Pairs  # (role, variable), sorted; the label is the role LBL

    @property
    def name(self) -> tuple[str, str]:
        return self.predicate, self.constant or ""

    @property
    def is_quantifier(self) -> bool:
        return self.get("RSTR") is not None

    @property
    def category(self) -> str:
        """The part of speech in a predicate such as `_dog_n_1`."""
        if self.is_quantifier:
            return "q"
        parts = self.predicate.split("_")
        return parts[2] if self.predicate.startswith("_") and len(parts) > 2 else ""

    def get(self, role: str) -> str | None:
        """The variable that fills a role, if the node has that role."""
        return next((variable for name, variable in self.arguments if name == role), None)


@dataclass(frozen=True)
class Graph:
    """The meaning of a sentence: predications that are tied by the variables they share."""

    nodes: tuple[Node, ...]
    scopes: Mapping[str, str] = field(default_factory=dict)  # qeq constraints: hole → label
    properties: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    top: str | None = None
    index: str | None = None

    @cached_property
    def reach(self) -> list[dict[str, str]]:
        """Each node's variables by role. The label under the hole of ROLE is there as `ROLE/`."""
        return [
            dict(node.arguments)
            | {
                f"{role}/": self.scopes[hole]
                for role, hole in node.arguments
                if hole in self.scopes
            }
            for node in self.nodes
        ]

    @cached_property
    def relations(self) -> dict[tuple[int, int], set[tuple[str, str]]]:
        """For two nodes that share variables, the roles in which they do."""
        users: dict[str, list[tuple[int, str]]] = {}
        for number, variables in enumerate(self.reach):
            for role, variable in variables.items():
                users.setdefault(variable, []).append((number, role))
        relations: dict[tuple[int, int], set[tuple[str, str]]] = {}
        for sharing in users.values():
            for first, role in sharing:
                for second, other_role in sharing:
                    if first != second:
                        relations.setdefault((first, second), set()).add((role, other_role))
        return relations


class Pattern(NamedTuple):
    """One side of a rule. A property's value is a constant, or `#name` to carry it over."""

    nodes: tuple[Node, ...] = ()
    scopes: Pairs = ()
    properties: tuple[tuple[str, str, str], ...] = ()  # (variable, property, value)


class Rule(NamedTuple):
    """The input is replaced by the output; variables with the same name are the same."""

    input: Pattern
    output: Pattern
    context: tuple[Node, ...] = ()  # must be there, but stays; `a|b` is either predicate


@dataclass(frozen=True)
class RuleSet:
    """Rules with how often each was seen, in the order in which they are written."""

    counts: Mapping[Rule, int]
    # How the target ties its top handle to the main label: qeq, equal or loose.
    top_style: str = "qeq"
    # What a rule's docstring tells its reader besides the count. Reading a file ignores that.
    notes: Mapping[Rule, str] = field(default_factory=dict, compare=False)

    @classmethod
    def ordered(cls, counts: Mapping[Rule, int], top_style: str) -> RuleSet:
        """Put larger inputs first, and then more frequent ones."""

        def rank(rule: Rule) -> tuple[int, int]:
            return -len(rule.input.nodes) - len(rule.context), -counts[rule]

        return cls({rule: counts[rule] for rule in sorted(counts, key=rank)}, top_style)

    def __len__(self) -> int:
        return len(self.counts)
