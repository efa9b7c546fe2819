"""Rebuild the shipped Arbiter from the XL-WA dev sets, and the folds that its figures come from.

The languages share English sentences, so the shipped weights are never scored on XL-WA. For each
language there are two folds, neither trained on a sentence whose English is in that language's test
set: `L.seen.npz`, and `L.left-out.npz`, which has not seen the language at all.
"""

import multiprocessing
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks import data, distortions
from somagent.agents.arbiter import SHIPPED_WEIGHTS
from somagent.corpus import columns
from somagent.corpus.tokenise import tokenise
from somagent.experiments.training import ClassifierPlan, TrainingRun, train
from somagent.methods.arbiter.weights import ENCODER, REVISED_LEXICON
from somagent.methods.kernels.fitting import Hyperparameters
from somagent.runtime.config import load_society
from somagent.runtime.workers import cores

FOLDS = Path("build/folds")
PLANS = (
    ClassifierPlan(1, (), Hyperparameters(members=1, steps=4000, noise=0.4)),
    ClassifierPlan(2, (), Hyperparameters(members=1, steps=4000, noise=0.4)),
    ClassifierPlan(2, REVISED_LEXICON, Hyperparameters(members=4, steps=4000, noise=0.5)),
    ClassifierPlan(3, REVISED_LEXICON, Hyperparameters(members=2, steps=2000, noise=0.5)),
    ClassifierPlan(2, ENCODER, Hyperparameters(members=4, steps=4000, noise=0.6)),
    ClassifierPlan(3, ENCODER, Hyperparameters(members=4, steps=4000, noise=0.6)),
)
NO_BUDGET = {"agents": {"arbiter": {"budget": 0}}}
LARGE = {"es": "text/news", "it": "text/europarl.en-it"}
TINY = (1, 1, 3, 10, 10, 10)  # corpus sizes
_TRAINING_RUNS: dict[str, list[TrainingRun]] = {}  # by language; forked workers inherit them


def circumstances(folder: Path, language: str) -> Iterator[TrainingRun]:
    """The same gold in the circumstances that users bring: either order, lower case, with and
    without parsers, in corpora of one pair to thousands, and as new text for a saved model, and
    distorted into word orders that XL-WA lacks."""

    def training_run(
        society, task, parsed=("en", *data.PARSED), settings=None, **options
    ) -> TrainingRun:
        languages = tuple(code if code in parsed else None for code in task.languages)
        return TrainingRun(
            load_society(society, settings), task.gold, task.text, languages, **options
        )

    def distorted(society: str, distort, source: data.Task) -> TrainingRun:
        gold, segments, text = distort(source)
        return training_run(
            society, replace(source, gold=gold, text=text), segments=segments, parsed=()
        )

    task = data.xl_wa(folder, language, "dev")
    reverse, turn = data.swapped(task), data.XL_WA.index(language)
    yield training_run("fast", task)
    yield training_run("fast", data.lower_cased(reverse), unseen=True)
    yield training_run("fast", replace(task, text=[]))
    yield training_run("default", task)
    yield training_run("default", reverse, parsed=("en",))
    yield training_run("default", data.lower_cased(reverse), unseen=turn % 2 == 0)
    yield training_run("default", replace(task, text=[]), parsed=())
    for society in ("contextual", "best"):
        yield training_run(society, task)
        yield training_run(society, replace(reverse, text=reverse.text[:300]), parsed=())
        yield training_run(society, (task, reverse)[turn % 2], settings=NO_BUDGET)
    short = replace(task, text=task.text[:300])
    yield distorted("fast", distortions.head_final, task)
    for society in ("default", "contextual", "best"):
        yield distorted(society, distortions.head_final, short)
    if language in data.PARSED:
        yield distorted("default", distortions.bracketed, task)
        yield distorted(data.SOCIETIES[2 + turn % 2], distortions.bracketed, short)
    for number, society in enumerate(data.SOCIETIES):
        begin = 17 * (turn + number) % 50
        for size in TINY:
            pairs, begin = (task, reverse)[size % 2].gold[begin : begin + size], begin + size
            yield training_run(society, replace((task, reverse)[size % 2], gold=pairs, text=[]))
    if language in LARGE:
        sides = zip(*data.parallel(folder, LARGE[language], "en", language), strict=True)
        tokenised = [tokenise(side) for side in sides]
        lines = (map(" ".join, side.split(side.words.tolist())) for side in tokenised)
        large = replace(task, text=task.text + list(zip(*lines, strict=True)))
        yield training_run("fast", large)
        yield training_run("default", large)
        yield training_run("default", data.swapped(large), parsed=())
        yield training_run("contextual", large, parsed=(), settings=NO_BUDGET)


def write_fold(folder: Path, language: str, name: str) -> None:
    scored = {pair.text[0].lower() for pair in data.xl_wa(folder, language, "test").gold}
    taken = [
        run
        for gold_language, runs in _TRAINING_RUNS.items()
        for run in runs
        if name == "seen" or gold_language != language
    ]
    weights = train(taken, PLANS, usable=lambda pair: scored.isdisjoint(map(str.lower, pair.text)))
    columns.save(weights, FOLDS / f"{language}.{name}.npz")
    print("Wrote the fold", language, name, flush=True)


def main() -> None:
    parser = data.arguments(__doc__)
    parser.add_argument("--folds", action="store_true", help=f"also write the folds to {FOLDS}")
    options = parser.parse_args()
    _TRAINING_RUNS.update(
        {language: list(circumstances(options.data, language)) for language in data.XL_WA}
    )
    columns.save(
        train([c for training_runs in _TRAINING_RUNS.values() for c in training_runs], PLANS),
        SHIPPED_WEIGHTS,
    )
    print("Wrote", SHIPPED_WEIGHTS, flush=True)
    if options.folds:
        FOLDS.mkdir(parents=True, exist_ok=True)
        folds = product([options.data], data.XL_WA, ("seen", "left-out"))
        with threadpool_limits(1), multiprocessing.get_context("fork").Pool(cores()) as pool:
            pool.starmap(write_fold, folds, chunksize=1)


if __name__ == "__main__":
    main()
