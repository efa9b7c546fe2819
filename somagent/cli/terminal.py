"""Results go to standard output; progress, notices and summaries to standard error."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from somagent.corpus.languages import Languages
    from somagent.runs.run import Summary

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


@contextmanager
def aligning(arguments: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Those of a job's arguments that are options of `align`, and a display of the progress."""
    names = (
        "society",
        "model",
        "src_lang",
        "tgt_lang",
        "tokenized",
        "encoding",
        "columns",
        "sheet",
        "skip_bad",
    )
    with progress() as show:
        given = {name: arguments[name] for name in names if arguments.get(name)}
        yield given | {"progress": show, "notify": notify}


def check_pair_files(paths: Sequence[Path], force: bool) -> None:
    from somagent.corpus.writing import contents

    check_free(paths, force)
    contents([], paths, ("src", "tgt"))  # refuses a format that cannot be written


def write_pairs(
    pairs: Iterable[tuple[str, str]], paths: Sequence[Path], languages: "Languages", force: bool
) -> None:
    from somagent.corpus.writing import contents
    from somagent.output import write_files

    if paths:
        write_files(paths, contents(pairs, paths, languages), force=force)
    else:
        sys.stdout.buffer.writelines(*contents(pairs, paths, languages))


def check_free(paths: Iterable[Path | None], force: bool) -> None:
    """Before the work, so that none is wasted."""
    from somagent import output

    for path in filter(None, paths):
        output.check_free(path, output.Kind(), force=force)


def summarise(parts: Sequence["Summary"], seconds: float) -> None:
    """Of a run, or of the runs that answered a stream."""
    summary, counts = parts[-1], ((part.pairs, part.links, part.unaligned) for part in parts)
    pairs, links, unaligned = map(sum, zip(*counts, strict=True))
    languages = " {}-{}".format(*summary.languages) * all(summary.languages)
    say(
        f"Aligned {pairs:,}{languages} pairs with the society '{summary.society}' in "
        f"{seconds:.1f} s: {links:,} links, {unaligned:,} pairs without any."
    )
    if skipped := summary.skipped:
        lines = ", ".join(map(str, skipped[:10])) + ", …" * (len(skipped) > 10)
        say(f"Skipped {len(skipped):,} bad lines: {lines}.")
    say(summary.signature)
