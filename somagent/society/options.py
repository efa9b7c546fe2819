"""The options of `somagent align`, as Python takes them."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from somagent.corpus.file_sets import bilingual_files, is_run
from somagent.corpus.languages import language_pair
from somagent.corpus.lines import UTF_8
from somagent.corpus.reading import Reader
from somagent.errors import ConfigError
from somagent.runs import run_folder
from somagent.runs.run import Run
from somagent.runtime.config import load_society
from somagent.runtime.workers import Progress

PathLike = str | Path
PEOPLES_AGENTS = ("corrections", "terms")  # The option of the same name adds each to a society.


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keywords of `align` and the jobs. Each is named after its command-line option."""

    src_lang: str | None = None
    tgt_lang: str | None = None
    society: PathLike | None = None
    settings: dict[str, Any] | None = None  # laid over the society, in the shape of its YAML
    tokenized: bool = False
    out: PathLike | None = None
    force: bool = False
    model: Run | PathLike | None = None
    learn: bool = False  # whether the text is added to the model
    text: PathLike | Sequence[PathLike] = ()  # bilingual files and folders, only to learn from
    corrections: PathLike | None = None
    one_based: bool | None = None  # of the corrections
    terms: PathLike | None = None
    terms_columns: Sequence[str | int] = ()
    terms_sheet: str | None = None
    trust_code: bool = False  # whether code that the model names may be run
    links_only: bool = False  # Without `out`, this skips all that only enriches the links.
    seed: int | None = None
    runtime: str = "mesa"
    workers: int | None = None
    skip_bad: bool = False
    encoding: str = UTF_8
    columns: Sequence[str | int] = ()  # of a table: the source's and the target's name or number
    sheet: str | None = None
    cluster: str | None = None
    progress: Progress | None = None
    notify: Callable[[str], None] = lambda notice: warnings.warn(notice, stacklevel=4)

    def opened_model(self) -> Run | None:
        """Open the model, if there is one."""
        if self.model is None:
            return None
        return run_folder.opened(self.model, trust_code=self.trust_code)

    def inputs(self) -> list[Path]:
        """List the files and folders of the model or the society, which no output may replace."""
        if (model := self.opened_model()) is not None:
            named = [*model.inputs, *map(Path, model.summary.agent_files)]
        else:
            named = load_society(self.society or "default", self.settings).inputs()
        return [*named, *self.peoples_files(), *files_in(paths_of(self.text), self)]

    def with_model(self, model: Run) -> Options:
        """Return the options for a model that has learned all that these options had to teach."""
        return replace(
            self,
            model=model,
            society=None,
            settings=None,
            seed=None,
            learn=False,
            text=(),
            corrections=None,
            one_based=None,
            terms=None,
            terms_columns=(),
            terms_sheet=None,
        )

    def peoples_files(self) -> list[Path]:
        """List the files of corrections and terms that were given."""
        return [Path(file).expanduser() for file in (self.corrections, self.terms) if file]

    def peoples_agents(self) -> dict[str, dict[str, Any]]:
        """Return the settings of the agents that `corrections` and `terms` add to a society."""
        if self.one_based is not None and not self.corrections:
            raise ConfigError(
                "--one-based and --zero-based are about --corrections. Give that too."
            )
        if (self.terms_columns or self.terms_sheet) and not self.terms:
            raise ConfigError("--terms-columns and --terms-sheet are about --terms. Give that too.")
        agents: dict[str, dict[str, Any]] = {}
        if self.corrections:
            agents["corrections"] = {"file": str(self.corrections), "one_based": self.one_based}
        if self.terms:
            agents["terms"] = {
                "file": str(self.terms),
                "columns": list(self.terms_columns) or None,
                "sheet": self.terms_sheet,
                "skip_bad": self.skip_bad or None,
            }
        encoding = None if self.encoding == UTF_8 else self.encoding
        return {
            name: _given(settings | {"encoding": encoding}) for name, settings in agents.items()
        }

    def reader(self, model: Run | None = None) -> Reader:
        """Return a reader for the corpus, which tokenises as the `model` was trained."""
        if self.columns and not len(self.columns) == len(set(self.columns)) == 2:
            raise ConfigError("`columns` takes two different names or numbers, source first.")
        language_pair(self.src_lang, self.tgt_lang)  # This refuses what is no language code.
        known = (None, None) if model is None else model.summary.languages
        identified = (None, None) if model is None else model.summary.identified
        return Reader(
            tokenized=self.tokenized or (model is not None and model.summary.tokenized),
            segment_words=model is None or model.summary.segment_words,
            skip_bad=self.skip_bad,
            encoding=self.encoding,
            languages=(self.src_lang or known[0], self.tgt_lang or known[1]),
            columns=[str(column).strip() for column in self.columns],
            sheet=self.sheet,
            model_languages=(known[0] or identified[0], known[1] or identified[1]),
        )


def paths_of(given: PathLike | Sequence[PathLike]) -> list[Path]:
    """Return one path, or several, as a list."""
    return [Path(given)] if isinstance(given, PathLike) else list(map(Path, given))


def files_in(paths: Sequence[Path], options: Options) -> list[Path]:
    """List the paths, with a folder's bilingual files in its place unless it is a run."""
    runs = list(filter(is_run, paths))
    others = [path for path in paths if path not in runs]
    found = bilingual_files(others, (options.src_lang, options.tgt_lang), options.encoding)
    return [*runs, *(file.path for file in found)]


def _given(settings: dict[str, Any]) -> dict[str, Any]:
    """Leave out the options that were not given, so that a society's own settings hold there."""
    return {key: value for key, value in settings.items() if value is not None}
