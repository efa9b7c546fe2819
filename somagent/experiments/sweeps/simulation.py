"""Running a sweep. Each finished trial is saved at once, so an interrupted sweep resumes."""

import csv
import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import orjson

from somagent import output
from somagent.blackboard import topics
from somagent.corpus.evidence import Verdict
from somagent.corpus.formats import gold as gold_format
from somagent.corpus.formats.gold import GoldPair
from somagent.corpus.formats.table import inert
from somagent.corpus.languages import language_pair
from somagent.corpus.links import Cells, Link
from somagent.corpus.reading import Reader, Segment, Shard
from somagent.errors import InputError, RunError
from somagent.experiments.metrics import score
from somagent.experiments.sweeps import plots
from somagent.experiments.sweeps.plan import Plan, Trial
from somagent.runs.run import summarise
from somagent.runtime.member import Shared, resources_of
from somagent.runtime.mesa_runtime import MesaRuntime
from somagent.runtime.scheduler import Society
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
_TRIALS = "trials"


def simulate(
    sweep: str | Path, out: str | Path, *, report: Callable[[str], None] = lambda line: None
) -> list[Row]:
    """Writes `results.csv` and the plots to the folder `out`, and returns the rows."""
    plan, out = Plan(Path(sweep)), Path(out)
    gold = gold_format.read(plan.gold)
    if not any(pair.text and pair.sure for pair in gold):
        raise InputError(f"{plan.gold} needs source, target and links, between tabs.")
    pairs: list[tuple[Segment, Segment]] = [pair.text or ("", "") for pair in gold]
    pairs += Reader().pairs(*plan.text) if plan.text else ()
    sizes = plan.sizes(len(gold), len(pairs))
    trials, languages = plan.trials(sizes), language_pair(plan.sweep.src_lang, plan.sweep.tgt_lang)
    if out.exists() and not (out / _TRIALS).is_dir() and (out.is_file() or any(out.iterdir())):
        raise RunError(f"{out} exists, and is no sweep to resume. Choose another name.")
    (out / _TRIALS).mkdir(parents=True, exist_ok=True)
    corpus = hashlib.sha256(repr((gold, pairs, sizes, languages, __version__)).encode())
    shared: Shared = {}
    rows, told = list[Row](), set[str]()
    with Workers() as workers:
        for number, trial in enumerate(trials, 1):
            saved = out / _TRIALS / f"{_name(trial, corpus.copy())}.json"
            if not (resumed := saved.exists()):
                shards = _shards(pairs, [len(gold), *sizes], trial)
                with Society(
                    trial.config,
                    shards,
                    languages,
                    workers,
                    runtime=partial(MesaRuntime, shared=shared),
                ) as society:
                    for notice in set(society.notices()) - told:
                        told.add(notice)
                        report(f"Note: {notice}")
                    found = list(_observe(society, gold))
                with output.whole(saved, output.Kind(), force=False) as path:
                    path.write_bytes(orjson.dumps(found))
            labels = {key: getattr(trial, key) for key in COLUMNS[:5]}
            labels["settings"] = " ".join(f"{key}={value}" for key, value in trial.settings.items())
            rows += [
                dict.fromkeys(COLUMNS, "") | labels | row
                for row in orjson.loads(saved.read_bytes())
            ]
            described = ", ".join(
                f"{k} {v}" if k in ("size", "seed") else v for k, v in labels.items() if v != ""
            )
            report(
                f"{number}/{len(trials)} {described}: AER {rows[-1]['value']:.1f}"
                + " (done before)" * resumed
            )
    with (out / "results.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS)
        writer.writeheader()
        writer.writerows({key: inert(value) for key, value in row.items()} for row in rows)
    plots.draw(rows, out)
    return rows


def _name(trial: Trial, digest: "hashlib._Hash") -> str:
    """Changes with anything that the result depends on, the files that settings name included."""
    digest.update(
        repr((trial.config.digest, trial.variant, trial.size, trial.seed, trial.society)).encode()
    )
    for path in trial.config.files():
        digest.update(path.read_bytes())
    return digest.hexdigest()[:20]


def _shards(
    pairs: Sequence[tuple[Segment, Segment]], bounds: list[int], trial: Trial
) -> Iterator[Shard]:
    """Cut at every size, so that a smaller corpus is the first shards of a larger one, and their
    parses can be shared."""
    for begin, end in pairwise([0, *(bound for bound in bounds if bound <= trial.size)]):
        size = trial.config.outline.shard_size
        yield from Reader(tokenized=True).shards(pairs[begin:end], size, begin)


def _observe(society: Society, gold: list[GoldPair]) -> Iterator[Row]:
    """Steps the society. The last row is the final AER."""
    heard, last = len(society.trace), dict[str, float]()
    while society.step():
        said = [message for message in society.board.messages if message.envelope.id >= heard]
        heard, when = (
            len(society.trace),
            {"conversation": society.conversation.number, "round": society.conversation.round},
        )
        counts = Counter(
            (message.envelope.sender.partition(".")[0], "messages") for message in said
        )
        links: list[list[Link]] = []
        for envelope, handle in said:
            if envelope.topic == topics.DISPUTES.name and isinstance(
                disputed := handle.get(), Cells
            ):
                counts[envelope.sender, "disputes"] += len(disputed)
            elif len(links) < len(gold) and isinstance(verdict := handle.get(), Verdict):
                links += map(verdict.links.links, range(verdict.cells.pairs))
        yield from (
            when | {"agent": a, "measure": name, "value": n} for (a, name), n in counts.items()
        )
        if len(links) >= len(gold):
            error = score(gold, links[: len(gold)]).aer
            last = {
                "value": round(error.value, 3),
                "low": round(error.low, 3),
                "high": round(error.high, 3),
            }
            yield when | {"agent": "arbiter", "measure": "aer", **last}
    reports, seconds = society.runtime.reports(), dict[tuple[int, int, str], float]()
    for timing in (timing for own in reports.values() for timing in own.timings):
        seconds[timing[:3]] = seconds.get(timing[:3], 0) + timing.seconds
    for (conversation, number, agent), spent in sorted(seconds.items()):
        yield {
            "conversation": conversation,
            "round": number,
            "agent": agent,
            "measure": "seconds",
            "value": round(spent, 4),
        }
    resources = resources_of(reports)
    signature = summarise(society.config, society.situation.languages, resources, ()).signature
    yield {"measure": "final aer", **last, "signature": signature}
