"""What a run's links say about words: how often each is translated by which."""

from collections import Counter, defaultdict

from somagent.blackboard import topics
from somagent.corpus.trees import Parse
from somagent.runs.run import Run

_USUAL_ONE_IN = 3  # A translation is a usual one if it has one in so many of a word's links.


def lexicon(run: Run, *, lemmas: bool = False) -> Counter[tuple[str, str]]:
    """How often two folded words, or lemmas where the run has them, are linked."""
    counts: Counter[tuple[str, str]] = Counter()
    for view in run.views():
        parse = view.get(topics.PARSE) if lemmas else None
        parse = parse or Parse(None, None)
        sides = [
            trees.lemma if trees else side.words
            for side, trees in zip(view.text.sides, parse.sides, strict=True)
        ]
        linked_tokens = view[topics.LINKS].links.tokens(view.text)
        words = (side.folded_at(tokens) for side, tokens in zip(sides, linked_tokens, strict=True))
        counts.update(zip(*words, strict=True))
    return counts


def by_source(counts: Counter[tuple[str, str]]) -> dict[str, Counter[str]]:
    """Each source word's translations, commonest first. Only words of letters alone are kept."""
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
        if _USUAL_ONE_IN * count >= targets.total()
    ]
