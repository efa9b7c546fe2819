"""Joshua's grammars, which have one rule a line: `[LABEL] ||| source ||| target ||| features`.

A gap is written `[LABEL,1]` or `[LABEL,2]` on both sides, and a feature `name=value`.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

_GOAL = "GOAL"


class Rule(NamedTuple):
    """A synchronous rule. Its sides hold gaps, and words that are escaped as for Moses."""

    label: str
    source: tuple[str, ...]
    target: tuple[str, ...]


def gap(label: str, number: int) -> str:
    """Spell a rule's first or second gap, counted from 1 along the source side."""
    return f"[{label},{number}]"


def line(rule: Rule, features: Mapping[str, float]) -> str:
    """Write a rule with its features."""
    values = " ".join(f"{name}={value:.4g}" for name, value in features.items())
    source, target = " ".join(rule.source), " ".join(rule.target)
    return f"[{rule.label}] ||| {source} ||| {target} ||| {values}\n"


def glue_lines(labels: Iterable[str]) -> Iterator[str]:
    """Write the rules that join items with any of these labels, left to right, into a sentence."""

    def glue(*symbols: str, cost: int) -> str:
        return line(Rule(_GOAL, symbols, symbols), {"glue": cost})

    yield glue("<s>", cost=0)
    for label in sorted(labels):
        yield glue(gap(_GOAL, 1), gap(label, 2), cost=1)
    yield glue(gap(_GOAL, 1), "</s>", cost=0)
