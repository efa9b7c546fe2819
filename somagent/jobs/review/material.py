"""The run that `filter` or `check` works on, and the parts of runs that show what is usual."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from somagent.blackboard import topics
from somagent.corpus.languages import Languages
from somagent.corpus.links import Cells
from somagent.corpus.text import Bitext
from somagent.errors import ConfigError, suggest
from somagent.jobs.review.language import usual_languages
from somagent.runs.run import Run
from somagent.runtime.workers import Workers
from somagent.society.aligning import Corpus, align_with, run_of
from somagent.society.options import Options, PathLike, paths_of

FEW_SHARDS = 3  # So many show a corpus's languages and its usual lengths.


class Material(NamedTuple):
    """The pairs under review, with what is known of them."""

    run: Run
    memories: list[Run]  # the model and the further text, which are only learned from
    languages: Languages  # those that were named, or else those that the text is plainly in
    workers: Callable[[], Workers]  # This makes a pool of the size that was asked for.


def gather(corpus: Corpus, target: PathLike | None, options: Mapping[str, Any]) -> Material:
    """Align a corpus, by `fast` unless the options say otherwise, and open its memories."""
    given = Options(**options)
    model = given.opened_model()
    run = run_of(corpus, target, usual="fast", **{"links_only": True, **options, "model": model})
    memories = [] if model is None else [model]
    if given.text:
        quiet = replace(given.with_model(run), out=None, links_only=True, notify=lambda _: None)
        memories.append(
            align_with(lambda reader: reader.pairs_of_many(paths_of(given.text)), quiet)
        )
    languages = run.summary.languages
    for known in (*memories, run):
        samples = (text for text, _ in linked_shards(known, FEW_SHARDS))
        languages = usual_languages(samples, languages)
    return Material(run, memories, languages, partial(Workers, given.workers, given.progress))


def linked_shards(run: Run, most: int | None = None) -> Iterator[tuple[Bitext, Cells]]:
    """Give the text and links of a run's shards, or of at `most` so many, evenly spread."""
    shards = len(run.board.shards)
    chosen = np.linspace(0, shards - 1, min(shards, most or shards))
    for view in map(run.board.view, chosen.round().astype(int).tolist()):
        yield view.text, view[topics.LINKS].links


def ignored_kinds(ignore: Collection[str], kinds: Collection[str]) -> set[str]:
    """Return the kinds of fault that the user ignores, and refuse one that is unknown."""
    ignored = {ignore} if isinstance(ignore, str) else set(ignore)
    for kind in sorted(ignored - set(kinds)):
        raise ConfigError(f"There is no check '{kind}' to ignore. {suggest(kind, kinds)}")
    return ignored
