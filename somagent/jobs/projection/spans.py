"""Labelled spans, such as names, carried from each sentence to its translation."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from somagent.corpus.formats import iob
from somagent.corpus.formats.iob import Labelled, Span
from somagent.corpus.lines import name_of, read_lines
from somagent.corpus.text import Side
from somagent.errors import InputError
from somagent.jobs.projection.linked_pairs import linked_pairs
from somagent.jobs.projection.placing import NO_PARENT, Wanted, project
from somagent.runs.run import Run
from somagent.society.aligning import align
from somagent.society.options import Options, PathLike

_SNIFFED = 200  # lines that show whether a translation is in IOB columns


def project_spans(run: Run, spans: Sequence[Sequence[tuple[int, int, str]]]) -> list[Labelled]:
    """Carry labelled spans from each source sentence to its translation.

    `spans` has each pair's (start, end, label), over the source's `str.split()` tokens. The result
    has the target's fine tokens with their spans. A span without a counterpart is left out.
    """
    if len(spans) != len(run):
        raise InputError(f"The run has {len(run)} pairs, but there are spans for {len(spans)}.")
    found: list[Labelled] = []
    for (shard, pair), source_spans in zip(linked_pairs(run.views()), spans, strict=True):
        source, target = shard.text.sides
        ordered = sorted(source_spans, key=lambda span: (span[0], -span[1]))
        wanted = _wanted(ordered, source, pair, number=len(found) + 1)
        places = zip(project(shard[pair], wanted) if wanted else [], ordered, strict=True)
        labelled = (Span(*place, span[2]) for place, span in places if place[0] < place[1])
        found.append(Labelled(_as_written(target, pair), sorted(labelled)))
    return found


def project_conll(
    source: PathLike, target: PathLike, **options: Any
) -> tuple[list[Labelled], list[Labelled], Run]:
    """Carry IOB labels to a translation, and return both sides with their spans, and the run.

    `target` has a sentence a line, or is an IOB file too.
    """
    encoding, paths = Options(**options).encoding, (Path(source), Path(target))
    sources, lines = list(iob.read(paths[0], encoding)), list(read_lines(paths[1], encoding))
    if iob.fits(lines[:_SNIFFED]):
        lines = [" ".join(sentence.tokens) for sentence in iob.parse(lines, name_of(paths[1]))]
        options["tokenized"] = True
    if len(lines) != len(sources):  # Then blank lines cannot stand for sentences.
        lines = list(filter(str.strip, lines))
    if len(lines) != len(sources):
        raise InputError(
            f"{name_of(paths[0])} has {len(sources)} sentences but {name_of(paths[1])} has "
            f"{len(lines)}. Give the translation of each sentence on a line of its own."
        )
    run = align(
        zip((" ".join(sentence.tokens) for sentence in sources), lines, strict=True), **options
    )
    return sources, project_spans(run, [sentence.spans for sentence in sources]), run


def _wanted(
    spans: Sequence[tuple[int, int, str]], source: Side, pair: int, number: int
) -> list[Wanted]:
    """Restate sorted spans in fine tokens. Messages call the pair by its `number`."""
    tokens = slice(source.starts[pair], source.starts[pair + 1])
    firsts = source.user_index[tokens]
    lasts = firsts if source.user_last is None else source.user_last[tokens]
    wanted: list[Wanted] = []
    for start, end, _ in spans:
        if not 0 <= start < end <= lasts.max(initial=-1) + 1:
            raise InputError(f"Pair {number} has no tokens {start}:{end}.")
        parent = next((n for n in reversed(range(len(wanted))) if spans[n][1] >= end), NO_PARENT)
        wanted.append(Wanted(int(lasts.searchsorted(start)), int(firsts.searchsorted(end)), parent))
    return wanted


def _as_written(side: Side, pair: int) -> list[str]:
    offsets = side.spans[side.starts[pair] : side.starts[pair + 1]].tolist()
    return [side.text[pair][start:end] for start, end in offsets]
