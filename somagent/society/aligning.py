"""The front door: from pairs or files to a finished run."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from somagent import output
from somagent.corpus import python_pairs
from somagent.corpus.file_sets import is_run
from somagent.corpus.identification import check_direction
from somagent.corpus.languages import language_pair
from somagent.corpus.reading import Reader, Segment, is_conllu
from somagent.errors import ConfigError, InputError
from somagent.runs import as_corpus, run_folder
from somagent.runs.run import Run
from somagent.society.live_run import LiveRun, Pairs, agreed
from somagent.society.options import Options, PathLike, files_in, paths_of

# A job takes a run, a file or folder, a list of those, or anything that `align` takes.
Corpus = Run | PathLike | Iterable[Any]


def align(pairs: Iterable[Any], **options: Any) -> Run:
    """Align pairs of strings or of token lists, Hugging Face rows, or a pandas frame.

    A run's text is aligned again, with what still holds of its parses and other work. See
    `Options` for the keywords.
    """
    with convene(pairs, **options) as live_run:
        return live_run.finish()


def align_files(
    corpus: PathLike | Sequence[PathLike], target: PathLike | None = None, **options: Any
) -> Run:
    """Align two parallel files, any files and folders that hold both sides, or a run's folder.

    See `Options` for the keywords.
    """
    with convene_files(paths_of(corpus) + paths_of(target or ()), Options(**options)) as live_run:
        return live_run.finish()


def convene_files(paths: Sequence[Path], options: Options) -> LiveRun:
    """Start a run on what `align_files` takes."""
    if not paths:
        raise InputError("The list of files is empty. Give at least one file or folder.")
    if len(paths) == 1 and is_run(paths[0]):
        return _started_again(run_folder.load(paths[0]), options)
    files = files_in(paths, options)
    parsed = len(paths) == 2 and any(map(is_conllu, paths))
    return _started(lambda reader: reader.pairs(*paths), options, files, parsed=parsed)


def run_of(
    corpus: Corpus, target: PathLike | None = None, usual: str | None = None, **options: Any
) -> Run:
    """Return the run that a job works on. Pairs or files are aligned first.

    They are aligned by the `usual` society, unless the options name a society or a model.
    """
    paths = _as_paths(corpus)
    if isinstance(corpus, Run) or (len(paths) == 1 and is_run(paths[0])):
        refused = target, options.get("society"), options.get("text")
        if any(refused) or options.get("model") is not None:
            raise ConfigError(
                "A run is aligned already. Leave out the target, society, model and text."
            )
        run = run_folder.opened(corpus if isinstance(corpus, Run) else paths[0])
        given = language_pair(options.get("src_lang"), options.get("tgt_lang"))
        languages = agreed(run.summary.languages, given)
        check_direction(run.summary.identified, languages)
        return replace(run, summary=replace(run.summary, languages=languages))
    if options.get("model") is None:
        options["society"] = options.get("society") or usual
    if paths or isinstance(corpus, PathLike):
        return align_files(paths, target, **options)
    return align(corpus, **options)


def convene(pairs: Iterable[Any], **options: Any) -> LiveRun:
    """Start a run as `align` does, but let the caller step the society round by round."""
    if isinstance(pairs, Run):
        return _started_again(pairs, Options(**options))
    return _started(partial(python_pairs.read, pairs), Options(**options))


def _started_again(run: Run, options: Options) -> LiveRun:
    """Start a run on another's text. That run's languages and `tokenized` hold for it too."""
    agreed(run.summary.languages, language_pair(options.src_lang, options.tgt_lang))
    options = replace(
        options,
        src_lang=options.src_lang or run.summary.codes[0],
        tgt_lang=options.tgt_lang or run.summary.codes[1],
        tokenized=options.tokenized or run.summary.tokenized,
    )
    from_conllu = as_corpus.conllu_sides(run)
    pairs = as_corpus.pairs_of(run, from_conllu)
    return _started(lambda _: pairs, options, run.inputs, parsed=any(from_conllu), earlier=run)


def _as_paths(corpus: Corpus) -> list[Path]:
    """Return the files and folders that a corpus names, which are none if it is pairs or a run."""
    if isinstance(corpus, PathLike):
        return [Path(corpus)]
    if isinstance(corpus, list | tuple) and all(isinstance(item, PathLike) for item in corpus):
        return paths_of(corpus)
    return []


def align_with(
    read: Callable[[Reader], Pairs], options: Options, files: Sequence[Path] = ()
) -> Run:
    """Align the pairs that `read` gets from a reader. They come from `files`, if from any."""
    with _started(read, options, files) as live_run:
        return live_run.finish()


def _started(
    read: Callable[[Reader], Pairs],
    options: Options,
    files: Sequence[Path] = (),
    *,
    parsed: bool = False,
    earlier: Run | None = None,
) -> LiveRun:
    """Start a run. With more `text`, its agents have first learned from the corpus and that."""
    if not options.text:
        return LiveRun(read, options, parsed=parsed, files=files, earlier=earlier)
    if parsed:
        raise ConfigError("--text has no trees, so it cannot join CoNLL-U. Give plain text.")
    files = [*files, *options.inputs()]
    if options.out:
        output.check_free(Path(options.out), run_folder.KIND, force=options.force, inputs=files)
    notify_once = cache(options.notify)  # The two runs have many of the same notices.
    options = replace(options, model=options.opened_model(), notify=notify_once)
    reader = options.reader(options.opened_model())
    pairs = list(read(reader))  # Standard input and iterators can be read only once.
    model = _learned_with_text(pairs, reader, options)
    reader.languages = model.summary.codes
    return LiveRun(lambda _: pairs, options.with_model(model), reader, files=files, earlier=earlier)


def _learned_with_text(
    pairs: Sequence[tuple[Segment, Segment]], corpus_reader: Reader, options: Options
) -> Run:
    """Return a run over the pairs and the options' `text`, which is read in their languages."""
    reader = options.reader(options.opened_model())
    reader.languages, reader.tokenized = corpus_reader.languages, corpus_reader.tokenized
    more = reader.pairs_of_many(paths_of(options.text))
    head = list(islice(more, 1))  # With its first pair, the text's own languages are known.
    learning = replace(options, out=None, links_only=True, learn=options.model is not None)
    with LiveRun(lambda _: chain(pairs, head, more), learning, reader) as live_run:
        return live_run.finish()
