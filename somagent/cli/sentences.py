from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

import somagent
from somagent.cli import options, terminal
from somagent.corpus.lines import UTF_8

if TYPE_CHECKING:
    from somagent.jobs.sentences import Bead


def sentences(
    source: Annotated[
        Path, Argument(metavar="SOURCE", help="A text, HTML or docx document, or a folder of them.")
    ],
    target: Annotated[
        Path, Argument(metavar="TARGET", help="Its translation, or a folder with the same names.")
    ],
    out: options.PairFiles = None,
    force: options.Force = False,
    presplit: Annotated[bool, Option("--presplit", help="Each line is one sentence.")] = False,
    omissions: Annotated[
        bool, Option("--omissions", help="Also give the sentences that have no translation.")
    ] = False,
    indices: Annotated[
        bool, Option("--indices", help="Print sentence numbers, from 1, and confidences instead.")
    ] = False,
    society: Annotated[
        str | None,
        Option(
            metavar="NAME|FILE.yaml",
            help="Use this society's encoder: best (the default), contextual, or fast for none.",
        ),
    ] = None,
    model: Annotated[
        Path | None, Option(metavar="RUN", help="Use this run's lexicon, for short documents.")
    ] = None,
    src_lang: options.SourceLanguage = None,
    tgt_lang: options.TargetLanguage = None,
    encoding: options.Encoding = UTF_8,
) -> None:
    """Split documents and their translations into sentences, and pair them."""
    from somagent.corpus.documents import paired_files

    files = paired_files(source, target)
    _check_files([path for pair in files for path in pair], out or (), force, society, model)
    with terminal.progress() as progress:
        paired = somagent.align_documents(
            files,
            society=society,
            model=model,
            src_lang=src_lang,
            tgt_lang=tgt_lang,
            presplit=presplit,
            encoding=encoding,
            progress=progress,
            notify=terminal.notify,
        )
    beads = [bead for document in paired.beads for bead in document]
    if indices:
        for (path, _), document in zip(files, paired.beads, strict=True):
            terminal.print_rows(_index_rows(document, [path] if source.is_dir() else []))
    if out or not indices:
        pairs = filter(any if omissions else all, (bead[:2] for bead in beads))
        terminal.write_pairs(pairs, out or (), (src_lang, tgt_lang), force)
    shapes = Counter(f"{len(bead.source_sentences)}:{len(bead.target_sentences)}" for bead in beads)
    counts = ", ".join(f"{count:,} × {shape}" for shape, count in shapes.most_common())
    lexicon = f"the lexicon of '{model}'" if model else "their own lexicon"
    encoder = f"the encoder {paired.encoder}" if paired.encoder else "no encoder"
    terminal.say(f"Paired the sentences with {lexicon} and {encoder}: {counts}.")


def _check_files(
    documents: Sequence[Path],
    out: Sequence[Path],
    force: bool,
    society: str | None,
    model: Path | None,
) -> None:
    """Refuse outputs that cannot be written, and inputs that are not documents."""
    from somagent.corpus.sources import holds_both_sides

    for named in ({"model": model}, {"society": society}):
        terminal.check_job_files(out, force, documents, named)
    terminal.check_pair_format(out)
    for path in documents:
        if holds_both_sides(path):
            raise BadParameter(f"{path} is paired already. Give documents in one language each.")


def _index_rows(beads: Sequence["Bead"], file: Sequence[Path]) -> Iterator[tuple[object, ...]]:
    for bead in beads:
        sides = bead.source_sentences, bead.target_sentences
        numbers = (",".join(str(number + 1) for number in side) for side in sides)
        yield *file, *numbers, bead.confidence
