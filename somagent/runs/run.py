"""A finished run: its links, its conversation, and what its agents learned."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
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
from somagent.errors import InputError
from somagent.runs import enriched, explain
from somagent.runs.pairs import AlignedPair
from somagent.version import __version__

if TYPE_CHECKING:
    from somagent.runtime.config import SocietyConfig


@dataclass(frozen=True)
class Summary:
    version: str
    society: str
    configuration: str  # a hash of the resolved YAML
    seed: int
    languages: Languages
    resources: dict[str, str]  # pipelines and encoder
    notices: tuple[str, ...]
    tokenized: bool = False
    pairs: int = 0
    links: int = 0  # between fine tokens
    unaligned: int = 0  # pairs without a link
    skipped: tuple[int, ...] = ()  # lines that could not be read
    shard_starts: tuple[int, ...] = ()
    regions: Languages = (None, None)  # the languages in full, such as pt-BR, where they were given
    identified: Languages = (None, None)  # what the text looked like, where that was plain

    @property
    def codes(self) -> Languages:
        return self.regions[0] or self.languages[0], self.regions[1] or self.languages[1]

    @property
    def signature(self) -> str:
        fields = {"somagent": self.version, "society": self.society, "config": self.configuration}
        fields |= {"seed": str(self.seed), **self.resources}
        return "|".join(f"{key}:{value}" for key, value in fields.items())


def summarise(
    config: "SocietyConfig", languages: Languages, resources: dict[str, str], notices: Sequence[str]
) -> Summary:
    """Of a run without pairs."""
    name, seed = config.outline.name, config.outline.seed
    return Summary(__version__, name, config.digest, seed, languages, resources, tuple(notices))


@dataclass(frozen=True, eq=False, repr=False)
class Run(Sequence[AlignedPair]):
    """A sequence of aligned pairs. Like any Python sequence, it counts from 0."""

    summary: Summary
    society_yaml: str  # resolved
    board: Board  # the last conversation
    trace: Sequence[Envelope]  # of every conversation
    memories: Mapping[str, Handle]  # by agent
    timings: str  # CSV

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
    def learned(self) -> dict[str, Columns]:
        """The memories, read once, so that a model is ready for the next pair."""
        from somagent.runtime.config import SHIPPED_AGENTS, shipped_class

        for agent in self.memories.keys() & SHIPPED_AGENTS:
            shipped_class(agent)  # Its module defines the kinds of record in its memory.
        return {agent: memory.get() for agent, memory in self.memories.items()}

    @cached_property
    def config(self) -> "SocietyConfig":
        """Reading it imports the user's own agent classes, if the society has any."""
        from somagent.runtime.config import parse_society

        return parse_society(self.society_yaml, Path("society.yaml"))

    def views(self) -> Iterator[View]:
        return map(self.board.view, range(len(self.board.shards)))

    def corpus(self) -> Aligned:
        """All the fine tokens, as `tokens.src` and `tokens.tgt` have them, and their links."""
        shards = []
        for view in self.views():
            source, target = (
                Sentences(own.starts, own.words.unspaced()) for own in view.text.sides
            )
            shards.append(Aligned(source, target, view[topics.LINKS].links))
        return Aligned.join(shards)

    def locate(self, pair: int) -> tuple[int, int]:
        """The shard of a pair that is counted from 1, and its place there."""
        if not 1 <= pair <= len(self):
            raise InputError(f"There is no pair {pair}: the run has the pairs 1 to {len(self)}.")
        shard = bisect_right(self.summary.shard_starts, pair - 1) - 1
        return shard, pair - 1 - self.summary.shard_starts[shard]

    def messages_about(self, pair: int) -> tuple[list[Message], int]:
        """Those of the pair's shard, and its place there."""
        shard, place = self.locate(pair)
        return loaded(self.board.shards[shard]), place

    def links(self, threshold: float | None = None) -> list[list[Link]]:
        """Each pair's links over the user's own tokens.

        A `threshold` of confidence, in place of the run's own, trades precision for recall.
        """
        shards = (user_links(view, threshold) for view in self.views())
        return [cells.links(pair) for cells in shards for pair in range(cells.pairs)]

    def pharaoh(self, threshold: float | None = None) -> Iterator[bytes]:
        """The same links as Pharaoh lines, a shard at a time."""
        return (pharaoh.write(user_links(view, threshold)) for view in self.views())

    def explain(self, pair: int, width: int = 100) -> str:
        """The conversation about a pair, counted from 1 as lines are."""
        return explain.render(*self.messages_about(pair), width)


def user_links(view: View, threshold: float | None = None) -> Cells:
    return view[topics.LINKS].above(threshold)[0].in_user_tokens(view.text)
