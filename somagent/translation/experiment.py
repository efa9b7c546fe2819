"""`somagent experiment`: a baseline and its variants, built, tuned and scored."""

import statistics
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import numpy as np

from somagent import output
from somagent.corpus.formats.table import line_of
from somagent.corpus.links import Cells
from somagent.runtime.checkpoint import Checkpoint
from somagent.runtime.workers import Progress, Workers
from somagent.society.aligning import align
from somagent.society.options import PathLike
from somagent.translation.building import Builder
from somagent.translation.decoding import Batch
from somagent.translation.options import BEGIN, END, GROUP, SENTENCE
from somagent.translation.plan import Plan, Task, read_plan
from somagent.translation.scoring import Quality, References, p_value
from somagent.translation.settings import Settings
from somagent.translation.system import Chunk, System
from somagent.translation.training import HeldOut, tuned, untuned

_OUTPUT = output.Kind(
    ("results.tsv", "translations", "translations/[0-9]*.txt"), b"pair\tvariant\tBLEU"
)
HEADER = ("pair", "variant", "BLEU", "by seed", "p", "chrF", "NIST", "unknown %", "NP/PP right %")


@dataclass(frozen=True)
class Outcome:
    """The scores of one variant on one language pair."""

    pair: str
    variant: str
    signature: str
    qualities: list[Quality] = field(default_factory=list)  # one a seed
    translations: list[list[str]] = field(default_factory=list)
    p: float | None = None  # against the first variant that translates
    unknown: float | None = None  # the share of the test's word types that can only be copied
    noun_phrases: float | None = None  # the share whose best candidate is the reference's

    @property
    def bleu(self) -> float:
        return statistics.mean(quality.bleu for quality in self.qualities)

    def row(self) -> list[str]:
        """Return the cells under `HEADER`. What was not measured is empty."""

        def mean(metric: str) -> float | None:
            scores = [getattr(quality, metric) for quality in self.qualities]
            return statistics.mean(scores) if scores else None

        def shown(value: float | None, digits: int, scale: int = 1) -> str:
            return "" if value is None else f"{scale * value:.{digits}f}"

        by_seed = [f"{quality.bleu:.2f}" for quality in self.qualities]
        return [
            self.pair,
            self.variant,
            shown(mean("bleu"), 2),
            " ".join(by_seed) if len(by_seed) > 1 else "",
            shown(self.p, 3),
            shown(mean("chrf"), 1),
            shown(mean("nist"), 3),
            shown(self.unknown, 1, scale=100),
            shown(self.noun_phrases, 1, scale=100),
        ]


def run_experiment(
    plan: PathLike,
    *,
    data: PathLike | None = None,
    out: PathLike | None = None,
    force: bool = False,
    progress: Progress | None = None,
    notify: Callable[[str], None] = warnings.warn,
) -> list[Outcome]:
    """Build, tune and score each variant of a plan. `out` gets the table and the translations."""
    parsed = read_plan(Path(plan), Path(data) if data else None)
    with ExitStack() as stack:
        if out:
            output.check_free(Path(out), _OUTPUT, force=force, inputs=parsed.inputs)
            stack.enter_context(Checkpoint(Path(out)))  # It keeps other commands off `out`.
        workers = stack.enter_context(Workers(progress=progress))
        outcomes: list[Outcome] = []
        for task in parsed.tasks:
            outcomes += _outcomes(parsed, task, workers, notify)
        if out:
            _save(outcomes, Path(out), force)
    return outcomes


def _outcomes(
    plan: Plan, task: Task, workers: Workers, notify: Callable[[str], None]
) -> Iterator[Outcome]:
    source, target = task.languages
    common = {
        "src_lang": source,
        "tgt_lang": target,
        "progress": workers.progress,
        "notify": notify,
    }
    run = align(task.train, society=task.society, **common)
    builder = Builder(run, task.monolingual, None, task.ngram_text)
    variants = {name: builder.resolve(variant) for name, variant in plan.variants.items()}
    tune, test = HeldOut(task.tune, run), HeldOut(task.test, run)
    references = References([reference for _, reference in task.test], target)
    if any(variant.noun_phrases for variant in variants.values()):
        notify(f"{task.name}: {builder.material.noun_phrases[2]}")

    @cache
    def links_of(society: str) -> Cells:
        return align(task.train, society=society, **common).corpus().links

    baseline: list[Quality] = []
    for name, variant in plan.variants.items():
        links = builder.material.read_links(variant.links) if variant.links else None
        if variant.aligner:
            links = links_of(variant.aligner)
        whose = Path(variant.links or variant.aligner or "own").name
        settings = Settings(**variants[name].model_dump(include=set(Settings.model_fields)))
        system = untuned(builder, settings, tune, links, whose)
        outcome = Outcome(task.name, name, system.signature)
        if subsystem := system.model.noun_phrases:
            lists, right = test.noun_phrases(system.model)
            chosen = subsystem.ranking(lists)[0][lists.starts[:-1]]
            outcome = replace(outcome, noun_phrases=float(np.array(right)[chosen].mean()))
        if variant.translate:
            systems = tuned(system, tune, range(settings.seed, settings.seed + plan.seeds), workers)
            translations, unknown = translate_with(systems, test, workers)
            qualities = list(map(references.score, translations))
            p = p_value(qualities, baseline) if baseline else None
            baseline = baseline or qualities
            outcome = replace(
                outcome, qualities=qualities, translations=translations, p=p, unknown=unknown
            )
        yield outcome


def translate_with(
    systems: Sequence[System], test: HeldOut, workers: Workers
) -> tuple[list[list[str]], float]:
    """Translate the test text with systems that differ in their weights only.

    Return each system's lines, and the share of the word types that can only be copied.
    """
    model = systems[0].model

    def translate(chunk: Chunk) -> tuple[list[list[str]], set[str], set[str]]:
        batch = model.prepare(chunk.analysis, vocabulary := model.vocabulary())
        texts = [
            [n_best[0].text for n_best in system.written(chunk, batch, vocabulary, 1)]
            for system in systems
        ]
        return texts, set(batch.text.words.tolist()), _translatable(batch, len(model.words))

    texts, words, known = zip(
        *workers.map("translating", translate, test.chunks(systems[0], workers)), strict=True
    )
    types = set(filter(str.isalpha, set().union(*words)))
    translations = [[line for chunk in texts for line in chunk[n]] for n in range(len(systems))]
    return translations, len(types.difference(*known)) / max(len(types), 1)


def _translatable(batch: Batch, vocabulary: int) -> set[str]:
    """Return the words that have a rule of their own: one that was learned, or a known cognate."""
    options = batch.options
    cognate = (options.feature("cognate") > 0) & (
        options.words[options.word_starts[:-1]] < vocabulary
    )
    real = np.bincount(options.group_of, (options.feature("copied") == 0) | cognate) > 0
    single = options.matches[
        real[options.matches[:, GROUP]] & (options.matches[:, END] - options.matches[:, BEGIN] == 1)
    ]
    return set(
        batch.text.words.at(batch.text.starts[single[:, SENTENCE]] + single[:, BEGIN]).tolist()
    )


def _save(outcomes: Sequence[Outcome], out: Path, force: bool) -> None:
    with output.whole(out, _OUTPUT, force=force) as folder:
        (folder / "translations").mkdir()
        rows = [
            (*HEADER, "signature", "row"),
            *((*outcome.row(), outcome.signature, n) for n, outcome in enumerate(outcomes, 1)),
        ]
        (folder / "results.tsv").write_text("".join(map(line_of, rows)), encoding="utf-8")
        for row, outcome in enumerate(outcomes, 1):
            for seed, lines in enumerate(outcome.translations):
                text = "".join(line + "\n" for line in lines)
                (folder / "translations" / f"{row}.{seed}.txt").write_text(text, encoding="utf-8")
