"""Syntactic: a subsociety of a tagger, a chunker, a role finder and a compound splitter."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from pydantic import Field

from somagent.agents.base import Agent, Behaviour, Corpus, Settings, Situation
from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.message import Post
from somagent.corpus.doubts import Doubts
from somagent.corpus.findings import Tags, Vectors
from somagent.corpus.text import Labels, Side
from somagent.corpus.trees import Parse, Trees
from somagent.errors import ConfigError
from somagent.methods.syntax import chunking, compounds, correction, parallelism, parsing, pipelines
from somagent.methods.syntax.compounds import WordCounts

if TYPE_CHECKING:
    from concurrent.futures import Executor

_GIVEN = "CoNLL-U"  # A run's signature names this as the parser of a side that came with trees.
_PARSER_KEYS = ("source parser", "target parser")
_VECTORS = (topics.WORD_VECTORS, topics.TARGET_WORD_VECTORS)
_WORTH_PROCESSES = 100_000  # This is in tokens: starting a worker costs as much as parsing 50,000.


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
    fillers: tuple[str, ...] = Field(
        ("s", "es", "n", "en", "e"),
        description="These letters may stand between two parts of a compound.",
    )
    shortest_part: int = Field(
        4, ge=2, description="Each part of a compound has at least this many letters."
    )


class Syntactic(Agent[SyntacticSettings, WordCounts]):
    """Parses each side that has a pipeline or given trees, and weighs links by the two trees.

    Its memory is the lemma counts by which it splits compounds.
    """

    settings_type = SyntacticSettings
    evidence_kind, vote = "syntactic", 0.4

    def __init__(self, settings: SyntacticSettings, situation: Situation) -> None:
        super().__init__(settings, situation)
        self._pipelines = [self._choose_pipeline(side) for side in (0, 1)]
        self._pool: Executor | None = None
        if any(self._pipelines) and situation.workers > 1 and situation.tokens > _WORTH_PROCESSES:
            from loky import ProcessPoolExecutor  # It needs no `__main__` guard in a script.

            self._pool = ProcessPoolExecutor(situation.workers, env={"OMP_NUM_THREADS": "1"})

    def __getstate__(self) -> dict[str, object]:
        """Leave the process pool behind: on a cluster, each worker does the parsing itself."""
        return vars(self) | {"_pool": None}

    def _choose_pipeline(self, side: int) -> str | None:
        """The spaCy pipeline that parses a side, if any. It is recorded in `resources`.

        A saved model parses the sides that it was trained with, by the same pipelines.
        """
        key, saved = _PARSER_KEYS[side], self.situation.resources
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
        if not pipeline:
            self._report_no_pipeline(side, required=bool(saved))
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

    def _report_no_pipeline(self, side: int, *, required: bool) -> None:
        """Say how to get a side parsed: as an error if a model requires it, else as a notice."""
        name, flag = (("source", "--src-lang"), ("target", "--tgt-lang"))[side]
        language = self.situation.languages[side]
        if language:
            name, advice = f"{name} ({language})", pipelines.how_to_get(language)
        elif required:
            advice = f"Name the {name} language."
        else:
            advice = f"Give {flag}."
        if required:
            raise ConfigError(
                f"The model learned from parsed text. Give CoNLL-U, or a pipeline. {advice}"
            )
        self.notices.append(
            f"No spaCy pipeline for the {name}, so what needs its parse stands down. {advice}"
        )

    def behaviours(self) -> Iterator[Behaviour]:
        parse, subagent = (topics.PARSE,), partial(Behaviour, lasting=True, subagent=True)
        yield subagent(self.tagger, (*parse, *_VECTORS), reads=(topics.TREEBANK,), shareable=True)
        if self.settings.chunker:
            yield subagent(self.chunker, (topics.CHUNKS,), parse)
        if self.settings.role_finder:
            yield subagent(self.role_finder, (topics.ROLES,), parse)
        if self.settings.compound_splitter:
            yield subagent(self.compound_splitter, (topics.COMPOUNDS,), parse, studies=True)
        yield Behaviour(
            self.weigh, (topics.EVIDENCE,), (*parse, topics.DRAFT), answers=(topics.DISPUTES,)
        )
        if self.settings.doubts:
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
        source, src_vectors = self.parse(view.text.source, 0)
        target, tgt_vectors = self.parse(view.text.target, 1)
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
        return self.resources.get(_PARSER_KEYS[side]) == _GIVEN

    def parse(self, side: Side, number: int) -> tuple[Trees | None, Vectors | None]:
        """The trees and word vectors from the source's pipeline (0) or the target's (1)."""
        pipeline = self._pipelines[number]
        if not pipeline:
            return None, None
        if self._pool:
            return self._pool.submit(parsing.parse, side, pipeline, True).result()
        return parsing.parse(side, pipeline, True)

    def chunker(self, view: View) -> Iterator[Post]:
        """Post each token's IOB chunk label."""
        yield Post(topics.CHUNKS, _tag(view, chunking.chunks))

    def role_finder(self, view: View) -> Iterator[Post]:
        """Post which tokens belong to a subject, a verb group or an object."""
        yield Post(topics.ROLES, _tag(view, chunking.roles))

    def study(self, corpus: Corpus) -> WordCounts:
        """Count the lemmas that compounds may be made of."""
        counter: Counter[tuple[int, str]] = Counter()
        for shard in corpus.map(_count_parts):
            counter.update(shard)
        return WordCounts.of(counter)

    def compound_splitter(self, view: View) -> Iterator[Post]:
        """Post the parts of each compound."""
        if counts := self.memory:
            fillers, shortest = self.settings.fillers, self.settings.shortest_part
            sides = [
                compounds.split_tokens(trees, counts.by_side[side], fillers, shortest)
                if trees
                else None
                for side, trees in enumerate(view[topics.PARSE].sides)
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

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)  # type: ignore[call-arg]


def _tag(view: View, label: Callable[[Trees], Labels]) -> Tags:
    """Label the tokens of each side that has trees."""
    return Tags(*(label(trees) if trees else None for trees in view[topics.PARSE].sides))


def _count_parts(view: View) -> Counter[tuple[int, str]]:
    return compounds.count_parts(view[topics.PARSE])
