"""`source ||| target`, a pair a line, as fast_align reads it."""

SEPARATOR = "|||"


def split(line: str) -> tuple[str, str]:
    """Raises ValueError with the cause."""
    source, *rest = line.split(SEPARATOR)
    if len(rest) != 1:
        raise ValueError(f"{len(rest)} '{SEPARATOR}' separators where one is needed")
    return source.removesuffix(" "), rest[0].removeprefix(" ")
