"""German to Spanish: the society against fast_align's links, each switch, SAMT, and Thot."""

import statistics
import tempfile
import time
from pathlib import Path

import somagent
from benchmarks import data, peers, thot
from benchmarks.speed import SOMAGENT, measure, report
from somagent.corpus.aligned import Sentences
from somagent.corpus.formats import pharaoh
from somagent.corpus.tokenise import tokenise
from somagent.runtime.workers import Workers
from somagent.translation.building import Builder
from somagent.translation.experiment import translate_with
from somagent.translation.scoring import References, p_value
from somagent.translation.settings import Settings
from somagent.translation.training import HeldOut, tuned, untuned

_TRAINING = ("text/news", "text/europarl.de-es", "text/tatoeba.de-es")


class SetUp:
    def __init__(self, folder: Path, scratch: Path) -> None:
        self.scratch, self.folder = scratch, scratch / "run"
        self.tuning = data.parallel(folder, "test-sets/flores", "de", "es")[:500]
        self.testing = data.parallel(folder, "test-sets/newstest2013", "de", "es")
        if not self.folder.exists():
            pairs = [pair for stem in _TRAINING for pair in data.parallel(folder, stem, "de", "es")]
            somagent.align(pairs, src_lang="de", tgt_lang="es", out=self.folder)
        self.run, self.links = somagent.load(self.folder), scratch / "fast_align.links"
        if not self.links.exists():
            tokens = (
                (self.folder / f"tokens.{n}").read_text().splitlines() for n in ("src", "tgt")
            )
            found = peers.fast_align(list(zip(*tokens, strict=True)))
            self.links.write_text("".join(pharaoh.line(links, links) for links in found))
        self.builder, self.references = Builder(self.run), References([t for _, t in self.testing])
        self.tune, self.test = HeldOut(self.tuning, self.run), HeldOut(self.testing, self.run)

    def scores(self, seeds: int, links=None, **settings):
        with Workers() as workers:
            system = untuned(self.builder, Settings(**settings), self.tune, links, "")
            systems = tuned(system, self.tune, range(seeds), workers)
            translations, unknown = translate_with(systems, self.test, workers)
        return list(map(self.references.score, translations)), unknown


def _compare(set_up: SetUp, variants: dict, seeds: int) -> None:
    data.row("", ["BLEU", "by seed", "gain", "p", "chrF", "NIST", "unknown words, %"])
    baseline = None
    for name, settings in variants.items():
        found, unknown = set_up.scores(seeds, **settings)
        baseline = baseline or found
        bleu, chrf, nist = (
            statistics.mean(getattr(quality, n) for quality in found)
            for n in ("bleu", "chrf", "nist")
        )
        gain = bleu - statistics.mean(quality.bleu for quality in baseline)
        against = [f"{gain:+.2f}", f"{p_value(found, baseline):.3f}"] if gain else ["", ""]
        each = " ".join(f"{quality.bleu:.2f}" for quality in found)
        data.row(name, [f"{bleu:.2f}", each, *against, chrf, f"{nist:.2f}", 100 * unknown])


def society(set_up: SetUp) -> None:
    others = set_up.builder.material.read_links(set_up.links)
    variants = {
        "fast_align's links": {"links": others, "knowledge": False},
        "`default`'s links": {"knowledge": False},
        "`default`'s links and knowledge": {},
    }
    _compare(set_up, variants, 3)


def switches(set_up: SetUp) -> None:
    variants = {"`default`'s links": {"knowledge": False}}
    for name in ("senses", "compounds", "cognates", "transfer", "clauses"):
        variants[f"`{name}`"] = {"knowledge": False, name: True}
    for how in ("table", "train"):
        variants[f"`catenae: {how}`"] = {"knowledge": False, "catenae": how}
    _compare(set_up, variants, 1)


def commands(set_up: SetUp) -> None:
    """From a finished run, as a user does it."""
    files = []
    for name, pairs in (("tune", set_up.tuning), ("test", set_up.testing)):
        for side in (0, 1):
            files.append(set_up.scratch / f"{name}.{side}")
            files[-1].write_text("".join(pair[side] + "\n" for pair in pairs))
    for kind, target in (("phrase", "≤ 15 min, 6 GB in all"), ("samt", "≤ 8 GB; ≥ 5 a second")):
        folder, output = set_up.scratch / kind, set_up.scratch / f"{kind}.txt"
        options = ("--tune", *files[:2], "--system", kind, "--out", folder, "--force")
        cost = measure((*SOMAGENT, "translate", "train", set_up.folder, *options))
        report(
            f"`{kind}`: training and tuning", cost.seconds, f" s, {cost.megabytes:.0f} MB", target
        )
        cost = measure((*SOMAGENT, "translate", "run", folder, files[2]), output=output)
        bleu = set_up.references.score(output.read_text().splitlines()).bleu
        rate = len(set_up.testing) / cost.seconds
        report(
            f"`{kind}`: the test set",
            rate,
            f" sentences a second, {cost.megabytes:.0f} MB, BLEU {bleu:.2f}",
        )
    cost = measure(
        (*SOMAGENT, "export", set_up.folder, "--out", set_up.scratch / "moses", "--force")
    )
    report("`export`", cost.seconds, f" s, {cost.megabytes:.0f} MB")


def against_thot(set_up: SetUp) -> None:
    """Both with fast_align's method, and with our tokeniser, truecaser and detokeniser."""
    casings = set_up.builder.material.orthographies

    def lines(pairs: data.Pairs) -> data.Pairs:
        sides = (tokenise([pair[n] for pair in pairs]) for n in (0, 1))
        cased = (
            casing.truecase(Sentences(s.starts, s.words))
            for casing, s in zip(casings, sides, strict=True)
        )
        return list(zip(*(map(" ".join, side.tolist()) for side in cased), strict=True))

    training = [(pair.source.text, pair.target.text) for pair in set_up.run]
    translate = thot.train(lines(training), lines(set_up.tuning), set_up.scratch)
    system = somagent.train_system(set_up.run, set_up.tuning, links=set_up.links)
    sources = [source for source, _ in set_up.testing]
    system.translate(sources[:10])
    tokens, seconds = translate([source for source, _ in lines(set_up.testing)])
    began = time.perf_counter()
    ours = system.translate(sources)
    our_seconds = time.perf_counter() - began
    theirs = [casings[1].write(words, capital=True) for words in tokens]
    for name, found, took in (("`sil-thot`", theirs, seconds), ("ours", ours, our_seconds)):
        bleu = set_up.references.score(found).bleu
        data.row(name, [f"{bleu:.2f}", f"{len(sources) / took:.0f} sentences a second"])


def main() -> None:
    parts = {part.__name__: part for part in (society, switches, commands, against_thot)}
    parser = data.arguments(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--work", type=Path, help="a folder that keeps the run between calls")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        set_up = SetUp(options.data, options.work or Path(scratch))
        for name in options.parts:
            parts[name](set_up)


if __name__ == "__main__":
    main()
