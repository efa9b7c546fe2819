"""The Semantic agent, or SOMAgent, learns the senses of words from their translations. It tells
them apart by where their contexts land on a self-organising map.

Which translations are merged into one sense is decided in `methods/senses/inventory.py`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import Field

from somagent.agents.base import Agent, Behaviour, Corpus, Settings, Situation
from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.message import Post
from somagent.corpus import columns
from somagent.corpus.columns import Columns, Ints
from somagent.corpus.evidence import DECISIVE, Evidence
from somagent.corpus.findings import Senses
from somagent.corpus.trees import Parse
from somagent.corpus.word_questions import AskedWords, Candidates, Expressions, SelectedRules
from somagent.methods.arbiter.disputes import objections
from somagent.methods.senses import clues, sense_links
from somagent.methods.senses.contexts import Method, Reading, content_words
from somagent.methods.senses.inventory import Inventory, find_senses, read_inventory
from somagent.methods.senses.sense_memory import Example, Recipe, SenseMemory, memorise
from somagent.methods.senses.tagging import Clues, can_tag, tag_senses
from somagent.methods.senses.tagging import usable as usable

_ANALYSES = (topics.PARSE, topics.WORD_VECTORS, topics.TOKEN_VECTORS)
_ON_EXPRESSIONS = (topics.WHICH_EXPRESSION, topics.EXPRESSIONS)
_ON_RULES = (topics.WHICH_RULE, topics.SELECTED_RULES)
_WORDS = (topics.PARSE, topics.EXPRESSIONS)  # These topics say which lexeme each token is.


class SemanticSettings(Settings):
    method: Method = Field(
        "per-word",
        description="`per-word` gives each word a map; `paper` is López's one map for all words.",
    )
    width: int = Field(4, ge=2, le=100, description="A map has this many units along each edge.")
    symbol_scale: float = Field(
        0.2, gt=0, description="The `paper` method scales the code of a sense by this factor."
    )
    asked: Literal["always", "disputes"] = Field(
        "always", description="The agent tags every ambiguous word, or only the disputed ones."
    )
    least_confidence: float = Field(
        0.55, ge=0, le=1, description="A token gets no sense if the map is less sure than this."
    )
    least_count: int = Field(4, ge=1, description="A sense needs at least this many links.")
    least_share: float = Field(
        0.1, gt=0, le=0.5, description="A sense needs at least this share of its lemma's links."
    )
    most_words: int = Field(
        2000, ge=1, description="At most this many ambiguous lemmas are learned, frequent first."
    )
    most_examples: int = Field(
        500, ge=2, description="A lemma's map is trained on up to about this many contexts."
    )
    inventory: Path | None = Field(
        None, description="This table of word, sense and translation gives senses of your own."
    )
    memory: Path | None = Field(
        None, description="The words in this folder from `senses learn` keep its senses."
    )


@dataclass(frozen=True, eq=False)
class SemanticMemory(Columns):
    """The senses that the agent knows. No word is in both parts."""

    given: SenseMemory | None  # from the user's labelled examples
    learned: SenseMemory | None = None  # from the links

    @property
    def parts(self) -> list[SenseMemory]:
        return [part for part in (self.given, self.learned) if part]


class Semantic(Agent[SemanticSettings, SemanticMemory]):
    """It tags ambiguous source words, and argues for the links that agree with their senses."""

    settings_type = SemanticSettings
    evidence_kind, vote = "semantic", 0.1

    def __init__(self, settings: SemanticSettings, situation: Situation) -> None:
        super().__init__(settings, situation)
        self.recipe = Recipe(settings.method, settings.width, settings.symbol_scale, situation.seed)
        self._user_inventory: Inventory = {}
        if settings.inventory and not situation.frozen:
            self._user_inventory = read_inventory(settings.inventory)
        if settings.memory and not situation.frozen:
            stored = columns.load(settings.memory / "memory" / "semantic.npz")
            if isinstance(stored, SemanticMemory):
                self.memory = SemanticMemory(given=stored.parts[0])

    def behaviours(self) -> Iterator[Behaviour]:
        yield Behaviour(
            self.ask_expressions,
            posts=(topics.WHICH_EXPRESSION,),
            reads=(topics.PARSE,),
            after=(topics.PARSE,),
            lasting=True,
        )
        yield Behaviour(
            self.ask_rules,
            posts=(topics.WHICH_RULE,),
            reads=_WORDS,
            after=(topics.PARSE, *_ON_EXPRESSIONS),
        )
        senses = (topics.SENSES,)
        for_tagging = (*_ANALYSES, topics.EXPRESSIONS, topics.SELECTED_RULES)
        yield Behaviour(
            self.tag,
            posts=senses,
            reads=(*for_tagging, topics.DISPUTES, *senses),
            after=(*_ANALYSES, *_ON_EXPRESSIONS, *_ON_RULES),
        )
        reads = (*_WORDS, topics.DRAFT, topics.DISPUTES)
        yield Behaviour(self.object, (topics.OBJECTIONS,), senses, reads, answers=(topics.DRAFT,))
        yield Behaviour(self.answer, (topics.EVIDENCE,), senses, reads, answers=(topics.DISPUTES,))

    def ask_expressions(self, view: View) -> Iterator[Post]:
        """Ask which content words are part of an expression, and so have that one's senses."""
        if parse := view.get(topics.PARSE):
            sides = zip(view.text.sides, parse.sides, strict=True)
            asked = AskedWords(*(content_words(side, trees) for side, trees in sides))
            yield Post(topics.WHICH_EXPRESSION, asked)

    def ask_rules(self, view: View) -> Iterator[Post]:
        """Ask which translation of each ambiguous word its arguments select."""
        if question := self.candidates(_readings(view, with_vectors=False)[0]):
            yield Post(topics.WHICH_RULE, question)

    def candidates(self, reading: Reading) -> Candidates | None:
        """Return the question about rules, or None if there is nothing to ask."""
        if not (self.memory and self.memory.learned and reading.trees):
            return None
        question = clues.candidates(self.memory.learned, reading)
        return question if len(question.tokens) else None

    def tag(self, view: View) -> Iterator[Post]:
        """Post the senses of the source tokens, once, as soon as all that they need is there.

        That is before the draft, unless they need an encoder's vectors or the disputes.
        """
        if not self.memory or view.get(topics.SENSES):
            return
        (source, _), disputes = _readings(view), view.get(topics.DISPUTES)
        rules = view.get(topics.SELECTED_RULES)
        if self.settings.asked == "disputes":
            if disputes is not None:
                yield Post(topics.SENSES, self.senses(source, rules, disputes.tokens(view.text)[0]))
        elif disputes is not None or all(can_tag(part, source) for part in self.memory.parts):
            yield Post(topics.SENSES, self.senses(source, rules))

    def senses(
        self, reading: Reading, rules: SelectedRules | None = None, among: Ints | None = None
    ) -> Senses:
        """Tag the ambiguous tokens, or those `among` the given ones, from the source alone."""
        memories = self.memory.parts if self.memory else []
        return tag_senses(memories, reading, self.settings.least_confidence, Clues(rules), among)

    def object(self, view: View) -> Iterator[Post]:
        """Object where the draft has chosen the translation of another sense."""
        if evidence := self._weigh(view):
            decisive = evidence.select(evidence[DECISIVE] > 0)
            objected = objections(decisive, view[topics.DRAFT], view.get(topics.DISPUTES))
            if len(objected.cells):
                yield Post(topics.OBJECTIONS, objected)

    def answer(self, view: View) -> Iterator[Post]:
        """Back the disputed cells that agree with a token's sense, and oppose those that do not."""
        if evidence := self._weigh(view):
            yield Post(topics.EVIDENCE, evidence.about(view[topics.DISPUTES]))

    def _weigh(self, view: View) -> Evidence | None:
        if not self.memory or not self.memory.learned:
            return None
        readings, senses = _readings(view, with_vectors=False), view[topics.SENSES]
        return sense_links.weigh(
            view.text, readings, senses, self.memory.learned, view[topics.DRAFT]
        )

    def revise(self, corpus: Corpus) -> SemanticMemory:
        """Find the senses in the links, and train their maps.

        This is done once, so that Lexical's later lessons are all about the same senses.
        """
        if self.memory and self.memory.learned:
            return self.memory
        given = self.memory.given if self.memory else None
        link_counts: Counter[tuple[str, str]] = Counter()
        for shard_counts in corpus.map(_count_translations):
            link_counts.update(shard_counts)
        inventory = self._inventory(link_counts, given)
        sampler = sense_links.ExampleSampler(
            inventory, link_counts, self.settings.most_examples, self.recipe
        )
        examples: defaultdict[str, list[Example]] = defaultdict(list)
        origins: tuple[str, ...] = ()
        for sample in corpus.map(partial(_sample_examples, sampler)):
            origins = sample.origins
            for word, example in sample.examples:
                examples[word].append(example)
        return SemanticMemory(given, memorise(examples, origins, self.recipe, inventory))

    def _inventory(
        self, link_counts: Counter[tuple[str, str]], given: SenseMemory | None
    ) -> Inventory:
        """Return the senses to learn. The user's inventory and memory override those found."""
        found = find_senses(link_counts, self.settings.least_count, self.settings.least_share)
        inventory = dict(list(found.items())[: self.settings.most_words]) | self._user_inventory
        if given:
            for word in given.words:
                inventory.pop(word, None)
        return inventory


def _readings(view: View, *, with_vectors: bool = True) -> tuple[Reading, Reading]:
    """Return what the board knows of the source and of the target. Only the source has vectors."""
    parse = view.get(topics.PARSE) or Parse(None, None)
    expressions = view.get(topics.EXPRESSIONS) or Expressions(None, None)
    source = Reading(view.text.source, parse.source, expressions=expressions.source)
    target = Reading(view.text.target, parse.target, expressions=expressions.target)
    if with_vectors:
        words, tokens = view.get(topics.WORD_VECTORS), view.get(topics.TOKEN_VECTORS)
        source = replace(source, word_vectors=words, token_vectors=tokens)
    return source, target


def _count_translations(view: View) -> Counter[tuple[str, str]]:
    readings = _readings(view, with_vectors=False)
    _, lemma_pairs = sense_links.translated(view.text, readings, view[topics.LINKS])
    return Counter(lemma_pairs)


def _sample_examples(sampler: sense_links.ExampleSampler, view: View) -> sense_links.Sample:
    return sampler.sample(view.text, _readings(view), view[topics.LINKS])
