"""A run's links, or those of a file, in the formats of other tools."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Literal, get_args

from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.corpus.formats import conllu, giza, gold, naacl, pharaoh, table
from somagent.corpus.lines import UTF_8
from somagent.corpus.links import Cells, largest
from somagent.corpus.segments import id_or_number
from somagent.corpus.text import MAX_TOKENS
from somagent.errors import ConfigError, InputError, suggest
from somagent.runs import run_folder
from somagent.runs.link_table import HEADER, link_rows
from somagent.runs.run import Run

Format = Literal["pharaoh", "naacl", "giza", "conllu", "tsv"]
_SOURCE, _TARGET = 0, 1  # indices into `sides`


def format_links(
    links: Run | str | Path,
    format: Format = "pharaoh",
    *,
    side: Literal["source", "target"] = "source",
    threshold: float | None = None,
    encoding: str = UTF_8,
) -> Iterator[str]:
    """The text of the file, piece by piece. `links` is a run, or a file of links in any format but
    CoNLL-U, which holds one `side` of a run, and the table with a row a link."""
    if format not in get_args(Format):
        raise ConfigError(f"No format '{format}'. {suggest(format, get_args(Format))}")
    if not isinstance(links, Run) and not Path(links).is_dir():
        return _converted(Path(links), format, threshold, encoding)
    run = run_folder.opened(links)
    if format == "pharaoh":
        return map(bytes.decode, run.pharaoh(threshold))
    if format == "tsv":
        return map(table.line_of, chain([HEADER], link_rows(run, threshold)))
    if format == "conllu":
        return _conllu(run, _TARGET if side == "target" else _SOURCE, threshold)
    return (text for view in run.views() for text in _naacl_or_giza(view, format, threshold))


def _naacl_or_giza(view: View, format: Format, threshold: float | None) -> Iterator[str]:
    """One shard's links over the user's own tokens."""
    text, decided = view.text, view[topics.LINKS]
    fine_links, confidence = decided.above(threshold)
    rows, i, j = fine_links.user_indices(text)
    links, link_of_fine = Cells.collect(len(text), fine_links.pair[rows], i, j)
    if format == "naacl":
        confidence = largest(confidence[rows], link_of_fine, len(links))
        yield "".join(naacl.write(links, text.first_pair, confidence))
        return
    sentences = zip(text.source.user_tokens(), text.target.user_tokens(), strict=True)
    for pair, (source, target) in enumerate(sentences):
        number, score = text.first_pair + pair + 1, float(decided.scores[pair])
        yield giza.write(number, source, target, links.links(pair), score)


def _conllu(run: Run, side: int, threshold: float | None) -> Iterator[str]:
    sentence_ids = conllu.SentenceIds()
    for view in run.views():
        text, parse = view.text, view.get(topics.PARSE)
        written, trees = text.sides[side], parse.sides[side] if parse else None
        for pair, misc in enumerate(written.split(_misc_column(view, side, threshold))):
            id = sentence_ids.unique(id_or_number(text.ids, pair, text.first_pair))
            yield conllu.write(written, trees, pair, id, misc)


def _misc_column(view: View, side: int, threshold: float | None) -> list[list[str]]:
    """Each token's attributes: the IDs that it is linked to, their confidences, and its sense."""
    links, confidences = view[topics.LINKS].above(threshold)
    tokens = links.tokens(view.text)[side].tolist()
    partner_ids = ((links.j if side == _SOURCE else links.i) + 1).tolist()
    partners: list[list[tuple[int, float]]] = [[] for _ in range(view.text.sides[side].size)]
    for token, id, confidence in zip(tokens, partner_ids, confidences.tolist(), strict=True):
        partners[token].append((id, confidence))
    tagged = view.get(topics.SENSES)
    senses = tagged.sides[side] if tagged else None
    misc: list[list[str]] = [[] for _ in partners]
    for token, linked in enumerate(partners):
        if linked:
            misc[token].append("Align=" + ",".join(str(id) for id, _ in linked))
            misc[token].append("AlignConf=" + ",".join(f"{value:.2f}" for _, value in linked))
        if senses and (sense := senses.labels[token]):
            misc[token].append("Sense=" + "_".join(sense.replace("|", " ").split()))
    return misc


def _converted(path: Path, format: Format, threshold: float | None, encoding: str) -> Iterator[str]:
    """A file of links in another format. Such a file has no confidences and no trees."""
    pairs = gold.read(path, encoding=encoding)
    lacks_text = format == "giza" and not all(pair.text for pair in pairs)
    if threshold or format in ("conllu", "tsv") or lacks_text:
        raise InputError(f"{path} lacks what that needs. Give a run, from `somagent align --out`.")
    for number, pair in enumerate(pairs):
        if any(max(link) >= MAX_TOKENS for link in pair.possible):
            raise InputError(f"{path}, pair {number + 1}: an index past {MAX_TOKENS:,} tokens.")
        links = sorted(pair.possible)
        if format == "giza":
            source, target = pair.text or ("", "")
            yield giza.write(number + 1, source, target, links, score=1)
        elif format == "naacl":
            yield from (naacl.line(number, link, link in pair.sure) + "\n" for link in links)
        else:
            yield pharaoh.line(links, pair.sure)
