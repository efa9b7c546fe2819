"""`somagent pipelines`: install the parsers that the Syntactic agent uses."""

from typing import Annotated, Literal

from typer import Argument, Option

from somagent.cli.terminal import say


def pipelines(
    languages: Annotated[
        list[str], Argument(metavar="LANGUAGE...", help="The languages' codes, such as de es.")
    ],
    size: Annotated[
        Literal["sm", "md", "lg"],
        Option(help="The pipelines' size. The smallest, sm, has no word vectors."),
    ] = "md",
) -> None:
    """Install spaCy's pipelines for some languages, into SOMAgent's own environment."""
    from somagent.corpus.languages import language
    from somagent.methods.syntax.pipelines import install

    for code in map(language, languages):
        say(f"Getting the pipeline for {code} …")
        say(f"{install(code, size)} is installed.")
