"""`somagent check`: the review of a translation that a localiser would do by hand."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from somagent import output
from somagent.corpus import term_lists
from somagent.corpus.links import Cells
from somagent.corpus.reading import Reader
from somagent.corpus.text import Bitext
from somagent.errors import ConfigError
from somagent.jobs.review import gaps, mismatches, report
from somagent.jobs.review.classifiers import shipped
from somagent.jobs.review.encoding import OptionalEncoder
from somagent.jobs.review.material import Material, gather, ignored_kinds, linked_shards
from somagent.jobs.review.memory import Memory, Segment, segments
from somagent.jobs.review.terminology import TermUse, term_uses
from somagent.jobs.term_words import FunctionWords, function_words
from somagent.methods.people.term_matching import TermList
from somagent.runs.run import Run
from somagent.society.aligning import Corpus, align
from somagent.society.options import Options, PathLike

_GAP_KINDS = ("inconsistent", *gaps.FAULTS)
KINDS = (*mismatches.KINDS, "term", *_GAP_KINDS)
_MEMORY_SHARDS = 15  # So many shards of a model, or of further text, are learned from.
_SMALL_MEMORY = 500  # Fewer segments say little about how most words are translated.
_PLAINLY_MORE = 2  # A term list is turned round if the sources then have so many times its terms.


class Finding(NamedTuple):
    """Something in one segment that a reviewer should look at."""

    file: str
    id: str
    kind: str  # one of `KINDS`
    words: str  # of the source, where the finding is about a term or an omission
    expected: str
    found: str
    source: str
    target: str


class _Remark(NamedTuple):
    """A finding without its place."""

    kind: str
    words: str
    expected: str
    found: str


@dataclass(frozen=True)
class Review:
    """The findings in some files, in the order of their segments."""

    findings: list[Finding]
    checked: int  # the number of segments that have both sides
    run: Run

    @property
    def summary(self) -> str:
        """The numbers of segments and findings, in words."""
        kinds = Counter(finding.kind for finding in self.findings)
        listed = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common())
        told = f"Checked {self.checked:,} segments"
        if empty := len(self.run) - self.checked:
            told += f", and left out {empty:,} that have an empty side"
        return f"{told}. Findings: {listed or 'none'}."

    def tsv(self) -> str:
        """Return the findings as TSV that a spreadsheet opens without running any formula."""
        return "".join(report.tsv(Finding._fields, self.findings))

    def write(self, path: PathLike, *, force: bool = False) -> None:
        """Write the findings as TSV, xlsx or HTML, by the file's suffix."""
        table = report.content(Path(path), Finding._fields, self.findings, "Findings", self.summary)
        output.write_files([Path(path)], [table], force=force, inputs=self.run.inputs)


def check(
    corpus: Corpus,
    target: PathLike | None = None,
    *,
    terms: PathLike | Sequence[tuple[str, str]] | None = None,
    terms_columns: Sequence[str | int] = (),
    terms_sheet: str | None = None,
    ignore: Collection[str] = (),
    **options: Any,
) -> Review:
    """Review translations, and list what is wrong with them, but for the kinds to `ignore`.

    `terms` is a term list, or its pairs. The memory is the corpus, with any `model` and `text`.
    """
    ignored, given = ignored_kinds(ignore, KINDS), Options(**options)
    if (terms_columns or terms_sheet) and not isinstance(terms, PathLike):
        raise ConfigError("--terms-columns and --terms-sheet are about --terms. Give that too.")
    material = gather(corpus, target, options)
    run, name = material.run, report.name_of_corpus(material.run, corpus)
    if isinstance(terms, PathLike):
        run = replace(run, sources=(*run.sources, Path(terms).absolute()))
        terms = _read_terms(Path(terms), terms_columns, terms_sheet, material, given)
    term_list, seeks_gaps = _oriented(terms or (), material, given), not ignored >= {*_GAP_KINDS}
    reviewer = _Reviewer(material, term_list, seeks_gaps, given.notify)

    findings, checked = [], 0
    for text, links in linked_shards(run):
        checked += int(mismatches.has_both_sides(text).sum())
        for pair, remarks in sorted(reviewer.remarks(text, links).items()):
            place, sides = report.place_of(text, pair, name), [s.text[pair] for s in text.sides]
            findings += [
                Finding._make([*place, *remark, *sides])
                for remark in dict.fromkeys(remarks)
                if remark.kind not in ignored
            ]
    return Review(findings, checked, run)


def _read_terms(
    path: Path, columns: Sequence[str | int], sheet: str | None, material: Material, given: Options
) -> list[tuple[str, str]]:
    reader = Reader(
        encoding=given.encoding,
        languages=material.run.summary.codes,
        columns=list(map(str, columns)),
        sheet=sheet,
    )
    return term_lists.read(path, reader)


def _oriented(entries: Sequence[tuple[str, str]], material: Material, given: Options) -> TermList:
    """Return the term list, the way round in which the sources have its terms."""
    lists = TermList.of(entries), TermList.of((target, source) for source, target in entries)
    if not entries:
        return lists[0]
    sources = [view.text.source for view in material.run.views()]
    as_given, if_turned = (
        sum(len(found) for side in sources for found in terms.in_source(side)) for terms in lists
    )
    if if_turned > _PLAINLY_MORE * as_given:
        given.notify("The term list has the target language first, so it was turned round.")
        return lists[1]
    if not as_given:
        given.notify("No source has any term of the term list.")
    return lists[0]


def _memory(material: Material, function_words: FunctionWords) -> Memory:
    shards = [shard for run in material.memories for shard in linked_shards(run, _MEMORY_SHARDS)]
    shards += linked_shards(material.run)
    return Memory(segment for shard in shards for segment in segments(*shard, function_words))


class _Reviewer:
    """What is known of the languages, the terms and the memory, with which shards are checked."""

    def __init__(
        self, material: Material, terms: TermList, seeks_gaps: bool, notify: Callable[[str], None]
    ) -> None:
        self._languages, self._terms, self._seeks_gaps = material.languages, terms, seeks_gaps
        self._function_words = function_words(material.run, material.languages)
        self._memory = _memory(material, self._function_words)
        self._encode = OptionalEncoder(material, notify, "words")
        if not len(self._memory):
            return
        for notice in mismatches.unchecked(material.languages):
            notify(notice)
        if seeks_gaps and len(self._memory) < _SMALL_MEMORY:
            notify(
                f"A memory of under {_SMALL_MEMORY} segments misses most omissions, additions and "
                "inconsistent terms. Give earlier translations with --text or --model."
            )

    def remarks(self, text: Bitext, links: Cells) -> dict[int, list[_Remark]]:
        """Return what is wrong with each pair of a shard."""
        remarks = defaultdict(list)
        differing = mismatches.mismatches(text, self._languages)
        listed = ((pair, mismatch) for pair, found in differing.items() for mismatch in found)
        for pair, mismatch in (*listed, *mismatches.inline_tag_mismatches(text)):
            remarks[pair].append(_Remark(mismatch.kind, "", mismatch.expected, mismatch.found))
        # All the words of a pair would be findings if it is empty or in the wrong language.
        is_comparable = mismatches.has_both_sides(text)
        for pair, found in differing.items():
            is_comparable[pair] = found[0].kind in mismatches.OF_DETAIL

        words = list(segments(text, links, self._function_words))
        uses = [
            use for use in term_uses(text, self._terms, self._languages) if is_comparable[use.pair]
        ]
        missed = [use for use in uses if use.is_missed]
        for use, found_instead in zip(missed, self._translations(text, words, missed), strict=True):
            term = text.source.phrase(use.pair, use.positions)
            remarks[use.pair].append(
                _Remark("term", term, " | ".join(use.translations), found_instead)
            )
        if not self._seeks_gaps:
            return remarks

        in_terms = {(use.pair, position) for use in uses for position in use.positions}
        for gap in gaps.find_gaps(words, self._memory, shipped("check"), self._encode):
            is_listed = gap.kind != "added" and (gap.segment, gap.position) in in_terms
            if is_comparable[gap.segment] and not is_listed and _is_new(gap, remarks[gap.segment]):
                remarks[gap.segment].append(_Remark(gap.kind, gap.word, gap.expected, gap.found))
        return remarks

    def _translations(
        self, text: Bitext, words: Sequence[Segment], uses: Sequence[TermUse]
    ) -> list[str]:
        """Return the target's content words that stand for each term."""
        if len(self._memory) >= _SMALL_MEMORY:
            return [gaps.translation_of(words[u.pair], u.positions, self._memory) for u in uses]
        translations = []
        for use, linked in zip(uses, _aligned_anew(text, uses), strict=True):
            found = [word for word in words[use.pair].sides[1] if word.position in linked]
            content = [word for word in found if word.is_content]
            translations.append(" ".join(word.text for word in content or found))
        return translations


def _is_new(gap: gaps.Gap, remarks: Sequence[_Remark]) -> bool:
    """Tell whether no other remark on its segment is about the same word."""
    told = {word for remark in remarks for word in f"{remark.expected} {remark.found}".split()}
    return (gap.word or gap.found) not in told


def _aligned_anew(text: Bitext, uses: Sequence[TermUse]) -> list[set[int]]:
    """Return the target positions that stand for each term, where statistics are too few to tell.

    The pairs are aligned as any small corpus is, which is with the encoder if that can be had.
    """
    if not uses:
        return []
    sides = [side.split(side.words.unspaced().tolist()) for side in text.sides]
    pairs = [(" ".join(sides[0][use.pair]), " ".join(sides[1][use.pair])) for use in uses]
    links = align(pairs, tokenized=True, links_only=True, notify=lambda _: None).links()
    return [
        {j for i, j in linked if i in use.positions}
        for use, linked in zip(uses, links, strict=True)
    ]
