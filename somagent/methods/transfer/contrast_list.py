"""The contrastive rules of a corpus as a list for people, with their counts and examples."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from somagent.corpus.text import Bitext, Side, fold
from somagent.corpus.trees import UPOS
from somagent.methods.transfer.candidates import NONE, SWITCH, Sides
from somagent.methods.transfer.contrasts import Instance, Place
from somagent.methods.transfer.valency import BARE, OBJECT, SUBJECT, Valency

_EXAMPLES = 3  # for each rule
_OPEN_SLOT = "X"


class Example(NamedTuple):
    """The words of one pair to which a rule applies."""

    pair: int  # counted from 1
    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.pair}: {self.source} → {self.target}"


class Contrast(NamedTuple):
    """A rule that a dictionary of single words lacks."""

    kind: str  # argument, preposition, switch or light verb
    source: str  # lemmas, with X for any noun
    target: str
    seen: int  # how often the corpus has the rule
    chances: int  # how often it has the rule's input
    examples: tuple[Example, ...]

    @property
    def row(self) -> tuple[object, ...]:
        """The cells that `somagent rules learn` prints."""
        return *self[:-1], "; ".join(map(str, self.examples))

    def __str__(self) -> str:
        examples = "; ".join(map(str, self.examples))
        return (
            f"{self.kind}: {self.source} → {self.target}, {self.seen} of {self.chances}; {examples}"
        )


@dataclass
class _Gathered:
    """What the instances of one rule have shown so far."""

    instances: list[Instance] = field(default_factory=list)
    spellings: Counter[tuple[str, str]] = field(default_factory=Counter)
    examples: dict[tuple[str, str], Example] = field(default_factory=dict)  # by their words


class ContrastList:
    """Gathers instances from shard after shard."""

    def __init__(self) -> None:
        self._rules: defaultdict[int, _Gathered] = defaultdict(_Gathered)

    def add(self, text: Bitext, sides: Sides, instance: Instance) -> None:
        gathered = self._rules[instance.key]
        gathered.instances.append(instance)
        both = list(zip(text.sides, sides, (instance.source, instance.target), strict=True))
        source, target = (_spelling(*side, instance.kind) for side in both)
        gathered.spellings[source, target] += 1
        if len(gathered.examples) < _EXAMPLES:
            (pair, source), (_, target) = (_words(*side) for side in both)
            example = Example(text.first_pair + pair + 1, source, target)
            gathered.examples.setdefault((source, target), example)

    def ranked(self) -> dict[int, Contrast]:
        """Return the rules by key, the most surprising first.

        A rule is left out if most of its occurrences are better explained by another rule.
        """
        found = []
        for key, gathered in self._rules.items():
            best = max(gathered.instances, key=lambda instance: instance.surprise)
            if 2 * len(gathered.instances) > best.seen:
                [(spelling, _)] = gathered.spellings.most_common(1)
                examples = tuple(gathered.examples.values())
                contrast = Contrast(best.kind, *spelling, best.seen, best.chances, examples)
                found.append((-best.surprise, contrast, key))
        return {key: contrast for _, contrast, key in sorted(found)}


def _spelling(text: Side, side: Valency, place: Place, kind: str) -> str:
    """Spell one side of a rule in lemmas, as in `warten auf X` or `tomar decisión`."""
    words = []
    if place.head != NONE:
        words.append(_lemma(side, place.head))
        for part in (side.reflexive[place.head], side.graphs.particle[place.head]):
            if part != NONE:
                words.append(fold(text.words[part]))
    if place.slot == NONE:
        return " ".join(words)
    marker = side.marker[place.slot]
    noun = _OPEN_SLOT if place.argument == NONE else _lemma(side, place.argument)
    if side.has_adposition[place.slot]:
        words += [marker, noun]
    elif kind != SWITCH and _goes_without_saying(side, place):
        words.append(noun)
    else:
        words += [noun, marker]
    return " ".join(words)


def _goes_without_saying(side: Valency, place: Place) -> bool:
    """Tell whether the slot is an object, a bare noun, or the noun of an adjective."""
    is_verb = UPOS[side.trees.upos[side.head[place.slot]]] == "VERB"
    marker = side.marker[place.slot]
    return marker in (OBJECT, BARE) or (marker == SUBJECT and not is_verb)


def _lemma(side: Valency, token: int) -> str:
    """Return a token's lemma as its pipeline capitalises it, without added clitics."""
    return side.trees.lemma[token].partition(" ")[0]


def _words(text: Side, side: Valency, place: Place) -> tuple[int, str]:
    """Return the pair of an instance, and its words with both ends of its slot."""
    tokens = place.with_both_words(side).tokens(side)
    pair = int(text.sentence_of[tokens[0]])
    return pair, text.phrase(pair, text.position[tokens].tolist())
