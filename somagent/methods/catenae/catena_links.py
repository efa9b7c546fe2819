"""Links proposed from catenae: a word without a partner of its own joins the catena of its head or
dependent, and shares that word's partner. This links particles, function words and idioms."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Array, Floats, Ints, Keys
from somagent.corpus.evidence import Evidence, Verdict
from somagent.corpus.links import Cells, largest, partners
from somagent.corpus.text import Bitext
from somagent.corpus.trees import ROOT, Parse, Trees
from somagent.methods.kernels.keys import combine, token_keys
from somagent.methods.kernels.tables import Table, Tally

# Dependents that are part of their head's meaning, and how often they share its translation
# when they have none of their own.
_BOUND = {"compound:prt": 0.95, "expl": 0.9, "aux": 0.8, "fixed": 0.85, "det": 0.7, "flat": 0.6}
_BOUND |= {"compound": 0.75, "advmod": 0.5, "case": 0.45, "amod": 0.4}
_LOOSE = 0.2  # any other dependent
_LINKED = 0.3
_CHANNELS, _SIDES = ("joins_head", "joins_dependent", "unmatched", "habit"), ("source", "target")


class Joins(NamedTuple):
    """Ways in which tokens of one side could join a neighbour in their tree."""

    side: int
    token: Ints
    partner: Ints  # the neighbour's, on the other side
    strength: Floats  # of the neighbour's link
    free: Floats  # how far the token lacks any other partner
    downward: Array  # whether the token is the neighbour's dependent
    bond: Floats
    unmatched: Array  # whether the partner has no such dependent; a half without its tree
    catena: Keys  # the two lemmas
    translation: Keys  # the partner's lemma, with the neighbour's


def _lemmas(text: Bitext, parse: Parse) -> list[Keys]:
    sides = zip(text.sides, parse.sides, strict=True)
    return [token_keys(trees.lemma if trees else side.words) for side, trees in sides]


def _joins(text: Bitext, parse: Parse, draft: Verdict) -> Iterator[Joins]:
    ends, lemmas = draft.cells.tokens(text), _lemmas(text, parse)
    for side, (own, other) in enumerate((parse.sides, parse.sides[::-1])):
        if not own:
            continue
        size = len(own.head)
        partner, strength = partners(ends[side], ends[1 - side], draft.confidence, size)
        dependent = np.flatnonzero((own.head != ROOT) & ~own.tagged(("PUNCT",)))
        token = np.concatenate([dependent, own.head[dependent]])
        neighbour = np.concatenate([own.head[dependent], dependent])
        free = np.where(partner[token] == partner[neighbour], 1, 1 - strength[token])
        keep = (strength[neighbour] > _LINKED) & (free > 0.15)
        lower, token, neighbour = np.tile(dependent, 2)[keep], token[keep], neighbour[keep]
        bonds = np.full(size, _LOOSE, np.float32)
        for relation, bond in reversed(_BOUND.items()):
            bonds[own.related((relation,))] = bond
        unmatched = np.full(len(token), 0.5)
        if other:
            slots = _slots(other, np.arange(len(other.head)), other.head)
            filled = Tally().add(slots, np.ones(len(slots))).table()
            unmatched[:] = filled[_slots(own, lower, partner[neighbour])] == 0
        yield Joins(
            side,
            token,
            partner[neighbour],
            strength[neighbour],
            free[keep].astype(np.float32),
            lower == token,
            bonds[lower],
            unmatched,
            combine(lemmas[side][token], lemmas[side][neighbour], side),
            combine(lemmas[1 - side][partner[neighbour]], lemmas[side][neighbour], side, 1),
        )


def _slots(trees: Trees, dependents: Ints, heads: Ints) -> Keys:
    """Names a dependent's place: under this head, with this part of speech."""
    return combine(heads, trees.upos[dependents])


def count_joins(text: Bitext, parse: Parse, verdict: Verdict) -> Table:
    """How often two lemmas are linked, and how often a third hangs free beside one of them."""
    tally, ends = Tally(), verdict.cells.tokens(text)
    lemmas = [keys[end] for keys, end in zip(_lemmas(text, parse), ends, strict=True)]
    for joins in _joins(text, parse, verdict):
        tally.add(combine(joins.catena, joins.translation), joins.strength * joins.free)
        linked = combine(lemmas[1 - joins.side], lemmas[joins.side], joins.side, 1)
        tally.add(linked[verdict.accepted], verdict.confidence[verdict.accepted])
    return tally.table()


def propose(text: Bitext, parse: Parse, draft: Verdict, habits: Table) -> Evidence:
    """`habits` is the sum of `count_joins`, less one occurrence."""
    found = list(_joins(text, parse, draft))
    ends = [(j.partner, j.token) if j.side else (j.token, j.partner) for j in found]
    cells, rows = Cells.between(text, *map(np.concatenate, zip(*ends, strict=True)))
    names = ["support", *(f"{name}@{side}" for name in _CHANNELS for side in _SIDES)]
    values: dict[str, Array] = dict.fromkeys(names, np.zeros(len(cells), np.float32))
    for joins, own in zip(found, np.split(rows, [len(found[0].token)]), strict=False):
        together = habits[combine(joins.catena, joins.translation)]
        habit = np.minimum(together / (habits[joins.translation] + 1), 1)
        joined = joins.strength * joins.free
        channels = joins.downward, ~joins.downward, joins.unmatched, habit
        for name, channel in zip(_CHANNELS, channels, strict=True):
            values[f"{name}@{_SIDES[joins.side]}"] = largest(joined * channel, own, len(cells))
        bond = np.where(joins.downward, joins.bond, _LOOSE) * (1 + joins.unmatched) / 2
        support = largest(joined * np.maximum(bond, habit), own, len(cells))
        values["support"] = np.maximum(values["support"], support)
    return Evidence.on(cells, values, advocates=True)
