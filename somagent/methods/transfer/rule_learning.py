"""A rule set from aligned graph pairs, wherever the graphs come from."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from somagent.corpus.graphs import Graph, Node, Pattern, Rule, RuleSet
from somagent.corpus.links import Link
from somagent.methods.transfer.graph_alignment import lemma
from somagent.methods.transfer.rule_application import top_style_of, trigger
from somagent.methods.transfer.rule_extraction import Alignment, Unit, cut, larger_units, rule_of

_SHAPES = 8  # of lexical rules, that a dictionary entry is cast in


@dataclass
class Learner:
    partial: bool = False  # also take the usable units of incomplete alignments
    counts: Counter[Rule] = field(default_factory=Counter)
    contributed: list[str] = field(default_factory=list)  # ids
    rejected: list[str] = field(default_factory=list)
    _exact: Counter[Rule] = field(default_factory=Counter)
    _exceptions: set[object] = field(default_factory=set)  # where carrying over has been wrong
    _top_styles: Counter[str] = field(default_factory=Counter)

    def learn(self, id: str, source: Graph, target: Graph, links: Sequence[Link]) -> None:
        alignment = cut(source, target, links)
        found = list(_units(alignment)) if alignment.is_complete or self.partial else []
        if not found and self.partial:  # merging has swallowed the graph, so each link stands alone
            found = [
                own for link in links for own in _units(cut(source, target, [link], attach=False))
            ]
        (self.contributed if found else self.rejected).append(id)
        for own, unit in found:
            general, exact = rule_of(own, unit), rule_of(own, unit, exact=True)
            self.counts[general] += 1
            self._exact[exact] += exact != general
            if own.shifts_properties(unit):
                self._exceptions.add(trigger(exact))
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
        outputs = Counter(trigger(rule)[0] for rule in self.counts)
        exact = {
            r: n
            for r, n in self._exact.items()
            if trigger(r) in self._exceptions or outputs[trigger(r)[0]] > 1
        }
        kept = {rule: n for rule, n in (exact | self.counts).items() if n >= least_count}
        kept = dict.fromkeys(self._from_dictionary(dictionary), 1) | kept
        return RuleSet.ordered(kept, next(iter(self._top_styles.most_common()), ("qeq",))[0])


def _units(alignment: Alignment) -> Iterator[tuple[Alignment, Unit]]:
    units = *filter(alignment.is_usable, alignment.units), *larger_units(alignment)
    return ((alignment, unit) for unit in units)


def _renamed(pattern: Pattern, word: str) -> Pattern:
    node: Node = pattern.nodes[0]
    ending = node.predicate[1:].partition("_")[2]
    return pattern._replace(nodes=(node._replace(predicate=f"_{'+'.join(word.split())}_{ending}"),))
