"""The circumstances in which the Arbiter is shown the gold: those that users bring.

They are either order, lower case, with and without parsers and adapters, corpora of one pair to
20,000, and new text for a saved model.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks import data, open_gold
from somagent.corpus.formats import gold
from somagent.corpus.formats.gold import GoldPair
from somagent.experiments.training import Labelling, TrainingRun
from somagent.methods.arbiter.weights import FUNCTION_WORDS_ALONE
from somagent.runtime.config import load_society
from somagent.runtime.workers import Workers

BUILD = Path("build/weights")
PARSED = ("de", "en", "es", "fr", "pt", "sv")  # Their pipelines' licences allow commercial use.
ENCODER_SOCIETIES = ("contextual", "best")
CONVENTIONS = {"attached": (), "alone": (FUNCTION_WORDS_ALONE,)}
# These inputs take up what is peculiar to a kind of gold. They are zero when users align.
_BIBLE, _SILVER = "arbiter.bible", "arbiter.silver"
_TINY = (1, 1, 3, 10, 10, 30)  # corpus sizes
_CELLS = 6000  # A circumstance gives about so many cells to each hearing.


@dataclass(frozen=True)
class Circumstance:
    """A society, and the corpus in which it meets some of a set's labelled pairs."""

    name: str  # of a set of open gold or of a silver text
    society: str
    half: int  # The labelled pairs come from this half. The trial adapters have seen half 1.
    turn: int = 0  # It chooses which of the half's pairs they are.
    labelled: int = 300  # pairs
    text: int = 1100  # So many more pairs are in the corpus, if the set has them.
    parsed: tuple[str, ...] = PARSED
    swapped: bool = False
    lower_cased: bool = False
    unseen: bool = False  # The agents learn from the rest of the corpus alone.
    adapted: bool = True
    budget: int = 1

    @property
    def is_silver(self) -> bool:
        return self.name in open_gold.SILVER_TEXTS

    def task(self, folder: Path, convention: str = "attached") -> data.Task:
        if self.is_silver:
            pairs = gold.read(silver_file(self.name, convention))
            more = open_gold.silver_text(folder, self.name)[len(pairs) :]
        else:
            pairs, more = open_gold.read(folder, self.name), []
        halves = open_gold.halves(pairs)
        half, other = halves[self.half], halves[1 - self.half]
        first = self.turn * max(self.labelled, *_TINY) % len(half)
        half = half[first:] + half[:first]
        text = [pair.text for pair in half[self.labelled :] + other] + more
        languages = open_gold.languages_of(self.name)
        task = data.Task(self.name, languages, half[: self.labelled], text[: self.text])
        task = data.swapped(task) if self.swapped else task
        return data.lower_cased(task) if self.lower_cased else task

    def run(self, folder: Path) -> TrainingRun:
        agents = {}
        if self.society in ENCODER_SOCIETIES:
            adapter = adapter_file(self.society, "trial") if self.adapted else "none"
            agents = {"contextual": {"adapter": adapter}, "arbiter": {"budget": self.budget}}
        return training_run(self.task(folder), self.society, agents, self.parsed, self.unseen)

    def labellings(self, folder: Path, seed: int) -> list[Labelling]:
        """Its gold, once for each convention that the set can teach."""
        peculiar = (_SILVER,) if self.is_silver else ()
        cells = _CELLS
        if self.name in open_gold.BIBLES:
            peculiar, cells = (_BIBLE,), _CELLS // 2
        return [
            Labelling(pairs, CONVENTIONS[convention] + peculiar, cells, seed)
            for convention, pairs in self._by_convention(folder).items()
        ]

    def _by_convention(self, folder: Path) -> dict[str, list[GoldPair]]:
        if self.is_silver:
            return {convention: self.task(folder, convention).gold for convention in CONVENTIONS}
        task = self.task(folder)
        return open_gold.by_convention(self.name, task.languages, task.gold)


def training_run(
    task: data.Task, society: str, agents: dict, parsed=PARSED, unseen: bool = False
) -> TrainingRun:
    languages = tuple(code if code in parsed else None for code in task.languages)
    config = load_society(society, {"agents": agents})
    return TrainingRun(config, task.gold, task.text, languages, unseen=unseen, workers=Workers(1))


def adapter_file(society: str, stage: str) -> Path:
    """The file of a society's `trial` adapter, or of its `final` one."""
    return (BUILD / f"{society}.{stage}.npz").absolute()


def silver_file(name: str, convention: str) -> Path:
    return BUILD / f"{name}.{convention}.tsv"


def without_encoder(society: str) -> Iterator[Circumstance]:
    """The circumstances of `fast` or `default` on gold."""
    for half in (0, 1):
        for name in open_gold.MODERN:
            usual = Circumstance(name, society, half, parsed=() if half else PARSED)
            yield usual
            yield replace(usual, turn=1, swapped=True, parsed=("en",) if half else (), text=600)
            yield replace(usual, turn=2, lower_cased=True, unseen=bool(half), text=600)
            yield replace(usual, turn=3, labelled=100, text=200 * half, parsed=PARSED)
            yield from _tiny(replace(usual, parsed=PARSED if half else ()))
        for name in open_gold.BIBLES[half:4:2]:
            yield Circumstance(name, society, half, turn=len(society), labelled=200, parsed=())


def with_encoder(society: str) -> Iterator[Circumstance]:
    """The circumstances of `contextual` or `best`, on the gold that its trial has not seen."""
    for name in open_gold.MODERN:
        usual = Circumstance(name, society, 0)
        yield usual
        yield replace(usual, turn=1, swapped=True, parsed=(), text=600)
        yield replace(usual, turn=2, labelled=250, text=0, parsed=("en",))
        yield replace(usual, turn=3, labelled=100, text=0, parsed=(), lower_cased=True)
        yield replace(usual, parsed=(), budget=0)
        yield from _tiny(usual)
    for name in open_gold.BIBLES[:3]:
        yield Circumstance(name, society, 0, labelled=200, text=0, parsed=())
    if society == "contextual":  # Users may name an encoder that has no adapter.
        for name in open_gold.MODERN:
            yield Circumstance(name, society, 1, labelled=100, text=100, parsed=(), adapted=False)


def _tiny(usual: Circumstance) -> Iterator[Circumstance]:
    for turn, size in enumerate(_TINY, len(usual.society)):
        yield replace(usual, turn=turn, labelled=size, text=0, swapped=turn % 2 == 0)


def of_silver() -> Iterator[Circumstance]:
    """The circumstances on silver, which bring more languages and larger corpora."""
    for number, name in enumerate(open_gold.SILVER_TEXTS):
        usual = Circumstance(name, "fast", 0, labelled=200, swapped=number % 3 == 0)
        if name.startswith("flores"):
            yield usual
            yield replace(usual, society="default", half=1)
            continue
        yield replace(usual, text=20_000, lower_cased=number % 2 == 0)
        yield replace(usual, half=1, text=5000, unseen=True)
        if name == "tatoeba.en-es":
            yield replace(usual, society="default", text=5000)
        elif number % 2:
            yield replace(usual, society="default", half=1, text=8000, parsed=())
