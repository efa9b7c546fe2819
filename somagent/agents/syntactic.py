"""Syntactic: a subsociety of a tagger, a chunker, a role finder and a compound splitter.

Once the links are decided, it corrects doubtful tags by their translations, or lends a parse to a
side that has none.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from pydantic import Field

from somagent.agents.base import Agent, Behaviour, Corpus, Settings, Situation
from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.message import Post
from somagent.corpus.columns import Columns
from somagent.corpus.doubts import Doubts
from somagent.corpus.findings import Tags, Vectors
from somagent.corpus.text import Labels, Side
from somagent.corpus.trees import Parse, Trees
from somagent.errors import ConfigError
from somagent.methods.syntax import chunking, compounds, correction, parallelism, parsing, pipelines
from somagent.methods.syntax.compounds import WordCounts
from somagent.methods.syntax.lending.lemma_groups import Rendering, count_renderings
from somagent.methods.syntax.lending.pipeline import LentPipeline
from somagent.methods.syntax.lending.projection import Projection, project

if TYPE_CHECKING:
    from concurrent.futures import Executor

_GIVEN = "CoNLL-U"  # A run's signature names this as the parser of a side that came with trees.
PARSER_KEYS = ("source parser", "target parser")
_SIDES = ("source", "target")
_PROJECTED_KEY = "projected"  # Under this key, a run's signature names the side with a lent parse.
_LESSON_PAIRS = 8000  # The lent tagger and parser learn from a sample of about so many pairs.
_VECTORS = (topics.WORD_VECTORS, topics.TARGET_WORD_VECTORS)
_WORTH_PROCESSES = 100_000  # This is in tokens: starting a worker costs as much as parsing 50,000.
# By default, loky takes the memory of a worker's second pipeline for a leak, and restarts it.
_PARSER_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "LOKY_MAX_MEMORY_LEAK_SIZE": "4e9"}


class SyntacticSettings(Settings):
    pipelines: dict[str, str] = Field(
        {}, description="Parse a language with this spaCy package or folder, not the installed one."
    )
    tagger: bool = Field(
        True, description="Find lemmas, parts of speech and trees, which the other subagents need."
    )
    chunker: bool = Field(
        True, description="Label base chunks, such as noun phrases, with IOB tags."
    )
    role_finder: bool = Field(True, description="Mark the subject, verb and object of each clause.")
    compound_splitter: bool = Field(
        True, description="Split compounds, so that their parts are aligned."
    )
    doubts: bool = Field(
        True, description="Ask what translates a word of unsure tag, and correct it by the answer."
    )
    projector: bool = Field(
        True, description="Lend a parse to a side that has none, from the other side's trees."
    )
    fillers: tuple[str, ...] = Field(
        ("s", "es", "n", "en", "e"),
        description="These letters may stand between two parts of a compound.",
    )
    shortest_part: int = Field(
        4, ge=2, description="Each part of a compound has at least this many letters."
    )


@dataclass(frozen=True, eq=False)
class SyntacticMemory(Columns):
    word_counts: WordCounts | None = None  # Compounds are split by these.
    lent: LentPipeline | None = None  # This is for the side that has no pipeline of its own.

    @classmethod
    def of(cls, stored: SyntacticMemory | WordCounts | None) -> SyntacticMemory:
        """Runs of format 1 have the word counts as their whole memory."""
        return stored if isinstance(stored, SyntacticMemory) else cls(stored)


class Syntactic(Agent[SyntacticSettings, SyntacticMemory]):
    """Parses each side that has a pipeline or given trees, and weighs links by the two trees."""

    settings_type = SyntacticSettings
    evidence_kind, vote = "syntactic", 0.4
    incremental = True

    def __init__(self, settings: SyntacticSettings, situation: Situation) -> None:
        super().__init__(settings, situation)
        self._pipelines = [self._choose_pipeline(side) for side in (0, 1)]
        self._borrower = self._choose_borrower()
        self.notices += self._notices_of_missing_pipelines()
        self._pool: Executor | None = None
        if any(self._pipelines) and situation.workers > 1 and situation.tokens > _WORTH_PROCESSES:
            from loky import ProcessPoolExecutor  # It needs no `__main__` guard in a script.

            self._pool = ProcessPoolExecutor(
                situation.workers, initializer=parsing.prepare_process, env=_PARSER_ENVIRONMENT
            )

    def __getstate__(self) -> dict[str, object]:
        """Leave the process pool behind: on a cluster, each worker does the parsing itself."""
        return vars(self) | {"_pool": None}

    def _choose_pipeline(self, side: int) -> str | None:
        """The spaCy pipeline that parses a side, if any. It is recorded in `resources`.

        A saved model parses the sides that it was trained with, by the same pipelines.
        """
        key, saved = PARSER_KEYS[side], self.situation.resources
        if not self.settings.tagger or (saved is not None and key not in saved):
            return None
        if self.situation.given_trees[side]:
            self.resources[key] = _GIVEN
            return None

        saved_parser = saved[key] if saved and saved[key] != _GIVEN else None
        language = self.situation.languages[side]
        pipeline = None
        if saved_parser:
            pipeline = saved_parser.rpartition("==")[0]
        elif language:
            pipeline = self.settings.pipelines.get(language) or pipelines.installed(language)
        if not pipeline and saved:
            advice = (
                pipelines.how_to_get(language) if language else f"Name the {_SIDES[side]} language."
            )
            raise ConfigError(
                f"The model learned from parsed text. Give CoNLL-U, or a pipeline. {advice}"
            )
        if not pipeline:
            return None

        version = pipelines.version(pipeline)
        if not version:
            raise ConfigError(
                f"The spaCy pipeline {pipeline} is missing. {pipelines.how_to_restore(pipeline)}"
            )
        self.resources[key] = f"{pipeline}=={version}"
        if saved_parser and saved_parser != self.resources[key]:
            self.notices.append(f"The model was made with {saved_parser}; links may differ.")
        return pipeline

    def _choose_borrower(self) -> int | None:
        """The side that is lent a parse, if any. It is recorded in `resources`."""
        unparsed = [side for side, key in enumerate(PARSER_KEYS) if key not in self.resources]
        saved = self.situation.resources
        if saved is None:
            lends = self.settings.projector and self.situation.tokens > 0
        else:
            lends = _PROJECTED_KEY in saved
        if not lends or len(unparsed) != 1:
            return None
        self.resources[_PROJECTED_KEY] = _SIDES[unparsed[0]]
        return unparsed[0]

    def _notices_of_missing_pipelines(self) -> Iterator[str]:
        """Say of each side without a parser what follows from that, and how to get one."""
        if not self.settings.tagger or self.situation.resources is not None:
            return
        for side, flag in enumerate(("--src-lang", "--tgt-lang")):
            if PARSER_KEYS[side] in self.resources:
                continue
            name, advice = _SIDES[side], f"Give {flag}."
            if language := self.situation.languages[side]:
                name, advice = f"{name} ({language})", pipelines.how_to_get(language)
            outcome = "what needs its parse stands down"
            if side == self._borrower:
                outcome = (
                    f"its parse is projected from the {_SIDES[1 - side]}, and is less accurate"
                )
            yield f"No spaCy pipeline for the {name}, so {outcome}. {advice}"

    def behaviours(self) -> Iterator[Behaviour]:
        parse, subagent = (topics.PARSE,), partial(Behaviour, lasting=True, subagent=True)
        at_hand = (topics.TREEBANK, topics.EARLIER_PARSE)
        yield subagent(self.tagger, (*parse, *_VECTORS), reads=at_hand, shareable=True)
        if self.settings.chunker:
            yield subagent(self.chunker, (topics.CHUNKS,), parse)
        if self.settings.role_finder:
            yield subagent(self.role_finder, (topics.ROLES,), parse)
        if self.settings.compound_splitter:
            yield subagent(self.compound_splitter, (topics.COMPOUNDS,), parse, studies=True)
        yield Behaviour(
            self.weigh, (topics.EVIDENCE,), (*parse, topics.DRAFT), answers=(topics.DISPUTES,)
        )
        if self._borrower is not None:
            yield Behaviour(self.projector, parse, parse, answers=(topics.LINKS,), subagent=True)
        elif self.settings.doubts:
            yield Behaviour(
                self.ask, (topics.DOUBTS,), parse, answers=(topics.LINKS,), closing=True
            )
            yield Behaviour(
                self.correct,
                posts=parse,
                needs=(*parse, topics.DOUBTS),
                answers=(topics.TRANSLATIONS,),
                closing=True,
            )

    def tagger(self, view: View) -> Iterator[Post]:
        """Post both sides' trees, given or parsed, and their word vectors."""
        given = view.get(topics.TREEBANK) or Parse(None, None)
        earlier = view.get(topics.EARLIER_PARSE) or Parse(None, None)
        source, src_vectors = self.parse(view.text.source, 0, earlier.source)
        target, tgt_vectors = self.parse(view.text.target, 1, earlier.target)
        parse = Parse(
            given.source if self._uses_given_trees(0) else source,
            given.target if self._uses_given_trees(1) else target,
        )
        if any(parse.sides):
            yield Post(topics.PARSE, parse)
        for topic, vectors in zip(_VECTORS, (src_vectors, tgt_vectors), strict=True):
            if vectors:
                yield Post(topic, vectors)

    def _uses_given_trees(self, side: int) -> bool:
        return self.resources.get(PARSER_KEYS[side]) == _GIVEN

    def parse(
        self, side: Side, number: int, earlier: Trees | None = None
    ) -> tuple[Trees | None, Vectors | None]:
        """The trees and word vectors from the source's pipeline (0) or the target's (1).

        `earlier` are the trees that it has given this text before.
        """
        pipeline = self._pipelines[number]
        if not pipeline:
            return None, None
        if earlier:
            return earlier, parsing.word_vectors(side, pipeline, earlier)
        if self._pool:
            return self._pool.submit(parsing.parse, side, pipeline, True).result()
        return parsing.parse(side, pipeline, True)

    def chunker(self, view: View) -> Iterator[Post]:
        """Post each token's IOB chunk label."""
        yield Post(topics.CHUNKS, _tag(view, chunking.chunks))

    def role_finder(self, view: View) -> Iterator[Post]:
        """Post which tokens belong to a subject, a verb group or an object."""
        yield Post(topics.ROLES, _tag(view, chunking.roles))

    def study(self, corpus: Corpus) -> SyntacticMemory:
        """Count the lemmas that compounds may be made of."""
        earlier = SyntacticMemory.of(self.earlier)
        counter = earlier.word_counts.counter() if earlier.word_counts else Counter()
        for shard in corpus.map(_count_parts):
            counter.update(shard)
        return replace(earlier, word_counts=WordCounts.of(counter))

    def compound_splitter(self, view: View) -> Iterator[Post]:
        """Post the parts of each compound."""
        if counts := SyntacticMemory.of(self.memory).word_counts:
            fillers, shortest = self.settings.fillers, self.settings.shortest_part
            sides = [
                compounds.split_tokens(trees, counts.by_side[side], fillers, shortest)
                if trees
                else None
                for side, trees in enumerate(view[topics.PARSE].unprojected.sides)
            ]
            yield Post(topics.COMPOUNDS, Tags(*sides))

    def weigh(self, view: View) -> Iterator[Post]:
        """Post how well each disputed cell fits the two trees."""
        parse, draft, disputes = view[topics.PARSE], view[topics.DRAFT], view[topics.DISPUTES]
        evidence = parallelism.weigh(view.text, parse, draft.around(disputes), disputes)
        yield Post(topics.EVIDENCE, evidence)

    def ask(self, view: View) -> Iterator[Post]:
        """Ask what translates the words that a pipeline was unsure of. Given trees have none."""
        if trees := view[topics.PARSE].both:
            doubts = Doubts(trees[0].rivals, trees[1].rivals)
            if any(doubts.sides):
                yield Post(topics.DOUBTS, doubts)

    def correct(self, view: View) -> Iterator[Post]:
        """Post the parse again, with the analyses that the translations favour."""
        if trees := view[topics.PARSE].both:
            doubts, translations = view[topics.DOUBTS], view[topics.TRANSLATIONS]
            yield Post(topics.PARSE, correction.correct(view.text, trees, doubts, translations))

    def projector(self, view: View) -> Iterator[Post]:
        """Post the parse again, with trees for the side that had none."""
        lent = SyntacticMemory.of(self.memory).lent or LentPipeline.untrained()
        trees, parse = lent.complete(_projection(view)), view[topics.PARSE]
        yield Post(topics.PARSE, Parse(parse.source or trees, parse.target or trees))

    def revise(self, corpus: Corpus) -> SyntacticMemory | None:
        """Learn the lent pipeline. This is done once, so that all later lessons of the other
        agents are about the same lemmas."""
        memory = SyntacticMemory.of(self.memory)
        if self._borrower is None or memory.lent or not self.situation.tokens:
            return self.memory
        renderings: Counter[Rendering] = Counter()
        for shard in corpus.map(_count_renderings):
            renderings.update(shard)
        sample = Projection.join(list(corpus.map(_projection, _LESSON_PAIRS)))
        return replace(memory, lent=LentPipeline.fit(sample, renderings))

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)  # type: ignore[call-arg]


def _tag(view: View, label: Callable[[Trees], Labels]) -> Tags:
    """Label the tokens of each side that has trees."""
    return Tags(*(label(trees) if trees else None for trees in view[topics.PARSE].sides))


def _count_parts(view: View) -> Counter[tuple[int, str]]:
    return compounds.count_parts(view[topics.PARSE])


def _projection(view: View) -> Projection:
    """What the decided links carry over from the one side that has trees of its own."""
    source, target = view[topics.PARSE].unprojected.sides
    trees = source or target
    assert trees is not None
    return project(view.text, 1 if source else 0, trees, view[topics.LINKS])


def _count_renderings(view: View) -> Counter[Rendering]:
    return count_renderings(_projection(view))
