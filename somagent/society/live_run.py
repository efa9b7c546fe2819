"""One run, from its options to its folder."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import IO, Self

from somagent import output
from somagent.agents.base import Topics
from somagent.blackboard import topics
from somagent.blackboard.board import Board, View
from somagent.blackboard.message import Envelope, Message
from somagent.blackboard.store import Store
from somagent.corpus.columns import Columns
from somagent.corpus.languages import Languages, language_pair
from somagent.corpus.lines import STDIN
from somagent.corpus.reading import Reader, Segment
from somagent.corpus.shards import PendingShards
from somagent.corpus.tokenise import lacks_spaces
from somagent.errors import AgentError, ConfigError, RunError, suggest
from somagent.runs import run_folder
from somagent.runs.outcome import as_run
from somagent.runs.run import Run, Summary, pharaoh_lines
from somagent.runtime.checkpoint import Checkpoint
from somagent.runtime.interface import Reused
from somagent.runtime.scheduler import MEMORY_BUDGET, RUNTIMES, Society
from somagent.runtime.workers import Workers
from somagent.society.choosing import new_society, read_opening, society_of
from somagent.society.options import Options

Pairs = Iterable[tuple[Segment, Segment]]


class LiveRun:
    """A society at work on a user's corpus. Use it in a `with` statement."""

    def __init__(
        self,
        read: Callable[[Reader], Pairs],
        options: Options,
        reader: Reader | None = None,
        *,
        parsed: bool = False,
        files: Iterable[Path] = (),
        earlier: Run | None = None,
    ) -> None:
        """`read` gives the pairs, from the `files` if there are any, with trees if `parsed`.

        If they are the text of an `earlier` run, what still holds of that run is reused.
        """
        _check_runtime(options)
        self._model = model = options.opened_model()
        self._options, self._reader = options, reader or options.reader(model)
        self._told: set[str] = set()
        pairs = iter(read(self._reader))
        first = read_opening(pairs, options)  # After it, the file's own languages are known.
        if model is None:
            self._config = new_society(options, self._languages(), first, parsed=parsed)
            sources = [*files, *self._config.inputs()]
        else:
            self._config = society_of(model, options)
            sources = [*files, *model.inputs, *map(Path, self._config.agent_files)]
            sources += options.peoples_files()
        self._sources = tuple(path if str(path) == STDIN else path.absolute() for path in sources)
        with ExitStack() as stack:
            self._checkpoint = None
            if options.out:
                out = Path(options.out)
                output.check_free(out, run_folder.KIND, force=options.force, inputs=self._sources)
                self._checkpoint = stack.enter_context(Checkpoint(out))
            self._workers = stack.enter_context(_workers(options))
            self._society_stack = stack.enter_context(ExitStack())
            shards, reused = None, None
            if earlier is not None:
                from somagent.society.reuse import (
                    remains_of,
                )  # It imports agents that `fast` lacks.

                shards, reused = remains_of(
                    earlier, self._config, self._reader, model, options.notify
                )
            self._start(shards or self._shards(chain(first, pairs)), reused)
            self._stack = stack.pop_all()

    def start(self, pairs: Pairs, first_pair: int = 0) -> None:
        """Put the society to work on these pairs, in place of any that it had before."""
        self._start(self._shards(pairs, first_pair))

    def _shards(self, pairs: Pairs, first_pair: int = 0) -> PendingShards:
        return self._reader.pending_shards(pairs, self._config.outline.shard_size, first_pair)

    def _start(self, shards: PendingShards, reused: Reused | None = None) -> None:
        self._society_stack.close()
        model, checkpoint, reader = self._model, self._checkpoint, self._reader
        with self._saying_what_is_kept():
            society = Society(
                self._config,
                shards,
                self._languages(),
                self._workers,
                memories=None if model is None else model.learned,
                resources=None if model is None else model.summary.resources,
                runtime=RUNTIMES[self._options.runtime],
                checkpoint=checkpoint,
                learning=self._options.learn,
                links_only=self._options.links_only and not self._options.out,
                reused=reused,
            )
        self.society = self._society_stack.enter_context(society)
        # The identifier of languages is slow to load, so a long run has that done on the side.
        self._identified: Callable[[], Languages] = lambda: reader.identified
        if len(self.board.shards) > 1:
            self._identified = self._workers.meanwhile(self._identified)
        if checkpoint and society.resumed:
            self._options.notify(f"Resuming from {checkpoint.folder}.")
        self._notices = [*society.notices(), *self._opening_notices()]
        self._tell(self._notices)

    def _languages(self) -> Languages:
        languages = language_pair(*self._reader.languages)
        return (
            languages if self._model is None else agreed(self._model.summary.languages, languages)
        )

    def _opening_notices(self) -> Iterator[str]:
        if self._model is not None:
            for path in self._model.society.changed_files(self._config):
                yield f"{path} has changed since the model was made, and so has the signature."
        may_be_segmented = self.board.shards and not self._reader.tokenized
        if may_be_segmented and any(map(lacks_spaces, self.board.view(0).text.sides)):
            yield (
                "The text has no spaces between words, so it was segmented. Pharaoh links "
                "count white-space tokens; the useful ones are in the enriched output (--out)."
            )

    def _tell(self, notices: Iterable[str]) -> None:
        """Pass on the notices that the user has not had yet."""
        for notice in notices:
            if notice not in self._told:
                self._told.add(notice)
                self._options.notify(notice)

    @property
    def board(self) -> Board:
        return self.society.board

    def rounds(self) -> Iterator[list[Envelope]]:
        """Run a round each time that one is asked for, and give what was said in it."""
        heard = len(self.society.trace)
        while self.society.step():
            if said := self.society.trace[heard:]:
                heard += len(said)
                yield said

    def finish(self) -> Run:
        """Run the rounds that are left, save the run if `out` was given, and return it."""
        run = self._concluded()
        if self._workers.is_local or run.folder:
            return run
        return replace(run, board=self._fetched(run.board))

    def write_links(self, file: IO[bytes]) -> Summary:
        """Finish the run, and write its Pharaoh lines.

        Unless the run is saved, it keeps no other messages, and a cluster sends none back.
        """
        run = self._concluded(None if self._options.out else (topics.LINKS,))
        if run.folder:
            with (run.folder / run_folder.LINKS).open("rb") as links:
                shutil.copyfileobj(links, file)
        else:
            file.writelines(self._workers.on_shards(pharaoh_lines, run.views()))
        return run.summary

    def _fetched(self, board: Board) -> Board:
        """Bring the messages here from a cluster's workers, since a run outlives its cluster."""
        store = Store(MEMORY_BUDGET)
        fetched = self._workers.on_shards(_payloads, board.views())
        shards = self._workers.reporting("fetching", fetched, len(board.shards))
        return Board(
            Message(message.envelope, store.put(payload))
            for messages, payloads in zip(board.shards, shards, strict=True)
            for message, payload in zip(messages, payloads, strict=True)
        )

    def _concluded(self, kept: Topics | None = None) -> Run:
        with self._saying_what_is_kept():
            self.society.run(kept)
        limit = self._config.outline.rounds
        if self.society.conversation.was_cut_short:
            self._notices.append(
                f"The limit of {limit} rounds may have cut the conversation short."
            )
        self._identified()  # The reader must not be asked by two threads at once.
        run = as_run(self.society, self._reader, self._notices)
        trusted = self._model is None or self._model.trust_code
        run = replace(run, sources=self._sources, trust_code=trusted)
        if self._model is not None and self._options.learn:
            run = replace(run, summary=_continued(self._model.summary, run.summary))
        self._tell(run.summary.notices)
        if self._checkpoint and (out := self._options.out):
            with self._saying_what_is_kept():
                run = run_folder.save(
                    run,
                    Path(out),
                    force=self._options.force,
                    workers=self._workers,
                    scratch=self._checkpoint.scratch,
                )
            self._checkpoint.finished = True
        return run

    @contextmanager
    def _saying_what_is_kept(self) -> Iterator[None]:
        """After a failure that may pass, such as a full disk, say that the run can resume."""
        try:
            yield
        except (OSError, RunError, AgentError) as error:
            if not (checkpoint := self._checkpoint):
                raise
            kept = ""
            if checkpoint.holds_steps:
                kept = f" The same command resumes from {checkpoint.folder}."
            if not isinstance(error, OSError):
                raise type(error)(f"{error}{kept}") from None
            if error.filename and Path(error.filename) in self._sources:
                raise ConfigError(f"Cannot read {error.filename}: {error.strerror}.") from None
            raise RunError(f"Cannot write {self._options.out}: {error.strerror}.{kept}") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()


def _payloads(view: View) -> list[Columns]:
    return list(map(view.payload, view.history))


def _workers(options: Options) -> Workers:
    if not options.cluster:
        return Workers(options.workers, options.progress)
    from somagent.runtime.cluster import Cluster

    return Cluster(options.cluster, options.progress)


def _check_runtime(options: Options) -> None:
    if options.runtime not in RUNTIMES:
        raise ConfigError(f"No runtime '{options.runtime}'. {suggest(options.runtime, RUNTIMES)}")
    if options.cluster and options.runtime != "mesa":
        raise ConfigError("--cluster spreads shards, and spade spreads agents. Choose one.")


def _continued(model: Summary, learned: Summary) -> Summary:
    """Keep what a model knew of its languages, which a little new text may not show."""
    regions = model.regions[0] or learned.regions[0], model.regions[1] or learned.regions[1]
    identified = model.identified if any(model.identified) else learned.identified
    return replace(learned, regions=regions, identified=identified)


def agreed(known: Languages, languages: Languages) -> Languages:
    """Fill the gaps in a run's `known` languages from the given ones, which must not differ."""
    known = language_pair(*known)  # A stored run may spell a code in another way.
    for given, expected in zip(languages, known, strict=True):
        if given and expected and given != expected:
            pair = "-".join(code or "?" for code in known)
            raise ConfigError(f"The run aligns {pair}, in that order, but '{given}' was given.")
    return known[0] or languages[0], known[1] or languages[1]
