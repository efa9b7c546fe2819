from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from somagent.cli import options, terminal
from somagent.corpus.lines import UTF_8


def train_arbiter(
    gold: Annotated[
        Path, Argument(metavar="GOLD", help="Tokenised source, target and links, between tabs.")
    ],
    out: Annotated[Path, Option(metavar="FILE.npz", help="Where to write the weights.")],
    text: Annotated[
        list[Path] | None,
        Option(
            metavar="CORPUS",
            help="More text, tokenised like the gold, for the agents' statistics. "
            "Give it twice for two parallel files.",
        ),
    ] = None,
    src_lang: options.SourceLanguage = None,
    tgt_lang: options.TargetLanguage = None,
    society: options.Society = None,
    fresh: Annotated[
        bool, Option("--fresh", help="Start from nothing, not from the society's weights.")
    ] = False,
    one_based: options.OneBased = False,
    force: options.Force = False,
    encoding: options.Encoding = UTF_8,
) -> None:
    """Adapt the Arbiter to your own gold links and your own agents."""
    from somagent.experiments.adapting import train_arbiter

    with terminal.progress() as progress:
        report = train_arbiter(
            gold,
            out,
            text=text or (),
            src_lang=src_lang,
            tgt_lang=tgt_lang,
            society=society,
            fresh=fresh,
            one_based=one_based,
            force=force,
            encoding=encoding,
            progress=progress,
        )
    terminal.say(str(report))
    terminal.say(f"Wrote {out}, trained on all pairs. Set agents.arbiter.weights to it.")
