"""Gathering a rule set from the trees and links of a run."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from somagent.corpus.graphs import Rule, RuleSet
from somagent.corpus.text import Bitext, Labels
from somagent.methods.kernels.tables import Table
from somagent.methods.transfer import contrasts
from somagent.methods.transfer.argument_classes import ArgumentClasses
from somagent.methods.transfer.candidates import Links, Sides
from somagent.methods.transfer.contrast_list import Contrast, ContrastList
from somagent.methods.transfer.rule_learning import Learner
from somagent.methods.transfer.tree_rules import TreeRules


class RunLearner:
    """Counts the rules of each shard that is given to `learn`. `rules` then returns them."""

    def __init__(self, candidate_counts: Table, *, partial: bool) -> None:
        """`candidate_counts` are the whole run's, as `contrasts.instances` takes them."""
        self._candidate_counts, self._partial = candidate_counts, partial
        self._counts: Counter[Rule] = Counter()
        self._list, self._classes = ContrastList(), ArgumentClasses()
        # A contrastive rule has a version for each set of roles that its head was seen with.
        self._versions: defaultdict[int, Counter[Rule]] = defaultdict(Counter)
        self.contributed: list[str] = []  # the numbers of the pairs that gave rules
        self.rejected: list[str] = []  # the numbers of those that gave none

    def learn(self, text: Bitext, sides: Sides, links: Links, senses: Labels | None) -> None:
        writer = TreeRules(sides, links)
        # Where a contrastive rule has one word as its input, it replaces that word's plain rule.
        replaced = set()
        for instance in contrasts.instances(sides, links, self._candidate_counts):
            self._list.add(text, sides, instance)
            if rule := writer.rule_for_contrast(instance):
                self._versions[instance.key][rule] += 1
                if len(rule.input.nodes) == 1:
                    replaced.add(instance.source.head)
        translated = list(replaced)
        for token, rule in writer.word_rules(replaced, partial=self._partial):
            self._counts[rule] += 1
            translated.append(token)
        self._counts.update(writer.relation_rules())
        self._counts.update(writer.omission_rules())
        if senses:
            self._classes.add(writer.source, senses)

        words_of_pair = np.bincount(text.source.sentence_of[translated], minlength=len(text))
        for number, words in enumerate(words_of_pair.tolist(), text.first_pair + 1):
            (self.contributed if words else self.rejected).append(str(number))

    def rules(
        self, least_count: int, dictionary: Iterable[tuple[str, str]]
    ) -> tuple[RuleSet, list[Contrast]]:
        """Return all rules, with the contrastive ones first, and the list of those."""
        listed = {
            key: rule for key, rule in self._list.ranked().items() if rule.seen >= least_count
        }
        counts = Counter(self._counts)
        for versions in self._versions.values():
            counts |= versions  # The same instance may have given a word's rule, so none is added.
        counts.update(self._classes.rules(self._counts))
        notes = {
            rule: str(contrast)
            for key, contrast in listed.items()
            for rule, _ in self._versions[key].most_common()
        }
        others = Learner(counts=counts).rules(least_count, dictionary)
        everything = {rule: counts[rule] for rule in notes} | dict(others.counts)
        return RuleSet(everything, others.top_style, notes), list(listed.values())
