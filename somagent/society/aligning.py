"""The front door: from pairs or files to a finished run."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from somagent.corpus.identification import check_direction
from somagent.corpus.languages import language_pair
from somagent.corpus.reading import is_conllu
from somagent.errors import ConfigError, InputError
from somagent.runs import run_folder
from somagent.runs.run import Run
from somagent.society.live_run import LiveRun, agreed
from somagent.society.options import Options, PathLike


def align(pairs: Iterable[tuple[str, str]], **options: Any) -> Run:
    """Align (source, target) strings. See `Options` for the keywords."""
    with convene(pairs, **options) as live_run:
        return live_run.finish()


def align_files(corpus: PathLike, target: PathLike | None = None, **options: Any) -> Run:
    """Align one file that holds both sides, or two parallel files. See `Options`."""
    files = [Path(corpus), Path(target)] if target else [Path(corpus)]
    parsed = bool(target) and any(map(is_conllu, files))
    with LiveRun(
        lambda reader: reader.pairs(*files), Options(**options), parsed=parsed, files=files
    ) as live_run:
        return live_run.finish()


def run_of(
    corpus: Run | PathLike | Sequence[tuple[str, str]],
    target: PathLike | None = None,
    usual: str | None = None,
    **options: Any,
) -> Run:
    """Return the run that a job works on. Pairs or files are aligned first.

    They are aligned by the `usual` society, unless the options name a society or a model.
    """
    if isinstance(corpus, Run) or (isinstance(corpus, PathLike) and Path(corpus).is_dir()):
        if target or options.get("society") or options.get("model") is not None:
            raise ConfigError("A run is aligned already. Leave out the target, society and model.")
        run = run_folder.opened(corpus)
        given = language_pair(options.get("src_lang"), options.get("tgt_lang"))
        languages = agreed(run.summary.languages, given)
        check_direction(run.summary.identified, languages)
        return replace(run, summary=replace(run.summary, languages=languages))
    if options.get("model") is None:
        options["society"] = options.get("society") or usual
    if isinstance(corpus, PathLike):
        return align_files(corpus, target, **options)
    return align(corpus, **options)


def convene(pairs: Iterable[tuple[str, str]], **options: Any) -> LiveRun:
    """Start a run as `align` does, but let the caller step the society round by round."""
    return LiveRun(lambda reader: checked(pairs), Options(**options))


def checked(pairs: Iterable[Any]) -> Iterator[tuple[str, str]]:
    """Pass on pairs from Python, and refuse any that is not two strings of valid Unicode."""
    for number, pair in enumerate(pairs, 1):
        try:
            if isinstance(pair, str | dict):
                raise TypeError  # These would unpack into two letters or two keys.
            source, target = pair
            source.encode(), target.encode()
        except (TypeError, ValueError, AttributeError):
            raise InputError(
                f"Pair {number} is not (source, target), two valid strings: {pair!r:.80}. "
                "Join tokens with spaces, and use align_files() for files."
            ) from None
        yield source, target
