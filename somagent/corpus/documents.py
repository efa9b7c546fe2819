"""Documents in one language: plain text, HTML and docx, and two folders of them."""

import io
import os.path
from pathlib import Path

from somagent.corpus.formats import html
from somagent.corpus.lines import UTF_8, name_of, opened, read_lines, suffix_of
from somagent.errors import InputError

_HTML_SUFFIXES = (".html", ".htm", ".xhtml")
_UNREAD_SUFFIXES = (".doc", ".odt", ".rtf", ".pdf", ".epub")
_HIDDEN_PREFIXES = (".", "~$")  # Word keeps a lock file `~$NAME` beside an open document.


def read_document(path: Path, encoding: str = UTF_8) -> list[str]:
    """Return a document's lines. Paragraphs of HTML and docx have a blank line between them."""
    suffix = suffix_of(path)
    if suffix in _UNREAD_SUFFIXES:
        raise InputError(f"{path}: {suffix} files are not read. Save it as docx, HTML or text.")
    if suffix not in (*_HTML_SUFFIXES, ".docx"):
        return list(read_lines(path, encoding))
    with opened(path) as file:
        content = file.read()
    name = name_of(path)
    page = (
        _docx_as_html(content, name) if suffix == ".docx" else html.decode(content, name, encoding)
    )
    return "\n\n".join(html.paragraphs(page, name)).split("\n")


def _docx_as_html(content: bytes, name: str) -> str:
    """Convert the body and the notes of a Word document, with its tracked changes accepted."""
    import mammoth

    try:
        converted = mammoth.convert_to_html(
            io.BytesIO(content), convert_image=lambda _: [], include_embedded_style_map=False
        )
    except Exception as error:  # The zip and XML readers, and mammoth, share no type of error.
        raise InputError(
            f"{name} is not a readable docx file ({error}). "
            "Save it again from Word, without a password."
        ) from None
    return str(converted.value)


def paired_files(source: Path, target: Path) -> list[tuple[Path, Path]]:
    """Pair the documents of two folders by their names. Two files are one pair."""
    if source.is_dir() != target.is_dir():
        raise InputError(f"Of {source} and {target}, only one is a folder. Give two, or two files.")
    if not source.is_dir():
        return [(source, target)]
    sources, targets = _files_by_name(source), _files_by_name(target)
    if sources.keys() != targets.keys():
        sources, targets = _without_shared_ending(sources), _without_shared_ending(targets)
    if unpaired := sources.keys() ^ targets.keys():
        name = min(unpaired)
        raise InputError(
            f"{(sources | targets)[name]} has no counterpart in "
            f"{target if name in sources else source}. Name each translation like its source, "
            "as in ch1.de.txt and ch1.es.txt, or move the file away."
        )
    return [(path, targets[name]) for name, path in sources.items()]


def _files_by_name(folder: Path) -> dict[str, Path]:
    """Find the files in and below a folder, by their paths in it without the suffix."""
    files: dict[str, Path] = {}
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        if path.is_file() and not any(part.startswith(_HIDDEN_PREFIXES) for part in relative.parts):
            name = str(relative.with_suffix(""))
            if name in files:
                raise InputError(f"{files[name]} and {path} have one name. Keep one of them there.")
            files[name] = path
    if not files:
        raise InputError(f"{folder} holds no documents. Check the path.")
    return files


def _without_shared_ending(files: dict[str, Path]) -> dict[str, Path]:
    """Cut off what all the names end in, such as `.de` or `_German`."""
    ending = os.path.commonprefix([name[::-1] for name in files])[::-1]
    return {name.removesuffix(ending): path for name, path in files.items()}
