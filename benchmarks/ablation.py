"""What each agent adds to `default`, on the classic gold sets that have parsers for both languages.

An agent is left out by its YAML switch; the Arbiter's weights stay the shipped ones.
"""

from collections import Counter

import numpy as np

from benchmarks import data
from benchmarks.accuracy import aer, align

WITHOUT = ("cognate", "semantic", "catena", "syntactic catena transfer")
SETS = ("de-en", "en-es", "en-fr")


def not_one_to_one(sure: set) -> set:
    sources, targets = (Counter(link[side] for link in sure) for side in (0, 1))
    return {(i, j) for i, j in sure if sources[i] > 1 or targets[j] > 1}


def main() -> None:
    folder = data.arguments(__doc__).parse_args().data
    tasks = [data.classic(folder, name) for name in SETS]
    variants = {"`default`": ({}, {})}
    for absent in map(str.split, WITHOUT):
        variants[f"without {', '.join(absent)}"] = dict.fromkeys(absent, False), {}
    variants["no disputes (`hearings: 1`)"] = {}, {"hearings": 1}
    variants["`hearings: 2`"] = {}, {"hearings": 2}
    data.row("", [*SETS, "mean AER", "recall, not 1:1"])
    for label, (agents, arbiter) in variants.items():
        errors, wanted, found = [], 0, 0
        for task in tasks:
            links = align(task, "default", agents, **arbiter).links()
            errors.append(aer(task, links))
            for gold, made in zip(task.gold, links, strict=False):
                hard = not_one_to_one(gold.sure)
                wanted, found = wanted + len(hard), found + len(hard.intersection(made))
        data.row(label, [*errors, np.mean(errors), 100 * found / wanted])


if __name__ == "__main__":
    main()
