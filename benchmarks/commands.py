"""Every command and its Python call, on a small and a large input. Run it on an idle machine.

A command is timed as a whole process. A call is timed in this process, after one on a small input
has loaded what it needs. Each way makes its own runs, so neither uses the other's index.
"""

import contextlib
import shlex
import shutil
import tempfile
import time
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape

import somagent
from benchmarks import data
from benchmarks.speed import SOMAGENT, measure
from somagent.corpus.formats import pharaoh, triple_bar
from somagent.corpus.lines import read_lines

SMALL, LARGE = 100, 10_000  # pairs
_TUNING = 500  # pairs at most
_NAMED, LANGUAGES = "--src-lang de --tgt-lang en", {"src_lang": "de", "tgt_lang": "en"}
_CZECH = "--society fast --src-lang en --tgt-lang cs"
_SWEEP = "{gold: gold.tsv, societies: [fast], seeds: [0], ablation: true}"
_EXPERIMENT = """
society: fast
settings: {knowledge: false}
pairs: {de-en: {train: ["corpus.{lang}"], tune: "tune.{lang}", test: "new.{lang}"}}
variants: {baseline: {}}
"""


class Job(NamedTuple):
    """A command, and the call that does the same. Either may have no counterpart."""

    label: str
    command: str | None
    call: Callable[[], object] | None = None


def _lines(name: str) -> list[str]:
    return list(read_lines(Path(name)))


def _pairs(stem: str) -> data.Pairs:
    return list(zip(_lines(f"{stem}.de"), _lines(f"{stem}.en"), strict=True))


def _rows(name: str) -> list[list[str]]:
    return [line.split("\t") for line in _lines(name)[1:]]


JOBS = (
    Job(
        "`align`, `fast`",
        "align corpus.txt --society fast",
        lambda: somagent.align(_pairs("corpus"), society="fast", links_only=True).links(),
    ),
    Job(
        "`align --out`, `default`",
        f"align corpus.txt --society default {_NAMED} --out run",
        lambda: somagent.align_files("corpus.txt", society="default", out="run", **LANGUAGES),
    ),
    Job(
        "`align RUN --out`, `fast`",
        "align run --society fast --out fast",
        lambda: somagent.align(somagent.load("run"), society="fast", out="fast"),
    ),
    Job(
        "`align --model` of `default` ¹",
        "align new.de new.en --model run --out new",
        lambda: somagent.align(_pairs("new"), model="run", out="new"),
    ),
    Job(
        "`align --learn` into `fast` ¹",
        "align new.de new.en --model fast --learn",
        lambda: somagent.align(_pairs("new"), model="fast", learn=True, links_only=True),
    ),
    Job(
        "`align`, `contextual` ¹",
        f"align new.de new.en --society contextual {_NAMED}",
        lambda: somagent.align(_pairs("new"), society="contextual", links_only=True, **LANGUAGES),
    ),
    Job("`stream`, `fast`", None, lambda: somagent.stream(_pairs("corpus"), "fast")),
    Job("Every pair of a run", None, lambda: iter(somagent.load("run"))),
    Job("`link_table`", None, lambda: somagent.link_table(somagent.load("run"))),
    Job("`links`", "links run", lambda: somagent.format_links("run")),
    Job(
        "`links --format giza`",
        "links run --format giza",
        lambda: somagent.format_links("run", "giza"),
    ),
    Job("`explain`", "explain run 50", lambda: somagent.load("run").explain(50)),
    Job("`explain --link`", "explain run 50 --link 1-1"),
    Job("`trace --word`", "trace run --word Jahr"),
    Job("`diff`", "diff run fast"),
    Job("`view --export`", "view run --export page.html --pairs 1-50"),
    Job(
        "A concordance",
        None,
        lambda: somagent.RunIndex(somagent.load("run")).concordance("Jahr", 0),
    ),
    Job("`catenae`", "catenae run", lambda: somagent.catena_pairs("run")),
    Job(
        "`catenae --non-literal`",
        "catenae run --non-literal",
        lambda: somagent.non_literal_catenae("run"),
    ),
    Job(
        "`catenae --export`",
        "catenae run --export catenae",
        lambda: somagent.export_catenae("run", "catenae"),
    ),
    Job("`cognates RUN`", "cognates run"),
    Job("`cognates RUN --false-friends`", "cognates run --false-friends"),
    Job(
        "`cognates`, word lists",
        "cognates de.freq en.freq",
        lambda: somagent.find_cognates("de.freq", "en.freq"),
    ),
    Job(
        "`rules learn --out`",
        "rules learn run --out rules.tdl",
        lambda: somagent.learn_rules_from_run("run"),
    ),
    Job("`rules apply` ¹", "rules apply rules.tdl new"),
    Job(
        "`senses export`",
        "senses export run",
        lambda: somagent.SenseTagger("run").export(),
    ),
    Job(
        "`senses learn` ²",
        "senses learn senses.tsv --lang de --out senses",
        lambda: somagent.learn_senses(_rows("senses.tsv"), "de", out="senses"),
    ),
    Job(
        "`senses tag` ²",
        "senses tag senses senses.tsv",
        lambda: somagent.SenseTagger("senses").tag(row[:2] for row in _rows("senses.tsv")),
    ),
    Job("`senses show` ²", "senses show senses"),
    Job("`glossary RUN`", "glossary run", lambda: somagent.glossary("run").terms),
    Job("`check RUN`", "check run", lambda: somagent.check("run")),
    Job(
        "`filter`",
        f"filter corpus.txt {_NAMED}",
        lambda: somagent.filter_pairs("corpus.txt", **LANGUAGES),
    ),
    Job(
        "`project`, TMX, `fast`",
        "project corpus.tmx --society fast --out tagged.tmx",
        lambda: somagent.project_tags("corpus.tmx", society="fast"),
    ),
    Job(
        "`project`, IOB, `fast`",
        "project corpus.conll corpus.en --society fast",
        lambda: somagent.project_conll("corpus.conll", "corpus.en", society="fast"),
    ),
    Job(
        "`sentences`, `fast`",
        "sentences corpus.de corpus.en --society fast",
        lambda: somagent.align_sentences(Path("corpus.de"), Path("corpus.en"), society="fast"),
    ),
    Job(
        "`sentences`, `best` ¹",
        "sentences new.de new.en",
        lambda: somagent.align_sentences(Path("new.de"), Path("new.en")),
    ),
    Job("`export`", "export run --out moses", lambda: somagent.export_tables("run", "moses")),
    Job(
        "`translate train`",
        "translate train run --tune tune.de tune.en --out system",
        lambda: somagent.train_system("run", _pairs("tune"), out="system"),
    ),
    Job(
        "`translate run` ¹",
        "translate run system new.de",
        lambda: somagent.load_system("system").translate(_lines("new.de")),
    ),
    Job("`translate noun-phrases`", "translate noun-phrases run"),
    Job(
        "`translate score`",
        "translate score corpus.en corpus.de",
        lambda: somagent.score_translations(_lines("corpus.de"), _lines("corpus.en")),
    ),
    Job(
        "`experiment`, `fast`",
        "experiment experiment.yaml",
        lambda: somagent.run_experiment("experiment.yaml"),
    ),
    Job(
        "`evaluate` ³",
        "evaluate gold.tsv gold.links",
        lambda: somagent.evaluate("gold.tsv", "gold.links"),
    ),
    Job(
        "`train-arbiter`, `fast` ³",
        f"train-arbiter gold.tsv {_CZECH} --out arbiter.npz",
        lambda: somagent.train_arbiter("gold.tsv", "arbiter.npz", society="fast"),
    ),
    Job(
        "`train-adapter`, one epoch ³",
        "train-adapter gold.tsv --epochs 1 --out adapter.npz",
        lambda: somagent.train_adapter("gold.tsv", "adapter.npz", epochs=1),
    ),
    Job(
        "`simulate`, `fast`'s ablation ³",
        "simulate sweep.yaml --out sweep",
        lambda: somagent.simulate("sweep.yaml", "sweep"),
    ),
    Job("`society check`, `default`", "society check default"),
)


def write_inputs(folder: Path, size: int, into: Path) -> None:
    """Write a corpus of so many pairs, and what else the jobs read."""

    def write(name: str, lines) -> None:
        (into / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")

    into.mkdir()
    news = data.parallel(folder, "text/news-later.de-en", "de", "en")
    corpus, new, tuning = news[:size], news[size:][: size // 5], news[-min(size, _TUNING) :]
    for stem, pairs in (("corpus", corpus), ("new", new), ("tune", tuning)):
        for side, language in enumerate(LANGUAGES.values()):
            write(f"{stem}.{language}", (pair[side] for pair in pairs))
    for side, language in enumerate(LANGUAGES.values()):
        counts = Counter(w for pair in corpus for w in pair[side].lower().split() if w.isalpha())
        write(f"{language}.freq", (f"{word}\t{count}" for word, count in counts.items()))
    write("corpus.txt", (triple_bar.join(*pair) for pair in corpus))
    write("corpus.tmx", _tmx(corpus))
    write("corpus.conll", (line for source, _ in corpus for line in _iob(source)))
    senses = [line.split("\t") for line in read_lines(folder / "senses/mucow.de-en.tsv")]
    examples = ("\t".join((row[2], row[5], row[3])) for row in senses[1 : size + 1])
    write("senses.tsv", ["word\tsentence\tsense", *examples])
    gold = data.classic(folder, "en-cs").gold[:size]
    links = [pharaoh.line(pair.sure, pair.possible).strip() for pair in gold]
    write("gold.tsv", ("\t".join((*p.text, found)) for p, found in zip(gold, links, strict=True)))
    write("gold.links", (pharaoh.line(pair.sure, pair.sure).strip() for pair in gold))
    write("sweep.yaml", [_SWEEP])
    write("experiment.yaml", [_EXPERIMENT])


def _tmx(pairs: data.Pairs) -> Iterator[str]:
    """A memory in which each source has a tag round its longest word."""
    yield '<tmx version="1.4"><header srclang="de"/><body>'
    for source, target in pairs:
        word = max(source.split(), key=len)
        before, _, after = map(escape, source.partition(word))
        tagged = f'{before}<bpt i="1">b</bpt>{escape(word)}<ept i="1">/b</ept>{after}'
        yield f'<tu><tuv xml:lang="de"><seg>{tagged}</seg></tuv>'
        yield f'<tuv xml:lang="en"><seg>{escape(target)}</seg></tuv></tu>'
    yield "</body></tmx>"


def _iob(sentence: str) -> Iterator[str]:
    """The same word as a labelled span."""
    longest = max(words := sentence.split(), key=len)
    yield from (f"{word}\t{'B-X' if word is longest else 'O'}" for word in words)
    yield ""


def _command_seconds(job: Job) -> float | None:
    if not job.command:
        return None
    arguments = shlex.split(job.command)
    found_faults = (1,) if arguments[0] == "check" else ()
    return measure((*SOMAGENT, *arguments), statuses=(0, *found_faults)).seconds


def _call_seconds(job: Job) -> float | None:
    if not job.call:
        return None
    began = time.perf_counter()
    if isinstance(result := job.call(), Iterator):
        deque(result, maxlen=0)
    return time.perf_counter() - began


def main() -> None:
    parser = data.arguments(__doc__)
    parser.add_argument("--pairs", type=int, default=LARGE, help="of the large input")
    parser.add_argument("--only", nargs="+", default=[""], help="words in the jobs' labels")
    parser.add_argument("--work", type=Path, help="a folder that keeps the runs between calls")
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # The notices about the corpus are beside the point.
    columns = [(SMALL, _call_seconds)]  # This one compiles and imports, and is not shown.
    columns += [
        (n, way) for way in (_command_seconds, _call_seconds) for n in (SMALL, options.pairs)
    ]
    with tempfile.TemporaryDirectory() as scratch:
        folders = [(options.work or Path(scratch)) / str(n) for n in range(len(columns))]
        for (size, _), folder in zip(columns, folders, strict=True):
            if not folder.exists():
                write_inputs(options.data, size, folder)
        data.row("Seconds", ["Command, small", "large", "Python, small", "large"])
        for job in JOBS:
            if any(word in job.label for word in options.only):
                times = [_timed(way, job, f) for (_, way), f in zip(columns, folders, strict=True)]
                data.row(job.label, list(map(_shown, times[1:])))


def _timed(way: Callable[[Job], float | None], job: Job, folder: Path) -> float | None:
    """Time a job in a folder, from which any earlier output of that job is first removed."""
    words = shlex.split(job.command or "")
    with contextlib.chdir(folder):
        for flag in {"--out", "--export"}.intersection(words):
            output = Path(words[words.index(flag) + 1])
            shutil.rmtree(output) if output.is_dir() else output.unlink(missing_ok=True)
        return way(job)


def _shown(seconds: float | None) -> str:
    return "" if seconds is None else f"{seconds:.{2 if seconds < 1 else 1}f}"


if __name__ == "__main__":
    main()
