"""One aligned pair, as Python code sees it."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass, field
from itertools import count, repeat

from somagent.corpus.columns import with_tuples
from somagent.corpus.segments import Tag
from somagent.runs import pair_picture
from somagent.runs.enriched import Record


@dataclass(frozen=True)
class Token:
    """The linguistic fields are None where no agent filled them."""

    text: str
    start: int  # character offsets into the sentence
    end: int
    index: int  # the user's own token that this one is part of
    lemma: str | None = None
    upos: str | None = None
    features: str | None = None
    head: int | None = None  # -1 for a root
    relation: str | None = None
    chunk: str | None = None
    role: str | None = None
    parts: tuple[str, ...] | None = None
    sense: str | None = None
    sense_confidence: float | None = None
    # The labels that other agents gave the token, by the name of their field.
    annotations: Mapping[str, str] = field(default_factory=dict, hash=False)


_TOKEN_FIELDS = Token.__match_args__  # These are the names of its fields, in order.


@dataclass(frozen=True)
class Sentence:
    text: str
    tokens: tuple[Token, ...]
    markup: tuple[Tag, ...] = ()
    projected: bool = False  # its tree was carried over from the other side, for lack of a parser


@dataclass(frozen=True)
class Link:
    source: int  # into the sentence's `tokens`
    target: int
    confidence: float
    agents: tuple[str, ...]  # those that raised its confidence


@dataclass(frozen=True)
class Group:
    """Aligned catenae, or the tokens that a transfer rule covers."""

    source: tuple[int, ...]
    target: tuple[int, ...]
    confidence: float
    kind: str


@dataclass(frozen=True)
class Span:
    """Tokens of one side or both that an agent has annotated."""

    name: str  # what kind of thing it is, such as `date`
    label: str
    source: tuple[int, ...]
    target: tuple[int, ...]
    confidence: float


@dataclass(frozen=True)
class AlignedPair:
    pair: int  # counted from 1, as lines are
    score: float
    source: Sentence
    target: Sentence
    links: tuple[Link, ...]
    catenae: tuple[Group, ...] = ()
    rules: tuple[Group, ...] = ()
    id: str | None = None
    spans: tuple[Span, ...] = ()
    file: str | None = None  # where the corpus has several

    @classmethod
    def from_record(cls, record: Record) -> AlignedPair:
        fields: Record = record | {side: _sentence(record[side]) for side in ("source", "target")}
        for key, kind in (("links", Link), ("catenae", Group), ("rules", Group), ("spans", Span)):
            fields[key] = tuple(kind(**with_tuples(item)) for item in record.get(key, ()))
        return cls(**fields)

    def _repr_html_(self) -> str:
        source, target = ([token.text for token in s.tokens] for s in (self.source, self.target))
        picture = pair_picture.svg(source, target, map(astuple, self.links))
        return f'<div style="overflow-x: auto">{picture}</div>'

    @property
    def words(self) -> list[tuple[str, str]]:
        """The two tokens of each link."""
        source, target = self.source.tokens, self.target.tokens
        return [(source[link.source].text, target[link.target].text) for link in self.links]


def _sentence(record: Record) -> Sentence:
    columns = record | {"text": record["tokens"]}
    if "parts" in record:
        columns["parts"] = map(tuple, record["parts"])
    labelled = record.get("annotations", {})
    columns["annotations"] = (
        {name: labels[token] for name, labels in labelled.items() if labels[token]}
        for token in count()
    )
    tokens = map(Token, *(columns.get(name, repeat(None)) for name in _TOKEN_FIELDS), strict=False)
    markup = tuple(Tag(**tag) for tag in record.get("markup", ()))
    return Sentence(record["text"], tuple(tokens), markup, record.get("projected", False))
