"""The choice of a source and a target among the languages of a file's translation units."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from somagent.corpus.languages import Languages, normalised, primary
from somagent.corpus.segments import Marked, Unit
from somagent.errors import InputError

_SURVEYED = 1000  # units that show which languages a file has
_UNNAMED = ""  # the code of a segment whose language the file does not state


class OtherLanguagesError(InputError):
    """A file lacks a language that is wanted."""


class LanguageChoice:
    """Which two segments of each unit to align: those `wanted`, or the only two that there are.

    A code without a region stands for any region, and so does one that the file does not have.
    `refuse` is called with the line and the fault of each bad unit, and may raise. Nothing is read
    ahead in a `live` stream.
    """

    def __init__(
        self,
        units: Iterator[Unit],
        wanted: Languages,
        file: str,
        refuse: Callable[[int, str], None],
        *,
        live: bool = False,
    ) -> None:
        self._file, self._refuse = file, refuse
        head = _survey(units, 1 if live else _SURVEYED)
        self._units = chain(head, units)
        # A unit with one segment does not show which language is the source, so those come last.
        telling_first = sorted(head, key=lambda unit: len(unit.codes) < 2)
        self._in_file = list(dict.fromkeys(code for unit in telling_first for code in unit.codes))
        self._user_chose = all(wanted)  # so further languages are no surprise
        self.codes = self._completed([normalised(code) if code else None for code in wanted])
        self._places: dict[Sequence[str], list[int | None]] = {}

    def pairs(self) -> Iterator[tuple[Marked, Marked]]:
        """Each unit's source and target. A side that is missing is empty, as is a bad unit."""
        for unit in self._units:
            absent = Marked("", unit.segments[0].id if unit.segments else "")
            if unit.fault:
                self._refuse(unit.line, unit.fault)
                yield absent, absent
                continue
            source, target = (absent if n is None else unit.segments[n] for n in self.places(unit))
            yield source, target

    def places(self, unit: Unit) -> list[int | None]:
        """Where the unit has its source and its target, if it has them."""
        if unit.codes not in self._places:
            self._places[unit.codes] = self._find_places(unit)
        return self._places[unit.codes]

    def _completed(self, wanted: list[str | None]) -> list[str]:
        """The wanted codes, with the file's languages for those that were not given."""
        named = {primary(code) for code in self._in_file if code}
        missing = [code for code in wanted if code and primary(code) not in named]
        if missing and named and len(self._in_file) > 1:
            self._check_unnamed_side_fits(wanted, missing)
        unclaimed = [code for code in self._in_file if code or not missing]
        for code in filter(None, wanted):
            unclaimed = [other for other in unclaimed if not (other and self._fits(other, code))]
        if not self._user_chose and len(unclaimed) > wanted.count(None):
            source_is_free = unclaimed[0] == self._in_file[0]
            if wanted[0] or not wanted[1] or not source_is_free:
                raise self._too_many(self._file)
            self._user_chose = True  # the file names its source, and the user the target
        rest = iter(unclaimed)
        return [code or next(rest, _UNNAMED) for code in wanted]

    def _check_unnamed_side_fits(self, wanted: list[str | None], missing: list[str]) -> None:
        """One language that the file does not name may be that of its unnamed side. This turns the
        file round only if the user gave both languages."""
        named = ", ".join(filter(None, self._in_file))
        problem = f"{self._file} has {named}, but no '{missing[0]}'."
        if len(missing) > 1 or _UNNAMED not in self._in_file:
            raise OtherLanguagesError(f"{problem} Choose from those.")
        unnamed_is_source = self._in_file[0] == _UNNAMED
        if not all(wanted) and unnamed_is_source != bool(wanted[0]):
            side = "source" if unnamed_is_source else "target"
            raise OtherLanguagesError(
                f"{problem} If that is the language of its {side}, give both --src-lang and "
                "--tgt-lang to turn it round."
            )

    def _too_many(self, where: str, *more: str) -> InputError:
        codes = ", ".join(code for code in dict.fromkeys([*self._in_file, *more]) if code)
        if _UNNAMED in self._in_file:
            return InputError(
                f"{where} has text in {codes}, and in a language that it does not name. Choose "
                "two with --src-lang and --tgt-lang, or in a table with --columns SOURCE TARGET."
            )
        return InputError(
            f"{where} has several languages: {codes}. Choose two with --src-lang and --tgt-lang."
        )

    def _fits(self, code: str, wanted: str) -> bool:
        region_matters = "-" in wanted and wanted in self._in_file
        return code == wanted or (not region_matters and primary(code) == primary(wanted))

    def _find_places(self, unit: Unit) -> list[int | None]:
        source, target = self.codes
        places = [self._place_of(source, target, unit), self._place_of(target, source, unit)]
        newcomers = (code for code in unit.codes if code and code not in self._in_file)
        if not self._user_chose and any(unit.codes.index(code) not in places for code in newcomers):
            raise self._too_many(f"{self._file} (line {unit.line})", *unit.codes)
        unnamed = (place for place, code in enumerate(unit.codes) if code == _UNNAMED)
        return [next(unnamed, None) if place is None else place for place in places]

    def _place_of(self, wanted: str, other_side: str, unit: Unit) -> int | None:
        if wanted == _UNNAMED:
            return None
        fitting = [code for code in unit.codes if code != other_side and self._fits(code, wanted)]
        fitting = [wanted] if wanted in fitting else list(dict.fromkeys(fitting))
        if len(fitting) > 1:
            raise InputError(
                f"{self._file}, line {unit.line}: the unit has {' and '.join(fitting)}, "
                f"not '{wanted}'. Name one of them."
            )
        return unit.codes.index(fitting[0]) if fitting else None


def _survey(units: Iterator[Unit], least: int) -> list[Unit]:
    """The first units: at least so many, and enough to show two languages."""
    head, codes = list[Unit](), set[str]()
    for unit in units:
        head.append(unit)
        codes.update(unit.codes)
        if len(head) >= least and (len(codes) > 1 or list(unit.codes) == [_UNNAMED] * 2):
            break
    return head
