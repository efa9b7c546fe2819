"""Encoding a shard on several threads, in groups of pairs that depend on the text alone."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Flags, Floats, Ints
from somagent.corpus.text import Side
from somagent.methods.beads.paragraphs import as_paragraphs
from somagent.methods.contextual.encoder import Encoder
from somagent.methods.contextual.long_pairs import Segment

_GROUP_SIZE = 4096  # A thread encodes so many subwords at a time.
_MOST_BYTES_AHEAD = 400_000_000  # The vectors that are made before they are needed fill no more.
_BYTES_A_FLOAT = 4


class _Group(NamedTuple):
    """Pairs of similar length."""

    pairs: list[int]
    segments: list[Segment]  # There is one for each side of each pair.
    sentences: list[Ints]  # These are the ids of the subwords of all the segments' sentences.

    @property
    def key(self) -> tuple[bytes, ...]:
        return tuple(ids.tobytes() for ids in self.sentences)


def _groups(encoder: Encoder, sides: Sequence[Side], chosen: Flags) -> list[_Group]:
    """Split the chosen pairs into groups, longest first."""
    subwords = [encoder.tokeniser.split(side) for side in sides]
    sizes = np.sum([[len(sentence.ids) for sentence in side] for side in subwords], axis=0)
    pairs = np.flatnonzero(chosen)
    pairs = pairs[np.argsort(-sizes[pairs], kind="stable")]
    group_of_pair = np.cumsum(sizes[pairs]) // _GROUP_SIZE
    groups = []
    for members in np.split(pairs, 1 + np.flatnonzero(np.diff(group_of_pair))):
        segments = [
            Segment(side[pair], paragraph)
            for pair in members.tolist()
            for side, paragraph in zip_longest(subwords, as_paragraphs(sides, pair) or ())
        ]
        sentences = [ids for segment in segments for ids in segment.sentences()]
        groups.append(_Group(members.tolist(), segments, sentences))
    return groups


class HeadStart:
    """Encodes the first groups of a shard in the background, before they are asked for."""

    def __init__(self, encoder: Encoder, sides: Sequence[Side], threads: int) -> None:
        self._pool = ThreadPoolExecutor(threads)
        self._vectors: dict[tuple[bytes, ...], Future[list[Floats]]] = {}
        room = _MOST_BYTES_AHEAD // (len(encoder.layers) * encoder.dimensions * _BYTES_A_FLOAT)
        for group in _groups(encoder, sides, np.ones(len(sides[0].text), np.bool_)):
            room -= sum(map(len, group.sentences))
            if room < 0:
                break
            self._vectors[group.key] = self._pool.submit(encoder.encode, group.sentences)

    def stop(self) -> None:
        """Begin no more groups."""
        self._pool.shutdown(wait=False, cancel_futures=True)

    def take(self, group: _Group) -> list[Floats] | None:
        """Wait for a group's vectors and hand them over, if the group was begun."""
        begun = self._vectors.pop(group.key, None)
        return None if begun is None or begun.cancelled() else begun.result()


def encode_pairs(
    encoder: Encoder,
    sides: Sequence[Side],
    chosen: Flags,
    use: Callable[..., None],
    threads: int,
    head_start: HeadStart | None = None,
) -> None:
    """Call `use`, from several threads, with the number and the `Encoded` sides of each pair."""

    def encode(group: _Group) -> None:
        with _cores(threads):
            made_ahead = head_start.take(group) if head_start else None
            vectors = iter(made_ahead or encoder.encode(group.sentences))
            encoded = (segment.encoded(vectors) for segment in group.segments)
            for pair in group.pairs:
                use(pair, *(next(encoded) for _ in sides))

    groups = _groups(encoder, sides, chosen)
    if head_start:
        head_start.stop()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(encode, groups))


@cache
def _cores(count: int) -> threading.Semaphore:
    """Return the process's limit on threads that encode, which all shards in progress share."""
    return threading.Semaphore(count)
