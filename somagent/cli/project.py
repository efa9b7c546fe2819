from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import somagent
from somagent.cli import options, terminal
from somagent.corpus.lines import UTF_8


def project(
    source: Annotated[
        Path, Argument(metavar="SOURCE", help="XLIFF or TMX; or CoNLL columns with IOB labels.")
    ],
    target: Annotated[
        Path | None,
        Argument(metavar="[TARGET]", help="After IOB: the translation, a sentence a line."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The file to write. Default: standard output.")
    ] = None,
    force: options.Force = False,
    replace_tags: Annotated[
        bool, Option("--replace-tags", help="Place tags even where the translation has some.")
    ] = False,
    society: options.Society = None,
    model: options.Model = None,
    trust_code: options.TrustCode = False,
    src_lang: options.SourceLanguage = None,
    tgt_lang: options.TargetLanguage = None,
    tokenized: options.Tokenized = False,
    encoding: options.Encoding = UTF_8,
) -> None:
    """Carry labelled spans or inline tags from the source to its translation."""
    from somagent.corpus.formats import iob
    from somagent.output import write_files

    chosen = terminal.align_options(locals())
    if out:
        terminal.check_job_files([out], force, (source, target), chosen)
    with terminal.progress() as progress:
        if target:
            *sides, run = somagent.project_conll(source, target, progress=progress, **chosen)
            content = "".join(iob.write(*sentence) for sentence in sides[1]).encode()
            given, carried = (sum(len(sentence.spans) for sentence in side) for side in sides)
            summary = f"Carried {carried:,} of {given:,} spans over."
        else:
            done = somagent.project_tags(
                source, replace_tags=replace_tags, progress=progress, **chosen
            )
            content, run = done.content, done.run
            summary = f"Placed {done.tags:,} tags in {done.segments:,} segments."
            if done.left:
                summary += f" Left {done.left:,} that had tags; --replace-tags places those anew."
            if done.untranslated:
                summary += f" {done.untranslated:,} with tags have no translation."
    if out:
        write_files([out], [[content]], force=force)
    else:
        terminal.write_bytes([content])
    terminal.say(f"{summary}\n{run.summary.signature}")
