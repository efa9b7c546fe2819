"""Aligned catenae: their agreement with gold links, and the time for all of ParTUT."""

import gzip
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks import data
from benchmarks.accuracy import align
from benchmarks.speed import SOMAGENT, measure, report


def consistency(folder: Path, language: str) -> None:
    """A pair is consistent if one gold link at least is inside it and none leaves it."""
    task, kept, right = data.xl_wa(folder, language, "test"), Counter(), Counter()
    for gold, pair in zip(task.gold, align(task, "contextual"), strict=False):
        for source, target in {(group.source, group.target) for group in pair.catenae}:
            if max(len(source), len(target)) > 1:
                touching = [
                    (i in source, j in target) for i, j in gold.sure if i in source or j in target
                ]
                gapped = any(side[-1] - side[0] >= len(side) for side in (source, target))
                for kind in ("all", "discontinuous")[: 1 + gapped]:
                    kept[kind] += 1
                    right[kind] += bool(touching) and all(map(all, touching))
    for kind, count in kept.items():
        data.row(f"en-{language}, {kind}", [100 * right[kind] / count, count / len(task.gold)])


def partut(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        sides = [Path(scratch, f"{language}.conllu") for language in ("en", "it")]
        for path in sides:
            parts = sorted(folder.glob(f"treebanks/{path.stem}_partut-*"))
            path.write_bytes(b"".join(gzip.decompress(part.read_bytes()) for part in parts))
        aligning = measure(
            (*SOMAGENT, "align", *sides, "--out", Path(scratch, "run"), "--force"), times=3
        )
        report("ParTUT, `align --out` with `default`", aligning.seconds, " s", "< 10 s")
        report(
            "then `catenae RUN`",
            measure((*SOMAGENT, "catenae", Path(scratch, "run"))).seconds,
            " s",
        )


def main() -> None:
    folder = data.arguments(__doc__).parse_args().data
    data.row("Pairs of two to seven tokens", ["consistent, %", "pairs a sentence"])
    for language in ("es", "it"):
        consistency(folder, language)
    partut(folder)


if __name__ == "__main__":
    main()
