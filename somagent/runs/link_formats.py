"""A run's links, or those of a file, in the formats of other tools."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, get_args

from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.corpus.formats import conllu, giza, gold, naacl, pharaoh
from somagent.corpus.lines import UTF_8
from somagent.corpus.links import Cells, largest
from somagent.corpus.text import MAX_TOKENS
from somagent.corpus.trees import Parse
from somagent.errors import ConfigError, InputError, suggest
from somagent.runs import run_folder
from somagent.runs.run import Run

Format = Literal["pharaoh", "naacl", "giza", "conllu"]


def format_links(
    links: Run | str | Path,
    format: Format = "pharaoh",
    *,
    side: Literal["source", "target"] = "source",
    threshold: float | None = None,
    encoding: str = UTF_8,
) -> Iterator[str]:
    """The text of the file, piece by piece. `links` is a run, or a file of links in any format but
    CoNLL-U, which holds one `side` of a run."""
    if format not in get_args(Format):
        raise ConfigError(f"No format '{format}'. {suggest(format, get_args(Format))}")
    if isinstance(links, Run) or Path(links).is_dir():
        run = run_folder.opened(links)
        if format == "pharaoh":
            return map(bytes.decode, run.pharaoh(threshold))
        views = run.views()
        if format == "conllu":
            return (text for view in views for text in _conllu(view, side == "target", threshold))
        return (text for view in views for text in _of_shard(view, format, threshold))
    return _of_file(Path(links), format, threshold, encoding)


def _of_shard(view: View, format: Format, threshold: float | None) -> Iterator[str]:
    text, verdict = view.text, view[topics.LINKS]
    fine, confidence = verdict.above(threshold)
    i, j = (side.user_index[own] for side, own in zip(text.sides, fine.tokens(text), strict=True))
    links, rows = Cells.collect(len(text), fine.pair, i, j)
    if format == "naacl":
        yield "".join(naacl.write(links, text.first_pair, largest(confidence, rows, len(links))))
        return
    for pair, sides in enumerate(zip(*(side.user_tokens() for side in text.sides), strict=True)):
        number, score = text.first_pair + pair + 1, float(verdict.scores[pair])
        yield giza.write(number, sides[0], sides[1], links.links(pair), score)


def _conllu(view: View, side: int, threshold: float | None) -> Iterator[str]:
    text, (links, confidence) = view.text, view[topics.LINKS].above(threshold)
    own, trees = text.sides[side], (view.get(topics.PARSE) or Parse(None, None)).sides[side]
    partners: list[list[tuple[int, float]]] = [[] for _ in range(own.size)]
    columns = links.tokens(text)[side], (links.j, links.i)[side], confidence
    for token, other, sure in zip(*(column.tolist() for column in columns), strict=True):
        partners[token].append((other + 1, sure))
    senses = None if side else view.get(topics.SENSES)
    misc: list[list[str]] = [[] for _ in partners]
    for token, found in enumerate(partners):
        if found:
            misc[token].append("Align=" + ",".join(str(other) for other, _ in found))
            misc[token].append("AlignConf=" + ",".join(f"{sure:.2f}" for _, sure in found))
        if senses and (sense := senses.labels[token]):
            misc[token].append("Sense=" + "_".join(sense.replace("|", " ").split()))
    for pair, attributes in enumerate(own.split(misc)):
        id = (text.ids and text.ids[pair]) or str(text.first_pair + pair + 1)
        yield conllu.write(own, trees, pair, id, attributes)


def _of_file(path: Path, format: Format, threshold: float | None, encoding: str) -> Iterator[str]:
    pairs = gold.read(path, encoding=encoding)
    if threshold or format == "conllu" or (format == "giza" and not all(p.text for p in pairs)):
        raise InputError(f"{path} lacks what that needs. Give a run, from `somagent align --out`.")
    for number, pair in enumerate(pairs):
        if any(max(link) >= MAX_TOKENS for link in pair.possible):
            raise InputError(f"{path}, pair {number + 1}: an index past {MAX_TOKENS:,} tokens.")
        links = sorted(pair.possible)
        if format == "giza":
            yield giza.write(number + 1, *pair.text or ("", ""), links, 1)
        elif format == "naacl":
            yield from (naacl.line(number, link, link in pair.sure) + "\n" for link in links)
        else:
            yield pharaoh.line(links, pair.sure)
