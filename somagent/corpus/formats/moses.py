"""Moses's tables.

| File | Row |
|---|---|
| phrase table | `f ||| e ||| p(f|e) lex(f|e) p(e|f) lex(e|f) ||| links ||| c(e) c(f) c(f,e)` |
| reordering table | `f ||| e ||| ` monotone, swap, discontinuous: before the pair, then after it |
| `lex.f2e`; `lex.e2f` | `e f p(e|f)`; `f e p(f|e)` |
"""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from somagent.corpus.aligned import Aligned, ranges
from somagent.corpus.columns import Floats, Ints
from somagent.corpus.formats import fields, pharaoh
from somagent.corpus.formats.fields import Field
from somagent.corpus.links import Cells

_BARS = " ||| "
_CHUNK = 200_000  # rows that are formatted at a time, which bounds the memory
_ENTITIES = dict(
    zip("&|<>'\"[]", ("amp", "#124", "lt", "gt", "apos", "quot", "#91", "#93"), strict=True)
)
_ESCAPES = str.maketrans({mark: f"&{name};" for mark, name in _ENTITIES.items()})
_MARKS = {name: mark for mark, name in _ENTITIES.items()}
_ENTITY = re.compile(f"&({'|'.join(_MARKS)});")


def escaped(names: Sequence[str]) -> list[str]:
    """The words with entities for the characters that mean something to Moses."""
    return [name.translate(_ESCAPES) for name in names]


def unescaped(names: Sequence[str]) -> tuple[str, ...]:
    """The words of a model that was made for Moses, unless it has both spellings of one."""
    plain = tuple(_ENTITY.sub(lambda found: _MARKS[found[1]], name) for name in names)
    return plain if len(set(plain)) == len(plain) else tuple(names)


def lexicon(names: Sequence[Sequence[str]], words: Sequence[Ints], values: Floats) -> bytes:
    """A lexical table. `words` has two columns of indices into `names`, where -1 is NULL."""
    columns = [
        fields.words([*escaped(vocabulary), "NULL"]).at(ids)
        for vocabulary, ids in zip(names, words, strict=True)
    ]
    return fields.join([*columns, fields.numbers(values.astype(np.float32))], "  \n")


class Phrases:
    """The rows of both tables, in the order that `LC_ALL=C sort` gives and Moses's tools expect."""

    def __init__(self, corpus: Aligned, spans: Ints) -> None:
        source, target = (
            fields.phrases(fields.words(escaped(side.words.names), side.words.ids), *bounds)
            for side, bounds in ((corpus.source, spans.T[1:3]), (corpus.target, spans.T[3:5]))
        )
        lines = fields.join([source, target], [_BARS, f"{_BARS}\n"]).split(b"\n")[:-1]
        self._order = np.array(sorted(range(len(lines)), key=lines.__getitem__), np.intp)
        self._corpus, self._spans, self._phrases = corpus, spans, (source, target)

    def _chunks(self, values: Floats) -> Iterator[tuple[Ints, list[Field]]]:
        for first in range(0, len(self._order), _CHUNK):
            rows = self._order[first : first + _CHUNK]
            numbers = map(fields.numbers, values[rows].astype(np.float32).T)
            yield rows, [*(side.at(rows) for side in self._phrases), *numbers]

    def phrase_table(self, scores: Floats, counts: Ints) -> Iterator[bytes]:
        corpus = self._corpus
        by_token = corpus.link_starts
        for rows, columns in self._chunks(scores):
            _, begin, end, target_begin, _ = self._spans[rows].T
            starts, links = ranges(by_token[begin], by_token[end])
            i, j = (
                (tokens[links] - origin.repeat(np.diff(starts))).astype(np.int16)
                for tokens, origin in zip(corpus.ends, (begin, target_begin), strict=True)
            )
            columns.append(fields.split(pharaoh.write(Cells(starts, i, j)), "\n"))
            columns += map(fields.numbers, counts[rows].T)
            yield fields.join(columns, [_BARS, _BARS, *"   ", _BARS, _BARS, *"  \n"])

    def reordering_table(self, probabilities: Floats) -> Iterator[bytes]:
        for _, columns in self._chunks(probabilities):
            yield fields.join(columns, [_BARS, _BARS, *"     \n"])
