"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

RunFolder = Annotated[Path, Argument(metavar="RUN", help="A folder written by `align --out`.")]
SourceLanguage = Annotated[str | None, Option(metavar="L", help="The source language, as in de.")]
TargetLanguage = Annotated[str | None, Option(metavar="L", help="The target language.")]
Society = Annotated[
    str | None,
    Option(
        metavar="NAME|FILE.yaml",
        help="fast, default, contextual, best or your own. Without it: default where the "
        "languages are known, else fast.",
    ),
]
Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a setting, as in agents.semantic.width=20."),
]
Force = Annotated[bool, Option("--force", help="Replace what an earlier command wrote at --out.")]
Encoding = Annotated[
    str, Option(metavar="NAME", help="Of the input. Default: UTF-8.", show_default=False)
]
Json = Annotated[bool, Option("--json", help="Print JSON, an object a line.")]
OneBased = Annotated[bool, Option("--one-based", help="The gold's indices count from 1.")]
