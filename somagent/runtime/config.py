"""A society, as YAML describes it."""

import hashlib
import importlib
import importlib.util
import re
import sys
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import orjson
import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from somagent.agents.base import Agent, AnyAgent, Behaviour, Settings, Situation
from somagent.corpus.columns import Columns
from somagent.errors import ConfigError, suggest
from somagent.output import real_path
from somagent.runtime import yaml_file
from somagent.runtime.named_files import content_hash, paths_by_setting, with_hashes
from somagent.runtime.yaml_file import Document, KeyPath

BUILTIN = Path(__file__).with_name("builtin")
SHIPPED_AGENTS = (
    *("syntactic", "cognate", "lexical", "semantic"),
    *("catena", "transfer", "contextual", "arbiter"),
)
USER_MODULES = "somagent_user_"  # A class from a file gets a module of this name, plus its agent's.
DIGEST_LENGTH = 10  # hexadecimal digits in a signature
_MOST_AGENTS = 32  # A link records its votes in 32 bits.
_UNSIGNED = ("name", "description", "seed", "xmpp")  # These are signed apart, or change no link.


class Xmpp(BaseModel):
    """The XMPP server that `--runtime spade` uses."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    domain: str | None = Field(
        default=None, description="Of an outside server. Default: a private one."
    )
    port: int = Field(default=5222, ge=1, le=65535, description="The outside server's.")
    ca_file: Path | None = Field(
        default=None, description="Its authority, if the system does not trust it."
    )
    prefix: str = Field(default="", pattern=r"^[\w.-]*$", description="Before each account's name.")
    remote: tuple[str, ...] = Field(
        default=(), description="Agents that `somagent agent serve` hosts."
    )
    inline: bool = Field(default=False, description="Send payloads through the private server too.")


class Outline(BaseModel):
    """The top level of a society file."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    name: str = Field(description="In summaries and signatures; the file's name by default.")
    description: str = Field("", description="For people.")
    extends: str | None = Field(None, description="A shipped society, or a file.")
    agents: dict[str, Any] = Field(description="Settings by agent; `false` removes an agent.")
    rounds: int = Field(48, ge=1, le=1000, description="The limit in each conversation.")
    lessons: int = Field(0, ge=0, le=20, description="Conversations that the agents learn from.")
    seed: int = Field(0, ge=0, lt=2**32, description="Of every random choice.")
    shard_size: int = Field(2000, ge=1, description="Pairs a message.")
    xmpp: Xmpp | None = Field(None, description="Where the SPADE runtime meets.")


@dataclass(frozen=True)
class AgentConfig:
    """One agent of a society: its class and its settings."""

    agent_class: type[AnyAgent]
    settings: Settings
    reference: str | None  # `file.py:Class` or `module:Class`, if the class is the user's
    code: Path | None = None  # the file that such a class was imported from

    def agent(self, situation: Situation, memory: Columns | None) -> AnyAgent:
        """Create the agent. If the run starts from a saved model, it gets that model's `memory`."""
        agent = self.agent_class(self.settings, situation)
        if situation.frozen or (situation.learning and memory is not None):
            agent.memory = memory
        if situation.learning:
            agent.earlier = memory
        return agent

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
        signed = {key: value for key, value in self.resolved().items() if key not in _UNSIGNED}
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
        users_agents = (agent for agent in self.agents.values() if agent.reference)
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
    agents = {
        name: _agent_config(document, name, may_import=importing is None or name in importing)
        for name in _agent_names(document, outline)
    }
    if "arbiter" in agents:
        _check_arbiter(document, agents)
    return SocietyConfig(outline, agents, document.files)


def _agent_names(document: Document, outline: Outline) -> list[str]:
    """List the agents that are not switched off. The user's own come just before the Arbiter."""
    present = [name for name, settings in outline.agents.items() if settings is not False]
    if len(present) > _MOST_AGENTS:
        raise document.error(("agents",), f"more than {_MOST_AGENTS} agents.")
    for name in outline.agents.keys() - {*present, *SHIPPED_AGENTS}:
        if ("agents", name, "class") not in document.places:
            advice = suggest(name, SHIPPED_AGENTS)
            raise document.error(("agents", name), f"no such agent. {advice}")
    users_agents = [name for name in present if name not in SHIPPED_AGENTS]
    *others, arbiter = SHIPPED_AGENTS
    return [name for name in (*others, *users_agents, arbiter) if name in present]


def _check_arbiter(document: Document, agents: dict[str, AgentConfig]) -> None:
    """Refuse settings of the Arbiter that are about agents which the society lacks."""
    settings = agents["arbiter"].settings.model_dump()
    for name in settings.get("votes", {}).keys() - {*agents, *SHIPPED_AGENTS}:
        raise document.error(
            ("agents", "arbiter", "votes", name), f"no such agent. {suggest(name, agents)}"
        )
    if settings.get("budget", 1) < 1 and set(agents) <= set(SHIPPED_AGENTS) - {"contextual"}:
        raise document.error(
            ("agents", "arbiter", "budget"), "there is no `contextual` agent to spend it on."
        )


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


def _agent_config(document: Document, name: str, *, may_import: bool) -> AgentConfig:
    keys, given = ("agents", name), document.values["agents"][name]
    if not isinstance(given, dict) and given not in (None, True):
        raise document.error(keys, "expected settings, nothing, or `false` to remove the agent.")
    if not re.fullmatch(r"[A-Za-z][\w-]*", name) or name in ("corpus", "blackboard"):
        raise document.error(
            keys, "an agent's name is letters, digits, - and _, and not corpus or blackboard."
        )
    values = dict(given) if isinstance(given, dict) else {}
    reference, code = values.pop("class", None), None
    if reference and not may_import:
        return _stand_in(name, values, str(reference))
    if reference:
        agent_class, reference, code = _users_class(document, (*keys, "class"), str(reference))
    elif name in SHIPPED_AGENTS:
        agent_class = shipped_class(name)
    else:
        advice = "For your own agent, add `class: file.py:ClassName`."
        raise document.error(keys, f"no such agent. {suggest(name, SHIPPED_AGENTS)} {advice}")
    settings = document.validate(agent_class.settings_type, values, keys)
    paths = {key: document.path((*keys, key), v) for key, v in settings if isinstance(v, Path)}
    return AgentConfig(agent_class, settings.model_copy(update=paths), reference, code)


def _stand_in(name: str, values: dict[str, Any], reference: str) -> AgentConfig:
    """Describe a user's agent without its code. Under a shipped name, it has those settings."""
    settings_type = shipped_class(name).settings_type if name in SHIPPED_AGENTS else Settings
    known = {key: value for key, value in values.items() if key in settings_type.model_fields}
    try:
        return AgentConfig(_NotImported, settings_type(**known), reference)
    except ValidationError:  # The user's class gives these names another meaning.
        return AgentConfig(_NotImported, settings_type(), reference)


def _users_class(
    document: Document, keys: KeyPath, reference: str
) -> tuple[type[AnyAgent], str, Path | None]:
    """Import a class, and return it with its absolute reference and the file of its module."""
    origin, _, name = reference.rpartition(":")
    if not origin:
        raise document.error(keys, "expected `file.py:ClassName` or `package.module:ClassName`.")
    try:
        if origin.endswith(".py"):
            origin = str(document.path(keys, origin))
            spec = importlib.util.spec_from_file_location(USER_MODULES + keys[1], origin)
            assert spec is not None and spec.loader is not None  # Any .py path has both.
            module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
        else:
            module = importlib.import_module(origin)
    except Exception as error:  # The user's code may raise anything.
        raise document.error(keys, f"cannot import {origin}: {error!r}") from error
    found = getattr(module, name, None)
    if not (isinstance(found, type) and issubclass(found, Agent)):
        raise document.error(keys, f"{origin} has no subclass of Agent named '{name}'.")
    file = getattr(module, "__file__", None)
    return found, f"{origin}:{name}", Path(file) if file else None
