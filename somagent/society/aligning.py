"""The front door: from pairs or files to a finished run."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self, cast

from somagent.blackboard.board import Board
from somagent.blackboard.message import Envelope
from somagent.corpus.languages import Languages, language_pair
from somagent.corpus.lines import UTF_8
from somagent.corpus.reading import Reader, Segment, is_conllu
from somagent.corpus.tokenise import lacks_spaces
from somagent.errors import AgentError, ConfigError, InputError, RunError, suggest
from somagent.society import folders, run_folder
from somagent.society.checkpoint import Checkpoint
from somagent.society.config import SocietyConfig, load_society, usual_society
from somagent.society.outcome import as_run
from somagent.society.run import Run
from somagent.society.society import RUNTIMES, Society
from somagent.society.workers import Progress, Workers

PathLike = str | Path


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of `somagent align`, under the same names."""

    src_lang: str | None = None
    tgt_lang: str | None = None
    society: PathLike | None = None
    settings: dict[str, Any] | None = None  # laid over the society, in the shape of its YAML
    tokenized: bool = False
    out: PathLike | None = None
    force: bool = False
    model: Run | PathLike | None = None
    seed: int | None = None
    runtime: str = "mesa"
    workers: int | None = None
    skip_bad: bool = False
    encoding: str = UTF_8
    columns: Sequence[str | int] = ()  # of a table: the source's and the target's name or number
    sheet: str | None = None
    cluster: str | None = None
    progress: Progress | None = None
    notify: Callable[[str], None] = lambda notice: warnings.warn(notice, stacklevel=4)

    def reader(self, model: Run | None = None) -> Reader:
        if self.columns and not len(self.columns) == len(set(self.columns)) == 2:
            raise ConfigError("`columns` takes two different names or numbers, source first.")
        language_pair(self.src_lang, self.tgt_lang)  # refuses what is no code
        known = (None, None) if model is None else model.summary.languages
        return Reader(
            self.tokenized or (model is not None and model.summary.tokenized),
            self.skip_bad,
            self.encoding,
            (self.src_lang or known[0], self.tgt_lang or known[1]),
            [str(column).strip() for column in self.columns],
            self.sheet,
        )


def align(pairs: Iterable[tuple[str, str]], **options: Any) -> Run:
    """Align (source, target) strings. See `Options` for the keywords."""
    with convene(pairs, **options) as sitting:
        return sitting.finish()


def align_files(corpus: PathLike, target: PathLike | None = None, **options: Any) -> Run:
    """Align one file that holds both sides, or two parallel files. See `Options`."""
    paths = Path(corpus), Path(target) if target else None
    parsed = all(path and is_conllu(path) for path in paths)
    with Sitting(lambda reader: reader.pairs(*paths), Options(**options), parsed=parsed) as sitting:
        return sitting.finish()


def run_of(
    corpus: Run | PathLike | Sequence[tuple[str, str]],
    target: PathLike | None = None,
    usual: str | None = None,
    **options: Any,
) -> Run:
    """A run or its folder as it is, or else that of pairs or files, by the `usual` society."""
    if isinstance(corpus, Run) or (isinstance(corpus, PathLike) and Path(corpus).is_dir()):
        if target or options.get("society") or options.get("model") is not None:
            raise ConfigError("A run is aligned already. Leave out the target, society and model.")
        run, given = (
            run_folder.opened(corpus),
            language_pair(*map(options.get, ("src_lang", "tgt_lang"))),
        )
        languages = _agreed(run.summary.languages, given)
        return replace(run, summary=replace(run.summary, languages=languages))
    if options.get("model") is None:
        options["society"] = options.get("society") or usual
    if isinstance(corpus, PathLike):
        return align_files(corpus, target, **options)
    return align(corpus, **options)


def convene(pairs: Iterable[tuple[str, str]], **options: Any) -> "Sitting":
    """Like `align`, but the caller steps the society round by round."""
    return Sitting(lambda reader: checked(pairs), Options(**options))


def checked(pairs: Iterable[Any]) -> Iterator[tuple[str, str]]:
    for number, pair in enumerate(pairs, 1):
        try:
            source, target = cast(Any, [pair] if isinstance(pair, str | dict) else pair)
            source.encode(), target.encode()
        except (TypeError, ValueError, AttributeError):
            raise InputError(
                f"Pair {number} is not (source, target), two valid strings: {pair!r:.80}. "
                "Join tokens with spaces, and use align_files() for files."
            ) from None
        yield source, target


class Sitting:
    """A society at work on a user's corpus. Use it in a `with` statement."""

    def __init__(
        self,
        read: Callable[[Reader], Iterable[tuple[Segment, Segment]]],
        options: Options,
        reader: Reader | None = None,
        first_pair: int = 0,
        *,
        parsed: bool = False,
    ) -> None:
        if options.out:
            folders.check_free(Path(options.out), run_folder.KIND, force=options.force)
        if options.runtime not in RUNTIMES:
            raise ConfigError(
                f"No runtime '{options.runtime}'. {suggest(options.runtime, RUNTIMES)}"
            )
        if options.cluster and options.runtime != "mesa":
            raise ConfigError("--cluster spreads shards, and spade spreads agents. Choose one.")
        model = None if options.model is None else run_folder.opened(options.model)
        self._options, self._reader = options, reader or options.reader(model)
        self._finished, self._notices = False, list[str]()
        pairs = iter(read(self._reader))
        first = list(islice(pairs, 1))  # with it, the file's own languages are known
        config, languages = _society(options, model, self._reader, parsed)
        shards = self._reader.shards(chain(first, pairs), config.outline.shard_size, first_pair)
        with ExitStack() as stack:
            self._checkpoint = Checkpoint(Path(options.out)) if options.out else None
            stack.callback(self._close_checkpoint)
            workers = stack.enter_context(_workers(options))
            memories = None if model is None else model.learned
            resources = None if model is None else model.summary.resources
            runtime = RUNTIMES[options.runtime]
            with self._writing():
                self.society = stack.enter_context(
                    Society(
                        config,
                        shards,
                        languages,
                        workers,
                        memories,
                        resources,
                        runtime,
                        self._checkpoint,
                    )
                )
            if self._checkpoint and self.society.resumed:
                options.notify(f"Resuming from {self._checkpoint.folder}.")
            self._notices = self.society.notices()
            if (
                not self._reader.tokenized
                and self.board.shards
                and any(map(lacks_spaces, self.board.view(0).text.sides))
            ):
                self._notices.append(
                    "The text has no spaces between words, so it was segmented. Pharaoh links "
                    "count white-space tokens; the useful ones are in the enriched output (--out)."
                )
            for notice in self._notices:
                options.notify(notice)
            self._stack = stack.pop_all()

    @property
    def board(self) -> Board:
        return self.society.board

    def rounds(self) -> Iterator[list[Envelope]]:
        """Runs a round each time that it is asked for one, and gives what was said in it."""
        heard = len(self.society.trace)
        while self.society.step():
            if said := self.society.trace[heard:]:
                heard += len(said)
                yield said

    def finish(self) -> Run:
        with self._writing():
            self.society.run()
        known = len(self._notices)
        if self.society.conversation.round == (limit := self.society.config.outline.rounds):
            self._notices.append(
                f"The limit of {limit} rounds may have cut the conversation short."
            )
        run = as_run(self.society, self._reader, self._notices)
        for notice in run.summary.notices[known:]:
            self._options.notify(notice)
        if self._checkpoint and (out := self._options.out):
            with self._writing():
                run = run_folder.save(
                    run,
                    Path(out),
                    force=self._options.force,
                    workers=self.society.workers,
                    scratch=self._checkpoint.scratch,
                )
        self._finished = True
        return run

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Says, after a failure that may pass, what is kept."""
        try:
            yield
        except (OSError, RunError, AgentError) as error:
            if not (checkpoint := self._checkpoint):
                raise
            kept = f" The same command resumes from {checkpoint.folder}." * checkpoint.holds_steps
            if isinstance(error, OSError):
                raise RunError(
                    f"Cannot write {self._options.out}: {error.strerror}.{kept}"
                ) from None
            raise type(error)(f"{error}{kept}") from None

    def _close_checkpoint(self) -> None:
        if self._checkpoint:
            self._checkpoint.close(finished=self._finished)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()


def _workers(options: Options) -> Workers:
    if not options.cluster:
        return Workers(options.workers, options.progress)
    from somagent.society.cluster import Cluster

    return Cluster(options.cluster, options.progress)


def _society(
    options: Options, model: Run | None, reader: Reader, parsed: bool
) -> tuple[SocietyConfig, Languages]:
    languages = language_pair(*reader.languages)
    if model is None:
        seed = {} if options.seed is None else {"seed": options.seed}
        name = options.society or usual_society(parsed or all(languages))
        return load_society(name, (options.settings or {}) | seed), languages
    if options.society or options.settings or options.seed is not None:
        raise ConfigError("A model brings its own society and seed. Leave them out, or the model.")
    if list(model.memories) == ["semantic"] and not model.trace:
        raise ConfigError("That model holds senses only. Give a run from `somagent align --out`.")
    return model.config, _agreed(model.summary.languages, languages)


def _agreed(known: Languages, languages: Languages) -> Languages:
    for given, own in zip(languages, known, strict=True):
        if given and own and given != own:
            pair = "-".join(code or "?" for code in known)
            raise ConfigError(f"The run aligns {pair}, in that order, but '{given}' was given.")
    return known[0] or languages[0], known[1] or languages[1]
