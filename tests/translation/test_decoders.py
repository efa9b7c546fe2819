"""Both decoders against exhaustive search, on random rules, weights and language models."""

import itertools
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from translation.test_language_model import text_of

from somagent.corpus.aligned import Sentences
from somagent.translation import features
from somagent.translation.decoding import Batch
from somagent.translation.features import INDEX
from somagent.translation.language_model import estimate
from somagent.translation.options import Option, Options
from somagent.translation.search import Limits

WIDE_OPEN = 3000, 20_000  # a beam and a number of pops that prune nothing


def case(seed, length, gapped):
    """Make a batch of one sentence with random options, a language model and weights."""
    chance = random.Random(seed)
    lines = [" ".join(chance.choices("abcde", k=chance.randint(1, 6))) for _ in range(30)]
    model, entries, gaps = estimate(text_of(lines), chance.randint(1, 4)), [], []

    def choices(symbols):
        found = []
        for _ in range(chance.randint(1, 2)):
            words = [*symbols, *chance.choices(range(3, 9), k=chance.randint(1, 2))]  # 8 is unknown
            found.append(Option(chance.sample(words, len(words)), {"direct": -3 * chance.random()}))
        return found

    for begin, end in itertools.combinations(range(length + 1), 2):
        inner = [s for s in itertools.combinations(range(begin, end + 1), 2) if s != (begin, end)]
        holes = [()] if end - begin == 1 or chance.random() < 0.4 else []
        if gapped:
            two = [(*a, *b) for a, b in itertools.combinations(inner, 2) if a[1] < b[0]]
            holes += [hole for hole in inner + two if chance.random() < 0.25]
        for hole in holes:
            entries.append(((0, begin, end), choices([-1, -2][: len(hole) // 2])))
            gaps.append([*hole, 0, 0, 0, 0][:4])
    options, numbers = Options.of(entries), np.random.default_rng(seed)
    options.matches[:, 3:7] = gaps
    options.orientations[:] = np.log(numbers.choice([0.1, 0.5], options.orientations.shape))
    options.labels[:] = numbers.integers(2, size=options.labels.shape)
    weights = features.starting_weights() + numbers.normal(0, 0.1, features.COUNT).astype("f")
    batch = Batch.of(Options.join([options]), Sentences(np.array([0, length]), None), model)
    return batch, model, weights


def rules(options):
    for _, *span, group in options.matches.tolist():
        for rule in range(options.group_starts[group], options.group_starts[group + 1]):
            yield (
                *span,
                rule,
                options.words[options.word_starts[rule] : options.word_starts[rule + 1]].tolist(),
            )


def check(batch, model, weights, system, reach, every):
    """Compare a decoder's list with `every` derivation, given as words and a score."""
    best = {}
    for words, score in every:
        best[words] = max(best.get(words, -np.inf), score)
    for words in best:
        fluency = model.log_probabilities(np.array([0, len(words)]), np.array(words, np.int32))[0]
        best[words] += weights[INDEX["language-model"]] * fluency
    (found,) = batch.decode(model, weights, system, Limits(*WIDE_OPEN, reach), 40)
    listed = [tuple(found.words[a:b].tolist()) for a, b in itertools.pairwise(found.word_starts)]
    assert found.scores == pytest.approx(
        sorted(best.values(), reverse=True)[: len(listed)], abs=1e-3
    )
    assert found.scores == pytest.approx([best[words] for words in listed], abs=1e-3)
    assert found.scores == pytest.approx(found.values @ weights, abs=1e-3)
    assert len(set(listed)) == len(listed) >= min(len(best), 2)


@given(st.integers(0, 10**6), st.integers(1, 5), st.integers(0, 6))
def test_the_beam_decoder_finds_what_exhaustive_search_finds(seed, length, reach):
    batch, model, weights = case(seed, length, gapped=False)
    options, first = batch.options, INDEX["monotone-before"]
    every_rule = list(rules(options))

    def translations(left, last):
        if not left:
            yield (), 0
        for begin, end, *_, rule, words in every_rule if left else ():
            span, jump = set(range(begin, end)), abs(begin - last[1])
            if span <= left and jump <= reach and (begin == min(left) or end - min(left) <= reach):
                how = 0 if begin == last[1] else 1 if end == last[0] else 2
                score = options.values[rule] @ weights + weights[INDEX["distortion"]] * jump
                score += weights[first + how] * options.orientations[rule, how]
                if last[2] is not None:
                    score += weights[first + 3 + how] * options.orientations[last[2], 3 + how]
                for rest, more in translations(left - span, (begin, end, rule)):
                    yield (*words, *rest), score + more

    check(batch, model, weights, "phrase", reach, translations(set(range(length)), (-1, 0, None)))


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.integers(1, 5))
def test_the_chart_decoder_finds_what_exhaustive_search_finds(seed, length):
    batch, model, weights = case(seed, length, gapped=True)
    options = batch.options
    every_rule = list(rules(options))

    def items(begin, end):
        for *_, a, b, c, d, rule, symbols in (row for row in every_rule if row[:2] == (begin, end)):
            for parts in itertools.product(*(items(*gap) for gap in ((a, b), (c, d)) if gap[1])):
                words = [w for s in symbols for w in (parts[-1 - s][0] if s < 0 else [s])]
                unfit = sum(part[2] != options.labels[rule, 1 + n] for n, part in enumerate(parts))
                score = options.values[rule] @ weights + weights[INDEX["mismatch"]] * unfit
                yield tuple(words), score + sum(part[1] for part in parts), options.labels[rule, 0]

    def glued(end):
        if not end:
            yield (), 0
        for begin in range(end):
            for (left, before), (right, score, _) in itertools.product(
                glued(begin), items(begin, end)
            ):
                yield left + right, before + score + weights[INDEX["glue"]]

    check(batch, model, weights, "samt", 0, glued(length))
