"""A sweep file, and the trials that it stands for."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from somagent.errors import ConfigError, suggest
from somagent.experiments.sweeps.faults import faulty
from somagent.runtime import yaml_file
from somagent.runtime.config import SocietyConfig, load_society, shipped

MOST_TRIALS = 10_000
# Those that have no work without the Syntactic agent's trees are left out with it.
_DEPENDANTS = {"syntactic": ("catena", "transfer")}


class Sweep(BaseModel):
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
    seeds: tuple[int, ...] = Field((0,), min_length=1, description="Each trial runs with each.")
    ablation: bool = Field(False, description="Also leave each agent out in turn.")
    noisy: dict[str, tuple[Annotated[float, Field(gt=0, le=1)], ...]] = Field(
        {}, description="By agent, shares of its evidence to replace by random numbers."
    )
    silent: tuple[str, ...] = Field(
        (), description="Agents that, in turn, sit there and say nothing."
    )


@dataclass(frozen=True)
class Trial:
    society: str
    variant: str  # `whole`, or what was done to an agent
    settings: dict[str, Any]
    size: int
    seed: int
    config: SocietyConfig


class Plan:
    def __init__(self, path: Path) -> None:
        self._document = document = yaml_file.read(path)
        lone = {
            key: [v]
            for key, v in document.values.items()
            if key in ("text", "societies", "sizes", "seeds", "silent") and not isinstance(v, list)
        }
        self.sweep = sweep = document.validate(Sweep, document.values | lone)
        self.gold = document.path(("gold",), sweep.gold)
        self.text = [document.path(("text",), own) for own in sweep.text]

    def sizes(self, gold: int, corpus: int) -> list[int]:
        for size in self.sweep.sizes:
            if not gold <= size <= corpus:
                raise self._document.error(
                    ("sizes",),
                    f"{size} is not between the gold's {gold} pairs and the corpus's {corpus}.",
                )
        return sorted(set(self.sweep.sizes)) or [corpus]

    def trials(self, sizes: list[int]) -> list[Trial]:
        sweep, found, seated = self.sweep, list[Trial](), set[str]()
        for society, values in product(sweep.societies, product(*sweep.settings.values())):
            name = (
                society
                if society.lower() in shipped()
                else self._document.path(("societies",), society)
            )
            chosen = dict(zip(sweep.settings, values, strict=True))
            try:
                present = load_society(name).agents
                seated |= present.keys()
                # A setting of an agent that this society lacks is passed over.
                applied = {
                    k: v
                    for k, v in chosen.items()
                    if not k.startswith("agents.") or k.split(".")[1] in present
                }
                for seed in sweep.seeds:
                    whole = load_society(name, yaml_file.nested(applied | {"seed": seed}))
                    for (variant, config), size in product(self._variants(whole), sizes):
                        found.append(
                            Trial(whole.outline.name, variant, applied, size, seed, config)
                        )
            except ConfigError as error:
                raise self._document.error(
                    ("settings",) if chosen else ("societies",), str(error)
                ) from None
            if len(found) > MOST_TRIALS:
                raise self._document.error((), f"over {MOST_TRIALS:,} trials. Split the sweep.")
        named = {"noisy": sweep.noisy, "silent": sweep.silent}
        named["settings"] = tuple(
            key.split(".")[1] for key in sweep.settings if key.startswith("agents.")
        )
        for key, agents in named.items():
            for agent in set(agents) - seated:
                raise self._document.error(
                    (key,), f"no society has an agent '{agent}'. {suggest(agent, seated)}"
                )
        return list(
            {(t.society, t.variant, repr(t.settings), t.size, t.seed): t for t in found}.values()
        )

    def _variants(self, whole: SocietyConfig) -> Iterator[tuple[str, SocietyConfig]]:
        yield "whole", whole
        for name, agent_config in whole.agents.items():
            if name == "arbiter":
                continue
            if self.sweep.ablation:
                absent = (name, *_DEPENDANTS.get(name, ()))
                yield (
                    f"without {name}",
                    replace(
                        whole, agents={k: v for k, v in whole.agents.items() if k not in absent}
                    ),
                )
            for share in self.sweep.noisy.get(name, ()):
                yield (
                    f"noisy {name} {share:g}",
                    replace(whole, agents=whole.agents | {name: faulty(agent_config, share)}),
                )
            if name in self.sweep.silent:
                yield (
                    f"silent {name}",
                    replace(whole, agents=whole.agents | {name: faulty(agent_config, None)}),
                )
