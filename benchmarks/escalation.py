"""AER for budgets from 0 to 100%, on the English-Czech gold inside some of its running text."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import matplotlib.pyplot as plt
import numpy as np

from benchmarks import data
from benchmarks.accuracy import aer, align
from benchmarks.encoders import encoding_once
from somagent.blackboard import topics

BUDGETS = (0, 0.02, 0.05, 0.1, 0.25, 0.5, 1)
ABLATED_BUDGETS = (0.1, 0.25)
PLOT = Path("docs/escalation.png")
_PAIRS = 4000


class Point(NamedTuple):
    budget: float
    tokens_read: float  # This is the percentage of the corpus that the encoder read.
    aer: float


def measure(task: data.Task, label: str, budget: float, **contextual) -> Point:
    run = align(task, "contextual", {"contextual": contextual}, budget=budget)
    chosen = np.concatenate([view[topics.ESCALATIONS].chosen for view in run.views()])
    tokens = np.array([len(f"{source} {target}".split()) for source, target in task.corpus])
    point = Point(budget, 100 * tokens[chosen].sum() / tokens.sum(), aer(task, run.links()))
    data.row(f"{budget:.0%}{label}", [f"{point.tokens_read:.0f}%", point.aer])
    return point


def random_doubts(draft, text) -> np.ndarray:
    return np.random.default_rng(text.source.size).random(len(text), np.float32)


def main() -> None:
    task = data.classic(data.arguments(__doc__).parse_args().data, "en-cs")
    task = replace(task, text=task.text[: _PAIRS - len(task.gold)])
    data.row("Budget", ["Tokens encoded", "AER"])
    with encoding_once():
        by_doubt = [measure(task, "", budget) for budget in BUDGETS]
        with patch("somagent.agents.arbiter.doubt_rate", random_doubts):
            at_random = [measure(task, ", at random", budget) for budget in ABLATED_BUDGETS]
        with patch("somagent.methods.arbiter.distillation.distil", lambda weights, *_: weights):
            no_student = [measure(task, ", no student", budget) for budget in ABLATED_BUDGETS]
        without_priors = [measure(task, ", without priors", 0, glance=False)]
    rises = np.diff([point.aer for point in by_doubt])
    print(f"The worst step to a larger budget changes AER by {rises.max():+.2f} (target: ≤ 0).")
    plot(by_doubt, at_random, no_student, without_priors)


def plot(
    by_doubt: list[Point],
    at_random: list[Point],
    no_student: list[Point],
    without_priors: list[Point],
) -> None:
    figure, axes = plt.subplots(figsize=(8, 5), layout="constrained")
    for name, points, style, colour in (
        ("contextual, by budget", by_doubt, "o-", "#1f6f8b"),
        ("with pairs chosen at random", at_random, "s", "#a0522d"),
        ("without the student network", no_student, "D", "#7b3f8c"),
        ("without the embedding table's priors", without_priors, "^", "#2e8b57"),
    ):
        _, tokens_read, errors = zip(*points, strict=True)
        axes.plot(tokens_read, errors, style, color=colour, label=name)
    for point in by_doubt:
        place, beside = (point.tokens_read, point.aer), {"textcoords": "offset points"}
        axes.annotate(f"{point.budget:.0%}", place, (-6, -8), ha="right", size=9, **beside)
    axes.set(xlabel=f"tokens encoded (% of {_PAIRS:,} English-Czech pairs)", ylabel="AER (%)")
    axes.margins(0.08)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(PLOT, dpi=110)


if __name__ == "__main__":
    main()
