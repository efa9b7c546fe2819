"""Parts of speech from a word's partner, and from its spelling and its neighbours."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from somagent.corpus.columns import Columns, Floats, Ints, Keys
from somagent.corpus.trees import UPOS
from somagent.methods.kernels.keys import combine, token_keys
from somagent.methods.syntax.lending.classifier import Classifier, feature_rows
from somagent.methods.syntax.lending.projection import Projection
from somagent.methods.syntax.word_shapes import flagged, is_number, is_punctuation, is_symbol

_SLOTS = 1 << 16
_TRUST = 1.5  # A sure link adds so much to the logit of its partner's tag.
_FIRST_TRUST = 4.0  # While the links are all that is known, they count so many times more.
_RUNNER_UP = 0.98  # Another tag that fits the partner gets this share, so it loses only a tie.
_OFTEN_UNLINKED = ("ADP", "DET", "PRON")  # Languages differ most in their use of these.
_UNLINKED_BONUS = 0.5  # So much is added to their logits, for a word without a partner.
_CERTAIN = 100.0  # No learned weight outweighs this.


@dataclass(frozen=True, eq=False)
class LentTagger(Columns):
    classifier: Classifier

    @classmethod
    def untrained(cls) -> LentTagger:
        return cls(Classifier.untrained(len(UPOS)))

    @classmethod
    def fit(cls, projection: Projection) -> LentTagger:
        """Learn from the linked words, tag all words, and learn again from those tags."""
        features, evidence, linked = _features(projection), _evidence(projection), projection.linked
        projected = softmax(_FIRST_TRUST * evidence[linked], axis=1)
        first = Classifier.fit(features[linked], projected, _SLOTS)
        completed = softmax(first.scores(features) + evidence, axis=1)
        return cls(Classifier.fit(features, completed, _SLOTS))

    def tag(self, projection: Projection) -> Ints:
        scores = self.classifier.scores(_features(projection)) + _evidence(projection)
        upos: Ints = scores.argmax(axis=1).astype(np.int8)
        return upos


def _evidence(projection: Projection) -> Floats:
    """What the partner and the kind of characters add to the logit of each tag of each token."""
    words, trust = projection.words, _TRUST * projection.confidence
    evidence = np.zeros((len(trust), len(UPOS)), np.float32)
    evidence[np.arange(len(trust)), projection.upos] = trust
    evidence[np.ix_(~projection.linked, np.isin(UPOS, _OFTEN_UNLINKED))] = _UNLINKED_BONUS

    tagged, related = projection.tagged, projection.related
    translated_name = tagged("PROPN") & ~projection.is_copied
    runners_up = [
        ("NOUN", translated_name),  # as in "the Commission"
        ("ADJ", (translated_name | tagged("NOUN")) & related("compound")),  # "state aid"
        ("ADJ", tagged("VERB") & related("amod")),  # "developed countries"
        ("VERB", tagged("AUX") & ~projection.is_direct),  # Its main verb has no partner.
        ("PRON", tagged("AUX") & related("aux:pass")),  # A reflexive often stands for a passive.
    ]
    for tag, fits in runners_up:
        evidence[fits, UPOS.index(tag)] = _RUNNER_UP * trust[fits]

    evidence[flagged(words, str.islower), UPOS.index("PROPN")] = -_CERTAIN
    evidence[:, np.isin(UPOS, ("PUNCT", "SYM"))] = -_CERTAIN
    for tag, test in (("PUNCT", is_punctuation), ("SYM", is_symbol), ("NUM", is_number)):
        evidence[flagged(words, test), UPOS.index(tag)] = _CERTAIN
    return evidence


def _features(projection: Projection) -> Keys:
    words, near = projection.words, projection.neighbours
    word, ending = token_keys(words), token_keys(words, -2)
    is_first = near(word, -1) == 0
    shape = combine(flagged(words, str.islower), flagged(words, str.isupper), is_first)
    return feature_rows(
        shape,
        word,
        combine(word, shape),
        combine(projection.is_copied, shape),
        *(token_keys(words, length) for length in (4, 6)),
        *(combine(token_keys(words, -length), shape) for length in (1, 2, 3, 4)),
        *(near(keys, offset) for keys in (word, ending) for offset in (-1, 1)),
        combine(near(shape, -1), shape, near(shape, 1)),
    )
