import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import somagent
from somagent.cli import options, terminal

if TYPE_CHECKING:
    from somagent.runs.run import Run

SAMPLE = Path(__file__).parents[1] / "sample"
_SHOWN = "spielen"


def _objects_by_sense(run: "Run") -> dict[str, Counter[str]]:
    """Count the objects of the shown verb by the sense that it had before its link was known."""
    from somagent.blackboard import topics

    objects: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for view in run.views():
        trees, senses = view[topics.PARSE].source, view[topics.SENSES].from_source_alone
        assert trees is not None
        for token in (trees.related(("obj",)) & ~trees.tagged(("PRON",))).nonzero()[0]:
            verb = trees.head[token]
            if trees.lemma[verb] == _SHOWN and senses[verb]:
                objects[senses[verb]][view.text.source.words[token]] += 1
    return objects


def demo(
    out: Annotated[Path | None, Option(metavar="RUN", help="Also write a run folder.")] = None,
    force: options.Force = False,
) -> None:
    """Run the `default` society on a small German-Spanish sample, which is already parsed."""
    began = time.perf_counter()
    with terminal.progress() as progress:
        sides = SAMPLE / "de.conllu", SAMPLE / "es.conllu"
        run = somagent.align_files(
            *sides,
            src_lang="de",
            tgt_lang="es",
            society="default",
            out=out,
            force=force,
            progress=progress,
        )
    terminal.summarise([run.summary], time.perf_counter() - began)
    print(run.explain(1))
    objects = _objects_by_sense(run)
    print(f"\nWhat the map makes of '{_SHOWN}', from the German context alone:")
    for sense, words in sorted(objects.items()):
        print(f"  {sense:<8}{', '.join(word for word, _ in words.most_common(8))}")
