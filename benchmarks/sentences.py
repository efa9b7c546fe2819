"""Sentence alignment on gold that people made, and its time against Bertalign's embedding."""

import json
import random
import time
from pathlib import Path

import somagent
from benchmarks import data
from somagent.corpus.lines import read_lines
from somagent.corpus.tokenise import tokenise
from somagent.methods.contextual.backends import Arithmetic, EncoderChoice
from somagent.methods.contextual.encoder import Encoder
from somagent.methods.contextual.loading import LABSE, PINNED_REVISIONS

SETS = ("textberg-dev.de-fr", "textberg-test.de-fr", "parice.en-is")
MADE_SETS = ("zh-en", "ja-en")  # Documents are made from these sets of consecutive pairs.
_MADE_PAIRS = 200
_JOINED, _OMITTED = 0.25, 0.06  # So often a made bead joins pairs, or lacks a side.
_LONGEST_WINDOW, _LABSE_DEPTH = 4, 12  # Bertalign embeds runs of up to four sentences.

Gold = list[tuple[tuple[int, ...], tuple[int, ...]]]  # each bead's source and target sentences


def read_set(folder: Path, name: str) -> list[tuple[list[str], list[str], Gold]]:
    """Return the source, the target and the gold of each document of a set."""
    if name in MADE_SETS:
        return [made_document(folder, name)]
    documents = []
    for path in sorted((folder / "sentences" / name).glob("*.gold")):
        source, target = (list(read_lines(path.with_suffix(end))) for end in (".src", ".tgt"))
        beads = (line.split(":")[:2] for line in read_lines(path))
        gold = [(tuple(json.loads(left)), tuple(json.loads(right))) for left, right in beads]
        documents.append((source, target, gold))
    return documents


def made_document(folder: Path, name: str) -> tuple[list[str], list[str], Gold]:
    """Turn pairs across scripts into a document, with sentences joined and left out at random."""
    chance, sides, gold = random.Random(0), ([], []), []
    pairs = [
        ("".join(source.split()), target[0].upper() + target[1:])
        for source, target in data.classic(folder, name).corpus[:_MADE_PAIRS]
    ]
    while pairs:
        size = chance.choice((2, 2, 3)) if chance.random() < _JOINED else 1
        bead, pairs = list(zip(*pairs[:size], strict=True)), pairs[size:]
        changed = chance.randrange(2)
        if size > 1:
            *earlier, last = bead[changed]
            bead[changed] = ["，,"[changed].join([*(each.rstrip("。.") for each in earlier), last])]
        elif chance.random() < _OMITTED:
            bead[changed] = []
        numbers = (
            range(len(side), len(side) + len(new)) for side, new in zip(sides, bead, strict=True)
        )
        gold.append(tuple(map(tuple, numbers)))
        for side, new in zip(sides, bead, strict=True):
            side.extend(new)
    return *sides, gold


def strict_f1(found: list[list], golds: list[Gold]) -> float:
    """Score the beads that have both sides, pooled over the documents."""
    ours = {
        (number, tuple(bead.source_sentences), tuple(bead.target_sentences))
        for number, beads in enumerate(found)
        for bead in beads
        if bead.source_sentences and bead.target_sentences
    }
    right = {(number, *bead) for number, gold in enumerate(golds) for bead in gold if all(bead)}
    return 200 * len(ours & right) / (len(ours) + len(right))


def accuracy(folder: Path, societies: list[str], sets: list[str]) -> None:
    """Each document is aligned alone, and for `fast` also with the others, as in a folder."""
    data.row("Strict F1", sets)
    for society in societies:
        alone, together = [], []
        for name in sets:
            sources, targets, golds = zip(*read_set(folder, name), strict=True)
            documents = list(zip(sources, targets, strict=True))
            found = [somagent.align_sentences(*pair, society=society) for pair in documents]
            alone.append(strict_f1(found, golds))
            if society == "fast":
                found = somagent.align_documents(documents, society=society).beads
                together.append(strict_f1(found, golds))
        data.row(society, alone)
        if together:
            data.row(f"{society}, as folders", together)
    print("Targets on the two test sets: 94 and 93 for best, and 87 on both for fast.")


def speed(folder: Path) -> None:
    """Compare processor time on the shortest test document. Loading the encoders is not counted."""
    source, target, _ = min(read_set(folder, SETS[1]), key=lambda document: len(document[0]))
    exact = Arithmetic("cpu", int8=False)
    peer = Encoder(EncoderChoice(LABSE, PINNED_REVISIONS[LABSE], (_LABSE_DEPTH,), exact))
    windows = [
        " ".join(side[first : first + size])
        for side in (source, target)
        for size in range(1, _LONGEST_WINDOW + 1)
        for first in range(len(side) - size + 1)
    ]
    began = time.process_time()
    peer.encode([window.ids for window in peer.tokeniser.split(tokenise(windows))])
    peer_seconds = time.process_time() - began
    print(f"LaBSE embeds the {len(windows)} windows in {peer_seconds:.1f} s (target: half).")
    for society in ("fast", "contextual", "best"):
        somagent.align_sentences(source[:5], target[:5], society=society)
        began = time.process_time()
        somagent.align_sentences(source, target, society=society)
        print(f"{society} takes {(time.process_time() - began) / peer_seconds:.3f} of that.")


def main() -> None:
    parser = data.arguments(__doc__)
    parser.add_argument("--societies", nargs="*", default=["fast", "contextual", "best"])
    parser.add_argument("--sets", nargs="+", choices=SETS + MADE_SETS, default=SETS + MADE_SETS)
    parser.add_argument("--speed", action="store_true", help="measure the time instead")
    options = parser.parse_args()
    if options.speed:
        speed(options.data)
    else:
        accuracy(options.data, options.societies, options.sets)


if __name__ == "__main__":
    main()
