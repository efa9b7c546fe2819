"""A saved model that answers pairs as they come."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from somagent.corpus.lines import STDIN
from somagent.corpus.reading import Reader, Segment
from somagent.runs import run_folder
from somagent.runs.run import Run
from somagent.society.aligning import checked
from somagent.society.live_run import LiveRun
from somagent.society.options import Options, PathLike

_Pair = tuple[Segment, Segment]
Item = TypeVar("Item")
_WAITING = 20_000  # pairs that are read ahead


def stream(
    pairs: Iterable[tuple[str, str]] | None, model: Run | PathLike, **options: Any
) -> Iterator[Run]:
    """Aligns `pairs`, or else standard input, without waiting for the end. Each run that it gives
    holds the pairs that have come since the last, so a fast source is aligned in batches."""
    told: set[str] = set()
    given = Options(model=(model := run_folder.opened(model)), **options)

    def notify(notice: str) -> None:
        if notice not in told:
            told.add(notice)
            given.notify(notice)

    reader = given.reader(model)
    reader.live, done = True, 0
    source = reader.pairs(Path(STDIN)) if pairs is None else checked(pairs)
    for batch in chain([()], batches(source)):  # the first shows at once if the model is unfit
        with LiveRun(_given(batch), replace(given, notify=notify), reader, done) as live_run:
            run = live_run.finish()
        yield from [run] * bool(batch)
        done += len(batch)


def _given(batch: Sequence[_Pair]) -> Callable[[Reader], Sequence[_Pair]]:
    return lambda _: batch


def batches(pairs: Iterable[Item]) -> Iterator[list[Item]]:
    """Waits for one pair, and takes along all that have come with it."""
    waiting: queue.Queue[Item | Exception | None] = queue.Queue(_WAITING)

    def read() -> None:
        try:
            for pair in pairs:
                waiting.put(pair)
            waiting.put(None)
        except Exception as error:  # raised again once the pairs before it are answered
            waiting.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        come = [waiting.get()]
        come += [waiting.get() for _ in range(waiting.qsize())]
        if batch := [pair for pair in come if not isinstance(pair, Exception | None)]:
            yield batch
        if isinstance(come[-1], Exception):
            raise come[-1]
        if come[-1] is None:
            return
