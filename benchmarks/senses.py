"""Word senses: MuCoW from labelled examples, and Tatoeba from alignments alone."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

import somagent
from benchmarks import data
from somagent.agents.semantic import SemanticSettings, source_links
from somagent.blackboard import topics
from somagent.corpus.formats import table
from somagent.corpus.tokenise import tokenise
from somagent.methods.kernels.vectors import unit_length
from somagent.methods.senses import som
from somagent.methods.senses.contexts import contexts_for
from somagent.methods.senses.linked import Linked
from somagent.methods.senses.tagging import Clues, tag_senses
from somagent.runtime.config import load_society
from somagent.society.source_analysis import SourceAnalyser

FOLDS = 5
SOCIETIES = ("config/lopez.yaml", "default", "contextual", "best")
_MINISOM_EPOCHS = 20
_HEADINGS = ["all lemmas", "those not tuned on"]


def _mucow_rows(folder: Path) -> dict[str, list[Sequence[str]]]:
    """Return the distinct rows of word, sentence and sense, by word."""
    rows = table.read(folder / "senses/mucow.de-en.tsv", ("word", "source", "sense"))
    by_word = defaultdict(list)
    for row in {row[:2]: row for row in reversed(rows)}.values():
        by_word[row[0]].insert(0, row)
    return dict(sorted(by_word.items()))


def _accuracies(results: list[tuple[str, bool]], words: Sequence[str]) -> list[float]:
    """Score (word, right) over all words, and over those that no setting was tuned on."""
    tuned = set(words[::3])
    right, is_tuned = np.array([(right, word in tuned) for word, right in results]).T
    return [100 * right.mean(), 100 * right[~is_tuned].mean()]


def mucow(folder: Path, societies: Sequence[str]) -> None:
    by_word = _mucow_rows(folder)
    folds = [[row for rows in by_word.values() for row in rows[n::FOLDS]] for n in range(FOLDS)]
    data.row("MuCoW", _HEADINGS)
    for society in societies:
        results = []
        for held in folds:
            examples = [row for fold in folds if fold is not held for row in fold]
            tags = somagent.learn_senses(examples, "de", society=society).tag(r[:2] for r in held)
            results += [(row[0], tag.sense == row[2]) for row, tag in zip(held, tags, strict=True)]
        data.row(f"`{society}`", _accuracies(results, list(by_word)))


def _minisom_map(contexts, senses, width: int, seed: int, *, supervised: bool) -> som.Map:
    """Train a map with MiniSom alone, on whole contexts, and label it as `som.train_map` does."""
    centre = contexts.mean(axis=0)
    contexts, one_hot = unit_length(contexts - centre), np.eye(senses.max() + 1)[senses]
    inputs = np.hstack([contexts, one_hot]) if supervised else contexts
    repeated = np.tile(inputs, (_MINISOM_EPOCHS, 1))
    units = som.organise(repeated, width, len(repeated), seed)
    winners, _ = som.nearest_units(inputs, units)
    labels = som.label_units(one_hot, som.memberships(winners, width))
    return som.Map(centre, unit_length(units[:, : len(centre)]), labels, winners)


def maps(folder: Path) -> None:
    """Compare ways to train a word's map, on the contexts of `default`."""
    by_word, analyser = _mucow_rows(folder), SourceAnalyser(load_society("default"), "de")
    examples = {}
    for word, rows in by_word.items():
        _, sentences, senses = zip(*rows, strict=True)
        reading, tokens = analyser.read(tokenise(sentences), [word] * len(rows))
        examples[word] = contexts_for("per-word", reading, tokens).vectors, np.array(senses)
    trainers = {
        "MiniSom on the contexts": partial(_minisom_map, supervised=False),
        "MiniSom on the contexts and their senses": partial(_minisom_map, supervised=True),
        "MiniSom's order, then the batch step and LVQ": som.train_map,
    }
    data.row("MuCoW", _HEADINGS)
    for name, train in trainers.items():
        results = []
        for word, (contexts, senses) in examples.items():
            for fold in range(FOLDS):
                held = np.arange(len(senses)) % FOLDS == fold
                names, numbers = np.unique(senses[~held], return_inverse=True)
                trained = train(contexts[~held], numbers, SemanticSettings().width, 0)
                read = som.read_map(trained.centre, trained.units, trained.labels, contexts[held])
                right = names[read.probabilities.argmax(axis=1)] == senses[held]
                results += [(word, found) for found in right]
        data.row(name, _accuracies(results, list(by_word)))


def tatoeba(folder: Path) -> None:
    """Learn senses from the links of four fifths of the pairs, and tag the source of the rest.

    A token's true sense is read from the links of `fast`, which knows no senses. An abstention is
    an error.
    """
    pairs = list(dict(data.parallel(folder, "text/tatoeba-pivot.de-es", "de", "es")).items())
    random.Random(0).shuffle(pairs)
    held, training = pairs[: len(pairs) // FOLDS], pairs[len(pairs) // FOLDS :]
    run = somagent.align(training, src_lang="de", tgt_lang="es", settings={"lessons": 1})
    plain = somagent.align(held, model=somagent.align(pairs, society="fast"))
    memory, right, tokens = run.learned["semantic"].learned, defaultdict(Counter), Counter()
    for view, plain_view in zip(
        somagent.align(held, model=run).views(), plain.views(), strict=True
    ):
        readings = source_links(view)[:2]
        linked = Linked.source(view.text, readings, plain_view[topics.LINKS])
        alone = tag_senses([memory], readings[0], SemanticSettings().least_confidence, Clues())
        for token, _, (word, translation) in zip(*linked.translated(), strict=True):
            number = memory.index.get(word)
            if token not in alone.tokens or translation not in memory.sense_numbers[number]:
                continue
            truth = memory.name_of(number, memory.sense_numbers[number][translation])
            commonest = memory.name_of(number, 0)
            choices = commonest, alone.labels[token], view[topics.SENSES].from_source_alone[token]
            for group in {"all words", word} & {"all words", "spielen"}:
                tokens[group] += 1
                right[group].update(n for n, choice in enumerate(choices) if choice == truth)
    data.row(f"% right; {len(memory.words)} words", ["commonest sense", "map", "map and rules"])
    for group, count in tokens.items():
        data.row(f"{group}, {count:,} tokens", [100 * right[group][n] / count for n in range(3)])


def main() -> None:
    parser = data.arguments(__doc__)
    names = ["mucow", "maps", "tatoeba"]
    parser.add_argument("--parts", nargs="+", choices=names, default=names)
    parser.add_argument("--societies", nargs="+", default=SOCIETIES, help="for MuCoW")
    options = parser.parse_args()
    parts = {"mucow": partial(mucow, societies=options.societies), "maps": maps, "tatoeba": tatoeba}
    for name in options.parts:
        parts[name](options.data)


if __name__ == "__main__":
    main()
