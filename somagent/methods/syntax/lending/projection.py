"""What the links carry over from the lender's trees to the borrower's words."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from somagent.corpus.columns import (
    Array,
    Columns,
    Flags,
    Floats,
    Ints,
    Keys,
    join_starts,
    owners_of,
)
from somagent.corpus.evidence import Verdict
from somagent.corpus.links import largest, partners
from somagent.corpus.text import Bitext, Labels
from somagent.corpus.trees import ROOT, UPOS, Trees
from somagent.methods.kernels.keys import token_keys
from somagent.methods.syntax.chunking import climb
from somagent.methods.syntax.word_shapes import flagged

UNKNOWN = -2  # This stands for a head that the links do not give.
_SURE = 0.65  # Only links with this confidence carry anything over.
_HEAD_BONUS = 0.5  # Of a word's partners, one that heads another is preferred to a surer one.


@dataclass(frozen=True, eq=False)
class Projection(Columns):
    """The borrower's words, each with the analysis of its one partner on the lender's side."""

    starts: Ints  # Sentence n has the tokens starts[n]:starts[n + 1].
    words: Labels
    confidence: Floats  # It is 0 for a word without a partner, whose later fields mean nothing.
    lemma: Labels
    is_base_form: Flags  # The partner is spelled as its lemma is.
    is_copied: Flags  # The word is spelled as its partner is.
    upos: Ints
    relation: Labels
    head: Ints  # The word whose partner is the nearest ancestor of this word's, ROOT or UNKNOWN.
    is_direct: Flags  # That ancestor is the partner's own head.

    @property
    def linked(self) -> Flags:
        return self.confidence > 0

    def tagged(self, tag: str) -> Flags:
        """Which words have a partner with this tag."""
        has_tag: Flags = self.upos == UPOS.index(tag)
        return has_tag & self.linked

    def related(self, relation: str) -> Flags:
        """Which words have a partner with exactly this relation."""
        return flagged(self.relation, lambda name: name == relation)

    def neighbours(self, values: Keys, offset: int) -> Keys:
        """For each token, the value of the token `offset` places on; zero outside its sentence."""
        sentence, tokens = owners_of(self.starts), np.arange(len(values)) + offset
        inside = (tokens >= self.starts[sentence]) & (tokens < self.starts[sentence + 1])
        return np.where(inside, np.roll(values, -offset), 0)

    @classmethod
    def join(cls, parts: list[Projection]) -> Projection:
        firsts = np.cumsum([0, *(len(part.head) for part in parts)])
        parts = [
            replace(part, head=np.where(part.head < 0, part.head, part.head + first))
            for part, first in zip(parts, firsts, strict=False)
        ]
        joined: dict[str, Any] = {"starts": join_starts([part.starts for part in parts])}
        for field in fields(cls)[1:]:
            values = [getattr(part, field.name) for part in parts]
            are_labels = isinstance(values[0], Labels)
            joined[field.name] = Labels.join(values) if are_labels else np.concatenate(values)
        return cls(**joined)


def project(text: Bitext, borrower: int, trees: Trees, verdict: Verdict) -> Projection:
    """Carry the `trees` of one side over to the other, which is the `borrower` (0 or 1)."""
    side, lender = text.sides[borrower], text.sides[1 - borrower]
    partner, confidence = _one_to_one(text, borrower, trees, verdict)
    linked = partner >= 0
    counterpart = np.full(lender.size, UNKNOWN)
    counterpart[partner[linked]] = np.flatnonzero(linked)

    parent = trees.head_or_self
    ancestor = climb(trees, counterpart == UNKNOWN)[parent]  # It is the nearest with a partner.
    head = np.where(trees.head == ROOT, ROOT, counterpart[ancestor])
    is_base_form = token_keys(lender.words) == token_keys(trees.lemma)

    def carried(values: Array, missing: int = 0) -> Array:
        """The value of each word's partner. The index -1, for no partner, finds `missing`."""
        return np.append(values, np.array(missing, values.dtype))[partner]

    def carried_labels(labels: Labels) -> Labels:
        return Labels((*labels.names, ""), carried(labels.ids, len(labels.names)))

    return Projection(
        side.starts,
        side.words,
        confidence,
        carried_labels(trees.lemma),
        carried(is_base_form),
        carried(token_keys(lender.words)) == token_keys(side.words),
        carried(_neutral_tags(trees)),
        carried_labels(trees.relation),
        carried(head, UNKNOWN),
        carried(ancestor == parent),
    )


def _one_to_one(text: Bitext, borrower: int, trees: Trees, verdict: Verdict) -> tuple[Ints, Floats]:
    """Each of the borrower's tokens' partner (or -1), and the confidence of their link."""
    links, confidence = verdict.above(_SURE)
    ends = links.tokens(text)
    tokens, others = ends[borrower], ends[1 - borrower]
    size, other_size = text.sides[borrower].size, text.sides[1 - borrower].size

    best_token, _ = partners(others, tokens, confidence, other_size)
    kept = best_token[others] == tokens
    tokens, others, confidence = tokens[kept], others[kept], confidence[kept]
    heads_another = trees.heads_of(best_token == best_token[trees.head_or_self])
    preference = confidence + _HEAD_BONUS * heads_another[others]
    partner, _ = partners(tokens, others, preference, size)
    chosen = partner[tokens] == others
    return partner, largest(confidence[chosen], tokens[chosen], size)


def _neutral_tags(trees: Trees) -> Ints:
    """The tags, with those that are peculiar to a language replaced by what their job suggests."""
    tags = trees.upos.copy()
    is_particle = trees.tagged(("PART",))
    tags[is_particle & trees.related(("case", "mark"))] = UPOS.index("ADP")
    tags[is_particle & trees.related(("advmod",))] = UPOS.index("ADV")
    tags[trees.tagged(("SCONJ",)) & trees.related(("advmod",))] = UPOS.index("ADV")
    tags[trees.tagged(("PRON",)) & trees.related(("nmod:poss",))] = UPOS.index("DET")
    return tags
