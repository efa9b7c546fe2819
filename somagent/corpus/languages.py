"""Language codes as users type them."""

import re

from somagent.errors import ConfigError

Languages = tuple[str | None, str | None]  # source, target


def language(code: str) -> str:
    """`pt` for `pt-BR` or `PT_br`."""
    if not re.fullmatch(r"[A-Za-z]{2,3}([-_]\w+)*", code):
        raise ConfigError(f"'{code}' is not a language code. Give one such as de, es or pt-BR.")
    return re.split("[-_]", code)[0].lower()


def language_pair(source: str | None, target: str | None) -> Languages:
    return source and language(source), target and language(target)
