"""Rebuild the shipped adapters and Arbiter from openly licensed data.

1. LaBSE gets a trial adapter on half of the open gold.
2. An Arbiter learns to hear that adapter on the other half, which it has not seen.
3. With those two, `best` labels open text with silver links.
4. MiniLM gets its trial adapter, on the same half of the gold and on the silver.
5. The shipped Arbiter learns from all four societies, again with the trial adapters.
6. Each trial adapter goes on to learn the other half, and is shipped.

Files that an earlier call has left in build/weights are reused. Delete them to begin anew.
"""

import multiprocessing
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace
from itertools import chain
from pathlib import Path
from queue import SimpleQueue

from benchmarks import circumstances, data, open_gold
from benchmarks.circumstances import BUILD, CONVENTIONS, Circumstance, adapter_file, silver_file
from somagent.agents.arbiter import SHIPPED_WEIGHTS
from somagent.agents.contextual import SHIPPED_ADAPTERS
from somagent.corpus import column_files
from somagent.corpus.formats import gold, pharaoh
from somagent.corpus.formats.gold import GoldPair
from somagent.experiments.training import ClassifierPlan, Labelling, Taught, TrainingRun, train
from somagent.methods.arbiter.weights import ENCODER, REVISED_LEXICON, ArbiterWeights, Classifier
from somagent.methods.contextual.backends import EncoderChoice, choose_arithmetic
from somagent.methods.contextual.loading import LABSE, MINILM, exact_revision
from somagent.methods.kernels.fitting import Hyperparameters
from somagent.runtime.workers import cores

ENCODERS = {"best": (LABSE, (4, 5, 6)), "contextual": (MINILM, (5, 6))}
PLANS = (
    ClassifierPlan(1, (), Hyperparameters(members=1, steps=6000, noise=0.3)),
    ClassifierPlan(2, (), Hyperparameters(members=1, steps=6000, noise=0.3)),
    ClassifierPlan(2, REVISED_LEXICON, Hyperparameters(members=4, steps=4000, noise=0.4)),
    ClassifierPlan(3, REVISED_LEXICON, Hyperparameters(members=2, steps=2000, noise=0.4)),
    ClassifierPlan(2, ENCODER, Hyperparameters(members=4, steps=4000, noise=0.5)),
    ClassifierPlan(3, ENCODER, Hyperparameters(members=2, steps=2000, noise=0.5)),
)
# An adapter is better on the rest of the corpora that it has learned from than on users' text. So
# the classifiers that hear it lose so much in log odds. This was chosen on XL-WA's dev sets.
_ENCODER_OPTIMISM = 0.65
_TUNING = {"epochs": 1, "batch": 12, "rate": 1.5e-3}
_BIBLE_PAIRS = 150  # The Bibles are most of the gold, and least like users' text, so few are used.
# A worker process keeps its runs here, by their number among all, since they cannot be sent.
RUNS: dict[int, tuple[Circumstance, TrainingRun, list[Labelling]]] = {}


class Pool:
    """Worker processes that each keep some of the training runs."""

    def __init__(self) -> None:
        spawn = multiprocessing.get_context("spawn")
        self._workers = [ProcessPoolExecutor(1, spawn) for _ in range(cores())]
        self._idle, self._kept = SimpleQueue(), 0
        for worker in self._workers:
            self._idle.put(worker)

    def do(self, calls: Iterable[tuple]) -> list:
        """Give each (function, *arguments) to the next worker that is idle."""

        def do_one(call: tuple):
            worker = self._idle.get()
            try:
                return worker.submit(*call).result()
            finally:
                self._idle.put(worker)

        with ThreadPoolExecutor(len(self._workers)) as threads:
            return list(threads.map(do_one, calls))

    def keep(self, folder: Path, wanted: Iterable[Circumstance]) -> None:
        calls = [(_keep_run, folder, *numbered) for numbered in enumerate(wanted, self._kept)]
        self._kept += len(calls)
        self.do(calls)

    def gather(self, function: Callable[..., dict], *arguments) -> Iterator:
        """Call a function in every worker, and join its lists in the order of their runs."""
        results = [worker.submit(function, *arguments) for worker in self._workers]
        by_run = {n: found for result in results for n, found in result.result().items()}
        return chain.from_iterable(by_run[number] for number in sorted(by_run))

    def train(self) -> ArbiterWeights:
        weights = train(lambda weights, hearing: self.gather(_examples, weights, hearing), PLANS)
        return ArbiterWeights(tuple(map(_tempered, weights.classifiers)))


def _tempered(classifier: Classifier) -> Classifier:
    if classifier.requires != ENCODER:
        return classifier
    output = classifier.network.output.copy()
    output[-1] -= _ENCODER_OPTIMISM
    return replace(classifier, network=replace(classifier.network, output=output))


def _keep_run(folder: Path, number: int, circumstance: Circumstance) -> None:
    RUNS[number] = circumstance, circumstance.run(folder), circumstance.labellings(folder, number)


def _examples(weights: ArbiterWeights, hearing: int) -> dict[int, list[Taught]]:
    return {
        number: [part for each in labellings for part in run.examples(each, weights, hearing)]
        for number, (_, run, labellings) in RUNS.items()
    }


def write_adapter(folder: Path, society: str, stage: str) -> None:
    """The trial sees half 1 of the modern gold twice. The final adapter then sees all of it."""
    from somagent.methods.contextual.tuning import Tuning, tune

    pairs, is_trial = [], stage == "trial"
    for name in (*open_gold.MODERN, *open_gold.BIBLES):
        unseen, seen = open_gold.halves(
            open_gold.with_attachments(name, open_gold.read(folder, name))
        )
        new = seen if is_trial else unseen
        pairs += new + seen if name in open_gold.MODERN else new[:_BIBLE_PAIRS]
    if society == "contextual":
        for name in open_gold.SILVER_TEXTS:
            pairs += open_gold.halves(gold.read(silver_file(name, "attached")))[is_trial]
    encoder, layers = ENCODERS[society]
    revision = exact_revision(encoder, None)
    arithmetic = choose_arithmetic(encoder, revision, "auto", int8=False)
    start = None if is_trial else column_files.load(adapter_file(society, "trial"))
    adapter = tune(
        EncoderChoice(encoder, revision, layers, arithmetic, start), pairs, Tuning(**_TUNING)
    )
    column_files.save(adapter, adapter_file(society, stage))


def write_silver(folder: Path, name: str, teacher: ArbiterWeights) -> None:
    text = open_gold.silver_text(folder, name)[: open_gold.SILVER_PAIRS]
    unlabelled = [GoldPair(set(), set(), pair) for pair in text]
    task = data.Task(name, open_gold.languages_of(name), unlabelled, [])
    agents = {"contextual": {"adapter": adapter_file("best", "trial")}}
    run = circumstances.training_run(task, "best", agents)
    for convention, conditions in CONVENTIONS.items():
        links = run.links(teacher.given(conditions))
        rows = (
            "\t".join([*pair, pharaoh.line(found, found)]) + "\n"
            for pair, found in zip(text, links, strict=True)
        )
        silver_file(name, convention).write_text("".join(rows), encoding="utf-8")
    run.close()


def adapt(folder: Path, pool: Pool, societies: Iterable[str], stage: str) -> None:
    missing = [society for society in societies if not adapter_file(society, stage).exists()]
    pool.do((write_adapter, folder, society, stage) for society in missing)


def say(news: str) -> None:
    print(time.strftime("%H:%M:%S"), news, flush=True)


def main() -> None:
    folder, pool = data.arguments(__doc__).parse_args().data, Pool()
    BUILD.mkdir(parents=True, exist_ok=True)
    say("Tuning LaBSE.")
    adapt(folder, pool, ["best"], "trial")
    say("Aligning the gold.")
    pool.keep(folder, chain(*map(circumstances.without_encoder, ("fast", "default"))))
    pool.keep(folder, circumstances.with_encoder("best"))
    if missing := [n for n in open_gold.SILVER_TEXTS if not silver_file(n, "alone").exists()]:
        say("Labelling the silver.")
        teacher = pool.train()
        pool.do((write_silver, folder, name, teacher) for name in missing)
    say("Tuning MiniLM.")
    adapt(folder, pool, ["contextual"], "trial")
    say("Training the Arbiter.")
    pool.keep(folder, chain(circumstances.of_silver(), circumstances.with_encoder("contextual")))
    weights = pool.train()
    say("Tuning both encoders on the rest of the gold.")
    adapt(folder, pool, ENCODERS, "final")
    column_files.save(weights, SHIPPED_WEIGHTS)
    SHIPPED_ADAPTERS.mkdir(exist_ok=True)
    for society in ENCODERS:
        shutil.copy(adapter_file(society, "final"), SHIPPED_ADAPTERS / f"{society}.npz")
    say(f"Wrote {SHIPPED_WEIGHTS} and {SHIPPED_ADAPTERS}.")


if __name__ == "__main__":
    main()
