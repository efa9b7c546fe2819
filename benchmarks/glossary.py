"""How many of a glossary's top 100 rows are usable, on the catalogues of real software.

Given catalogues, this prints the rows to be labelled. Without any, it scores the model-labelled
rows in `samples/glossary.tsv`.

A row is usable if its source is a word or phrase that a term list could hold, and its target is a
whole and right translation of it. Either may be inflected. Code, function words, clauses, pieces of
phrases and pieces of translations are not usable.
"""

import argparse
import sys
from collections import defaultdict
from itertools import islice
from pathlib import Path

import somagent
from benchmarks import data

SAMPLES = Path(__file__).parent / "samples" / "glossary.tsv"
TOP, TARGET = 100, 90  # The target is the percentage of those rows that should be usable.


def draw(catalogues: Path, language: str, society: str | None) -> None:
    found = somagent.glossary(catalogues, src_lang="en", tgt_lang=language, society=society)
    for source, target, *_ in islice(found.rows(), TOP):
        print(catalogues.stem, language, found.run.summary.society, source, target, sep="\t")


def score() -> bool:
    usable = defaultdict(list)
    lines = SAMPLES.read_text(encoding="utf-8").splitlines()
    for line in [line for line in lines if not line.startswith("#")][1:]:
        software, language, society, _, _, label = line.split("\t")
        usable[f"{software}, {language}, `{society}`"].append(label == "yes")
    data.row("Glossary", ["usable, %"])
    shares = {name: 100 * sum(labels) / len(labels) for name, labels in usable.items()}
    for name, share in shares.items():
        data.row(name, [share], digits=0)
    return min(shares.values()) >= TARGET


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalogues", type=Path, nargs="?", help="a catalogue, or a folder of them")
    parser.add_argument("--language", default="de")
    parser.add_argument("--society")
    options = parser.parse_args()
    if options.catalogues:
        draw(options.catalogues, options.language, options.society)
    elif not score():
        sys.exit(f"A glossary is under {TARGET}%.")


if __name__ == "__main__":
    main()
