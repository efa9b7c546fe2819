"""Records that hold plain Python values, for agents that need no arrays.

The values are kept as JSON. So a reader gets a copy of its own, the same under every runtime, and
needs none of the writer's code.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from somagent.corpus import plain_json
from somagent.corpus.columns import Columns
from somagent.corpus.telling import ToldPair
from somagent.corpus.text import Bitext


@dataclass(frozen=True, eq=False)
class PerPair(Columns):
    """A payload with one plain value for each pair of a shard. It is read like a list."""

    encoded: tuple[str, ...]

    @classmethod
    def of(cls, values: Iterable[object]) -> PerPair:
        return cls(tuple(map(plain_json.dumps, values)))

    def __len__(self) -> int:
        return len(self.encoded)

    def __getitem__(self, pair: int) -> Any:
        return plain_json.loads(self.encoded[pair])

    def __iter__(self) -> Iterator[Any]:
        return map(plain_json.loads, self.encoded)

    def fault(self, text: Bitext) -> str | None:
        """What makes the payload unfit for this shard."""
        if len(self) != len(text):
            return f"values for {len(self)} pairs where the shard has {len(text)}"
        return None

    def tell(self, told: ToldPair) -> Iterable[str]:
        """A phrase for each entry of the pair's value, or for the value itself."""
        match value := self[told.pair]:
            case None | "":
                return ()
            case dict():
                return (f"{key}: {item}" for key, item in value.items())
            case set() | frozenset():
                return sorted(map(str, value))
            case list() | tuple():
                return map(str, value)
        return (str(value),)


@dataclass(frozen=True, eq=False)
class PlainMemory(Columns):
    """A memory that its agent holds as a plain value, such as a dict."""

    encoded: str

    @property
    def value(self) -> Any:
        return plain_json.loads(self.encoded)


def as_record(memory: object) -> Columns | None:
    """An agent's memory in the form in which it is stored and sent."""
    if memory is None or isinstance(memory, Columns):
        return memory
    return PlainMemory(plain_json.dumps(memory))


def as_memory(record: Columns | None) -> Any:
    """A stored memory in the form in which its agent holds it."""
    return record.value if isinstance(record, PlainMemory) else record
