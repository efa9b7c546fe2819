"""Language codes and names as users type them."""

import re
from functools import cache

from somagent.errors import ConfigError

Languages = tuple[str | None, str | None]  # source, target
_CODE = re.compile(r"[A-Za-z]{2,3}([-_@]\w+)*")
_NAMED_IN = ("en", "de", "es", "fr", "it", "pt", "nl", "pl", "ru", "ja", "zh")


def is_code(text: str) -> bool:
    return bool(_CODE.fullmatch(text))


def primary(code: str) -> str:
    """`pt` for `pt-BR` or `PT_br`."""
    return re.split("[-_@]", code)[0].lower()


def in_full(code: str | None) -> str | None:
    """`zh-Hant-TW` for `zh_hant_tw`; None for a code that names a language only."""
    first, *rest = re.split("[-_]", (code or "").lower())
    return (
        "-".join([first, *(own.upper() if len(own) == 2 else own.title() for own in rest)])
        if rest
        else None
    )


def language(code: str) -> str:
    if not is_code(code):
        raise ConfigError(f"'{code}' is not a language code. Give one such as de, es or pt-BR.")
    return primary(code)


def language_pair(source: str | None, target: str | None) -> Languages:
    return source and language(source), target and language(target)


def named_in(heading: str) -> str | None:
    """The language of a column: `de-DE`, `German`, `Deutsch (Schweiz)` or `Target (de)`."""
    if len(heading) > 40 or len(parts := re.findall(r"[^\s()\[\]:][^()\[\]:]*", heading)) > 2:
        return None
    for part in map(str.strip, parts):
        if part.count(" ") > 2 or not part[-1].isalnum():
            return None
        if re.fullmatch(r"[a-z]{2}([-_]([a-z]{4}|[a-z]{2}|\d{3})){0,2}", part.lower()):
            if primary(part) in _codes().values():
                return part
        elif code := _codes().get(part.lower()):
            regions = (_regions().get(other.strip().lower()) for other in parts)
            return "-".join([code, *filter(None, regions)])
    return None


@cache
def _codes() -> dict[str, str]:
    from babel import Locale

    names = (entry for locale in _NAMED_IN for entry in Locale(locale).languages.items())
    return {name.lower(): code for code, name in names if len(code) == 2}


@cache
def _regions() -> dict[str, str]:
    from babel import Locale

    return {name.lower(): code for code, name in Locale("en").territories.items()}
