"""`source ||| target`, a pair a line, as fast_align reads it."""

SEPARATOR = "|||"
_LOOKALIKE = "¦¦¦"  # stands for a separator that is text


def split(line: str) -> tuple[str, str]:
    """A line's source and target. Raises ValueError with the cause."""
    source, *rest = line.split(SEPARATOR)
    if len(rest) != 1:
        raise ValueError(f"{len(rest)} '{SEPARATOR}' separators where one is needed")
    return source.removesuffix(" "), rest[0].removeprefix(" ")


def join(source: str, target: str) -> str:
    """A pair's line, without the line end."""
    return f" {SEPARATOR} ".join(side.replace(SEPARATOR, _LOOKALIKE) for side in (source, target))
