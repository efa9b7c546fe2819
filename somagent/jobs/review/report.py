"""Tables about pairs, as TSV, xlsx or HTML. In each of them a user's text stays text."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from pathlib import Path

from somagent.corpus.formats import table
from somagent.corpus.lines import name_of, suffix_of
from somagent.corpus.segments import id_or_number
from somagent.corpus.text import Bitext
from somagent.errors import ConfigError
from somagent.runs.run import Run

Row = Sequence[object]
_FORMATS = (".tsv", ".txt", ".xlsx", ".html", ".htm")
_WIDTHS = {"file": 30, "source": 60, "target": 60}  # in xlsx, in characters
_OTHER_WIDTH = 16
_PAGE_START = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
<title>{title}</title>
<style>
:root {{ color-scheme: light dark; font: 15px/1.4 system-ui, sans-serif }}
body {{ margin: 1.5em }}
table {{ border-collapse: collapse; width: 100% }}
th {{ position: sticky; top: 0; background: Canvas; text-align: left }}
th, td {{ padding: .4em .6em; border-bottom: 1px solid #8885; vertical-align: top }}
.file, .id {{ color: GrayText; font-size: 85% }}
.file, .source, .target {{ overflow-wrap: anywhere; min-width: 10em }}
.kind, .reason {{ font-weight: 600 }}
.expected {{ background: #2a52 }}
.found {{ background: #e542 }}
</style>
<h1>{title}</h1>
<p>{summary}</p>
<table>
"""


def place_of(text: Bitext, pair: int, only_file: str) -> tuple[str, str]:
    """Return the file and the id of a pair of a shard."""
    file = text.files[pair] if text.files else only_file
    return file, id_or_number(text.ids, pair, text.first_pair)


def name_of_corpus(run: Run, corpus: object) -> str:
    """Return what a report calls a corpus that is not several files. Pairs have no name."""
    first = corpus[0] if isinstance(corpus, list | tuple) and corpus else corpus
    if isinstance(first, str | Path):
        return name_of(Path(first))
    return str(run.folder or "")


def format_of(path: Path) -> str:
    """Return the suffix of a report's file, and refuse one that cannot be written."""
    if (suffix := suffix_of(path)) not in _FORMATS:
        raise ConfigError(f"{path}: a report is written as .tsv, .xlsx or .html. Name it so.")
    return suffix


def tsv(header: Sequence[str], rows: Iterable[Row]) -> Iterator[str]:
    """Give the lines of a table that a spreadsheet opens without running any formula."""
    yield table.line_of(header)
    yield from map(table.line_of, rows)


def content(
    path: Path, header: Sequence[str], rows: Iterable[Row], title: str, summary: str
) -> Iterable[bytes]:
    """Return a table in the format of the path's suffix. Only HTML shows the title and summary."""
    suffix = format_of(path)
    if suffix == ".xlsx":
        from somagent.corpus.formats import xlsx

        return [xlsx.write(header, rows, [_WIDTHS.get(name, _OTHER_WIDTH) for name in header])]
    lines = _html(header, rows, title, summary) if suffix.startswith(".htm") else tsv(header, rows)
    return (line.encode(errors="backslashreplace") for line in lines)


def _html(header: Sequence[str], rows: Iterable[Row], title: str, summary: str) -> Iterator[str]:
    yield _PAGE_START.format(title=escape(title), summary=escape(summary))
    yield f"<tr>{''.join(f'<th>{name}</th>' for name in header)}</tr>\n"
    for row in rows:
        cells = (
            f'<td class="{name}" dir="auto">{escape(str(cell))}</td>'
            for name, cell in zip(header, row, strict=True)
        )
        yield f"<tr>{''.join(cells)}</tr>\n"
    yield "</table>\n</html>\n"
