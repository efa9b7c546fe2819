"""Finding the senses of one side of a corpus in its links, and training their maps."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import NamedTuple, Protocol

import numpy as np

from somagent.corpus.columns import Floats
from somagent.methods.kernels.vectors import unit_length
from somagent.methods.senses.contexts import surroundings
from somagent.methods.senses.distinctness import Translation, cosine, vector_noise
from somagent.methods.senses.inventory import (
    MOST_SENSES,
    Entry,
    Inventory,
    Limits,
    find_senses,
    may_be_ambiguous,
)
from somagent.methods.senses.linked import Linked, Usage
from somagent.methods.senses.sense_memory import (
    Example,
    Recipe,
    SenseMemory,
    make_examples,
    memorise,
    origins_for,
)

# Names have no senses, and the translations of adverbs mostly differ in construction.
_AMBIGUOUS_TAGS = ("NOUN", "VERB", "ADJ", "")
_MOST_TRANSLATIONS = 4 * MOST_SENSES  # A word's rarer translations are not considered.


class Shards(Protocol):
    """Does some work on one side of every shard, and gives the results in order."""

    def __call__[Result](self, work: Callable[[Linked], Result], /) -> Iterator[Result]: ...


class _Sample(NamedTuple):
    """The examples of one shard. Their `sense` is still the translation."""

    origins: tuple[str, ...]  # what their contexts were made from
    examples: list[tuple[str, Example]]  # each with its word
    surroundings: dict[tuple[str, str], Floats]  # of the partners, summed by word and translation


@dataclass(frozen=True)
class Discovery:
    """The steps from the links of a corpus to a memory of senses."""

    shards: Shards
    recipe: Recipe
    limits: Limits
    most_words: int
    most_examples: int

    def learn(self, prescribed: Inventory, excluded: Collection[str] = ()) -> SenseMemory:
        """Learn the senses that the links show, and the `prescribed` ones in place of those."""
        usage = self.usage()
        entries = {
            word: entry
            for word, entry in self.entries(usage).items()
            if word not in prescribed and word not in excluded
        }
        doubtful = (word for word in entries if may_be_ambiguous(entries[word], self.limits))
        entries = {word: entries[word] for word in islice(doubtful, self.most_words)}
        inventory = {word: senses for word, senses in prescribed.items() if word not in excluded}
        given = {(word, name) for word in inventory for name in _sense_by_name(inventory[word])}
        origins, examples = self.sample(usage, entries, given)

        for word, entry in entries.items():
            if not may_be_ambiguous(entry, self.limits):  # The examples have narrowed that down.
                continue
            if len(senses := find_senses(entry, self.limits, self.recipe.seed)) > 1:
                inventory[word] = senses
        labelled = {word: _relabelled(examples[word], inventory[word]) for word in inventory}
        labelled = {word: found for word, found in labelled.items() if found}
        memory = memorise(labelled, origins, self.recipe, inventory)
        tags = tuple(entries[word].tag if word in entries else "" for word in memory.words)
        return replace(memory, tags=tags)

    def usage(self) -> Usage:
        usage = Usage()
        for of_shard in self.shards(Usage.of):
            usage.add(of_shard)
        return usage

    def entries(self, usage: Usage) -> dict[str, Entry]:
        """Return the words that have several frequent translations, the most frequent first."""
        entries = _entries(usage, self.limits)
        names = {found.name for entry in entries.values() for found in entry.translations}
        sums: dict[str, Floats] = {}
        for of_shard in self.shards(partial(_summed_vectors, names)):
            for name, vector in of_shard.items():
                sums[name] = sums[name] + vector if name in sums else vector
        if not sums:
            return entries
        for entry in entries.values():
            # What the pipeline has no vector for is mostly a foreign or misspelt word.
            entry.translations[:] = [found for found in entry.translations if found.name in sums]
            for translation in entry.translations:
                translation.vector = unit_length(sums[translation.name])
        frequent = [entry.frequent(self.limits) for entry in entries.values()]
        noise = vector_noise(
            [cosine(found[:1], other) for found in frequent for other in found[1:]]
        )
        for translation in chain.from_iterable(frequent):
            translation.vector_noise = noise
        return entries

    def sample(
        self, usage: Usage, entries: Mapping[str, Entry], more: Collection[tuple[str, str]] = ()
    ) -> tuple[tuple[str, ...], defaultdict[str, list[Example]]]:
        """Give the entries' translations their examples, and take those of `more` word pairs.

        Return what the contexts were made from, and all examples by word. Of a frequent word,
        about `most_examples` are drawn from all over the corpus.
        """
        translations = {
            (word, found.name): found for word in entries for found in entries[word].translations
        }
        wanted, available = {*translations, *more}, Counter[str]()
        for pair in wanted:
            available[pair[0]] += usage.links[pair]
        rates = {pair: self.most_examples / max(available[pair[0]], 1) for pair in wanted}
        origins: tuple[str, ...] = ()
        examples: defaultdict[str, list[Example]] = defaultdict(list)
        for sample in self.shards(partial(_draw_examples, rates, self.recipe)):
            origins = sample.origins
            for word, example in sample.examples:
                examples[word].append(example)
                if translation := translations.get((word, example.sense)):
                    translation.examples.append(example)
            for pair, summed in sample.surroundings.items():
                if translation := translations.get(pair):
                    translation.surroundings.append(summed)
        return origins, examples


def _entries(usage: Usage, limits: Limits) -> dict[str, Entry]:
    """Make an entry, without vectors, for each word that has several frequent translations.

    A translation counts only if it has the word's part of speech: others are paraphrases.
    """
    translations_of: defaultdict[str, Counter[str]] = defaultdict(Counter)
    words_of: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for (word, name), count in sorted(usage.links.items()):
        translations_of[word][name] = words_of[name][word] = count
    word_tags, _ = _usual_tags(usage.words)
    translation_tags, occurrences = _usual_tags(usage.translations)

    entries = {}
    for word, counts in sorted(translations_of.items(), key=lambda entry: -entry[1].total()):
        tag = word_tags[word]
        if tag not in _AMBIGUOUS_TAGS or counts.total() < 2 * limits.least_count:
            continue
        translations = [
            Translation(name, count, count / occurrences[name], words_of[name])
            for name, count in counts.most_common(_MOST_TRANSLATIONS)
            if translation_tags[name] in ((tag, "") if tag else _AMBIGUOUS_TAGS)
        ]
        entry = Entry(tag, counts.total(), translations)
        if len(frequent := entry.frequent(limits)) > 1:
            for found in frequent:
                others = found.other_words.items()
                found.other_words = {other: count for other, count in others if other != word}
            entries[word] = entry
    return entries


def _usual_tags(counts: Counter[tuple[str, str]]) -> tuple[dict[str, str], Counter[str]]:
    """Return the commonest part of speech of each lexeme, and how often the lexeme occurs."""
    tags: dict[str, str] = {}
    totals = Counter[str]()
    for (lexeme, tag), count in counts.most_common():
        tags.setdefault(lexeme, tag)
        totals[lexeme] += count
    return tags, totals


def _summed_vectors(names: Collection[str], linked: Linked) -> dict[str, Floats]:
    """Add up the pipeline's vectors of the tokens of each of these lexemes on the other side."""
    other = linked.other
    if not (vectors := other.word_vectors):
        return {}
    tokens = np.flatnonzero(other.headwords & (vectors.ids >= 0))
    rows = Counter(
        zip(other.lexemes.at(tokens).tolist(), vectors.ids[tokens].tolist(), strict=True)
    )
    sums: dict[str, Floats] = {}
    for (name, row), count in rows.items():
        if name in names:
            sums[name] = count * vectors.rows[row].astype(np.float32) + sums.get(name, 0)
    return sums


def _draw_examples(
    rates: Mapping[tuple[str, str], float], recipe: Recipe, linked: Linked
) -> _Sample:
    """Make an example of each link, with the probability that `rates` has for its two words."""
    tokens, partners, pairs = linked.translated()
    draws = np.random.default_rng([recipe.seed, linked.first_pair]).random(len(tokens)).tolist()
    rows = [row for row, pair in enumerate(pairs) if draws[row] < rates.get(pair, 0)]
    words, translations = [pairs[row][0] for row in rows], [pairs[row][1] for row in rows]
    examples = make_examples(recipe.method, linked.reading, tokens[rows], translations)
    origins = origins_for(recipe.method, linked.reading)
    sums: dict[tuple[str, str], Floats] = {}
    if vectors := linked.other.word_vectors:
        for row, around in zip(
            rows, surroundings(linked.other, vectors, partners[rows]), strict=True
        ):
            sums[pairs[row]] = around + sums.get(pairs[row], 0)
    return _Sample(origins, list(zip(words, examples, strict=True)), sums)


def _sense_by_name(senses: Mapping[str, list[str]]) -> dict[str, str]:
    """Return the sense that each translation of a word stands for."""
    return {name: sense for sense, translations in senses.items() for name in translations}


def _relabelled(examples: list[Example], senses: Mapping[str, list[str]]) -> list[Example]:
    """Replace each example's translation by its sense, and drop those that are in none."""
    sense_of = _sense_by_name(senses)
    known = (example for example in examples if example.sense in sense_of)
    return [example._replace(sense=sense_of[example.sense]) for example in known]
