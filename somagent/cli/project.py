from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Option

import somagent
from somagent.cli import options, terminal
from somagent.corpus.lines import UTF_8, name_of

if TYPE_CHECKING:
    from somagent.jobs.projection.tags import Tagged

_LISTED_IDS = 10  # for each file and problem
_PROBLEMS = {
    "empty": "A tag is empty, since its words have no counterpart.",
    "incomplete": "The translation has only some of the tags. --replace-tags places them all.",
    "locked": "Tags are missing, but the segment is locked.",
    "untranslated": "There are tags, but no translation.",
}


def project(
    files: Annotated[
        list[Path],
        Argument(
            metavar="FILE…",
            help="XLIFF or TMX files, or folders of them. Or CoNLL columns with IOB labels, and "
            "then their translation, a sentence a line.",
        ),
    ],
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE|FOLDER",
            help="The file to write, or the folder for several. Default: standard output.",
        ),
    ] = None,
    force: options.Force = False,
    replace_tags: Annotated[
        bool, Option("--replace-tags", help="Place tags even where the translation has some.")
    ] = False,
    society: options.Society = None,
    model: options.Model = None,
    text: options.Text = None,
    trust_code: options.TrustCode = False,
    src_lang: options.SourceLanguage = None,
    tgt_lang: options.TargetLanguage = None,
    tokenized: options.Tokenized = False,
    encoding: options.Encoding = UTF_8,
) -> None:
    """Carry labelled spans or inline tags from the source to its translation."""
    from somagent.jobs.projection.tags import holds_tags

    chosen = terminal.align_options(locals())
    if len(files) == 2 and not any(path.is_dir() or holds_tags(path) for path in files):
        _project_labels(files, out, force, chosen)
    else:
        _project_tags(files, out, force, chosen, replace_tags=replace_tags)


def _project_labels(
    files: list[Path], out: Path | None, force: bool, chosen: dict[str, Any]
) -> None:
    from somagent.corpus.formats import iob

    outputs = [out] if out else []
    terminal.check_job_files(outputs, force, files, chosen)
    with terminal.progress() as progress:
        *sides, run = somagent.project_conll(files[0], files[1], progress=progress, **chosen)
    _write(["".join(iob.write(*sentence) for sentence in sides[1]).encode()], outputs, force)
    given, carried = (sum(len(sentence.spans) for sentence in side) for side in sides)
    terminal.say(f"Carried {carried:,} of {given:,} spans over.\n{run.summary.signature}")


def _project_tags(
    paths: list[Path], out: Path | None, force: bool, chosen: dict[str, Any], *, replace_tags: bool
) -> None:
    from somagent.jobs.projection.tags import tag_files
    from somagent.society.options import Options

    files = tag_files(paths, Options(**chosen))
    if len(paths) > 1 or paths[0].is_dir():
        outputs = _outputs_in(out, files, paths)
    else:
        outputs = [out] if out else []
    terminal.check_job_files(outputs, force, files, chosen)
    with terminal.progress() as progress:
        results = somagent.project_files(
            files, replace_tags=replace_tags, progress=progress, **chosen
        )
    _write([result.content for result in results], outputs, force)
    for result in results:
        _summarise(result)
    terminal.say("\n".join(dict.fromkeys(result.run.summary.signature for result in results)))


def _outputs_in(folder: Path | None, files: Sequence[Path], given: Sequence[Path]) -> list[Path]:
    """Name each file's output. A file from a folder keeps its path below that folder."""
    if folder is None:
        raise BadParameter("several files need --out FOLDER.")
    outputs: dict[Path, Path] = {}
    for file in files:
        base = next((path for path in given if path in file.parents), file.parent)
        output = folder / file.relative_to(base)
        if output in outputs:
            raise BadParameter(
                f"{outputs[output]} and {file} would both be written to {output}. "
                "Give the folder that holds them both."
            )
        outputs[output] = file
    return list(outputs)


def _write(contents: Sequence[bytes], outputs: Sequence[Path], force: bool) -> None:
    from somagent.output import write_files

    if outputs:
        write_files(outputs, ([content] for content in contents), force=force)
    else:
        terminal.write_bytes(contents)


def _summarise(result: "Tagged") -> None:
    file = name_of(result.path)
    summary = f"{file}: Placed {result.tags:,} tags in {result.segments:,} segments."
    if result.left:
        summary += f" Left {result.left:,} that had tags; --replace-tags places those anew."
    terminal.say(summary)
    for problem, wording in _PROBLEMS.items():
        if ids := [remark.id for remark in result.remarks if remark.problem == problem]:
            more = f" and {len(ids) - _LISTED_IDS:,} more" if len(ids) > _LISTED_IDS else ""
            terminal.say(f"{file}, id {', '.join(ids[:_LISTED_IDS])}{more}: {wording}")
