"""Transfer rules as phrases.

A sure rule marks the phrase pairs that spell it out. A lexical rule is between lemmas, so it also
translates the inflections that the corpus lacks.
"""

from dataclasses import dataclass

import numpy as np

from somagent.corpus.aligned import Pairs
from somagent.corpus.columns import Columns, Floats, Ints, Keys
from somagent.corpus.text import Labels
from somagent.methods.kernels.keys import combine, token_keys
from somagent.methods.kernels.tables import Tally
from somagent.methods.phrases import phrase_scores
from somagent.methods.phrases.phrase_pairs import SRC_BEGIN, SRC_END
from somagent.methods.phrases.phrase_scores import Phrases
from somagent.translation.analysis import Rewritten
from somagent.translation.options import Options
from somagent.translation.tables import RuleTable, best_rows, target_words

SURE = 0.4  # a rule counts as sure from this probability on
_COMMON = 10  # a word form that occurs less often gets its lemma's translations too
_TABLE_LIMIT = 10  # translations kept for a lemma
# These features carry over into a translation. Case and gender belong to the source language.
_CARRIED_OVER = ("Number", "Person", "Tense", "VerbForm", "Mood", "Degree")


def confidences(source: Rewritten, rules: Pairs, spans: Ints) -> Floats:
    """Give each phrase pair the confidence of the rules with its first and last source token."""
    starts, tokens = source.groups(rules.source)
    rule_spans = combine(tokens[starts[:-1]], tokens[starts[1:] - 1] + 1)
    by_span = Tally().add(rule_spans, rules.confidence).table()
    return np.minimum(by_span[combine(spans[:, SRC_BEGIN], spans[:, SRC_END])], 1)


@dataclass(frozen=True, eq=False)
class LemmaRules(Columns):
    """Translations by lemma and inflection, and by lemma alone."""

    table: RuleTable

    @classmethod
    def learn(cls, source: Rewritten, phrases: Phrases) -> LemmaRules:
        """Learn from the phrase pairs whose source is one whole content word."""
        assert source.analysis.trees is not None
        begins, ends = phrases.spans[:, SRC_BEGIN], phrases.spans[:, SRC_END]
        is_content = source.analysis.trees.tagged(("NOUN", "VERB", "ADJ", "ADV"))[source.origin]
        pairs = np.flatnonzero((ends - begins == 1) & (ends <= len(source.origin)))
        pairs = pairs[(is_content & ~source.is_part)[begins[pairs]]]
        # Each pair counts twice: under its inflected key, and under its lemma's.
        keys, pairs = np.concatenate(_keys(source, begins[pairs])), np.tile(pairs, 2)
        scored = phrase_scores.score(keys, phrases.keys[1][pairs], phrases.weights[pairs])
        rows = best_rows(keys, scored, _TABLE_LIMIT)
        targets = target_words(phrases, pairs[scored.example[rows]])
        marked = {"lemma": np.ones(len(scored.example), np.float32)}
        return cls(RuleTable.of(keys, scored, rows, targets, marked))

    def options(self, source: Rewritten, seen: Ints) -> Options:
        """Translate rare words as their lemma in this inflection, or else in any.

        `seen` says how often each token's form occurred in training.
        """
        tokens = np.flatnonzero((seen < _COMMON) & ~source.is_part)
        inflected, lemma = map(self.table.find, _keys(source, tokens))
        return self.table.options(source.places(tokens), np.where(inflected >= 0, inflected, lemma))


def _keys(source: Rewritten, tokens: Ints) -> tuple[Keys, Keys]:
    """Return a key for each token's lemma with its inflection, and one for its lemma alone."""
    assert source.analysis.trees is not None
    trees, origins = source.analysis.trees, source.origin[tokens]
    lemma = combine(token_keys(trees.lemma)[origins], trees.upos[origins])
    inflections = tuple(
        "|".join(feature for feature in bundle.split("|") if feature.startswith(_CARRIED_OVER))
        for bundle in trees.features.names
    )
    inflection = token_keys(Labels(inflections, trees.features.ids[origins]))
    return combine(lemma, inflection), lemma
