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
        help="fast, default, contextual, best or your own. Without it: contextual for a small "
        "corpus; else default where the languages are known or one side can be parsed; else fast.",
    ),
]
Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a setting, as in agents.semantic.width=20."),
]
Force = Annotated[bool, Option("--force", help="Replace what an earlier command wrote at --out.")]
TrustCode = Annotated[
    bool,
    Option("--trust-code", help="Run the agent classes, pipelines and encoders that a run names."),
]
Encoding = Annotated[
    str, Option(metavar="NAME", help="The input's encoding. Default: UTF-8.", show_default=False)
]
Json = Annotated[bool, Option("--json", help="Print JSON, an object a line.")]
OneBased = Annotated[bool, Option("--one-based", help="The gold's indices count from 1.")]
Corpus = Annotated[
    Path,
    Argument(metavar="CORPUS|RUN", help="Anything that `align` reads, or a run folder."),
]
Files = Annotated[
    list[Path],
    Argument(
        metavar="CORPUS…|RUN",
        help="Bilingual files or folders, two parallel files, or a run folder.",
    ),
]
Text = Annotated[
    list[Path] | None,
    Option(
        metavar="FILE",
        help="A bilingual file or folder to learn from as well. It gets no results.",
    ),
]
Target = Annotated[
    Path | None, Argument(metavar="[TARGET]", help="The target side: parallel lines or CoNLL-U.")
]
Model = Annotated[
    Path | None, Option(metavar="RUN", help="Use what this run learned, without training.")
]
Tokenized = Annotated[bool, Option("--tokenized", help="Split at white space only.")]
Columns = Annotated[
    tuple[str, str] | None,
    Option(
        metavar="SOURCE TARGET",
        help="A table's columns, by name or number. Default: by its header.",
    ),
]
Sheet = Annotated[
    str | None, Option(metavar="NAME", help="The sheet to read, in a workbook that has several.")
]
PairFiles = Annotated[
    list[Path] | None,
    Option(
        "--out",
        metavar="FILE",
        help="A .tmx, .xlsx, .csv, .tsv or `|||` file; or twice, for parallel files. "
        "Default: `|||` lines on standard output.",
    ),
]
FastSociety = Annotated[
    str | None, Option(metavar="NAME|FILE.yaml", help="The society. Default: fast.")
]
TermsColumns = Annotated[
    tuple[str, str] | None,
    Option(metavar="SOURCE TARGET", help="The term list's columns, by name or number."),
]
TermsSheet = Annotated[
    str | None, Option(metavar="NAME", help="The term list's sheet, in a workbook.")
]
Monolingual = Annotated[
    list[Path] | None, Option(metavar="FILE", help="More target text for the language model.")
]
SkipBad = Annotated[
    bool, Option("--skip-bad", help="Take a malformed or overlong line for an empty pair.")
]
Workers = Annotated[
    int | None, Option(min=1, metavar="N", help="The number of threads. Default: all cores.")
]
