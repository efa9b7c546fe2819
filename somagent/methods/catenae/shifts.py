"""How a catena differs from its translation: the translation shifts, after Catford.

Two parsers often disagree about the same construction, and some links are wrong. So a shift is
named only where the links are sure and each tree shows its side of the difference plainly.
"""

from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Flags, Floats, Ints, owners_of
from somagent.corpus.evidence import Verdict
from somagent.corpus.findings import Groups
from somagent.corpus.text import Bitext, Side
from somagent.corpus.trees import CONTENT_TAGS, Trees
from somagent.methods.catenae.constructions import is_content
from somagent.methods.transfer.predicates import passives

SHIFTS = ("category", "head switch", "voice", "one to many")
_SURE = 0.8  # A link needs this confidence to show a shift.
_LIKELY = 0.7  # The several links of one word compete, so less is asked of each.
_LIKELIER_THAN_NOT = 0.5  # The crossed links of a head switch confirm each other.
_WORD_LINK_SIZE = 2  # A pair of so many tokens is a mere link.
_NO_WORD = -1
_UNCLEAR, _NOUN, _VERB, _MODIFIER = range(4)  # These are the categories.
_NOMINAL_RELATIONS = ("nsubj", "obj", "iobj", "obl", "nmod")


class _Links(NamedTuple):
    """A shard's links as seen from one side, with tokens counted through the shard."""

    trees: Trees
    other_trees: Trees
    tokens: Ints
    partners: Ints
    confidence: Floats

    def reversed(self) -> _Links:
        return _Links(self.other_trees, self.trees, self.partners, self.tokens, self.confidence)

    def select(self, rows: Flags) -> _Links:
        columns = self.tokens[rows], self.partners[rows], self.confidence[rows]
        return _Links(self.trees, self.other_trees, *columns)

    def above(self, confidence: float) -> _Links:
        return self.select(self.confidence >= confidence)

    def between(self, tokens: Flags, partners: Flags) -> _Links:
        """Keep the links whose two ends are both flagged."""
        return self.select(tokens[self.tokens] & partners[self.partners])

    def joins(self, tokens: Ints, partners: Ints) -> Flags:
        """Tell for each token whether it is linked to the partner in the same place."""
        size = np.int64(len(self.other_trees.head))
        return np.isin(tokens * size + partners, self.tokens * size + self.partners)


def find_shifts(
    text: Bitext, trees: tuple[Trees, Trees], verdict: Verdict, catenae: Groups
) -> list[tuple[str, ...]]:
    """Name the shifts of each pair of catenae.

    A shift is named once, on the smallest pair of more than two tokens that shows it. A projected
    tree is a copy of the other side's, and so cannot show how the two differ.
    """
    named: list[tuple[str, ...]] = [()] * len(catenae.confidence)
    if any(side.projected for side in trees):
        return named
    cells, confidence = verdict.above(None)
    links = _Links(*trees, *cells.tokens(text), confidence)
    sizes = (catenae.source >= 0).sum(axis=1) + (catenae.target >= 0).sum(axis=1)
    rows = np.argsort(sizes, kind="stable")[np.count_nonzero(sizes <= _WORD_LINK_SIZE) :]
    pair = owners_of(catenae.starts)[rows]
    source = _tokens(text.source, pair, catenae.source[rows])
    target = _tokens(text.target, pair, catenae.target[rows])
    forward = _shifted_words(links, source, target)
    backward = _shifted_words(links.reversed(), target, source)
    for shift in SHIFTS:
        smallest = np.union1d(_first_places(forward[shift]), _first_places(backward[shift]))
        for row in rows[smallest].tolist():
            named[row] += (shift,)
    return named


def _shifted_words(links: _Links, members: Ints, other_members: Ints) -> dict[str, Ints]:
    """Give for each shift the word of each catena that undergoes it, or _NO_WORD."""
    top, other_top = _tops(members, links.trees), _tops(other_members, links.other_trees)

    def top_if(shifted: _Links) -> Ints:
        return np.where(shifted.joins(top, other_top), top, _NO_WORD)

    is_expanded = _has_several_partners(links)[members]
    return {
        "category": top_if(_changes_category(links)),
        "head switch": top_if(_switched_heads(links)),
        "voice": top_if(_passive_to_active(links)),
        "one to many": np.where(is_expanded, members, _NO_WORD).max(axis=1),
    }


def _first_places(words: Ints) -> Ints:
    distinct, firsts = np.unique(words, return_index=True)
    places: Ints = firsts[distinct != _NO_WORD]
    return places


def _tokens(side: Side, pair: Ints, positions: Ints) -> Ints:
    """Count the members of catenae through the shard. A row is padded with its first member."""
    tokens: Ints = np.where(positions < 0, positions[:, :1], positions) + side.starts[pair, None]
    return tokens


def _tops(members: Ints, trees: Trees) -> Ints:
    """Find the one member of each row whose head is outside it."""
    has_head_inside = (trees.head[members][:, :, None] == members[:, None, :]).any(axis=2)
    tops: Ints = members[np.arange(len(members)), has_head_inside.argmin(axis=1)]
    return tops


def _content_links(links: _Links) -> _Links:
    return links.between(is_content(links.trees), is_content(links.other_trees))


def _link_counts(links: _Links) -> Ints:
    return np.bincount(links.tokens, minlength=len(links.trees.head))


def _one_to_one(links: _Links) -> _Links:
    return links.between(_link_counts(links) == 1, _link_counts(links.reversed()) == 1)


def _categories(trees: Trees) -> Ints:
    """Give each word the category that its tag, its relation and its dependents agree on.

    A participle has none, since taggers call it a verb or an adjective as they please.
    """
    is_noun = trees.tagged(("NOUN",)) & trees.related(_NOMINAL_RELATIONS)
    is_verb = trees.tagged(("VERB",)) & ~trees.related(("amod", "advmod", *_NOMINAL_RELATIONS))
    is_modifier = trees.tagged(("ADJ", "ADV")) & trees.related(("amod", "advmod"))
    looks_verbal = trees.heads_of(trees.related(("nsubj", "obj", "aux", "mark", "ccomp")))
    looks_nominal = trees.heads_of(trees.related(("det", "case", "amod")))
    cases = [
        trees.having("VerbForm=Part"),
        is_noun & ~looks_verbal,
        is_verb & ~looks_nominal,
        is_modifier & ~looks_verbal & ~looks_nominal,
    ]
    return np.select(cases, [_UNCLEAR, _NOUN, _VERB, _MODIFIER], _UNCLEAR)


def _changes_category(links: _Links) -> _Links:
    """Keep the links between words of different categories that have no other partner."""
    links = _one_to_one(_content_links(links)).above(_SURE)
    source = _categories(links.trees)[links.tokens]
    target = _categories(links.other_trees)[links.partners]
    return links.select((source != target) & (source != _UNCLEAR) & (target != _UNCLEAR))


def _switched_heads(links: _Links) -> _Links:
    """Join each word to the head of its translation, where that head translates its modifier.

    In "schwimmt gern" and "likes swimming", an adverb has become the governing verb. In "most
    people" and "la mayoría de la gente", a quantifier or adjective has become the governing noun.
    """
    trees, other = links.trees, links.other_trees
    is_verb, is_noun = trees.tagged(("VERB",)), trees.tagged(("NOUN",))
    head = trees.head_or_self
    is_adverb = trees.tagged(("ADV", "ADJ")) & trees.related(("advmod",)) & is_verb[head]
    is_attribute = trees.tagged(("ADJ", "DET")) & trees.related(("amod", "det")) & is_noun[head]
    is_attribute &= ~trees.having("PronType=Art")
    is_clause = other.tagged(("VERB",)) & other.related(("xcomp", "csubj"))
    is_complement = other.tagged(("NOUN",)) & other.related(("nmod",)) & _governs(other, "case")

    links = links.select(other.tagged(CONTENT_TAGS)[links.partners])
    links = links.select(_link_counts(links)[links.tokens] == 1).above(_LIKELIER_THAN_NOT)
    modifier, governor = links.tokens, links.partners
    translation = np.full(len(head), _NO_WORD)
    translation[links.tokens] = links.partners
    demoted = translation[head[modifier]]
    is_crossed = (demoted != _NO_WORD) & (other.head[demoted] == governor)
    of_verb = is_adverb[modifier] & is_clause[demoted] & other.tagged(("VERB", "ADJ"))[governor]
    of_noun = is_attribute[modifier] & is_complement[demoted] & other.tagged(("NOUN",))[governor]
    return links._replace(tokens=head[modifier]).select(is_crossed & (of_verb | of_noun))


def _passive_to_active(links: _Links) -> _Links:
    """Keep the links from a plainly passive verb to a plainly active one."""
    return links.above(_SURE).between(_is_passive(links.trees), _is_active(links.other_trees))


def _is_passive(trees: Trees) -> Flags:
    is_marked = trees.having("Voice=Pass") | (trees.having("VerbForm=Part") & passives(trees))
    return _is_plain_verb(trees) & is_marked


def _is_active(trees: Trees) -> Flags:
    """Flag the verbs that are finite or have an object.

    Some parsers mark no passive, and take its subject or its agent for an object. So an object
    must have no preposition, and a participle needs a subject and an auxiliary as well.
    """
    is_finite = trees.having("VerbForm=Fin") & ~_governs(trees, "aux")
    has_object = trees.heads_of(trees.related(("obj",)) & ~_governs(trees, "case"))
    is_clause = _governs(trees, "nsubj") & _governs(trees, "aux")
    is_transitive = has_object & (is_clause | ~trees.having("VerbForm=Part"))
    return _is_plain_verb(trees) & ~passives(trees) & (is_finite | is_transitive)


def _governs(trees: Trees, relation: str) -> Flags:
    return trees.heads_of(trees.related((relation,)))


def _is_plain_verb(trees: Trees) -> Flags:
    """Flag the verbs that are not reflexive, a form that may stand for either voice."""
    is_reflexive = trees.having("Reflex=Yes") | trees.related(("expl",))
    return trees.tagged(("VERB",)) & ~is_reflexive & ~trees.heads_of(is_reflexive)


def _has_several_partners(links: _Links) -> Flags:
    """Flag the content words that are the only translation of several content words."""
    links = _content_links(links)
    is_unshared = (_link_counts(links.reversed()) == 1)[links.partners]
    telling = links.select(is_unshared & (links.confidence >= _LIKELY))
    counts = _link_counts(telling)
    has_several: Flags = (counts > 1) & (counts == _link_counts(links))
    return has_several
