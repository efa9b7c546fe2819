"""The numbers that one side of a pair has and the other lacks, however each writes them."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

import regex

from somagent.corpus.languages import Languages
from somagent.corpus.text import fold
from somagent.corpus.tokenise import is_unspaced

_NUMBER = regex.compile(
    r"""(?P<grouped> \d{1,3} (?: (?:,\d\d)+(?=,\d{3}) )?      # India groups 1,00,000.
                     (?: (?:[.,'’٬\ ]|\ ?[.,]\ (?=000)) \d{3}(?!\d) )+ ) (?:[.,]\d+)?
      | \d+ (?:[.,:٫]\d+)*""",
    regex.VERBOSE,
)
_DIGITS = regex.compile(r"\d+")
_LATIN_LETTER = regex.compile(r"[A-Za-z_]")
_HALF_DAY = regex.compile(r"(?i)(?<![a-z])[ap]\.? ?m\b|o['’]clock|午[前後]|[上下]午|오[전후]")
# These count in other steps than thousands, so 40 million is written with 4000.
_OTHER_SCALE = regex.compile(r"(?i)[十百千万萬億亿兆만억조]|lakh|crore|लाख|करोड़")
_ERAS = {"明治": 1868, "大正": 1912, "昭和": 1926, "平成": 1989, "令和": 2019}  # their first years
_ERA_YEAR = regex.compile(rf"({'|'.join(_ERAS)}) ?(\d\d?)(?= ?年)")
_HOURS, _MONTHS = 12, 12
_LARGEST_WORD = 12  # Style guides spell out numbers up to this, often in irregular forms.
_LARGEST_SPELLED = 10**12
_ENDING, _LEAST_STEM = 2, 3  # An inflected number word keeps its stem, and changes so many letters.
_ROMAN_UNITS = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
_LARGEST_ROMAN = 39  # Centuries, rulers and chapters stay below this.


class _Number(NamedTuple):
    text: str
    parts: tuple[str, ...]  # the runs of digits, in ASCII
    value: str  # the same without the separators of thousands, and with a point between the rest
    in_name: bool  # as in IPv4 or MD5


class Difference(NamedTuple):
    """The numbers of each side that have no counterpart."""

    source: list[str]
    target: list[str]


def differing_numbers(source: str, target: str, languages: Languages) -> Difference:
    """Compare the numbers of two texts without code.

    Separators, scripts, the order of a date, the clock and number words make no difference.
    """
    texts = [_in_common_era(unicodedata.normalize("NFKC", text)) for text in (source, target)]
    numbers = [list(_numbers(text)) for text in texts]
    in_source, in_target = _without_equal(*numbers)
    numbers = _without_restated(in_source, in_target, " ".join(texts))
    lost, added = (
        _unexplained(numbers[side], numbers[1 - side], texts[1 - side], languages[1 - side])
        for side in (0, 1)
    )
    if not (lost and added):  # A name such as 2FA may be translated as a whole.
        lost, added = ([n for n in side if not _may_vanish(n)] for side in (lost, added))
    return Difference([number.text for number in lost], [number.text for number in added])


def _in_common_era(text: str) -> str:
    """Restate the years that are counted from a Japanese emperor's accession."""
    return _ERA_YEAR.sub(lambda year: str(_ERAS[year[1]] + int(year[2]) - 1), text)


def _numbers(text: str) -> Iterator[_Number]:
    for match in _NUMBER.finditer(text):
        parts = ["".join(str(int(digit)) for digit in run) for run in _DIGITS.findall(match[0])]
        groups = len(_DIGITS.findall(match["grouped"] or "0"))
        whole = "".join(parts[:groups]).lstrip("0") or "0"
        value = ".".join([whole, *parts[groups:]])
        in_name = bool(_LATIN_LETTER.match(text[max(match.start() - 1, 0) : match.start()]))
        yield _Number(match[0], tuple(parts), value, in_name)


def _without_equal(source: list[_Number], target: list[_Number]) -> list[list[_Number]]:
    """A number may be repeated on one side, so one twin serves all its occurrences."""
    values = [Counter(number.value for number in side) for side in (source, target)]
    lost, added = values[0] - values[1], values[1] - values[0]
    if not (lost and added):
        lost, added = (
            Counter(values[0].keys() - values[1].keys()),
            Counter(values[1].keys() - values[0].keys()),
        )
    return [
        list({number.value: number for number in side if number.value in wanted}.values())
        for side, wanted in ((source, lost), (target, added))
    ]


def _unexplained(
    numbers: list[_Number], others: list[_Number], other_text: str, other_language: str | None
) -> list[_Number]:
    """Return the numbers that the other side has neither in words nor in parts.

    Dates and times are cut in many ways, as 10:00 and 10 h are, or 05.03. and 5 March.
    """
    other_parts = {part for other in others for part in _fields(other)}

    def is_explained(number: _Number) -> bool:
        missing = _fields(number) - other_parts
        if missing == _fields(number):
            missing = {number.value}
        return all(_is_in_words(part, other_text, other_language) for part in missing)

    return [number for number in numbers if not is_explained(number)]


def _fields(number: _Number) -> set[str]:
    """Return the parts of a number as those of a date or a time, which may leave out `:00`."""
    first, *rest = number.parts
    return {part.lstrip("0") or part for part in (first, *(part for part in rest if part != "00"))}


def _without_restated(
    source: list[_Number], target: list[_Number], both_texts: str
) -> list[list[_Number]]:
    restated = {
        number
        for first in source
        for second in target
        if _restates(first, second, both_texts) or _restates(second, first, both_texts)
        for number in (first, second)
    }
    return [[number for number in side if number not in restated] for side in (source, target)]


def _restates(long: _Number, short: _Number, both_texts: str) -> bool:
    """Tell whether two numbers are one year, hour or amount, with `long` the larger."""
    if regex.fullmatch(r"(19|20)\d\d", long.text) and long.text[2:] == short.text:
        return True
    # A year of an era that is not named, or that is older than `_ERAS`, cannot be checked.
    is_of_era = len(short.text) <= 2 and regex.search(rf"(?<!\d){short.text} ?年", both_texts)
    if is_of_era and regex.fullmatch(r"\d{3,4}", long.text):
        return True
    may_be_hours = (
        len(long.parts[0]) == 2 and len(short.parts[0]) <= 2 and _HALF_DAY.search(both_texts)
    )
    if may_be_hours and int(long.parts[0]) - int(short.parts[0]) == _HOURS:
        return True
    if "".join(long.parts).strip("0") != "".join(short.parts).strip("0"):
        return False
    if _OTHER_SCALE.search(both_texts):
        return True
    if max(long.value.count("."), short.value.count(".")) > 1:
        return False
    # 1.5 billion is 1.500 millones, and 2 million is 2,000,000.
    return Decimal(long.value) in (Decimal(short.value) * 1000**power for power in range(4))


def _may_vanish(number: _Number) -> bool:
    """Zero and one often become "no" and "a"."""
    return number.in_name or number.value in ("0", "1")


def _is_in_words(number: str, text: str, language: str | None) -> bool:
    """Tell whether a text has the number as a word, a month or a Roman numeral."""
    if not number.isdigit() or len(number) >= len(str(_LARGEST_SPELLED)):
        return False
    value = int(number)
    if 1 < value <= _LARGEST_ROMAN:
        roman = "X" * (value // 10) + _ROMAN_UNITS[value % 10]
        if regex.search(rf"\b{roman}(?:e|ème)?\b", text):
            return True
    if language is None:
        return value <= _LARGEST_WORD and not _DIGITS.search(text)
    return bool(_spellings(value, language).search(fold(text).replace("-", " ")))


@lru_cache(maxsize=4096)
def _spellings(value: int, language: str) -> regex.Pattern[str]:
    """Return a pattern for the number's cardinal, its ordinal and the month that has it."""
    from babel import Locale, localedata
    from icu4py.messageformat import MessageFormat

    rules = (
        "",
        ",%spellout-ordinal",
        ",%spellout-ordinal-masculine",
        ",%spellout-cardinal-feminine",
    )
    words = {MessageFormat(f"{{n,spellout{r}}}", language).format({"n": value}) for r in rules}
    if 1 <= value <= _MONTHS and localedata.exists(language):
        months = Locale(language).months["format"]
        words |= {months[width][value].rstrip(".") for width in ("wide", "abbreviated")}
    patterns = []
    for word in sorted(fold(word).replace("\u00ad", "").replace("-", " ") for word in words):
        word = word.removeprefix("one ")  # It is as often "a hundred".
        stem = regex.escape(word[: max(len(word) - _ENDING, _LEAST_STEM + 1)])
        if is_unspaced(word):
            patterns.append(" ?".join(map(regex.escape, word)))
        else:
            patterns.append(rf"\b{stem}\b" if len(word) < _LEAST_STEM else rf"\b{stem}")
    return regex.compile("|".join(patterns))
