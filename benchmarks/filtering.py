"""`filter` on the gold sets' pairs with seeded noise, and its time against `fast`'s."""

import random
import tempfile
from pathlib import Path

import numpy as np

import somagent
from benchmarks import data, review_data, spoiling
from benchmarks.scale import speed_pairs, write_corpus
from benchmarks.speed import SOMAGENT, measure, report
from somagent.methods.contextual import sentence_similarity

SHARES = (0, 0.1, 0.5, 0.9, 1)
FEW, SMALL_CORPORA = 20, 4  # Each set also gives so many corpora of so few pairs.
EACH_KIND = 50
MARKUP = '<p class="text"><span style="font-weight: bold">{}</span></p>'
# Each language is tested with targets in a close one.
NEIGHBOURS = {"es": "it", "pt": "es", "ru": "bg", "hu": "da"}


def filtered(pairs, languages, **options):
    options |= {"src_lang": languages[0], "tgt_lang": languages[1], "notify": lambda _: None}
    return somagent.filter_pairs(pairs, workers=1, **options)


def trial(clean, languages, share: float, **options) -> np.ndarray:
    """Misalign a share of the pairs. Return whether each is good and kept, its score, and the share
    of them that the encoder read."""
    chance = random.Random(len(clean))
    bad = spoiling.misaligned(
        clean, chance.sample(range(len(clean)), round(share * len(clean))), chance
    )
    found = filtered([bad.get(n, pair) for n, pair in enumerate(clean)], languages, **options)
    asked = found.asked / len(clean)
    return np.array([(n not in bad, not p.fault, p.score, asked) for n, p in enumerate(found)])


def kept(trials: np.ndarray) -> str:
    """Say what shares of the good and of the bad pairs were kept."""
    groups = (trials[trials[:, 0] == is_good, 1] for is_good in (1, 0))
    return " / ".join(f"{100 * group.mean():.1f}" if len(group) else "–" for group in groups)


def calibration_error(trials: np.ndarray) -> float:
    """The expected calibration error, over ten bins of the score."""
    bins = np.minimum(trials[:, 2] * 10, 9).astype(int)
    return np.abs(np.bincount(bins, trials[:, 2] - trials[:, 0])).sum() / len(trials)


def noise(options) -> None:
    print("Target: keep ≥ 95% of the clean pairs and ≤ 5% of the misaligned ones.")
    data.row("Kept, %: clean / misaligned", [f"{share:.0%} noise" for share in SHARES])
    whole, small, alone = [], [], []
    for name, languages, pairs in review_data.measured_corpora(options.data):
        whole.append([trial(pairs, languages, share) for share in SHARES])
        data.row(f"{name} ({len(pairs)})", map(kept, whole[-1]))
        alone.append([trial(pairs, languages, share, most_asked=0) for share in SHARES])
        for start in range(0, FEW * SMALL_CORPORA, FEW):
            small.append([trial(pairs[start : start + FEW], languages, share) for share in SHARES])
    groups = {"all": whole, f"{FEW} pairs at a time": small, "all, without the encoder": alone}
    for name, corpora in groups.items():
        pooled = [np.concatenate(trials) for trials in zip(*corpora, strict=True)]
        data.row(name, map(kept, pooled))
        data.row("its calibration error", map(calibration_error, pooled), 3)
        data.row("read by the encoder, %", (100 * trials[:, 3].mean() for trials in pooled), 0)


def _xl_wa(folder: Path, language: str) -> data.Pairs:
    return list(dict(data.xl_wa(folder, language, "test").corpus).items())


def kinds(options) -> None:
    print("Target: drop ≥ 90% of each kind.")
    dropped = {}
    for language, neighbour in NEIGHBOURS.items():
        pairs, seeded = _with_every_kind(*(_xl_wa(options.data, c) for c in (language, neighbour)))
        for number, pair in enumerate(filtered(pairs, ("en", language))):
            by_language = dropped.setdefault(seeded.get(number, "clean"), {})
            by_language.setdefault(language, []).append(bool(pair.fault))
    data.row("Dropped, %", [f"en-{language}" for language in NEIGHBOURS])
    for kind, by_language in sorted(dropped.items()):
        data.row(kind, [100 * np.mean(by_language[language]) for language in NEIGHBOURS])


def _with_every_kind(clean: data.Pairs, foreign: data.Pairs):
    """Return the pairs with `EACH_KIND` of each kind of noise, and the kind of each spoiled one."""
    chance = random.Random(0)
    ways = {
        "number": lambda s, t: (new := spoiling.changed_number(s, t, chance)) and (s, new),
        "wrong language": lambda s, t: chance.choice(foreign),
        "swapped": lambda s, t: (t, s),
        "untranslated": lambda s, t: (s, s),
        "truncated": lambda s, t: spoiling.truncated((s, t)),
        "lost placeholder": lambda s, t: (s.replace(" ", chance.choice((" %s ", " {n} ")), 1), t),
        "unrelated in markup": lambda s, t: tuple(map(MARKUP.format, (s, chance.choice(clean)[1]))),
    }
    pairs, seeded = list(clean), {}
    for kind, spoil in ways.items():
        untouched = [n for n in chance.sample(range(len(clean)), len(clean)) if n not in seeded]
        spoiled = [(n, new) for n in untouched if (new := spoil(*clean[n]))]
        for number, new in spoiled[:EACH_KIND]:
            pairs[number], seeded[number] = new, kind
    for number in chance.sample([n for n in range(len(clean)) if n not in seeded], EACH_KIND):
        seeded[len(pairs)] = "duplicate"
        pairs.append(
            tuple(chance.choice((side, side.lower(), f"{side} ")) for side in clean[number])
        )
    return pairs, seeded


def speed(options) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        write_corpus(speed_pairs(options.data), corpus := Path(scratch, "corpus"), options.pairs)
        fast = measure((*SOMAGENT, "align", corpus, "--tokenized", "--society", "fast"))
        ours = measure((*SOMAGENT, "filter", corpus, "--tokenized"))
    report("`fast`", fast.seconds, f" s, {fast.megabytes:.0f} MB")
    report("`filter`", ours.seconds, f" s, {ours.megabytes:.0f} MB")
    report("`filter` against `fast`", ours.seconds / fast.seconds, "× as long", "≤ 1.5×")


def main() -> None:
    parts = {part.__name__: part for part in (noise, kinds, speed)}
    parser = data.arguments(__doc__)
    parser.add_argument("--pairs", type=int, default=1_000_000, help="for the part `speed`")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    # A sentence's vectors do not depend on its batch, and the trials share most sentences.
    sentence_similarity.encode = review_data.encode_once
    for name in options.parts:
        parts[name](options)


if __name__ == "__main__":
    main()
