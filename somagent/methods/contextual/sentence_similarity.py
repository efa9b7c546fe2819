"""How alike a sentence and its supposed translation are to MiniLM, without any adapter."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Floats, gather_runs, starts_of
from somagent.corpus.text import Labels
from somagent.corpus.tokenise import is_unspaced
from somagent.methods.contextual.backends import EncoderChoice, choose_arithmetic
from somagent.methods.contextual.encoder import load_encoder
from somagent.methods.contextual.loading import MINILM, exact_revision
from somagent.methods.kernels.vectors import unit_length

# MiniLM was taught on translations between English and these languages.
_TAUGHT = (
    "ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr "
    "ms my nb nl no pl pt ro ru sk sl sq sr sv th tr uk ur vi zh"
)
LANGUAGES = frozenset(_TAUGHT.split())
_SUBWORD_LAYER, _SENTENCE_LAYER = 5, 12
_MOST_SUBWORDS = 126  # It was taught on no longer texts.
_LONGEST_RUN = 20  # So many characters without a space stay within the subwords of one token.
_NO_TEXT = "."  # This stands for a sentence without tokens.
_LEAST_SPREAD = 0.05  # Cosines with unrelated sentences vary by at least this much.
_LEAST_WEIGHT = 0.01  # A word that moves its sentence's vector less than this is mostly noise.


class EncodedSentence(NamedTuple):
    """A sentence's vectors, all of unit length."""

    whole: Floats  # the mean of the last layer
    subwords: Floats  # (subwords, dimensions), from a middle layer


def encode(sentences: Sequence[Sequence[str]]) -> list[EncodedSentence]:
    """Encode lists of tokens. If the encoder cannot be had, this raises a `ConfigError`."""
    revision = exact_revision(MINILM, None)
    arithmetic = choose_arithmetic(MINILM, revision, "cpu", int8=True)
    layers = _SUBWORD_LAYER, _SENTENCE_LAYER
    encoder = load_encoder(EncoderChoice(MINILM, revision, layers, arithmetic))
    sentences = [_unsegmented(sentence) or [_NO_TEXT] for sentence in sentences]
    tokens = Labels.of(chain.from_iterable(sentences))
    vocabulary = encoder.tokeniser.split_vocabulary(tokens)
    subwords = [
        vocabulary.ids[gather_runs(vocabulary.starts, tokens.ids[begin:end])][:_MOST_SUBWORDS]
        for begin, end in pairwise(starts_of(list(map(len, sentences))).tolist())
    ]
    return [
        EncodedSentence(unit_length(last.sum(axis=0)), unit_length(middle))
        for middle, last in encoder.encode(subwords)
    ]


def _unsegmented(tokens: Sequence[str]) -> list[str]:
    """Join the words of a script without spaces again, as the encoder learned to read them."""
    runs: list[str] = []
    for token in tokens:
        has_room = runs and len(runs[-1]) + len(token) <= _LONGEST_RUN
        if has_room and is_unspaced(token) and is_unspaced(runs[-1]):
            runs[-1] += token
        else:
            runs.append(token)
    return runs


def similarities(
    sources: Sequence[EncodedSentence], targets: Sequence[EncodedSentence]
) -> dict[str, Floats]:
    """Measure each pair's likeness in several ways.

    The other pairs show how alike unrelated sentences of these languages and this subject are.
    """
    cosines = np.array([s.whole for s in sources]) @ np.array([t.whole for t in targets]).T
    cosine, others = np.diag(cosines), max(len(cosines) - 1, 1)
    by_chance = (cosines.sum(axis=0) + cosines.sum(axis=1) - 2 * cosine) / (2 * others)
    spread = max(float(cosines.std()), _LEAST_SPREAD)
    matches = np.array(
        [_match(s.subwords, t.subwords) for s, t in zip(sources, targets, strict=True)]
    )
    names = "least match", "most match", "least peak", "most peak", "mutual match"
    return {
        "cosine": cosine,
        "cosine by chance": by_chance,
        "cosine above chance": (cosine - by_chance) / spread,
        **dict(zip(names, matches.T, strict=True)),
    }


def _match(source: Floats, target: Floats) -> list[float]:
    """Match subwords greedily, as BERTScore does.

    Return each side's mean best cosine, the smaller first; how far that stands above the mean of
    all cosines; and the cosines of the subwords that choose each other, as a share of all subwords.
    """
    cosines = source @ target.T
    best = sorted(float(cosines.max(axis=axis).mean()) for axis in (0, 1))
    is_mutual = (cosines == cosines.max(axis=0)) & (cosines == cosines.max(axis=1, keepdims=True))
    mutual = 2 * float(cosines[is_mutual].sum()) / sum(cosines.shape)
    return [*best, *(side - float(cosines.mean()) for side in best), mutual]


def word_similarities(
    whole: EncodedSentence, without: EncodedSentence, other: EncodedSentence
) -> dict[str, float]:
    """Measure how far the `other` side has the meaning of one word of a `whole` sentence.

    The word is known by what the sentence lacks `without` it.
    """
    meaning = whole.whole - without.whole
    weight = max(float(meaning @ meaning), _LEAST_WEIGHT)
    cosine = float(whole.whole @ other.whole)
    by_novelty = (whole.subwords @ without.subwords.T).max(axis=1).argsort()
    of_word = by_novelty[: max(len(whole.subwords) - len(without.subwords), 1)]
    cosines = whole.subwords @ other.subwords.T
    best, best_there = cosines.max(axis=1), cosines.max(axis=0)
    shortfall = best_there[cosines.argmax(axis=1)] - best  # This is zero for a mutual choice.
    gain = float(without.whole @ other.whole) - cosine
    return {
        "cosine": cosine,
        "word's weight": weight**0.5,
        "gain without word": float(np.arcsinh(gain / _LEAST_WEIGHT)),
        "meaning kept": float(np.clip(meaning @ (other.whole - without.whole) / weight, -1, 2)),
        "word's mean match": float(best[of_word].mean()),
        "word's best match": float(best[of_word].max()),
        "word's peak": float(best[of_word].mean() - cosines[of_word].mean()),
        "word's mean shortfall": float(shortfall[of_word].mean()),
        "word's least shortfall": float(shortfall[of_word].min()),
        "mean match": float(best.mean()),
        "mean match@other": float(best_there.mean()),
        "least match@other": float(best_there.min()),
    }
