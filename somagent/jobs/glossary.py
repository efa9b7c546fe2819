"""`somagent glossary`: the terms of a translation memory, with how they were translated."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from somagent import output
from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.corpus.formats import table
from somagent.corpus.lines import suffix_of
from somagent.corpus.segments import id_or_number
from somagent.corpus.text import Side, fold
from somagent.corpus.trees import Parse
from somagent.corpus.writing import named
from somagent.errors import ConfigError
from somagent.jobs import term_words, terms
from somagent.jobs.term_ranking import LEAST_SHARE, are_variants, rank
from somagent.runs.run import Run
from somagent.society.aligning import Corpus, run_of
from somagent.society.options import PathLike

HEADER = (
    *("source", "target", "count", "share", "score", "inconsistent", "sense"),
    *("source example", "target example", "id", "file"),
)
FORMATS = (".tsv", ".txt", ".xlsx", ".tbx")
_SAMPLED = 30  # occurrences that a translation's spelling, sense and example are chosen from
_LABEL_WEIGHT = 3  # A spelling that is a whole segment counts so often, and another once.
_PREFIX_LETTERS = (2, 3)  # These are the lengths of prefixes such as `un` and `dis`.
_EXAMPLE_LENGTH = 70  # characters in the ideal example, which is short but still a sentence
_LENGTH_PENALTY = 3  # An example's distance from that length, as a log ratio, is divided by this.
_COLUMN_WIDTHS = (30, 30, 7, 7, 7, 12, 25, 70, 70, 12, 30)  # in xlsx, under `HEADER`


class Translation(NamedTuple):
    """One way in which a term was translated."""

    text: str
    occurrences: int
    sense: str  # as the Semantic agent names it, with the words that it stands near
    example: tuple[str, str]
    id: str  # of the example: its own, or its number
    file: str = ""  # of the example, where the corpus has several


@dataclass(frozen=True)
class Term:
    """A source term with its translations."""

    text: str
    occurrences: int
    score: float
    translations: tuple[Translation, ...]  # the commonest first

    @property
    def inconsistent(self) -> bool:
        return len(self.translations) > 1


@dataclass(frozen=True)
class Glossary:
    """The terms of a corpus, and the run that they were found in."""

    terms: list[Term]  # best first
    run: Run

    def rows(self) -> Iterator[tuple[object, ...]]:
        """Give a row under `HEADER` for each translation."""
        for term in self.terms:
            rank = round(term.score, 2), "yes" if term.inconsistent else ""
            for text, count, sense, example, id, file in term.translations:
                share = round(count / term.occurrences, 2)
                yield term.text, text, count, share, *rank, sense, *example, id, file

    def tsv(self) -> str:
        """Return the table as TSV that a spreadsheet opens without running any formula."""
        return "".join(map(table.line_of, (HEADER, *self.rows())))

    def write(self, path: PathLike, *, force: bool = False) -> None:
        """Write the glossary as TSV, xlsx or TBX, by the file's suffix."""
        if (suffix := format_of(Path(path))) == ".xlsx":
            from somagent.corpus.formats import xlsx

            content = xlsx.write(HEADER, self.rows(), _COLUMN_WIDTHS)
        else:
            content = self._tbx() if suffix == ".tbx" else self.tsv().encode()
        output.write_files([Path(path)], [[content]], force=force, inputs=self.run.inputs)

    def _tbx(self) -> bytes:
        from somagent.corpus.formats import tbx

        def target_term(translation: Translation) -> tbx.Term:
            note = f"Sense: {translation.sense}" if translation.sense else ""
            return tbx.Term(translation.text, translation.example[1], note)

        entries = (
            tbx.Entry(
                tbx.Term(term.text, term.translations[0].example[0]),
                list(map(target_term, term.translations)),
                "Translated inconsistently." if term.inconsistent else "",
            )
            for term in self.terms
        )
        summary = self.run.summary
        return tbx.write(entries, named(summary.codes, "TBX"), summary.signature)


class _Example(NamedTuple):
    fitness: float
    pair: tuple[str, str]
    id: str
    file: str


@dataclass
class _Sample:
    """What was seen of one translation of a term, in its first occurrences."""

    spellings: Counter[tuple[str, str]] = field(default_factory=Counter)  # source and target
    senses: Counter[str] = field(default_factory=Counter)
    examples: list[_Example] = field(default_factory=list)

    def translation(self, term: str, count: int) -> Translation:
        """Spell the translation as it usually is where the term is spelled so."""
        _, text = max(
            self.spellings, key=lambda pair: (fold(pair[0]) == fold(term), self.spellings[pair])
        )
        best = max(self.examples, key=lambda example: (text in example.pair[1], example.fitness))
        return Translation(text, count, _usual(self.senses), best.pair, best.id, best.file)


def format_of(path: Path) -> str:
    """Return the suffix of a glossary's file, and refuse one that cannot be written."""
    if (suffix := suffix_of(path)) not in FORMATS:
        raise ConfigError(f"{path}: a glossary is written as .tsv, .xlsx or .tbx. Name it so.")
    return suffix


def glossary(
    corpus: Corpus,
    target: PathLike | None = None,
    *,
    least_count: int = 2,
    longest: int = 4,
    top: int | None = None,
    **options: Any,
) -> Glossary:
    """Find the terms of up to `longest` words that are seen `least_count` times."""
    run = run_of(corpus, target, **options)
    function_words = term_words.function_words(run)
    shards = [
        terms.occurrences(
            view.text,
            view.get(topics.PARSE) or Parse(None, None),
            view[topics.LINKS],
            function_words,
            longest,
        )
        for view in run.views()
    ]
    chosen = rank(shards, least_count)
    samples: defaultdict[int, _Sample] = defaultdict(_Sample)
    wanted = np.array([key for term in chosen for key, _ in term.translations], np.uint64)
    for view, shard in zip(run.views(), shards, strict=True):
        rows = np.flatnonzero(np.isin(keys := shard.pair_keys, wanted))
        for row, key in zip(rows.tolist(), keys[rows].tolist(), strict=True):
            if len(samples[key].examples) < _SAMPLED:
                _observe(samples[key], view, shard, row)
    found = []
    for term in chosen:
        sampled = [(samples[key], count) for key, count in term.translations]
        (text, _), _ = sampled[0][0].spellings.most_common(1)[0]
        translations = (sample.translation(text, count) for sample, count in sampled)
        found.append(Term(text, term.occurrences, term.score, _distinct(translations)))
    found = [term for term in found if not _is_command(term)]
    return Glossary(_without_inflections(_without_lost_prefixes(found))[:top], run)


def _observe(sample: _Sample, view: View, shard: terms.Occurrences, row: int) -> None:
    """Add one occurrence to the sample: its spellings, its sense, and its pair as an example."""
    text = view.text
    pair, source_begin, source_end, target_begin, target_end = shard.spans[row].tolist()
    source, target = (
        _spelling(text.source, source_begin, source_end),
        _spelling(text.target, target_begin, target_end),
    )
    sample.spellings[source, target] += _LABEL_WEIGHT if shard.is_label[row] else 1
    senses = view.get(topics.SENSES) if source_end - source_begin == 1 else None
    if senses and (sense := senses.labels[source_begin]):
        near = senses.near[np.searchsorted(senses.tokens, source_begin)]
        sample.senses[f"{sense} (near {near})" if near else sense] += 1
    example = text.source.text[pair], text.target.text[pair]
    fitness = float(shard.confidence[row] + view[topics.LINKS].scores[pair])
    fitness -= abs(np.log(len(example[0]) / _EXAMPLE_LENGTH)) / _LENGTH_PENALTY
    id = id_or_number(text.ids, pair, text.first_pair)
    sample.examples.append(_Example(fitness, example, id, text.files[pair] if text.files else ""))


def _spelling(side: Side, begin: int, end: int) -> str:
    """The tokens `begin:end`, with a space wherever the text has something between them."""
    spaced = [
        token > begin and side.spans[token, 0] > side.spans[token - 1, 1]
        for token in range(begin, end)
    ]
    return "".join(
        f" {side.words[token]}" if has_space else side.words[token]
        for token, has_space in enumerate(spaced, begin)
    )


def _usual(counts: Counter[str]) -> str:
    return counts.most_common(1)[0][0] if counts else ""


def _is_command(term: Term) -> bool:
    """Whether a term is several words in lower case that stay as they are, like `git add`."""
    is_kept = term.translations[0].text == term.text
    return is_kept and term.text.islower() and not term.text.isalpha()


def _without_lost_prefixes(ranked: list[Term]) -> list[Term]:
    """Drop each translation that only translates its term's stem, as `válido` does for `invalid`.

    What translates the prefix was a function word, and has been trimmed off.
    """
    usual = {fold(term.text): term.translations[0].text for term in ranked}

    def translates_stem(term: Term, translation: Translation) -> bool:
        stems = (fold(term.text)[length:] for length in _PREFIX_LETTERS)
        return any(
            " " not in translation.text and are_variants(usual[stem], translation.text)
            for stem in stems
            if stem in usual
        )

    kept = []
    for term in ranked:
        if whole := tuple(each for each in term.translations if not translates_stem(term, each)):
            kept.append(replace(term, translations=whole))
    return kept


def _without_inflections(ranked: list[Term]) -> list[Term]:
    """Merge each term into an earlier one that lacks or adds its last letter, if the two are
    translated alike. Without a parse, `file` and `files` would otherwise both be listed."""
    kept: list[Term] = []
    rows: defaultdict[str, list[int]] = defaultdict(list)  # by spelling, and by that cut short
    for term in ranked:
        spelling = fold(term.text)
        for row in (*rows[spelling], *rows[spelling[:-1]]):
            earlier = kept[row]
            if are_variants(earlier.translations[0].text, term.translations[0].text):
                count = earlier.occurrences + term.occurrences
                merged = _distinct((*earlier.translations, *term.translations))
                common = (other for other in merged[1:] if other.occurrences >= LEAST_SHARE * count)
                kept[row] = Term(earlier.text, count, earlier.score, (merged[0], *common))
                break
        else:
            rows[spelling].append(len(kept))
            rows[spelling[:-1]].append(len(kept))
            kept.append(term)
    return kept


def _distinct(translations: Iterable[Translation]) -> tuple[Translation, ...]:
    """Merge what a lemmatiser took for different words, and a translation with its fragments."""
    kept: list[Translation] = []
    for new in translations:
        row = next((n for n, old in enumerate(kept) if are_variants(old.text, new.text)), None)
        if row is None:
            kept.append(new)
        else:
            kept[row] = kept[row]._replace(occurrences=kept[row].occurrences + new.occurrences)
    return tuple(kept)
