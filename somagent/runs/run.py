"""A finished run: its links, its conversation, and what its agents learned."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, overload

from somagent.blackboard import topics
from somagent.blackboard.board import Board, View
from somagent.blackboard.message import Envelope, Message, loaded
from somagent.blackboard.store import Handle
from somagent.corpus.aligned import Aligned, Sentences
from somagent.corpus.columns import Columns
from somagent.corpus.formats import pharaoh
from somagent.corpus.languages import Languages
from somagent.corpus.links import Cells, Link
from somagent.corpus.text import Side
from somagent.corpus.tokenise import tokenise
from somagent.errors import InputError, UnknownKindError
from somagent.methods.contextual.adapter import Adapter
from somagent.runs import enriched, explain
from somagent.runs.pairs import AlignedPair
from somagent.runtime.workers import Workers
from somagent.version import __version__

if TYPE_CHECKING:
    from somagent.runtime.config import SocietyConfig
    from somagent.runtime.stored_society import StoredSociety

SOCIETY_FILE = "society.yaml"


@dataclass(frozen=True)
class Summary:
    """What a run was made with, and what it counted. `run.json` stores it."""

    version: str
    society: str
    configuration: str  # a hash of the settings, and of the files that they name
    seed: int
    languages: Languages
    resources: dict[str, str]  # pipelines, encoder and segmenter
    notices: tuple[str, ...]
    tokenized: bool = False
    segment_words: bool = False  # Release 0.1.0 cut scripts without spaces into characters.
    pairs: int = 0
    links: int = 0  # between fine tokens
    unaligned: int = 0  # pairs without a link
    skipped: tuple[int, ...] = ()  # lines that could not be read
    shard_starts: tuple[int, ...] = ()
    regions: Languages = (None, None)  # the languages in full, such as pt-BR, where they were given
    identified: Languages = (None, None)  # what the text looked like, where that was plain
    agent_files: dict[str, str] = field(default_factory=dict)  # see `SocietyConfig.agent_files`
    settings_hash: str = ""  # of `society.yaml` as it was written, by which an edit shows
    from_conllu: tuple[bool, bool] | None = None  # by side; format 1 does not say
    from_model: bool = False  # The agents began with a saved run's memories.

    @property
    def codes(self) -> Languages:
        """The two languages, with their regions where those are known."""
        return self.regions[0] or self.languages[0], self.regions[1] or self.languages[1]

    @property
    def signature(self) -> str:
        """The line that says how to reproduce the run."""
        fields = {"somagent": self.version, "society": self.society, "config": self.configuration}
        fields |= {"seed": str(self.seed), **self.resources}
        return "|".join(f"{key}:{value}" for key, value in fields.items())

    def tokenise(self, segments: Sequence[str]) -> Side:
        """Split new text as the run's own was split."""
        return tokenise(segments, tokenized=self.tokenized, segment_words=self.segment_words)

    def stored_society(self, yaml: str, folder: Path | None, trust_code: bool) -> "StoredSociety":
        """Pair this summary with the society that is stored beside it."""
        from somagent.runtime.stored_society import StoredSociety

        path = (folder or Path()) / SOCIETY_FILE
        return StoredSociety(
            yaml,
            path,
            self.configuration,
            self.resources,
            self.agent_files,
            trust_code,
            self.settings_hash,
        )


def summarise(
    config: "SocietyConfig", languages: Languages, resources: dict[str, str], notices: Sequence[str]
) -> Summary:
    """Return the summary of a run of this society, before any pairs are counted."""
    from somagent.runtime.stored_society import hash_of_settings

    return Summary(
        version=__version__,
        society=config.outline.name,
        configuration=config.digest,
        seed=config.outline.seed,
        languages=languages,
        resources=resources,
        notices=tuple(notices),
        segment_words=True,
        agent_files=config.agent_files,
        settings_hash=hash_of_settings(config.yaml),
    )


class _Memories(Mapping[str, Columns]):
    """The agents' memories. Each is read when it is first asked for, and then kept."""

    def __init__(self, handles: Mapping[str, Handle], import_agents: Callable[[], object]) -> None:
        """`import_agents` imports the shipped agents' modules, which define what they remember."""
        self._handles, self._import_agents = handles, import_agents
        self._read: dict[str, Columns] = {}

    def __getitem__(self, agent: str) -> Columns:
        if agent not in self._read:
            try:
                self._read[agent] = self._handles[agent].get()
            except UnknownKindError:
                self._import_agents()
                self._read[agent] = self._handles[agent].get()
        return self._read[agent]

    def __iter__(self) -> Iterator[str]:
        return iter(self._handles)

    def __len__(self) -> int:
        return len(self._handles)


@dataclass(frozen=True, eq=False, repr=False)
class Run(Sequence[AlignedPair]):
    """A sequence of aligned pairs. Like any Python sequence, it counts from 0."""

    summary: Summary
    society_yaml: str  # resolved
    board: Board  # the last conversation
    trace: Sequence[Envelope]  # of every conversation
    memories: Mapping[str, Handle]  # by agent
    timings: str  # CSV
    folder: Path | None = None  # where it is stored
    sources: tuple[Path, ...] = ()  # the files that it was made from in this process
    trust_code: bool = True  # whether code that its society names may be run

    def __len__(self) -> int:
        return self.summary.pairs

    def __repr__(self) -> str:
        return f"<Run of {len(self):,} pairs, {self.summary.signature}>"

    @overload
    def __getitem__(self, index: int) -> AlignedPair: ...
    @overload
    def __getitem__(self, index: slice) -> list[AlignedPair]: ...
    def __getitem__(self, index: int | slice) -> AlignedPair | list[AlignedPair]:
        if isinstance(index, slice):
            return [self[number] for number in range(len(self))[index]]
        shard, pair = self.locate(range(len(self))[index] + 1)
        return AlignedPair.from_record(
            next(enriched.records(self.board.view(shard), pair, pair + 1))
        )

    def __iter__(self) -> Iterator[AlignedPair]:
        return (AlignedPair.from_record(r) for view in self.views() for r in enriched.records(view))

    @cached_property
    def learned(self) -> Mapping[str, Columns]:
        """Each agent's memory."""
        return _Memories(self.memories, lambda: self.config)

    @property
    def adapter(self) -> Adapter | None:
        """The adapter that the run's encoder had, if any."""
        memory = self.learned.get(self.config.name_of("contextual") or "")
        return memory if isinstance(memory, Adapter) else None

    @cached_property
    def society(self) -> "StoredSociety":
        """The run's society, through which its agents can be put to work again."""
        return self.summary.stored_society(self.society_yaml, self.folder, self.trust_code)

    @property
    def config(self) -> "SocietyConfig":
        """The society's settings. Reading them imports none of the user's own classes."""
        return self.society.described

    @property
    def inputs(self) -> list[Path]:
        """The files and folders behind the run, which nothing made from it may replace."""
        return [self.folder, *self.sources] if self.folder else list(self.sources)

    def views(self) -> Iterator[View]:
        """Give the board as it stood at the end, a shard at a time."""
        return self.board.views()

    def corpus(self) -> Aligned:
        """Return the fine tokens, as `tokens.src` and `tokens.tgt` have them, and their links."""
        shards = []
        for view in self.views():
            source, target = (
                Sentences(side.starts, side.words.unspaced()) for side in view.text.sides
            )
            shards.append(Aligned(source, target, view[topics.LINKS].links))
        return Aligned.join(shards)

    def locate(self, pair: int) -> tuple[int, int]:
        """Return the shard of a pair that is counted from 1, and its place there."""
        if not 1 <= pair <= len(self):
            raise InputError(f"There is no pair {pair}: the run has the pairs 1 to {len(self)}.")
        shard = bisect_right(self.summary.shard_starts, pair - 1) - 1
        return shard, pair - 1 - self.summary.shard_starts[shard]

    def messages_about(self, pair: int) -> tuple[list[Message], int]:
        """Return the messages of the pair's shard, and the pair's place in that shard."""
        shard, place = self.locate(pair)
        return loaded(self.board.shards[shard]), place

    def links(self, threshold: float | None = None) -> list[list[Link]]:
        """Return each pair's links over the user's own tokens.

        A `threshold` of confidence, in place of the run's own, trades precision for recall.
        """
        shards = (user_links(view, threshold) for view in self.views())
        return [cells.links(pair) for cells in shards for pair in range(cells.pairs)]

    def pharaoh(self, threshold: float | None = None, workers: int | None = 1) -> Iterator[bytes]:
        """Give the same links as Pharaoh lines, a shard at a time. `workers` is as in `align`."""
        with Workers(workers) as threads:
            yield from threads.quietly(partial(pharaoh_lines, threshold=threshold), self.views())

    def explain(self, pair: int, width: int = 100) -> str:
        """Tell the conversation about a pair, counted from 1 as lines are."""
        return explain.render(*self.messages_about(pair), width)


def pharaoh_lines(view: View, threshold: float | None = None) -> bytes:
    return pharaoh.write(user_links(view, threshold))


def user_links(view: View, threshold: float | None = None) -> Cells:
    """Return a shard's links over the user's own tokens."""
    return view[topics.LINKS].above(threshold)[0].in_user_tokens(view.text)
