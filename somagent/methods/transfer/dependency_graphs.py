"""Predicate-argument graphs from dependency trees, in the shape of MRS."""

import re
from functools import lru_cache

import numpy as np

from somagent.corpus.columns import Flags
from somagent.corpus.graphs import INTRINSIC, LABEL, Graph, Node
from somagent.corpus.text import Side, fold
from somagent.corpus.trees import ROOT, UPOS, Trees
from somagent.methods.transfer.predicates import MOD, ROLES, Graphs, derive_graphs

# These are MRS's names for parts of speech, features and values. Any other word is an "a".
_CATEGORIES = {"NOUN": "n", "PROPN": "n", "PRON": "n", "NUM": "n", "VERB": "v", "AUX": "v"}
PROPERTIES = {"e": {"Tense": "TENSE", "Mood": "MOOD"}, "x": {"Person": "PERS", "Number": "NUM"}}
_VALUES = {
    "sing": "sg",
    "plur": "pl",
    "ind": "indicative",
    "sub": "subjunctive",
    "imp": "imperative",
}
_RESERVED = re.compile(r"[\s_|<>\[\]\"':]")  # These characters have a meaning in MRS or in rules.
_TOP = "h0"
_NAMES_KEPT = 1 << 16  # Predicates are spelled once, since that takes longer than all else.
ATTRIBUTE = "attribute"  # the tie of a modifier that takes its head as ARG1


@lru_cache(maxsize=_NAMES_KEPT)
def predicate_name(lemma: str, category: str, particle: str = "") -> str:
    """Spell a predicate as MRS does, as in `_lehnen_v_ab`."""
    parts = [lemma, category, particle] if particle else [lemma, category]
    return "".join("_" + _RESERVED.sub("+", fold(part)) for part in parts)


def sort_of(predicate: str) -> str:
    """Return the sort of a predicate's variable: `x` for an individual, or `e` for an event."""
    return "x" if predicate.split("_")[2:3] == ["n"] else "e"


class Predications:
    """The predicates of one side of a shard and what ties them together, all by token.

    A dependent is an argument if it has a role that is still free, and else a modifier. An
    adjective or adverb is an attribute, which takes its head as ARG1. Any other modifier is tied to
    its head by a relation, which is named after its adposition or its dependency label.
    """

    def __init__(self, trees: Trees, edges: Graphs) -> None:
        lemma, particle = trees.lemma.tolist(), edges.particle.tolist()
        category = [_CATEGORIES.get(UPOS[tag], "a") for tag in trees.upos.tolist()]
        self.name = {
            token: predicate_name(
                lemma[token],
                category[token],
                lemma[particle[token]] if particle[token] >= 0 else "",
            )
            for token in np.flatnonzero(edges.is_predicate).tolist()
        }
        self.arguments: dict[int, dict[str, int]] = {token: {} for token in self.name}
        self.modified: dict[int, int] = {}  # the head of each modifier
        self.relation: dict[int, str] = {}  # the relation of each modifier that is no attribute

        head_in_tree = trees.head.tolist()
        for head, dependent, role in zip(
            edges.head.tolist(), edges.dependent.tolist(), edges.role.tolist(), strict=True
        ):
            if role != MOD and ROLES[role] not in self.arguments[head]:
                self.arguments[head][ROLES[role]] = dependent
            elif head_in_tree[dependent] == head:
                self.modified[dependent] = head
        adposition = _by_head(trees, trees.related(("case",)))
        for token, head in self.modified.items():
            if category[token] == "a" and "ARG1" not in self.arguments[token]:
                self.arguments[token]["ARG1"] = head
            elif token in adposition:
                self.relation[token] = predicate_name(lemma[adposition[token]], "p")
            else:
                self.relation[token] = trees.relation[token].partition(":")[0]

    def is_attribute(self, token: int) -> bool:
        return token in self.modified and token not in self.relation

    def tie(self, head: int, dependent: int) -> str | None:
        """Return the role or the relation by which a word depends on another, or ATTRIBUTE."""
        for role, argument in self.arguments[head].items():
            if argument == dependent:
                return role
        if self.modified.get(dependent) == head:
            return self.relation.get(dependent, ATTRIBUTE)
        return None


def graphs(side: Side, trees: Trees) -> list[Graph]:
    """Return the graph of each sentence."""
    builder = _GraphBuilder(side, trees)
    return [builder.build(side.tokens(sentence)) for sentence in range(len(side.text))]


class _GraphBuilder:
    """Builds a shard's graphs. The word at position n has the variable 2n + 1 and label 2n + 2."""

    def __init__(self, side: Side, trees: Trees) -> None:
        self._trees, self._position = trees, side.position.tolist()
        self._words = Predications(trees, derive_graphs(trees))
        self._variable = {
            token: f"{sort_of(name)}{2 * self._position[token] + 1}"
            for token, name in self._words.name.items()
        }
        is_finite = trees.having("VerbForm=Fin")
        self._auxiliary = _by_head(trees, trees.related(("aux", "cop")) & is_finite)

    def build(self, sentence: range) -> Graph:
        """The graph's nodes are the predicate words, and then the relations."""
        predicates = [token for token in sentence if token in self._words.name]
        relations = [
            self._relation(token, position=len(sentence) + number)
            for number, token in enumerate(predicates)
            if token in self._words.relation
        ]
        nodes = (*map(self._predicate, predicates), *relations)
        properties = {
            self._variable[token]: found
            for token in predicates
            if (found := self._properties(token))
        }
        root = next((token for token in predicates if self._trees.head[token] == ROOT), None)
        scopes = {} if root is None else {_TOP: self._label(root)}
        index = None if root is None else self._variable[root]
        return Graph(nodes, scopes, properties, _TOP, index)

    def _label(self, token: int) -> str:
        return f"h{2 * self._position[token] + 2}"

    def _predicate(self, token: int) -> Node:
        arguments = {
            role: self._variable[word] for role, word in self._words.arguments[token].items()
        }
        arguments |= {LABEL: self._label(token), INTRINSIC: self._variable[token]}
        return Node(self._words.name[token], None, tuple(sorted(arguments.items())))

    def _relation(self, modifier: int, position: int) -> Node:
        """The node's variables are those of a word at `position`, beyond the sentence's end."""
        arguments = {
            LABEL: f"h{2 * position + 2}",
            INTRINSIC: f"e{2 * position + 1}",
            "ARG1": self._variable[self._words.modified[modifier]],
            "ARG2": self._variable[modifier],
        }
        return Node(self._words.relation[modifier], None, tuple(sorted(arguments.items())))

    def _properties(self, token: int) -> dict[str, str]:
        """Return a noun's person and number, or a predicate's tense and mood, by MRS's names."""
        sort = self._variable[token][0]
        inflected = token if sort == "x" else self._auxiliary.get(token, token)
        names, properties = PROPERTIES[sort], {}
        for feature in self._trees.features[inflected].split("|"):
            key, _, value = feature.partition("=")
            if key in names:
                value = value.lower()
                # As a tense, `Imp` is the imperfect and not the imperative.
                properties[names[key]] = value if key == "Tense" else _VALUES.get(value, value)
        return properties


def _by_head(trees: Trees, wanted: Flags) -> dict[int, int]:
    return {int(trees.head[token]): token for token in np.flatnonzero(wanted).tolist()}
