"""The options of `somagent align`, as Python takes them."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from somagent.corpus.languages import language_pair
from somagent.corpus.lines import UTF_8
from somagent.corpus.reading import Reader
from somagent.errors import ConfigError
from somagent.runs.run import Run
from somagent.runtime.workers import Progress

PathLike = str | Path


@dataclass(frozen=True, kw_only=True)
class Options:
    """Under the command's names."""

    src_lang: str | None = None
    tgt_lang: str | None = None
    society: PathLike | None = None
    settings: dict[str, Any] | None = None  # laid over the society, in the shape of its YAML
    tokenized: bool = False
    out: PathLike | None = None
    force: bool = False
    model: Run | PathLike | None = None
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

    def reader(self, model: Run | None = None) -> Reader:
        if self.columns and not len(self.columns) == len(set(self.columns)) == 2:
            raise ConfigError("`columns` takes two different names or numbers, source first.")
        language_pair(self.src_lang, self.tgt_lang)  # refuses what is no code
        known = (None, None) if model is None else model.summary.languages
        return Reader(
            self.tokenized or (model is not None and model.summary.tokenized),
            self.skip_bad,
            self.encoding,
            (self.src_lang or known[0], self.tgt_lang or known[1]),
            [str(column).strip() for column in self.columns],
            self.sheet,
        )
