"""Fields of tokens, and spans, that any agent can add to the enriched output."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Columns, Ints, owners_of, starts_of
from somagent.corpus.findings import Groups, Tags
from somagent.corpus.telling import ToldPair
from somagent.corpus.text import Bitext, Labels

_PADDING = -1  # It fills the rows of `Groups` to one width.


class Span(NamedTuple):
    """A label for some tokens of a pair, on one side or both. They need not be adjacent."""

    label: str
    source: Sequence[int] = ()  # Positions in the sentence, counted from 0.
    target: Sequence[int] = ()
    confidence: float = 1.0


SpansByPair = Sequence[Sequence[Span]]


@dataclass(frozen=True, eq=False)
class Annotations(Columns):
    """Named fields, which have a label a token, and named sets of spans."""

    field_names: tuple[str, ...]
    fields: tuple[Tags, ...]
    span_names: tuple[str, ...]
    spans: tuple[Groups, ...]  # A group's `kind` is the span's label.

    @classmethod
    def of(
        cls,
        text: Bitext,
        *,
        fields: Mapping[str, Tags | SpansByPair] | None = None,
        spans: Mapping[str, Groups | SpansByPair] | None = None,
    ) -> Annotations:
        """Annotations from arrays, or from one list of `Span`s a pair.

        In a field, each token of a `Span` gets its label.
        """
        fields, spans = fields or {}, spans or {}
        tags = (f if isinstance(f, Tags) else _as_tags(text, f) for f in fields.values())
        groups = (s if isinstance(s, Groups) else _as_groups(s) for s in spans.values())
        return cls(tuple(fields), tuple(tags), tuple(spans), tuple(groups))

    @property
    def named_fields(self) -> dict[str, Tags]:
        return dict(zip(self.field_names, self.fields, strict=True))

    @property
    def named_spans(self) -> dict[str, Groups]:
        return dict(zip(self.span_names, self.spans, strict=True))

    def fault(self, text: Bitext) -> str | None:
        """What makes the annotations unfit for this shard."""
        for name, tags in self.named_fields.items():
            for side, labels in zip(text.sides, tags.sides, strict=True):
                if labels and len(labels.ids) != side.size:
                    return f"another number of labels in '{name}' than the text has tokens"
        for name, groups in self.named_spans.items():
            if fault := _fault_of_spans(text, groups):
                return f"{fault} in '{name}'"
        return None

    def tell(self, told: ToldPair) -> Iterator[str]:
        """A phrase for each of the pair's spans, and for each token that has a label."""
        for name, groups in self.named_spans.items():
            for row in range(groups.starts[told.pair], groups.starts[told.pair + 1]):
                sides = zip(told.text.sides, groups.members(row), strict=True)
                phrases = [side.phrase(told.pair, members) for side, members in sides if members]
                label = f" = {groups.kind[row]}" if groups.kind[row] else ""
                yield f"{name}: {' ↔ '.join(phrases)}{label}"
        for name, tags in self.named_fields.items():
            for number, (side, labels) in enumerate(zip(told.text.sides, tags.sides, strict=True)):
                for position, token in enumerate(side.tokens(told.pair)):
                    if labels and labels[token]:
                        yield f"{name}: {told.word(number, position)} = {labels[token]}"


def _as_groups(pairs: SpansByPair) -> Groups:
    spans = [span for pair in pairs for span in pair]
    if any(position < 0 for span in spans for position in (*span.source, *span.target)):
        raise ValueError("a span has a negative position")
    return Groups(
        starts_of([len(pair) for pair in pairs]),
        _padded([span.source for span in spans]),
        _padded([span.target for span in spans]),
        np.array([span.confidence for span in spans], np.float32),
        Labels.of(str(span.label) for span in spans),
    )


def _padded(rows: Sequence[Sequence[int]]) -> Ints:
    padded = np.full((len(rows), max(map(len, rows), default=0)), _PADDING, np.int32)
    for number, positions in enumerate(rows):
        padded[number, : len(positions)] = sorted(positions)
    return padded


def _as_tags(text: Bitext, pairs: SpansByPair) -> Tags:
    groups = _as_groups(pairs)
    if fault := _fault_of_spans(text, groups):
        raise ValueError(f"a field has {fault}")
    sides = []
    for side, positions in zip(text.sides, (groups.source, groups.target), strict=True):
        spans, places = np.nonzero(positions != _PADDING)
        tokens = side.starts[owners_of(groups.starts)[spans]] + positions[spans, places]
        ids = np.zeros(side.size, np.int32)
        ids[tokens] = groups.kind.ids[spans] + 1  # The first name is the empty label.
        sides.append(Labels(("", *groups.kind.names), ids))
    return Tags(*sides)


def _fault_of_spans(text: Bitext, groups: Groups) -> str | None:
    if len(groups.starts) != len(text) + 1:
        return f"lists for {len(groups.starts) - 1} pairs where the shard has {len(text)}"
    for side, positions in zip(text.sides, (groups.source, groups.target), strict=True):
        if (positions >= side.lengths[owners_of(groups.starts), None]).any():
            return "a position outside its sentence"
    return None
