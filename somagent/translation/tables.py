"""Translation rules by the key of their source side, as a system keeps them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from somagent.corpus.aligned import Runs, Sentences, ranges
from somagent.corpus.columns import Array, Columns, Floats, Ints, Keys
from somagent.corpus.links import largest
from somagent.methods.phrases.phrase_pairs import span_keys
from somagent.methods.phrases.phrase_scores import Phrases, Scored, commonest
from somagent.translation import features
from somagent.translation.options import GROUP, Options


@dataclass(frozen=True, eq=False)
class RuleTable(Columns):
    keys: Keys  # ascending
    seen: Ints  # how often each source side occurred
    starts: Ints  # its rules
    word_starts: Ints
    words: Ints
    names: tuple[str, ...]
    values: Floats  # (rules, names), float16
    orientations: Floats | None = None
    labels: Ints | None = None

    @classmethod
    def of(
        cls,
        source: Keys,
        scored: Scored,
        rows: Ints,
        target: Runs,
        more: Mapping[str, Array],
        orientations: Floats | None = None,
        labels: Ints | None = None,
    ) -> "RuleTable":
        """`rows` come from `best_rows`, and `target` has their words. The rest is by scored row."""
        keys = source[scored.example[rows]]
        firsts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1])[: len(keys)])
        columns = [*scored.scores[rows].T, 1 / scored.counts[rows, 2]]
        return cls(
            keys[firsts],
            scored.counts[rows[firsts], 1],
            np.append(firsts, len(rows)).astype(np.int32),
            target[0],
            target[1].astype(np.int32),
            (*features.TRANSLATION, "rarity", *more),
            np.stack(
                [own.astype(np.float16) for own in (*columns, *(m[rows] for m in more.values()))], 1
            ),
            None if orientations is None else np.log(orientations[rows]).astype(np.float16),
            None if labels is None else labels[rows].astype(np.int16),
        )

    def find(self, keys: Keys) -> Ints:
        """The number of each source side, or -1."""
        if not len(self.keys):
            return np.full(len(keys), -1)
        at = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        return np.where(self.keys[at] == keys, at, -1)

    def occurrences(self, keys: Keys) -> Ints:
        sources = self.find(keys)
        return np.where(sources >= 0, self.seen[sources], 0) if len(self.seen) else sources + 1

    def options(self, spans: Ints, sources: Ints, *, shared: bool = False) -> Options:
        """The rules of those `sources` that were found, at their `spans`. Matches of one source
        have a group each, unless it is `shared`."""
        spans, sources = spans[sources >= 0], sources[sources >= 0]
        groups = np.arange(len(sources))
        if shared:
            sources, groups = np.unique(sources, return_inverse=True)
        group_starts, rows = ranges(self.starts[sources], self.starts[sources + 1])
        word_starts, words = ranges(self.word_starts[rows], self.word_starts[rows + 1])
        offer = Options.plain(spans, group_starts, word_starts, self.words[words])
        offer.matches[:, GROUP] = groups
        offer.values[:, [features.INDEX[name] for name in self.names]] = self.values[rows]
        for own, kept in ((offer.orientations, self.orientations), (offer.labels, self.labels)):
            if kept is not None:
                own[:] = kept[rows]
        return offer

    def phrases(self, text: Sentences, words: Keys, longest: int) -> Options:
        """Wherever a source side occurs in the text, whose tokens have the keys `words`."""
        begins = np.arange(len(words)).repeat(longest)
        ends, sentence = begins + 1 + np.arange(len(begins)) % longest, text.sentence_of[begins]
        inside = ends <= text.starts[sentence + 1]
        begins, ends, sentence = begins[inside], ends[inside], sentence[inside]
        spans = np.stack(
            [sentence, begins - text.starts[sentence], ends - text.starts[sentence]], 1
        )
        return self.options(spans, self.find(span_keys(words, begins, ends)))


def best_rows(source: Keys, scored: Scored, limit: int) -> Ints:
    """Up to `limit` rows for each source side, in the order of their keys."""
    keys = source[scored.example]
    keys = keys[rows := np.argsort(keys)]
    new = np.append(True, keys[1:] != keys[:-1])[: len(keys)]
    merit = scored.scores[rows] @ np.array([0.5, 0.25, 2, 0.5], np.float32)
    steps = np.clip(-merit * 50, 0, 0xFFFF).astype(np.uint64)
    group, firsts = np.cumsum(new) - 1, np.flatnonzero(new)
    order = np.lexsort((rows, steps.astype(np.uint16), group))
    chosen: Ints = rows[order][np.arange(len(rows)) - firsts[group] < limit]
    return chosen


def phrase_table(
    phrases: Phrases, limit: int, more: Mapping[str, Floats], labels: Ints | None = None
) -> RuleTable:
    """`more` and `labels` are by occurrence; a row gets the largest value and the usual label.
    Rules with labels are for the chart decoder, which has no use for orientations."""
    scored, size = phrases.scored, len(phrases.scored.example)
    rows = best_rows(phrases.keys[0], scored, limit)
    starts, tokens = ranges(*phrases.spans[scored.example[rows], 3:].T)
    values = {name: largest(own, scored.row_of, size) for name, own in more.items()}
    common = (
        phrases.keys[0],
        scored,
        rows,
        (starts, phrases.corpus.target.words.ids[tokens]),
        values,
    )
    if labels is None:
        return RuleTable.of(*common, orientations=phrases.orientations)
    usual = commonest(scored.row_of, labels, size)[0]
    return RuleTable.of(*common, labels=np.pad(usual[:, None], [(0, 0), (0, 2)]))
