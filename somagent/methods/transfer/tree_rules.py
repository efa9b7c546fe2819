"""The transfer rules that the links of a shard show, over the graphs of its trees.

Real translations seldom agree with their source throughout, so each group of linked words gives its
rule whatever the rest of its pair looks like.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from somagent.corpus.graphs import Rule
from somagent.methods.transfer import phrase_patterns as patterns
from somagent.methods.transfer.candidates import NONE, Links, Sides
from somagent.methods.transfer.contrasts import Instance, Place
from somagent.methods.transfer.dependency_graphs import Predications, predicate_name
from somagent.methods.transfer.phrase_patterns import ROLE_VARIABLES
from somagent.methods.transfer.valency import ROLE_MARKERS

_MOST_WORDS = 4  # A longer phrase for one word is a paraphrase or a fault of the links.


class TreeRules:
    """Writes rules for the linked predicates of one shard."""

    def __init__(self, sides: Sides, links: Links) -> None:
        self._sides = sides
        self.source, self.target = (Predications(side.trees, side.graphs) for side in sides)
        self._targets_of: defaultdict[int, list[int]] = defaultdict(list)
        self._sources_of: defaultdict[int, list[int]] = defaultdict(list)
        for i, j in zip(links[0].tolist(), links[1].tolist(), strict=True):
            if i in self.source.name and j in self.target.name:
                self._targets_of[i].append(j)
                self._sources_of[j].append(i)

    def word_rules(self, left_out: Collection[int], *, partial: bool) -> Iterator[tuple[int, Rule]]:
        """Yield a rule for each word that is linked to one word or phrase, with its source token.

        With `partial`, words whose links form no phrase get a rule for each link.
        """
        for i, targets in self._targets_of.items():
            if i in left_out:
                continue
            sources = self._sources_of[targets[0]]
            if len(sources) == len(targets) == 1:
                yield i, self._rule_for_link(i, targets[0])
            elif rule := self._rule_for_phrase(sources, targets):
                if i == sources[0]:
                    yield i, rule
            elif partial:
                yield from ((i, self._rule_for_link(i, j)) for j in targets)

    def relation_rules(self) -> Iterator[Rule]:
        """Yield a rule for each two relations whose modifiers, and whose heads, are linked."""
        for i, relation in self.source.relation.items():
            for j in self._targets_of.get(i, ()):
                if j in self.target.relation and self._modify_linked_words(i, j):
                    yield patterns.relation_rule(relation, self.target.relation[j])

    def omission_rules(self) -> Iterator[Rule]:
        """Yield a rule for each pronoun argument that the translation leaves unexpressed."""
        for i in np.flatnonzero(self._sides[0].trees.tagged(("PRON",))).tolist():
            is_argument = i in self.source.name and i not in self.source.modified
            if is_argument and i not in self._targets_of and not self.source.arguments[i]:
                yield patterns.omission_rule(self.source.name[i])

    def _modify_linked_words(self, i: int, j: int) -> bool:
        linked = self._targets_of.get(self.source.modified.get(i, NONE), ())
        return self.target.modified.get(j) in linked

    def _rule_for_link(self, i: int, j: int) -> Rule:
        """Where an attribute becomes a noun with a relation, or the reverse, the rule says so."""
        source, target = self.source, self.target
        names, roles = (source.name[i], target.name[j]), set(source.arguments[i])
        changes_tie = source.is_attribute(i) != target.is_attribute(j)
        if not (changes_tie and self._modify_linked_words(i, j)):
            return patterns.word_rule(*names, tuple(sorted(roles)))
        source_phrase, target_phrase = patterns.phrases(*names, roles - {"ARG1"})
        source_phrase.modify(patterns.MODIFIED, source.relation.get(i))
        target_phrase.modify(patterns.MODIFIED, target.relation.get(j))
        return patterns.rule_between(source_phrase, target_phrase)

    def _rule_for_phrase(self, sources: list[int], targets: list[int]) -> Rule | None:
        """Make a rule if the links are just those between a word and a head with dependents."""
        is_closed = all(self._targets_of[i] == targets for i in sources)
        is_closed &= all(self._sources_of[j] == sources for j in targets)
        fewer, more = sorted((len(sources), len(targets)))
        if not is_closed or fewer > 1 or more > _MOST_WORDS:
            return None
        source, target = _as_phrase(self.source, sources), _as_phrase(self.target, targets)
        if not (source and target):
            return None
        (i, source_ties), (j, target_ties) = source, target
        roles = self.source.arguments[i].keys() - source_ties.values()
        source_phrase, target_phrase = patterns.phrases(
            self.source.name[i],
            self.target.name[j],
            roles,
            _moved_roles(roles, target_ties.values()),
        )
        for dependent, tie in source_ties.items():
            source_phrase.add(tie, self.source.name[dependent])
        for dependent, tie in target_ties.items():
            target_phrase.add(tie, self.target.name[dependent])
        return patterns.rule_between(source_phrase, target_phrase)

    def rule_for_contrast(self, instance: Instance) -> Rule | None:
        """Write a contrastive rule with this instance's roles, if the graphs allow it."""
        source, target = instance.source, instance.target
        source_ties, target_ties = self._ties(0, source), self._ties(1, target)
        if source_ties is None or target_ties is None:
            return None
        if source.head == NONE:
            return self._rule_for_adverbial(instance, *source_ties, *target_ties)
        roles = self.source.arguments[source.head].keys() - source_ties
        heads = self.source.name[source.head], self.target.name[target.head]
        both = patterns.phrases(*heads, roles, _moved_roles(roles, target_ties))
        shared = f"x{patterns.SLOT_NUMBER}" if source_ties and target_ties else None
        for phrase, words, place, ties in zip(
            both,
            (self.source, self.target),
            (source, target),
            (source_ties, target_ties),
            strict=True,
        ):
            for tie in ties:
                phrase.add(tie, words.name.get(place.argument), shared)
        return patterns.rule_between(*both)

    def _rule_for_adverbial(
        self, instance: Instance, relation: str, new_relation: str
    ) -> Rule | None:
        if relation in ROLE_VARIABLES or new_relation in ROLE_VARIABLES:
            return None
        nouns = (
            self.source.name[instance.source.argument],
            self.target.name[instance.target.argument],
        )
        source_phrase, target_phrase = patterns.phrases(*nouns, roles=())
        source_phrase.modify(patterns.MODIFIED, relation)
        target_phrase.modify(patterns.MODIFIED, new_relation)
        return patterns.rule_between(source_phrase, target_phrase)

    def _ties(self, side: int, place: Place) -> list[str] | None:
        """List the tie of a place's slot, if it has one. Return None if the graph lacks it.

        A target's adposition is written even where its parser takes the noun for an object.
        """
        if place.slot == NONE:
            return []
        valency, words = self._sides[side], (self.source, self.target)[side]
        head, noun = int(valency.head[place.slot]), int(valency.argument[place.slot])
        if head not in words.name or noun not in words.name:
            return None
        if words is self.target and valency.has_adposition[place.slot]:
            return [predicate_name(valency.marker[place.slot], "p")]
        tie = words.tie(head, noun)
        if valency.marker[place.slot] in ROLE_MARKERS and tie not in ROLE_VARIABLES:
            return None  # The parser has given the head two arguments in this role.
        return [tie] if tie else None


def _as_phrase(words: Predications, tokens: Sequence[int]) -> tuple[int, dict[int, str]] | None:
    """Find the token on which all the others depend, and return it with their ties."""
    for head in tokens:
        ties = {
            token: tie
            for token in tokens
            if words.modified.get(head) != token and (tie := words.tie(head, token))
        }
        if len(ties) == len(tokens) - 1:
            return head, ties
    return None


def _moved_roles(roles: Collection[str], taken: Collection[str]) -> dict[str, str]:
    """Give the source's open roles their place in the target. A taken one moves to a free one."""
    free = [role for role in ROLE_VARIABLES if role not in roles and role not in taken]
    moved = {}
    for role in sorted(roles):
        if role not in taken:
            moved[role] = ROLE_VARIABLES[role]
        elif free:
            moved[free.pop(0)] = ROLE_VARIABLES[role]
    return moved
