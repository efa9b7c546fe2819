"""The Semantic agent, or SOMAgent, learns the senses of words from their translations. It tells
them apart by where their contexts land on a self-organising map.

Whether two translations are one sense is decided in `methods/senses/distinctness.py`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pydantic import Field

from somagent.agents.base import Agent, Behaviour, Corpus, Settings, Situation
from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.message import Post
from somagent.corpus import column_files
from somagent.corpus.columns import Columns, Ints
from somagent.corpus.evidence import DECISIVE, Evidence
from somagent.corpus.findings import Senses
from somagent.corpus.trees import Parse
from somagent.corpus.word_questions import AskedWords, Candidates, Expressions, SelectedRules
from somagent.methods.arbiter.disputes import objections
from somagent.methods.senses import clues, sense_links
from somagent.methods.senses.contexts import Method, Reading, content_words
from somagent.methods.senses.discovery import Discovery
from somagent.methods.senses.inventory import Inventory, Limits, read_inventory
from somagent.methods.senses.linked import Linked
from somagent.methods.senses.sense_memory import Recipe, SenseMemory
from somagent.methods.senses.tagging import Clues, can_tag, tag_senses

_ANALYSES = (topics.PARSE, topics.WORD_VECTORS, topics.TARGET_WORD_VECTORS, topics.TOKEN_VECTORS)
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
    both_sides: bool = Field(True, description="Learn and tag the senses of target words too.")
    least_confidence: float = Field(
        0.55, ge=0, le=1, description="A token gets no sense if the agent is less sure than this."
    )
    least_count: int = Field(4, ge=1, description="A sense needs at least this many links.")
    least_share: float = Field(
        0.08, gt=0, le=0.5, description="A sense needs at least this share of its lemma's links."
    )
    least_distinctness: float = Field(
        0.53,
        gt=0,
        lt=1,
        description="A further sense must be this likely to differ from the others.",
    )
    most_words: int = Field(
        2000, ge=1, description="Senses are sought for at most this many words, frequent first."
    )
    most_examples: int = Field(
        500, ge=2, description="A lemma's map is trained on up to about this many contexts."
    )
    inventory: Path | None = Field(
        None, description="This table of word, sense and translation gives senses of your own."
    )
    memory: Path | None = Field(
        None, description="Use this folder from `senses learn` for the words that it knows."
    )


@dataclass(frozen=True, eq=False)
class SemanticMemory(Columns):
    """The senses that the agent knows. No word is in both of the source's parts."""

    given: SenseMemory | None  # from the user's labelled examples
    learned: SenseMemory | None = None  # from the links
    target: SenseMemory | None = None  # of the target's words, also from the links

    @property
    def parts(self) -> list[SenseMemory]:
        return [part for part in (self.given, self.learned) if part]


class Semantic(Agent[SemanticSettings, SemanticMemory]):
    """It tags ambiguous words, and argues for the links that agree with their senses."""

    settings_type = SemanticSettings
    evidence_kind, vote = "semantic", 0.1

    def __init__(self, settings: SemanticSettings, situation: Situation) -> None:
        super().__init__(settings, situation)
        self.recipe = Recipe(settings.method, settings.width, settings.symbol_scale, situation.seed)
        self._user_inventory: Inventory = {}
        if settings.inventory and not situation.from_model:
            self._user_inventory = read_inventory(settings.inventory)
        if settings.memory and not situation.from_model:
            stored = column_files.load(settings.memory / "memory" / "semantic.npz")
            if isinstance(stored, SemanticMemory):
                self.memory = SemanticMemory(given=stored.parts[0])

    def behaviours(self) -> Iterator[Behaviour]:
        yield Behaviour(
            self.ask_expressions,
            posts=(topics.WHICH_EXPRESSION,),
            reads=(topics.PARSE,),
            after=(topics.PARSE,),
            answers=(topics.TEXT,),
            lasting=True,
        )
        yield Behaviour(
            self.ask_rules,
            posts=(topics.WHICH_RULE,),
            reads=_WORDS,
            after=(topics.PARSE, *_ON_EXPRESSIONS),
            answers=(topics.TEXT,),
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
        yield Behaviour(
            self.follow_links,
            posts=senses,
            needs=senses,
            reads=for_tagging,
            after=topics.REANALYSIS,
            answers=(topics.LINKS,),
            closing=True,
        )

    def ask_expressions(self, view: View) -> Iterator[Post]:
        """Ask which content words are part of an expression, and so have that one's senses."""
        if parse := view.get(topics.PARSE):
            sides = zip(view.text.sides, parse.sides, strict=True)
            asked = AskedWords(*(content_words(side, trees) for side, trees in sides))
            yield Post(topics.WHICH_EXPRESSION, asked)

    def ask_rules(self, view: View) -> Iterator[Post]:
        """Ask which translation of each ambiguous word its arguments select."""
        if question := self.candidates(_readings(view)[0]):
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
        (source, _), disputes = _with_vectors(view), view.get(topics.DISPUTES)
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
        readings, senses = _readings(view), view[topics.SENSES]
        return sense_links.weigh(
            view.text, readings, senses, self.memory.learned, view[topics.DRAFT]
        )

    def follow_links(self, view: View) -> Iterator[Post]:
        """Post the senses of both sides, now by each token's translation and its context."""
        if not self.memory:
            return
        before, least_confidence = view[topics.SENSES], self.settings.least_confidence
        among = before.tokens if self.settings.asked == "disputes" else None
        source, target = source_links(view), target_links(view)
        known = Clues(view.get(topics.SELECTED_RULES), source)
        senses = tag_senses(self.memory.parts, source.reading, least_confidence, known, among)
        if (memory := self.memory.target) and can_tag(memory, target.reading):
            of_target = tag_senses([memory], target.reading, least_confidence, Clues(links=target))
            senses = replace(senses, target=of_target)
        yield Post(topics.SENSES, replace(senses, labels_before_links=before.labels))

    def revise(self, corpus: Corpus) -> SemanticMemory:
        """Find the senses in the links, and train their maps.

        For the source this is done once, so that Lexical's later lessons are all about the same
        senses. The target's are learned anew while a projected parse still changes.
        """
        memory = self.memory or SemanticMemory(None)
        if not memory.learned:
            excluded = memory.given.index if memory.given else ()
            learned = self._discovery(corpus, source_links).learn(self._user_inventory, excluded)
            memory = replace(memory, learned=learned)
        if self.settings.both_sides and (not memory.target or any(corpus.map(_is_projected, 1))):
            memory = replace(memory, target=self._discovery(corpus, target_links).learn({}))
        return memory

    def _discovery(self, corpus: Corpus, side: Callable[[View], Linked]) -> Discovery:
        def shards[Result](work: Callable[[Linked], Result]) -> Iterator[Result]:
            return corpus.map(lambda view: work(side(view)))

        settings = self.settings
        limits = Limits(settings.least_count, settings.least_share, settings.least_distinctness)
        return Discovery(shards, self.recipe, limits, settings.most_words, settings.most_examples)


def _readings(view: View, *, projected: bool = False) -> tuple[Reading, Reading]:
    """Return what the board knows of the source and of the target.

    Projected trees come only after the links, so the source's senses cannot rest on them.
    """
    trees = [
        found if found and (projected or not found.projected) else None
        for found in (view.get(topics.PARSE) or Parse(None, None)).sides
    ]
    expressions = view.get(topics.EXPRESSIONS) or Expressions(None, None)
    return (
        Reading(view.text.source, trees[0], expressions=expressions.source),
        Reading(view.text.target, trees[1], expressions=expressions.target),
    )


def _with_vectors(view: View, *, projected: bool = False) -> tuple[Reading, Reading]:
    """Return the readings with their vectors. An encoder's are only those of the source."""
    source, target = _readings(view, projected=projected)
    words, tokens = view.get(topics.WORD_VECTORS), view.get(topics.TOKEN_VECTORS)
    return (
        replace(source, word_vectors=words, token_vectors=tokens),
        replace(target, word_vectors=view.get(topics.TARGET_WORD_VECTORS)),
    )


def source_links(view: View) -> Linked:
    """Return the decided links of a shard as its source words see them."""
    return Linked.source(view.text, _with_vectors(view), view[topics.LINKS])


def target_links(view: View) -> Linked:
    """Return the decided links of a shard as its target words see them."""
    return Linked.target(view.text, _with_vectors(view, projected=True), view[topics.LINKS])


def _is_projected(view: View) -> bool:
    parse = view.get(topics.PARSE) or Parse(None, None)
    return any(trees.projected for trees in parse.sides if trees)
