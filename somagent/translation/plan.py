"""An experiment's YAML file."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from somagent.corpus.languages import is_code
from somagent.corpus.python_pairs import checked
from somagent.corpus.reading import Reader
from somagent.errors import InputError
from somagent.runtime import yaml_file
from somagent.runtime.config import load_society, shipped
from somagent.translation.settings import Settings

_LANGUAGE = "{lang}"
_STRICT = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class _File(BaseModel):
    model_config = _STRICT

    file: str
    skip: int = Field(0, ge=0)
    take: int | None = Field(None, ge=1)


def _listed(value: Any) -> Any:
    """Let a lone file stand for a list of one, and a bare name for `file: name`."""
    values = value if isinstance(value, list) else [value]
    return [{"file": item} if isinstance(item, str) else item for item in values]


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
    """The settings of one row of an experiment's table."""

    links: Path | None = Field(
        None, description="A file of another aligner's links, over the run's tokens."
    )
    aligner: str | None = Field(None, description="A society whose links stand in for the run's.")
    translate: bool = Field(True, description="If false, only the NP/PP subsystem is measured.")


@dataclass(frozen=True)
class Task:
    """One language pair of an experiment, with its texts read."""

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
    """An experiment: every variant is built for every task."""

    tasks: list[Task]
    variants: dict[str, Variant]  # the baseline first
    seeds: int
    inputs: list[Path]  # every file that it names


def read_plan(path: Path, data: Path | None = None) -> Plan:
    """Read an experiment's file, with the texts and societies that it names.

    Texts are relative to `data`, and else to the file, as societies and links always are.
    """
    return _PlanReader(path, data or path.parent).read()


class _PlanReader:
    """Reads a plan, and notes every file that it comes across."""

    def __init__(self, path: Path, data: Path) -> None:
        self._folder, self._data, self._inputs = path.parent, data, [path]
        self._document = yaml_file.read(path)
        self._plan = self._document.validate(_Plan, self._document.values)

    def read(self) -> Plan:
        plan = self._plan
        self._document.validate(Variant, plan.settings, ("settings",))
        variants = {
            name: self._variant(name, values or {}) for name, values in plan.variants.items()
        }
        tasks = [self._task(name, task) for name, task in plan.pairs.items()]
        return Plan(tasks, variants, plan.seeds, self._inputs)

    def _society(self, name: str) -> str:
        """Find a society, and load it so that a fault in it shows before the work begins."""
        found = name if name.lower() in shipped() else str(self._folder / name)
        self._inputs += load_society(found).inputs()
        return found

    def _variant(self, name: str, changes: dict[str, Any]) -> Variant:
        keys, values = ("variants", name), self._plan.settings | changes
        has_other_links = bool(values.get("links") or values.get("aligner"))
        variant = self._document.validate(
            Variant, {"knowledge": not has_other_links} | values, keys
        )
        if not (variant.translate or variant.noun_phrases):
            raise self._document.error(keys, "with `translate: false`, set `noun_phrases`.")
        found: dict[str, object] = {}
        if variant.links:
            found["links"] = links = self._folder / variant.links
            self._inputs.append(links)
        if variant.aligner:
            found["aligner"] = self._society(variant.aligner)
        return variant.model_copy(update=found)

    def _task(self, name: str, task: _Task) -> Task:
        source, _, target = name.partition("-")
        if not (is_code(source) and is_code(target)):
            raise self._document.error(("pairs", name), "expected two language codes, as in de-es.")
        train, tune, test = (
            self._pairs(files, (source, target)) for files in (task.train, task.tune, task.test)
        )
        held_out = {text for pair in (*tune, *test) for text in pair}
        return Task(
            name=name,
            languages=(source, target),
            society=self._society(task.society or self._plan.society),
            train=[pair for pair in train if held_out.isdisjoint(pair)],
            tune=tune,
            test=test,
            monolingual=[self._text_file(file, target) for file in task.monolingual],
            ngram_text=[self._text_file(file, target) for file in task.ngram_text],
        )

    def _text_file(self, name: str, language: str) -> Path:
        path = self._data / name.replace(_LANGUAGE, language)
        self._inputs.append(path)
        return path

    def _pairs(self, parts: list[_File], languages: tuple[str, str]) -> list[tuple[str, str]]:
        found: list[tuple[str, str]] = []
        for part in parts:
            # A name without `{lang}` is one file that holds both sides.
            paths = dict.fromkeys(self._text_file(part.file, code) for code in languages)
            if missing := [path for path in paths if not path.exists()]:
                raise InputError(
                    f"There is no {missing[0]}. Give the folder of the texts with --data."
                )
            end = None if part.take is None else part.skip + part.take
            found += islice(checked(Reader(languages=languages).pairs(*paths)), part.skip, end)
        found = [pair for pair in found if all(map(str.strip, pair))]
        if not found:
            raise InputError(f"{parts[0].file} gives no sentence pairs. Check `skip` and the file.")
        return found
