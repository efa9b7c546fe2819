"""Fit the weights of somagent/methods/beads/weights.py to the dev document of Text+Berg."""

from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from benchmarks import data
from benchmarks.sentences import Gold, read_set
from somagent.corpus.tokenise import tokenise
from somagent.jobs.sentence_encoder import SentenceEncoder, encoder_of
from somagent.jobs.sentences import DocumentPair, match_documents
from somagent.methods.beads.lengths import window_sums
from somagent.methods.beads.search import SHAPES, SOURCE_ONLY, TARGET_ONLY, Band, bead_probabilities

_DISAGREEMENT = -7.0  # A bead that contradicts the gold is unlikely, but the gold has errors too.
_RIDGE = 0.3  # This penalty on the squares keeps the weights of rare features small.
_WORDS_BESIDE_ENCODER = (
    0.05  # It is fixed, as a fit on languages that the encoder knows gives zero.
)


def agreeing_beads(band: Band, gold: Gold) -> np.ndarray:
    """Flag the gold's beads, and any bead among sentences whose gold the search cannot express."""
    shapes = list(map(tuple, SHAPES.tolist()))
    points = band.points()
    agrees = np.zeros((band.starts[-1], len(shapes)), np.bool_)
    is_settled = [np.zeros(ends[-1]) for ends in points]
    for source, target in gold:
        if not (source and target):
            agrees[np.isin(points[0] - 1, source), SOURCE_ONLY] = True
            agrees[np.isin(points[1] - 1, target), TARGET_ONLY] = True
        elif (shape := (len(source), len(target))) in shapes and _has_no_gap(source, target):
            is_end = (points[0] == source[-1] + 1) & (points[1] == target[-1] + 1)
            agrees[is_end, shapes.index(shape)] = True
        else:
            continue
        is_settled[0][list(source)], is_settled[1][list(target)] = 1, 1
    settled = sum(window_sums(is_settled[n])[points[n]][:, SHAPES[:, n]] for n in (0, 1))
    return agrees | (settled == 0)


def _has_no_gap(*sides: tuple[int, ...]) -> bool:
    return all(side[-1] - side[0] + 1 == len(side) for side in sides)


def fit(band: Band, features: dict, gold: Gold, fixed: dict[str, float]) -> dict[str, float]:
    """Maximise the probability of the paths that agree with the gold."""
    penalty = np.where(agreeing_beads(band, gold), 0, _DISAGREEMENT).astype(np.float32)
    names = [name for name in features if name not in fixed]
    tables = np.stack([np.broadcast_to(features[n], penalty.shape) for n in names], -1, dtype="f")
    given = sum(weight * features[name] for name, weight in fixed.items())

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = tables @ weights.astype(np.float32) + given
        expected, of_all = bead_probabilities(band, scores)
        observed, of_gold = bead_probabilities(band, scores + penalty)
        gradient = np.tensordot(expected - observed, tables) + 2 * _RIDGE * weights
        return of_all - of_gold + _RIDGE * weights @ weights, gradient

    found = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", tol=1e-6)
    return dict(zip(names, found.x.round(2).tolist(), strict=True)) | fixed


def fitted_weights(folder: Path, encoder: SentenceEncoder | None) -> dict[str, float]:
    """Fit in the band, and with the lexicon, that the shipped weights lead to."""
    [(source, target, gold)] = read_set(folder, "textberg-dev.de-fr")
    pair = DocumentPair((tokenise(source), tokenise(target)), encoder)
    features = dict(pair.matching.features(pair.words(match_documents([pair]))))
    fixed = {"words": _WORDS_BESIDE_ENCODER} if encoder else {}
    return fit(pair.matching.band, features, gold, fixed)


def main() -> None:
    folder = data.arguments(__doc__).parse_args().data
    print("WITHOUT_ENCODER =", fitted_weights(folder, None))
    print("WITH_ENCODER =", fitted_weights(folder, encoder_of("contextual")))


if __name__ == "__main__":
    main()
