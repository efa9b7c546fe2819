"""Alignment error rates and calibration, with the shipped weights and adapters."""

import sys
from dataclasses import replace

import numpy as np

import somagent
from benchmarks import data, peers
from somagent.blackboard import topics
from somagent.experiments.metrics import score

NEAR = ("de-en", "en-cs", "en-es", "en-fr", "en-sv")
DISTANT = ("en-hi", "en-tr", "ja-en", "zh-en")
TARGETS = {
    "fast": {"mean": 17.0},
    "default": {"mean": 15.0},
    "contextual": {"mean": 10.0, "ja-en": 32, "en-tr": 12.5, "en-hi": 25},
    "best": {"mean": 9.3, "ja-en": 23, "zh-en": 9.5},
}
_BINS = 10


def align(
    task: data.Task, society: str, agents: dict | None = None, links_only=False, **arbiter
) -> somagent.Run:
    settings = {"agents": {"arbiter": arbiter, **(agents or {})}}
    source, target = task.languages
    options = {"src_lang": source, "tgt_lang": target, "notify": lambda notice: None}
    return somagent.align(
        task.corpus,
        society=society,
        settings=settings,
        tokenized=True,
        links_only=links_only,
        **options,
    )


def aer(task: data.Task, links: list) -> float:
    return score(task.gold, links[: len(task.gold)]).aer.value


def _judged_links(task: data.Task, run: somagent.Run) -> list[tuple[float, bool]]:
    """The confidence of each link of the gold pairs, and whether it is right."""
    links, confidence = next(iter(run.views()))[topics.LINKS].above(None)
    judged = zip(links.pair.tolist(), links.i.tolist(), links.j.tolist(), confidence, strict=True)
    return [(c, (i, j) in task.gold[n].possible) for n, i, j, c in judged if n < len(task.gold)]


def calibration_error(judged: list[tuple[float, bool]]) -> float:
    """Expected calibration error over the links output, in ten bins of equal width."""
    confidence, right = np.array(judged).T
    bins = np.minimum(confidence * _BINS, _BINS - 1).astype(int)
    return abs(np.bincount(bins, confidence - right)).sum() / len(bins)


def _row(label: str, errors: list[float], calibration: str = "") -> None:
    data.row(label, [*errors, f"**{np.mean(errors):.1f}**", calibration])


def _measure(label: str, tasks: list[data.Task], society: str, **arbiter) -> dict[str, float]:
    errors, judged = {}, []
    for task in tasks:
        run = align(task, society, links_only=True, **arbiter)
        errors[task.name] = aer(task, run.links())
        judged += _judged_links(task, run)
    _row(label, list(errors.values()), f"{calibration_error(judged):.3f}")
    return errors


def _report_targets(society: str, errors: dict[str, float]) -> None:
    for name, most in TARGETS.get(society, {}).items():
        if name in errors:
            print(f"{society} on {name}: {errors[name]:.2f}, target {most}", file=sys.stderr)


def xl_wa(tasks: list[data.Task], societies: list[str]) -> None:
    for society in societies:
        errors = _measure(f"`{society}`", tasks, society)
        _report_targets(society, {"mean": np.mean(list(errors.values()))})


def near(tasks: list[data.Task], societies: list[str]) -> None:
    """The encoders hardly gain from more text, so their societies get the gold alone."""
    for society in societies:
        alone = [replace(task, text=[]) for task in tasks]
        _measure(f"`{society}`", tasks if society in ("fast", "default") else alone, society)


def distant(tasks: list[data.Task], societies: list[str]) -> None:
    for society in societies:
        _report_targets(society, _measure(f"`{society}`", tasks, society))
        _measure(f"`{society}`, `alone`", tasks, society, function_words="alone")


def robustness(tasks: list[data.Task], _: list[str]) -> None:
    _measure("`fast`, the vote", tasks, "fast", method="vote")
    for label, change in (("lower-cased", data.lower_cased), ("sides swapped", data.swapped)):
        _measure(f"`fast`, {label}", list(map(change, tasks)), "fast")


def statistical_peers(tasks: list[data.Task], _: list[str]) -> None:
    _row("fast_align", [aer(task, peers.fast_align(task.corpus)) for task in tasks])
    for label, stem in (("eflomal", 0), ("eflomal on stems", 4)):
        _row(label, [aer(task, peers.eflomal(task.corpus, stem)) for task in tasks])


def main() -> None:
    tables = {t.__name__: t for t in (xl_wa, near, distant, robustness, statistical_peers)}
    parser = data.arguments(__doc__)
    parser.add_argument("--tables", nargs="+", choices=tables, default=list(tables))
    parser.add_argument("--societies", nargs="+", default=data.SOCIETIES)
    options = parser.parse_args()
    for name in options.tables:
        if pairs := {"near": NEAR, "distant": DISTANT}.get(name):
            tasks = [data.classic(options.data, pair) for pair in pairs]
        else:
            tasks = [data.xl_wa(options.data, language, "test") for language in data.XL_WA]
        data.row(f"AER, {name}", [*(task.name for task in tasks), "mean", "ECE"])
        tables[name](tasks, options.societies)


if __name__ == "__main__":
    main()
