import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import somagent
from somagent.cli import options, terminal


def project(
    source: Annotated[
        Path, Argument(metavar="SOURCE", help="XLIFF or TMX; or CoNLL columns with IOB labels.")
    ],
    target: Annotated[
        Path | None,
        Argument(metavar="[TARGET]", help="After IOB: the translation, a sentence a line."),
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Default: standard output.")] = None,
    force: options.Force = False,
    replace_tags: Annotated[
        bool, Option("--replace-tags", help="Also where the translation has tags already.")
    ] = False,
    society: options.Society = None,
    model: options.Model = None,
    src_lang: options.SourceLanguage = None,
    tgt_lang: options.TargetLanguage = None,
    tokenized: options.Tokenized = False,
    encoding: options.Encoding = "utf-8-sig",
) -> None:
    """Carry labelled spans or inline tags from the source to its translation."""
    from somagent.corpus.formats import iob
    from somagent.output import write_files

    terminal.check_free([out], force)
    with terminal.aligning(locals()) as chosen:
        if target:
            *sides, run = somagent.project_conll(source, target, **chosen)
            content = "".join(iob.write(*sentence) for sentence in sides[1]).encode()
            given, carried = (sum(len(sentence.spans) for sentence in side) for side in sides)
            summary = f"Carried {carried:,} of {given:,} spans over."
        else:
            done = somagent.project_tags(source, replace_tags=replace_tags, **chosen)
            content, run = done.content, done.run
            summary = f"Placed {done.tags:,} tags in {done.segments:,} segments."
            if done.left:
                summary += f" Left {done.left:,} that had tags; --replace-tags places those anew."
            if done.untranslated:
                summary += f" {done.untranslated:,} with tags have no translation."
    if out:
        write_files([out], [[content]], force=force)
    else:
        sys.stdout.buffer.write(content)
    terminal.say(f"{summary}\n{run.summary.signature}")
