from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import somagent
from somagent.cli import options, terminal
from somagent.corpus.lines import UTF_8
from somagent.errors import InputError

app = Typer(no_args_is_help=True, help="Learn, tag, show and export word senses.")
Language = Annotated[
    str | None, Option(metavar="L", help="The source language, if the run did not name it.")
]
Target = Annotated[bool, Option("--target", help="Take the senses of the target's words.")]
Memory = Annotated[Path, Argument(metavar="MEMORY", help="From `senses learn`, or a run.")]


@app.command()
def learn(
    examples: Annotated[
        Path,
        Argument(metavar="EXAMPLES.tsv", help="The columns word (a lemma), sentence and sense."),
    ],
    lang: Annotated[str, Option(metavar="L", help="The sentences' language.")],
    out: Annotated[Path, Option(metavar="MEMORY", help="The folder to write.")],
    society: Annotated[str, Option(metavar="NAME|FILE.yaml")] = "default",
    force: options.Force = False,
    encoding: options.Encoding = UTF_8,
) -> None:
    """Train a map for each word from labelled examples."""
    from somagent.corpus.formats import table
    from somagent.runtime.config import load_society
    from somagent.society.senses import check_memory_free

    check_memory_free(out, force=force, inputs=[examples, *load_society(society).inputs()])
    rows = table.read(examples, ("word", "sentence", "sense"), encoding)
    tagger = somagent.learn_senses(
        rows, lang, society=society, out=out, force=force, notify=terminal.notify
    )
    terminal.say(f"Learned the senses of {len(tagger.words):,} words from {len(rows):,} examples.")
    terminal.say(tagger.run.summary.signature)


@app.command()
def tag(
    memory: Memory,
    queries: Annotated[
        Path, Argument(metavar="QUERIES.tsv", help="The columns word and sentence.")
    ],
    lang: Language = None,
    trust_code: options.TrustCode = False,
    encoding: options.Encoding = UTF_8,
) -> None:
    """Print the best sense and its confidence, a row a query. An unknown word gets no sense."""
    from somagent.corpus.formats import table

    rows = table.read(queries, ("word", "sentence"), encoding)
    terminal.print_rows(somagent.SenseTagger(memory, lang, trust_code=trust_code).tag(rows))


@app.command()
def show(
    memory: Memory,
    word: Annotated[
        str | None, Argument(metavar="[WORD]", help="A lemma. Without it, all are listed.")
    ] = None,
    svg: Annotated[Path | None, Option(metavar="FILE.svg", help="Also draw the map there.")] = None,
    target: Target = False,
    force: options.Force = False,
) -> None:
    """List a word's senses with examples, and draw its labelled map and U-matrix."""
    from somagent.output import Kind, whole
    from somagent.society.map_picture import MapPicture

    tagger = somagent.SenseTagger(memory)
    if word is None:
        for part in tagger.parts(target=target):
            for number, known in enumerate(part.words):
                senses = (f"{sense.name} ({sense.seen})" for sense in part.senses_of(number))
                terminal.print_rows([(known, *senses)])
        return
    picture = MapPicture.of(*tagger.look_up(word, target=target))
    if svg:
        with whole(svg, Kind(opening=b"<svg"), force=force, inputs=[memory]) as path:
            path.write_text(picture.svg(), encoding="utf-8")
    print(picture.text())


@app.command()
def export(
    memory: Memory,
    text: Annotated[
        Path | None, Argument(metavar="[TEXT]", help="New source text. Default: the run's own.")
    ] = None,
    separator: Annotated[str, Option(help="What stands between a word and its sense.")] = "#",
    inventory: Annotated[
        bool, Option("--inventory", help="Print the table of word, sense and translation instead.")
    ] = False,
    target: Target = False,
    lang: Language = None,
    trust_code: options.TrustCode = False,
    encoding: options.Encoding = UTF_8,
) -> None:
    """Print tokenised source text with `word#sense`, to train or feed any MT toolkit."""
    from somagent.corpus.lines import read_lines
    from somagent.methods.senses.inventory import COLUMNS

    if inventory and text:
        raise InputError("--inventory tags no text. Leave out either TEXT or --inventory.")
    if target and not inventory:
        raise InputError(
            "--target needs --inventory. The senses of target tokens are in alignments.jsonl."
        )
    tagger = somagent.SenseTagger(memory, lang, trust_code=trust_code)
    if inventory:
        terminal.print_rows([COLUMNS, *tagger.inventory(target=target)])
        return
    lines = tagger.export(read_lines(text, encoding) if text else None, separator)
    terminal.write_text(f"{line}\n" for line in lines)
