"""What each agent adds to `default`, on the gold sets that have parsers for both languages.

XL-WA is scored with the language left out of the Arbiter's training. An agent is left out by its
YAML switch; the Arbiter's weights stay the same.
"""

from collections import Counter

import numpy as np

from benchmarks import data
from benchmarks.accuracy import aer, align, fold

WITHOUT = (
    "cognate",
    "semantic",
    "catena",
    "transfer",
    "catena transfer",
    "syntactic catena transfer",
)
CLASSIC = ("de-en", "en-es", "en-fr")


def not_one_to_one(sure: set) -> set:
    sources, targets = (Counter(link[side] for link in sure) for side in (0, 1))
    return {(i, j) for i, j in sure if sources[i] > 1 or targets[j] > 1}


def main() -> None:
    folder = data.arguments(__doc__).parse_args().data
    tasks = [data.xl_wa(folder, language, "test") for language in data.PARSED]
    tasks += [data.classic(folder, name) for name in CLASSIC]
    variants = {"`default`": ({}, {})}
    variants |= {
        f"without {', '.join(a.split())}": (dict.fromkeys(a.split(), False), {}) for a in WITHOUT
    }
    variants["one hearing"] = {}, {"hearings": 1}
    ambiguous: dict[str, list[set[int]]] = {}
    data.row(
        "",
        [
            *(task.name for task in tasks),
            "mean AER",
            "recall, not 1:1",
            "errors on ambiguous words",
        ],
    )
    for label, (agents, arbiter) in variants.items():
        errors, counts = [], Counter()
        for task in tasks:
            weights = {"weights": fold(task, "left-out")} if task.name in data.XL_WA else {}
            run = align(task, "default", agents, **arbiter, **weights)
            errors.append(aer(task, links := run.links()))
            tagged = (
                {n for n, token in enumerate(pair.source.tokens) if token.sense} for pair in run
            )
            if task.name not in ambiguous:  # the words that the whole society gives a sense
                ambiguous[task.name] = [
                    tokens for tokens, _ in zip(tagged, task.gold, strict=False)
                ]
            for gold, found, words in zip(
                task.gold, map(set, links), ambiguous[task.name], strict=False
            ):
                wanted, wrong = (
                    not_one_to_one(gold.sure),
                    (found - gold.possible) | (gold.sure - found),
                )
                counts.update(
                    wanted=len(wanted),
                    found=len(wanted & found),
                    wrong=sum(i in words for i, _ in wrong),
                )
        data.row(
            label,
            [
                *errors,
                np.mean(errors),
                100 * counts["found"] / counts["wanted"],
                str(counts["wrong"]),
            ],
        )


if __name__ == "__main__":
    main()
