"""Links proposed from catenae.

A word without a partner of its own may join the catena of its head or of a dependent, and share
that neighbour's partner. Such joins link particles, function words and idioms.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Array, Flags, Floats, Ints, Keys
from somagent.corpus.evidence import DECISIVE, Evidence, Reasons, Verdict
from somagent.corpus.links import Cells, largest, partners
from somagent.corpus.text import Bitext, Labels
from somagent.corpus.trees import ROOT, Parse, Trees
from somagent.methods.kernels.keys import combine, token_keys
from somagent.methods.kernels.tables import Table, Tally

# These dependents are part of their head's meaning. The number says how often one that has no
# translation of its own shares its head's. A subtype comes before its general relation.
_RELATION_PRIORS = {
    "compound:prt": 0.95,
    "expl": 0.9,
    "fixed": 0.85,
    "aux": 0.8,
    "compound": 0.75,
    "det": 0.7,
    "flat": 0.6,
    "advmod": 0.5,
    "case": 0.45,
    "amod": 0.4,
}
_DEFAULT_PRIOR = 0.2  # This holds for other dependents, and for a head that joins its dependent.
_LEAST_CONFIDENCE = 0.3  # A neighbour's link must be surer than this to be shared.
_LEAST_FREEDOM = 0.15  # A token that is less free has a partner of its own.
_UNKNOWN = 0.5  # This is the value of `unmatched` where the other side has no tree.
# The Arbiter's weights know the rows of evidence by these names, as in `habit@source`.
_CHANNELS = ("joins_head", "joins_dependent", "unmatched", "habit")
_SIDES = ("source", "target")
# For each side, a join that its relation suggests and one that the corpus has shown.
_WORDINGS = (
    "$source and $other_source form a catena, for $target",
    "$source and $other_source are a usual catena for $target",
    "$target and $other_target form a catena, for $source",
    "$target and $other_target are a usual catena for $source",
)


class Joins(NamedTuple):
    """The ways in which tokens of one side could join a neighbour in their tree, one row a join."""

    side: int  # 0 for the source, 1 for the target
    token: Ints
    neighbour: Ints
    partner: Ints  # the neighbour's partner, on the other side
    strength: Floats  # the confidence of the neighbour's link, times the token's freedom
    joins_head: Flags  # whether the neighbour is the token's head, and not its dependent
    is_particle: Flags  # whether the token is the particle of its neighbour, a verb
    prior: Floats  # by the relation between the token and the neighbour
    unmatched: Array  # 1 if the partner has no dependent of that part of speech, else 0
    link_key: Keys  # the lemmas of the neighbour and the partner
    join_key: Keys  # those two lemmas and the token's

    @property
    def ends(self) -> tuple[Ints, Ints]:
        """These are the source and target tokens of the links that the joins would add."""
        return (self.token, self.partner) if self.side == 0 else (self.partner, self.token)


def count_joins(text: Bitext, parse: Parse, verdict: Verdict) -> Table:
    """Count how often two lemmas are linked, and how often a third hangs free beside one."""
    tally, ends = Tally(), verdict.cells.tokens(text)
    lemmas = [keys[tokens] for keys, tokens in zip(_lemma_keys(text, parse), ends, strict=True)]
    for joins in _possible_joins(text, parse, verdict):
        tally.add(joins.join_key, joins.strength)
        link_keys = _link_keys(lemmas[joins.side], lemmas[1 - joins.side], joins.side)
        tally.add(link_keys[verdict.accepted], verdict.confidence[verdict.accepted])
    return tally.table()


def propose(text: Bitext, parse: Parse, draft: Verdict, join_counts: Table) -> Evidence:
    """Back each join by its relation or, if that says more, by how usual it is in the corpus.

    `join_counts` is the sum of `count_joins` over the corpus, less one occurrence.
    """
    by_side = list(_possible_joins(text, parse, draft))
    sources, targets = zip(*(joins.ends for joins in by_side), strict=True)
    cells, rows = Cells.between(text, np.concatenate(sources), np.concatenate(targets))
    rows_by_side = np.split(rows, [len(by_side[0].token)])
    names = ["support", *(f"{channel}@{side}" for channel in _CHANNELS for side in _SIDES)]
    nothing = np.zeros(len(cells), np.float32)
    channels: dict[str, Array] = dict.fromkeys([*names, DECISIVE], nothing)
    wording, others = np.zeros(len(cells), np.uint8), np.array([cells.i, cells.j])
    for joins, cell_rows in zip(by_side, rows_by_side, strict=False):
        # The habit is the share of such links in the corpus that this lemma hangs free beside.
        habit = np.minimum(join_counts[joins.join_key] / (join_counts[joins.link_key] + 1), 1)
        details = joins.joins_head, ~joins.joins_head, joins.unmatched, habit
        for channel, detail in zip(_CHANNELS, details, strict=True):
            name = f"{channel}@{_SIDES[joins.side]}"
            channels[name] = largest(joins.strength * detail, cell_rows, len(cells))
        prior = joins.prior * (1 + joins.unmatched) / 2
        support = (joins.strength * np.maximum(prior, habit)).astype(np.float32)
        channels["support"] = np.maximum(
            channels["support"], largest(support, cell_rows, len(cells))
        )
        # A verb and its particle are one word, which the open gold shows too rarely to teach.
        of_particles = largest(joins.strength * joins.is_particle, cell_rows, len(cells))
        channels[DECISIVE] = np.maximum(channels[DECISIVE], of_particles)
        # Each cell's reason is that of its strongest join.
        is_strongest = support == channels["support"][cell_rows]
        explained = cell_rows[is_strongest]
        wording[explained] = 2 * joins.side + (habit > prior)[is_strongest]
        neighbours = text.sides[joins.side].position[joins.neighbour]
        others[joins.side, explained] = neighbours[is_strongest]
    reasons = Reasons(Labels(_WORDINGS, wording), others)
    return Evidence.on(cells, channels, advocates=True, reasons=reasons)


def _possible_joins(text: Bitext, parse: Parse, draft: Verdict) -> Iterator[Joins]:
    """Yield the joins of each side that has trees."""
    ends, lemmas = draft.cells.tokens(text), _lemma_keys(text, parse)
    for side, trees in enumerate(parse.sides):
        if not trees:
            continue
        other = 1 - side
        partner, confidence = partners(ends[side], ends[other], draft.confidence, len(trees.head))
        # Every dependency is tried in both directions.
        dependent = np.flatnonzero((trees.head != ROOT) & ~trees.tagged(("PUNCT",)))
        token = np.concatenate([dependent, trees.head[dependent]])
        neighbour = np.concatenate([trees.head[dependent], dependent])
        # A token is free as far as it lacks any partner but its neighbour's.
        freedom = np.where(partner[token] == partner[neighbour], 1, 1 - confidence[token])
        keep = (confidence[neighbour] > _LEAST_CONFIDENCE) & (freedom > _LEAST_FREEDOM)
        dependent, token, neighbour = np.tile(dependent, 2)[keep], token[keep], neighbour[keep]
        shared_partner, joins_head = partner[neighbour], dependent == token
        link_key = _link_keys(lemmas[side][neighbour], lemmas[other][shared_partner], side)
        yield Joins(
            side=side,
            token=token,
            neighbour=neighbour,
            partner=shared_partner,
            strength=confidence[neighbour] * freedom[keep].astype(np.float32),
            joins_head=joins_head,
            is_particle=joins_head & trees.related(("compound:prt",))[dependent],
            prior=np.where(joins_head, _relation_priors(trees)[dependent], _DEFAULT_PRIOR),
            unmatched=_unmatched(trees.upos[dependent], shared_partner, parse.sides[other]),
            link_key=link_key,
            join_key=combine(combine(lemmas[side][token], lemmas[side][neighbour], side), link_key),
        )


def _lemma_keys(text: Bitext, parse: Parse) -> list[Keys]:
    """Return the keys of each side's lemmas or, where it has no trees, of its words."""
    sides = zip(text.sides, parse.sides, strict=True)
    return [token_keys(trees.lemma if trees else side.words) for side, trees in sides]


def _link_keys(lemmas: Keys, partner_lemmas: Keys, side: int) -> Keys:
    """Key links as seen from one side. The final 1 keeps them apart from other pairs of lemmas."""
    return combine(partner_lemmas, lemmas, side, 1)


def _relation_priors(trees: Trees) -> Floats:
    priors = np.full(len(trees.head), _DEFAULT_PRIOR, np.float32)
    for relation, prior in reversed(_RELATION_PRIORS.items()):
        priors[trees.related((relation,))] = prior
    return priors


def _unmatched(upos: Ints, heads: Ints, trees: Trees | None) -> Floats:
    """Return 1 for each of `heads` that has no dependent of the given part of speech, else 0."""
    if not trees:
        return np.full(len(heads), _UNKNOWN)
    dependents = Tally().add(combine(trees.head, trees.upos), np.ones(len(trees.head))).table()
    unmatched: Floats = (dependents[combine(heads, upos)] == 0).astype(np.float64)
    return unmatched
