from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from somagent.cli import options
from somagent.cli.terminal import notify, say

app = Typer(no_args_is_help=True, help="List, show, check and start society files.")
Name = Annotated[str, Argument(metavar="NAME|FILE.yaml")]


@app.command("list")
def list_shipped() -> None:
    """List the shipped societies."""
    from somagent.runtime.config import load_society, shipped

    for config in sorted(map(load_society, shipped()), key=lambda society: len(society.agents)):
        print(f"{config.outline.name:<12}{config.outline.description}")
        print(f"{'':<12}{', '.join(config.agents)}")


@app.command()
def show(society: Name, assignments: options.Assignments = None) -> None:
    """Print a society with every setting spelled out."""
    from somagent.runtime.config import load_society
    from somagent.runtime.yaml_file import assigned

    print(load_society(society, assigned(assignments or ())).yaml, end="")


@app.command()
def check(
    society: Name,
    src_lang: options.SourceLanguage = None,
    tgt_lang: options.TargetLanguage = None,
    assignments: options.Assignments = None,
) -> None:
    """Start a society on no text, which tests its settings, files, models and needs."""
    import somagent
    from somagent.runtime.yaml_file import assigned

    settings = assigned(assignments or ())
    told = notify if src_lang or tgt_lang else lambda notice: None
    with somagent.convene(
        [], society=society, settings=settings, src_lang=src_lang, tgt_lang=tgt_lang, notify=told
    ) as live_run:
        say(f"{society} is sound: {', '.join(live_run.society.config.agents)}.")


@app.command()
def new(
    file: Annotated[Path, Argument(metavar="FILE.yaml")],
    extends: Annotated[str, Option(metavar="NAME|FILE.yaml")] = "default",
) -> None:
    """Write a society file with every setting as a comment, and its schema beside it."""
    from somagent.runtime.schema import write_template

    write_template(file, extends)
    say(f"Wrote {file}. Check your changes with: somagent society check {file}")


@app.command()
def schema() -> None:
    """Print the JSON Schema of society files, for editors."""
    from somagent.runtime.schema import schema_text

    print(schema_text(), end="")
