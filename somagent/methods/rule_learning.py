"""A rule set from aligned graph pairs, wherever the graphs come from."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from somagent.corpus.graphs import Graph, Node, Pattern, Rule, RuleSet
from somagent.corpus.links import Link
from somagent.methods.graph_alignment import lemma
from somagent.methods.rule_application import top_style_of
from somagent.methods.rule_extraction import Alignment, cut, larger_units, rule_of

_SHAPES = 8  # of lexical rules, that a dictionary entry is cast in


@dataclass
class Learner:
    partial: bool = False  # also take the usable units of incomplete alignments
    counts: Counter[Rule] = field(default_factory=Counter)
    contributed: list[str] = field(default_factory=list)  # ids
    rejected: list[str] = field(default_factory=list)
    _top_styles: Counter[str] = field(default_factory=Counter)

    def learn(self, id: str, source: Graph, target: Graph, links: Sequence[Link]) -> None:
        alignment = cut(source, target, links)
        rules = list(_rules(alignment)) if alignment.is_complete or self.partial else []
        if not rules and self.partial:  # merging has swallowed the graph, so each link stands alone
            rules = [
                rule for link in links for rule in _rules(cut(source, target, [link], attach=False))
            ]
        (self.contributed if rules else self.rejected).append(id)
        self.counts.update(rules)
        self._top_styles[top_style_of(target)] += 1

    def _from_dictionary(self, entries: Iterable[tuple[str, str]]) -> Iterator[Rule]:
        """Lexical rules for lemmas that have none, in the shapes of the commonest learned ones."""
        shapes: Counter[Rule] = Counter()
        known = set()
        for rule in self.counts:
            if len(rule.input.nodes) == len(rule.output.nodes) == 1 and not rule.context:
                known.add((lemma(rule.input.nodes[0]), lemma(rule.output.nodes[0])))
                if all(side.nodes[0].category not in ("", "q") for side in rule[:2]):
                    shapes[Rule(_renamed(rule.input, ""), _renamed(rule.output, ""))] += 1
        for source, target in entries:
            for shape, _ in () if (source, target) in known else shapes.most_common(_SHAPES):
                yield Rule(_renamed(shape.input, source), _renamed(shape.output, target))

    def rules(self, least_count: int, dictionary: Iterable[tuple[str, str]]) -> RuleSet:
        kept = {rule: seen for rule, seen in self.counts.items() if seen >= least_count}
        kept = dict.fromkeys(self._from_dictionary(dictionary), 1) | kept
        return RuleSet.ordered(kept, next(iter(self._top_styles.most_common()), ("qeq",))[0])


def _rules(alignment: Alignment) -> Iterator[Rule]:
    for unit in filter(alignment.is_usable, alignment.units):
        yield rule_of(alignment, unit)
    for unit in larger_units(alignment):
        yield rule_of(alignment, unit)


def _renamed(pattern: Pattern, word: str) -> Pattern:
    node: Node = pattern.nodes[0]
    ending = node.predicate[1:].partition("_")[2]
    return pattern._replace(nodes=(node._replace(predicate=f"_{'+'.join(word.split())}_{ending}"),))
