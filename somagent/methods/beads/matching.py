"""The alignment of two texts' sentences by all the evidence, as a conditional random field."""

from collections.abc import Iterator, Sequence

import numpy as np

from somagent.corpus.columns import Flags, Floats, Ints
from somagent.methods.beads.coverage import Affinity, coverage_scores
from somagent.methods.beads.form import Outline, form_features
from somagent.methods.beads.lengths import LengthModel, rough_path
from somagent.methods.beads.search import (
    IS_PAIRED,
    SHAPES,
    SOURCE_ONLY,
    TARGET_ONLY,
    Band,
    bead_probabilities,
    best_path,
)
from somagent.methods.beads.weights import WITH_ENCODER, WITHOUT_ENCODER

# The band is narrow, and grows around the places where the path touches its edge.
_WIDTH = 4  # sentences on each side of the earlier path
_MOST_WIDENINGS, _WIDENING_FACTOR = 5, 3
_WIDENING_REACH = 4  # It grows this many band widths before and after such a place.

# The weights with an encoder suit languages that it knows well, where a word's log odds are about
# this high. Where they are lower, the weights move towards those without an encoder.
_FULL_CLARITY, _LEAST_TRUST = 1.8, 0.2
# The weights were fitted to scanned yearbooks, where a tenth of the beads are omissions. In free
# translation, a short sentence that has its final mark is more often a part of a larger bead.
_ADDED_WEIGHTS = {"omitted": -1.0, "omitted with no mark": 1.0}
_LEAST_PROBABILITY = 0.45  # A bead raises the expected F-score if it has about half of that.


class Matching:
    """The best alignment so far of two texts, each of one sentence or more.

    It begins as a rough path by lengths and `anchors`, which are likely pairs of sentences.
    `meanings` is the affinity of words by an encoder, if there is one.
    """

    def __init__(
        self, source: Sequence[str], target: Sequence[str], anchors: Ints, meanings: Affinity | None
    ) -> None:
        self._outlines = Outline.of(source), Outline.of(target)
        self._meanings = meanings
        self.path = rough_path(self._outlines[0].lengths, self._outlines[1].lengths, anchors)
        self.confidence: Floats = np.zeros(0)  # This is each bead's probability.
        self._widths = np.full(len(source) + 1, _WIDTH)
        self._lay_band()

    def _lay_band(self) -> None:
        self.band = Band.around(self.path, self._widths)
        self._meaning_scores = self._meanings and coverage_scores(self.band, self._meanings)

    def features(self, words: Affinity | None) -> Iterator[tuple[str, Floats | Flags]]:
        """Yield the name and the table of each feature of the beads in the band."""
        source, target = self._outlines
        model = LengthModel.of_path(source.lengths, target.lengths, self.path)
        yield from form_features(self.band, source, target, model)
        if words:
            yield "words", coverage_scores(self.band, words)
        if self._meaning_scores is not None:
            yield "meanings", self._meaning_scores
            yield "meanings against", np.minimum(self._meaning_scores, 0)

    def improve(self, words: Affinity | None) -> None:
        """Align again, with this affinity of words and with what the path shows of the texts."""
        self._search(words)
        for _ in range(_MOST_WIDENINGS):
            if not self._widen():
                return
            self._search(words)

    def _search(self, words: Affinity | None) -> None:
        scores = np.zeros((self.band.starts[-1], len(SHAPES)), np.float32)
        trust = self._trust_in_encoder()
        for name, table in self.features(words):
            weight = trust * WITH_ENCODER[name] + (1 - trust) * WITHOUT_ENCODER.get(name, 0)
            scores += np.float32(weight + _ADDED_WEIGHTS.get(name, 0)) * table
        probabilities, _ = bead_probabilities(self.band, scores)
        self.path, self.confidence = _likeliest_beads(self.band, probabilities)

    def meaning_of_beads(self) -> Floats:
        """Return the encoder's log odds for each bead of the path. An omission has zero."""
        assert self._meaning_scores is not None
        return self.band.along(self.path, self._meaning_scores)

    def _trust_in_encoder(self) -> float:
        """Return up to 1, by how clearly the encoder sees translations in the path's beads."""
        if self._meanings is None:
            return 0
        tokens = np.diff(
            [starts[ends] for starts, ends in zip(self._meanings.starts, self.path.T, strict=True)]
        )
        is_paired = tokens.all(axis=0)
        clarity = self.meaning_of_beads().sum() / max(np.sqrt(tokens[:, is_paired]).sum(), 1)
        return float(np.clip(clarity / _FULL_CLARITY, _LEAST_TRUST, 1))

    def _widen(self) -> bool:
        """Widen the band wherever the path is close to its edge, and tell whether it was."""
        i, j = self.path.T
        low, high = self.band.low[i], self.band.high[i]
        at_edge = ((j <= low) & (low > 0)) | ((j >= high) & (high < j[-1]))
        if not at_edge.any():
            return False
        touches = np.bincount(i[at_edge], minlength=len(self._widths))
        reach = _WIDENING_REACH * int(self._widths.max())
        near_touch = np.convolve(touches, np.ones(2 * reach + 1))[reach:-reach] > 0
        self._widths = np.where(near_touch, _WIDENING_FACTOR * self._widths, self._widths)
        self._lay_band()
        return True


def _likeliest_beads(band: Band, probabilities: Floats) -> tuple[Ints, Floats]:
    """Return the path with the most right beads to be expected, and each bead's probability."""
    gains = np.where(IS_PAIRED, probabilities - np.float32(_LEAST_PROBABILITY), np.float32(0))
    path, _ = best_path(band, [gains])
    # An omitted sentence is the same bead wherever it stands among those of the other side.
    pooled = probabilities.copy()
    for shape, boundaries in zip((SOURCE_ONLY, TARGET_ONLY), band.points(), strict=True):
        pooled[:, shape] = np.bincount(boundaries, probabilities[:, shape])[boundaries]
    return path, band.along(path, pooled).clip(0, 1)
