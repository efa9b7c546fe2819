"""Results go to standard output; progress, notices and summaries to standard error.

`main` has both streams escape control characters. `write_text` and `write_bytes` get past that.
"""

import codecs
import sys
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from somagent import output
from somagent.cli.escaping import escaped

if TYPE_CHECKING:
    from somagent.corpus.languages import Languages
    from somagent.runs.run import Summary

_LOG_EVERY = 10.0  # seconds, where standard error is not a terminal
_COMPILING = "Compiling for this machine. It may take half a minute, and is not needed again."
_LISTED_LINES = 10  # of those that were skipped
_ROWS_AT_ONCE = 1000
_REMEMBERED_CELLS = 100_000  # A long list has the same words over and over.


def say(text: str) -> None:
    """Print to standard error, which a progress bar may have taken over from `main`."""
    print(escaped(text), file=sys.stderr, flush=True)


def print_rows(rows: Iterable[Iterable[Hashable]]) -> None:
    """Print tab-separated lines, in which a spreadsheet takes no cell for a formula."""
    from somagent.corpus.formats.table import tabbed_cell

    as_text = lru_cache(_REMEMBERED_CELLS, typed=True)(tabbed_cell)
    lines = (
        "\t".join([f"{cell:.3f}" if isinstance(cell, float) else as_text(cell) for cell in row])
        for row in rows
    )
    while batch := list(islice(lines, _ROWS_AT_ONCE)):
        sys.stdout.write("\n".join(batch) + "\n")


def write_bytes(chunks: Iterable[bytes]) -> None:
    """Print the user's own data: intact into a file or a pipe, and escaped on a terminal."""
    if sys.stdout.isatty():
        sys.stdout.writelines(codecs.iterdecode(chunks, "utf-8", "backslashreplace"))
    else:
        sys.stdout.buffer.writelines(chunks)


def write_text(pieces: Iterable[str]) -> None:
    """Print the user's own text as `write_bytes` does."""
    write_bytes(piece.encode(errors="backslashreplace") for piece in pieces)


def notify(notice: str) -> None:
    say(f"Note: {notice}")


@contextmanager
def progress() -> Iterator[Callable[[str, int, int], None]]:
    """Show the progress of a run and its downloads, and say so if the compiler is at work."""
    from somagent.corpus.compiled import when_compiling
    from somagent.methods.contextual import downloads

    with (
        when_compiling(lambda: say(_COMPILING)),
        _progress_display() as show,
        downloads.reported_to(show),
    ):
        yield show


@contextmanager
def _progress_display() -> Iterator[Callable[[str, int, int], None]]:
    """Show progress as a bar on a terminal, and as a line now and then in a log."""
    if not sys.stderr.isatty():
        last = time.monotonic()

        def log(step: str, done: int, total: int) -> None:
            nonlocal last
            if time.monotonic() - last > _LOG_EVERY:
                last = time.monotonic()
                say(f"{step}: {done} of {total}" if total else f"{step}: shard {done}")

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
        *columns, console=Console(file=sys.__stderr__), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("starting", total=None)
        yield lambda step, done, total: bar.update(
            task, description=step, completed=done, total=total or done + 1
        )


def align_options(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Pick out of a command's arguments those that say how to align, and add the notices.

    `out` and `force` are not among them, since in a job they are about the job's own output.
    """
    from somagent.society.options import Options

    names = {field.name for field in fields(Options)} - {"out", "force"}
    given = {name: arguments[name] for name in names if arguments.get(name) is not None}
    return given | {"notify": notify}


def check_job_files(
    paths: Sequence[Path], force: bool, corpus: Iterable[Path | None], options: Mapping[str, Any]
) -> None:
    """Refuse files that a job could not or must not write, before any work is wasted."""
    from somagent.society.options import Options, files_in

    if paths:
        given = Options(**options)
        inputs = [*files_in(list(filter(None, corpus)), given), *given.inputs()]
        # A refusal that --force would not lift comes before the advice to give it.
        for forced in (True, force):
            for path in paths:
                output.check_free(path, output.Kind(), force=forced, inputs=inputs)


def check_pair_format(paths: Sequence[Path]) -> None:
    """Refuse a number of files, or a format, in which pairs cannot be written."""
    from somagent.corpus.writing import contents

    contents([], paths, ("src", "tgt"))


def write_pairs(
    pairs: Iterable[tuple[str, str]], paths: Sequence[Path], languages: "Languages", force: bool
) -> None:
    """Write pairs to one file or two, or else as `|||` lines to standard output."""
    from somagent.corpus.writing import contents

    if paths:
        output.write_files(paths, contents(pairs, paths, languages), force=force)
    else:
        write_bytes(*contents(pairs, paths, languages))


def summarise(parts: Sequence["Summary"], seconds: float) -> None:
    """Sum up a run, or all the runs that answered a stream."""
    summary, counts = parts[-1], ((part.pairs, part.links, part.unaligned) for part in parts)
    pairs, links, unaligned = map(sum, zip(*counts, strict=True))
    languages = " {}-{}".format(*summary.languages) if all(summary.languages) else ""
    say(
        f"Aligned {pairs:,}{languages} pairs with the society '{summary.society}' in "
        f"{seconds:.1f} s: {links:,} links, {unaligned:,} pairs without any."
    )
    if skipped := summary.skipped:
        more = ", …" if len(skipped) > _LISTED_LINES else ""
        lines = ", ".join(map(str, skipped[:_LISTED_LINES]))
        say(f"Skipped {len(skipped):,} bad lines: {lines}{more}.")
    say(summary.signature)
