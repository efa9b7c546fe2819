"""Translation rules by the key of their source side, as a system keeps them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from somagent.corpus.aligned import Runs, Sentences, ranges
from somagent.corpus.columns import Array, Columns, Flags, Floats, Ints, Keys
from somagent.corpus.links import largest
from somagent.methods.phrases.phrase_pairs import TGT_BEGIN, span_keys
from somagent.methods.phrases.phrase_scores import Phrases, Scored, commonest
from somagent.translation import features
from somagent.translation.options import GROUP, Options

_SOURCE_COUNT, _PAIR_COUNT = 1, 2  # columns of `Scored.counts`
# Tables are cut before any tuning, by these weights of the four scores. p(e|f) counts most.
_PRUNING_WEIGHTS = np.array([0.5, 0.25, 2, 0.5], np.float32)
_STEPS_PER_UNIT = 50  # that score is rounded to 16 bits, which sort quickly


@dataclass(frozen=True, eq=False)
class RuleTable(Columns):
    """A phrase table, or a grammar's rules. The first three columns are by source side."""

    keys: Keys  # ascending
    seen: Ints  # how often the source side occurred
    starts: Ints  # source side n has the rules starts[n]:starts[n + 1]
    word_starts: Ints
    words: Ints
    names: tuple[str, ...]  # of the features in `values`
    values: Floats  # (rules, names), float16
    orientations: Floats | None = None
    labels: Ints | None = None

    @classmethod
    def of(
        cls,
        source_keys: Keys,
        scored: Scored,
        rows: Ints,
        target_sides: Runs,
        extra_features: Mapping[str, Array],
        orientations: Floats | None = None,
        labels: Ints | None = None,
    ) -> RuleTable:
        """Make a table of the `rows` that `best_rows` chose, whose words are `target_sides`.

        `source_keys` are by occurrence. The last three arguments are by row of `scored`.
        """
        keys = source_keys[scored.example[rows]]
        firsts = np.flatnonzero(_differs_from_last(keys))
        rarity = 1 / scored.counts[rows, _PAIR_COUNT]
        extras = [values[rows] for values in extra_features.values()]
        columns = [*scored.scores[rows].T, rarity, *extras]
        return cls(
            keys[firsts],
            scored.counts[rows[firsts], _SOURCE_COUNT],
            np.append(firsts, len(rows)).astype(np.int32),
            target_sides[0],
            target_sides[1].astype(np.int32),
            (*features.TRANSLATION, "rarity", *extra_features),
            np.stack([column.astype(np.float16) for column in columns], axis=1),
            None if orientations is None else np.log(orientations[rows]).astype(np.float16),
            None if labels is None else labels[rows].astype(np.int16),
        )

    def find(self, keys: Keys) -> Ints:
        """Return the number of the source side that has each key, or -1."""
        if not len(self.keys):
            return np.full(len(keys), -1)
        at = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        return np.where(self.keys[at] == keys, at, -1)

    def occurrences(self, keys: Keys) -> Ints:
        """Return how often the source side with each key occurred in training."""
        if not len(self.keys):
            return np.zeros(len(keys), np.int64)
        sources = self.find(keys)
        return np.where(sources >= 0, self.seen[sources], 0)

    def options(self, spans: Ints, sources: Ints, *, shared: bool = False) -> Options:
        """Match the rules of each source side in `sources`, a result of `find`, to its span.

        Each match gets a copy of its rules, so that features can be set for that place alone.
        If `shared`, all the matches of a source side use one copy.
        """
        spans, sources = spans[sources >= 0], sources[sources >= 0]
        groups = np.arange(len(sources))
        if shared:
            sources, groups = np.unique(sources, return_inverse=True)
        group_starts, rows = ranges(self.starts[sources], self.starts[sources + 1])
        word_starts, words = ranges(self.word_starts[rows], self.word_starts[rows + 1])
        options = Options.plain(spans, group_starts, word_starts, self.words[words])
        options.matches[:, GROUP] = groups
        options.values[:, [features.INDEX[name] for name in self.names]] = self.values[rows]
        if self.orientations is not None:
            options.orientations[:] = self.orientations[rows]
        if self.labels is not None:
            options.labels[:] = self.labels[rows]
        return options

    def phrases(self, text: Sentences, words: Keys, longest: int) -> Options:
        """Look up every span of up to `longest` tokens. The text's tokens have the keys `words`."""
        begins = np.arange(len(words)).repeat(longest)
        ends, sentences = begins + 1 + np.arange(len(begins)) % longest, text.sentence_of[begins]
        inside = ends <= text.starts[sentences + 1]
        begins, ends, sentences = begins[inside], ends[inside], sentences[inside]
        first_tokens = text.starts[sentences]
        spans = np.stack([sentences, begins - first_tokens, ends - first_tokens], axis=1)
        return self.options(spans, self.find(span_keys(words, begins, ends)))


def best_rows(source_keys: Keys, scored: Scored, limit: int) -> Ints:
    """Choose the `limit` best rows of `scored` for each source side, in the order of their keys."""
    keys = source_keys[scored.example]
    rows = np.argsort(keys)
    opens_group = _differs_from_last(keys[rows])
    groups, firsts = np.cumsum(opens_group) - 1, np.flatnonzero(opens_group)
    merit = scored.scores[rows] @ _PRUNING_WEIGHTS
    cost = np.clip(-merit * _STEPS_PER_UNIT, 0, np.iinfo(np.uint16).max).astype(np.uint16)
    rank_in_group = np.arange(len(rows)) - firsts[groups]
    chosen: Ints = rows[np.lexsort((rows, cost, groups))][rank_in_group < limit]
    return chosen


def phrase_table(
    phrases: Phrases, limit: int, extra_features: Mapping[str, Floats], labels: Ints | None = None
) -> RuleTable:
    """Make a table with the `limit` best translations of each source phrase.

    `extra_features` and `labels` are by occurrence; a rule gets the largest value and the usual
    label. Rules with labels are for the chart decoder, which has no use for orientations.
    """
    source_keys, scored, row_count = phrases.keys[0], phrases.scored, len(phrases.scored.example)
    rows = best_rows(source_keys, scored, limit)
    targets = target_words(phrases, scored.example[rows])
    extras = {
        name: largest(values, scored.row_of, row_count) for name, values in extra_features.items()
    }
    if labels is None:
        return RuleTable.of(source_keys, scored, rows, targets, extras, phrases.orientations)
    usual_labels, _ = commonest(scored.row_of, labels, row_count)
    with_no_gaps = np.pad(usual_labels[:, None], [(0, 0), (0, 2)])
    return RuleTable.of(source_keys, scored, rows, targets, extras, labels=with_no_gaps)


def target_words(phrases: Phrases, occurrences: Ints) -> Runs:
    """Return the target's word ids for some occurrences of phrase pairs."""
    starts, tokens = ranges(*phrases.spans[occurrences, TGT_BEGIN:].T)
    return starts, phrases.corpus.target.words.ids[tokens]


def _differs_from_last(keys: Keys) -> Flags:
    return np.append(True, keys[1:] != keys[:-1])[: len(keys)]
