"""What a run's links say about words: how often each is translated by which."""

from collections import Counter, defaultdict

from somagent.blackboard import topics
from somagent.corpus.trees import Parse
from somagent.runs.run import Run


def lexicon(run: Run, *, lemmas: bool = False) -> Counter[tuple[str, str]]:
    """How often two folded words, or lemmas where the run has them, are linked."""
    counts: Counter[tuple[str, str]] = Counter()
    for view in run.views():
        parse = (lemmas and view.get(topics.PARSE)) or Parse(None, None)
        sides = [
            trees.lemma if trees else side.words
            for side, trees in zip(view.text.sides, parse.sides, strict=True)
        ]
        ends = view[topics.LINKS].links.tokens(view.text)
        words = (side.folded_at(end) for side, end in zip(sides, ends, strict=True))
        counts.update(zip(*words, strict=True))
    return counts


def by_source(counts: Counter[tuple[str, str]]) -> dict[str, Counter[str]]:
    translations: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (source, target), count in counts.most_common():
        if source.isalpha() and target.isalpha():
            translations[source][target] = count
    return translations


def best_translations(run: Run) -> list[tuple[str, str]]:
    """Each word with the translations that have a third of its links, most frequent first."""
    return [
        (source, target)
        for source, targets in by_source(lexicon(run)).items()
        for target, count in targets.items()
        if 3 * count >= targets.total()
    ]
