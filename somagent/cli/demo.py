import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import Annotated

from typer import Option

import somagent
from somagent.cli import options, terminal

SAMPLE = Path(__file__).parents[1] / "sample"
_SHOWN = "spielen"


def demo(
    out: Annotated[Path | None, Option(metavar="RUN", help="Also write a run folder.")] = None,
    force: options.Force = False,
) -> None:
    """Run the `default` society on a small German-Spanish sample, which is already parsed."""
    began = time.perf_counter()
    with terminal.progress() as progress:
        sides = SAMPLE / "de.conllu", SAMPLE / "es.conllu"
        run = somagent.align_files(
            *sides, src_lang="de", tgt_lang="es", out=out, force=force, progress=progress
        )
    terminal.summarise([run.summary], time.perf_counter() - began)
    print(run.explain(1))
    objects: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for pair in run:
        tokens = pair.source.tokens
        for token in tokens:
            if token.relation == "obj" and token.upos != "PRON" and token.head is not None:
                verb = tokens[token.head]
                if verb.lemma == _SHOWN and verb.sense:
                    objects[verb.sense][token.text] += 1
    print(f"\nWhat the map makes of '{_SHOWN}', from the German context alone:")
    for sense, words in sorted(objects.items()):
        print(f"  {sense:<8}{', '.join(word for word, _ in words.most_common(8))}")
