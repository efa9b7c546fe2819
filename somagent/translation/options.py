"""Translation options: the rules that a decoder may choose from, and where they apply.

A rule is a target side with its features. The rules of one source side are a group, and a match
says that a group applies to some span of some sentence.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Floats, Ints, join_starts, owners_of, starts_of
from somagent.corpus.compiled import kernel
from somagent.translation import features

# The columns of a match. Words are counted from the sentence's start. Each gap has two columns,
# its begin and its end, which are both 0 if the rule has no such gap.
SENTENCE, BEGIN, END, FIRST_GAP, SECOND_GAP, GROUP = 0, 1, 2, 3, 5, 7
# A rule that was not learned gets these for monotone, swap and discontinuous, before and after.
_USUAL_ORIENTATIONS = np.log([0.6, 0.1, 0.3] * 2)


class Option(NamedTuple):
    """One translation of a span, with those of its features that are not zero."""

    words: Sequence[int]
    features: Mapping[str, float]


class Options(NamedTuple):
    """The translation options of some sentences. Among a rule's words, -1 and -2 are its gaps."""

    matches: Ints  # (matches, 8)
    group_starts: Ints  # group n has the rules group_starts[n]:group_starts[n + 1]
    word_starts: Ints  # rule n has the words word_starts[n]:word_starts[n + 1]
    words: Ints
    values: Floats  # (rules, features): those that do not depend on the context
    orientations: Floats  # (rules, 6): log probabilities
    labels: Ints  # (rules, 3): of the rule and of its gaps

    @classmethod
    def plain(cls, spans: Ints, group_starts: Ints, word_starts: Ints, words: Ints) -> Options:
        """Match group n to span n. Only the features that count rules and words are set."""
        matches, rules = np.zeros((len(spans), GROUP + 1), np.int32), len(word_starts) - 1
        matches[:, : spans.shape[1]], matches[:, GROUP] = spans, np.arange(len(spans))
        values = np.zeros((rules, features.COUNT), np.float32)
        values[:, features.INDEX["rules"]] = 1
        values[:, features.INDEX["words"]] = np.bincount(owners_of(word_starts), words >= 0, rules)
        orientations = np.tile(_USUAL_ORIENTATIONS.astype(np.float32), (rules, 1))
        labels = np.zeros((rules, 3), np.int16)
        return cls(matches, group_starts, word_starts, words, values, orientations, labels)

    @classmethod
    def of(cls, entries: Iterable[tuple[Sequence[int], Sequence[Option]]]) -> Options:
        """Collect pairs of a span, (sentence, begin, end), and its translations."""
        entries = [(span, group) for span, group in entries if group]
        rules = [rule for _, group in entries for rule in group]
        options = cls.plain(
            np.array([span for span, _ in entries], np.int32).reshape(-1, 3),
            starts_of([len(group) for _, group in entries]),
            starts_of([len(rule.words) for rule in rules]),
            np.array([word for rule in rules for word in rule.words], np.int32),
        )
        for row, rule in enumerate(rules):
            for name, value in rule.features.items():
                options.values[row, features.INDEX[name]] = value
        return options

    @classmethod
    def join(cls, parts: Sequence[Options]) -> Options:
        """Merge options for the same sentences, and sort the matches by sentence, begin and end."""
        matches, group_starts, word_starts, *columns = zip(*parts, strict=True)
        first_groups = starts_of([len(starts) - 1 for starts in group_starts])[:-1]
        joined = np.concatenate(matches)
        joined[:, GROUP] += first_groups.repeat([len(part.matches) for part in parts])
        joined = joined[np.lexsort((joined[:, END], joined[:, BEGIN], joined[:, SENTENCE]))]
        starts = join_starts(group_starts), join_starts(word_starts)
        return cls(joined, *starts, *map(np.concatenate, columns))

    def feature(self, name: str) -> Floats:
        """Return one feature of every rule, as a view that can be written to."""
        return self.values[:, features.INDEX[name]]

    def token_spans(self, sentence_starts: Ints) -> tuple[Ints, Ints]:
        """Return each match's begin and end, counted through all the sentences."""
        first_tokens = sentence_starts[self.matches[:, SENTENCE]]
        return first_tokens + self.matches[:, BEGIN], first_tokens + self.matches[:, END]

    @property
    def group_of(self) -> Ints:
        """The group of each rule."""
        return owners_of(self.group_starts)


class Ranked(NamedTuple):
    """The rules of some options, scored and sorted under one set of weights."""

    scores: Floats  # the weighted sum of the features that need no context
    estimates: Floats  # that score, plus the language model's for the rule alone
    order: Ints  # each group's rules by falling estimate


@kernel
def rank(options: Options, lm_estimates: Floats, weights: Floats) -> Ranked:
    """Score every rule, and sort each group. Groups are small, so an insertion sort serves."""
    scores, group_starts = np.zeros(len(lm_estimates), np.float32), options.group_starts
    for rule in range(len(scores)):
        for feature in range(len(weights)):
            scores[rule] += options.values[rule, feature] * weights[feature]
    estimates = scores + weights[features.LANGUAGE_MODEL] * lm_estimates
    order = np.arange(len(scores)).astype(np.int32)
    for group in range(len(group_starts) - 1):
        for rule in range(group_starts[group], group_starts[group + 1]):
            at = rule
            while at > group_starts[group] and estimates[order[at - 1]] < estimates[rule]:
                order[at] = order[at - 1]
                at -= 1
            order[at] = rule
    return Ranked(scores, estimates, order)


class Vocabulary:
    """A system's target words, and those that one batch adds, such as names that it copies."""

    def __init__(self, words: Sequence[str], ids: Mapping[str, int]) -> None:
        self._words, self._ids = words, ids
        self._added_words: list[str] = []
        self._added_ids: dict[str, int] = {}

    def id(self, word: str) -> int:
        """Return the word's id. A new word gets the next free one."""
        if (known := self._ids.get(word, self._added_ids.get(word))) is not None:
            return known
        self._added_ids[word] = len(self._words) + len(self._added_words)
        self._added_words.append(word)
        return self._added_ids[word]

    def spell(self, ids: Iterable[int]) -> list[str]:
        """Return the words that have these ids."""
        size = len(self._words)
        return [self._words[n] if n < size else self._added_words[n - size] for n in ids]
