"""The front door: from pairs or files to a finished run."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, cast

import numpy as np

from somagent.blackboard import topics
from somagent.blackboard.board import Board
from somagent.blackboard.message import Envelope
from somagent.blackboard.store import Handle
from somagent.corpus.languages import Languages, language_pair
from somagent.corpus.reading import Reader, Segment, is_conllu
from somagent.corpus.tokenise import lacks_spaces
from somagent.errors import ConfigError, InputError, suggest
from somagent.society import folders, run_folder
from somagent.society.config import SocietyConfig, load_society, usual_society
from somagent.society.member import Timing, resources_of
from somagent.society.run import Run, summarise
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
    encoding: str = "utf-8-sig"
    progress: Progress | None = None
    notify: Callable[[str], None] = lambda notice: warnings.warn(notice, stacklevel=4)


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


def convene(pairs: Iterable[tuple[str, str]], **options: Any) -> "Sitting":
    """Like `align`, but the caller steps the society round by round."""
    return Sitting(lambda reader: _checked(pairs), Options(**options), parsed=False)


def _checked(pairs: Iterable[Any]) -> Iterator[tuple[str, str]]:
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
        *,
        parsed: bool,
    ) -> None:
        if options.out:
            folders.check_free(Path(options.out), run_folder.KIND, force=options.force)
        if options.runtime not in RUNTIMES:
            raise ConfigError(
                f"No runtime '{options.runtime}'. {suggest(options.runtime, RUNTIMES)}"
            )
        languages = language_pair(options.src_lang, options.tgt_lang)
        model = None if options.model is None else run_folder.opened(options.model)
        tokenized, memories, resources = options.tokenized, None, None
        if model is None:
            seed = {} if options.seed is None else {"seed": options.seed}
            name = options.society or usual_society(parsed or all(languages))
            config = load_society(name, (options.settings or {}) | seed)
        else:
            config, own = _config_of(model, options, languages), model.summary.languages
            languages = own[0] or languages[0], own[1] or languages[1]
            tokenized, resources = tokenized or model.summary.tokenized, model.summary.resources
            memories = {agent: memory.get() for agent, memory in model.memories.items()}
        self._options, self._reader = options, Reader(tokenized, options.skip_bad, options.encoding)
        shards = self._reader.shards(read(self._reader), config.outline.shard_size)
        with ExitStack() as stack:
            workers = stack.enter_context(Workers(options.workers, options.progress))
            runtime = RUNTIMES[options.runtime]
            self.society = stack.enter_context(
                Society(config, shards, languages, workers, memories, resources, runtime)
            )
            self._notices = self.society.notices()
            if (
                not tokenized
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
        self.society.run()
        if self.society.conversation.round == (limit := self.society.config.outline.rounds):
            self._notices.append(
                f"The limit of {limit} rounds may have cut the conversation short."
            )
            self._options.notify(self._notices[-1])
        run = _as_run(self.society, self._reader, self._notices)
        if out := self._options.out:
            run_folder.save(run, Path(out), force=self._options.force, workers=self.society.workers)
        return run

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()


def _config_of(model: Run, options: Options, languages: Languages) -> SocietyConfig:
    if options.society or options.settings or options.seed is not None:
        raise ConfigError("A model brings its own society and seed. Leave them out, or the model.")
    if list(model.memories) == ["semantic"] and not model.trace:
        raise ConfigError("That model holds senses only. Give a run from `somagent align --out`.")
    for given, own in zip(languages, model.summary.languages, strict=True):
        if given and own and given != own:
            pair = "-".join(code or "?" for code in model.summary.languages)
            raise ConfigError(f"The model aligns {pair}, in that order, but '{given}' was given.")
    return model.config


def _as_run(society: Society, reader: Reader, notices: list[str]) -> Run:
    config, reports = society.config, society.runtime.reports()
    views = map(society.board.view, range(len(society.board.shards)))
    counts = [np.diff(view[topics.LINKS].links.starts) for view in views]
    starts = np.cumsum([0, *map(len, counts)]).tolist()
    summary = replace(
        summarise(config, society.situation.languages, resources_of(reports), notices),
        tokenized=reader.tokenized,
        pairs=starts[-1],
        links=sum(int(links.sum()) for links in counts),
        unaligned=sum(int((links == 0).sum()) for links in counts),
        skipped=tuple(sorted(reader.skipped)),
        shard_starts=tuple(starts[:-1]),
    )
    timings = [
        Timing._fields,
        *sorted(timing for own in reports.values() for timing in own.timings),
    ]
    return Run(
        summary,
        config.yaml(),
        society.board,
        society.trace,
        {name: Handle(own.memory) for name, own in reports.items() if own.memory is not None},
        "".join(",".join(map(str, row)) + "\n" for row in timings),
    )
