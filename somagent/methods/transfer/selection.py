"""Which translations of a predicate its arguments select. The Semantic agent asks about this."""

import numpy as np

from somagent.corpus.columns import Ints, Keys, gather_runs, starts_of
from somagent.corpus.text import Labels
from somagent.corpus.word_questions import Candidates, SelectedRules
from somagent.methods.kernels.keys import combine, token_keys
from somagent.methods.kernels.tables import Table
from somagent.methods.transfer.valency import Valency


def seen_rules(source: Valency, target_lemma: Labels, links: tuple[Ints, Ints]) -> Keys:
    """Return the key of a rule for each argument of each link's source token."""
    rows, slots = _slots_of(source, links[0])
    return _keys(source, slots, token_keys(target_lemma)[links[1][rows]])


def select(source: Valency, candidates: Candidates, counts: Table) -> SelectedRules:
    """Return the candidates that a counted rule selects, each with its best-attested argument."""
    rows, slots = _slots_of(source, candidates.tokens)
    count = counts[_keys(source, slots, token_keys(candidates.translation)[rows])]
    best_first = np.lexsort((-count, rows))
    best_first = best_first[count[best_first] > 0]
    selected, firsts = np.unique(rows[best_first], return_index=True)
    best = best_first[firsts]
    return SelectedRules(
        candidates.tokens[selected],
        candidates.translation.at(selected),
        source.argument[slots[best]],
        count[best],
    )


def _slots_of(side: Valency, tokens: Ints) -> tuple[Ints, Ints]:
    """List the slots of some tokens, each with the row of its token.

    A pronoun selects nothing, unless it is reflexive.
    """
    is_telling = ~side.trees.tagged(("PRON",)) | side.is_reflexive
    slots = np.flatnonzero(is_telling[side.argument])
    slots = slots[np.argsort(side.head[slots], kind="stable")]
    starts = starts_of(np.bincount(side.head[slots], minlength=len(side.trees.head)))
    rows = np.repeat(np.arange(len(tokens)), np.diff(starts)[tokens])
    return rows, slots[gather_runs(starts, tokens)]


def _keys(side: Valency, slots: Ints, translations: Keys) -> Keys:
    head, argument = side.word_keys[side.head[slots]], side.word_keys[side.argument[slots]]
    return combine(translations, head, side.marker_keys[slots], argument)
