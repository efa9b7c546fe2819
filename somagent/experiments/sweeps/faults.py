"""Agents that misbehave on purpose."""

import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import wraps

import numpy as np

from somagent.agents.base import Behaviour
from somagent.blackboard.board import View
from somagent.blackboard.message import Post
from somagent.corpus.evidence import Evidence
from somagent.runtime.config import AgentConfig


def faulty(agent_config: AgentConfig, noise: float | None) -> AgentConfig:
    """Return an agent that replaces its evidence on a share of the cells by random numbers.

    Without `noise`, it never posts at all.
    """

    class Faulty(agent_config.agent_class):  # type: ignore[name-defined,misc]
        def behaviours(self) -> Iterator[Behaviour]:
            return (_spoiled(sound, noise, self.situation.seed) for sound in super().behaviours())

    return replace(agent_config, agent_class=Faulty)


def _spoiled(behaviour: Behaviour, noise: float | None, seed: int) -> Behaviour:
    @wraps(behaviour.act)
    def act(view: View) -> Iterator[Post]:
        if not noise:
            return
        random = np.random.default_rng(
            [seed, view.text.first_pair, zlib.crc32(behaviour.name.encode())]
        )
        for topic, payload in behaviour.act(view):
            if isinstance(payload, Evidence):
                hit, values = random.random(len(payload.cells)) < noise, payload.values
                payload = replace(
                    payload, values=np.where(hit, random.random(values.shape, np.float32), values)
                )
            yield Post(topic, payload)

    return replace(behaviour, act=act, shareable=False, deferred=False)
