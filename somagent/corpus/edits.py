"""A text that has been edited, and still knows where each character stood in the original."""

from collections.abc import Iterable
from typing import NamedTuple


class Edit(NamedTuple):
    """The replacement of the characters `start:end`."""

    start: int
    end: int
    text: str


class EditedText(NamedTuple):
    """Character n of `text` stands for the characters `starts[n]:ends[n]` of the original."""

    text: str
    starts: list[int]
    ends: list[int]

    @classmethod
    def of(cls, original: str) -> EditedText:
        offsets = list(range(len(original) + 1))
        return cls(str(original), offsets[:-1], offsets[1:])

    def edited(self, edits: Iterable[Edit]) -> EditedText:
        """Apply edits that do not overlap. Each new character stands for all that it replaces."""
        pieces: list[str] = []
        starts: list[int] = []
        ends: list[int] = []
        done = 0
        for start, end, replacement in sorted(edits):
            pieces += self.text[done:start], replacement
            starts += self.starts[done:start]
            ends += self.ends[done:start]
            if replacement:
                starts += [self.starts[start]] * len(replacement)
                ends += [self.ends[end - 1]] * len(replacement)
            done = end
        if not pieces:
            return self
        text = "".join(pieces) + self.text[done:]
        return EditedText(text, starts + self.starts[done:], ends + self.ends[done:])
