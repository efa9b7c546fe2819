"""The probability that a pair is a translation, and neither misaligned nor truncated.

Networks that were fitted on equal numbers of good and bad pairs give each pair's likelihood ratio
for each fault. The corpus's own shares of the faults are then estimated from those ratios, by EM
(Saerens et al. 2002), so that the probability is right whether few pairs are bad or all.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import chain, groupby
from operator import itemgetter

import numpy as np

from somagent.corpus.columns import Array, Flags, Floats, Ints
from somagent.corpus.links import Cells
from somagent.corpus.text import Bitext, Side
from somagent.jobs.review.association import Association, StemLexicon
from somagent.jobs.review.classifiers import Features, ReviewNetworks
from somagent.jobs.review.material import FEW_SHARDS, linked_shards
from somagent.jobs.review.words import count_by_sentence, is_word, kinds_of, without_code
from somagent.methods.kernels.shapes import shapes
from somagent.runs.run import Run

FAULTS = ("misaligned", "truncated")
_ENCODER_FEATURE = "cosine"  # A table that has this has all the encoder's features.
# It asks the encoder about the pairs with these numbers, and returns None if it cannot.
Similarity = Callable[[Ints], Mapping[str, Floats] | None]

_COUNTED_SHARDS = 30  # The lexicon learns from so many shards of a run.
_FITTED_SIZES = 20, 20_000  # The networks were fitted on corpora of so few to so many pairs.
_CLOSING_MARKS = frozenset(".!?…:;。！？؟।։።\"'”’»«“」』)）")
_LENGTH_SMOOTHING = 4  # These characters are added to each side, so that short ones may differ.
_WELL_KNOWN = 0.5  # A stem is well known if it usually has one of its known translations.

# Before any evidence, the corpus counts as having so many good, misaligned and truncated pairs.
_PRIOR_PAIRS = np.array([3.0, 0.7, 0.3])
# The networks understate plain cases, which would be lost if a share were taken as nearly zero.
_LEAST_SHARES = np.array([0.01, 0.02, 0.01])
_EM_STEPS = 50
_MOST_EM_PAIRS = 20_000  # So many pairs, evenly spread, fix the shares well enough.

_LEAST_DOUBT = 0.02  # The encoder is not asked about a pair whose verdict is less often wrong.
_EVENED_SHARE = 0.1  # In choosing whom to ask about, good and bad pairs each count as this common.
_LEAST_ASKED = 12  # The next most doubtful pairs fill a smaller batch, to show chance similarity.
_ASKED_AT_ONCE = 250  # The shares are estimated anew after so many answers.


def describer(run: Run, memories: Sequence[Run]) -> Callable[[Bitext, Cells], Features]:
    """Learn from a run and its memories, and return a function that describes a shard's pairs."""
    lexicon = StemLexicon.of(chain(*(linked_shards(r, _COUNTED_SHARDS) for r in (run, *memories))))
    samples = chain(*(linked_shards(r, FEW_SHARDS) for r in (run, *memories)))
    usual_ratio = _usual_length_ratio(text for text, _ in samples)
    return partial(_describe_shard, lexicon=lexicon, usual_ratio=usual_ratio)


def _usual_length_ratio(shards: Iterable[Bitext]) -> float:
    """Return the median log ratio of the sides' lengths, among the pairs that end alike."""
    ratios = [np.zeros(1)]  # This gives a corpus without such pairs a ratio too.
    for text in shards:
        source, target = map(_is_closed, text.sides)
        filled = (text.source.lengths > 0) & (text.target.lengths > 0)
        ratios.append(_length_ratio(text)[filled & (source == target)])
    return float(np.median(np.concatenate(ratios)))


def _describe_shard(
    text: Bitext, links: Cells, lexicon: StemLexicon, usual_ratio: float
) -> Features:
    """Describe each pair of a shard, with the features of its longer side first."""
    excess = _length_ratio(text) - usual_ratio
    sides = list(map(_side_features, text.sides, lexicon.associations(text, links), strict=True))
    characters = sum(_characters(side) for side in text.sides)
    by_name: dict[str, Array] = {
        "corpus": np.full(len(text), np.log1p(np.clip(len(lexicon.counted.keys), *_FITTED_SIZES))),
        "length ratio": np.minimum(abs(excess), 2),
        "length deviation": np.log1p(abs(excess) * np.sqrt(characters)),
    }
    for name in sides[0]:
        by_name[f"{name}@longer"] = np.where(excess > 0, sides[1][name], sides[0][name])
        by_name[f"{name}@shorter"] = np.where(excess > 0, sides[0][name], sides[1][name])
    return Features.of(by_name)


def _side_features(side: Side, stems: Association) -> dict[str, Array]:
    def total(values: Array) -> Array:
        return np.bincount(stems.sentence, values, len(side.text))

    count = total(np.ones(len(stems.sentence))) + 1
    gain = total(np.maximum(stems.log_ratio, 0))
    well_known = stems.expected > _WELL_KNOWN
    return {
        "words": np.log1p(count_by_sentence(side, is_word(side))),
        "closed": _is_closed(side),
        "expected": total(stems.expected) / count,
        "met": total(stems.met) / count,
        "gain": np.log1p(gain),
        "mean gain": gain / count,
        "mean loss": total(np.minimum(stems.log_ratio, 0)) / count,
        "evidence": np.arcsinh(total(stems.log_ratio)),
        "repeated evidence": np.arcsinh(total(stems.repeated_log_ratio)),
        "copies": np.log1p(total(stems.copy_log_ratio)),
        "mean copies": total(stems.copy_log_ratio) / count,
        "missed": total(well_known & (stems.log_ratio < 0)) / (total(well_known) + 1),
    }


def _characters(side: Side) -> Array:
    """Count each sentence's characters, without white space and code."""
    lengths = shapes(side.words).length * ~kinds_of(side.words).is_code
    return np.bincount(side.sentence_of, lengths[side.words.ids], len(side.text))


def _length_ratio(text: Bitext) -> Floats:
    source, target = (_characters(side) + _LENGTH_SMOOTHING for side in text.sides)
    ratio: Floats = np.log(target / source)
    return ratio


def _is_closed(side: Side) -> Flags:
    """Flag the sentences that end as a whole sentence does, before any code."""
    tokens = np.flatnonzero(~kinds_of(side.words).is_code[side.words.ids])
    last_tokens = tokens[np.diff(side.sentence_of[tokens], append=-1) != 0]
    ids, names = side.words.ids[last_tokens].tolist(), side.words.names
    is_closed = np.zeros(len(side.text), np.bool_)
    is_closed[side.sentence_of[last_tokens]] = [names[id][-1:] in _CLOSING_MARKS for id in ids]
    return is_closed


def sentences_of(run: Run, pairs: Ints) -> list[tuple[str, ...]]:
    """Return the source and then the target of each of these pairs, as tokens without code."""
    sentences = []
    for shard, places in groupby((run.locate(pair + 1) for pair in pairs.tolist()), itemgetter(0)):
        sides = run.board.view(shard).text.sides
        sentences += [tuple(without_code(side, pair)) for _, pair in places for side in sides]
    return sentences


def probabilities(
    features: Features,
    counts: Flags,
    networks: ReviewNetworks,
    similarity: Similarity,
    most_asked: int,
) -> tuple[Floats, Flags]:
    """Return each pair's probabilities of being good and of each fault, and who was asked about.

    Only the pairs for which `counts` is set are asked about, or count towards the shares.
    """
    ratios = _likelihood_ratios(features, networks)
    asked = np.zeros(len(ratios), np.bool_)
    shares = _shares(ratios[counts])
    while room := min(most_asked - int(asked.sum()), _ASKED_AT_ONCE):
        doubt = _doubt(ratios, shares) * (counts & ~asked)
        doubtful = int((doubt >= _LEAST_DOUBT).sum())
        batch = min(max(doubtful, _LEAST_ASKED), room)
        chosen = np.sort(np.argsort(-doubt, kind="stable")[:batch])
        if not doubtful or (answers := similarity(chosen)) is None:
            break
        answered = features.at(chosen).with_columns(answers)
        ratios[chosen], asked[chosen] = _likelihood_ratios(answered, networks), True
        shares = _shares(ratios[counts])
    return _posteriors(ratios, shares), asked


def has_evidence(features: Features) -> Flags:
    """Flag the pairs in which some word has a known translation or a copy. Others have lengths."""
    columns = [name.startswith(("gain@", "copies@")) for name in features.names]
    flags: Flags = (features.rows[:, columns] > 0).sum(axis=1) > 0
    return flags


def network_name(fault: str, features: Features) -> str:
    """Name the network that finds a fault from these features."""
    return f"{fault} with encoder" if _ENCODER_FEATURE in features.names else fault


def _likelihood_ratios(features: Features, networks: ReviewNetworks) -> Floats:
    """Return how much likelier each pair is under each fault than as a good one, which is first."""
    log_odds = [networks.log_odds(network_name(fault, features), features) for fault in FAULTS]
    ratios: Floats = np.exp(np.column_stack([np.zeros(len(features.rows)), *log_odds]))
    return ratios


def _posteriors(ratios: Floats, shares: Floats) -> Floats:
    joint = ratios * shares
    posteriors: Floats = joint / joint.sum(axis=1, keepdims=True)
    return posteriors


def _shares(ratios: Floats) -> Floats:
    """Estimate the shares of good pairs and of each fault."""
    sample = ratios[:: len(ratios) // _MOST_EM_PAIRS + 1]
    shares: Floats = _PRIOR_PAIRS / _PRIOR_PAIRS.sum()
    for _ in range(_EM_STEPS):
        pairs = _posteriors(sample, shares).sum(axis=0) + _PRIOR_PAIRS
        shares = pairs / pairs.sum()
    floored: Floats = np.maximum(shares, _LEAST_SHARES)
    floored /= floored.sum()
    return floored


def _doubt(ratios: Floats, shares: Floats) -> Floats:
    """Return the probability that each pair's verdict is wrong.

    Good or bad pairs that are rare would never seem worth a question, so their share is raised.
    A pair that would be dropped is always in some doubt, since noise hides what words mean.
    """
    good = np.clip(shares[0], _EVENED_SHARE, 1 - _EVENED_SHARE)
    evened = np.append(good, shares[1:] * (1 - good) / (1 - shares[0]))
    chances = [_posteriors(ratios, weights)[:, 0] for weights in (shares, evened)]
    doubt: Floats = np.maximum(*(np.minimum(chance, 1 - chance) for chance in chances))
    doubt += _LEAST_DOUBT * (chances[0] < 0.5)
    return doubt
