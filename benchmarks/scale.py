"""A million pairs with `fast`, against fast_align. It needs 15 minutes, and 10 GB of disk."""

import random
import re
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks import data, peers
from benchmarks.speed import SOMAGENT, measure, report
from somagent.corpus.reading import Reader

_RARE = 3  # occurrences
_MARKED = re.compile(r"(\W*)(.*?)(\W*)")  # a word between its punctuation


def speed_pairs(folder: Path) -> data.Pairs:
    return list(Reader().pairs(folder / "text/speed.de-es.txt.gz"))


def write_corpus(real: data.Pairs, path: Path, size: int) -> None:
    """Real pairs of 10 to 50 tokens, read over and over, but never the same line twice: in each
    reading the rarest words get one of ever more new endings, and a few words are left out or
    swapped with a neighbour. So the vocabulary keeps growing, as that of real text does."""
    pairs = [(s.split(), t.split()) for s, t in real if 10 <= len(s.split()) <= 50]
    counts = Counter(word for pair in pairs for side in pair for word in side)
    # In raw text a word may have punctuation on it, which stays outside the new endings.
    rare = {w: _MARKED.fullmatch(w).groups() for w, count in counts.items() if count <= _RARE}
    chance, words, tokens = random.Random(0), set(), 0
    with path.open("w", encoding="utf-8") as file:
        for number in range(size):
            reading, row = divmod(number, len(pairs))
            variant = chance.randrange(reading + 1)
            ending = "".join("aeinorstlu"[int(digit)] for digit in str(variant)) if variant else ""
            sides = []
            for side in pairs[row]:
                side = [ending.join(rare[w]) if w in rare else w for w in side]
                if reading and len(side) > 4:
                    del side[chance.randrange(len(side))]
                    at = chance.randrange(len(side) - 1)
                    side[at : at + 2] = side[at + 1], side[at]
                words.update(side)
                tokens += len(side)
                sides.append(" ".join(side))
            file.write(" ||| ".join(sides) + "\n")
    print(f"{size:,} pairs, {tokens / size / 2:.1f} tokens a side, {len(words):,} distinct words")


def alone(folder: Path, scratch: Path, pairs: int) -> None:
    align = (*SOMAGENT, "align", corpus := scratch / "corpus", "--society", "fast", "--tokenized")
    for size in (pairs // 10, pairs):
        write_corpus(speed_pairs(folder), corpus, size)
        ours = measure(align)
        report(f"`fast`, {size:,} pairs", ours.seconds, f" s, {ours.megabytes:.0f} MB", "≤ 2 GB")
    saved = measure((*align, "--out", scratch / "run"))
    gigabytes = sum(path.stat().st_size for path in scratch.glob("run/**/*")) / 1e9
    report(
        "with `--out`", saved.seconds, f" s, {saved.megabytes:.0f} MB, {gigabytes:.1f} GB on disk"
    )
    report(
        "its model", sum(path.stat().st_size for path in scratch.glob("run/memory/*")) / 1e6, " MB"
    )
    peer = measure(peers.fast_align_training(corpus, scratch))
    report("`systran-align`, training alone", peer.seconds, f" s, {peer.megabytes:.0f} MB")
    report("`fast` against it", peer.seconds / ours.seconds, "× as fast", "≥ 10×")


def cluster(folder: Path, scratch: Path, pairs: int) -> None:
    """What a pair costs the run's own process, the scheduler and the workers, all on loopback."""
    from distributed import LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    workers = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "3GB"}
    with LocalCluster(worker_dashboard_address="127.0.0.1:0", **workers, **local) as dask:
        align = (
            *SOMAGENT,
            "align",
            corpus := scratch / "corpus",
            "--tokenized",
            "--society",
            "fast",
        )
        align += ("--cluster", dask.scheduler_address)
        write_corpus(speed_pairs(folder), corpus, 8000)
        measure(align)  # The workers import and compile what they need.
        for size in (pairs // 10, pairs):
            write_corpus(speed_pairs(folder), corpus, size)
            cluster_costs("`--cluster`", align, size)
            if size < pairs:
                cluster_costs("with `--out`", (*align, "--out", scratch / "cluster-run"), size)


def cluster_costs(label: str, align: tuple, size: int) -> None:
    """The scheduler runs in this process, and the workers are its children."""
    import psutil

    workers = psutil.Process().children()

    def used() -> list[float]:
        times = psutil.Process().cpu_times()
        on_workers = sum(sum(worker.cpu_times()[:2]) for worker in workers)
        sent = psutil.net_io_counters(pernic=True)["lo"].bytes_sent
        return [sum(times[2:4]), sum(times[:2]), on_workers, sent]

    before, cost, after = used(), measure(align), used()
    own, scheduler, on_workers, sent = ((b - a) / size for a, b in zip(before, after, strict=True))
    report(f"{label}, {size:,} pairs", cost.seconds, f" s, {cost.megabytes:.0f} MB")
    report("the run's own process", 1e6 * own, " µs of CPU a pair", "≤ 15 µs")
    report("the scheduler", 1e6 * scheduler, " µs of CPU a pair")
    report("the workers", 1e6 * on_workers, " µs of CPU a pair")
    report("the network", sent / 1e3, " kB a pair", "≤ 8 kB")


def main() -> None:
    parts = {part.__name__: part for part in (alone, cluster)}
    parser = data.arguments(__doc__)
    parser.add_argument("--pairs", type=int, default=1_000_000)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.parts:
            parts[name](options.data, Path(scratch), options.pairs)


if __name__ == "__main__":
    main()
