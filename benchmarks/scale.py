"""A million pairs with `fast`, against fast_align. It needs 15 minutes, and 10 GB of disk."""

import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks import data
from benchmarks.speed import SOMAGENT, SYSTRAN, measure, report
from somagent.corpus.reading import Reader

_RARE = 3  # occurrences


def write_corpus(folder: Path, path: Path, size: int) -> None:
    """Real pairs of 10 to 50 tokens, read over and over, but never the same line twice: in each
    reading the rarest words get one of ever more new endings, and a few words are left out or
    swapped with a neighbour. So the vocabulary keeps growing, as that of real text does."""
    real = Reader().pairs(folder / "text/speed.de-es.txt.gz")
    pairs = [(s.split(), t.split()) for s, t in real if 10 <= len(s.split()) <= 50]
    counts = Counter(word for pair in pairs for side in pair for word in side)
    chance, words, tokens = random.Random(0), set(), 0
    with path.open("w", encoding="utf-8") as file:
        for number in range(size):
            reading, row = divmod(number, len(pairs))
            variant = chance.randrange(reading + 1)
            ending = "".join("aeinorstlu"[int(digit)] for digit in str(variant)) * bool(variant)
            sides = []
            for side in pairs[row]:
                side = [ending + w + ending if counts[w] <= _RARE else w for w in side]
                if reading and len(side) > 4:
                    del side[chance.randrange(len(side))]
                    at = chance.randrange(len(side) - 1)
                    side[at : at + 2] = side[at + 1], side[at]
                words.update(side)
                tokens += len(side)
                sides.append(" ".join(side))
            file.write(" ||| ".join(sides) + "\n")
    print(f"{size:,} pairs, {tokens / size / 2:.1f} tokens a side, {len(words):,} distinct words")


def main() -> None:
    parser = data.arguments(__doc__)
    parser.add_argument("--pairs", type=int, default=1_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        align = (*SOMAGENT, "align", corpus := scratch / "corpus", "--tokenized")
        for size in (options.pairs // 10, options.pairs):
            write_corpus(options.data, corpus, size)
            own = measure(align)
            report(f"`fast`, {size:,} pairs", own.seconds, f" s, {own.megabytes:.0f} MB", "≤ 4 GB")
        saved = measure((*align, "--out", scratch / "run"))
        gigabytes = sum(path.stat().st_size for path in scratch.glob("run/**/*")) / 1e9
        report(
            "with `--out`",
            saved.seconds,
            f" s, {saved.megabytes:.0f} MB, {gigabytes:.1f} GB on disk",
        )
        model = sum(path.stat().st_size for path in scratch.glob("run/memory/*"))
        report("its model", model / 1e6, " MB")
        peer = measure((sys.executable, "-c", SYSTRAN, corpus, scratch / "f", scratch / "b"))
        report("`systran-align`, training alone", peer.seconds, f" s, {peer.megabytes:.0f} MB")
        report("`fast` against it", peer.seconds / own.seconds, "× as fast", "≥ 5×")


if __name__ == "__main__":
    main()
