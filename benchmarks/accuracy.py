"""Alignment error rates. XL-WA needs the folds from `python -m benchmarks.weights DATA --folds`."""

from pathlib import Path

import numpy as np

import somagent
from benchmarks import data, peers
from benchmarks.weights import FOLDS
from somagent.blackboard import topics
from somagent.experiments.metrics import score

CLASSIC = ("de-en", "en-cs", "en-es", "en-fr", "ja-en", "zh-en")
_BINS = 10


def align(task: data.Task, society: str, agents: dict | None = None, **arbiter) -> somagent.Run:
    settings = {"agents": {"arbiter": arbiter, **(agents or {})}}
    source, target = task.languages
    options = {"src_lang": source, "tgt_lang": target, "notify": lambda notice: None}
    return somagent.align(
        task.corpus, society=society, settings=settings, tokenized=True, **options
    )


def fold(task: data.Task, name: str) -> Path:
    return FOLDS / f"{task.name}.{name}.npz"


def aer(task: data.Task, links: list) -> float:
    return score(task.gold, links[: len(task.gold)]).aer.value


def calibration_error(tasks: list[data.Task], runs: list[somagent.Run]) -> float:
    """Expected calibration error over the links output, in ten bins of equal width."""
    confidence, right = np.array(
        [
            (link.confidence, (link.source, link.target) in gold.possible)
            for task, run in zip(tasks, runs, strict=True)
            for gold, pair in zip(task.gold, run, strict=False)
            for link in pair.links
        ]
    ).T
    bins = np.minimum(confidence * _BINS, _BINS - 1).astype(int)
    return abs(np.bincount(bins, confidence - right)).sum() / len(bins)


def _header(tasks: list[data.Task], *more: str) -> None:
    data.row("AER", [*(task.name for task in tasks), *more])
    print("|---" * (1 + len(tasks) + len(more)) + "|")


def _with_mean(label: str, errors: list[float], *more: str) -> None:
    data.row(label, [*errors, f"**{np.mean(errors):.1f}**", *more])


def xl_wa(tasks: list[data.Task], societies: list[str]) -> None:
    _header(tasks, "mean", "ECE")
    for society in societies:
        for name in ("seen", "left-out", "vote"):
            runs = [
                align(
                    task,
                    society,
                    **({"method": name} if name == "vote" else {"weights": fold(task, name)}),
                )
                for task in tasks
            ]
            errors = [aer(task, run.links()) for task, run in zip(tasks, runs, strict=True)]
            _with_mean(f"`{society}`, {name}", errors, f"{calibration_error(tasks, runs):.3f}")


def xl_wa_peers(tasks: list[data.Task], _: list[str]) -> None:
    _with_mean("fast_align", [aer(task, peers.fast_align(task.corpus)) for task in tasks], "")
    for label, stem in (("eflomal", 0), ("eflomal on stems", 4)):
        _with_mean(label, [aer(task, peers.eflomal(task.corpus, stem)) for task in tasks], "")


def robustness(tasks: list[data.Task], _: list[str]) -> None:
    """All with the language left out."""
    _header(tasks, "mean")
    for label, change in (("lower-cased", data.lower_cased), ("sides swapped", data.swapped)):
        for society in ("fast", "default"):
            runs = ((t, align(t, society, weights=fold(t, "left-out"))) for t in map(change, tasks))
            _with_mean(f"`{society}`, {label}", [aer(task, run.links()) for task, run in runs])
    society, alone = [], []
    for task in tasks:
        tens = [
            data.Task(task.name, task.languages, task.gold[n : n + 10], [])
            for n in range(0, 100, 10)
        ]
        runs = [align(ten, "best", weights=fold(task, "left-out")) for ten in tens]
        society.append(
            score(task.gold[:100], [links for run in runs for links in run.links()]).aer.value
        )
        said = [view.all(topics.EVIDENCE)["contextual"] for run in runs for view in run.views()]
        choices = (
            [e.cells.select(e.support > t) for e in said] for t in (0.3, 0.35, 0.4, 0.45, 0.5)
        )
        found = ([cells.links(n) for cells in chosen for n in range(10)] for chosen in choices)
        alone.append(min(score(task.gold[:100], links).aer.value for links in found))
    _with_mean("`best`, corpora of ten pairs", society)
    _with_mean("its encoder alone, at its best threshold", alone)


def precision(tasks: list[data.Task], _: list[str]) -> None:
    """What int8 costs `contextual`, with the language left out."""
    _header(tasks, "mean")
    for name in ("int8", "float32"):
        agents = {"contextual": {"precision": name}}
        runs = (align(t, "contextual", agents, weights=fold(t, "left-out")) for t in tasks)
        _with_mean(name, [aer(task, run.links()) for task, run in zip(tasks, runs, strict=True)])


def classic(tasks: list[data.Task], societies: list[str]) -> None:
    """With the shipped weights, which have seen none of these sets."""
    _header(tasks)
    for society in societies:
        data.row(f"`{society}`", [aer(task, align(task, society).links()) for task in tasks])
    data.row("eflomal on stems", [aer(task, peers.eflomal(task.corpus, 4)) for task in tasks])


def main() -> None:
    tables = {
        table.__name__: table for table in (xl_wa, xl_wa_peers, robustness, precision, classic)
    }
    parser = data.arguments(__doc__)
    parser.add_argument("--tables", nargs="+", choices=tables, default=list(tables))
    parser.add_argument("--societies", nargs="+", default=data.SOCIETIES)
    options = parser.parse_args()
    for name in options.tables:
        if name == "classic":
            tasks = [data.classic(options.data, pair) for pair in CLASSIC]
        else:
            tasks = [data.xl_wa(options.data, language, "test") for language in data.XL_WA]
        print(f"\n{name}\n")
        tables[name](tasks, options.societies)


if __name__ == "__main__":
    main()
