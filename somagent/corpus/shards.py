"""From a batch of pairs to a tokenised shard. Any thread or machine can do this."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple, cast

import numpy as np

from somagent.corpus.formats import conllu
from somagent.corpus.identification import sampled
from somagent.corpus.segments import Marked
from somagent.corpus.text import MAX_TOKENS, Bitext, Labels, Side
from somagent.corpus.tokenise import has_segmented_words, tokenise
from somagent.corpus.trees import Parse, Trees

Segment = str | conllu.Sentence


class Shard(NamedTuple):
    """Some thousand tokenised pairs, with their trees if the input had any."""

    text: Bitext
    trees: Parse | None


class Overlong(NamedTuple):
    """A segment of too many tokens, whose pair has been left empty."""

    segment: Segment
    side: int
    pair: int  # of the corpus, counted from 1
    tokens: int


class ShardNotes(NamedTuple):
    """What a reader must know of a shard, which may have been tokenised elsewhere."""

    sample: tuple[Sequence[str], Sequence[str]] = ((), ())  # by which the languages are identified
    is_segmented: bool = False  # The segmenter has cut words out of text without spaces.
    overlong: Sequence[Overlong] = ()
    from_conllu: tuple[bool, bool] = (False, False)


ShardMaker = Callable[[], tuple[Shard, ShardNotes]]


@dataclass(frozen=True)
class PendingShards:
    """Shards that are yet to be made. `take_notes` must get each one's notes, in order."""

    makers: Iterable[ShardMaker]
    take_notes: Callable[[ShardNotes], None] = lambda notes: None


@dataclass(frozen=True)
class Batch:
    """The pairs of a shard, before they are tokenised."""

    sources: list[Segment]
    targets: list[Segment]
    first_pair: int
    tokenized: bool
    segment_words: bool

    def shard(self) -> tuple[Shard, ShardNotes]:
        """Tokenise the pairs. Those that have too many tokens on one side are left empty."""
        shard, overlong = self._tokenised(), list[Overlong]()
        for side, segments in enumerate((self.sources, self.targets)):
            lengths = shard.text.sides[side].lengths
            if pairs := np.flatnonzero(lengths > MAX_TOKENS).tolist():
                for pair in pairs:
                    number = self.first_pair + pair + 1
                    overlong.append(Overlong(segments[pair], side, number, int(lengths[pair])))
                    self.sources[pair] = emptied(self.sources[pair])
                    self.targets[pair] = emptied(self.targets[pair])
                shard = self._tokenised()
        is_segmented = self._is_segmented(shard.text)
        return shard, ShardNotes(sample_of(shard.text), is_segmented, overlong, self._from_conllu)

    @property
    def _from_conllu(self) -> tuple[bool, bool]:
        return not isinstance(self.sources[0], str), not isinstance(self.targets[0], str)

    def _tokenised(self) -> Shard:
        sources, targets = self.sources, self.targets
        source, source_trees = self._side(sources, targets)
        target, target_trees = self._side(targets, sources)
        ids = tuple(map(getattr, sources, repeat("id"), repeat("")))
        trees = Parse(source_trees, target_trees) if source_trees or target_trees else None
        files = None
        if getattr(sources[0], "file", ""):
            files = Labels.of(getattr(segment, "file", "") for segment in sources)
        return Shard(Bitext(source, target, self.first_pair, ids if any(ids) else (), files), trees)

    def _side(
        self, segments: Sequence[Segment], translations: Sequence[Segment]
    ) -> tuple[Side, Trees | None]:
        if isinstance(segments[0], conllu.Sentence):
            return conllu.to_columns(cast(Sequence[conllu.Sentence], segments))
        side = tokenise(
            cast(Sequence[str], segments),
            tokenized=self.tokenized,
            segment_words=self.segment_words,
            translations=cast(Sequence[str], translations)
            if isinstance(translations[0], str)
            else None,
        )
        return side, None

    def _is_segmented(self, text: Bitext) -> bool:
        if self.tokenized or not self.segment_words:
            return False
        sides = zip(text.sides, self._from_conllu, strict=True)
        return any(has_segmented_words(side) for side, is_conllu in sides if not is_conllu)


def sample_of(text: Bitext) -> tuple[Sequence[str], Sequence[str]]:
    """Some of a shard's sources, and their targets."""
    return sampled(text.source.text), sampled(text.target.text)


def emptied(segment: Segment) -> Segment:
    """An empty segment of the same kind, and with the same id and file."""
    if isinstance(segment, conllu.Sentence):
        return conllu.Sentence(id=segment.id)
    if isinstance(segment, Marked):
        empty = Marked("", segment.id)
        empty.file = segment.file
        return empty
    return ""
