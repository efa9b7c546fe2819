"""What still holds of a run, when its text is aligned again.

Nothing is reused but what the new run would come to by itself, so its links are a fresh run's.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from somagent.agents import lexical
from somagent.agents.base import Situation
from somagent.agents.syntactic import PARSER_KEYS
from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.message import Message
from somagent.blackboard.store import Handle
from somagent.corpus import segmentation
from somagent.corpus.columns import Columns
from somagent.corpus.languages import language_pair
from somagent.corpus.reading import Reader
from somagent.corpus.shards import PendingShards, Shard, ShardNotes, sample_of
from somagent.runs.run import Run
from somagent.runtime.config import AgentConfig, SocietyConfig
from somagent.runtime.interface import Reused
from somagent.runtime.wiring import posts_any
from somagent.version import __version__

# What these agents tell Lexical follows from the text, their settings and the parsers alone.
_PREDICTABLE = ("lexical", "cognate", "syntactic")


def remains_of(
    run: Run,
    config: SocietyConfig,
    reader: Reader,
    model: Run | None,
    notify: Callable[[str], None],
) -> tuple[PendingShards | None, Reused]:
    """Return the run's shards, unless they must be made anew, and the work on them that holds.

    If the run has parses that the society or `model` cannot take over, the user is told why.
    """
    before = _parsers(run.summary.resources)
    parsers = _parsers_now(run, config, reader, model)
    other_tokens = _why_other_tokens(run, config, reader)
    other_parses = other_tokens or _why_other_parses(run, config, before, parsers)
    has_parses = any(_is_pipeline(before[key]) for key in before.keys() & parsers.keys())
    if has_parses and other_parses:
        notify(f"The run's parses are not reused, since {other_parses}.")
    if other_tokens:
        return None, Reused()
    parses = _first_parses(run) if has_parses and not other_parses else []
    is_same_parse = before == parsers and not other_parses
    studies = _studies(run, config) if is_same_parse and model is None else {}
    return _shards(run, reader), Reused(parses, studies)


def _why_other_tokens(run: Run, config: SocietyConfig, reader: Reader) -> str | None:
    """Tell why the run's shards may differ from fresh ones, if they may."""
    summary = run.summary
    if summary.version != __version__:
        return f"SOMAgent {summary.version} made it"
    if (summary.tokenized, summary.segment_words) != (reader.tokenized, reader.segment_words):
        return "its text is tokenised differently now"
    segmenter = summary.resources.get("segmenter")
    if segmenter and segmenter != segmentation.signature()["segmenter"]:
        return "another version of the segmenter cut its words"
    if run.config.outline.shard_size != config.outline.shard_size:
        return "its `shard_size` was another"
    if run.board.shards and run.board.view(0).text.first_pair:
        return "it is a part of a stream"
    return None


def _why_other_parses(
    run: Run, config: SocietyConfig, before: Mapping[str, str], parsers: Mapping[str, str]
) -> str | None:
    """Tell why the run's parses may differ from fresh ones of the same shards, if they may."""
    for key in sorted(before.keys() & parsers.keys()):
        if before[key] != parsers[key]:
            return f"its {key} was {before[key]}, and is {parsers[key]} now"
        pipeline = parsers[key].rpartition("==")[0]
        if pipeline and Path(pipeline).is_dir():  # Training it again need not change its version.
            return f"the pipeline in the folder {pipeline} may have changed"
    if any(agent and agent.is_users for agent in map(_syntactic, (run.config, config))):
        return "a user's own agent parses"
    return None


def _syntactic(config: SocietyConfig) -> AgentConfig | None:
    return config.agents.get(config.name_of("syntactic") or "")


def _parsers(resources: Mapping[str, str]) -> dict[str, str]:
    return {key: resources[key] for key in PARSER_KEYS if key in resources}


def _is_pipeline(parser: str) -> bool:
    """A pipeline is named with its version, and trees that came with the text have none."""
    return "==" in parser


def _parsers_now(
    run: Run, config: SocietyConfig, reader: Reader, model: Run | None
) -> dict[str, str]:
    """Start the new society's Syntactic on no text, to see which parsers it chooses."""
    if not (syntactic := _syntactic(config)):
        return {}
    given = run.board.view(0).get(topics.TREEBANK) if run.board.shards else None
    situation = Situation(
        languages=language_pair(*reader.languages),
        given_trees=(bool(given and given.source), bool(given and given.target)),
        tokens=0,
        seed=0,
        workers=1,
        shard_size=1,
        frozen=False,
        resources=None if model is None else model.summary.resources,
    )
    with closing(syntactic.agent(situation, None)) as agent:
        return _parsers(agent.resources)


def _first_parses(run: Run) -> list[Handle]:
    """Each shard's parse as the pipelines gave it, before the links corrected or completed it."""
    parses = (
        [m for m in shard if m.envelope.topic == topics.PARSE.name] for shard in run.board.shards
    )
    return [messages[0].handle for messages in parses if messages]


def _studies(run: Run, config: SocietyConfig) -> dict[str, Columns]:
    """Lexical's model of the text alone, if the same agents, set alike, inform it again."""
    name, old_name = config.name_of("lexical"), run.config.name_of("lexical")
    if not name or not old_name or run.summary.from_model or old_name not in run.memories:
        return {}
    if any(agent.is_users for society in (run.config, config) for agent in society.agents.values()):
        return {}
    analyses = {topic.name for topic in lexical.ANALYSES}
    informants = {envelope.agent for envelope in run.trace if envelope.topic in analyses}
    before = [
        a for a in run.config.agents.values() if a.name in informants or a.kind in _PREDICTABLE
    ]
    now = [agent for agent in config.agents.values() if agent.kind in _PREDICTABLE]
    if [(a.agent_class, a.settings) for a in before] != [(a.agent_class, a.settings) for a in now]:
        return {}
    others = (agent for agent in config.agents.values() if agent.kind not in _PREDICTABLE)
    if any(posts_any(agent.declared_behaviours(), lexical.ANALYSES) for agent in others):
        return {}
    memory = run.learned[old_name]
    return {name: replace(memory, taught=None)} if isinstance(memory, lexical.LexicalMemory) else {}


def _shards(run: Run, reader: Reader) -> PendingShards:
    notes = ShardNotes(
        is_segmented="segmenter" in run.summary.resources,
        from_conllu=run.summary.from_conllu or (False, False),
    )
    read = (topics.TEXT.name, topics.TREEBANK.name)
    posted = ([m for m in shard if m.envelope.topic in read] for shard in run.board.shards)
    makers = (partial(_stored_shard, messages, notes) for messages in posted)
    return PendingShards(makers, reader.take_notes)


def _stored_shard(messages: Sequence[Message], notes: ShardNotes) -> tuple[Shard, ShardNotes]:
    view = View(messages)
    return Shard(view.text, view.get(topics.TREEBANK)), notes._replace(sample=sample_of(view.text))
