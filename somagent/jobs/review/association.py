"""How far the words of a pair's two sides belong together, by what the other pairs link.

A pair's own links are left out of the counts, and pairs with the same words are counted once, so
that no pair vouches for itself.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Flags, Floats, Ints, Keys, lengths_of, starts_of
from somagent.corpus.compiled import in_place_kernel
from somagent.corpus.links import Cells
from somagent.corpus.text import Bitext, Side
from somagent.jobs.review.words import kinds_of, pair_keys
from somagent.methods.kernels.keys import combine, name_keys
from somagent.methods.kernels.tables import Table, Tally, fetch, look_up

_STEM_LETTERS = 4
_SMOOTHING = 1.5  # This is added to a stem's occurrences, so that few links promise little.
_MOST_EXPECTED = 0.95  # No stem is surer than this to have one of its known translations.
_COPY_RATE = 0.1  # About this share of stems begin as their translation does.
_UNSEEN_PAIRS = 200  # A stem's rate is estimated as if so many more pairs had it once.


class _Stems(NamedTuple):
    """The distinct stems of each sentence of a side, without code."""

    starts: Ints
    sentence: Ints
    spelling: Keys
    keys: Keys  # These differ between the sides, even for the same spelling.
    is_punctuation: Flags
    of_token: Ints  # Each token has this row, or -1 if it is code.


class _Shard(NamedTuple):
    """A shard as stems, and the links between those as rows of the two sides."""

    source: _Stems
    target: _Stems
    links: tuple[Ints, Ints]


class Association(NamedTuple):
    """What the other side says of each stem of one side."""

    sentence: Ints
    expected: Floats  # the probability that a translation has one of the stem's known translations
    met: Floats  # the share of that probability that the other side has
    log_ratio: Floats  # how much likelier the other side is as a translation than by chance
    repeated_log_ratio: Floats  # the same, by the translations that were seen more than once
    copy_log_ratio: Floats  # the same, by a stem of the same spelling; zero if there is none


@dataclass(frozen=True)
class StemLexicon:
    """In how many distinct pairs each stem occurs, is linked, and is linked to each other stem."""

    counted: Table  # the pairs that were counted
    occurrences: Table
    linked: Table
    links: Table  # by the sum of the two keys
    mean_stems: tuple[float, float]  # of a sentence on each side

    @classmethod
    def of(cls, shards: Iterable[tuple[Bitext, Cells]]) -> StemLexicon:
        counted: Keys = np.zeros(0, np.uint64)
        occurrences, linked, links, stems = Tally(), Tally(), Tally(), np.zeros(2)
        for text, cells in shards:
            keys, shard = pair_keys(text, words_only=True), _as_stems(text, cells)
            is_new = np.zeros(len(text), np.bool_)
            is_new[np.unique(keys, return_index=True)[1]] = True
            is_new &= ~np.isin(keys, counted)
            counted = np.append(counted, keys[is_new])
            is_new_link = is_new[shard.source.sentence[shard.links[0]]]
            ends = []
            for number, side in enumerate((shard.source, shard.target)):
                stems[number] += _count(occurrences, side.keys[is_new[side.sentence]])
                ends.append(side.keys[shard.links[number][is_new_link]])
                _count(linked, ends[-1])
            _count(links, ends[0] + ends[1])
        source, target = np.maximum(stems / max(len(counted), 1), 1).tolist()
        pairs = Table.viewing(counted, np.ones(len(counted), np.float32))
        return cls(pairs, occurrences.table(), linked.table(), links.table(), (source, target))

    def associations(self, text: Bitext, cells: Cells) -> tuple[Association, Association]:
        """Weigh the stems of both sides of a shard, whose links are the `cells`."""
        shard, is_counted = (
            _as_stems(text, cells),
            self.counted[pair_keys(text, words_only=True)] > 0,
        )
        known, counts, copies = self._known_cells(shard, is_counted)
        sides = shard.source, shard.target
        others = [np.maximum(self.occurrences[s.keys] - is_counted[s.sentence], 0) for s in sides]
        by_chance = [
            self._chance(*side) for side in zip(sides, others, self.mean_stems, strict=True)
        ]
        found = []
        for here, there in ((0, 1), (1, 0)):
            side, size = sides[here], len(sides[here].keys)
            links_here = np.bincount(shard.links[here], minlength=size) * is_counted[side.sentence]
            seen = others[here] + _SMOOTHING
            expected = np.clip((self.linked[side.keys] - links_here) / seen, 0, _MOST_EXPECTED)
            surprise = 1 / by_chance[there][known[there]]
            met, ratio, repeated_ratio = (
                np.bincount(known[here], weights, size) / seen
                for weights in (counts, counts * surprise, (counts - 1) * surprise)
            )
            copy_ratio = np.zeros(size)
            copy_ratio[copies[here]] = _COPY_RATE / by_chance[there][copies[there]]
            found.append(
                Association(
                    side.sentence,
                    expected,
                    np.minimum(met, expected),
                    np.log(1 - expected + ratio),
                    np.log(1 - expected + repeated_ratio),
                    np.log1p(copy_ratio),
                )
            )
        return found[0], found[1]

    def _known_cells(
        self, shard: _Shard, is_counted: Flags
    ) -> tuple[tuple[Ints, Ints], Floats, tuple[Ints, Ints]]:
        """Return the cells whose stems other pairs link, their counts, and the cells of copies."""
        source, target = shard.source, shard.target
        link_i, link_j = shard.links
        is_counted_link = is_counted[source.sentence[link_i]]
        cells = int(lengths_of(source.starts) @ lengths_of(target.starts)) + 1
        known, counts = np.empty((2, cells), np.int32), np.empty(cells, np.float32)
        counted_links = link_i[is_counted_link], link_j[is_counted_link]
        size = _list_known(source, target, counted_links, self.links.slots, known, counts)
        return (known[0, :size], known[1, :size]), counts[:size], _copies(source, target)

    def _chance(self, side: _Stems, occurrences: Floats, mean_stems: float) -> Floats:
        """Return the probability that any sentence as long as each stem's has that stem."""
        rate = (occurrences + 1) / (len(self.counted.keys) + _UNSEEN_PAIRS)
        rate += (
            (occurrences / (len(self.counted.keys) + 1) - rate) * occurrences / (occurrences + 1)
        )
        relative_length = lengths_of(side.starts)[side.sentence] / mean_stems
        chance: Floats = 1 - (1 - rate) ** relative_length
        return chance


@in_place_kernel
def _list_known(
    source: _Stems,
    target: _Stems,
    counted_links: tuple[Ints, Ints],
    slots: Ints,
    known: Ints,
    counts: Floats,
) -> int:
    """Write the cells that have a count besides their own link, and return their number.

    The `counted_links` are in the order of the cells.
    """
    (link_i, link_j), link, size = counted_links, 0, 0
    for i in range(len(source.keys)):
        pair = source.sentence[i]
        for j in range(target.starts[pair], target.starts[pair + 1]):
            fetch(slots, source.keys[i] + target.keys[j])
        for j in range(target.starts[pair], target.starts[pair + 1]):
            count = look_up(slots, source.keys[i] + target.keys[j])
            if link < len(link_i) and link_i[link] == i and link_j[link] == j:
                count -= np.float32(1)
                link += 1
            known[0, size], known[1, size], counts[size] = i, j, count
            size += 1 if count > 0 else 0
    return size


def _copies(source: _Stems, target: _Stems) -> tuple[Ints, Ints]:
    """Return the cells whose stems are spelled alike. Any two sentences share punctuation."""
    # A row counts from 1 here, since a table gives zero for a key that it lacks.
    rows = Table.viewing(
        combine(target.spelling, target.sentence), np.arange(1.0, len(target.keys) + 1)
    )
    j = rows[combine(source.spelling, source.sentence)].astype(np.int64) - 1
    i = np.flatnonzero((j >= 0) & ~source.is_punctuation)
    return i, j[i]


def _count(tally: Tally, keys: Keys) -> int:
    tally.add(keys, np.ones(len(keys), np.float32))
    return len(keys)


def _as_stems(text: Bitext, cells: Cells) -> _Shard:
    source, target = _stems(text.source, 0), _stems(text.target, 1)
    source_tokens, target_tokens = cells.tokens(text)
    i, j = source.of_token[source_tokens], target.of_token[target_tokens]
    width = max(len(target.keys), 1)
    linked = np.sort((i * width + j)[(i >= 0) & (j >= 0)])
    link_i, link_j = np.divmod(linked[np.diff(linked, prepend=-1) > 0], width)
    return _Shard(source, target, (link_i, link_j))


def _stems(side: Side, salt: int) -> _Stems:
    spellings, stem_of_word = np.unique(name_keys(side.words, _STEM_LETTERS), return_inverse=True)
    kinds = kinds_of(side.words)
    is_punctuation = np.ones(len(spellings), np.bool_)
    is_punctuation[stem_of_word[kinds.is_word | kinds.has_digit]] = False
    tokens = np.flatnonzero(~kinds.is_code[side.words.ids])
    size = max(len(spellings), 1)
    places = side.sentence_of[tokens].astype(np.int64) * size + stem_of_word[side.words.ids[tokens]]
    distinct, rows = np.unique(places, return_inverse=True)
    sentence, stem = np.divmod(distinct, size)
    of_token = np.full(side.size, -1, np.int64)
    of_token[tokens] = rows
    starts = starts_of(np.bincount(sentence, minlength=len(side.text)))
    keys = combine(spellings, salt)[stem]
    return _Stems(starts, sentence, spellings[stem], keys, is_punctuation[stem], of_token)
