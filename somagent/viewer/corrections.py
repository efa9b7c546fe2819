"""A person's corrections of links and senses. They go to files, and the run never changes."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from somagent import output
from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.corpus.links import Link
from somagent.corpus.text import Bitext, Labels
from somagent.errors import InputError
from somagent.methods.people.corrected_pairs import Correction, Key
from somagent.methods.senses.contexts import Reading
from somagent.runs.run import Run
from somagent.runs.why import PairAccount
from somagent.viewer.corpus_answers import CorpusAnswers
from somagent.viewer.correction_files import LinksFile, SenseKey, SensesFile
from somagent.viewer.pair_answers import PairAnswers, checked_cell
from somagent.viewer.query import PAGE_SIZE, Answer, Query, Question

_SENSE_SUFFIXES = (".senses.tsv", ".target-senses.tsv")  # `senses learn` takes one language.
_KEPT_TEXTS = 16  # The queue jumps between shards, so the texts of so many are kept.


class _Change(NamedTuple):
    """One change to the pair with this number."""

    pair: int
    undo: Callable[[], None]


class Corrections:
    """It answers the page's questions about corrections, and makes the changes that it sends."""

    def __init__(
        self, path: Path, run: Run, pairs: PairAnswers, corpus: CorpusAnswers, inputs: output.Inputs
    ) -> None:
        self._run, self._pairs, self._corpus = run, pairs, corpus
        self._links = LinksFile(path, inputs)
        self._senses = [SensesFile(path.with_suffix(suffix), inputs) for suffix in _SENSE_SUFFIXES]
        self._links.read()  # A bad file is refused before anyone starts to work.
        for file in self._senses:
            file.read()
        self._shard_text = lru_cache(_KEPT_TEXTS)(lambda shard: run.board.view(shard).text)
        self._key_of = cache(self._read_key)
        self._history: list[_Change] = []
        self._lock = threading.Lock()

    @property
    def paths(self) -> list[Path]:
        """These files get the links, the source's senses and the target's senses."""
        return [file.path for file in (self._links, *self._senses)]

    def correction(self, query: Query) -> Answer:
        """Give a pair's links and senses as they stand after the person's changes."""
        account = self._pairs.account(query.number("q"))
        as_aligned = _as_aligned(account)
        saved = self._saved(as_aligned)
        current = saved or as_aligned
        return {
            "is_saved": saved is not None,
            "sure": sorted(current.sure),
            "possible": sorted(current.possible - current.sure),
            "source": self._senses_of(account, 0),
            "target": self._senses_of(account, 1),
        }

    def queue(self, query: Query) -> Answer:
        """List the pairs whose correction teaches most, and say which of them are done."""
        pairs = self._corpus.index.with_parts().pairs("teaching", **query.window())
        saved = self._links.read()
        done = [row.pair for row in pairs.rows if saved and self._key_of(row.pair) in saved]
        return {"pairs": pairs, "done": done, "saved": len(saved)}

    def next_in_queue(self, query: Query) -> Answer:
        """Give the first pair that is not corrected yet, after the rank `after` in the queue."""
        index, saved = self._corpus.index.with_parts(), self._links.read()
        for offset in range(query.number("after", default=0), len(self._run), PAGE_SIZE):
            rows = index.pairs("teaching", offset=offset, limit=PAGE_SIZE).rows
            for rank, row in enumerate(rows, offset + 1):
                if self._key_of(row.pair) not in saved:
                    return {"pair": row.pair, "rank": rank}
        raise InputError("No later pair is left to correct.")

    def change(self, query: Query) -> Answer:
        """Make and save the change `action`, and give the number of the changed pair."""
        actions: dict[str, Question] = {
            "link": partial(self._change_link, _with_link_toggled),
            "possible": partial(self._change_link, _with_doubt_toggled),
            "accept": self._accept,
            "forget": self._forget,
            "sense": self._change_sense,
            "undo": self._undo,
        }
        if query.text("action") not in actions:
            raise InputError(f"A change is one of {', '.join(actions)}.")
        with self._lock:
            return actions[query.text("action")](query)

    def _change_link(
        self, toggle: Callable[[Correction, Link], Correction], query: Query
    ) -> Answer:
        cell = checked_cell(self._pairs.account(query.number("q")), query)
        return self._save(query.number("q"), lambda current: toggle(current, cell))

    def _accept(self, query: Query) -> Answer:
        return self._save(query.number("q"), lambda current: current)

    def _forget(self, query: Query) -> Answer:
        return self._save(query.number("q"), lambda _: None)

    def _save(self, number: int, edit: Callable[[Correction], Correction | None]) -> Answer:
        """Save what `edit` makes of a pair's current links. None takes the pair out of the file."""
        as_aligned = _as_aligned(self._pairs.account(number))
        if not (as_aligned.source and as_aligned.target):
            raise InputError(f"Pair {number} has an empty side, so it has no links to correct.")
        put, saved = partial(self._links.put, as_aligned.key), self._saved(as_aligned)
        before = self._links.read().get(as_aligned.key)  # It may have other tokens than the run.
        if (edited := edit(saved or as_aligned)) != saved:
            put(edited)
            self._history.append(_Change(number, partial(put, before)))
        return {"pair": number}

    def _change_sense(self, query: Query) -> Answer:
        number, file = query.number("q"), self._senses[query.side]
        examples = _sense_examples(self._pairs.account(number), query.side)
        if query.number("token") >= len(examples):
            raise InputError(f"Pair {number} has no token {query.number('token')} on that side.")
        example = examples[query.number("token")]
        before = file.read().get(example)
        if (sense := query.text("sense") or None) != before:
            file.put(example, sense)
            self._history.append(_Change(number, partial(file.put, example, before)))
        return {"pair": number}

    def _undo(self, _: Query) -> Answer:
        if not self._history:
            raise InputError("There is no change to undo.")
        self._history[-1].undo()  # It stays in the history if the file cannot be written.
        return {"pair": self._history.pop().pair}

    def _saved(self, as_aligned: Correction) -> Correction | None:
        """Return the file's correction of a pair over the run's tokens, if it has one."""
        saved = self._links.read().get(as_aligned.key)
        return saved.over(as_aligned.source, as_aligned.target) if saved else None

    def _read_key(self, number: int) -> Key:
        """Return the text by which the file of links knows a pair."""
        shard, place = self._run.locate(number)
        return Correction(
            *_fine_tokens(self._shard_text(shard), place), frozenset(), frozenset()
        ).key

    def _senses_of(self, account: PairAccount, side: int) -> list[Answer]:
        """Give for each token its word, the sense that the person gave it, and the known ones."""
        saved = self._senses[side].read()
        return [
            {
                "word": word,
                "sense": saved.get((word, sentence)),
                "choices": sorted(
                    {
                        *self._learned_senses[side].get(word, ()),
                        *(sense for (other, _), sense in saved.items() if other == word),
                    }
                ),
            }
            for word, sentence in _sense_examples(account, side)
        ]

    @cached_property
    def _learned_senses(self) -> list[dict[str, list[str]]]:
        """The names of each word's senses, for the source and the target."""
        learned: list[dict[str, list[str]]] = [{}, {}]
        for side, senses in enumerate(learned):
            with suppress(InputError):  # The run has learned no senses of that side.
                for word, found in self._corpus.senses_of_words(side).items():
                    senses[word] = [sense.name for sense in found]
        return learned


def _as_aligned(account: PairAccount) -> Correction:
    """Return a pair's fine tokens with the run's own links, from which a correction starts."""
    view = View(account.messages)
    links = frozenset(view[topics.LINKS].links.links(account.place))
    return Correction(*_fine_tokens(view.text, account.place), links, links)


def _fine_tokens(text: Bitext, place: int) -> tuple[list[str], list[str]]:
    """Return a pair's tokens as `tokens.src` and `tokens.tgt` have them."""
    source, target = (Labels.of(side.sentence(place)).unspaced().tolist() for side in text.sides)
    return source, target


def _with_link_toggled(correction: Correction, cell: Link) -> Correction:
    """Remove a link of either kind, or else add a sure one."""
    sure, possible = correction.sure, correction.possible
    if cell in possible:
        return correction._replace(sure=sure - {cell}, possible=possible - {cell})
    return correction._replace(sure=sure | {cell}, possible=possible | {cell})


def _with_doubt_toggled(correction: Correction, cell: Link) -> Correction:
    """Make a possible link sure, and any other cell a possible link."""
    sure, possible = correction.sure, correction.possible
    if cell in possible - sure:
        return correction._replace(sure=sure | {cell})
    return correction._replace(sure=sure - {cell}, possible=possible | {cell})


def _sense_examples(account: PairAccount, side: int) -> list[SenseKey]:
    """Return the word and the sentence under which each token's sense is saved.

    `senses learn` takes a word's first use in its sentence. So the sentence of a later use begins
    after the use before it.
    """
    view = View(account.messages)
    sentences, parse = view.text.sides[side], view.get(topics.PARSE)
    expressions = view.get(topics.EXPRESSIONS)
    reading = Reading(
        sentences,
        parse.sides[side] if parse else None,
        expressions=(expressions.source, expressions.target)[side] if expressions else None,
    )
    text, examples = sentences.text[account.place], []
    end_of_last_use: dict[str, int] = {}
    for token in sentences.tokens(account.place):
        word = reading.lexemes[token]
        examples.append((word, " ".join(text[end_of_last_use.get(word, 0) :].split())))
        # The particle of a verb has that verb as its word, but is no further use of it.
        if reading.headwords[token] or word == reading.lemmas[token]:
            end_of_last_use[word] = int(sentences.spans[token, 1])
    return examples
