"""The Semantic agent on its own: learning senses from labelled examples, and tagging with them."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from somagent import output
from somagent.agents.semantic import SemanticMemory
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
from somagent.methods.senses.tagging import usable
from somagent.runs import run_folder
from somagent.runs.run import Run, summarise
from somagent.runtime.config import load_society
from somagent.society.source_analysis import SourceAnalyser, source_resources

_BATCH = 2000  # sentences that are analysed together


class Tag(NamedTuple):
    """The sense of one word in one sentence."""

    sense: str  # empty for a word that the memory does not have
    confidence: float


def _batches[Item](rows: Iterable[Item]) -> Iterator[list[Item]]:
    rows = iter(rows)
    return iter(lambda: list(islice(rows, _BATCH)), [])


def _checked(rows: Iterable[Sequence[str]], columns: int) -> Iterator[Sequence[str]]:
    """Pass on rows that have so many columns of text, and refuse any other."""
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
) -> SenseTagger:
    """Learn senses from rows of word (a lemma), sentence and sense.

    With `out`, the memory is saved there, as a run folder without pairs.
    """
    config, lang = load_society(society), language(lang)
    if out:
        check_memory_free(Path(out), force=force, inputs=config.inputs())
    analyser = SourceAnalyser(config, lang)
    notices = [notice for agent in analyser.agents for notice in agent.notices]
    for notice in notices:
        notify(notice)
    resources = {key: value for agent in analyser.agents for key, value in agent.resources.items()}
    summary = summarise(config, (lang, None), source_resources(resources), notices)
    memories = {"semantic": Handle(_memorise(examples, analyser))}
    if analyser.contextual and analyser.contextual.memory:
        memories[config.name_of("contextual") or "contextual"] = Handle(analyser.contextual.memory)
    run = Run(summary, config.yaml, Board(), (), memories, "", sources=tuple(config.inputs()))
    if out:
        run = run_folder.save(run, Path(out), force=force)
    return SenseTagger(run)


def check_memory_free(out: Path, *, force: bool, inputs: output.Inputs) -> None:
    """Refuse a place where no memory of senses may be written. A run with pairs is one."""
    links = out / run_folder.LINKS
    if links.is_file() and links.stat().st_size:
        raise InputError(f"{out} is a run, not a memory of senses. Choose another name.")
    output.check_free(out, run_folder.KIND, force=force, inputs=inputs)


def _memorise(examples: Iterable[Sequence[str]], analyser: SourceAnalyser) -> SemanticMemory:
    by_word: defaultdict[str, list[Example]] = defaultdict(list)
    recipe, origins = analyser.semantic.recipe, tuple[str, ...]()
    for batch in _batches(_checked(examples, 3)):
        words, sentences, senses = zip(*batch, strict=True)
        reading, tokens = analyser.read(tokenise(sentences), words)
        origins = origins_for(recipe.method, reading)
        contexts = make_examples(recipe.method, reading, tokens, senses)
        for word, example in zip(words, contexts, strict=True):
            by_word[fold(word)].append(example)
    if not by_word:
        raise InputError("There are no examples. Give rows of word, sentence and sense.")
    names = analyser.name_vectors if analyser.contextual and recipe.method != "paper" else None
    return SemanticMemory(memorise(by_word, origins, recipe, name_vectors=names))


class SenseTagger:
    """Tags words with the senses that a run or `learn_senses` has learned."""

    def __init__(
        self, run: Run | str | Path, lang: str | None = None, *, trust_code: bool = False
    ) -> None:
        """`lang` is for a run from CoNLL-U that did not name its languages."""
        self._lang = language(lang) if lang else None
        self.run = run_folder.opened(run, trust_code=trust_code)
        learned = self.run.learned
        # `learn_senses` stores its memory under the usual name, whatever the society calls it.
        memory = learned.get("semantic") or learned.get(self.run.config.name_of("semantic") or "")
        if not isinstance(memory, SemanticMemory):
            raise InputError(
                f"The society '{self.run.summary.society}' learned no senses. Align with "
                "`default`, or use `somagent senses learn`."
            )
        self.memory = memory

    @cached_property
    def _analyser(self) -> SourceAnalyser:
        lang = self.run.summary.languages[0] or self._lang
        return SourceAnalyser.of_stored(
            self.run.society, lang, self.memory, learned=self.run.learned, adapter=self.run.adapter
        )

    @property
    def words(self) -> list[str]:
        """The source lemmas whose senses are known."""
        return [word for part in self.memory.parts for word in part.words]

    def parts(self, *, target: bool = False) -> list[SenseMemory]:
        """Return the parts of the memory that hold the source's senses, or the target's."""
        if not target:
            return self.memory.parts
        if not self.memory.target:
            raise InputError(
                "This memory has no senses of target words. Align again with `default`, and leave "
                "agents.semantic.both_sides on."
            )
        return [self.memory.target]

    def look_up(self, word: str, *, target: bool = False) -> tuple[SenseMemory, int]:
        """Return the part of the memory that knows a lemma, and the lemma's number there."""
        parts = self.parts(target=target)
        for part in parts:
            if fold(word) in part.index:
                return part, part.index[fold(word)]
        near = suggest(fold(word), [known for part in parts for known in part.words], listed=10)
        raise InputError(f"No senses of '{word}' are known: give a lemma that has several. {near}")

    def inventory(self, *, target: bool = False) -> list[tuple[str, str, str]]:
        """List the rows of word, sense and translation that the setting `inventory` reads."""
        if not self.memory.learned:
            raise InputError(
                "Senses from labelled examples have no translations, so there is no inventory. "
                "Give a run from `somagent align --out`."
            )
        return [
            (word, sense.name, translation)
            for part in self.parts(target=target)
            for number, word in enumerate(part.words)
            for sense in part.senses_of(number)
            for translation in sense.translations
        ]

    def tag(self, queries: Iterable[Sequence[str]]) -> Iterator[Tag]:
        """Give the best sense for each (word, sentence), however unsure."""
        for batch in _batches(_checked(queries, 2)):
            words, sentences = zip(*batch, strict=True)
            reading, tokens = self._analyser.read(self._tokenise(sentences), words)
            tags = [Tag("", 0.0)] * len(batch)
            for part in self.memory.parts:
                numbers = np.array([part.index.get(fold(word), -1) for word in words])
                rows = np.flatnonzero(numbers >= 0)
                found = part.read(usable(part, reading), tokens[rows], numbers[rows])
                for row, probabilities in zip(rows, found.probabilities, strict=True):
                    sense = part.name_of(numbers[row], probabilities.argmax())
                    tags[row] = Tag(sense, float(probabilities.max()))
            yield from tags

    def export(self, text: Iterable[str] | None = None, separator: str = "#") -> Iterator[str]:
        """Give lines of fine tokens, with `word#sense` where the map can tell.

        Without `text` they are the run's own source lines, which match `tokens.src` token for
        token. These too are tagged from the source alone, as new text has to be.
        """
        if text is None and not len(self.run):
            raise InputError("This memory has no text of its own. Give the text to tag.")
        if text is None:
            for view in self.run.views():
                senses = view.get(topics.SENSES)
                yield from _tagged_lines(
                    view.text.source, senses.from_source_alone if senses else None, separator
                )
        for batch in _batches(text or ()):
            reading, _ = self._analyser.read(self._tokenise(batch))
            yield from _tagged_lines(reading.side, self._analyser.senses(reading).labels, separator)

    def _tokenise(self, sentences: Sequence[str]) -> Side:
        return self.run.summary.tokenise(sentences)


def _tagged_lines(side: Side, senses: Labels | None, separator: str) -> Iterator[str]:
    tokens = side.words.unspaced().tolist()
    if senses:
        names = senses.unspaced()
        for token in np.flatnonzero(senses.filled).tolist():
            tokens[token] += separator + names[token]
    return map(" ".join, side.split(tokens))
