"""The slots of predicates: which nouns each one takes, and how the language marks them."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from somagent.corpus.columns import Flags, Ints, Keys
from somagent.corpus.text import Labels, fold
from somagent.corpus.trees import ROOT, UPOS, Trees
from somagent.methods.kernels.keys import combine, token_keys
from somagent.methods.transfer.predicates import MOD, Graphs, derive_graphs, last_dependent

# These mark the slots that have no adposition. The first three are in the order of the roles.
SUBJECT, OBJECT, INDIRECT_OBJECT, BARE = "(subject)", "(object)", "(indirect object)", "(bare)"
ROLE_MARKERS = (SUBJECT, OBJECT, INDIRECT_OBJECT)
_CASE_NAMES = {
    "Abl": "ablative",
    "Acc": "accusative",
    "Dat": "dative",
    "Gen": "genitive",
    "Ins": "instrumental",
    "Loc": "locative",
    "Nom": "nominative",
}
# The Spanish and French pipelines leave the article in the lemmas of these prepositions.
_CONTRACTIONS = {"al": "a", "del": "de", "au": "à", "aux": "à", "du": "de", "des": "de"}
_NOMINAL_TAGS = ("NOUN", "PROPN", "PRON")


@dataclass(frozen=True, eq=False)
class Valency:
    """The slots of one side of a shard. The last three fields have one row a slot.

    An attributive adjective has its noun as its subject, as a predicative one does.
    """

    trees: Trees
    graphs: Graphs
    adposition: dict[int, list[int]]  # by noun, the tokens of its adposition
    head: Ints
    argument: Ints
    marker: Labels  # an adposition, or else a role or a case in brackets

    @classmethod
    def of(cls, trees: Trees) -> Valency:
        graphs, adposition = derive_graphs(trees), _adpositions(trees)
        # Some treebanks make the noun of a light verb its compound, as in `tener lugar`.
        is_in_verb = trees.related(("compound",)) & trees.tagged(("VERB",))[trees.head_or_self]
        is_oblique = (trees.related(("obl", "nmod")) | is_in_verb)[graphs.dependent]
        is_slot = trees.tagged(_NOMINAL_TAGS)[graphs.dependent]
        is_slot &= _is_word(trees)[graphs.dependent]
        is_slot &= (graphs.role != MOD) | is_oblique
        nouns, roles = graphs.dependent[is_slot], graphs.role[is_slot]
        markers = _markers(trees, adposition, nouns, roles)
        is_attribute = trees.related(("amod",)) & trees.tagged(("ADJ",))
        adjectives = np.flatnonzero(is_attribute & trees.tagged(("NOUN",))[trees.head_or_self])
        return cls(
            trees,
            graphs,
            adposition,
            np.append(graphs.head[is_slot], adjectives),
            np.append(nouns, trees.head[adjectives]),
            Labels.of(markers + [SUBJECT] * len(adjectives)),
        )

    @cached_property
    def word_keys(self) -> Keys:
        """For each token, a key of its lemma and its part of speech, with names counted as nouns.

        A verb has the same key whether its particle is prefixed to it or stands apart.
        """
        lemma, particle = self.trees.lemma, self.graphs.particle
        keys = token_keys(Labels(tuple(map(citation_form, lemma.names)), lemma.ids))
        if len(verbs := np.flatnonzero(particle >= 0)):
            keys[verbs] = token_keys(Labels.of(lemma[particle[v]] + lemma[v] for v in verbs))
        return combine(keys, self.word_class)

    @cached_property
    def word_class(self) -> Ints:
        """Each token's index into UPOS, with names counted as nouns."""
        return np.where(self.trees.tagged(("PROPN",)), UPOS.index("NOUN"), self.trees.upos)

    @cached_property
    def marker_keys(self) -> Keys:
        return token_keys(self.marker)

    @cached_property
    def has_adposition(self) -> Flags:
        """Which slots are marked by an adposition."""
        return np.array(list(map(is_adposition, self.marker.names)), np.bool_)[self.marker.ids]

    @cached_property
    def is_reflexive(self) -> Flags:
        """Which tokens are reflexive pronouns."""
        is_marked = self.trees.having("Reflex=Yes") | self.trees.related(("expl:pv", "expl:pass"))
        return is_marked & self.trees.tagged(("PRON",))

    @cached_property
    def reflexive(self) -> Ints:
        """For each token, its reflexive pronoun, or -1."""
        return last_dependent(self.trees, self.is_reflexive)

    @cached_property
    def verb_or_self(self) -> Ints:
        """For each token, its verb if it is a particle, or else the token itself."""
        tokens = np.arange(len(self.trees.head))
        return np.where(self.trees.related(("compound:prt",)), self.trees.head_or_self, tokens)

    def find(self, heads: Ints, arguments: Ints) -> Ints:
        """Return the slot that ties each head to its argument, or -1 where there is none."""
        ties = zip(self.head.tolist(), self.argument.tolist(), strict=True)
        slot_of = {tie: slot for slot, tie in enumerate(ties)}
        wanted = zip(heads.tolist(), arguments.tolist(), strict=True)
        return np.array([slot_of.get(tie, -1) for tie in wanted], np.intp)


def citation_form(lemma: str) -> str:
    """Return a lemma without the clitics or the article that a pipeline adds, as in `di il`."""
    return fold(lemma).partition(" ")[0]


def is_adposition(marker: str) -> bool:
    return not marker.startswith("(")


def _is_word(trees: Trees) -> Flags:
    """Flag the tokens that begin with a letter. Pipelines take signs such as `%` for nouns."""
    return np.array([name[:1].isalpha() for name in trees.lemma.names], np.bool_)[trees.lemma.ids]


def _adpositions(trees: Trees) -> dict[int, list[int]]:
    """Gather the tokens of each noun's adposition, which may be several, as in `a través de`.

    The agent of a passive is left out, since it is a subject.
    """
    is_case = trees.related(("case",)) & (trees.head != ROOT)
    is_fixed = trees.related(("fixed",)) & is_case[trees.head_or_self]
    tokens = np.flatnonzero(is_case | is_fixed)
    nouns = np.where(is_fixed[tokens], trees.head[trees.head[tokens]], trees.head[tokens])
    keep = ~trees.related(("obl:agent",))[nouns]
    found = defaultdict(list)
    for token, noun in zip(tokens[keep].tolist(), nouns[keep].tolist(), strict=True):
        found[noun].append(token)
    return dict(found)


def _markers(trees: Trees, adposition: dict[int, list[int]], nouns: Ints, roles: Ints) -> list[str]:
    """Say how each noun is marked: by its adposition, else by its role, else by its case."""
    cases = [_case_marker(features) for features in trees.features.names]
    lemma_ids, feature_ids = trees.lemma.ids.tolist(), trees.features.ids.tolist()
    used = {lemma_ids[token] for tokens in adposition.values() for token in tokens}
    cited = {lemma: citation_form(trees.lemma.names[lemma]) for lemma in used}
    forms = {lemma: _CONTRACTIONS.get(form, form) for lemma, form in cited.items()}
    markers = []
    for noun, role in zip(nouns.tolist(), roles.tolist(), strict=True):
        if noun in adposition:
            markers.append(" ".join([forms[lemma_ids[token]] for token in adposition[noun]]))
        elif role == MOD:
            markers.append(cases[feature_ids[noun]])
        else:
            markers.append(ROLE_MARKERS[role])
    return markers


def _case_marker(features: str) -> str:
    for feature in features.split("|"):
        name, _, value = feature.partition("=")
        if name == "Case":
            return f"({_CASE_NAMES.get(value, value.lower())})"
    return BARE
