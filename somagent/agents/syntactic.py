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
from somagent.corpus.findings import Tags, Vectors
from somagent.corpus.text import Labels, Side
from somagent.corpus.trees import Parse, Trees
from somagent.errors import ConfigError
from somagent.methods.syntax import chunking, compounds, parallelism, parsing, pipelines
from somagent.methods.syntax.compounds import WordCounts

if TYPE_CHECKING:
    from concurrent.futures import Executor

_GIVEN = "CoNLL-U"
_WORTH_PROCESSES = 100_000  # tokens; starting a worker costs as much as parsing 50,000


class SyntacticSettings(Settings):
    pipelines: dict[str, str] = Field(
        {}, description="A spaCy package or folder by language, in place of the installed one."
    )
    tagger: bool = Field(True, description="Lemmas, tags and trees. The others need it.")
    chunker: bool = Field(True, description="IOB chunks.")
    role_finder: bool = Field(True, description="Subject, verb and object.")
    compound_splitter: bool = Field(True, description="Align the parts of compounds.")
    fillers: tuple[str, ...] = Field(
        ("s", "es", "n", "en", "e"), description="Letters allowed between a compound's parts."
    )
    shortest_part: int = Field(4, ge=2, description="Letters in a compound's shortest part.")


class Syntactic(Agent[SyntacticSettings, WordCounts]):
    settings_type = SyntacticSettings

    def __init__(self, settings: SyntacticSettings, situation: Situation) -> None:
        super().__init__(settings, situation)
        self._pipelines = [self._choose_pipeline(side) for side in (0, 1)]
        self._pool: Executor | None = None
        if any(self._pipelines) and situation.workers > 1 and situation.tokens > _WORTH_PROCESSES:
            from loky import ProcessPoolExecutor  # needs no `__main__` guard in the user's script

            self._pool = ProcessPoolExecutor(situation.workers, env={"OMP_NUM_THREADS": "1"})

    def __getstate__(self) -> dict[str, object]:
        """On a cluster, each worker parses in its own process."""
        return vars(self) | {"_pool": None}

    def _choose_pipeline(self, side: int) -> str | None:
        name, language = ("source", "target")[side], self.situation.languages[side]
        key, saved = f"{name} parser", self.situation.resources
        if not self.settings.tagger or (saved is not None and key not in saved):
            return None
        if self.situation.given_trees[side]:
            self.resources[key] = _GIVEN
            return None
        if saved and saved[key] != _GIVEN:
            pipeline: str | None = saved[key].rpartition("==")[0]
        else:
            pipeline = language and (
                self.settings.pipelines.get(language) or pipelines.installed(language)
            )
        advice = (
            pipelines.how_to_get(language) if language else f"Give --{('src', 'tgt')[side]}-lang."
        )
        if saved and not pipeline:
            advice = advice if language else f"Name the {name} language."
            raise ConfigError(
                f"The model learned from parsed text. Give CoNLL-U, or a pipeline. {advice}"
            )
        if not pipeline:
            self.notices.append(
                f"No spaCy pipeline for the {name}{f' ({language})' if language else ''}, so what "
                f"needs its parse stands down. {advice}"
            )
        elif version := pipelines.version(pipeline):
            self.resources[key] = f"{pipeline}=={version}"
            if saved and saved[key] not in (_GIVEN, self.resources[key]):
                self.notices.append(f"The model was made with {saved[key]}; links may differ.")
        else:
            raise ConfigError(
                f"The spaCy pipeline {pipeline} is missing. {pipelines.how_to_restore(pipeline)}"
            )
        return pipeline

    def behaviours(self) -> Iterator[Behaviour]:
        parse, subagent = (topics.PARSE,), partial(Behaviour, lasting=True, subagent=True)
        yield subagent(
            self.tagger, (*parse, topics.WORD_VECTORS), reads=(topics.TREEBANK,), shareable=True
        )
        if self.settings.chunker:
            yield subagent(self.chunker, (topics.CHUNKS,), parse)
        if self.settings.role_finder:
            yield subagent(self.role_finder, (topics.ROLES,), parse)
        if self.settings.compound_splitter:
            yield subagent(self.compound_splitter, (topics.COMPOUNDS,), parse, studies=True)
        yield Behaviour(self.weigh, (topics.EVIDENCE,), (*parse, topics.DISPUTES, topics.DRAFT))

    def tagger(self, view: View) -> Iterator[Post]:
        given = view.get(topics.TREEBANK) or Parse(None, None)
        source, vectors = self.parse(view.text.source, 0)
        target, _ = self.parse(view.text.target, 1)
        parse = Parse(
            given.source if self.resources.get("source parser") == _GIVEN else source,
            given.target if self.resources.get("target parser") == _GIVEN else target,
        )
        if any(parse.sides):
            yield Post(topics.PARSE, parse)
        if vectors:
            yield Post(topics.WORD_VECTORS, vectors)

    def parse(self, side: Side, number: int) -> tuple[Trees | None, Vectors | None]:
        """With the pipeline of the source (0), which also gives word vectors, or the target (1)."""
        pipeline, with_vectors = self._pipelines[number], number == 0
        if not pipeline:
            return None, None
        if self._pool:
            return self._pool.submit(parsing.parse, side, pipeline, with_vectors).result()
        return parsing.parse(side, pipeline, with_vectors)

    def chunker(self, view: View) -> Iterator[Post]:
        yield Post(topics.CHUNKS, _tag(view, chunking.chunks))

    def role_finder(self, view: View) -> Iterator[Post]:
        yield Post(topics.ROLES, _tag(view, chunking.roles))

    def study(self, corpus: Corpus) -> WordCounts:
        counter: Counter[tuple[int, str]] = Counter()
        for shard in corpus.map(_count_parts):
            counter.update(shard)
        return WordCounts.of(counter)

    def compound_splitter(self, view: View) -> Iterator[Post]:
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
        evidence = parallelism.weigh(view.text, view[topics.PARSE], view[topics.DRAFT])
        yield Post(topics.EVIDENCE, evidence)

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)  # type: ignore[call-arg]


def _tag(view: View, label: Callable[[Trees], Labels]) -> Tags:
    return Tags(*(label(trees) if trees else None for trees in view[topics.PARSE].sides))


def _count_parts(view: View) -> Counter[tuple[int, str]]:
    return compounds.count_parts(view[topics.PARSE])
