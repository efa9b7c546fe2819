"""The front door: from pairs or files to a finished run."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from somagent.blackboard import topics
from somagent.blackboard.store import Handle
from somagent.corpus.languages import Languages, language_pair
from somagent.corpus.reading import Reader, Segment, is_conllu
from somagent.corpus.tokenise import lacks_spaces
from somagent.errors import ConfigError, InputError
from somagent.society import folders, run_folder
from somagent.society.config import SocietyConfig, load_society, usual_society
from somagent.society.member import Timing
from somagent.society.run import Run, summarise
from somagent.society.society import Society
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
    workers: int | None = None
    skip_bad: bool = False
    encoding: str = "utf-8-sig"
    progress: Progress | None = None
    notify: Callable[[str], None] = lambda notice: warnings.warn(notice, stacklevel=5)


def align(pairs: Iterable[tuple[str, str]], **options: Any) -> Run:
    """Align (source, target) strings. See `Options` for the keywords."""
    return _align(lambda reader: _checked(pairs), Options(**options), parsed=False)


def align_files(corpus: PathLike, target: PathLike | None = None, **options: Any) -> Run:
    """Align one file that holds both sides, or two parallel files. See `Options`."""
    paths = Path(corpus), Path(target) if target else None
    parsed = all(path and is_conllu(path) for path in paths)
    return _align(lambda reader: reader.pairs(*paths), Options(**options), parsed=parsed)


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


def _align(
    read: Callable[[Reader], Iterable[tuple[Segment, Segment]]], options: Options, *, parsed: bool
) -> Run:
    if options.out:
        folders.check_free(Path(options.out), run_folder.MANIFEST, force=options.force)
    languages = language_pair(options.src_lang, options.tgt_lang)
    model = run_folder.load(options.model) if isinstance(options.model, PathLike) else options.model
    tokenized, memories = options.tokenized, None
    if model is None:
        overrides = (options.settings or {}) | (
            {} if options.seed is None else {"seed": options.seed}
        )
        config = load_society(options.society or usual_society(parsed or all(languages)), overrides)
    else:
        config, languages = _config_of(model, options, languages), model.summary.languages
        tokenized |= model.summary.tokenized
        memories = {agent: memory.get() for agent, memory in model.memories.items()}
    reader = Reader(tokenized, options.skip_bad, options.encoding)
    shards = reader.shards(read(reader), config.outline.shard_size)
    resources = model.summary.resources if model is not None else None
    with (
        Workers(options.workers, options.progress) as workers,
        Society(config, shards, languages, workers, memories, resources) as society,
    ):
        notices = [notice for member in society.members for notice in member.agent.notices]
        if (
            not tokenized
            and society.corpus
            and any(map(lacks_spaces, society.board.view(0).text.sides))
        ):
            notices.append(
                "The text has no spaces between words, so it was segmented. Pharaoh links count "
                "white-space tokens: the links worth having are in the enriched output (--out)."
            )
        for notice in notices:
            options.notify(notice)
        society.run()
        run = _finish(society, reader, notices)
        if options.out:
            run_folder.save(run, Path(options.out), force=options.force, workers=workers)
    return run


def _config_of(model: Run, options: Options, languages: Languages) -> SocietyConfig:
    if options.society or options.settings or options.seed is not None:
        raise ConfigError("A model brings its own society and seed. Leave them out, or the model.")
    for given, own in zip(languages, model.summary.languages, strict=True):
        if given and own and given != own:
            pair = "-".join(code or "?" for code in model.summary.languages)
            raise ConfigError(f"The model aligns {pair}, in that order, but '{given}' was given.")
    return model.config


def _finish(society: Society, reader: Reader, notices: list[str]) -> Run:
    config, members = society.config, society.members
    views = map(society.board.view, range(len(society.board.shards)))
    counts = [np.diff(view[topics.LINKS].links.starts) for view in views]
    starts = np.cumsum([0, *map(len, counts)]).tolist()
    resources = {key: value for m in members for key, value in m.agent.resources.items()}
    summary = replace(
        summarise(config, society.situation.languages, resources, notices),
        tokenized=reader.tokenized,
        pairs=starts[-1],
        links=sum(int(links.sum()) for links in counts),
        unaligned=sum(int((links == 0).sum()) for links in counts),
        skipped=tuple(sorted(reader.skipped)),
        shard_starts=tuple(starts[:-1]),
    )
    timings = [
        Timing._fields,
        *sorted(t._replace(seconds=round(t.seconds, 4)) for m in members for t in m.timings),
    ]
    return Run(
        summary,
        config.yaml(),
        society.board,
        society.trace,
        {m.name: Handle(m.agent.memory) for m in members if m.agent.memory is not None},
        "".join(",".join(map(str, row)) + "\n" for row in timings),
    )
