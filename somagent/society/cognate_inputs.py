"""The word lists and seed pairs of a cognate search, from files, runs or Python objects."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from anyascii import anyascii

from somagent.corpus.formats import word_lists
from somagent.corpus.text import fold
from somagent.errors import InputError
from somagent.methods.cognates.candidates import Pairs, WordList
from somagent.runs import lexicon, run_folder

Counts = Mapping[str, float] | str | Path  # These are counts by word, or a file of counts or text.
Seeds = Pairs | str | Path  # These are word pairs, a file of them, or a run folder.
VectorFiles = tuple[str | Path, str | Path]

_SCRIPT_SAMPLE = 1000  # A list's script is that of most of its first so many words.


def read_counts(counts: Counts, encoding: str) -> Mapping[str, float]:
    """The folded words with their counts, by falling count."""
    if isinstance(counts, str | Path):
        return word_lists.read_frequencies(Path(counts), encoding)
    folded: dict[str, float] = {}
    for written, count in counts.items():
        word = " ".join(fold(written).split())
        if word and count > 0:
            folded[word] = folded.get(word, 0) + count
    if not folded:
        raise InputError("A word list is empty. Give a positive count for each word.")
    return dict(sorted(folded.items(), key=lambda entry: -entry[1]))


def read_seeds(seeds: Seeds, encoding: str) -> Pairs:
    """The folded word pairs. Those of a run are its words' usual translations."""
    if not isinstance(seeds, str | Path):
        return [(fold(source), fold(target)) for source, target in seeds]
    if Path(seeds).is_dir():
        return lexicon.best_translations(run_folder.load(seeds))
    return word_lists.read_pairs(Path(seeds), encoding)


def build_word_lists(
    source_counts: Mapping[str, float],
    target_counts: Mapping[str, float],
    seeds: Pairs,
    vectors: VectorFiles | None,
    encoding: str,
) -> tuple[WordList, WordList]:
    """The source and the target list. The seeds' source words are added to the first."""
    source_words = list(dict.fromkeys([*source_counts, *(word for word, _ in seeds)]))
    target_words = list(target_counts)
    same_script = _script(source_words) == _script(target_words)

    def word_list(words: list[str], counts: Mapping[str, float], side: int) -> WordList:
        word_vectors = None
        if vectors:
            word_vectors = word_lists.read_vectors(Path(vectors[side]), set(words), encoding)
        return WordList(
            words=words,
            counts=np.array([counts.get(word, 0) for word in words], np.float64),
            compared=words if same_script else [anyascii(word).lower() for word in words],
            vectors=word_vectors,
        )

    return word_list(source_words, source_counts, 0), word_list(target_words, target_counts, 1)


def _script(words: Sequence[str]) -> str:
    """The commonest script, such as LATIN, which is how the Unicode names of letters begin."""
    names = (unicodedata.name(word[0], "") for word in words[:_SCRIPT_SAMPLE])
    return Counter(name.partition(" ")[0] for name in names).most_common(1)[0][0]
