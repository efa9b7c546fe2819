"""How often shifts, constructions, cognates and false friends are right.

Given a run, this prints the length of each list, and a random sample of it to be labelled. Without
one, it scores the model-labelled samples in `samples/labels.tsv`.
"""

import argparse
import random
import sys
from collections import defaultdict
from pathlib import Path

import somagent
from benchmarks import data
from somagent.society import run_cognates

SAMPLES = Path(__file__).parent / "samples" / "labels.tsv"
SAMPLE_SIZE, TARGET = 50, 80  # The target is the percentage that should be right.


def lists(run: somagent.Run) -> dict[str, list[tuple[str, str]]]:
    """Give the source and target of each row that has a label."""
    found = defaultdict(list)
    for pair in somagent.catena_pairs(run):
        for shift in pair.shifts:
            found[shift].append((pair.source, pair.target))
    for pair in somagent.non_literal_catenae(run):
        found[pair.kind].append((pair.source, pair.target))
    found["cognate"] = [(row.source, row.target) for row in run_cognates.cognates(run)]
    found["false friend"] = [
        (row.source, f"{row.look_alike} ({row.translation})")
        for row in run_cognates.false_friends(run)
    ]
    return found


def draw(folder: Path, seed: int) -> None:
    run = somagent.load(folder)
    languages = "-".join(code or "?" for code in run.summary.languages)
    for label, rows in sorted(lists(run).items()):
        print(f"{label}: {len(rows)} rows", file=sys.stderr)
        for row in random.Random(seed).sample(rows, min(SAMPLE_SIZE, len(rows))):
            print(languages, label, *row, sep="\t")


def report() -> None:
    verdicts = defaultdict(list)
    for line in SAMPLES.read_text("utf-8").splitlines():
        if not line.startswith("#"):
            languages, label, _, _, verdict = line.split("\t")
            verdicts[label, languages].append(verdict == "right")
    data.row("Label", ["right", "sampled", f"% (target {TARGET})"])
    for (label, languages), right in sorted(verdicts.items()):
        figures = sum(right), len(right), 100 * sum(right) / len(right)
        data.row(f"{label}, {languages}", figures, digits=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, nargs="?", help="a run to draw samples from")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.run:
        draw(options.run, options.seed)
    else:
        report()


if __name__ == "__main__":
    main()
