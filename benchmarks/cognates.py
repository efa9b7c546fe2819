"""Cognate lists: accuracy on the dictionaries, unknown words, and speed against rapidfuzz."""

import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import wordfreq

import somagent
from benchmarks import data
from benchmarks.speed import SOMAGENT, measure, report
from somagent.corpus.formats.word_lists import read_pairs

PAIRS = ("pt-es", "it-es", "uk-ru")
WORDS = 50_000
_CDIST = """
import sys, numpy
from rapidfuzz import distance, process
source, target = ([line.split("\\t")[0] for line in open(name)] for name in sys.argv[1:])
process.cdist(source, target, scorer=distance.Levenshtein.distance, dtype=numpy.uint8, workers=-1)
"""
METHODS = {
    "L": {},
    "L-R": {"measure": "L-R"},
    "L-C": {"measure": "L-C"},
    "L, 10 frequency bins, window 1": {"bins": 10},
    "seeded, model E, SVM": {"model": "E"},
    "seeded (the default)": {"model": "full"},
}


def frequencies(language: str, more=()) -> dict[str, float]:
    words = [*wordfreq.top_n_list(language, WORDS), *more]
    table = wordfreq.get_frequency_dict(language)
    return {word: max(round(table.get(word, 0) * 1e9), 10) for word in words}


def accuracy(folder: Path, pair: str, options: dict, *, dev: bool) -> str:
    """At 1 and at 10. With `dev`, a quarter of the training words stand in for the test words."""
    seeds = read_pairs(folder / f"dictionaries/{pair}.train.tsv")
    held = set(list(dict(seeds))[::4])
    tested = (
        [p for p in seeds if p[0] in held]
        if dev
        else read_pairs(folder / f"dictionaries/{pair}.test.tsv")
    )
    gold = defaultdict(set)
    for word, translation in tested:
        gold[word].add(translation)
    seeds = [pair for pair in seeds if pair[0] not in gold]
    source, target = frequencies(pair[:2], gold), frequencies(pair[3:])
    if "model" in options:
        options = options | {"seeds": [seeds]}
    found = defaultdict(list)
    for word, candidate, _ in somagent.find_cognates(source, target, **options).rows():
        found[word].append(candidate)
    words = [word for word, translations in gold.items() if word not in translations]
    hits = (sum(not gold[word].isdisjoint(found[word][:n]) for word in words) for n in (1, 10))
    return " / ".join(f"{100 * count / len(words):.1f}" for count in hits)


def speed(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        lists = [Path(scratch, language) for language in ("pt", "es")]
        for path in lists:
            path.write_text("".join(f"{w}\t{n}\n" for w, n in frequencies(path.name).items()))
        seeded = ("--seed-pairs", folder / "dictionaries/pt-es.train.tsv")
        measure((*SOMAGENT, "cognates", *lists, *seeded))  # compiles the kernels
        peer = measure((sys.executable, "-c", _CDIST, *lists), times=3)
        report("`cdist` on all cores", peer.seconds, f" s, {peer.megabytes:.0f} MB")
        for label, more in (("L", ()), ("seeded", seeded)):
            ours = measure((*SOMAGENT, "cognates", *lists, *more), times=3)
            report(
                label,
                ours.seconds,
                f" s, {ours.megabytes:.0f} MB",
                f"{peer.seconds / ours.seconds:.1f}× as fast",
            )


def unknown_words(folder: Path) -> None:
    seeds = [folder / "dictionaries/pt-es.train.tsv"]
    found = somagent.find_cognates(frequencies("pt"), frequencies("es"), seeds=seeds)
    types, before, after = found.unknown(
        folder / "test-sets/flores.pt.gz", folder / "text/europarl.pt-es.pt.gz", 0.5
    )
    print(
        f"FLORES pt types not in Europarl: {before / types:.1%}; with the list {after / types:.1%}"
    )


def main() -> None:
    parser = data.arguments(__doc__)
    parser.add_argument("--dev", action="store_true", help="score held-out training pairs")
    options = parser.parse_args()
    data.row("Accuracy at 1 / 10", PAIRS)
    for label, method in METHODS.items():
        data.row(label, [accuracy(options.data, pair, method, dev=options.dev) for pair in PAIRS])
    unknown_words(options.data)
    speed(options.data)


if __name__ == "__main__":
    main()
