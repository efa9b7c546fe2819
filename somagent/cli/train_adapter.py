from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from somagent.cli import options, terminal
from somagent.corpus.lines import UTF_8


def train_adapter(
    gold: Annotated[
        Path, Argument(metavar="GOLD", help="Tokenised source, target and links, between tabs.")
    ],
    out: Annotated[Path, Option(metavar="FILE.npz", help="Where to write the adapter.")],
    src_lang: options.SourceLanguage = None,
    tgt_lang: options.TargetLanguage = None,
    society: Annotated[
        str, Option(metavar="NAME|FILE", help="The society whose encoder is tuned.")
    ] = "contextual",
    epochs: Annotated[int, Option(min=1, help="How often each pair is shown.")] = 3,
    fresh: Annotated[
        bool, Option("--fresh", help="Start from nothing, not from the society's adapter.")
    ] = False,
    one_based: options.OneBased = False,
    force: options.Force = False,
    encoding: options.Encoding = UTF_8,
) -> None:
    """Tune the encoder on your own gold links. It needs the `neural` extra."""
    from somagent.experiments.adapter_training import train_adapter

    with terminal.progress() as progress:
        report = train_adapter(
            gold,
            out,
            src_lang=src_lang,
            tgt_lang=tgt_lang,
            society=society,
            epochs=epochs,
            fresh=fresh,
            one_based=one_based,
            force=force,
            encoding=encoding,
            progress=progress,
        )
    terminal.say(str(report))
    terminal.say(f"Wrote {out}, trained on all pairs. Set agents.contextual.adapter to it.")
