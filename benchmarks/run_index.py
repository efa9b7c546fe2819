"""A run's index: how fast it answers, how large a trace is, and how well it orders pairs."""

import argparse
import random
import tempfile
import time
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import mean

import numpy as np

import somagent
from benchmarks import data, people
from somagent.blackboard import topics
from somagent.blackboard.board import Board
from somagent.blackboard.message import Message
from somagent.blackboard.store import Handle
from somagent.corpus.text import Labels
from somagent.society.run_index import LISTS, PARTS, RunIndex
from somagent.viewer.catalogue import Catalogue
from somagent.viewer.query import PAGE_SIZE, Query
from somagent.viewer.single_file import to_json

ANSWER_TARGET = 0.3  # seconds
TRACE_TARGETS = {"fast": 1200, "default": 4000}  # bytes a pair
CORRECTED_TOKENS = 1200  # Each order gets the same effort, which is about 30 pairs.
MOST_GOLD = 900  # pairs of a set
RANDOM_ORDERS = 3


def enlarged(run: somagent.Run, pairs: int) -> somagent.Run:
    """Repeat a run's shards. Each copy has rare words of its own, so that the lists grow."""
    messages, starts = [], [0]
    for shard in cycle(run.board.shards):
        if starts[-1] >= pairs:
            break
        number, copy = len(starts) - 1, (len(starts) - 1) // len(run.board.shards)
        for envelope, stored in shard:
            handle = stored
            if envelope.topic == topics.TEXT.name:
                text = stored.get()
                source, target = (replace(s, words=_renamed(s.words, copy)) for s in text.sides)
                handle = Handle(replace(text, source=source, target=target, first_pair=starts[-1]))
                starts.append(starts[-1] + len(text))
            messages.append(Message(replace(envelope, shard=number), handle))
    summary = replace(run.summary, pairs=starts[-1], shard_starts=tuple(starts[:-1]))
    return replace(run, summary=summary, board=Board(messages), folder=None)


def _renamed(words: Labels, copy: int) -> Labels:
    is_rare = np.bincount(words.ids, minlength=len(words.names)) <= 2
    names = zip(words.names, is_rare, strict=True)
    return Labels(tuple(f"{name}{copy}" if rare else name for name, rare in names), words.ids)


def questions(run: somagent.Run, index: RunIndex) -> list[tuple[str, dict]]:
    """These are the hardest questions of each of the viewer's views, for German and Spanish."""
    word = Catalogue(run).questions["mapped_words"](Query())["most_ambiguous"]
    row, column = min(index.unit_counts(word))
    last_page = len(run) // PAGE_SIZE
    return [
        ("overview", {}),
        ("agents", {}),
        *(("pair", {"q": pair}) for pair in (2, len(run) // 2, len(run))),
        ("cell", {"q": len(run), "i": 0, "j": 0}),
        *(("ranking", {"q": order, "page": last_page}) for order in ("need", "teaching")),
        ("concordance", {"q": "Regierung"}),
        ("concordance", {"q": "zur Verfügung"}),
        ("concordance", {"q": "de la", "side": "target"}),
        ("concordance", {"q": "el", "side": "target", "lemma": 1}),
        ("concordance", {"q": "de", "side": "target", "translation": "von"}),
        *(
            ("rows", {"q": name, "filter": text, "page": 20})
            for name in LISTS
            for text in ("", "e", "Rolle", "zur Verfügung")
        ),
        *(("row", {"q": name, "row": 1, "page": 2}) for name in LISTS),
        ("mapped_words", {}),
        ("map", {"q": word}),
        ("unit", {"q": word, "row": row, "column": column}),
    ]


def cpu_seconds(work) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def answers(stored: somagent.Run, pairs: int) -> None:
    """Time each question as the viewer's server answers it, the first time and again.

    The first time includes reading the arrays that it needs.
    """
    index = RunIndex(run := enlarged(stored, pairs))
    for part in PARTS:
        print(f"Building {part}: {cpu_seconds(partial(index.build, part)):.0f} s", flush=True)
    sizes = {name: index.rows(name, limit=0).total for name in LISTS}
    print(f"{len(run):,} pairs; rows: {sizes}")
    catalogue = Catalogue(run)
    print(f"Starting the viewer: {cpu_seconds(catalogue.warm_up):.2f} s")

    def answer(question: str, values: dict) -> None:
        to_json(catalogue.questions[question](Query(**values)))

    asked = questions(run, index)
    first, again = ([cpu_seconds(partial(answer, *each)) for each in asked] for _ in range(2))
    for number in np.argsort(first)[:-9:-1]:
        print(f"{asked[number]}: {first[number]:.3f} s, then {again[number]:.3f} s")
    print(f"Median of {len(asked)} questions: {np.median(first):.3f} s")
    print(f"Slowest when asked again: {max(again):.3f} s (target {ANSWER_TARGET})")


def size(run: somagent.Run) -> None:
    for entry in sorted(run.folder.iterdir()):
        stored = sum(
            file.stat().st_size for file in (entry.iterdir() if entry.is_dir() else [entry])
        )
        target = f" (target {TRACE_TARGETS.get(run.summary.society)})" * (entry.name == "trace")
        print(f"{entry.name}: {stored / len(run):,.0f} bytes a pair{target}")


def orders(tasks: list[data.Task]) -> None:
    """Score the tenth of the pairs that most need a look. Then correct every other pair in some
    order, and score the rest."""
    rows = {}
    for whole in tasks:
        gold = list({pair.text: pair for pair in whole.gold}.values())[:MOST_GOLD]
        task = replace(whole, gold=gold, text=[])
        run = people.align(task.corpus, task, "fast", workers=1)
        index, links = RunIndex(run), run.links()
        need, teaching = (
            [row.pair - 1 for row in index.pairs(order, limit=None).rows]
            for order in ("need", "teaching")
        )
        tenth, tokens = need[: len(gold) // 10], [len(" ".join(p.text).split()) for p in gold]
        shuffled = (random.Random(n).sample(need, len(need)) for n in range(RANDOM_ORDERS))
        measured = {
            "AER of all pairs": people.aer(gold, links),
            "AER of the tenth most in need": people.aer(
                *([s[n] for n in tenth] for s in (gold, links))
            ),
            "its length against all": mean(tokens[n] for n in tenth) / mean(tokens),
            "AER of the rest, corrected at random": mean(
                _corrected(task, order, tokens) for order in shuffled
            ),
            "AER of the rest, corrected by teaching": _corrected(task, teaching, tokens),
        }
        for label, value in measured.items():
            rows.setdefault(label, []).append(value)
    people.table("`fast`", tasks, rows)


def _corrected(task: data.Task, order: list[int], tokens: list[int]) -> float:
    """Correct the first even pairs of an order, and return the AER of the odd pairs."""
    even = [pair for pair in order if pair % 2 == 0]
    affordable = np.cumsum([tokens[pair] for pair in even]).searchsorted(CORRECTED_TOKENS) + 1
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "corrections.tsv"
        file.write_text("".join(people._line(task.gold[n]) for n in even[:affordable]), "utf-8")
        links = people.align(task.corpus, task, "fast", corrections=file, workers=1).links()
    return people.aer(task.gold[1::2], links[1::2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("answers", "size", "orders"))
    parser.add_argument("folder", type=Path, help="a run; for `orders`, the evaluation data")
    parser.add_argument("--pairs", type=int, default=250_000, help="for `answers`")
    given = parser.parse_args()
    if given.part == "orders":
        orders(people.tasks(given.folder, (*people.CLASSIC, "de-en", "en-cs")))
    elif given.part == "size":
        size(somagent.load(given.folder))
    else:
        answers(somagent.load(given.folder), given.pairs)


if __name__ == "__main__":
    main()
