"""An experiment's YAML file."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from somagent.corpus.languages import is_code
from somagent.corpus.reading import Reader
from somagent.errors import InputError
from somagent.runtime import yaml_file
from somagent.runtime.config import load_society, shipped
from somagent.society.aligning import checked
from somagent.translation.settings import Settings

_LANGUAGE = "{lang}"
_STRICT = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class _File(BaseModel):
    model_config = _STRICT

    file: str
    skip: int = Field(0, ge=0)
    take: int | None = Field(None, ge=1)


def _listed(value: Any) -> Any:
    values = value if isinstance(value, list) else [value]
    return [{"file": own} if isinstance(own, str) else own for own in values]


_Files = Annotated[list[_File], BeforeValidator(_listed)]


class _Task(BaseModel):
    model_config = _STRICT

    train: _Files
    tune: _Files
    test: _Files
    society: str | None = None
    monolingual: list[str] = []
    ngram_text: list[str] = []


class _Plan(BaseModel):
    model_config = _STRICT

    description: str = ""
    society: str = "default"
    seeds: int = Field(1, ge=1, le=20)
    settings: dict[str, Any] = {}
    pairs: dict[str, _Task] = Field(min_length=1)
    variants: dict[str, dict[str, Any] | None] = Field(min_length=1)


class Variant(Settings):
    links: Path | None = Field(None, description="Another aligner's, over the run's tokens.")
    aligner: str | None = Field(None, description="A society whose links stand in for the run's.")
    translate: bool = Field(True, description="If false, only the NP/PP subsystem is measured.")


@dataclass(frozen=True)
class Task:
    name: str
    languages: tuple[str, str]
    society: str
    train: list[tuple[str, str]]
    tune: list[tuple[str, str]]
    test: list[tuple[str, str]]
    monolingual: list[Path]
    ngram_text: list[Path]


@dataclass(frozen=True)
class Plan:
    tasks: list[Task]
    variants: dict[str, Variant]  # the baseline first
    seeds: int


def read_plan(path: Path, data: Path | None = None) -> Plan:
    """Texts are relative to `data`, and else to the file, as societies and links always are."""
    document = yaml_file.read(path)
    plan, folder = document.validate(_Plan, document.values), data or path.parent

    def society(name: str) -> str:
        found = name if name.lower() in shipped() else str(path.parent / name)
        load_society(found)  # so that a fault shows before the work begins
        return found

    document.validate(Variant, plan.settings, ("settings",))
    variants = {}
    for name, own in plan.variants.items():
        values = plan.settings | (own or {})
        other = bool(values.get("links") or values.get("aligner"))
        variant = document.validate(Variant, {"knowledge": not other} | values, ("variants", name))
        if not (variant.translate or variant.noun_phrases):
            raise document.error(("variants", name), "with `translate: false`, set `noun_phrases`.")
        update = {"links": variant.links and path.parent / variant.links}
        variants[name] = variant.model_copy(
            update=update | {"aligner": variant.aligner and society(variant.aligner)}
        )
    tasks = []
    for name, task in plan.pairs.items():
        source, _, target = name.partition("-")
        if not (is_code(source) and is_code(target)):
            raise document.error(("pairs", name), "expected two language codes, as in de-es.")
        train, tune, test = (
            _pairs(own, folder, (source, target)) for own in (task.train, task.tune, task.test)
        )
        held_out = {text for pair in (*tune, *test) for text in pair}
        train = [pair for pair in train if held_out.isdisjoint(pair)]
        more = (
            [folder / own.replace(_LANGUAGE, target) for own in files]
            for files in (task.monolingual, task.ngram_text)
        )
        tasks.append(
            Task(
                name,
                (source, target),
                society(task.society or plan.society),
                train,
                tune,
                test,
                *more,
            )
        )
    return Plan(tasks, variants, plan.seeds)


def _pairs(files: list[_File], folder: Path, languages: tuple[str, str]) -> list[tuple[str, str]]:
    found: list[tuple[str, str]] = []
    for own in files:
        paths = dict.fromkeys(folder / own.file.replace(_LANGUAGE, code) for code in languages)
        if missing := [path for path in paths if not path.exists()]:
            raise InputError(f"There is no {missing[0]}. Give the folder of the texts with --data.")
        pairs = checked(Reader(languages=languages).pairs(*paths))
        found += islice(pairs, own.skip, own.take and own.skip + own.take)
    if not (found := [pair for pair in found if all(map(str.strip, pair))]):
        raise InputError(f"{files[0].file} gives no sentence pairs. Check `skip` and the file.")
    return found
