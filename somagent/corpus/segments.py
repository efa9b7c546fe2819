"""Translation units, as CAT tools and spreadsheets hold them, and the choice of two languages."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Literal, NamedTuple, Self

from somagent.corpus.languages import Languages, primary
from somagent.errors import InputError

_SURVEYED = 1000  # units that show which languages a file has


class Tag(NamedTuple):
    """Inline markup. One that stands alone, such as an image, has `start == end`."""

    start: int  # character offsets into the tag-free text
    end: int
    name: str  # the same for a tag and its counterpart in the translation
    kind: Literal["pair", "opening", "closing", "alone"]  # the middle two have no partner here


class Marked(str):
    """A segment's tag-free text, with its id and inline markup."""

    id: str
    tags: tuple[Tag, ...]

    def __new__(cls, text: str = "", id: str = "", tags: Iterable[Tag] = ()) -> Self:
        segment = super().__new__(cls, text)
        segment.id, segment.tags = id, tuple(tags)
        return segment


def breaks_in(text: str, tags: Iterable[Tag]) -> list[int]:
    """Where only a tag, such as a line break, stands between two words."""
    places = {tag.start for tag in tags if tag.kind != "pair" and 0 < tag.start < len(text)}
    return sorted(at for at in places if text[at - 1].isalnum() and text[at].isalnum())


def spaced(text: str, breaks: Sequence[int]) -> str:
    return " ".join(text[begin:end] for begin, end in pairwise([0, *breaks, len(text)]))


class Unit(NamedTuple):
    line: int
    codes: Sequence[str]  # of the segments, the source's first; empty where the file does not say
    segments: Sequence[Marked]


class Choice:
    """Which two segments of each unit to align: those `wanted`, or all that the file has.

    A code without a region stands for any region, and so does one that the file does not have.
    """

    def __init__(self, units: Iterator[Unit], wanted: Languages, file: str) -> None:
        self._file, self._seen, head = file, dict[str, None](), []
        for unit in units:
            head.append(unit)
            self._seen |= dict.fromkeys(unit.codes)
            if len(head) >= _SURVEYED and len(self._seen) > 1:
                break
        self.units = chain(head, units)
        self._chosen = all(wanted)  # so further languages are no surprise
        self.codes = self._complete([code and _normal(code) for code in wanted])
        self._places: dict[Sequence[str], list[int | None]] = {}

    def _complete(self, wanted: list[str | None]) -> list[str]:
        known = [code for code in self._seen if code]
        missing = [c for c in wanted if c and primary(c) not in map(primary, known)]
        if missing and len(self._seen) > 1 and (len(missing) > 1 or "" not in self._seen) and known:
            raise InputError(
                f"{self._file} has {', '.join(known)}, but no '{missing[0]}'. Choose from those."
            )
        left = [
            code
            for code in self._seen
            if not any(self._fits(code, own) if code else own in missing for own in wanted if own)
        ]
        if not self._chosen and len(left) > wanted.count(None):
            if not wanted[0] and wanted[1] and left[0] == next(iter(self._seen)):
                self._chosen = True  # the file names its source, and the user the target
            else:
                raise self._too_many(self._file)
        rest = iter(left)
        return [code or next(rest, "") for code in wanted]

    def _too_many(self, where: str, *more: str) -> InputError:
        codes = ", ".join(code for code in dict.fromkeys([*self._seen, *more]) if code)
        return InputError(
            f"{where} has several languages: {codes}. Choose two with --src-lang and --tgt-lang."
        )

    def _fits(self, code: str, wanted: str) -> bool:
        exact = "-" in wanted and wanted in self._seen
        return code == wanted or (not exact and primary(code) == primary(wanted))

    def places(self, unit: Unit) -> list[int | None]:
        """Where the unit has its source and its target, if it has them."""
        if unit.codes not in self._places:
            self._places[unit.codes] = self._find(unit)
        return self._places[unit.codes]

    def _find(self, unit: Unit) -> list[int | None]:
        where, places = f"{self._file}, line {unit.line}: the unit", list[int | None]()
        for own, other in (self.codes, self.codes[::-1]):
            fitting = [c for c in unit.codes if own and c != other and self._fits(c, own)]
            fitting = [own] if own in fitting else list(dict.fromkeys(fitting))
            if len(fitting) > 1:
                raise InputError(
                    f"{where} has {' and '.join(fitting)}, not '{own}'. Name one of them."
                )
            places.append(unit.codes.index(fitting[0]) if fitting else None)
        strangers = (code for code in unit.codes if code and code not in self._seen)
        if not self._chosen and any(unit.codes.index(code) not in places for code in strangers):
            raise self._too_many(f"{self._file} (line {unit.line})", *unit.codes)
        unnamed = (n for n, code in enumerate(unit.codes) if not code)
        return [next(unnamed, None) if place is None else place for place in places]

    def pairs(self) -> Iterator[tuple[Marked, Marked]]:
        for unit in self.units:
            absent = Marked("", unit.segments[0].id if unit.segments else "")
            source, target = (absent if n is None else unit.segments[n] for n in self.places(unit))
            yield source, target


def codes_of(codes: Iterable[str | None]) -> tuple[str, ...]:
    """For a `Unit`."""
    return tuple(_normal(code or "") for code in codes)


def _normal(code: str) -> str:
    return code.strip().lower().replace("_", "-")
