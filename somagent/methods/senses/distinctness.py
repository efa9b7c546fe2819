"""Whether two translations of a word are one sense or two.

They are one where they mean much the same and a map cannot tell their contexts apart. They are two
where that is clearly not so, and both are settled translations of the word. Between lies doubt.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os.path import commonprefix
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel

from somagent.corpus.columns import Floats
from somagent.methods.kernels.vectors import unit_length
from somagent.methods.senses import som
from somagent.methods.senses.sense_memory import Example

_FOLDS = 4
_MAP_WIDTH = 4
_MOST_CONTEXTS = 60  # of each translation; more would cost time and change little
_OVERLAP_SMOOTHING = 2  # links; one link that two translations share may be an error
# Between a word's frequent translations, German and Spanish vectors reach this median cosine.
_SOUND_MEDIAN_COSINE = 0.44
_NOISE_GAIN = 1.5  # Noise spreads cosines as well as lowering them, so it is made up for amply.
_PAIRS_FOR_HALF_TRUST = 50  # In a small corpus, the few such pairs may all be real senses.
_LINKS_FOR_HALF_TRUST = 1  # A few links may all come from one loose or misaligned passage.
_RARE_COSINE = 0.5  # Without contexts to go by, translations must be this close to be one sense.

# Two translations are forms of one word if they share a stem, which covers most of the shorter.
_STEM_LETTERS = 4
_SHORT_STEM_LETTERS = 3  # This is enough where it is the whole of the shorter word.
_STEM_SHARE = 0.6
# They are so too if they begin alike, are similar throughout and end differently: juega and jugar.
_SIMILAR_PREFIX = 2  # letters
_LEAST_SIMILARITY = 0.7
_ENDING_LETTERS = 2


class Measures(NamedTuple):
    """What is measured of two translations of one word."""

    cosine: float  # of their pipeline vectors
    overlap: float  # how far they also translate the same other words
    separability: float  # how well a map tells their contexts apart
    affinity: float  # how far each stands among words that are closer to it than to the other
    # The last two do not say whether the meanings differ, but how much a difference counts.
    log_dedication: float  # A loose paraphrase differs too, but mostly translates other words.
    adjective: float  # An adjective's translation mostly follows its noun, in the same sense.


class Comparison(NamedTuple):
    """The result of comparing a translation with a sense."""

    is_same: bool
    distinctness: float  # the probability that the translation is a sense of its own


class _Model(NamedTuple):
    """A logistic regression for "these are two senses".

    It was fitted on model-labelled pairs; `benchmarks.sense_inventory` has them, and fits it anew.
    """

    weights: Measures
    bias: float
    one_sense: float  # Meanings and contexts that differ by less than this make one sense.

    def compare(self, measures: Measures, links: int) -> Comparison:
        """Judge a translation by its measures, and trust them less the fewer `links` it has."""
        difference = np.dot(self.weights, measures._replace(log_dedication=0, adjective=0))
        if difference < self.one_sense:
            return Comparison(is_same=True, distinctness=0)
        log_odds = np.dot(self.weights, measures) + self.bias
        trust = links / (links + _LINKS_FOR_HALF_TRUST)
        return Comparison(is_same=False, distinctness=trust / (1 + math.exp(-log_odds)))


_WITH_VECTORS = _Model(Measures(-5.13, -4.23, 3.42, 4.37, 0.18, -1.56), bias=-1.01, one_sense=-0.54)
_WITHOUT_VECTORS = _Model(Measures(0, -5.71, 4.86, 0, 0.04, -1.3), bias=-3.59, one_sense=1.97)
_HIGHEST_AFFINITY = 0.4  # This is assumed as long as no contexts are known.


@dataclass
class Translation:
    """What the corpus shows of one translation of one word."""

    name: str
    links: int
    dedication: float  # the share of its occurrences in which it translates this word
    other_words: Mapping[str, int]  # its links to the other words that it translates
    vector: Floats | None = None  # the mean of its pipeline vectors, at unit length
    examples: list[Example] = field(default_factory=list)  # the word's, with this translation
    # The mean vectors of the words around it in those examples, added up for each shard.
    surroundings: list[Floats] = field(default_factory=list)
    vector_noise: float = 0  # of the pipeline, as the function of this name measures it


def compare(
    sense: Sequence[Translation], translation: Translation, tag: str, seed: int
) -> Comparison:
    """Compare a translation with those of a sense, of a word with the part of speech `tag`."""
    at_best = compare_at_best(sense, translation, tag)
    if at_best.is_same:  # No map could keep them apart, so none is trained.
        return at_best
    examples = [example for member in sense for example in member.examples]
    apart = separability(examples, translation.examples, seed)
    measures = measure(sense, translation, tag)._replace(separability=apart)
    return _model(translation).compare(measures, translation.links)


def compare_at_best(sense: Sequence[Translation], translation: Translation, tag: str) -> Comparison:
    """Compare them as if a map told all their contexts apart, which is quick."""
    if any(are_forms_of_one_word(member, translation) for member in sense):
        return Comparison(is_same=True, distinctness=0)
    return _model(translation).compare(measure(sense, translation, tag), translation.links)


def _model(translation: Translation) -> _Model:
    return _WITHOUT_VECTORS if translation.vector is None else _WITH_VECTORS


def measure(sense: Sequence[Translation], translation: Translation, tag: str) -> Measures:
    """Measure all but the separability, which is left at its highest."""
    noise = translation.vector_noise
    return Measures(
        cosine=noise + (1 - noise) * cosine(sense, translation),
        overlap=_overlap(sense[0], translation),
        separability=1 - _chance_error(_MOST_CONTEXTS, min(translation.links, _MOST_CONTEXTS)),
        affinity=_affinity(sense[0], translation),
        log_dedication=math.log(min(sense[0].dedication, translation.dedication)),
        adjective=float(tag == "ADJ"),
    )


def fits(sense: Sequence[Translation], rare: Translation) -> bool:
    """Whether a translation that is too rare for a map to judge belongs to a sense."""
    is_form = any(are_forms_of_one_word(member, rare) for member in sense)
    return is_form or cosine(sense, rare) >= _RARE_COSINE


def cosine(sense: Sequence[Translation], translation: Translation) -> float:
    """Return the cosine of a translation with the closest one of a sense, or 0 without vectors."""
    vectors = [member.vector for member in sense if member.vector is not None]
    if translation.vector is None or not vectors:
        return 0
    return max(float(np.sum(vector * translation.vector)) for vector in vectors)


def vector_noise(cosines: Sequence[float]) -> float:
    """Return the share of the way to 1 by which a pipeline's cosines have to be raised.

    The `cosines` are those between frequent translations of the same word, most of which are
    synonyms. Where even they are low, as with spaCy's English vectors, a low cosine proves little.
    """
    if not cosines:
        return 0
    median = min(float(np.median(cosines)), _SOUND_MEDIAN_COSINE)
    trust = len(cosines) / (len(cosines) + _PAIRS_FOR_HALF_TRUST)
    return _NOISE_GAIN * trust * (_SOUND_MEDIAN_COSINE - median) / (1 - median)


def separability(first: Sequence[Example], second: Sequence[Example], seed: int) -> float:
    """Measure how well a map tells two sets of contexts apart that it was not trained on.

    The measure is the cross-validated area under the ROC curve, less the standard error that it
    has by chance, so that a few contexts prove little.
    """
    first, second = first[:_MOST_CONTEXTS], second[:_MOST_CONTEXTS]
    if min(len(first), len(second)) < 2:  # A fold would have no example of one translation.
        return 0
    contexts = np.array([example.context for example in (*first, *second)], np.float32)
    is_second = np.arange(len(contexts)) >= len(first)
    folds, scores = np.arange(len(contexts)) % _FOLDS, np.zeros(len(contexts))
    for fold in range(_FOLDS):
        held = folds == fold
        trained = som.train_map(contexts[~held], is_second[~held].astype(np.intp), _MAP_WIDTH, seed)
        read = som.read_map(trained.centre, trained.units, trained.labels, contexts[held])
        scores[held] = read.probabilities[:, 1]
    area = (1 + np.sign(scores[is_second, None] - scores[~is_second]).mean()) / 2
    return float(area) - _chance_error(len(first), len(second))


def _chance_error(first: int, second: int) -> float:
    """Return the standard error of the area under the curve, for so many random scores a class."""
    return math.sqrt((first + second + 1) / (12 * first * second))


def are_forms_of_one_word(first: Translation, second: Translation) -> bool:
    """Tell by their spelling whether two translations are forms or compounds of one word.

    Where there are vectors, which show most of that, only the last letter may differ.
    """
    names = first.name, second.name
    prefix, shorter = len(commonprefix(names)), min(map(len, names))
    if shorter >= _SHORT_STEM_LETTERS and first.name[-shorter:] == second.name[-shorter:]:
        return True  # The longer one only narrows the other, as Nationalhymne does Hymne.
    if first.vector is not None and second.vector is not None:
        return prefix >= max(shorter - 1, _SHORT_STEM_LETTERS)
    if prefix >= max(min(_STEM_LETTERS, shorter), _SHORT_STEM_LETTERS, _STEM_SHARE * shorter):
        return True
    return (
        prefix >= _SIMILAR_PREFIX
        and first.name[-_ENDING_LETTERS:] != second.name[-_ENDING_LETTERS:]
        and Indel.normalized_similarity(*names) >= _LEAST_SIMILARITY
    )


def _affinity(first: Translation, second: Translation) -> float:
    """Return the cosine between how two translations differ and how their surroundings differ.

    Premio stands near Nobel and precio near petróleo. Synonyms that two texts happen to prefer have
    different surroundings too, but not in the direction of their own difference.
    """
    if first.vector is None or second.vector is None:
        return 0
    if not (first.surroundings and second.surroundings):
        return _HIGHEST_AFFINITY
    means = [np.sum(found.surroundings, axis=0) / len(found.examples) for found in (first, second)]
    return float(
        np.sum(unit_length(means[0] - means[1]) * unit_length(first.vector - second.vector))
    )


def _overlap(first: Translation, second: Translation) -> float:
    """Measure how far two translations also translate the same other words, as synonyms do.

    The measure is the cosine of the square roots of their link counts.
    """
    shared = sorted(first.other_words.keys() & second.other_words.keys())
    product = sum(math.sqrt(first.other_words[word] * second.other_words[word]) for word in shared)
    sizes = (sum(found.other_words.values()) + _OVERLAP_SMOOTHING for found in (first, second))
    return product / math.sqrt(math.prod(sizes))
