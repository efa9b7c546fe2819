"""A saved model that answers pairs as they come."""

import queue
import threading
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from somagent.corpus import python_pairs
from somagent.corpus.lines import STDIN
from somagent.errors import ConfigError
from somagent.runs.run import Run
from somagent.society.live_run import LiveRun
from somagent.society.options import Options, PathLike

_READ_AHEAD = 20_000  # items, which bounds both a batch and the memory held


def stream(pairs: Iterable[Any] | None, model: Run | PathLike, **options: Any) -> Iterator[Run]:
    """Align `pairs`, or else standard input, without waiting for the end.

    Each run that it gives holds the pairs that have come since the last, so a fast source is
    aligned in batches.
    """
    given = Options(model=model, **options)
    if given.out:
        raise ConfigError("A stream gives many runs, so it takes no `out`. Use align().")
    if given.learn or given.text:
        raise ConfigError("A stream learns nothing. Use align() with `learn` or `text`.")
    opened = given.opened_model()
    reader = given.reader(opened)
    reader.live = True
    source = reader.pairs(Path(STDIN)) if pairs is None else python_pairs.read(pairs, reader)
    # It starts on no pairs, so that an unfit model shows before any input comes.
    with LiveRun(lambda _: (), replace(given, model=opened), reader) as live_run:
        done = 0
        for batch in batches(source):
            live_run.start(batch, done)
            yield live_run.finish()
            done += len(batch)


def batches[Item](items: Iterable[Item]) -> Iterator[list[Item]]:
    """Wait for one item, and give it with all that have come in the meantime."""
    waiting: queue.Queue[Item | Exception | None] = queue.Queue(_READ_AHEAD)

    def read() -> None:
        try:
            for item in items:
                waiting.put(item)
            waiting.put(None)
        except Exception as error:  # It is raised again once the items before it are answered.
            waiting.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        arrived = [waiting.get()]
        arrived += [waiting.get() for _ in range(waiting.qsize())]
        if batch := [item for item in arrived if not isinstance(item, Exception | None)]:
            yield batch
        if isinstance(arrived[-1], Exception):
            raise arrived[-1]
        if arrived[-1] is None:
            return
