"""Sense inventories: which translations are one sense, and samples of entries to label.

Targets: 85% of the different pairs kept apart, 85% of the same ones merged, 80% of entries right.
"""

import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import somagent
from benchmarks import data
from somagent.agents.semantic import SemanticSettings, source_links, target_links
from somagent.corpus.formats import table
from somagent.methods.senses import distinctness
from somagent.methods.senses.discovery import Discovery
from somagent.methods.senses.inventory import Limits
from somagent.methods.senses.linked import Linked
from somagent.methods.senses.sense_memory import Recipe

LABELLED_PAIRS = Path(__file__).with_name("samples") / "sense-pairs.tsv"
CORPORA = {"de-es": "text/news", "en-es": "text/news", "de-en": "text/news"}
_KEPT_APART = 0.9  # The line for merging is drawn so as to keep this share of senses apart.
_SAMPLE_SIZE = 50
# The labelled pairs include rarer translations than the agent lists by default.
_FITTING_LIMITS = Limits(least_count=3, least_share=0.08, least_distinctness=0.5)


def news_run(folder: Path, runs: Path, languages: str) -> somagent.Run:
    """Align the news of a language pair with `default`, unless `runs` has that run already."""
    out, (source, target) = runs / f"news-{languages}", languages.split("-")
    if not out.exists():
        pairs = data.parallel(folder, CORPORA[languages], source, target)
        somagent.align(pairs, src_lang=source, tgt_lang=target, out=out)
    return somagent.load(out)


def translation_pairs(shards: Sequence[Linked], rows: Sequence[Sequence[str]]) -> dict:
    """Give each (word, first, second) its two translations and the word's part of speech.

    A row is left out unless both have enough links, and the word's own part of speech.
    """
    settings, limits = SemanticSettings(), _FITTING_LIMITS
    recipe = Recipe(settings.method, settings.width, settings.symbol_scale, seed=0)
    discovery = Discovery(
        lambda work: map(work, shards), recipe, limits, settings.most_words, settings.most_examples
    )
    usage, words = discovery.usage(), {row[0] for row in rows}
    entries = {word: entry for word, entry in discovery.entries(usage).items() if word in words}
    discovery.sample(usage, entries)
    found = {}
    for word, first, second in (row[:3] for row in rows if row[0] in entries):
        frequent = {translation.name: translation for translation in entries[word].frequent(limits)}
        if first in frequent and second in frequent:
            found[word, first, second] = frequent[first], frequent[second], entries[word].tag
    return found


def fit(sides: dict[str, Sequence[Linked]]) -> None:
    """Print the two models of `distinctness`. The de-es rows leave out the words of the test."""
    from sklearn.linear_model import LogisticRegression

    labelled = table.read(
        LABELLED_PAIRS, ("word", "first", "second", "model-labelled", "languages")
    )
    measures, differ = [], []
    for languages, shards in sides.items():
        labels = {tuple(row[:3]): row[3] for row in labelled if row[4] == languages}
        for key, (first, second, tag) in translation_pairs(shards, list(labels)).items():
            apart = distinctness.separability(first.examples, second.examples, seed=0)
            measures.append(distinctness.measure([first], second, tag)._replace(separability=apart))
            differ.append(labels[key] == "different")
    for name, used in (("with vectors", [1] * 6), ("without vectors", [0, 1, 1, 0, 1, 1])):
        features = np.array(measures) * used
        model = LogisticRegression(C=30, max_iter=1000).fit(features, differ)
        differences = features[differ, :4] @ model.coef_[0, :4]
        one_sense = np.quantile(differences, 1 - _KEPT_APART)
        print(name, len(differ), model.coef_[0].round(2), model.intercept_.round(2), one_sense)


def pairs(folder: Path, run: somagent.Run) -> None:
    """Score the test pairs by the table that `senses export RUN --inventory` prints.

    A pair is apart only if the table has its translations under two senses of the word. A word
    that the table lacks has one sense, so its pairs are merged.
    """
    rows = table.read(folder / "senses/de-es.pairs.tsv", ("word", "first", "second", "senses"))
    inventory = somagent.SenseTagger(run).inventory()
    sense_of = {(word, translation): sense for word, sense, translation in inventory}
    listed_words = {word for word, _ in sense_of}
    outcomes = {"different": Counter[str](), "same": Counter[str]()}
    for word, first, second, label in rows:
        senses = {sense_of.get((word, first)), sense_of.get((word, second))}
        if word not in listed_words:
            outcome = "word not listed"
        elif None in senses:
            outcome = "a translation not listed"
        else:
            outcome = "two senses" if len(senses) == 2 else "one sense"
        outcomes[label][outcome] += 1
    for label, counts in outcomes.items():
        share = counts["two senses"] / counts.total()
        print(f"{label}: {counts.total()} pairs, {share:.0%} listed apart; {dict(counts)}")


def sample(run: somagent.Run, seed: int) -> None:
    """Print a random sample of the entries of both sides, to be labelled."""
    memory = run.learned["semantic"]
    entries = [
        (side, word, " | ".join(", ".join(sense.translations) for sense in part.senses_of(number)))
        for side, part in (("source", memory.learned), ("target", memory.target))
        for number, word in enumerate(part.words)
    ]
    print(f"{len(memory.learned.words)} source and {len(memory.target.words)} target words")
    for entry in sorted(random.Random(seed).sample(entries, _SAMPLE_SIZE)):
        print(*entry, sep="\t")


def main() -> None:
    parser = data.arguments(__doc__)
    parser.add_argument("runs", type=Path, help="the folder in which the news runs are kept")
    parser.add_argument("part", choices=("pairs", "fit", "sample"))
    parser.add_argument("--languages", choices=CORPORA, default="de-es", help="of the sample")
    parser.add_argument("--seed", type=int, default=0, help="of the sample")
    options = parser.parse_args()
    if options.part == "sample":
        sample(news_run(options.data, options.runs, options.languages), options.seed)
    elif options.part == "pairs":
        pairs(options.data, news_run(options.data, options.runs, "de-es"))
    else:
        sides = {}
        for source, target in (("de", "es"), ("en", "es")):
            stored = news_run(options.data, options.runs, f"{source}-{target}")
            texts = [(pair.source.text, pair.target.text) for pair in stored]
            views = list(somagent.align(texts, model=stored).views())  # These have word vectors.
            sides[f"{source}-{target}"] = list(map(source_links, views))
            sides[f"{target}-{source}"] = list(map(target_links, views))
        fit(sides)


if __name__ == "__main__":
    main()
