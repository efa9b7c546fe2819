"""Fit the networks that `filter` and `check` ship, on clean pairs with seeded faults."""

import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from math import ceil

import numpy as np

import somagent
from benchmarks import review_data, spoiling
from somagent.corpus import column_files
from somagent.jobs.review import classifiers, gaps, relatedness
from somagent.jobs.review.classifiers import Features, ReviewNetworks
from somagent.jobs.review.gap_features import doubtful_words
from somagent.jobs.review.material import linked_shards
from somagent.jobs.review.memory import Memory, segments
from somagent.jobs.term_words import function_words
from somagent.methods.contextual import sentence_similarity
from somagent.methods.kernels.fitting import Examples, Hyperparameters, fit

ENCODED = 180  # The encoder reads only the first pairs of each corpus.
SIZES = (20, 20, 20, 20, 60, 60, 180, 700, 3000, 20_000)
NOISE = (0.1, 0.35, 0.65, 0.9)
TRUNCATED_SHARE = 0.25  # of the noise
DRAWN = 400  # So many good and so many bad pairs are drawn for each corpus, size and noise.
CATALOGUE_LANGUAGES = ("cs", "de", "es", "fr", "it", "ja", "nl", "pl", "pt", "ru", "sv", "tr", "zh")
SEEDED_SHARE = 0.018  # of a catalogue's segments, for each time that a fault is listed


def aligned(pairs):
    return somagent.align(pairs, society="fast", links_only=True, workers=1, notify=lambda _: None)


def noisy(pairs, share: float, chance: random.Random):
    """Return the pairs with a share of them misaligned or truncated, and each one's fault."""
    bad = chance.sample(range(len(pairs)), round(share * len(pairs)))
    cut = {n: spoiling.truncated(pairs[n]) for n in bad if chance.random() < TRUNCATED_SHARE}
    cut = {number: pair for number, pair in cut.items() if pair}
    moved = spoiling.misaligned(pairs, set(bad) - cut.keys(), chance)
    faults = dict.fromkeys(cut, "truncated") | dict.fromkeys(moved, "misaligned")
    spoiled = cut | moved
    numbers = range(len(pairs))
    repunctuated = [spoiling.repunctuated(spoiled.get(n, pairs[n])) for n in numbers]
    return repunctuated, np.array([faults.get(n, "") for n in numbers])


def filter_trials(options) -> Iterator[tuple]:
    """Give each corpus at each size and noise: its name, features, faults and first sentences."""
    chance = random.Random(0)
    for name, languages, clean in review_data.fitted_corpora(options.data, options.catalogues):
        for turn, size in enumerate(SIZES):
            if size > 2 * len(clean):
                continue
            first = turn * size % ENCODED if size < ENCODED else 0
            for share in NOISE[:: 2 if size > 3000 else 1]:
                pairs, faults = noisy(clean[first : first + size], share, chance)
                run = aligned(pairs)
                sentences = relatedness.sentences_of(run, np.arange(min(len(run), ENCODED)))
                describe = relatedness.describer(run, ())
                features = Features.join([describe(*shard) for shard in linked_shards(run)])
                yield (name, *languages), features, faults, sentences


def similarities(sentences):
    encoded = review_data.encode_once(sentences)
    return sentence_similarity.similarities(encoded[::2], encoded[1::2])


def filter_networks(trials) -> ReviewNetworks:
    """Each trial gives as many good pairs as bad ones, so the odds are likelihood ratios."""
    chance, examples = np.random.default_rng(0), defaultdict(list)
    for _, features, faults, sentences in trials:
        encoded = features.at(np.arange(len(sentences) // 2)).with_columns(similarities(sentences))
        for table in (features, encoded):
            for fault in relatedness.FAULTS:
                good, bad = (np.flatnonzero(faults[: len(table.rows)] == f) for f in ("", fault))
                if drawn := min(DRAWN, 10 * len(good), 10 * len(bad)):
                    rows = np.concatenate([chance.choice(good, drawn), chance.choice(bad, drawn)])
                    examples[relatedness.network_name(fault, table)].append(
                        Examples(*table.at(rows), faults[rows] == fault)
                    )
    return fitted(examples, Hyperparameters(members=2, steps=3000, noise=0.2, decay=0.3))


def fitted(examples, settings: Hyperparameters) -> ReviewNetworks:
    return ReviewNetworks(tuple(examples), tuple(fit(rows, settings) for rows in examples.values()))


def check_trials(options) -> Iterator[tuple]:
    """Give each catalogue, whole and in part: its language, two runs, and the seeded faults."""
    chance = random.Random(0)
    for language in CATALOGUE_LANGUAGES:
        whole = spoiling.catalogues(options.catalogues, review_data.FITTED_PROJECTS, language)
        halves = whole[: len(whole) // 2], whole[len(whole) // 2 :]
        for clean in (whole, whole, *halves, whole[-500:], whole[:100], whole[200:230]):
            catalogue = spoiling.Catalogue(clean, language)
            catalogue.unlisted |= catalogue.listed
            faults = "memory's term", *spoiling.WORD_EDITS, "omitted", "added"
            pairs, seeded = catalogue.seeded(faults, ceil(SEEDED_SHARE * len(clean)), chance)
            yield language, aligned(clean), aligned(pairs), seeded


def faulty_words(clean_run, run, seeded) -> tuple[set, set]:
    """Return each side's words that lack a counterpart, as a segment and a token's position.

    Where a word was dropped or replaced, the clean run's links say what it was the counterpart of.
    """
    faulty, shards = (set(), set()), [list(linked_shards(r)) for r in (clean_run, run)]
    for number, (fault, offset) in seeded.items():
        side, inserted = spoiling.WORD_EDITS.get(fault, (1, False))
        shard, pair = run.locate(number + 1)
        text, links = shards[inserted][shard]
        edited, other = text.sides[side], text.sides[1 - side].sentence(pair)
        position = int(np.searchsorted(edited.spans[edited.tokens(pair), 1], offset, "right"))
        if inserted:
            faulty[side].add((number, position))
        elif linked := [link[1 - side] for link in links.links(pair) if link[side] == position]:
            faulty[1 - side].add((number, max(linked, key=lambda place: len(other[place]))))
    return faulty


def check_tables(language: str, clean_run, run, seeded) -> Iterator[tuple]:
    """Give the segments, a side's doubtful words, and their labels: 1, 0, or -1 beside a fault."""
    function = function_words(run, ("en", language))
    known = [segment for shard in linked_shards(run) for segment in segments(*shard, function)]
    sides = doubtful_words(known, Memory(known))
    for words, faulty in zip(sides, faulty_words(clean_run, run, seeded), strict=True):
        labels = [
            1 if (n, known[n].sides[words.side][place].position) in faulty else -(n in seeded)
            for n, place in words.places
        ]
        yield known, words, np.array(labels)


def check_networks(tables) -> ReviewNetworks:
    """Fit the networks without the encoder, and then those for the words that it is asked about."""
    examples, settings = defaultdict(list), Hyperparameters(members=3, noise=0.1, decay=0.1)
    for _, words, labels in tables:
        rows = labels >= 0
        examples[gaps.FAULTS[words.side]].append(Examples(*words.features.at(rows), labels[rows]))
    alone, examples = fitted(examples, replace(settings, steps=15_000)), defaultdict(list)
    for known, words, labels in tables:
        fault = gaps.FAULTS[words.side]
        rows = gaps.worth_asking(alone.log_odds(fault, words.features))
        if len(rows := rows[labels[rows] >= 0]):
            features = gaps.with_encoder(known, words, rows, review_data.encode_once)
            examples[f"{fault} with encoder"].append(Examples(*features, labels[rows]))
    asking = fitted(examples, replace(settings, steps=8000, noise=0.2))
    return ReviewNetworks(alone.names + asking.names, alone.networks + asking.networks)


def main() -> None:
    jobs = {
        "filter": lambda: filter_networks(filter_trials(options)),
        "check": lambda: check_networks(
            [table for trial in check_trials(options) for table in check_tables(*trial)]
        ),
    }
    parser = review_data.arguments(__doc__)
    parser.add_argument("--jobs", nargs="+", choices=jobs, default=list(jobs))
    options = parser.parse_args()
    for job in options.jobs:
        column_files.save(jobs[job](), classifiers.FOLDER / f"{job}.npz")


if __name__ == "__main__":
    main()
