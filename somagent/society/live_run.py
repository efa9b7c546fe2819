"""One run, from its options to its folder."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Self

from somagent import output
from somagent.blackboard.board import Board
from somagent.blackboard.message import Envelope
from somagent.corpus.languages import Languages, language_pair
from somagent.corpus.reading import Reader, Segment
from somagent.corpus.tokenise import lacks_spaces
from somagent.errors import AgentError, ConfigError, RunError, suggest
from somagent.runs import run_folder
from somagent.runs.outcome import as_run
from somagent.runs.run import Run
from somagent.runtime.checkpoint import Checkpoint
from somagent.runtime.config import SocietyConfig, load_society, usual_society
from somagent.runtime.scheduler import RUNTIMES, Society
from somagent.runtime.workers import Workers
from somagent.society.options import Options


class LiveRun:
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
            output.check_free(Path(options.out), run_folder.KIND, force=options.force)
        if options.runtime not in RUNTIMES:
            raise ConfigError(
                f"No runtime '{options.runtime}'. {suggest(options.runtime, RUNTIMES)}"
            )
        if options.cluster and options.runtime != "mesa":
            raise ConfigError("--cluster spreads shards, and spade spreads agents. Choose one.")
        model = None if options.model is None else run_folder.opened(options.model)
        self._options, self._reader = options, reader or options.reader(model)
        self._finished = False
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
    from somagent.runtime.cluster import Cluster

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
    return model.config, agreed(model.summary.languages, languages)


def agreed(known: Languages, languages: Languages) -> Languages:
    for given, own in zip(languages, known, strict=True):
        if given and own and given != own:
            pair = "-".join(code or "?" for code in known)
            raise ConfigError(f"The run aligns {pair}, in that order, but '{given}' was given.")
    return known[0] or languages[0], known[1] or languages[1]
