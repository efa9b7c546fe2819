"""Terms: the links that a person's dictionary or term list calls for."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pydantic import Field

from somagent.agents.base import Agent, Behaviour, Corpus, Settings, Situation
from somagent.blackboard.board import View
from somagent.blackboard.message import Post
from somagent.blackboard.topics import PARSE, PRIORS
from somagent.corpus import term_lists
from somagent.corpus.lines import UTF_8
from somagent.corpus.reading import Reader
from somagent.corpus.trees import Parse
from somagent.errors import ConfigError
from somagent.methods.people import term_links
from somagent.methods.people.term_matching import Match, TermList

_SAMPLED_PAIRS = 2000  # So many pairs show which way round a list is.
_PLAINLY_MORE = 2  # A list is turned round if it then matches over so many times as often.


class TermsSettings(Settings):
    file: Path | None = Field(None, description="This is the term list: TBX, or any file of pairs.")
    columns: tuple[str | int, str | int] | None = Field(
        None, description="These columns of a table, by name or number, are source and target."
    )
    sheet: str | None = Field(None, description="This sheet of a workbook has the terms.")
    encoding: str = Field(UTF_8, description="The file has this encoding.")
    skip_bad: bool = Field(False, description="Lines that cannot be read are left out.")


class Terms(Agent[TermsSettings, TermList]):
    """It proposes a link wherever a pair has both terms of an entry. Its memory is the list."""

    settings_type = TermsSettings
    evidence_kind, vote = "terms", 0.1
    incremental = True

    def __init__(self, settings: TermsSettings, situation: Situation) -> None:
        super().__init__(settings, situation)
        if not settings.file and not situation.from_model:
            raise ConfigError("The agent 'terms' needs a `file`. Or give --terms.")
        self._entries: list[tuple[str, str]] = []
        if settings.file and not situation.frozen:
            self._entries = self._read(settings.file)

    def _read(self, path: Path) -> list[tuple[str, str]]:
        settings = self.settings
        reader = Reader(
            skip_bad=settings.skip_bad,
            encoding=settings.encoding,
            languages=self.situation.languages,
            columns=[str(column) for column in settings.columns or ()],
            sheet=settings.sheet,
        )
        entries = term_lists.read(path, reader)
        if reader.skipped:
            self.notices.append(
                f"Skipped {len(reader.skipped):,} bad lines of {path}, from {reader.skipped[0]} on."
            )
        return entries

    def behaviours(self) -> Iterator[Behaviour]:
        yield Behaviour(
            self.look_up, (PRIORS,), reads=(PARSE,), after=(PARSE,), studies=True, lasting=True
        )

    def study(self, corpus: Corpus) -> TermList:
        """Keep the list, the way round in which it fits the corpus."""
        entries = self._oriented(corpus) if self._entries else []
        return TermList.of([*(self.earlier or ()), *entries])

    def _oriented(self, corpus: Corpus) -> list[tuple[str, str]]:
        turned = [(target, source) for source, target in self._entries]
        lists = TermList.of(self._entries), TermList.of(turned)
        for most_pairs in (_SAMPLED_PAIRS, None):
            as_given, if_turned = (
                sum(corpus.map(partial(_count_matches, terms), most_pairs)) for terms in lists
            )
            if if_turned > _PLAINLY_MORE * as_given:
                self.notices.append(
                    f"{self.settings.file} has the target language first, so it was turned round."
                )
                return turned
            if as_given:
                return self._entries
        self.notices.append(
            f"No pair of the corpus has both terms of an entry in {self.settings.file}."
        )
        return self._entries

    def look_up(self, view: View) -> Iterator[Post]:
        if self.memory:
            yield Post(PRIORS, term_links.weigh(_matches(self.memory, view)))


def _matches(terms: TermList, view: View) -> Iterator[list[Match]]:
    return terms.matches(view.text, view.get(PARSE) or Parse(None, None))


def _count_matches(terms: TermList, view: View) -> int:
    """Count the matches that show a direction, as those of a name with itself do not."""
    entries = (match.entry for matches in _matches(terms, view) for match in matches)
    return sum(source != target for source, target in entries)
