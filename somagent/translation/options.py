"""What a decoder may choose from: rules, and the places in some sentences where they apply."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Floats, Ints, join_starts, owners_of, starts_of
from somagent.translation import features

# The columns of a match. Places count from the sentence's start; a gap that is absent is 0:0.
SENTENCE, BEGIN, END, FIRST_GAP, SECOND_GAP, GROUP = 0, 1, 2, 3, 5, 7
USUAL_ORIENTATIONS = np.log([0.6, 0.1, 0.3] * 2)


class Option(NamedTuple):
    words: Sequence[int]
    features: Mapping[str, float]


class Options(NamedTuple):
    """A match offers one group of rules. Among a rule's words, -1 and -2 are its gaps."""

    matches: Ints  # (matches, 8)
    group_starts: Ints
    word_starts: Ints
    words: Ints
    values: Floats  # (rules, features): those that do not depend on the context
    orientations: Floats  # (rules, 6)
    labels: Ints  # (rules, 3): of the rule and of its gaps

    @classmethod
    def plain(cls, spans: Ints, group_starts: Ints, word_starts: Ints, words: Ints) -> "Options":
        """A group for each (sentence, begin, end), with only the counts among its features."""
        matches, rules = np.zeros((len(spans), 8), np.int32), len(word_starts) - 1
        matches[:, : spans.shape[1]], matches[:, GROUP] = spans, np.arange(len(spans))
        values = np.zeros((rules, features.COUNT), np.float32)
        values[:, features.INDEX["rules"]] = 1
        values[:, features.INDEX["words"]] = np.bincount(owners_of(word_starts), words >= 0, rules)
        orientations = np.tile(USUAL_ORIENTATIONS.astype(np.float32), (rules, 1))
        labels = np.zeros((rules, 3), np.int16)
        return cls(matches, group_starts, word_starts, words, values, orientations, labels)

    @classmethod
    def of(cls, entries: Iterable[tuple[Sequence[int], Sequence[Option]]]) -> "Options":
        """From (sentence, begin, end) and its choices."""
        entries = [(span, choices) for span, choices in entries if choices]
        rules = [choice for _, choices in entries for choice in choices]
        offer = cls.plain(
            np.array([span for span, _ in entries], np.int32).reshape(-1, 3),
            starts_of([len(choices) for _, choices in entries]),
            starts_of([len(rule.words) for rule in rules]),
            np.array([word for rule in rules for word in rule.words], np.int32),
        )
        for row, rule in enumerate(rules):
            for name, value in rule.features.items():
                offer.values[row, features.INDEX[name]] = value
        return offer

    @classmethod
    def join(cls, offers: Sequence["Options"]) -> "Options":
        """With the matches in the order of their sentences, begins and ends."""
        matches, group_starts, word_starts, *columns = zip(*offers, strict=True)
        firsts = starts_of([len(starts) - 1 for starts in group_starts])[:-1]
        joined = np.concatenate(matches)
        joined[:, GROUP] += firsts.repeat([len(own) for own in matches])
        joined = joined[np.lexsort(joined[:, END::-1].T)]
        starts = join_starts(group_starts), join_starts(word_starts)
        return cls(joined, *starts, *map(np.concatenate, columns))

    def feature(self, name: str) -> Floats:
        """One feature of every rule, to read or to write."""
        return self.values[:, features.INDEX[name]]

    @property
    def group_of(self) -> Ints:
        return owners_of(self.group_starts)


class Vocabulary:
    """A system's target words, and those that one batch adds, such as names that it copies."""

    def __init__(self, names: Sequence[str], index: Mapping[str, int]) -> None:
        self._names, self._index, self._added, self._more = (
            names,
            index,
            dict[str, int](),
            list[str](),
        )

    def id(self, word: str) -> int:
        if (known := self._index.get(word, self._added.get(word))) is not None:
            return known
        self._more.append(word)
        return self._added.setdefault(word, len(self._names) + len(self._added))

    def spell(self, ids: Iterable[int]) -> list[str]:
        size = len(self._names)
        return [self._names[n] if n < size else self._more[n - size] for n in ids]
