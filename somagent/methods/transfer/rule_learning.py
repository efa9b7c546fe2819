"""Gathering a rule set from aligned graph pairs, wherever the graphs come from."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from somagent.corpus.graphs import Graph, Pattern, Rule, RuleSet
from somagent.corpus.links import Link
from somagent.methods.transfer.graph_alignment import lemma
from somagent.methods.transfer.graph_units import Alignment, Unit, cut, larger_units
from somagent.methods.transfer.rule_application import Trigger, top_style_of, trigger
from somagent.methods.transfer.rule_extraction import rule_of

_TEMPLATES = 8  # A dictionary entry gets a rule in each of this many commonest shapes.


@dataclass
class Learner:
    """Counts the rules of each pair that is given to `learn`. `rules` then returns the rule set."""

    partial: bool = False  # whether to take the usable units of incomplete alignments too
    counts: Counter[Rule] = field(default_factory=Counter)
    contributed: list[str] = field(default_factory=list)  # the ids of the pairs that gave rules
    rejected: list[str] = field(default_factory=list)  # the ids of those that gave none
    _exact_counts: Counter[Rule] = field(default_factory=Counter)
    _shifting: set[Trigger] = field(default_factory=set)  # where properties did not carry over
    _top_styles: Counter[str] = field(default_factory=Counter)

    def learn(self, id: str, source: Graph, target: Graph, links: Sequence[Link]) -> None:
        """Count the rules of one pair, whose `links` are between nodes."""
        alignment = cut(source, target, links)
        units = _usable_units(alignment) if alignment.is_complete or self.partial else []
        if not units and self.partial:  # Merging has swallowed the graph, so links stand alone.
            for link in links:
                units += _usable_units(cut(source, target, [link], attach=False))
        (self.contributed if units else self.rejected).append(id)
        for alignment, unit in units:
            general, exact = rule_of(alignment, unit), rule_of(alignment, unit, exact=True)
            self.counts[general] += 1
            self._exact_counts[exact] += 0 if exact == general else 1
            if alignment.shifts_properties(unit):
                self._shifting.add(trigger(exact))
        self._top_styles[top_style_of(target)] += 1

    def rules(self, least_count: int, dictionary: Iterable[tuple[str, str]]) -> RuleSet:
        """Return the rules that were seen `least_count` times, and those for the dictionary.

        A rule for an exact tense, mood or the like is kept only where it can matter: where those
        properties have shifted, or where its input has several translations.
        """
        translations = Counter(trigger(rule).predicates for rule in self.counts)
        exact = {
            rule: count
            for rule, count in self._exact_counts.items()
            if trigger(rule) in self._shifting or translations[trigger(rule).predicates] > 1
        }
        seen = {
            rule: count for rule, count in (exact | self.counts).items() if count >= least_count
        }
        top_style = self._top_styles.most_common(1)[0][0] if self._top_styles else "qeq"
        return RuleSet.ordered(
            dict.fromkeys(self._from_dictionary(dictionary), 1) | seen, top_style
        )

    def _from_dictionary(self, entries: Iterable[tuple[str, str]]) -> Iterator[Rule]:
        """Yield lexical rules for the entries that have none, shaped like the learned ones."""
        templates: Counter[Rule] = Counter()
        learned = set()
        for rule in self.counts:
            if len(rule.input.nodes) == len(rule.output.nodes) == 1 and not rule.context:
                nodes = rule.input.nodes[0], rule.output.nodes[0]
                learned.add((lemma(nodes[0]), lemma(nodes[1])))
                if all(node.category not in ("", "q") for node in nodes):  # ordinary words
                    templates[Rule(_with_lemma(rule.input, ""), _with_lemma(rule.output, ""))] += 1
        commonest = [template for template, _ in templates.most_common(_TEMPLATES)]
        for source, target in entries:
            if (source, target) not in learned:
                for rule in commonest:
                    yield Rule(_with_lemma(rule.input, source), _with_lemma(rule.output, target))


def _usable_units(alignment: Alignment) -> list[tuple[Alignment, Unit]]:
    units = *filter(alignment.is_usable, alignment.units), *larger_units(alignment)
    return [(alignment, unit) for unit in units]


def _with_lemma(pattern: Pattern, word: str) -> Pattern:
    """Put another word into a pattern of one node, as from `_dog_n_1` to `_cat_n_1`."""
    node = pattern.nodes[0]
    ending = node.predicate[1:].partition("_")[2]
    return pattern._replace(nodes=(node._replace(predicate=f"_{'+'.join(word.split())}_{ending}"),))
