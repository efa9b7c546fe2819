"""Which files make a corpus: two parallel sides, or any number of bilingual files and folders."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from somagent.corpus.formats import table, triple_bar, tsv
from somagent.corpus.languages import Languages, normalised, primary
from somagent.corpus.lines import STDIN, read_lines, suffix_of
from somagent.corpus.sources import SNIFFED_LINES, holds_both_sides
from somagent.errors import InputError

_TABLE_SEPARATORS = {".csv": table.SEPARATORS, ".tsv": tsv.SEPARATOR}
# Any one of these makes a folder a run, so that a damaged run is not taken for a corpus.
_RUN_FILES = ("run.json", "society.yaml", "tokens.src")
_GETTEXT_FOLDER = "LC_MESSAGES"  # Gettext keeps catalogues in LANGUAGE/LC_MESSAGES.


class BilingualFile(NamedTuple):
    """A file of a corpus of several."""

    path: Path
    in_folder: bool  # It was found in a folder, and the user did not name it.


def is_run(path: Path) -> bool:
    """Whether the path is a folder that `align --out` wrote."""
    return any((path / name).is_file() for name in _RUN_FILES)


def are_many(paths: Sequence[Path], encoding: str) -> bool:
    """Whether the paths are several bilingual files or a folder, and not one file or two sides."""
    if len(paths) > 2 or any(path.is_dir() for path in paths):
        return True
    if len(paths) == 1:
        return False
    bilingual = [holds_both_sides(path) or _shows_pairs(path, encoding) for path in paths]
    if not all(bilingual) and (whole := next(filter(holds_both_sides, paths), None)):
        other = paths[bilingual.index(False)]
        if other.exists() or str(other) == STDIN:
            raise InputError(
                f"{whole} holds both sides, but {other} seems to hold one. Give two parallel "
                "files, or only bilingual ones; a file with tabs needs the suffix .tsv."
            )
        return True  # Reading it will say that it is missing.
    return all(bilingual)


def bilingual_files(paths: Sequence[Path], wanted: Languages, encoding: str) -> list[BilingualFile]:
    """List the named files, and each folder's bilingual ones in the order of their names.

    A file that is reached twice is listed once.
    """
    files: dict[str, BilingualFile] = {}
    for path in paths:
        if str(path) == STDIN or not path.is_dir():
            found = [BilingualFile(path, in_folder=False)]
        else:
            found = [BilingualFile(file, True) for file in _in_folder(path, wanted, encoding)]
        for file in found:
            files.setdefault(os.path.realpath(file.path), file)
    return list(files.values())


def _in_folder(folder: Path, wanted: Languages, encoding: str) -> list[Path]:
    if is_run(folder):
        raise InputError(f"{folder} is a run, which cannot be a part of a corpus. Give its text.")
    files = [
        path
        for path in _of_wanted_locale(list(_files_below(folder)), wanted)
        if _is_new_text(path) and (holds_both_sides(path) or _shows_pairs(path, encoding))
    ]
    if not files:
        languages = "".join(f" in '{code}'" for code in wanted[1:] if code)
        raise InputError(
            f"{folder} holds no bilingual file{languages}: no TMX, XLIFF, PO, MO, xlsx, CSV, TSV, "
            "JSON Lines or `|||` lines. Give two parallel files by their names."
        )
    return files


def _files_below(folder: Path) -> Iterator[Path]:
    """Give the files at any depth, but for hidden ones, Office's lock files and those of runs."""
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}. Check the path.") from None
    for path in paths:
        if path.name.startswith((".", "~$")):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink() and not is_run(path):
            yield from _files_below(path)


def _is_new_text(path: Path) -> bool:
    """A compiled catalogue only repeats the PO file beside it."""
    return path.suffix != ".mo" or not path.with_suffix(".po").is_file()


def _of_wanted_locale(files: list[Path], wanted: Languages) -> list[Path]:
    """Leave out, unread, the catalogues that gettext's layout shows to be in another language."""
    locales = {
        path: normalised(path.parent.parent.name)
        for path in files
        if path.parent.name == _GETTEXT_FOLDER
    }
    source, target = (normalised(code) if code else "" for code in wanted)
    if not target:
        return files
    present = set(locales.values())
    # Catalogues are translations from English, so with English as the target they are turned round.
    language = source if source and primary(target) == "en" else target
    kept = {language} & present or {code for code in present if primary(code) == primary(language)}
    return [path for path in files if path not in locales or locales[path] in kept]


def _shows_pairs(path: Path, encoding: str) -> bool:
    """Whether most of a file's first lines have `|||`, or the separator that its suffix names.

    A pipe is not looked at, since it can be read only once.
    """
    if str(path) == STDIN or not path.is_file():
        return False
    try:
        with closing(read_lines(path, encoding, skip_bad=True)) as lines:
            head = list(filter(str.strip, islice(lines, SNIFFED_LINES)))
    except InputError:  # It is no text. If it has to be read all the same, the error comes then.
        return suffix_of(path) in _TABLE_SEPARATORS
    counts = [sum(triple_bar.SEPARATOR in line for line in head)]
    for separator in _TABLE_SEPARATORS.get(suffix_of(path), ""):
        counts.append(sum(len(cells) > 1 for _, cells in table.readable_rows(head, separator)))
    return 2 * max(counts) > len(head)
