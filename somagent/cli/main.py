"""The `somagent` command."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from somagent.cli import (
    agent,
    align,
    catenae,
    check,
    cognates,
    demo,
    diff,
    evaluate,
    experiment,
    explain,
    export,
    filter,
    glossary,
    links,
    pipelines,
    project,
    rules,
    senses,
    sentences,
    simulate,
    society,
    trace,
    train_adapter,
    train_arbiter,
    translate,
    view,
)
from somagent.cli.allocator import reuse_memory
from somagent.cli.escaping import EscapingStream
from somagent.cli.terminal import say
from somagent.errors import SomagentError
from somagent.version import __version__

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    align.align,
    catenae.catenae,
    check.check,
    cognates.cognates,
    demo.demo,
    diff.diff,
    evaluate.evaluate,
    explain.explain,
    experiment.experiment,
    export.export,
    filter.filter,
    glossary.glossary,
    links.links,
    pipelines.pipelines,
    project.project,
    sentences.sentences,
    simulate.simulate,
    trace.trace,
    train_arbiter.train_arbiter,
    train_adapter.train_adapter,
    view.view,
):
    app.command()(command)
app.add_typer(agent.app, name="agent")
app.add_typer(rules.app, name="rules")
app.add_typer(senses.app, name="senses")
app.add_typer(society.app, name="society")
app.add_typer(translate.app, name="translate")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"somagent {__version__}")
        raise typer.Exit


@app.callback()
def somagent(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Word alignment by a society of agents that can explain every link."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command, and turn any error that the user can put right into a plain message."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Shards already fill the cores.
    command = next(iter(sys.argv[1:] if arguments is None else arguments), None)
    if command != "train-adapter":  # Training in torch is slower with it.
        reuse_memory()
    gc.set_threshold(200_000, 50, 100)  # The default rescans long-lived objects far too often.
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Tidy up, as after Ctrl-C.
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    sys.stdout, sys.stderr = EscapingStream(sys.stdout), EscapingStream(sys.stderr)
    try:
        try:
            app(arguments, prog_name="somagent")
        finally:
            gc.freeze()  # This spares the interpreter a last collection.
            sys.stdout.flush()
    except (SomagentError, OSError, MemoryError) as error:
        if isinstance(error, OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Drop what is buffered.
        if not isinstance(error, BrokenPipeError):
            say(f"Error: {_describe(error)}")
        sys.exit(check.ERROR_STATUS if command == "check" else 1)


def _describe(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"{error.filename or 'Cannot write the output'}: {error.strerror or error}."
    return "Out of memory. Try fewer --workers." if isinstance(error, MemoryError) else str(error)
