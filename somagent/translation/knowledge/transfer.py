"""Transfer rules as phrases. A sure rule marks the phrase pairs that spell it out. A lexical rule
is between lemmas, so it also translates the inflections that the corpus lacks."""

from dataclasses import dataclass

import numpy as np

from somagent.corpus.aligned import Pairs, ranges
from somagent.corpus.columns import Columns, Floats, Ints, Keys
from somagent.corpus.text import Labels
from somagent.methods.kernels.keys import combine, token_keys
from somagent.methods.kernels.tables import Tally
from somagent.methods.phrases import phrase_scores
from somagent.methods.phrases.phrase_scores import Phrases
from somagent.translation.analysis import Rewritten
from somagent.translation.options import Options
from somagent.translation.tables import RuleTable, best_rows

SURE = 0.4  # the probability of a rule
_RARE = 10  # occurrences of a form below which its lemma is asked too
_LIMIT = 10


def confidences(source: Rewritten, rules: Pairs, spans: Ints) -> Floats:
    """For each phrase pair, that of a sure rule that has the same first and last word."""
    starts, tokens = source.groups(rules.source)
    keys = combine(tokens[starts[:-1]], tokens[starts[1:] - 1] + 1)
    table = Tally().add(keys, rules.confidence).table()
    return np.minimum(table[combine(spans[:, 1], spans[:, 2])], 1)


@dataclass(frozen=True, eq=False)
class LemmaRules(Columns):
    table: RuleTable

    @classmethod
    def learn(cls, source: Rewritten, phrases: Phrases) -> "LemmaRules":
        """From the phrase pairs of one predicate each."""
        assert source.analysis.trees is not None
        spans, corpus = phrases.spans, phrases.corpus
        is_predicate = source.analysis.trees.tagged(("NOUN", "VERB", "ADJ", "ADV"))[source.origin]
        rows = np.flatnonzero(
            (spans[:, 2] - spans[:, 1] == 1) & (spans[:, 2] <= len(source.origin))
        )
        rows = rows[(is_predicate & ~source.is_part)[spans[rows, 1]]]
        keys, rows = np.concatenate(_keys(source, spans[rows, 1])), np.tile(rows, 2)
        scored = phrase_scores.score(keys, phrases.keys[1][rows], phrases.weights[rows])
        kept = best_rows(keys, scored, _LIMIT)
        starts, tokens = ranges(*spans[rows[scored.example[kept]], 3:].T)
        more = {"lemma": np.ones(len(scored.example), np.float32)}
        return cls(
            RuleTable.of(keys, scored, kept, (starts, corpus.target.words.ids[tokens]), more)
        )

    def options(self, source: Rewritten, seen: Ints) -> Options:
        """For rare words: the translations of the lemma in this inflection, or else in any."""
        tokens = np.flatnonzero((seen < _RARE) & ~source.is_part)
        inflected, lemma = map(self.table.find, _keys(source, tokens))
        return self.table.options(source.places(tokens), np.where(inflected >= 0, inflected, lemma))


def _keys(source: Rewritten, tokens: Ints) -> tuple[Keys, Keys]:
    assert source.analysis.trees is not None
    trees, own = source.analysis.trees, source.origin[tokens]
    lemma = combine(token_keys(trees.lemma)[own], trees.upos[own])
    # Case and gender are the source's own business; number, person and tense carry over.
    kept = ("Number", "Person", "Tense", "VerbForm", "Mood", "Degree")
    names = [
        "|".join(f for f in name.split("|") if f.startswith(kept)) for name in trees.features.names
    ]
    inflection = token_keys(Labels(tuple(names), trees.features.ids[own]))
    return combine(lemma, inflection), lemma
