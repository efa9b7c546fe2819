"""The sense inventory: which translations of a word are its senses, and the table that has them."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from somagent.corpus.formats import table
from somagent.corpus.text import fold
from somagent.methods.senses.distinctness import Translation, compare, compare_at_best, cosine, fits

Inventory = dict[str, dict[str, list[str]]]  # word → sense → the translations that mean it
COLUMNS = ("word", "sense", "translation")
MOST_SENSES = 6
_LEAST_RARE_LINKS = 2  # A single link may be an error of alignment.


class Limits(NamedTuple):
    """What a sense needs. The settings of the Semantic agent describe these."""

    least_count: int
    least_share: float
    least_distinctness: float


class Entry(NamedTuple):
    """A word with its translations, from the commonest down."""

    tag: str  # its usual part of speech, or empty
    links: int  # to any translation, listed or not
    translations: list[Translation]

    def frequent(self, limits: Limits) -> list[Translation]:
        """List the translations that could be a sense, if rarer ones made up half of its share."""
        needed = max(limits.least_count, limits.least_share * self.links / 2)
        return [translation for translation in self.translations if translation.links >= needed]


def may_be_ambiguous(entry: Entry, limits: Limits) -> bool:
    """Whether the word could have two senses, if only their contexts differ enough."""
    frequent = entry.frequent(limits)
    return any(
        compare_at_best(frequent[:1], other, entry.tag).distinctness >= limits.least_distinctness
        for other in frequent[1:]
    )


def find_senses(entry: Entry, limits: Limits, seed: int) -> dict[str, list[str]]:
    """Group a word's translations into senses, each named after its commonest one.

    From the commonest down, a frequent translation joins the closest sense that it is the same as,
    or begins a new one if it is clearly distinct from all. A translation in doubt is in no sense.
    """
    frequent = entry.frequent(limits)
    senses = [frequent[:1]]
    for translation in frequent[1:]:
        if not translation.examples:
            continue
        distinctness = 1.0
        for sense in _closest_first(senses, translation):
            comparison = compare(sense, translation, entry.tag, seed)
            if comparison.is_same:
                sense.append(translation)
                break
            distinctness = min(distinctness, comparison.distinctness)
        else:
            if distinctness >= limits.least_distinctness:
                senses.append([translation])

    # Rare translations are compared with the frequent ones only, so that no chain of them drifts.
    members = {sense[0].name: list(sense) for sense in senses}
    for rare in entry.translations[len(frequent) :]:
        fitting = [sense for sense in _closest_first(senses, rare) if fits(sense, rare)]
        if fitting and rare.links >= _LEAST_RARE_LINKS:
            members[fitting[0][0].name].append(rare)
    kept = [
        (name, [member.name for member in sense])
        for name, sense in members.items()
        if sum(member.links for member in sense) >= limits.least_share * entry.links
    ]
    return dict(kept[:MOST_SENSES])


def _closest_first(
    senses: Sequence[list[Translation]], translation: Translation
) -> list[list[Translation]]:
    return sorted(senses, key=lambda sense: -cosine(sense, translation))


def read_inventory(path: Path) -> Inventory:
    """Read the user's own senses from a table of word, sense and translation."""
    inventory: Inventory = {}
    for word, sense, translation in table.read(path, COLUMNS):
        inventory.setdefault(fold(word), {}).setdefault(sense, []).append(fold(translation))
    return inventory
