"""What it costs that some passes of training read only a sample of a large corpus.

No gold comes with a million pairs of text, so the limits are scaled down to the text that there is.
The gold pairs stay outside the sample, as most pairs of a large corpus do.
"""

import random
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import regex

import somagent
from benchmarks import data
from benchmarks.accuracy import aer
from somagent.methods.lexical import training

_SHARD = 2000  # pairs; the sample always takes the first shard, and never the second
_SHARE = 0.1
_ORDERS = 3  # The text is shuffled in so many ways.
_TEXTS = {
    "es": ("europarl.en-es", "news", "tatoeba.en-es"),
    "it": ("europarl.en-it", "news.en-it", "tatoeba.en-it"),
}
_TOKEN = regex.compile(r"\w+|\S")


def errors(folder: Path, language: str, seed: int) -> list[float]:
    """The AER on XL-WA test when the corpus counts as small, and when it counts as large."""
    task = data.xl_wa(folder, language, "test")
    text = task.text + [
        (" ".join(_TOKEN.findall(source)), " ".join(_TOKEN.findall(target)))
        for stem in _TEXTS[language]
        for source, target in data.parallel(folder, f"text/{stem}", "en", language)
    ]
    random.Random(seed).shuffle(text)
    pairs = text[:_SHARD] + [pair.text for pair in task.gold] + text[_SHARD:]

    def error() -> float:
        run = somagent.align(pairs, society="fast", tokenized=True, links_only=True)
        return aer(task, run.links()[_SHARD:])

    of_all = error()
    with patch.multiple(training, LARGE_CORPUS=0, IBM1_SAMPLE=int(_SHARE * len(pairs))):
        return [of_all, error()]


def main() -> None:
    folder = data.arguments(__doc__).parse_args().data
    data.row("AER, trained as", ["a small corpus", "a large one"])
    for language in _TEXTS:
        found = [errors(folder, language, seed) for seed in range(_ORDERS)]
        data.row(f"en-{language}", map(mean, zip(*found, strict=True)), digits=2)


if __name__ == "__main__":
    main()
