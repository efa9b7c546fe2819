"""Rebuilds the span model that `project` ships, from openly licensed data alone."""

import random
from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import linear_sum_assignment

import somagent
from benchmarks import data, span_data
from somagent.corpus import column_files
from somagent.jobs.projection.candidates import Range, find_candidates
from somagent.jobs.projection.linked_pairs import USAGE, LinkedPair, Sentence, linked_pairs
from somagent.jobs.projection.placing import SPAN_MODEL, without_brackets
from somagent.methods.kernels.fitting import Examples, Hyperparameters, fit
from somagent.methods.kernels.network import Network

SETTINGS = Hyperparameters(members=4, units=32, steps=12_000, noise=0.2, decay=0.1)
SHOWINGS = {"best": 2, "contextual": 1, "fast": 0.7}  # how often a span is shown with their links
# Each set has its target language. Italian goes unnamed, as its pipeline forbids commercial use.
LABELLED = {"uner-pud.en-de": "de", "uner-pud.en-ru": "ru", "xsid.en-da": "da", "xsid.en-it": None}
LINKED = {  # These also have the number of pairs that are drawn.
    "ges-dev.en-sv": ("sv", 200),
    "czenali.en-cs": ("cs", 200),
    "kftt-dev.ja-en": ("ja", 350),
    "alibi.fr-en": ("fr", 200),
}
ORDER_BONUS = 0.05  # Where links cannot tell two spans of one label apart, their order does.
WITHOUT_STOP = 0.25  # So often the span of a whole sentence leaves out its full stop.
LOWER_CASE_LABEL = 0.25  # So often a name in title case is translated without a capital.
DECOY_TOKENS = 6  # Quotation marks round other words hold at most so many.
# Each span is shown in other circumstances too, with these probabilities.
REVERSED, MIRRORED, UNPARSED, SMALL_TEXT = 0.25, 0.25, 0.3, 0.2
AS_LABEL, QUOTED, DECOY, SENTENCE, ATTACHED, MISSED = 0.25, 0.2, 0.1, 0.05, 0.15, 0.15
WIDENED, SURE_LINK = 0.25, 0.8


class Sample(NamedTuple):
    """A pair, with one span and its translation in tokens."""

    pair: LinkedPair
    source: Range
    target: Range


def samples(run, annotated: list[span_data.Annotated]) -> list[Sample]:
    """Return the spans whose label each side has once, and whose edges are those of tokens."""
    found = []
    for (shard, number), marked in zip(linked_pairs(run.views()), annotated, strict=True):
        source, target = (
            _token_ranges(side.spans[side.tokens(number)].tolist(), spans)
            for side, spans in zip(shard.text.sides, marked[2:], strict=True)
        )
        pair = shard[number]
        for label in sorted(source.keys() & target.keys()):
            matches = _matched(pair, source[label], target[label])
            found += [Sample(pair, *match) for match in matches]
    return found


def _token_ranges(offsets: list, spans: list) -> dict[str, list[Range]]:
    starts = {start: n for n, (start, _) in enumerate(offsets)}
    ends = {end: n + 1 for n, (_, end) in enumerate(offsets)}
    ranges = {}
    for start, end, label in spans:
        if start in starts and end in ends:
            ranges.setdefault(label, []).append((starts[start], ends[end]))
    return ranges


def _matched(pair: LinkedPair, sources: list[Range], targets: list[Range]) -> list[tuple]:
    """Pair spans of one label by their links, and else by their order."""
    if len(sources) != len(targets):
        return []
    linked = [[pair.confidence[slice(*s), slice(*t)].max() for t in targets] for s in sources]
    rows, cells = linear_sum_assignment(linked + ORDER_BONUS * np.eye(len(sources)), maximize=True)
    return [(sources[row], targets[cell]) for row, cell in zip(rows, cells, strict=True)]


def examples(found: list[Sample]) -> Examples:
    """Return a row for each candidate of each sample, labelled 1 if it is the right one."""
    rows, labels = [], []
    for pair, source, target in found:
        span, right = without_brackets(pair.source, source), without_brackets(pair.target, target)
        if candidates := find_candidates(pair, span, (0, len(pair.target.words))):
            names = candidates.names
            rows.append(candidates.rows)
            labels.append((candidates.starts == right[0]) & (candidates.ends == right[1]))
    return Examples(names, np.concatenate(rows), np.concatenate(labels))


def varied(found: list[Sample], chance: random.Random) -> list[Sample]:
    """Show the samples as other users' text would have them."""
    changes = (
        (SENTENCE, lambda sample: _as_sentence(sample, chance.choice(found), chance)),
        (WIDENED, _widened),
        (REVERSED, _reversed),
        (AS_LABEL, lambda sample: _as_label(sample, chance)),
        (ATTACHED, lambda sample: _with_attached_neighbour(sample, chance)),
        (MISSED, lambda sample: _with_missed_edge(sample, chance)),
        (QUOTED, lambda sample: _quoted(sample, sample.target)),
        (DECOY, lambda sample: _with_decoy_quotes(sample, chance)),
        (MIRRORED, _mirrored),
        (UNPARSED, lambda sample: _without(sample, USAGE[2:], ["target"])),
        (UNPARSED / 2, lambda sample: _without(sample, USAGE[2:], ["source", "target"])),
        (SMALL_TEXT, lambda sample: _without(sample, USAGE[:2], ["source", "target"])),
    )
    result = []
    for sample in found:
        for probability, change in changes:
            if chance.random() < probability:
                sample = change(sample)
        result.append(sample)
    return result


def _widened(sample: Sample) -> Sample:
    """Take in the word before the span on both sides, if those two translate each other.

    Labelled names never begin with their article, but users' spans may.
    """
    pair, (start, end), (first, stop) = sample
    if start and first and pair.confidence[start - 1, first - 1] > SURE_LINK:
        return Sample(pair, (start - 1, end), (first - 1, stop))
    return sample


def _reversed(sample: Sample) -> Sample:
    source, target, confidence, similarity = sample.pair
    return Sample(LinkedPair(target, source, confidence.T, similarity.T), *sample[:0:-1])


def _mirrored(sample: Sample) -> Sample:
    """Read the target backwards, so that its prepositions follow their nouns, as in Turkish."""
    source, target, confidence, similarity = sample.pair
    words, size = target.words[::-1], len(target.words)
    for opening, closing in target.brackets.items():
        words[-1 - opening], words[-1 - closing] = target.words[closing], target.words[opening]
    mirrored = Sentence(words, [False] * size, target.usage[::-1])
    pair = LinkedPair(source, mirrored, confidence[:, ::-1], similarity[:, ::-1])
    return Sample(pair, sample.source, (size - sample.target[1], size - sample.target[0]))


def _without(sample: Sample, traits: tuple[str, ...], sides: list[str]) -> Sample:
    kept = np.array([name not in traits for name in USAGE], np.float32)
    sentences = {side: getattr(sample.pair, side) for side in sides}
    changed = {side: replace(each, usage=each.usage * kept) for side, each in sentences.items()}
    return sample._replace(pair=sample.pair._replace(**changed))


def _as_label(sample: Sample, chance: random.Random) -> Sample:
    """Write the span as software names a button: in title case, and translated with one capital."""

    def capitalised(sentence: Sentence, start: int, end: int) -> Sentence:
        words = list(sentence.words)
        words[start:end] = [word[0].upper() + word[1:] for word in words[start:end]]
        return replace(sentence, words=words)

    pair, source, (first, _) = sample
    pair = pair._replace(source=capitalised(pair.source, *source))
    if chance.random() > LOWER_CASE_LABEL:
        pair = pair._replace(target=capitalised(pair.target, first, first + 1))
    return sample._replace(pair=pair)


def _with_attached_neighbour(sample: Sample, chance: random.Random) -> Sample:
    """Link a word beside the translation to the span, as aligners do with one that was added."""
    pair, (start, end), (first, stop) = sample
    neighbour = chance.choice([first - 1, stop])
    if not 0 <= neighbour < len(pair.target.words):
        return sample
    confidence = pair.confidence.copy()
    confidence[:, neighbour] = 0
    row = chance.randrange(start, end)
    confidence[row, neighbour] = chance.random() * confidence[row].max()
    similarity = pair.similarity.copy()
    similarity[:, neighbour] = 0
    similarity[row, neighbour] = chance.random() ** 2 * similarity[row].max()
    return sample._replace(pair=pair._replace(confidence=confidence, similarity=similarity))


def _with_missed_edge(sample: Sample, chance: random.Random) -> Sample:
    """Weaken the links of the translation's first or last words, as if they were freely added."""
    pair, _, (first, stop) = sample
    missed = min(chance.randint(1, 2), stop - first - 1)
    weights = np.ones(len(pair.target.words), np.float32)
    weights[chance.choice([slice(first, first + missed), slice(stop - missed, stop)])] = (
        chance.random() ** 3
    )
    return sample._replace(pair=LinkedPair(*pair[:2], *(each * weights for each in pair[2:])))


def _quoted(sample: Sample, tokens: Range) -> Sample:
    """Put quotation marks that the source lacks round some target tokens."""
    (source, target, *matrices), span, (first, stop) = sample
    start, end = tokens
    words = [*target.words[:start], "«", *target.words[start:end], "»", *target.words[end:]]
    usage = np.insert(target.usage, tokens, 0, axis=0)
    quoted = Sentence(words, [False] * len(words), usage)
    pair = LinkedPair(source, quoted, *(np.insert(each, tokens, 0, axis=1) for each in matrices))
    moved = first + (first >= start) + (first >= end), stop + (stop > start) + (stop > end)
    return Sample(pair, span, moved)


def _with_decoy_quotes(sample: Sample, chance: random.Random) -> Sample:
    """Quote other words than the translation: some beside it, or more that include it."""
    first, stop = sample.target
    start = chance.randrange(len(sample.pair.target.words))
    end = min(start + chance.randint(1, DECOY_TOKENS), len(sample.pair.target.words))
    if first < start < stop or first < end < stop:
        return sample
    return _quoted(sample, (start, end))


def _as_sentence(sample: Sample, other: Sample, chance: random.Random) -> Sample:
    """Join two pairs into one segment, of which a whole sentence is the span."""
    first, second = sample.pair, other.pair
    sides = [
        Sentence(a.words + b.words, a.joined + b.joined, np.vstack([a.usage, b.usage]))
        for a, b in zip(first[:2], second[:2], strict=True)
    ]
    pair = LinkedPair(*sides, *map(block_diag, first[2:], second[2:], strict=True))
    source_break, target_break = first.confidence.shape
    source, target = (0, source_break), (0, target_break)
    if chance.getrandbits(1):
        source, target = (source_break, len(sides[0].words)), (target_break, len(sides[1].words))
    stops = sides[0].trait("stop")[source[1] - 1], sides[1].trait("stop")[target[1] - 1]
    if all(stops) and chance.random() < WITHOUT_STOP:
        source, target = (source[0], source[1] - 1), (target[0], target[1] - 1)
    return _with_missed_edge(Sample(pair, source, target), chance)


def aligned_samples(folder: Path, society: str) -> list[Sample]:
    """Align each training set with a society, and return its spans."""
    found = []
    for name, language in LABELLED.items():
        pairs = span_data.with_same_labels(span_data.labelled(folder, name))
        found += _aligned(pairs, society, language, tokenized=True)
    for name, (language, count) in LINKED.items():
        pairs = span_data.from_links(folder, name, count)
        found += _aligned(pairs, society, language, tokenized=language != "ja")
    return found


def _aligned(pairs: list, society: str, language: str | None, *, tokenized: bool) -> list[Sample]:
    options = {"src_lang": "en", "tgt_lang": language, "notify": lambda _: None}
    run = somagent.align(
        [pair[:2] for pair in pairs], society=society, tokenized=tokenized, **options
    )
    return samples(run, pairs)


def trained(by_society: dict[str, list[Sample]]) -> Network:
    chance = random.Random(0)
    shown = [
        sample
        for society, found in by_society.items()
        for sample in chance.sample(
            found * ceil(SHOWINGS[society]), round(SHOWINGS[society] * len(found))
        )
    ]
    return fit([examples(varied(shown, chance))], SETTINGS)


def main() -> None:
    parser = data.arguments(__doc__)
    parser.add_argument("--out", type=Path, default=SPAN_MODEL)
    options = parser.parse_args()
    by_society = {society: aligned_samples(options.data, society) for society in SHOWINGS}
    column_files.save(trained(by_society), options.out)


if __name__ == "__main__":
    main()
