"""The encoders: their speed against SimAlign, what int8 costs, and where a corpus is small.

Run the part `speed` on an otherwise idle machine.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from llvmlite.binding import get_host_cpu_features

from benchmarks import data, peers
from benchmarks.accuracy import aer, align
from somagent.methods.contextual.encoder import Encoder
from somagent.runtime.workers import cores

_TIMES_SIMALIGN = {
    "AVX2": {"contextual": 15, "best": 6},
    "VNNI": {"contextual": 25, "best": 12},
}
_MOST_INT8_COST = 0.2  # This is in points of AER.
_SIZES = (100, 500, 1000, 2000, 5000)  # These are numbers of pairs.
_UNPARSED = {"syntactic": False, "catena": False, "transfer": False}
_WARM_UP_PAIRS = 50
_SIMALIGN_STRIDE = 10  # It aligns pair by pair, so every tenth pair is enough to time it.


@contextmanager
def encoding_once() -> Iterator[None]:
    """Keep the vectors of every sentence, so that several runs with one encoder share them."""
    encode, known = Encoder.encode, {}

    def encode_new(encoder: Encoder, sentences: list) -> list:
        new = [ids for ids in sentences if ids.tobytes() not in known]
        known.update(zip((ids.tobytes() for ids in new), encode(encoder, new), strict=True))
        return [known[ids.tobytes()] for ids in sentences]

    with patch.object(Encoder, "encode", encode_new):
        yield


def speed(folder: Path) -> None:
    """Time all agents on XL-WA's English-Spanish pairs, on all cores, model loading apart."""
    import torch

    task = data.xl_wa(folder, "es", "dev")
    other_text = data.classic(folder, "en-es").text[:_WARM_UP_PAIRS]
    features = get_host_cpu_features()
    kind = "VNNI" if features.get("avx512vnni") or features.get("avxvnni") else "AVX2"
    data.row(
        f"{len(task.corpus):,} pairs, {cores()} cores, {kind}", ["pairs a second", "", "target"]
    )

    torch.set_num_threads(cores())
    simalign, sample = peers.simalign(), task.corpus[::_SIMALIGN_STRIDE]
    simalign(other_text[:1])
    began = time.perf_counter()
    simalign(sample)
    peer = len(sample) / (time.perf_counter() - began)
    data.row("`simalign`", [peer, "", ""])
    for society, target in _TIMES_SIMALIGN[kind].items():
        on_cpu = {"contextual": {"device": "cpu"}}
        align(replace(task, gold=[], text=other_text), society, on_cpu)
        began = time.perf_counter()
        align(task, society, on_cpu)
        rate = len(task.corpus) / (time.perf_counter() - began)
        data.row(f"`{society}`", [rate, f"{rate / peer:.1f}× `simalign`", f"≥ {target}×"])


def int8(folder: Path) -> None:
    """Score XL-WA's dev sets, with no other text and no parser, in both precisions."""
    tasks = [replace(data.xl_wa(folder, language, "dev"), text=[]) for language in data.XL_WA]
    data.row("AER", [*data.XL_WA, "mean"])
    for society in ("contextual", "best"):
        means = {}
        for precision in ("float32", "int8"):
            agents = _UNPARSED | {"contextual": {"precision": precision, "device": "cpu"}}
            errors = [aer(task, align(task, society, agents).links()) for task in tasks]
            means[precision] = np.mean(errors)
            data.row(f"`{society}`, {precision}", [*errors, means[precision]], digits=2)
        print(f"int8 costs {means['int8'] - means['float32']:.2f} (target: < {_MOST_INT8_COST}).")


def small(folder: Path) -> None:
    """Score XL-WA's Spanish dev set inside more and more text, with no parser."""
    task = data.xl_wa(folder, "es", "dev")
    text = task.text + data.classic(folder, "en-es").text
    tasks = [replace(task, text=text[: max(0, size - len(task.gold))]) for size in _SIZES]
    data.row("Pairs", [f"{len(part.corpus):,}" for part in tasks])
    characters = (sum(len(source + target) for source, target in part.corpus) for part in tasks)
    data.row("Characters", [f"{round(count, -3):,}" for count in characters])
    with encoding_once():
        for society in ("fast", "contextual"):
            runs = (align(part, society, _UNPARSED) for part in tasks)
            data.row(f"`{society}`", map(aer, tasks, (run.links() for run in runs), strict=True))


def main() -> None:
    parts = {part.__name__: part for part in (speed, int8, small)}
    parser = data.arguments(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options.data)


if __name__ == "__main__":
    main()
