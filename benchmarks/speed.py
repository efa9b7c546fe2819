"""Speed and memory, as ratios to a peer in the same run. Run it on an otherwise idle machine."""

import compileall
import gzip
import json
import os
import queue
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice, pairwise
from pathlib import Path
from typing import NamedTuple
from urllib.request import ProxyHandler, build_opener

import somagent
from benchmarks import data, peers
from somagent.corpus.reading import Reader
from somagent.runtime.workers import cores

SOMAGENT = (sys.executable, "-m", "somagent")
_STREAMED = 500  # pairs
# spaCy as fast as it goes: no entities, no tokeniser, and a process a core.
_SPACY = """
import sys, spacy
from spacy.tokens import Doc
part, parts = map(int, sys.argv[2:])
lines = list(open(sys.argv[1], encoding="utf-8", newline="\\n"))[part::parts]
rows = [line.split("|||") for line in lines]
for side, name in enumerate(("de_core_news_md", "es_core_news_md")):
    nlp = spacy.load(name, exclude=["ner"])
    for doc in nlp.pipe((Doc(nlp.vocab, row[side].split()) for row in rows), batch_size=64):
        pass
"""
# A child's peak memory starts at its parent's size, so commands are started from a small process.
_LAUNCHER = """
import json, os, subprocess, sys, time
began = time.perf_counter()
processes = [subprocess.Popen(argv, stderr=subprocess.DEVNULL) for argv in json.loads(sys.argv[1])]
ends = [os.wait4(process.pid, 0) for process in processes]
cost = time.perf_counter() - began, sum(usage.ru_maxrss for *_, usage in ends) / 1024
print(json.dumps(cost), file=sys.stderr)
sys.exit(max(abs(os.waitstatus_to_exitcode(status)) for _, status, _ in ends))
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(
    *commands: tuple, times: int = 1, output: Path = Path(os.devnull), statuses: tuple = (0,)
) -> Cost:
    """The commands side by side, as whole processes. The median of `times` runs."""
    listed = json.dumps([list(map(str, command)) for command in commands])
    costs = []
    for _ in range(times):
        with output.open("wb") as file:
            pipes = {"stdout": file, "stderr": subprocess.PIPE}
            done = subprocess.run((sys.executable, "-c", _LAUNCHER, listed), check=False, **pipes)
        if done.returncode not in statuses:
            sys.exit(f"Failed: {commands}")
        costs.append(json.loads(done.stderr))
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def report(label: str, value: float, unit: str, target: str = "") -> None:
    data.row(label, [f"{value:,.{0 if value > 99 else 2}f}{unit}", target])


def fast(folder: Path, corpus: Path, scratch: Path) -> None:
    align = (*SOMAGENT, "align", corpus, "--society", "fast", "--tokenized")
    saving = (*align, "--out", scratch / "run", "--force")
    measure(saving)  # compiles the kernels
    (vote := scratch / "vote.yaml").write_text("{extends: fast, agents: {arbiter: {method: vote}}}")
    peer = measure(peers.fast_align_training(corpus, scratch))
    ours, saved = measure(align, times=5), measure(saving, times=5)
    voting = measure((*align, "--society", vote), times=5)
    report("`systran-align`, training alone", peer.seconds, f" s, {peer.megabytes:.0f} MB")
    report("`fast`", ours.seconds, f" s, {ours.megabytes:.0f} MB", "≤ 700 MB")
    report("`fast` against it", peer.seconds / ours.seconds, "× as fast", "≥ 10×")
    report("`fast` with the vote against it", peer.seconds / voting.seconds, "× as fast")
    report("`fast` with `--out`", 100 * (saved.seconds / ours.seconds - 1), "% more time", "≤ 30%")
    (ten := scratch / "ten").write_bytes(b"\n".join(corpus.read_bytes().split(b"\n")[:10]))
    report("`--help`", measure((*SOMAGENT, "--help"), times=5).seconds, " s", "≤ 0.3 s")
    reusing = (*SOMAGENT, "align", ten, "--model", scratch / "run")
    report("ten pairs with `fast` and `--model`", measure(reusing, times=5).seconds, " s", "≤ 2 s")


def streaming(folder: Path, corpus: Path, scratch: Path) -> None:
    """Each pair is sent only once the last has been answered, so none are batched."""
    pairs = list(Reader().pairs(corpus))
    model = somagent.align(pairs, society="fast", tokenized=True, links_only=True)
    unsent, sent = iter(pairs[:: len(pairs) // _STREAMED]), queue.SimpleQueue()
    sent.put(next(unsent))
    answered = []
    for run in somagent.stream(iter(sent.get, None), model, links_only=True):
        run.links()
        answered.append(time.perf_counter())
        sent.put(next(unsent, None))
    waits = [after - before for before, after in pairwise(answered)]
    report("one pair through `stream`", 1000 * statistics.median(waits), " ms", "≤ 3.5 ms")


def default(folder: Path, corpus: Path, scratch: Path) -> None:
    parts = [(sys.executable, "-c", _SPACY, corpus, str(n), str(cores())) for n in range(cores())]
    peer = measure(*parts)
    ours = measure(
        (*SOMAGENT, "align", corpus, "--src-lang", "de", "--tgt-lang", "es", "--tokenized")
    )
    report("spaCy alone, on all cores", peer.seconds, " s")
    report(
        "`default`", ours.seconds, f" s, {ours.seconds / peer.seconds:.2f}× spaCy's time", "≤ 1.15×"
    )


def spade(folder: Path, corpus: Path, scratch: Path) -> None:
    (part := scratch / "part").write_bytes(b"\n".join(corpus.read_bytes().split(b"\n")[:10_000]))
    align = (*SOMAGENT, "align", part, "--src-lang", "de", "--tgt-lang", "es", "--tokenized")
    mesa, on_spade = (measure((*align, "--runtime", name)).seconds for name in ("mesa", "spade"))
    report(
        "`default` on SPADE, 10,000 pairs",
        on_spade,
        f" s, {on_spade / mesa:.2f}× Mesa's time",
        "≤ 1.5×",
    )


def large(folder: Path, corpus: Path, scratch: Path) -> None:
    lines = islice(cycle(corpus.read_bytes().splitlines(keepends=True)), 250_000)
    (big := scratch / "big").write_bytes(b"".join(lines))
    cost = measure(
        (
            *SOMAGENT,
            "align",
            big,
            "--society",
            "fast",
            "--tokenized",
            "--out",
            run := scratch / "big-run",
        )
    )
    report("`fast --out`, 250,000 pairs", cost.seconds, f" s, {cost.megabytes:.0f} MB")
    tracing = measure((*SOMAGENT, "trace", run, "--pair", "200000"), times=5)
    report("one pair's trace from that run", tracing.seconds, " s", "≤ 1 s")
    began = time.perf_counter()
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen((*SOMAGENT, "view", run), **quiet) as viewer:
        address = viewer.stdout.readline().strip()
        for path in ("", "api/overview", "api/pair?q=200000"):
            build_opener(ProxyHandler({})).open(address + path).read()
        report("the viewer, until that pair is served", time.perf_counter() - began, " s", "≤ 1 s")
        viewer.terminate()


def main() -> None:
    parts = {part.__name__: part for part in (fast, streaming, default, spade, large)}
    parser = data.arguments(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    compileall.compile_dir(Path(somagent.__file__).parent, quiet=1)  # as an install does
    with tempfile.TemporaryDirectory() as scratch:
        corpus = Path(scratch, "speed.txt")
        corpus.write_bytes(gzip.decompress((options.data / "text/speed.de-es.txt.gz").read_bytes()))
        for name in options.parts:
            parts[name](options.data, corpus, Path(scratch))


if __name__ == "__main__":
    main()
