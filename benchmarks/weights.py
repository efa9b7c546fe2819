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
from somagent.experiments.training import Course, Seat, train
from somagent.methods.arbiter.weights import EXPERT
from somagent.methods.kernels.fitting import Regime
from somagent.runtime.config import load_society
from somagent.runtime.workers import cores

FOLDS = Path("build/folds")
SEATS = (
    Seat(1, (), Regime(members=1, steps=4000, noise=0.4)),
    Seat(2, (), Regime(members=1, steps=4000, noise=0.4)),
    Seat(2, ("lexical.evidence",), Regime(members=4, steps=4000, noise=0.5)),
    Seat(3, ("lexical.evidence",), Regime(members=2, steps=2000, noise=0.5)),
    Seat(2, EXPERT, Regime(members=4, steps=4000, noise=0.6)),
    Seat(3, EXPERT, Regime(members=4, steps=4000, noise=0.6)),
)
NO_BUDGET = {"agents": {"arbiter": {"budget": 0}}}
LARGE = {"es": "text/news", "it": "text/europarl.en-it"}
TINY = (1, 1, 3, 10, 10, 10)  # corpus sizes
_COURSES: dict[str, list[Course]] = {}  # by language; forked workers inherit them


def curriculum(folder: Path, language: str) -> Iterator[Course]:
    """The same gold in the circumstances that users bring: either order, lower case, with and
    without parsers, in corpora of one pair to thousands, and as new text for a saved model, and
    distorted into word orders that XL-WA lacks."""

    def course(society, task, parsed=("en", *data.PARSED), settings=None, **options) -> Course:
        languages = tuple(code if code in parsed else None for code in task.languages)
        return Course(load_society(society, settings), task.gold, task.text, languages, **options)

    def distorted(society: str, distort, source: data.Task) -> Course:
        gold, segments, text = distort(source)
        return course(society, replace(source, gold=gold, text=text), segments=segments, parsed=())

    task = data.xl_wa(folder, language, "dev")
    reverse, turn = data.swapped(task), data.XL_WA.index(language)
    yield course("fast", task)
    yield course("fast", data.lower_cased(reverse), unseen=True)
    yield course("fast", replace(task, text=[]))
    yield course("default", task)
    yield course("default", reverse, parsed=("en",))
    yield course("default", data.lower_cased(reverse), unseen=turn % 2 == 0)
    yield course("default", replace(task, text=[]), parsed=())
    for society in ("contextual", "best"):
        yield course(society, task)
        yield course(society, replace(reverse, text=reverse.text[:300]), parsed=())
        yield course(society, (task, reverse)[turn % 2], settings=NO_BUDGET)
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
            yield course(society, replace((task, reverse)[size % 2], gold=pairs, text=[]))
    if language in LARGE:
        sides = zip(*data.parallel(folder, LARGE[language], "en", language), strict=True)
        tokenised = [tokenise(side) for side in sides]
        lines = (map(" ".join, side.split(side.words.tolist())) for side in tokenised)
        large = replace(task, text=task.text + list(zip(*lines, strict=True)))
        yield course("fast", large)
        yield course("default", large)
        yield course("default", data.swapped(large), parsed=())
        yield course("contextual", large, parsed=(), settings=NO_BUDGET)


def write_fold(folder: Path, language: str, name: str) -> None:
    scored = {pair.text[0].lower() for pair in data.xl_wa(folder, language, "test").gold}
    taken = [
        c for own, courses in _COURSES.items() for c in courses if name == "seen" or own != language
    ]
    bench = train(taken, SEATS, usable=lambda pair: scored.isdisjoint(map(str.lower, pair.text)))
    columns.save(bench, FOLDS / f"{language}.{name}.npz")
    print("Wrote the fold", language, name, flush=True)


def main() -> None:
    parser = data.arguments(__doc__)
    parser.add_argument("--folds", action="store_true", help=f"also write the folds to {FOLDS}")
    options = parser.parse_args()
    _COURSES.update({language: list(curriculum(options.data, language)) for language in data.XL_WA})
    columns.save(
        train([c for courses in _COURSES.values() for c in courses], SEATS), SHIPPED_WEIGHTS
    )
    print("Wrote", SHIPPED_WEIGHTS, flush=True)
    if options.folds:
        FOLDS.mkdir(parents=True, exist_ok=True)
        folds = product([options.data], data.XL_WA, ("seen", "left-out"))
        with threadpool_limits(1), multiprocessing.get_context("fork").Pool(cores()) as pool:
            pool.starmap(write_fold, folds, chunksize=1)


if __name__ == "__main__":
    main()
