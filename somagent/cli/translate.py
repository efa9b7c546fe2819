import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

import somagent
from somagent.cli import options, terminal
from somagent.corpus.lines import UTF_8

if TYPE_CHECKING:
    from somagent.translation.system import Translation

app = Typer(no_args_is_help=True, help="Translate with what a run has learned.")
SystemFolder = Annotated[Path, Argument(metavar="SYSTEM", help="From `translate train`.")]
Input = Annotated[
    Path, Argument(metavar="[FILE]", help="Raw text. Default: standard input.", show_default=False)
]


@app.command()
def train(
    run: options.RunFolder,
    tune: Annotated[
        tuple[Path, Path], Option(metavar="SRC REF", help="Held-out sentences and translations.")
    ],
    out: Annotated[Path, Option(metavar="SYSTEM", help="The folder to write.")],
    force: options.Force = False,
    trust_code: options.TrustCode = False,
    links: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Use another aligner's links, for a baseline without the agents' knowledge.",
        ),
    ] = None,
    system: Annotated[Literal["phrase", "samt"] | None, Option(help="Default: phrase.")] = None,
    noun_phrases: Annotated[
        bool, Option("--noun-phrases", help="Translate NP/PPs in a subsystem as well.")
    ] = False,
    monolingual: options.Monolingual = None,
    lm: Annotated[Path | None, Option(metavar="FILE.arpa", help="Use this language model.")] = None,
    ngram_text: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Target text for the NP/PP reranker.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="The seed of the tuning.")] = None,
    assignments: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="A setting or a switch, as in compounds=false."),
    ] = None,
    workers: options.Workers = None,
    encoding: options.Encoding = UTF_8,
) -> None:
    """Build a translation system from a run, and tune it."""
    from somagent.runtime.yaml_file import assigned

    began = time.perf_counter()
    given = {"system": system, "noun_phrases": noun_phrases or None, "seed": seed}
    settings = assigned(assignments or ())
    settings |= {key: value for key, value in given.items() if value is not None}
    with terminal.progress() as progress:
        trained = somagent.train_system(
            run,
            tune,
            links=links,
            monolingual=monolingual or (),
            lm=lm,
            ngram_text=ngram_text or (),
            settings=settings,
            out=out,
            force=force,
            trust_code=trust_code,
            encoding=encoding,
            workers=workers,
            progress=progress,
        )
    rounds = ", ".join(f"{bleu:.1f}" for bleu in trained.tuning) or "none"
    terminal.say(f"Wrote {out} in {time.perf_counter() - began:.0f} s. BLEU in tuning: {rounds}.")
    terminal.say(trained.signature)


@app.command()
def run(
    system: SystemFolder,
    text: Input = Path("-"),
    n_best: Annotated[
        int | None, Option(min=1, max=10_000, metavar="N", help="Print lists, in Moses's format.")
    ] = None,
    xml: Annotated[
        Literal["exclusive", "inclusive"] | None,
        Option(help="Read Moses's XML markup; its translations replace or join the system's."),
    ] = None,
    workers: options.Workers = None,
    trust_code: options.TrustCode = False,
    encoding: options.Encoding = UTF_8,
) -> None:
    """Translate raw text, a line for a line, as it comes."""
    from somagent.corpus.lines import read_lines
    from somagent.society.streaming import batches

    loaded, done = somagent.load_system(system, trust_code=trust_code), 0
    for lines in batches(loaded.watching_language(read_lines(text, encoding), terminal.notify)):
        for found in loaded.n_best(lines, n_best or 1, xml=xml, workers=workers, first=done + 1):
            if n_best:
                terminal.write_text(_n_best_line(done, translation) for translation in found)
            else:
                terminal.write_text([f"{found[0].text}\n"])
            done += 1
        sys.stdout.flush()


def _n_best_line(number: int, translation: "Translation") -> str:
    values = " ".join(f"{name}= {value:.5g}" for name, value in translation.features.items())
    return f"{number} ||| {translation.text} ||| {values} ||| {translation.score:.5g}\n"


@app.command()
def score(
    references: Annotated[Path, Argument(metavar="REF", help="A translation a line.")],
    translations: Annotated[
        list[Path], Argument(metavar="HYP...", help="The first is the baseline of the others.")
    ],
    tgt_lang: options.TargetLanguage = None,
    encoding: options.Encoding = UTF_8,
) -> None:
    """Give cased BLEU, chrF and NIST, and the paired bootstrap's p for a difference in BLEU."""
    from somagent.corpus.lines import read_lines
    from somagent.translation.scoring import References, p_value

    scorer = References(list(read_lines(references, encoding)), tgt_lang)
    found = [scorer.score(list(read_lines(path, encoding)), str(path)) for path in translations]
    print("file\tBLEU\tchrF\tNIST\tp")
    for path, quality in zip(translations, found, strict=True):
        p = "" if quality is found[0] else f"{p_value([quality], found[:1]):.3f}"
        scores = f"{quality.bleu:.2f}", f"{quality.chrf:.2f}", f"{quality.nist:.3f}"
        terminal.print_rows([(str(path), *scores, p)])
    terminal.say(scorer.signature)


@app.command()
def grammar(
    system: SystemFolder,
    text: Input = Path("-"),
    trust_code: options.TrustCode = False,
    encoding: options.Encoding = UTF_8,
) -> None:
    """Print the rules of a SAMT system that apply to some text, in Joshua's format."""
    from somagent.corpus.lines import read_lines
    from somagent.translation.export import grammar_for

    terminal.write_text(
        grammar_for(somagent.load_system(system, trust_code=trust_code), read_lines(text, encoding))
    )


@app.command()
def noun_phrases(run: options.RunFolder) -> None:
    """Print a run's aligned NP/PPs, and say how many are translated as such."""
    from somagent.translation.material import Material

    material = Material(somagent.load(run))
    *groups, counts = material.noun_phrases
    pairs = material.corpus.excerpts(*groups)
    sides = (map(" ".join, side.tolist()) for side in (pairs.source, pairs.target))
    terminal.print_rows(zip(*sides, strict=True))
    terminal.say(f"{counts}\n{material.run.summary.signature}")
