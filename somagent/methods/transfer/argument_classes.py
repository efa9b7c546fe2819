"""Classes of arguments with which the Semantic agent reads a word in one sense."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np

from somagent.corpus.graphs import INTRINSIC, Node, Rule
from somagent.corpus.text import Labels, fold
from somagent.methods.transfer.dependency_graphs import Predications
from somagent.methods.transfer.graph_alignment import lemma

_ROLES = ("ARG1", "ARG2")  # the arguments that can decide a verb's sense
_LEAST_SHARE = 0.8  # of an argument's occurrences, that must have one sense


class ArgumentClasses:
    """Counts the senses of each predicate with each of its arguments."""

    def __init__(self) -> None:
        self._senses: defaultdict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)

    def add(self, words: Predications, senses: Labels) -> None:
        """Count a shard's source predicates that have a sense."""
        for token in np.flatnonzero(senses.filled).tolist():
            for role, argument in words.arguments.get(token, {}).items():
                if role in _ROLES:
                    key = words.name[token], role, words.name[argument]
                    self._senses[key][fold(senses[token])] += 1

    def rules(self, learned: Mapping[Rule, int]) -> dict[Rule, int]:
        """Give each lexical rule for a sense once more, with that sense's class as its context."""
        classes: defaultdict[tuple[str, str, str], list[str]] = defaultdict(list)
        for (predicate, role, argument), senses in sorted(self._senses.items()):
            [(sense, seen)] = senses.most_common(1)
            if seen > 1 and seen >= _LEAST_SHARE * senses.total():
                classes[predicate, role, sense].append(argument)
        with_context = {}
        for rule, seen in learned.items():
            if len(rule.input.nodes) == len(rule.output.nodes) == 1:
                (node,), sense = rule.input.nodes, lemma(rule.output.nodes[0])
                for role in _ROLES:
                    members = classes.get((node.predicate, role, sense), ())
                    if len(members) > 1 and (variable := node.get(role)):
                        context = Node("|".join(members), None, ((INTRINSIC, variable),))
                        with_context[rule._replace(context=(context,))] = seen
        return with_context
