"""The society that a run or a system folder stores, which may come from a stranger.

Reading it runs no code. Putting its agents to work does, so whatever it names beyond what SOMAgent
itself would choose needs the user's trust.
"""

import hashlib
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path

import yaml

from somagent.errors import ConfigError, RunError
from somagent.runtime.config import (
    DIGEST_LENGTH,
    UNSIGNED,
    SocietyConfig,
    load_society,
    parse_society,
    shipped,
)

_SPACY_PACKAGE = re.compile(r"[a-z]{2,3}_(core|dep)_(news|web)_(sm|md|lg|trf)")
_GIVEN_TREES = "CoNLL-U"  # stands among the resources where a side came parsed


@dataclass(frozen=True)
class StoredSociety:
    """A stored `society.yaml`, with what the summary beside it says about that society."""

    yaml: str
    path: Path
    digest: str
    resources: Mapping[str, str]
    agent_files: Mapping[str, str]  # the hashes of the user's agents' files, at the time
    trust_code: bool
    settings_hash: str = ""  # `hash_of_settings` at the time; format 1 has none
    _loaded: dict[frozenset[str], SocietyConfig] = field(default_factory=dict)

    @cached_property
    def described(self) -> SocietyConfig:
        """The society's settings, with stand-ins for the user's own classes."""
        try:
            config = parse_society(self.yaml, self.path, importing=())
        except ConfigError as error:
            raise RunError(f"The stored society is damaged. {error}") from None
        return replace(config, stored_digest=self.digest)

    def loaded(self, agents: Collection[str]) -> SocietyConfig:
        """Return the society with the named agents ready to work, if their code may be run."""
        wanted = frozenset(agents)
        if wanted not in self._loaded:
            for code in self._foreign_code(wanted):
                self.require_trust(code)
            config = parse_society(self.yaml, self.path, importing=wanted)
            self._loaded[wanted] = replace(config, stored_digest=self._digest_now(config))
        return self._loaded[wanted]

    def require_trust(self, what: str) -> None:
        """Refuse to go on with `what` the society names, unless the user has said to trust it."""
        if not self.trust_code:
            raise ConfigError(
                f"{self.path.parent} names {what}, which could act with your rights. If you trust "
                "where it came from, give --trust-code (trust_code=True in Python)."
            )

    def changed_files(self, config: SocietyConfig) -> list[str]:
        """List the files of the user's agents that no longer hold what they held in training."""

        def has_changed(path: str, digest: str) -> bool:
            if path in self.agent_files:
                return digest != self.agent_files[path]
            return digest not in self.agent_files.values()  # It may only have moved.

        if not self.agent_files:  # Format 1 did not record them.
            return []
        files = config.agent_files.items()
        return [path for path, digest in files if has_changed(path, digest) and Path(path).exists()]

    def _digest_now(self, config: SocietyConfig) -> str:
        """Keep the stored digest, unless a setting or a file that is still read has changed."""
        changes = [config.agent_files[path] for path in self.changed_files(config)]
        if self.settings_hash and (now := hash_of_settings(self.yaml)) != self.settings_hash:
            changes.append(now)
        if not changes:
            return self.digest
        return hashlib.sha256(repr((self.digest, changes)).encode()).hexdigest()[:DIGEST_LENGTH]

    def _foreign_code(self, agents: Collection[str]) -> Iterator[str]:
        """Describe each class, pipeline and encoder of these agents that is not SOMAgent's."""
        for name, agent in self.described.agents.items():
            if name not in agents:
                continue
            if agent.is_users:
                yield f"the agent class {agent.reference}"
            settings = agent.settings.model_dump()
            if "pipelines" in settings:
                for pipeline in (*settings["pipelines"].values(), *self._pipelines_used()):
                    if not _SPACY_PACKAGE.fullmatch(pipeline) or Path(pipeline).exists():
                        yield f"the spaCy pipeline {pipeline}"
            encoder = settings.get("encoder")
            if encoder is not None and (
                encoder not in _shipped_encoders() or Path(encoder).exists()
            ):
                yield f"the encoder {encoder}"

    def _pipelines_used(self) -> list[str]:
        parsers = (self.resources.get(f"{side} parser") for side in ("source", "target"))
        return [name.rpartition("==")[0] for name in parsers if name and name != _GIVEN_TREES]


@lru_cache(maxsize=1)
def hash_of_settings(society_yaml: str) -> str:
    """A hash of a resolved society's text, which stays the same when its files move."""
    signed = {k: v for k, v in yaml.safe_load(society_yaml).items() if k not in UNSIGNED}
    return hashlib.sha256(repr(_without_paths(signed)).encode()).hexdigest()[:DIGEST_LENGTH]


def _without_paths(value: object) -> object:
    """Blank each absolute path. Of `file.py:Class`, the class stays."""
    if isinstance(value, dict):
        return {key: _without_paths(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_without_paths, value))
    if isinstance(value, str) and Path(value).is_absolute():
        return value.partition(".py:")[2]
    return value


@cache
def _shipped_encoders() -> set[str]:
    agents = (load_society(name).agents.get("contextual") for name in shipped())
    return {agent.settings.model_dump()["encoder"] for agent in agents if agent}
