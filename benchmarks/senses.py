"""Word senses: MuCoW from labelled examples, and Tatoeba from alignments alone."""

import random
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

import somagent
from benchmarks import data
from somagent.agents.syntactic import Syntactic
from somagent.blackboard import topics
from somagent.corpus.formats import table
from somagent.corpus.reading import Reader, Shard
from somagent.methods.senses import sense_links
from somagent.methods.senses.contexts import Reading
from somagent.methods.syntax.parsing import parse
from somagent.runtime.config import load_society
from somagent.runtime.scheduler import Society

FOLDS = 5
LOPEZ = Path("config/lopez.yaml")
_SEEN, _SECOND_SHARE = 50, 0.15


def mucow(folder: Path) -> None:
    rows = table.read(folder / "senses/mucow.de-en.tsv", ("word", "source", "sense"))
    by_word = defaultdict(list)
    for row in {row[:2]: row for row in reversed(rows)}.values():
        by_word[row[0]].insert(0, row)
    by_word = dict(sorted(by_word.items()))
    folds = [
        [row for word_rows in by_word.values() for row in word_rows[n::FOLDS]] for n in range(FOLDS)
    ]
    tuned = set(list(by_word)[::3])
    data.row("MuCoW", ["all lemmas", "those not tuned on"])
    for society in (LOPEZ, "default", "contextual", "best"):
        results = []
        for held in folds:
            tagger = somagent.learn_senses(
                [r for f in folds if f is not held for r in f], "de", society=society
            )
            tags = tagger.tag(row[:2] for row in held)
            results += [
                (tag.sense == row[2], row[0] in tuned) for row, tag in zip(held, tags, strict=True)
            ]
        right, seen = np.array(results).T
        data.row(f"`{society}`", [100 * right.mean(), 100 * right[~seen].mean()])


def tatoeba(folder: Path) -> None:
    """A held-out word's true sense is read from the links of `fast`, which knows no senses. The
    inventory is the one that the other four folds gave, and an abstention is an error."""
    pairs = list(dict(data.parallel(folder, "text/tatoeba-pivot.de-es", "de", "es")).items())
    random.Random(0).shuffle(pairs)
    folds = [[text for text, _ in Reader().shards(pairs[n::FOLDS], 10_000)] for n in range(FOLDS)]
    analysed = {
        text: (
            parse(text.source, "de_core_news_md", True),
            parse(text.target, "es_core_news_md", False),
        )
        for fold in folds
        for text in fold
    }
    with Society(load_society("fast"), [Shard(text, None) for text in analysed]) as plain:
        plain.run()
    links = {text: plain.board.view(n)[topics.LINKS] for n, text in enumerate(analysed)}

    class Parsed(Syntactic):
        def parse(self, side, number):
            return next(
                found[number] for text, found in analysed.items() if text.sides[number] is side
            )

    config = load_society("default", {"lessons": 1})
    config.agents["syntactic"] = replace(config.agents["syntactic"], agent_class=Parsed)
    counts = Counter()
    for held in folds:
        shards = [Shard(text, None) for fold in folds if fold is not held for text in fold]
        with Society(config, shards, ("de", "es")) as society:
            while society.conversation.number == 1:  # the senses are learned after the first
                society.step()
        semantic = society.runtime.members["semantic"].agent
        for text in held:
            (trees, vectors), (target_trees, _) = analysed[text]
            readings = Reading(text.source, trees, vectors), Reading(text.target, target_trees)
            _score(semantic, readings, sense_links.translated(text, readings, links[text]), counts)
    data.row(
        f"*spielen*: jugar or tocar, {counts['spielen']} tokens",
        [100 * counts["spielen right"] / counts["spielen"]],
    )
    data.row("Always jugar", [100 * counts["jugar"] / counts["spielen"]])
    errors = [100 * counts[name] / counts["tokens"] for name in ("errors", "most frequent")]
    data.row(f"Errors in {counts['tokens']:,} choices: the map; the most frequent sense", errors)
    data.row("Fewer errors, in per cent", [100 - 100 * errors[0] / errors[1]])


def _score(semantic, readings, translations, counts: Counter) -> None:
    memory, found = semantic.memory.learned, semantic.senses(readings[0]).labels
    for token, (word, translation) in zip(*translations, strict=True):
        if word == "spielen" and translation in ("jugar", "tocar"):
            counts.update(
                ["spielen", translation] + ["spielen right"] * (found[token] == translation)
            )
        number = memory.index.get(word)
        if number is not None and translation in memory.sense_numbers[number]:
            truth = memory.name_of(number, memory.sense_numbers[number][translation])
            first, *others = senses = memory.senses_of(memory.index[word])
            seen = sum(sense.seen for sense in senses)
            if seen >= _SEEN and others and others[0].seen >= _SECOND_SHARE * seen:
                counts.update(
                    {
                        "tokens": 1,
                        "errors": found[token] != truth,
                        "most frequent": first.name != truth,
                    }
                )


def main() -> None:
    parts = {part.__name__: part for part in (mucow, tatoeba)}
    parser = data.arguments(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options.data)


if __name__ == "__main__":
    main()
