"""The Semantic agent on its own: learning senses from labelled examples, and tagging with them."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from somagent.agents.semantic import SemanticMemory, usable
from somagent.blackboard import topics
from somagent.blackboard.board import Board
from somagent.blackboard.store import Handle
from somagent.corpus.languages import language
from somagent.corpus.text import Labels, Side, fold
from somagent.corpus.tokenise import tokenise
from somagent.errors import InputError, suggest
from somagent.methods.senses.sense_memory import (
    Example,
    SenseMemory,
    make_examples,
    memorise,
    origins_for,
)
from somagent.runs import run_folder
from somagent.runs.run import Run, summarise
from somagent.runtime.config import load_society
from somagent.society.source_analysis import Readers

Item = TypeVar("Item")
_BATCH = 2000  # sentences


class Tag(NamedTuple):
    sense: str  # empty for a word that the memory does not have
    confidence: float


def _batches(rows: Iterable[Item]) -> Iterator[list[Item]]:
    rows = iter(rows)
    return iter(lambda: list(islice(rows, _BATCH)), [])


def _checked(rows: Iterable[Sequence[str]], columns: int) -> Iterator[Sequence[str]]:
    for number, row in enumerate(rows, 1):
        if (
            isinstance(row, str)
            or len(row) != columns
            or not all(isinstance(c, str) and c.strip() for c in row)
        ):
            names = ", ".join(("word", "sentence", "sense")[:columns])
            raise InputError(f"Row {number} must be text: {names}. It is {row!r:.80}.")
        yield row


def learn_senses(
    examples: Iterable[Sequence[str]],
    lang: str,
    *,
    society: str | Path = "default",
    out: str | Path | None = None,
    force: bool = False,
    notify: Callable[[str], None] = warnings.warn,
) -> "SenseTagger":
    """From rows of word (a lemma), sentence and sense. `out` is a run folder without pairs."""
    if out and Path(out, run_folder.LINKS).is_file() and Path(out, run_folder.LINKS).stat().st_size:
        raise InputError(f"{out} is a run, not a memory of senses. Choose another name.")
    config, lang = load_society(society), language(lang)
    readers = Readers(config, lang, None)
    notices = [notice for agent in readers.agents for notice in agent.notices]
    for notice in notices:
        notify(notice)
    by_word: defaultdict[str, list[Example]] = defaultdict(list)
    recipe, origins = readers.semantic.recipe, tuple[str, ...]()
    for batch in _batches(_checked(examples, 3)):
        words, sentences, senses = zip(*batch, strict=True)
        reading, tokens = readers.read(tokenise(sentences), words)
        origins = origins_for(recipe.method, reading)
        for word, example in zip(
            words, make_examples(recipe.method, reading, tokens, senses), strict=True
        ):
            by_word[fold(word)].append(example)
    if not by_word:
        raise InputError("There are no examples. Give rows of word, sentence and sense.")
    names = readers.name_vectors if readers.contextual and recipe.method != "paper" else None
    memory = SemanticMemory(memorise(by_word, origins, recipe, name_vectors=names))
    resources = {
        k: v for agent in readers.agents for k, v in agent.resources.items() if k != "target parser"
    }
    summary = summarise(config, (lang, None), resources, notices)
    run = Run(summary, config.yaml, Board(), (), {"semantic": Handle(memory)}, "")
    if out:
        run_folder.save(run, Path(out), force=force)
    return SenseTagger(run)


class SenseTagger:
    """The senses of a run, or of `learn_senses`."""

    def __init__(self, run: Run | str | Path, lang: str | None = None) -> None:
        """`lang` is for a run from CoNLL-U that did not name its languages."""
        self._lang = lang and language(lang)
        self.run = run_folder.opened(run)
        stored = self.run.memories.get("semantic")
        memory = stored.get() if stored else None
        if not isinstance(memory, SemanticMemory):
            raise InputError(
                f"The society '{self.run.summary.society}' learned no senses. Align with "
                "`default`, or use `somagent senses learn`."
            )
        self.memory = memory

    @cached_property
    def _readers(self) -> Readers:
        summary = self.run.summary
        lang = summary.languages[0] or self._lang
        return Readers(self.run.config, lang, summary.resources, self.memory)

    @property
    def words(self) -> list[str]:
        return [word for part in self.memory.parts for word in part.words]

    def look_up(self, word: str) -> tuple[SenseMemory, int]:
        for part in self.memory.parts:
            if fold(word) in part.index:
                return part, part.index[fold(word)]
        near = suggest(fold(word), self.words, listed=10)
        raise InputError(f"No senses of '{word}' are known: give a lemma that has several. {near}")

    def tag(self, queries: Iterable[Sequence[str]]) -> Iterator[Tag]:
        """The best sense for each (word, sentence), however unsure."""
        for batch in _batches(_checked(queries, 2)):
            words, sentences = zip(*batch, strict=True)
            reading, tokens = self._readers.read(self._tokenise(sentences), words)
            tags = [Tag("", 0.0)] * len(batch)
            for part in self.memory.parts:
                numbers = np.array([part.index.get(fold(word), -1) for word in words])
                rows = np.flatnonzero(numbers >= 0)
                found = part.tag(usable(part, reading), tokens[rows], numbers[rows])
                for row, sense, confidence in zip(
                    rows, found.sense, found.confidence.tolist(), strict=True
                ):
                    tags[row] = Tag(part.senses[sense], confidence)
            yield from tags

    def export(self, text: Iterable[str] | None = None, separator: str = "#") -> Iterator[str]:
        """Lines of fine tokens, with `word#sense` where the map can tell: of new source text, or
        else of the run's own, which then match `tokens.src` token for token."""
        if text is None and not len(self.run):
            raise InputError("This memory has no text of its own. Give the text to tag.")
        if text is None:
            for view in self.run.views():
                senses = view.get(topics.SENSES)
                yield from _tagged_lines(
                    view.text.source, senses.labels if senses else None, separator
                )
        for batch in _batches(text or ()):
            reading, _ = self._readers.read(self._tokenise(batch))
            yield from _tagged_lines(
                reading.side, self._readers.semantic.senses(reading).labels, separator
            )

    def _tokenise(self, sentences: Sequence[str]) -> Side:
        return tokenise(sentences, tokenized=self.run.summary.tokenized)


def _tagged_lines(side: Side, senses: Labels | None, separator: str) -> Iterator[str]:
    tokens = side.words.unspaced().tolist()
    if senses:
        names = senses.unspaced()
        for token in np.flatnonzero(senses.filled).tolist():
            tokens[token] += separator + names[token]
    return map(" ".join, side.split(tokens))
