"""The evaluation data, by the protocols in docs/benchmarks.md."""

import argparse
from dataclasses import dataclass
from pathlib import Path

from somagent.corpus.formats import gold
from somagent.corpus.formats.gold import GoldPair
from somagent.corpus.lines import read_lines
from somagent.corpus.reading import Reader

XL_WA = ("bg", "da", "es", "hu", "it", "pt", "ru")
PARSED = ("da", "es", "it", "pt")  # the other three are aligned with the English parse alone
SOCIETIES = ("fast", "default", "contextual", "best")
Pairs = list[tuple[str, str]]


@dataclass(frozen=True)
class Task:
    """Gold pairs, and more text that is aligned with them."""

    name: str
    languages: tuple[str, str]
    gold: list[GoldPair]
    text: Pairs

    @property
    def corpus(self) -> Pairs:
        return [pair.text for pair in self.gold] + self.text


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of evaluation data")
    return parser


def xl_wa(data: Path, language: str, scored: str) -> Task:
    """`scored` is dev or test; the links of the other part are never read."""
    folder = data / "xl-wa" / language
    others = [name for name in ("test", "dev", "text") if name != scored]
    text = [pair for name in others for pair in Reader().pairs(folder / f"{name}.tsv")]
    return Task(language, ("en", language), gold.read(folder / f"{scored}.tsv"), text)


def classic(data: Path, name: str) -> Task:
    """A set from `gold/`, inside its running text where it has one."""
    source, target = name.split("-")
    pairs, text = gold.read(data / "gold" / f"{name}.tsv"), []
    if (data / "gold" / f"{name}.text.{source}.gz").exists():
        gold_text = {pair.text for pair in pairs}
        text = [
            pair
            for pair in parallel(data, f"gold/{name}.text", source, target)
            if pair not in gold_text
        ]
    return Task(name, (source, target), pairs, text)


def parallel(data: Path, stem: str, source: str, target: str) -> Pairs:
    sides = (read_lines(data / f"{stem}.{language}.gz") for language in (source, target))
    return list(zip(*sides, strict=True))


def swapped(task: Task) -> Task:
    pairs = [
        GoldPair({(j, i) for i, j in p.sure}, {(j, i) for i, j in p.possible}, p.text[::-1])
        for p in task.gold
    ]
    return Task(task.name, task.languages[::-1], pairs, [pair[::-1] for pair in task.text])


def lower_cased(task: Task) -> Task:
    def lower(pair: tuple[str, str]) -> tuple[str, str]:
        return pair[0].lower(), pair[1].lower()

    pairs = [GoldPair(p.sure, p.possible, lower(p.text)) for p in task.gold]
    return Task(task.name, task.languages, pairs, [lower(pair) for pair in task.text])


def row(label: str, values, digits: int = 1) -> None:
    """Print a row of a Markdown table."""
    cells = (value if isinstance(value, str) else f"{value:.{digits}f}" for value in values)
    print(f"| {label} | {' | '.join(cells)} |", flush=True)
