"""Results go to standard output; progress, notices and summaries to standard error."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from somagent.society.run import Run

_LOG_EVERY = 10.0  # seconds, where standard error is not a terminal


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def print_rows(rows: Iterable[Iterable[object]]) -> None:
    """As tab-separated lines."""
    for row in rows:
        print(*(f"{cell:.3f}" if isinstance(cell, float) else cell for cell in row), sep="\t")


def notify(notice: str) -> None:
    say(f"Note: {notice}")


@contextmanager
def progress() -> Iterator[Callable[[str, int, int], None]]:
    """A bar on a terminal, and now and then a line in a log."""
    if not sys.stderr.isatty():
        last = time.monotonic()

        def log(step: str, done: int, total: int) -> None:
            nonlocal last
            if time.monotonic() - last > _LOG_EVERY:
                last = time.monotonic()
                say(f"{step}: shard {done}" + f" of {total}" * bool(total))

        yield log
        return

    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.SpinnerColumn(),
        "{task.description:<28}",
        bars.BarColumn(),
        bars.TimeElapsedColumn(),
    )
    with bars.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("starting", total=None)
        yield lambda step, done, total: bar.update(
            task, description=step, completed=done, total=total or done + 1
        )


def summarise(run: "Run", seconds: float) -> None:
    summary = run.summary
    say(
        f"Aligned {summary.pairs:,} pairs with the society '{summary.society}' in {seconds:.1f} s: "
        f"{summary.links:,} links, {summary.unaligned:,} pairs without any."
    )
    if skipped := summary.skipped:
        lines = ", ".join(map(str, skipped[:10])) + ", …" * (len(skipped) > 10)
        say(f"Skipped {len(skipped):,} bad lines: {lines}.")
    say(summary.signature)
