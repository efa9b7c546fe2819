"""How `fast` speeds up with cores, on raw text. It needs Linux, and of the data only
text/news.de.gz and text/news.es.gz. Run it on an otherwise idle machine."""

import compileall
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import somagent
from benchmarks import data
from benchmarks.scale import write_corpus
from benchmarks.speed import SOMAGENT, measure, report

_PREDICTED = (2, 16, 64)  # cores
_TARGET = "≥ 1.9×"  # for two workers
_TEN_PAIRS = 10  # A run on so few is all start-up.


class Shares(NamedTuple):
    """One worker's seconds, by how far more cores can shorten them."""

    start: float  # imports, and loading kernels
    outside: float  # in the run's own thread, between and around the workers' tasks
    under_gil: float  # in tasks, but one thread at a time
    free: float

    def speed_up(self, cores: int) -> tuple[float, float]:
        """The worst and the best that the cores can give, if memory and disk keep up.

        At worst, nothing overlaps with the time under the GIL. At best, all free work does.
        """
        serial, tasks = self.start + self.outside, self.under_gil + self.free
        worst = serial + self.under_gil + self.free / cores
        return sum(self) / worst, sum(self) / (serial + max(self.under_gil, tasks / cores))


def align(corpus: Path, saves: bool, run: str = "run") -> tuple:
    """The arguments of `somagent`. A run that is saved lies beside the corpus."""
    saving = ("--out", corpus.with_name(run), "--force") if saves else ()
    return "align", corpus, "--society", "fast", *saving


def shares(corpus: Path, ten: Path, saves: bool) -> Shares:
    start = measure((*SOMAGENT, *align(ten, saves)), times=3).seconds
    runs = [list(map(str, (*align(path, saves), "--workers", 1))) for path in (ten, corpus)]
    probe = (sys.executable, "-m", "benchmarks.gil_probe", json.dumps(runs))
    done = subprocess.run(probe, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return Shares(start, *json.loads(done.stderr.splitlines()[-1]))


def predict(label: str, found: Shares) -> None:
    names = ("start-up", "outside the workers' tasks", "in tasks, under the GIL", "free")
    for name, seconds in zip(names, found, strict=True):
        report(f"{label}, one worker: {name}", seconds, f" s, {100 * seconds / sum(found):.1f}%")
    for cores in _PREDICTED:
        worst, best = found.speed_up(cores)
        data.row(f"{label}, predicted for {cores} cores", [f"{worst:.2f} to {best:.2f}×", ""])


def time_workers(label: str, corpus: Path, saves: bool, counts: list[int], times: int) -> None:
    """Time one worker and so many, each run on as many cores, and check that the links agree."""
    cores = sorted(os.sched_getaffinity(0))
    links, costs, outputs = corpus.with_name("links"), {}, set()
    for count in sorted({1, *(min(count, len(cores)) for count in counts)}):
        os.sched_setaffinity(0, _apart(cores)[:count])
        counted = (*SOMAGENT, *align(corpus, saves), "--workers", count)
        costs[count] = cost = measure(counted, times=times, output=links)
        os.sched_setaffinity(0, cores)
        outputs.add(hash(links.read_bytes()))
        unit = f" s, {costs[1].seconds / cost.seconds:.2f}× one, {cost.megabytes:.0f} MB"
        report(f"{label}, {count} workers", cost.seconds, unit, _TARGET if count == 2 else "")
    if len(outputs) > 1:
        sys.exit("The links depend on the number of workers.")
    # Cores share caches and memory, so even runs that share nothing else slow each other down.
    pinned = [
        ("taskset", "-c", core, *SOMAGENT, *align(corpus, saves, f"run{core}"))
        for core in _apart(cores)[:2]
    ]
    seconds = measure(*pinned, times=times).seconds
    unit = f" s, {len(pinned) * costs[1].seconds / seconds:.2f}× the work of one"
    report(f"{label}, {len(pinned)} separate runs at once", seconds, unit)


def _apart(cores: list[int]) -> list[int]:
    """Order the cores so that two threads of one physical core come as late as they can."""

    def is_second_thread(core: int) -> bool:
        siblings = Path(f"/sys/devices/system/cpu/cpu{core}/topology/thread_siblings_list")
        listed = siblings.read_text().replace("-", ",") if siblings.exists() else str(core)
        return int(listed.split(",")[0]) != core

    return sorted(cores, key=is_second_thread)


def main() -> None:
    parser = data.arguments(__doc__)
    parser.add_argument("--pairs", type=int, default=250_000)
    parser.add_argument(
        "--workers", type=int, nargs="+", default=[2, 4, 8, 16], help="up to the cores present"
    )
    parser.add_argument("--times", type=int, default=1, help="the median of so many runs counts")
    steps, ways = ["predict", "time"], ["links", "out"]
    parser.add_argument("--steps", nargs="+", choices=steps, default=steps)
    parser.add_argument(
        "--ways", nargs="+", choices=ways, default=ways, help="without or with --out"
    )
    options = parser.parse_args()
    compileall.compile_dir(Path(somagent.__file__).parent, quiet=1)  # as an install does
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        real = data.parallel(options.data, "text/news", "de", "es")
        write_corpus(real, corpus := scratch / "corpus", options.pairs)
        write_corpus(real, ten := scratch / "ten", _TEN_PAIRS)
        for way in options.ways:
            label, saves = ("`fast --out`", True) if way == "out" else ("`fast`", False)
            measure((*SOMAGENT, *align(ten, saves)))  # compiles the kernels
            if "predict" in options.steps:
                predict(label, shares(corpus, ten, saves))
            if "time" in options.steps:
                time_workers(label, corpus, saves, options.workers, options.times)


if __name__ == "__main__":
    main()
