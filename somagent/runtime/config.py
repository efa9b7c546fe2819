"""A society, as YAML describes it."""

import hashlib
import importlib
import importlib.util
import re
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import orjson
import yaml
from pydantic import BaseModel, ConfigDict, Field

from somagent.agents.base import Agent, AnyAgent, Settings, Situation
from somagent.corpus.columns import Columns
from somagent.errors import ConfigError, suggest
from somagent.runtime import yaml_file
from somagent.runtime.yaml_file import Document, KeyPath

BUILTIN = Path(__file__).with_name("builtin")
SHIPPED_AGENTS = (
    *("syntactic", "cognate", "lexical", "semantic"),
    *("catena", "transfer", "contextual", "arbiter"),
)
USER_MODULES = "somagent_user_"  # before the agent's name, for a class from a file
_MOST_AGENTS = 32  # the bits of a link's votes


class Xmpp(BaseModel):
    """For `--runtime spade`."""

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
    rounds: int = Field(24, ge=1, le=1000, description="The limit in each conversation.")
    lessons: int = Field(0, ge=0, le=20, description="Conversations that the agents learn from.")
    seed: int = Field(0, ge=0, lt=2**32, description="Of every random choice.")
    shard_size: int = Field(2000, ge=1, description="Pairs a message.")
    xmpp: Xmpp | None = Field(None, description="Where the SPADE runtime meets.")


@dataclass(frozen=True)
class AgentConfig:
    agent_class: type[AnyAgent]
    settings: Settings
    reference: str | None  # of a user's class

    def agent(self, situation: Situation, memory: Columns | None) -> AnyAgent:
        agent = self.agent_class(self.settings, situation)
        agent.memory = memory if situation.frozen else agent.memory
        return agent


@dataclass(frozen=True)
class SocietyConfig:
    outline: Outline
    agents: dict[str, AgentConfig]

    def resolved(self) -> dict[str, Any]:
        """With every default spelled out; itself a valid society file."""
        agents = {
            name: ({"class": agent_config.reference} if agent_config.reference else {})
            | agent_config.settings.model_dump(mode="json")
            for name, agent_config in self.agents.items()
        }
        return self.outline.model_dump(mode="json", exclude={"extends", "agents"}) | {
            "agents": agents
        }

    @cached_property
    def yaml(self) -> str:
        return yaml.safe_dump(self.resolved(), sort_keys=False, allow_unicode=True)

    @cached_property
    def digest(self) -> str:
        labels = ("name", "description", "seed", "xmpp")
        described = {key: value for key, value in self.resolved().items() if key not in labels}
        return hashlib.sha256(orjson.dumps(described)).hexdigest()[:10]

    def files(self) -> list[Path]:
        """Those that the settings name, whose content matters as much as the settings do."""
        named = [
            value
            for agent_config in self.agents.values()
            for value in (
                *dict(agent_config.settings).values(),
                Path((agent_config.reference or "").rpartition(":")[0]),
            )
            if isinstance(value, Path) and value.name
        ]
        inside = (sorted(path.glob("memory/*")) if path.is_dir() else [path] for path in named)
        return [path for paths in inside for path in paths if path.is_file()]


def shipped() -> list[str]:
    return sorted(file.stem for file in BUILTIN.glob("*.yaml"))


def shipped_class(name: str) -> type[AnyAgent]:
    agent_class: type[AnyAgent] = getattr(
        importlib.import_module(f"somagent.agents.{name}"), name.title()
    )
    return agent_class


def load_society(society: str | Path, overrides: dict[str, Any] | None = None) -> SocietyConfig:
    """`society` is a shipped society's name or a YAML file; `overrides` has a file's shape."""
    document = _read(_find(str(society), Path()), ())
    if overrides:
        document = yaml_file.from_values(overrides, "the options").over(document)
    return _resolve(document)


def parse_society(text: str, path: Path) -> SocietyConfig:
    """A resolved society, as a run stores it."""
    return _resolve(yaml_file.parse(text, path))


def usual_society(can_parse: bool) -> str:
    return "default" if can_parse else "fast"


def _resolve(document: Document) -> SocietyConfig:
    outline = document.validate(Outline, document.values)
    if outline.xmpp and outline.xmpp.ca_file:
        ca_file = document.path(("xmpp", "ca_file"), outline.xmpp.ca_file)
        outline = outline.model_copy(
            update={"xmpp": outline.xmpp.model_copy(update={"ca_file": ca_file})}
        )
    order = {name: rank for rank, name in enumerate(SHIPPED_AGENTS)}
    names = sorted(
        (n for n, v in outline.agents.items() if v is not False),
        key=lambda n: order.get(n, len(order) - 1.5),
    )
    if len(names) > _MOST_AGENTS:
        raise document.error(("agents",), f"more than {_MOST_AGENTS} agents.")
    for name in outline.agents.keys() - names - order.keys():
        if not any(keys == ("agents", name, "class") for keys in document.places):
            raise document.error(("agents", name), f"no such agent. {suggest(name, order)}")
    agents = {name: _agent_config(document, name) for name in names}
    if "arbiter" in agents:
        arbiter = agents["arbiter"].settings.model_dump()
        for name in arbiter.get("votes", {}).keys() - {*agents, *SHIPPED_AGENTS}:
            raise document.error(
                ("agents", "arbiter", "votes", name), f"no such agent. {suggest(name, agents)}"
            )
        if arbiter.get("budget", 1) < 1 and set(agents) <= set(SHIPPED_AGENTS) - {"contextual"}:
            raise document.error(
                ("agents", "arbiter", "budget"), "there is no `contextual` agent to spend it on."
            )
    return SocietyConfig(outline, agents)


def _find(society: str, folder: Path) -> Path:
    if society.lower() in shipped():
        return BUILTIN / f"{society.lower()}.yaml"
    if not (folder / society).is_file():
        raise ConfigError(
            f"'{society}' is neither a file nor a society. {suggest(society, shipped())}"
        )
    return folder / society


def _read(path: Path, extenders: tuple[Path, ...]) -> Document:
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


def _agent_config(document: Document, name: str) -> AgentConfig:
    keys, given = ("agents", name), document.values["agents"][name]
    if not isinstance(given, dict) and given not in (None, True):
        raise document.error(keys, "expected settings, nothing, or `false` to remove the agent.")
    if not re.fullmatch(r"[A-Za-z][\w-]*", name) or name in ("corpus", "blackboard"):
        raise document.error(
            keys, "an agent's name is letters, digits, - and _, and not corpus or blackboard."
        )
    values = dict(given) if isinstance(given, dict) else {}
    if reference := values.pop("class", None):
        agent_class, reference = _users_class(document, (*keys, "class"), str(reference))
    elif name in SHIPPED_AGENTS:
        agent_class = shipped_class(name)
    else:
        advice = "For your own agent, add `class: file.py:ClassName`."
        raise document.error(keys, f"no such agent. {suggest(name, SHIPPED_AGENTS)} {advice}")
    settings = document.validate(agent_class.settings_type, values, keys)
    paths = {key: document.path((*keys, key), v) for key, v in settings if isinstance(v, Path)}
    return AgentConfig(agent_class, settings.model_copy(update=paths), reference)


def _users_class(document: Document, keys: KeyPath, reference: str) -> tuple[type[AnyAgent], str]:
    origin, _, name = reference.rpartition(":")
    if not origin:
        raise document.error(keys, "expected `file.py:ClassName` or `package.module:ClassName`.")
    try:
        if origin.endswith(".py"):
            origin = str(document.path(keys, origin))
            spec = importlib.util.spec_from_file_location(USER_MODULES + keys[1], origin)
            assert spec is not None and spec.loader is not None  # true of any .py path
            module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
        else:
            module = importlib.import_module(origin)
    except Exception as error:  # the user's code may raise anything
        raise document.error(keys, f"cannot import {origin}: {error!r}") from error
    found = getattr(module, name, None)
    if not (isinstance(found, type) and issubclass(found, Agent)):
        raise document.error(keys, f"{origin} has no subclass of Agent named '{name}'.")
    return found, f"{origin}:{name}"
