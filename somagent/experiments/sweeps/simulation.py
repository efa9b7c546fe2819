"""Running a sweep. Each finished trial is saved at once, so an interrupted sweep resumes."""

import csv
import hashlib
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

import orjson

from somagent import output
from somagent.blackboard import topics
from somagent.corpus.formats.gold import GoldPair
from somagent.corpus.formats.table import inert
from somagent.corpus.languages import Languages, language_pair
from somagent.corpus.reading import Reader, Segment
from somagent.corpus.shards import Shard
from somagent.errors import RunError
from somagent.experiments.sweeps import plots
from somagent.experiments.sweeps.model import CHANGES, MeasuredSociety, read_corpus
from somagent.experiments.sweeps.plan import Plan, Trial
from somagent.runs.run import summarise
from somagent.runtime.member import Shared, resources_of
from somagent.runtime.workers import Workers
from somagent.version import __version__

Row = dict[str, Any]
COLUMNS = (
    "society",
    "variant",
    "settings",
    "size",
    "seed",
    "conversation",
    "round",
    "agent",
    "measure",
    "value",
    "low",
    "high",
    "signature",
)
_TRIALS, _RESULTS, _LOCK_FILE = "trials", "results.csv", f"{output.WORK_PREFIX}lock"
_NAME_LENGTH = 20  # hexadecimal digits in the name of a trial's file
_MEASURES_FORMAT = 2  # It is raised when the measures change, so that saved trials run again.
_TRIAL_FILE = re.compile(rf"[0-9a-f]{{{_NAME_LENGTH}}}\.json")


def simulate(
    sweep: str | Path, out: str | Path, *, report: Callable[[str], None] = lambda line: None
) -> list[Row]:
    """Run a sweep, write `results.csv` and the plots to the folder `out`, and return the rows."""
    plan, out = Plan(Path(sweep)), Path(out)
    gold, pairs = read_corpus(plan.gold, plan.text)
    sizes = plan.sizes(len(gold), len(pairs))
    trials, languages = plan.trials(sizes), language_pair(plan.sweep.src_lang, plan.sweep.tgt_lang)
    inputs = {Path(sweep), plan.gold, *plan.text}.union(*(t.config.inputs() for t in trials))
    results = [out / name for name in (_RESULTS, *plots.FILES)]
    _make_folder(out, results, inputs)
    corpus_digest = hashlib.sha256(repr((gold, pairs, sizes, languages, __version__)).encode())
    rows: list[Row] = []
    with output.locked(out / _LOCK_FILE, out), Workers() as workers:
        runner = _Runner(gold, pairs, sizes, languages, workers, report)
        for number, trial in enumerate(trials, 1):
            saved = out / _TRIALS / f"{_name(trial, corpus_digest.copy())}.json"
            measured, remark = _saved_rows(saved), " (done before)"
            if not measured:
                measured, remark = runner.run(trial), ""
                output.write_files([saved], [[orjson.dumps(measured)]], force=True)
            labels = _labels(trial)
            rows += [dict.fromkeys(COLUMNS, "") | labels | row for row in measured]
            names = filter(None, (trial.society, trial.variant, labels["settings"]))
            report(
                f"{number}/{len(trials)} {', '.join(names)}, size {trial.size}, seed {trial.seed}: "
                f"AER {rows[-1]['value']:.1f}{remark}"
            )
        contents = [_csv(rows), *plots.draw(rows)]
        output.write_files(results, ([content] for content in contents), force=True)
    return rows


def _make_folder(out: Path, results: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Make the folder of a new sweep, or check that `out` holds one that can be resumed."""
    trials = out / _TRIALS
    if trials.is_dir():
        names = [file.name for file in output.contents(trials)]
        is_new = not names and output.contents(out) == [trials]
        is_sweep = is_new or (bool(names) and all(map(_TRIAL_FILE.fullmatch, names)))
    else:
        is_sweep = not out.exists() or (out.is_dir() and not output.contents(out))
    if not is_sweep:
        raise RunError(f"{out} exists, and is no sweep to resume. Choose another name.")
    for path in results:
        output.check_free(path, output.Kind(), force=True, inputs=inputs)
    trials.mkdir(parents=True, exist_ok=True)


def _saved_rows(path: Path) -> list[Row]:
    """Read what a trial measured. One whose file is missing or cut short has to run again."""
    try:
        rows: list[Row] = orjson.loads(path.read_bytes())
    except FileNotFoundError, orjson.JSONDecodeError:
        return []
    return rows


def _labels(trial: Trial) -> Row:
    return {
        "society": trial.society,
        "variant": trial.variant,
        "settings": " ".join(f"{key}={value}" for key, value in trial.settings.items()),
        "size": trial.size,
        "seed": trial.seed,
    }


def _csv(rows: Iterable[Row]) -> bytes:
    writer = csv.DictWriter(text := io.StringIO(), COLUMNS)
    writer.writeheader()
    writer.writerows({key: inert(value) for key, value in row.items()} for row in rows)
    return text.getvalue().encode()


@dataclass
class _Runner:
    """Runs trials on one corpus. They share the work that does not depend on their settings."""

    gold: list[GoldPair]
    pairs: Sequence[tuple[Segment, Segment]]
    sizes: list[int]
    languages: Languages
    workers: Workers
    report: Callable[[str], None]
    _shared: Shared = field(default_factory=dict)
    _told: set[str] = field(default_factory=set)

    def run(self, trial: Trial) -> list[Row]:
        shards = _shards(self.pairs, [len(self.gold), *self.sizes], trial)
        with MeasuredSociety(
            trial.config, shards, self.gold, self.languages, self.workers, self._shared
        ) as model:
            for notice in model.society.notices():
                if notice not in self._told:
                    self._told.add(notice)
                    self.report(f"Note: {notice}")
            model.run_model()
        return list(_rows_of(model))


def _name(trial: Trial, digest: hashlib._Hash) -> str:
    """Return a name for a trial's file that changes with anything that its result depends on."""
    facts = trial.config.digest, trial.variant, trial.size, trial.seed, trial.society
    digest.update(repr((facts, _MEASURES_FORMAT)).encode())
    return digest.hexdigest()[:_NAME_LENGTH]


def _shards(
    pairs: Sequence[tuple[Segment, Segment]], bounds: list[int], trial: Trial
) -> Iterator[Shard]:
    """Give a trial's shards, cut at every size.

    A smaller corpus is then the first shards of a larger one, so their parses can be shared.
    """
    for begin, end in pairwise([0, *(bound for bound in bounds if bound <= trial.size)]):
        size = trial.config.outline.shard_size
        yield from Reader(tokenized=True).shards(pairs[begin:end], size, begin)


def _rows_of(model: MeasuredSociety) -> Iterator[Row]:
    """Give what a finished model has collected, one measurement a row, with the final AER last.

    Counts of zero are left out.
    """
    collector, society = model.datacollector, model.society
    decider = next(e.sender for e in society.trace if e.topic == topics.LINKS.name)
    steps = collector.get_model_vars_dataframe().to_dict("records")
    agents_by_step = collector.get_agent_vars_dataframe().groupby(level=0)
    for step, (_, agents) in zip(steps, agents_by_step, strict=True):
        when = {"conversation": step["conversation"], "round": step["round"]}
        for of_agent in agents.to_dict("records"):
            yield from _counts(when | of_agent, ("messages", "objections", "seconds"))
        step["agent"] = decider
        yield from _counts(step, ("disputes", "disputes_opened", "disputes_settled"))
        if step["has_verdict"]:
            aer = {"value": step["aer"], "low": step["aer_low"], "high": step["aer_high"]}
            yield when | {"agent": decider, "measure": "aer", **aer}
    for change in collector.get_table_dataframe(CHANGES).to_dict("records"):
        yield from _counts(change, ("links_added", "links_dropped"))
    resources = resources_of(society.runtime.reports())
    summary = summarise(society.config, society.situation.languages, resources, ())
    aer = {"value": model.aer, "low": model.aer_low, "high": model.aer_high}
    yield {"measure": "final aer", **aer, "signature": summary.signature}


def _counts(record: Row, names: Iterable[str]) -> Iterator[Row]:
    labels = {key: record[key] for key in ("conversation", "round", "agent")}
    for name in names:
        if record[name]:
            yield labels | {"measure": name.replace("_", " "), "value": record[name]}
