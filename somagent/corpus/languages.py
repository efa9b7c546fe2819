"""Language codes and names as users type them."""

import re
from collections.abc import Mapping
from functools import cache

from somagent.errors import ConfigError

Languages = tuple[str | None, str | None]  # source, target

_CODE = re.compile(r"[A-Za-z]{2,3}([-_@]\w+)*")
_CODE_IN_HEADING = re.compile(r"[a-z]{2,3}([-_]([a-z]{4}|[a-z]{2}|\d{3})){0,2}")
_HEADING_PART = re.compile(r"[^\s()\[\]:][^()\[\]:]*")  # `Target (de)` has two
_COLUMN_WORD = "text|sentence|segment|string|content|lang|source|src|target|tgt|trg"
_AFFIX = re.compile(rf"^(?:{_COLUMN_WORD})[ _.-]|[ _.-](?:{_COLUMN_WORD})$")  # as in `text_de`
_LONGEST_HEADING = 40  # characters; anything longer is a sentence
_NAMED_IN = ("en", "de", "es", "fr", "it", "pt", "nl", "pl", "ru", "ja", "zh")
_SHORTEST_RARE_NAME = 5  # letters; shorter names, such as Fang and Root, are also ordinary words


def is_code(text: str) -> bool:
    """Whether the text has the shape of a language code, with or without a region."""
    return bool(_CODE.fullmatch(text))


def primary(code: str) -> str:
    """The language alone, by its shortest code: `pt` for `pt-BR`, `PT_br` or `por`."""
    first = re.split("[-_@]", code)[0].lower()
    return _shorter_codes().get(first, first) if len(first) == 3 else first


def normalised(code: str) -> str:
    """The spelling in which codes are compared: `pt-br` for `por_BR`."""
    first, hyphen, rest = code.strip().lower().replace("_", "-").partition("-")
    return (primary(first) if first.isalpha() else first) + hyphen + rest


def in_full(code: str | None) -> str | None:
    """The standard spelling, `zh-Hant-TW` for `zh_hant_tw`; None for a bare language."""
    first, *subtags = normalised(code or "").split("-")
    if not subtags:
        return None
    return "-".join([first, *(tag.upper() if len(tag) == 2 else tag.title() for tag in subtags)])


def language(code: str) -> str:
    """The language of a code that the user gave. Raises ConfigError if it is no code."""
    if not is_code(code):
        raise ConfigError(f"'{code}' is not a language code. Give one such as de, es or pt-BR.")
    return primary(code)


def language_pair(source: str | None, target: str | None) -> Languages:
    """Applies `language` to whichever of the two codes were given."""
    return language(source) if source else source, language(target) if target else target


def named_in(heading: str) -> str | None:
    """The language that a column's heading names, as in `de-DE`, `deu`, `text_de`, `German`,
    `Deutsch (Schweiz)` or `Target (de)`."""
    if len(heading) > _LONGEST_HEADING:
        return None
    parts = [part.strip().lower() for part in _HEADING_PART.findall(heading)]
    if len(parts) > 2:
        return None
    for part in parts:
        if part.count(" ") > 2 or not part[-1].isalnum():
            return None
        part = _AFFIX.sub("", part)
        if _CODE_IN_HEADING.fullmatch(part) and _is_known(primary(part)):
            return part
        if len(part) > 2 and (code := _codes_by_name().get(part)):
            regions = map(_regions_by_name().get, parts)
            return "-".join([code, *filter(None, regions)])
    return None


def _is_known(code: str) -> bool:
    """Most words of three letters are the code of some language, so only common ones count."""
    return code == "fil" or (len(code) == 2 and code in _codes_by_name().values())


@cache
def _shorter_codes() -> Mapping[str, str]:
    from babel.core import get_global

    aliases = get_global("language_aliases")
    return {code: preferred.partition("_")[0] for code, preferred in aliases.items()}


@cache
def _codes_by_name() -> dict[str, str]:
    from babel import Locale

    rare = {
        name.lower(): code
        for code, name in Locale("en").languages.items()
        if len(code) == 3 and len(name) >= _SHORTEST_RARE_NAME
    }
    names = (entry for locale in _NAMED_IN for entry in Locale(locale).languages.items())
    return rare | {name.lower(): code for code, name in names if len(code) == 2}


@cache
def _regions_by_name() -> dict[str, str]:
    from babel import Locale

    return {name.lower(): code for code, name in Locale("en").territories.items()}
