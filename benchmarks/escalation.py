"""AER against time for budgets from 0 to 100%, on the English-Czech gold in its running text."""

import time
from dataclasses import replace
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.ticker import NullFormatter, ScalarFormatter

from benchmarks import data, peers
from benchmarks.accuracy import aer, align

BUDGETS = (0, 0.02, 0.05, 0.1, 0.25, 0.5, 1)
PLOT = Path("docs/escalation.png")


def main() -> None:
    task = data.classic(data.arguments(__doc__).parse_args().data, "en-cs")
    points: dict[str, tuple[float, float]] = {}

    def measure(label: str, work, scale: float = 1) -> None:
        began = time.perf_counter()
        links = work()
        points[label] = (time.perf_counter() - began) * scale, aer(task, links)
        data.row(label, points[label])

    align(replace(task, text=[]), "contextual")  # loads the models
    data.row("", ["seconds", "AER"])
    for society in ("fast", "default"):
        measure(society, lambda society=society: align(task, society).links())
    for budget in BUDGETS:
        measure(
            f"{budget:.0%}", lambda budget=budget: align(task, "contextual", budget=budget).links()
        )
    measure("fast_align", lambda: peers.fast_align(task.corpus))
    measure("eflomal on stems", lambda: peers.eflomal(task.corpus, 4))
    simalign, gold = peers.simalign(), task.corpus[: len(task.gold)]
    # It aligns pair by pair, so its time for the gold pairs is scaled to the corpus.
    measure("SimAlign", lambda: simalign(gold), len(task.corpus) / len(gold))
    gap = points["default"][1] - points["100%"][1]
    print(f"A 10% budget closes {(points['default'][1] - points['10%'][1]) / gap:.0%} of the gap.")
    plot(points, len(task.corpus))


def plot(points: dict[str, tuple[float, float]], pairs: int) -> None:
    figure, axes = plt.subplots(figsize=(8, 5.5), layout="constrained")
    groups = (
        ("contextual, by budget", [f"{budget:.0%}" for budget in BUDGETS], "o-", "#1f6f8b", (7, 0)),
        ("other societies", ["fast", "default"], "s", "#2e8b57", (-38, -3)),
        ("peers", ["fast_align", "eflomal on stems", "SimAlign"], "^", "#a0522d", (-22, 8)),
    )
    for name, labels, style, colour, offset in groups:
        axes.plot(
            *zip(*(points[label] for label in labels), strict=True), style, color=colour, label=name
        )
        for label in labels:
            axes.annotate(
                label,
                points[label],
                (-22, -3) if label == "0%" else offset,
                textcoords="offset points",
                color=colour,
                size=9,
            )
    axes.set(xscale="log", xlabel=f"seconds for {pairs:,} English-Czech pairs", ylabel="AER (%)")
    axes.set(yscale="log", yticks=(6, 8, 10, 15, 20, 30))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
    axes.margins(0.1)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(PLOT, dpi=110)


if __name__ == "__main__":
    main()
