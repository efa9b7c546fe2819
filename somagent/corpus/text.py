"""Tokenised parallel text. A shard carries its own vocabulary, so it can travel alone."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, SupportsIndex

import numpy as np

from somagent.corpus.caching import cached_property
from somagent.corpus.columns import (
    STRING_BYTES,
    Columns,
    Flags,
    Ints,
    lengths_of,
    owners_of,
    starts_of,
)
from somagent.corpus.segments import Tag

MAX_TOKENS = 4096  # a side; a pair costs memory in proportion to the product of its lengths


def intern(strings: Iterable[str]) -> tuple[tuple[str, ...], Ints]:
    """The distinct strings in order of appearance, and the index of each string among them."""
    index: defaultdict[str, int] = defaultdict()
    index.default_factory = index.__len__
    ids = np.fromiter(map(index.__getitem__, strings), np.int32)
    return tuple(index), ids


def fold(text: str) -> str:
    """The form in which words are compared: one case, one Unicode spelling."""
    return unicodedata.normalize("NFC", text.lower())


def code_points(text: str) -> Ints:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


@dataclass(frozen=True, eq=False)
class Labels(Columns):
    """One string a token, with each distinct string stored once."""

    names: tuple[str, ...]
    ids: Ints

    @classmethod
    def of(cls, strings: Iterable[str]) -> Labels:
        return cls(*intern(strings))

    @classmethod
    def of_points(cls, points: Ints, ids: Ints) -> Labels:
        """Labels with these `points`, whose `names` are made only if they are asked for.

        Making strings holds the GIL, and most work on words needs none.
        """
        labels = object.__new__(cls)
        vars(labels).update(points=points, ids=ids)
        labels.__post_init__()
        return labels

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name == "names" and not self.holds(name):
                return vars(self).setdefault(name, tuple(self._lines().split("\n")[:-1]))
            return super().__getattr__(name)

    @classmethod
    def join(cls, parts: Sequence[Labels]) -> Labels:
        """Concatenate labels. The names keep the order in which they first come."""
        names, ids = intern(name for part in parts for name in part.names)
        firsts = starts_of([len(part.names) for part in parts])
        return cls(
            names,
            np.concatenate([ids[n + part.ids] for n, part in zip(firsts, parts, strict=False)]),
        )

    def at(self, tokens: Ints | slice) -> Labels:
        return Labels(self.names, self.ids[tokens])

    def __getitem__(self, token: SupportsIndex) -> str:
        return self.names[int(self.ids[token])]

    @property
    def filled(self) -> Flags:
        """Which tokens have a label that is not empty."""
        return np.array([bool(name) for name in self.names], np.bool_)[self.ids]

    def equal(self, word: str) -> Flags:
        """Which tokens are this word, in any case."""
        folded = fold("\n".join(self.names)).split("\n")
        return (np.array(folded, object) == fold(word))[self.ids]  # type: ignore[no-any-return]

    @cached_property
    def folded(self) -> Labels:
        """The labels in the form in which words are compared. Those that become equal are one."""
        return Labels.of(map(fold, self.names)).at(self.ids)

    def folded_at(self, tokens: Ints) -> list[str]:
        """The labels of these tokens, in the form in which words are compared."""
        return Labels(tuple(map(fold, self.names)), self.ids[tokens]).tolist()

    def unspaced(self) -> Labels:
        """The labels with `_` for white space, so that a CoNLL-U word stays one token."""
        if (joined := "".join(self.names)).split() == [joined] and all(self.names):
            return self
        return Labels(tuple("_".join(name.split()) or "_" for name in self.names), self.ids)

    def tolist(self) -> list[str]:
        strings: list[str] = np.array(self.names, object)[self.ids].tolist()
        return strings

    @cached_property
    def points(self) -> Ints:
        """Code points of the names, each closed by a line feed."""
        return code_points(self._lines())

    @cached_property
    def letters(self) -> Ints:
        """Code points of the folded names, each name closed by a line feed."""
        return code_points(fold(self._lines()))

    @cached_property
    def outlines(self) -> Ints:
        """Each name's length and first code point, as it is written, in the shape (2, names)."""
        points = self.points if self.holds("points") else code_points(self._lines())
        ends = np.flatnonzero(points == ord("\n"))
        lengths = np.diff(ends, prepend=-1) - 1
        return np.array([lengths, points[ends - lengths]], np.int32)

    @property
    def distinct(self) -> int:
        """The number of names. Unlike `len(names)`, it need not make them or read them back."""
        return len(self.names) if "names" in vars(self) else self.outlines.shape[1]

    @property
    def nbytes(self) -> int:
        return self.ids.nbytes + STRING_BYTES * self.distinct

    def cache_spelling(self) -> None:
        """Compute now what most agents need of the names, so that it spills to disk with them."""
        _ = self.letters, self.outlines

    def _lines(self) -> str:
        if self.holds("points"):
            return str(self.points.data, "utf-32-le")
        return "\n".join((*self.names, ""))


@dataclass(frozen=True, eq=False)
class Markup(Columns):
    """The inline tags of a side."""

    starts: Ints  # sentence n has the tags starts[n]:starts[n + 1]
    spans: Ints  # (tags, 2): character offsets into the segment
    names: Labels
    kind: Labels

    @classmethod
    def of(cls, segments: Sequence[Sequence[Tag]]) -> Markup:
        tags = [tag for segment in segments for tag in segment]
        return cls(
            starts_of([len(segment) for segment in segments]),
            np.array([tag[:2] for tag in tags], np.int32),
            Labels.of(tag.name for tag in tags),
            Labels.of(tag.kind for tag in tags),
        )

    def tags(self, sentence: int) -> list[Tag]:
        rows = range(self.starts[sentence], self.starts[sentence + 1])
        return [Tag._make([*self.spans[n].tolist(), self.names[n], self.kind[n]]) for n in rows]


@dataclass(frozen=True, eq=False)
class Side(Columns):
    """One language of a shard. Token arrays run through all its sentences."""

    text: tuple[str, ...]  # the untouched segments
    starts: Ints  # sentence n has the tokens starts[n]:starts[n + 1]
    words: Labels
    spans: Ints  # (tokens, 2): character offsets into the segment
    user_index: Ints  # the user's own token that each token is part of
    markup: Markup | None = None
    # The last of the user's tokens that each token covers, as a word does its subwords. It is None
    # where each token is a plain part of one of the user's.
    user_last: Ints | None = None

    @property
    def size(self) -> int:
        return int(self.starts[-1])

    @cached_property
    def lengths(self) -> Ints:
        return lengths_of(self.starts)

    @cached_property
    def sentence_of(self) -> Ints:
        return owners_of(self.starts)

    @cached_property
    def position(self) -> Ints:
        """Each token's index in its sentence."""
        return np.arange(self.size, dtype=np.int32) - self.starts[self.sentence_of]

    def tokens(self, sentence: int) -> range:
        return range(self.starts[sentence], self.starts[sentence + 1])

    def sentence(self, sentence: int) -> list[str]:
        names, ids = self.words.names, self.words.ids
        return [names[n] for n in ids[self.starts[sentence] : self.starts[sentence + 1]].tolist()]

    def phrase(self, sentence: int, positions: Sequence[int]) -> str:
        """The words at ascending positions, with an ellipsis for each gap."""
        words = [self.words[self.starts[sentence] + position] for position in positions]
        gaps = [" " if after == before + 1 else " … " for before, after in pairwise(positions)]
        return "".join(word + gap for word, gap in zip(words, [*gaps, ""], strict=True))

    def user_tokens(self) -> list[str]:
        """Each sentence as the tokens that Pharaoh indices count, between single spaces."""
        if self.user_last is not None:
            return [" ".join(text.split()) for text in self.text]
        words = np.array(self.words.unspaced().names, object)
        spaced = np.where(np.diff(self.user_index, prepend=0) > 0, " ", "").astype(object)
        return ["".join(tokens) for tokens in self.split((spaced + words[self.words.ids]).tolist())]

    def split[Value](self, values: Sequence[Value]) -> list[Sequence[Value]]:
        """Cut one value a token into sentences."""
        return [values[begin:end] for begin, end in pairwise(self.starts.tolist())]


@dataclass(frozen=True, eq=False)
class Bitext(Columns):
    """A shard of sentence pairs."""

    source: Side
    target: Side
    first_pair: int = 0  # of the corpus, counted from 0
    ids: tuple[str, ...] = ()  # the segments' own ids, where the file has them
    files: Labels | None = None  # each pair's file, where the corpus has several

    def __len__(self) -> int:
        return len(self.source.starts) - 1

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.source, self.target
