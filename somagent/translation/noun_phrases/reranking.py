"""The features that only a whole phrase shows, and the maximum entropy model over them."""

from dataclasses import dataclass

import numpy as np

from somagent.corpus.aligned import Aligned, Sentences
from somagent.corpus.columns import Columns, Flags, Floats, Ints, Keys, owners_of
from somagent.corpus.compiled import kernel
from somagent.corpus.trees import Trees
from somagent.methods.kernels.keys import combine
from somagent.methods.kernels.shapes import shapes
from somagent.methods.kernels.tables import Table, Tally, look_up
from somagent.methods.phrases.phrase_pairs import extended, span_keys
from somagent.translation.analysis import Rewritten

_LONGEST, _OFTEN = 7, 10
NGRAM_FEATURES = 2 * _LONGEST
SYNTAX = (
    "number-kept",
    "number-changed",
    "preposition-dropped",
    "preposition-added",
    "disagreement",
)
_NOUN, _MODIFIER, _ADPOSITION = 1, 2, 3
_MAJORITY = 0.8
_STRENGTH = 2.0  # of the prior, which keeps weights near the base model's


def count_ngrams(text: Sentences) -> Table:
    """Those of up to seven words that hold no punctuation, as noun phrases hardly do."""
    tally, words = Tally(), text.words.ids.astype(np.uint64)
    stretch = (
        np.cumsum(is_mark := shapes(text.words).punctuation[text.words.ids]) + text.sentence_of
    )
    begins = np.flatnonzero(~is_mark)
    for size in range(1, _LONGEST + 1):
        begins = begins[begins + size <= len(words)]
        begins = begins[stretch[begins + size - 1] == stretch[begins]]
        tally.add(span_keys(words, begins, begins + size), np.ones(len(begins), np.float32))
    return tally.table()


@kernel
def ngram_features(slots: Keys, starts: Ints, words: Ints) -> Floats:
    """Whether the phrase occurs, and whether all its 2- to 7-grams do: at all, and ten times."""
    found = np.zeros((len(starts) - 1, NGRAM_FEATURES), np.float32)
    for row in range(len(found)):
        rarest = np.full(_LONGEST, np.inf)
        for begin in range(starts[row], starts[row + 1]):
            key, count = np.uint64(0), np.float32(1)
            for n in range(min(_LONGEST, starts[row + 1] - begin)):
                key = extended(key, words[begin + n])
                count = look_up(slots, key) if count else count
                rarest[n] = min(rarest[n], count)
        length = starts[row + 1] - starts[row]
        rarest[0] = rarest[length - 1] if 0 < length <= _LONGEST else 0
        for n in range(_LONGEST):
            found[row, 2 * n], found[row, 2 * n + 1] = rarest[n] >= 1, rarest[n] >= _OFTEN
    return found


def _grammar(trees: Trees) -> tuple[Ints, Ints]:
    """Each token's kind, and its number: 1 singular, 2 plural, 0 neither."""
    tags = (("NOUN",), ("DET", "ADJ"), ("ADP",))
    kinds = np.select([trees.tagged(own) for own in tags], [_NOUN, _MODIFIER, _ADPOSITION])
    return kinds, trees.having("Number=Sing") + 2 * trees.having("Number=Plur")


@dataclass(frozen=True, eq=False)
class Syntax(Columns):
    """A candidate is not parsed: each word has the tag and number that it nearly always has."""

    tags: Ints
    numbers: Ints
    linked: Table  # nouns, by source key and target word

    @classmethod
    def learn(cls, source: Rewritten, corpus: Aligned, trees: Trees) -> "Syntax":
        words, size, usual = (
            corpus.target.words.ids[: len(trees.head)],
            len(corpus.target.words.names),
            [],
        )
        for values in _grammar(trees):
            counts = np.bincount(4 * words.astype(np.int64) + values, minlength=4 * size).reshape(
                -1, 4
            )
            usual.append(
                (counts.argmax(1) * (counts.max(1) >= _MAJORITY * counts.sum(1))).astype(np.int8)
            )
        i, j = corpus.ends
        i, j = i[nouns := usual[0][corpus.target.words.ids[j]] == _NOUN], j[nouns]
        keys = combine(source.keys[i], corpus.target.words.ids[j])
        return cls(usual[0], usual[1], Tally().add(keys, np.ones(len(keys))).table())

    def features(
        self, source: Rewritten, phrases: tuple[Ints, Ints], owners: Ints, starts: Ints, words: Ints
    ) -> Floats:
        """Of candidates, each for its one of the `phrases`, which are runs of source tokens."""
        assert source.analysis.trees is not None
        kinds, numbers = (own[source.origin] for own in _grammar(source.analysis.trees))
        numbers *= ~source.is_part  # it is the whole compound's
        known = np.where(words < len(self.tags), words, 0)
        own = source.keys[phrases[1]], kinds[phrases[1]], numbers[phrases[1]]
        return _syntax(
            self.linked.slots,
            phrases[0],
            own,
            owners,
            starts,
            (known, self.tags[known], self.numbers[known]),
        )


@kernel
def _syntax(
    slots: Keys,
    phrase_starts: Ints,
    source: tuple[Keys, Ints, Ints],
    owners: Ints,
    starts: Ints,
    target: tuple[Ints, Ints, Ints],
) -> Floats:
    found = np.zeros((len(owners), len(SYNTAX)), np.float32)
    for row in range(len(owners)):
        balance, modifiers = 0, 0
        for token in range(phrase_starts[owners[row]], phrase_starts[owners[row] + 1]):
            balance += source[1][token] == _ADPOSITION
            best, number = np.float32(0), 0
            for at in range(starts[row], starts[row + 1] if source[1][token] == _NOUN else 0):
                links = look_up(slots, extended(source[0][token], target[0][at]))
                if links > best:
                    best, number = links, target[2][at]
            if number and source[2][token]:
                found[row, int(number != source[2][token])] += 1
        for at in range(starts[row], starts[row + 1]):  # a base NP is a run of modifiers and nouns
            balance -= target[1][at] == _ADPOSITION
            if target[1][at] in (_NOUN, _MODIFIER):
                own = target[2][at]
                found[row, 4] += own * modifiers == 2
                modifiers = (own or modifiers) * (target[1][at] == _MODIFIER)
            else:
                modifiers = 0
        found[row, 2], found[row, 3] = max(balance, 0), max(-balance, 0)
    return found


def log_shares(scores: Floats, starts: Ints) -> Floats:
    """The softmax within each list."""
    owners = owners_of(starts)
    scores = scores - np.maximum.reduceat(scores, starts[:-1])[owners]
    shares: Floats = scores - np.log(np.add.reduceat(np.exp(scores), starts[:-1]))[owners]
    return shares


def fit(values: Floats, starts: Ints, right: Flags, prior: Floats) -> Floats:
    """The weights that make the right candidates likeliest. A list that has none says nothing."""
    from scipy.optimize import minimize

    owners, table = owners_of(starts), values.astype(np.float64)
    useful = (np.bincount(owners, right) > 0)[owners]

    def loss(weights: Floats) -> tuple[float, Floats]:
        shares = np.exp(log_shares(table @ weights, starts))
        reached = np.bincount(owners, shares * right) + 1e-300
        excess, stray = shares * useful - shares * right / reached[owners], weights - prior
        cost = -np.log(reached[np.unique(owners[right])]).sum() + _STRENGTH * stray @ stray / 2
        return float(cost), excess @ table + _STRENGTH * stray

    found: Floats = minimize(loss, prior, jac=True, method="L-BFGS-B").x.astype(np.float32)
    return found
