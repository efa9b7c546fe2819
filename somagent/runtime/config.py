"""A society, as YAML describes it."""

import hashlib
import importlib
import re
from collections.abc import Collection, Iterable
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import orjson
import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from somagent.agents.base import Agent, AnyAgent, Behaviour, Settings, Situation
from somagent.blackboard.topics import ESCALATIONS
from somagent.corpus.columns import Columns
from somagent.corpus.plain import as_memory
from somagent.errors import ConfigError, suggest
from somagent.output import real_path
from somagent.runtime import contract, yaml_file
from somagent.runtime.conversation import inputs
from somagent.runtime.mistakes import ContractError, blaming, user_defines
from somagent.runtime.named_files import content_hash, paths_by_setting, with_hashes
from somagent.runtime.user_classes import Importer
from somagent.runtime.yaml_file import Document

BUILTIN = Path(__file__).with_name("builtin")
SHIPPED_AGENTS = (
    *("syntactic", "cognate", "terms", "corrections", "lexical", "semantic"),
    *("catena", "transfer", "contextual", "arbiter"),
)
_ARBITER, _ENCODER = "arbiter", "contextual"  # These are kinds of agent, under whatever names.
DIGEST_LENGTH = 10  # hexadecimal digits in a signature
_MOST_AGENTS = 32  # A link records its votes in 32 bits.
UNSIGNED = ("name", "description", "seed", "xmpp")  # These are signed apart, or change no link.


class Xmpp(BaseModel):
    """The XMPP server that `--runtime spade` uses."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    domain: str | None = Field(
        default=None,
        description="An outside server has this domain. Without it, a private one starts.",
    )
    port: int = Field(
        default=5222, ge=1, le=65535, description="The outside server listens on this port."
    )
    ca_file: Path | None = Field(
        default=None, description="This certificate authority vouches for the outside server."
    )
    prefix: str = Field(
        default="", pattern=r"^[\w.-]*$", description="Each account's name begins with this."
    )
    remote: tuple[str, ...] = Field(
        default=(), description="These agents are hosted by `somagent agent serve`."
    )
    inline: bool = Field(
        default=False, description="Payloads go through the private server too, not a folder."
    )


class Outline(BaseModel):
    """The top level of a society file."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    name: str = Field(
        description="Summaries and signatures show it. The default is the file's name."
    )
    description: str = Field("", description="It says what the society is for.")
    extends: str | None = Field(
        None, description="The file builds on this shipped society or other file."
    )
    agents: dict[str, Any] = Field(
        description="Each agent has its settings here; `false` removes it."
    )
    rounds: int = Field(
        48, ge=1, le=1000, description="A conversation must decide within so many rounds."
    )
    lessons: int = Field(0, ge=0, le=20, description="The agents learn from so many conversations.")
    seed: int = Field(0, ge=0, lt=2**32, description="Every random choice follows from it.")
    shard_size: int = Field(2000, ge=1, description="A message is about so many pairs.")
    xmpp: Xmpp | None = Field(None, description="It says where the SPADE runtime meets.")


@dataclass(frozen=True)
class AgentConfig:
    """One agent of a society: its class and its settings."""

    name: str
    agent_class: type[AnyAgent]
    settings: Settings
    reference: str | None  # `file.py:Class` or `module:Class`, if the society names the class
    code: Path | None = None  # the file that such a class was imported from

    @property
    def kind(self) -> str:
        """What the agent is, whatever the society calls it."""
        return self.agent_class.evidence_kind or _shipped_name(self.reference or "") or self.name

    @property
    def is_users(self) -> bool:
        """Whether its class is the user's own, which runs from a stored society only on trust."""
        return bool(self.reference) and not _shipped_name(self.reference or "")

    def agent(self, situation: Situation, memory: Columns | None) -> AnyAgent:
        """Create the agent. A `memory` is a saved model's, or what it would learn in its study."""
        with blaming(self.name, self.agent_class, self.agent_class.__init__):
            agent = self.agent_class(self.settings, situation)
            if not hasattr(agent, "situation") or not hasattr(agent, "notices"):
                raise ContractError("it must call `super().__init__(settings, situation)`.")
        if memory is not None:
            agent.memory = as_memory(memory)
        elif situation.frozen:
            agent.memory = None
        if situation.learning:
            agent.earlier = as_memory(memory)
        return agent

    def declared_behaviours(self) -> list[Behaviour]:
        """Start the agent on no text, to see which topics it needs and posts."""
        situation = Situation(
            languages=(None, None),
            given_trees=(False, False),
            tokens=0,
            seed=0,
            workers=1,
            shard_size=1,
            frozen=False,
        )
        with closing(self.agent(situation, None)) as agent:
            return contract.declared_behaviours(self.name, agent)

    def files(self) -> list[Path]:
        """List the files and folders that the settings name, and that of the user's class."""
        named = [path for paths in paths_by_setting(self.settings).values() for path in paths]
        return [*named, self.code] if self.code else named


@dataclass(frozen=True)
class SocietyConfig:
    """A society with every setting checked, and its agents in the order in which they act."""

    outline: Outline
    agents: dict[str, AgentConfig]
    sources: tuple[Path, ...] = ()  # the YAML files that it was read from
    stored_digest: str | None = None  # the digest that a saved model was made with

    def name_of(self, kind: str) -> str | None:
        """Return the name of the first agent of a kind, such as `lexical`, if there is one."""
        return next((name for name, agent in self.agents.items() if agent.kind == kind), None)

    @property
    def escalates_all(self) -> bool:
        """Whether the Arbiter's budget covers every pair."""
        arbiters = (agent for agent in self.agents.values() if agent.kind == _ARBITER)
        return all(getattr(agent.settings, "budget", 1) == 1 for agent in arbiters)

    def resolved(self) -> dict[str, Any]:
        """Return the society with every default spelled out, in the shape of a society file."""
        agents = {}
        for name, agent in self.agents.items():
            reference = {"class": agent.reference} if agent.reference else {}
            agents[name] = reference | agent.settings.model_dump(mode="json")
        top_level = self.outline.model_dump(mode="json", exclude={"extends", "agents"})
        return top_level | {"agents": agents}

    @cached_property
    def yaml(self) -> str:
        return yaml.safe_dump(self.resolved(), sort_keys=False, allow_unicode=True)

    @cached_property
    def digest(self) -> str:
        """A hash of the settings, in which a file counts by its content and not by its path."""
        if self.stored_digest:
            return self.stored_digest
        signed = {key: value for key, value in self.resolved().items() if key not in UNSIGNED}
        for name, agent in self.agents.items():
            settings = signed["agents"][name]
            for key, paths in paths_by_setting(agent.settings).items():
                settings[key] = with_hashes(settings[key], _hashes(paths))
            if agent.reference and agent.code:
                class_name = agent.reference.rpartition(":")[2]
                settings["class"] = f"{content_hash(agent.code)}:{class_name}"
        return hashlib.sha256(orjson.dumps(signed)).hexdigest()[:DIGEST_LENGTH]

    @cached_property
    def agent_files(self) -> dict[str, str]:
        """The hash of each file of the user's own agents, which even a saved model may read."""
        users_agents = (agent for agent in self.agents.values() if agent.is_users)
        return _hashes(path for agent in users_agents for path in agent.files())

    def inputs(self) -> list[Path]:
        """List every file and folder that the society is made from. No output may replace one."""
        named = [path for agent in self.agents.values() for path in agent.files()]
        if self.outline.xmpp and self.outline.xmpp.ca_file:
            named.append(self.outline.xmpp.ca_file)
        return [*self.sources, *named]


def _hashes(paths: Iterable[Path]) -> dict[str, str]:
    return {str(path): content_hash(path) for path in paths}


class _NotImported(Agent[Settings, Columns]):
    """Stands in for a user's class in a stored society, where that class is not needed."""

    def behaviours(self) -> Iterable[Behaviour]:
        raise ConfigError("A stored society's own agent class was used without being imported.")


def shipped() -> list[str]:
    """List the names of the societies that come with SOMAgent."""
    return sorted(file.stem for file in BUILTIN.glob("*.yaml"))


def shipped_class(name: str) -> type[AnyAgent]:
    """Import one of the `SHIPPED_AGENTS`, and return its class."""
    module = importlib.import_module(f"somagent.agents.{name}")
    agent_class: type[AnyAgent] = getattr(module, name.title())
    return agent_class


def _shipped_name(reference: str) -> str | None:
    """Return the usual name of the shipped agent whose class a `module:Class` names, if any."""
    by_reference = {f"somagent.agents.{name}:{name.title()}": name for name in SHIPPED_AGENTS}
    return by_reference.get(reference)


def load_society(society: str | Path, overrides: dict[str, Any] | None = None) -> SocietyConfig:
    """Read a shipped society or a YAML file, and lay `overrides` in a file's shape over it."""
    document = _read(_find(str(society), Path()), ())
    if overrides:
        document = yaml_file.from_values(overrides, "the options").over(document)
    return _resolve(document)


def parse_society(text: str, path: Path, importing: Collection[str] | None = None) -> SocietyConfig:
    """Parse a resolved society, as a run stores it.

    With `importing`, the user's classes are imported only for the agents that it names.
    """
    return _resolve(yaml_file.parse(text, path), importing)


def usual_society(can_parse: bool) -> str:
    """Name the society to use when the user has chosen none."""
    return "default" if can_parse else "fast"


def _resolve(document: Document, importing: Collection[str] | None = None) -> SocietyConfig:
    outline = document.validate(Outline, document.values)
    if outline.xmpp and outline.xmpp.ca_file:
        ca_file = document.path(("xmpp", "ca_file"), outline.xmpp.ca_file)
        xmpp = outline.xmpp.model_copy(update={"ca_file": ca_file})
        outline = outline.model_copy(update={"xmpp": xmpp})
    importer = Importer(document)
    listed = [
        _agent_config(document, name, importer if importing is None or name in importing else None)
        for name in _agent_names(document, outline)
    ]
    agents = {agent.name: agent for agent in sorted(listed, key=_place_in_order)}
    for agent in listed:
        if agent.kind == _ARBITER and importing is None:
            _check_arbiter(document, agent, agents)
    has_new_lesson = any(user_defines(agent.agent_class, "revise") for agent in listed)
    if has_new_lesson and "lessons" not in outline.model_fields_set:
        outline = outline.model_copy(update={"lessons": 1})
    return SocietyConfig(outline, agents, document.files)


def _agent_names(document: Document, outline: Outline) -> list[str]:
    """List the agents that are not switched off."""
    present = [name for name, settings in outline.agents.items() if settings is not False]
    if len(present) > _MOST_AGENTS:
        raise document.error(("agents",), f"more than {_MOST_AGENTS} agents.")
    for name in outline.agents.keys() - {*present, *SHIPPED_AGENTS}:
        if ("agents", name, "class") not in document.places:
            advice = suggest(name, SHIPPED_AGENTS)
            raise document.error(("agents", name), f"no such agent. {advice}")
    return present


def _place_in_order(agent: AgentConfig) -> tuple[float, bool]:
    """Agents act in the order of the shipped kinds. New kinds come just before the Arbiter."""
    if agent.kind in SHIPPED_AGENTS:
        return SHIPPED_AGENTS.index(agent.kind), agent.name != agent.kind
    return SHIPPED_AGENTS.index(_ARBITER) - 0.5, False


def _check_arbiter(
    document: Document, arbiter: AgentConfig, agents: dict[str, AgentConfig]
) -> None:
    """Refuse settings of the Arbiter that are about agents which the society lacks."""
    keys, settings = ("agents", arbiter.name), arbiter.settings.model_dump()
    kinds = {agent.kind for agent in agents.values()}
    for name in settings.get("votes", {}).keys() - {*agents, *kinds, *SHIPPED_AGENTS}:
        raise document.error((*keys, "votes", name), f"no such agent. {suggest(name, agents)}")
    if settings.get("budget", 1) < 1 and not any(map(_answers_escalations, agents.values())):
        raise document.error(
            (*keys, "budget"),
            f"there is no `{_ENCODER}` agent to spend it on, nor another that reads escalations.",
        )


def _answers_escalations(agent: AgentConfig) -> bool:
    if not agent.is_users:  # Starting a shipped agent only to ask it could load an encoder.
        return agent.kind == _ENCODER
    return any(ESCALATIONS in inputs(behaviour) for behaviour in agent.declared_behaviours())


def _find(society: str, folder: Path) -> Path:
    if society.lower() in shipped():
        return BUILTIN / f"{society.lower()}.yaml"
    if not (folder / society).is_file():
        if real_path(folder / society).is_symlink():
            raise ConfigError(f"Cannot read {society}: it is a loop of symbolic links.")
        raise ConfigError(
            f"'{society}' is neither a file nor a society. {suggest(society, shipped())}"
        )
    return folder / society


def _read(path: Path, extenders: tuple[Path, ...]) -> Document:
    """Read a society file, laid over those that it extends. `extenders` are the files that led to
    it.
    """
    document = yaml_file.read(path)
    document.values.setdefault("name", path.stem)
    document.values["description"] = document.values.get("description") or ""
    if (base := document.values.get("extends")) is None:
        return document
    if path.resolve() in extenders:
        raise document.error(("extends",), "the files extend each other in a circle.")
    try:
        found = _find(str(base), path.parent)
    except ConfigError as error:
        raise document.error(("extends",), str(error)) from None
    return document.over(_read(found, (*extenders, path.resolve())))


def _agent_config(document: Document, name: str, importer: Importer | None) -> AgentConfig:
    """Describe one agent. Without an `importer`, a user's class gets a stand-in."""
    keys, given = ("agents", name), document.values["agents"][name]
    if not isinstance(given, dict) and given not in (None, True):
        raise document.error(keys, "expected settings, nothing, or `false` to remove the agent.")
    if not re.fullmatch(r"[A-Za-z][\w-]*", name) or name in ("corpus", "blackboard"):
        raise document.error(
            keys, "an agent's name is letters, digits, - and _, and not corpus or blackboard."
        )
    values = dict(given) if isinstance(given, dict) else {}
    reference, code = values.pop("class", None), None
    if reference and (shipped_name := _shipped_name(str(reference))):
        agent_class = shipped_class(shipped_name)
    elif reference and importer:
        agent_class, reference, code = importer.agent_class((*keys, "class"), str(reference))
    elif reference:
        return _stand_in(name, values, str(reference))
    elif name in SHIPPED_AGENTS:
        agent_class = shipped_class(name)
    else:
        advice = "For your own agent, add `class: file.py:ClassName`."
        raise document.error(keys, f"no such agent. {suggest(name, SHIPPED_AGENTS)} {advice}")
    settings = document.validate(agent_class.settings_type, values, keys)
    paths = {key: document.path((*keys, key), v) for key, v in settings if isinstance(v, Path)}
    return AgentConfig(name, agent_class, settings.model_copy(update=paths), reference, code)


def _stand_in(name: str, values: dict[str, Any], reference: str) -> AgentConfig:
    """Describe a user's agent without its code. Under a shipped name, it has those settings."""
    settings_type = shipped_class(name).settings_type if name in SHIPPED_AGENTS else Settings
    known = {key: value for key, value in values.items() if key in settings_type.model_fields}
    try:
        return AgentConfig(name, _NotImported, settings_type(**known), reference)
    except ValidationError:  # The user's class gives these names another meaning.
        return AgentConfig(name, _NotImported, settings_type(), reference)
