"""The places in a shard where a contrastive rule might hold, with the keys that count them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import Array, Flags, Ints, Keys
from somagent.methods.kernels.keys import combine, string_keys
from somagent.methods.transfer.predicates import passives
from somagent.methods.transfer.valency import BARE, OBJECT, ROLE_MARKERS, SUBJECT, Valency

ARGUMENT, PREPOSITION, SWITCH, LIGHT_VERB = "argument", "preposition", "switch", "light verb"
NONE = -1  # in place of a token or a slot

Sides = tuple[Valency, Valency]
Links = tuple[Ints, Ints]  # source and target tokens, counted through the shard


class Events(NamedTuple):
    """For each place, the key of a condition, and the key of that condition with its outcome."""

    condition: Keys
    outcome: Keys

    @classmethod
    def of(cls, name: str, conditions: tuple[Array, ...], outcome: Keys) -> Events:
        """The name keeps apart the events that are made of the same words."""
        condition = combine(*conditions, string_keys([name])[0])
        return cls(condition, combine(condition, outcome))


class Places(NamedTuple):
    """One side of some candidates. A rule need not spell out both words of its slot."""

    slot: Ints  # NONE where the side is a verb alone
    head: Ints  # NONE if the rule holds for any head
    argument: Ints  # NONE if the rule holds for any argument

    @classmethod
    def at(cls, side: Valency, slots: Ints) -> Places:
        return cls(slots, side.head[slots], side.argument[slots])

    def without(self, word: str) -> Places:
        """Leave out the `head` or the `argument`."""
        return self._replace(**{word: np.full(len(self.slot), NONE)})


class Demands(NamedTuple):
    """What the counts must show for a rule to hold."""

    least_share: float  # of the occurrences of its input, that have its output
    most_expected: float  # the share that the more general rule would give
    least_surprise: float  # the log-likelihood ratio of those two shares, in nats


# These were chosen on German-Spanish news. A subject is often a parser's mistake for an object, and
# a word's subjects and obliques are often just the topic of one text, so they need more evidence.
_FOR_OBJECTS = Demands(0.5, 0.5, 4)
_FOR_OTHER_ARGUMENTS = Demands(0.5, 0.5, 9)
_FOR_PREPOSITIONS = Demands(0.6, 0.3, 4)
_FOR_SWITCHES = Demands(0.75, 0.3, 10)
_FOR_LIGHT_VERBS = Demands(0.2, 0.05, 5)  # One phrase may stand for several verbs.


class Candidates(NamedTuple):
    """Candidates for one kind of rule, each with the more general rule that it would overrule."""

    kind: str
    demands: Demands
    places: Sequence[Places]  # in the source and in the target
    is_eligible: Flags  # The other places only add to the counts.
    rule: Events
    general: Events
    # For a rule about one word of a slot: the rule about the other word, and the one about both.
    rivals: tuple[Events, Events] | None = None
    # For a rule between an object and an adposition: how often any object has that adposition.
    object_marking: Events | None = None

    @property
    def events(self) -> list[Events]:
        """Everything that has to be counted."""
        events = [self.rule, self.general, *(self.rivals or ())]
        return [*events, self.object_marking] if self.object_marking else events


def find_candidates(sides: Sides, links: Links) -> Iterator[Candidates]:
    """Yield the candidates for each kind of rule."""
    links = between_predicates(sides, links)
    pairs = _SlotPairs(sides, links)
    yield from _argument_choices(pairs)
    yield from _changed_markers(pairs)
    yield _light_verbs(sides, links, phrase_side=0)
    yield _light_verbs(sides, links, phrase_side=1)


def between_predicates(sides: Sides, links: Links) -> Links:
    """Keep the links between predicates, with those of a particle moved to its verb."""
    source, target = (side.verb_or_self[tokens] for side, tokens in zip(sides, links, strict=True))
    in_source, in_target = (side.graphs.is_predicate & ~side.is_reflexive for side in sides)
    keep = in_source[source] & in_target[target]
    width = len(in_target)
    return np.divmod(np.unique(source[keep] * width + target[keep]), width)


def _link_counts(sides: Sides, links: Links) -> list[Ints]:
    return [
        np.bincount(tokens, minlength=len(side.trees.head))
        for side, tokens in zip(sides, links, strict=True)
    ]


class _SlotPairs:
    """The source and target slots whose heads, and whose arguments, are linked one to one.

    The two heads have the same part of speech, and so have the two arguments.
    """

    def __init__(self, sides: Sides, links: Links) -> None:
        (source, target), (i, j) = sides, links
        source_links, target_links = _link_counts(sides, links)
        is_plain = (source_links[i] == 1) & (target_links[j] == 1)
        is_plain &= source.word_class[i] == target.word_class[j]
        partner = np.full(len(source_links), NONE)
        partner[i[is_plain]] = j[is_plain]
        slots = np.flatnonzero((partner[source.head] >= 0) & (partner[source.argument] >= 0))
        target_slots = target.find(partner[source.head[slots]], partner[source.argument[slots]])
        found = target_slots >= 0
        self.source, self.is_projected = source, source.trees.projected or target.trees.projected
        # Each of these lists has an entry for the source, and one for the target.
        self.places = [Places.at(source, slots[found]), Places.at(target, target_slots[found])]
        self._both = list(zip(sides, self.places, strict=True))
        self.heads = [side.word_keys[places.head] for side, places in self._both]
        self.arguments = [side.word_keys[places.argument] for side, places in self._both]
        self.markers = [side.marker_keys[places.slot] for side, places in self._both]

    def marked_by(self, *markers: str) -> list[Flags]:
        """Flag, on each side, the slots that have one of these markers."""
        return [np.isin(keys, string_keys(markers)) for keys in self.markers]

    def with_adposition(self) -> list[Flags]:
        """Flag, on each side, the slots that are marked by an adposition."""
        return [side.has_adposition[places.slot] for side, places in self._both]

    def in_active_voice(self) -> Flags:
        """Flag the pairs in which neither head is passive or reflexive."""
        source, target = (
            passives(side.trees)[places.head] | (side.reflexive[places.head] >= 0)
            for side, places in self._both
        )
        return ~(source | target)

    def head_is(self, *tags: str) -> Flags:
        return self.source.trees.tagged(tags)[self.places[0].head]

    def argument_is(self, *tags: str) -> Flags:
        return self.source.trees.tagged(tags)[self.places[0].argument]


def _argument_choices(pairs: _SlotPairs) -> Iterator[Candidates]:
    """A verb or adjective may have a translation of its own for a noun: `spielen` with `Rolle`."""
    slot, translation = (pairs.heads[0], pairs.markers[0]), pairs.heads[1]
    rule = Events.of("choice by argument", (*slot, *pairs.arguments), translation)
    general = Events.of("choice", slot, translation)
    is_eligible = pairs.head_is("VERB", "ADJ") & pairs.argument_is("NOUN")
    is_object, _ = pairs.marked_by(OBJECT)
    for demands, is_meant in ((_FOR_OBJECTS, is_object), (_FOR_OTHER_ARGUMENTS, ~is_object)):
        yield Candidates(ARGUMENT, demands, pairs.places, is_eligible & is_meant, rule, general)


def _changed_markers(pairs: _SlotPairs) -> Iterator[Candidates]:
    """A slot may change its marker because of its head (`warten auf`) or its noun (`zu Fuß`)."""
    marker, new_marker = pairs.markers
    by_head = Events.of("marker by head", (marker, *pairs.heads), new_marker)
    by_noun = Events.of("marker by noun", (marker, *pairs.arguments), new_marker)
    by_both = Events.of("marker by both", (marker, *pairs.heads, *pairs.arguments), new_marker)
    by_class = Events.of("marker by class", (marker, pairs.head_is("NOUN", "PROPN")), new_marker)

    was_subject, is_subject = pairs.marked_by(SUBJECT)
    was_object, is_object = pairs.marked_by(OBJECT)
    was_role, is_role = pairs.marked_by(*ROLE_MARKERS)
    was_bare, is_bare = pairs.marked_by(BARE)
    had_adposition, has_adposition = pairs.with_adposition()
    either_has_adposition = had_adposition | has_adposition

    # Parsers do not tell a role from a bare case well, so only changes among each of them count.
    is_governed = either_has_adposition | (was_role == is_role)
    is_governed &= ~(was_subject | is_subject | was_bare | is_bare)
    with_object = (was_object | is_object) & either_has_adposition
    governed = Candidates(
        PREPOSITION,
        _FOR_PREPOSITIONS,
        [places.without("argument") for places in pairs.places],
        is_governed & ~with_object,
        by_head,
        by_class,
        rivals=(by_noun, by_both),
    )
    yield governed
    opposite_marker = np.where(was_object, new_marker, marker)
    marking = Events.of(
        "opposite an object", (was_object | is_object,), combine(opposite_marker, was_object)
    )
    yield governed._replace(is_eligible=is_governed & with_object, object_marking=marking)

    # A passive or a reflexive moves the subject of any verb.
    is_switch = (was_subject != is_subject) & pairs.head_is("VERB") & pairs.in_active_voice()
    yield governed._replace(kind=SWITCH, demands=_FOR_SWITCHES, is_eligible=is_switch)

    # In projected lemmas, an adposition may hold an article that only agrees with its noun.
    if pairs.is_projected:
        return
    yield Candidates(
        PREPOSITION,
        _FOR_PREPOSITIONS,
        [places.without("head") for places in pairs.places],
        either_has_adposition & ~was_role & ~is_role & pairs.argument_is("NOUN"),
        by_noun,
        Events.of("marker", (marker,), new_marker),
        rivals=(by_head, by_both),
    )


def _light_verbs(sides: Sides, links: Links, phrase_side: int) -> Candidates:
    """A verb with a noun may be one verb in the other language: `tener lugar` is `stattfinden`."""
    word_side = 1 - phrase_side
    phrase, other = sides[phrase_side], sides[word_side]
    is_phrase = phrase.trees.tagged(("VERB",))[phrase.head]
    is_phrase &= phrase.trees.tagged(("NOUN",))[phrase.argument]
    places = Places.at(phrase, np.flatnonzero(is_phrase))

    # The phrase's links must all go to one word, which has no others.
    link_counts = _link_counts(sides, links)
    partner = np.full(len(phrase.trees.head), NONE)
    partner[links[phrase_side]] = links[word_side]
    word = np.maximum(partner[places.head], partner[places.argument])
    has_word = word >= 0
    places, word = Places._make(column[has_word] for column in places), word[has_word]
    members = np.stack([places.head, places.argument])
    to_word = (partner[members] == word).sum(axis=0)
    is_eligible = link_counts[phrase_side][members].sum(axis=0) == to_word
    is_eligible &= link_counts[word_side][word] == to_word
    is_eligible &= other.trees.tagged(("VERB",))[word]
    is_eligible &= ~phrase.marker.equal(SUBJECT)[places.slot] | (to_word == len(members))

    verb, noun = phrase.word_keys[members]
    spelled_out = verb, phrase.marker_keys[places.slot], noun
    translation = other.word_keys[word]
    absent = np.full(len(word), NONE)
    alone = Places(slot=absent, head=word, argument=absent)
    return Candidates(
        LIGHT_VERB,
        _FOR_LIGHT_VERBS,
        (places, alone) if phrase_side == 0 else (alone, places),
        is_eligible,
        Events.of(f"phrase on side {phrase_side}", spelled_out, combine(translation, is_eligible)),
        Events.of(f"verb on side {phrase_side}", (verb,), translation),
    )
