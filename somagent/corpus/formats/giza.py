"""GIZA++'s A3 files: a header, the target, and each source word with its target positions.

# Sentence pair (1) source length 2 target length 3 alignment score : 0.9
el perro duerme
NULL ({ 1 }) Hund ({ 2 }) schläft ({ 3 })
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from somagent.corpus.links import Link
from somagent.errors import InputError

_HEADER = re.compile(r"#\s*sentence pair\b", re.IGNORECASE)
_WORD = re.compile(r"\s*(\S+)\s+\(\{([\s0-9]*)\}\)")


def fits(line: str) -> bool:
    """Whether a file that begins with this line is in A3 format."""
    return bool(_HEADER.match(line.strip()))


def read(lines: Sequence[str], file: str) -> Iterator[tuple[str, str, set[Link]]]:
    """Each pair's source, target and links, which are counted from 0."""
    numbered = enumerate(lines, 1)
    for number, header in numbered:
        if not header.strip():
            continue
        (_, target), (_, source) = (next(numbered, (0, "")) for _ in range(2))
        words = _WORD.findall(source)
        links = {(i, int(j) - 1) for i, (_, linked) in enumerate(words[1:]) for j in linked.split()}
        if not fits(header) or not words or _WORD.sub("", source).strip():
            raise InputError(
                f"{file}, line {number}: expected three lines: `# Sentence pair`, the target, and "
                "`NULL ({ }) word ({ 1 2 })`."
            )
        if not all(0 <= j < len(target.split()) for _, j in links):
            raise InputError(f"{file}, line {number + 2}: a position outside the target, from 1.")
        yield " ".join(word for word, _ in words[1:]), " ".join(target.split()), links


def write(number: int, source: str, target: str, links: Iterable[Link], score: float) -> str:
    """GIZA++ gives a target word one source word at most; here it may stand with several."""
    words, length = source.split(), len(target.split())
    positions, linked = [""] * len(words), set[int]()
    for i, j in links:
        positions[i] += f"{j + 1} "
        linked.add(j)
    unlinked = "".join(f"{j + 1} " for j in range(length) if j not in linked)
    entries = zip(["NULL", *words], [unlinked, *positions], strict=True)
    return (
        f"# Sentence pair ({number}) source length {len(words)} target length {length} "
        f"alignment score : {score:.3g}\n{target}\n"
        + "".join(f"{word} ({{ {partners}}}) " for word, partners in entries)
        + "\n"
    )
