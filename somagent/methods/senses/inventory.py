"""The sense inventory: which translations of a lemma are merged into one sense.

A lemma's senses are its distinct translations. `_merge_translations` merges two of them if they
are forms of one word (`_spelled_alike`) or if they are near-synonyms (`_are_synonyms`).
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from os.path import commonprefix
from pathlib import Path

from rapidfuzz.distance import Indel

from somagent.corpus.formats import table
from somagent.corpus.text import fold

Inventory = dict[str, dict[str, list[str]]]  # lemma → sense → the translations that mean it

_MOST_SENSES = 6
_MOST_TRANSLATIONS = 4 * _MOST_SENSES  # A lemma's rarer translations are not considered.

# Two translations are forms of one word if they begin alike and are similar throughout.
_SIMILAR_PREFIX = 2  # letters
_LEAST_SIMILARITY = 0.7
# They are so too if they share a stem, which has to cover most of the shorter one.
_STEM_LETTERS = 4
_SHORT_STEM_LETTERS = 3  # This is enough where it is the whole of the shorter word.
_STEM_SHARE = 0.6

# Two translations are near-synonyms if the other lemmas that they translate overlap this much.
_SYNONYM_COSINE = 0.3
_SYNONYM_LINKS = 2  # One shared link may be an error of alignment.


def find_senses(
    link_counts: Counter[tuple[str, str]], least_count: int, least_share: float
) -> Inventory:
    """Return the lemmas that have several senses, the most frequent first.

    `link_counts` is by lemma and translation. A sense needs `least_count` links, and `least_share`
    of those of its lemma.
    """
    translations_of: defaultdict[str, Counter[str]] = defaultdict(Counter)
    lemmas_of: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for (lemma, translation), count in sorted(link_counts.items()):
        translations_of[lemma][translation] = lemmas_of[translation][lemma] = count
    inventory = {}
    for lemma, counts in sorted(translations_of.items(), key=lambda entry: -entry[1].total()):
        needed = max(least_count, least_share * counts.total())
        if counts.total() < 2 * needed:  # There are too few links for two senses.
            continue
        senses = _merge_translations(lemma, counts, lemmas_of)
        sizes = Counter({name: sum(counts[word] for word in senses[name]) for name in senses})
        kept = [name for name, size in sizes.most_common(_MOST_SENSES) if size >= needed]
        if len(kept) > 1:
            inventory[lemma] = {name: senses[name] for name in kept}
    return inventory


def _merge_translations(
    lemma: str, counts: Counter[str], lemmas_of: Mapping[str, Mapping[str, int]]
) -> dict[str, list[str]]:
    """Group the translations of a lemma into senses, each named after its commonest one.

    From the commonest down, a translation joins the first sense whose name it is spelled like, or
    else is a synonym of. If there is none, it begins a new sense.
    """
    senses: dict[str, list[str]] = {}
    for word, count in counts.most_common(_MOST_TRANSLATIONS):
        sense = next((name for name in senses if _spelled_alike(name, word)), None)
        if sense is None and count > 1:
            synonyms = (
                name for name in senses if _are_synonyms(lemmas_of[name], lemmas_of[word], lemma)
            )
            sense = next(synonyms, None)
        senses.setdefault(sense or word, []).append(word)
    return senses


def _spelled_alike(first: str, second: str) -> bool:
    """Tell whether two words are inflections or derivations of one, as far as spelling shows."""
    prefix, shorter = len(commonprefix([first, second])), min(len(first), len(second))
    if prefix >= max(min(_STEM_LETTERS, shorter), _SHORT_STEM_LETTERS, _STEM_SHARE * shorter):
        return True
    return (
        prefix >= _SIMILAR_PREFIX
        and Indel.normalized_similarity(first, second) >= _LEAST_SIMILARITY
    )


def _are_synonyms(first: Mapping[str, int], second: Mapping[str, int], lemma: str) -> bool:
    """Tell whether two translations of `lemma` also translate the same other lemmas.

    Near-synonyms do, and different senses do not. Each is given as its link counts by lemma, and
    the measure is the cosine of the square roots of those counts.
    """
    shared_lemmas = (first.keys() & second.keys()) - {lemma}
    overlap = sum(math.sqrt(first[other] * second[other]) for other in shared_lemmas)
    first_total, second_total = (sum(counts.values()) - counts[lemma] for counts in (first, second))
    norm = math.sqrt(first_total * second_total)
    return overlap >= _SYNONYM_LINKS and overlap > _SYNONYM_COSINE * norm


def read_inventory(path: Path) -> Inventory:
    """Read the user's own senses from a table of word, sense and translation."""
    inventory: Inventory = {}
    for word, sense, translation in table.read(path, ("word", "sense", "translation")):
        inventory.setdefault(fold(word), {}).setdefault(sense, []).append(fold(translation))
    return inventory
