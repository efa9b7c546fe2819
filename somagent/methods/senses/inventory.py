"""Senses found in a bitext: the distinct translations of a lemma."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from os.path import commonprefix
from pathlib import Path

from rapidfuzz.distance import Indel

from somagent.corpus.formats import table
from somagent.corpus.text import fold

Inventory = dict[str, dict[str, list[str]]]  # lemma → sense → the translations that mean it
_SYNONYMS = 0.3  # the cosine from which two translations are used for the same other words
_MOST_SENSES = 6


def find_senses(links: Counter[tuple[str, str]], least_count: int, least_share: float) -> Inventory:
    """From counts of (lemma, translation). Only lemmas with several senses, most frequent first."""
    translations: defaultdict[str, Counter[str]] = defaultdict(Counter)
    originals: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for (lemma, translation), count in sorted(links.items()):
        translations[lemma][translation] = originals[translation][lemma] = count
    inventory = {}
    for lemma, counts in sorted(translations.items(), key=lambda entry: -entry[1].total()):
        needed = max(least_count, least_share * counts.total())
        if counts.total() < 2 * needed:
            continue
        senses: dict[str, list[str]] = {}
        for word, count in counts.most_common(4 * _MOST_SENSES):
            home = next((sense for sense in senses if _one_family(sense, word)), None)
            if home is None and count > 1:
                mirrored = (s for s in senses if _mirror(originals[s], originals[word], lemma))
                home = next(mirrored, None)
            senses.setdefault(home or word, []).append(word)
        sizes = Counter({sense: sum(counts[w] for w in words) for sense, words in senses.items()})
        kept = [sense for sense, size in sizes.most_common(_MOST_SENSES) if size >= needed]
        if len(kept) > 1:
            inventory[lemma] = {sense: senses[sense] for sense in kept}
    return inventory


def _one_family(first: str, second: str) -> bool:
    """Inflections and derivations of one word, as far as spelling shows."""
    shared, shorter = len(commonprefix([first, second])), min(len(first), len(second))
    alike = shared >= 2 and Indel.normalized_similarity(first, second) >= 0.7
    return alike or shared >= max(min(4, shorter), 3, 0.6 * shorter)


def _mirror(first: Mapping[str, int], second: Mapping[str, int], lemma: str) -> bool:
    """Near-synonyms also share originals other than `lemma`; different senses do not."""
    shared = sum(math.sqrt(first[w] * second[w]) for w in first.keys() & second.keys() - {lemma})
    others = [sum(counts.values()) - counts[lemma] for counts in (first, second)]
    return shared >= 2 and shared > _SYNONYMS * math.sqrt(others[0] * others[1])


def read_inventory(path: Path) -> Inventory:
    inventory: Inventory = {}
    for word, sense, translation in table.read(path, ("word", "sense", "translation")):
        inventory.setdefault(fold(word), {}).setdefault(sense, []).append(fold(translation))
    return inventory
