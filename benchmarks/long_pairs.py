"""Paragraphs against their sentences given singly, and pairs that have an extra sentence."""

import random
import statistics
import time
from itertools import accumulate
from pathlib import Path

import somagent
from benchmarks import data
from somagent.corpus.text import MAX_TOKENS

SIZES = (0, 100, 850, MAX_TOKENS)  # the most tokens on a side; 0 stands for single sentences
_QUIET = {"tokenized": True, "notify": lambda notice: None}


def _lengths(pair: tuple[str, str]) -> tuple[int, int]:
    return len(pair[0].split()), len(pair[1].split())


def _grouped(pairs: data.Pairs, size: int) -> list[data.Pairs]:
    """Put consecutive pairs together, as long as neither side passes the size."""
    groups, totals = [], (0, 0)
    for pair in pairs:
        totals = tuple(map(sum, zip(totals, _lengths(pair), strict=True)))
        if not groups or max(totals) > size:
            groups.append([])
            totals = _lengths(pair)
        groups[-1].append(pair)
    return groups


def _joined(pairs: data.Pairs) -> tuple[str, str]:
    return " ".join(source for source, _ in pairs), " ".join(target for _, target in pairs)


def _offsets(pairs: data.Pairs) -> list[tuple[int, int]]:
    """Return where each pair's tokens begin, counted through all the pairs, and where they end."""
    sides = zip(*map(_lengths, pairs), strict=True)
    return list(zip(*(accumulate(side, initial=0) for side in sides), strict=True))


def _through_corpus(links, pairs: data.Pairs) -> set[tuple[int, int]]:
    placed = zip(links, _offsets(pairs), strict=False)
    return {(i + first_i, j + first_j) for cells, (first_i, first_j) in placed for i, j in cells}


def paragraph_error(task: data.Task, size: int, **options) -> tuple[float, float]:
    """Return the AER, and the processor seconds, with the gold pairs joined up to a size.

    The corpus is the gold and as much more text as fills the longest pair that is allowed.
    """
    pairs = _grouped(task.corpus, MAX_TOKENS)[0]
    gold = task.gold[: len(pairs)]
    joined = list(map(_joined, _grouped(pairs, size)))
    began = time.process_time()
    links = somagent.align(joined, links_only=True, **_QUIET, **options).links()
    seconds = time.process_time() - began
    end_i, end_j = _offsets(pairs)[len(gold)]
    found = {(i, j) for i, j in _through_corpus(links, joined) if i < end_i or j < end_j}
    sure = _through_corpus([pair.sure for pair in gold], pairs)
    possible = sure | _through_corpus([pair.possible for pair in gold], pairs)
    right = len(found & sure) + len(found & possible)
    return 100 * (1 - right / (len(found) + len(sure))), seconds


def paragraphs(folder: Path, languages: list[str], scored: str) -> None:
    options = {"society": "contextual"}
    somagent.align([_joined(data.xl_wa(folder, "es", scored).text[:9])], **_QUIET, **options)
    data.row("AER (target: within 2 of singly)", [*languages, "mean", "seconds"])
    tasks = [data.xl_wa(folder, language, scored) for language in languages]
    for size in SIZES:
        errors, seconds = zip(*(paragraph_error(t, size, **options) for t in tasks), strict=True)
        means = statistics.mean(errors), statistics.mean(seconds)
        data.row(f"up to {size:,} tokens" if size else "singly", [*errors, *means])


def extra_sentences(task: data.Task, count: int = 100, **options) -> tuple[float, float]:
    """Return the per cent of added sentences, and of translated ones, that get no link."""
    chance, pairs, spans = random.Random(0), [], []
    for pair in task.corpus[:count]:
        side, place = chance.randrange(2), chance.randrange(2)
        extra = chance.choice(task.corpus[count:])
        alone = tuple(text if number == side else "" for number, text in enumerate(extra))
        for added in (alone, extra):
            parts = [pair, added] if place else [added, pair]
            pairs.append(_joined(parts))
            spans.append(
                (side, range(*(ends[side] for ends in _offsets(parts)[place : place + 2])))
            )
    links = somagent.align(pairs, links_only=True, **_QUIET, **options).links()
    is_unlinked = [
        not any(link[side] in span for link in cells)
        for cells, (side, span) in zip(links, spans, strict=True)
    ]
    return 100 * statistics.mean(is_unlinked[::2]), 100 * statistics.mean(is_unlinked[1::2])


def extras(folder: Path, languages: list[str], scored: str) -> None:
    data.row("Sentences without links, % of extra; of translated", languages)
    tasks = [data.xl_wa(folder, language, scored) for language in languages]
    models = [somagent.align(task.corpus, society="fast", **_QUIET) for task in tasks]
    rows = {
        "`fast` with --model": [
            extra_sentences(t, model=m) for t, m in zip(tasks, models, strict=True)
        ],
        "`contextual`": [extra_sentences(task, society="contextual") for task in tasks],
    }
    for name, shares in rows.items():
        data.row(name, ["{:.0f}; {:.0f}".format(*pair) for pair in shares])


def main() -> None:
    parts = {part.__name__: part for part in (paragraphs, extras)}
    parser = data.arguments(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--languages", nargs="+", choices=data.XL_WA, default=["es", "hu", "ru"])
    parser.add_argument("--dev", action="store_true", help="on the data that settings come from")
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options.data, options.languages, "dev" if options.dev else "test")


if __name__ == "__main__":
    main()
