"""A sweep file, and the trials that it stands for."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, product
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from somagent.agents.base import Behaviour
from somagent.blackboard import topics
from somagent.errors import ConfigError, suggest
from somagent.experiments.sweeps.faults import faulty
from somagent.runtime import yaml_file
from somagent.runtime.config import SocietyConfig, load_society, shipped
from somagent.runtime.wiring import posted_topics, posts_any

MOST_TRIALS = 10_000
_LISTS = ("text", "societies", "sizes", "seeds", "silent")  # Each also takes a lone value.


class Sweep(BaseModel):
    """The keys of a sweep file."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    gold: Path = Field(description="Tokenised source, target and links, between tabs.")
    text: tuple[Path, ...] = Field(
        (), max_length=2, description="More of the corpus, tokenised alike: one file or two."
    )
    src_lang: str | None = Field(None, description="The source language.")
    tgt_lang: str | None = Field(None, description="The target language.")
    societies: tuple[str, ...] = Field(("fast",), min_length=1, description="Names or files.")
    settings: dict[str, Annotated[tuple[Any, ...], Field(min_length=1)]] = Field(
        {}, description="The values to try for each setting, by its dotted path."
    )
    sizes: tuple[int, ...] = Field(
        (), description="Pairs in the corpus, gold included. Default: all."
    )
    seeds: tuple[int, ...] = Field(
        (0,), min_length=1, description="Every trial is run with each seed."
    )
    ablation: bool = Field(False, description="Also leave each agent out in turn.")
    noisy: dict[str, tuple[Annotated[float, Field(gt=0, le=1)], ...]] = Field(
        {}, description="By agent, shares of its evidence to replace by random numbers."
    )
    silent: tuple[str, ...] = Field(
        (), description="Agents that take part, in turn, but post nothing."
    )


@dataclass(frozen=True)
class Trial:
    """One run of a sweep."""

    society: str
    variant: str  # `whole`, or what was done to an agent
    settings: dict[str, Any]
    size: int
    seed: int
    config: SocietyConfig


class Plan:
    """A sweep file, checked and with its paths made absolute."""

    def __init__(self, path: Path) -> None:
        self._document = document = yaml_file.read(path)
        as_lists = {
            key: [value]
            for key, value in document.values.items()
            if key in _LISTS and not isinstance(value, list)
        }
        self.sweep = sweep = document.validate(Sweep, document.values | as_lists)
        self.gold = document.path(("gold",), sweep.gold)
        self.text = [document.path(("text",), file) for file in sweep.text]

    def sizes(self, gold: int, corpus: int) -> list[int]:
        """Return the corpus sizes to try, given the number of gold pairs and of all pairs."""
        for size in self.sweep.sizes:
            if not gold <= size <= corpus:
                raise self._document.error(
                    ("sizes",),
                    f"{size} is not between the gold's {gold} pairs and the corpus's {corpus}.",
                )
        return sorted(set(self.sweep.sizes)) or [corpus]

    def trials(self, sizes: list[int]) -> list[Trial]:
        """List every distinct combination of society, settings, seed, variant and size."""
        sweep, found = self.sweep, list[Trial]()
        for society, values in product(sweep.societies, product(*sweep.settings.values())):
            chosen = dict(zip(sweep.settings, values, strict=True))
            try:
                found += self._trials_of(society, chosen, sizes)
            except ConfigError as error:
                key = "settings" if chosen else "societies"
                raise self._document.error((key,), str(error)) from None
            if len(found) > MOST_TRIALS:
                raise self._document.error((), f"over {MOST_TRIALS:,} trials. Split the sweep.")
        self._check_agents({agent for trial in found for agent in trial.config.agents})
        distinct = {(t.society, t.variant, repr(t.settings), t.size, t.seed): t for t in found}
        return list(distinct.values())

    def _trials_of(self, society: str, chosen: dict[str, Any], sizes: list[int]) -> Iterator[Trial]:
        is_shipped = society.lower() in shipped()
        name = society if is_shipped else self._document.path(("societies",), society)
        # A setting of an agent that this society lacks is passed over.
        present = {None, *load_society(name).agents}
        applied = {key: value for key, value in chosen.items() if _agent_of(key) in present}
        for seed in self.sweep.seeds:
            whole = load_society(name, yaml_file.nested(applied | {"seed": seed}))
            for (variant, config), size in product(self._variants(whole), sizes):
                yield Trial(whole.outline.name, variant, applied, size, seed, config)

    def _check_agents(self, present: set[str]) -> None:
        """Refuse a sweep that names an agent which none of its societies has."""
        named = {
            "noisy": set(self.sweep.noisy),
            "silent": set(self.sweep.silent),
            "settings": set(filter(None, map(_agent_of, self.sweep.settings))),
        }
        for key, agents in named.items():
            for agent in agents - present:
                raise self._document.error(
                    (key,), f"no society has an agent '{agent}'. {suggest(agent, present)}"
                )

    def _variants(self, whole: SocietyConfig) -> Iterator[tuple[str, SocietyConfig]]:
        """Give the whole society, and then each way of removing or spoiling one agent."""
        yield "whole", whole
        if not (self.sweep.ablation or self.sweep.noisy or self.sweep.silent):
            return
        behaviours = {name: agent.declared_behaviours() for name, agent in whole.agents.items()}
        for name, agent in whole.agents.items():
            if posts_any(behaviours[name], (topics.LINKS,)):
                continue  # Without the agent that decides, there is nothing to measure.
            if self.sweep.ablation:
                staying = {other: whole.agents[other] for other in _able_without(name, behaviours)}
                yield f"without {name}", replace(whole, agents=staying)
            faults = {f"noisy {name} {share:g}": share for share in self.sweep.noisy.get(name, ())}
            for variant, share in faults.items():
                yield variant, replace(whole, agents=whole.agents | {name: faulty(agent, share)})
            if name in self.sweep.silent:
                silent = {name: faulty(agent, None)}
                yield f"silent {name}", replace(whole, agents=whole.agents | silent)


def _agent_of(setting: str) -> str | None:
    """Return the agent that a dotted setting belongs to, if it is not of the top level."""
    return setting.split(".")[1] if setting.startswith("agents.") else None


def _able_without(absent: str, behaviours: dict[str, list[Behaviour]]) -> list[str]:
    """List the agents that stay when one leaves, and with it all that need what only it posts."""
    staying = [name for name in behaviours if name != absent]
    while True:
        posted = posted_topics(chain.from_iterable(behaviours[name] for name in staying))
        able = [
            name
            for name in staying
            if all(posted.issuperset(behaviour.needs) for behaviour in behaviours[name])
        ]
        if able == staying:
            return staying
        staying = able
