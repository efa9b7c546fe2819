"""CoNLL-U. Tokens are the syntactic words; those of a multiword token share its offsets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby
from pathlib import Path

import numpy as np

from somagent.corpus.columns import owners_of, starts_of
from somagent.corpus.lines import name_of, read_lines
from somagent.corpus.schemes import to_universal
from somagent.corpus.text import Labels, Side
from somagent.corpus.trees import ROOT, UPOS, Trees, Word
from somagent.errors import InputError


@dataclass
class Sentence:
    id: str = ""
    text: str = ""
    forms: list[str] = field(default_factory=list)
    spans: list[tuple[int, int]] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)
    headless: bool = False  # a tokeniser's or tagger's output, with no tree

    def __len__(self) -> int:
        return len(self.text)


def read(
    path: Path,
    encoding: str = "utf-8-sig",
    *,
    as_given: bool = False,
    skipped: list[int] | None = None,
) -> Iterator[Sentence]:
    """Trees in another label scheme are restated in UD, unless they are wanted `as_given`.

    With `skipped`, a broken sentence is left empty, and its first line is noted there.
    """
    block: list[tuple[int, str]] = []
    for number, line in enumerate(chain(read_lines(path, encoding), [""]), 1):
        if line.strip():
            block.append((number, line))
        elif block:
            try:
                sentence = _sentence(block, name_of(path))
            except InputError:
                if skipped is None:
                    raise
                skipped.append(block[0][0])
                sentence = Sentence(id="skipped")
            sentence.words = sentence.words if as_given else to_universal(sentence.words)
            if sentence.forms or sentence.id:  # else a block of remarks
                yield sentence
            block = []


def _sentence(block: list[tuple[int, str]], file: str) -> Sentence:
    sentence = Sentence()
    surface: list[tuple[str, int, bool]] = []  # form, words in it, space after
    covered, numbers = 0, list[int]()
    for number, line in block:
        if line.startswith("#"):
            key, _, value = (part.strip() for part in line[1:].partition("="))
            sentence.id = value if key == "sent_id" else sentence.id
            sentence.text = value if key == "text" else sentence.text
            continue
        columns = line.rstrip("\t ").split("\t")
        try:
            if len(columns) != 10:
                raise ValueError(f"{len(columns)} columns, where CoNLL-U has 10 between tabs")
            ident, form, lemma, upos, _, features, head, relation, _, misc = columns
            if "." in ident:  # an empty node of the enhanced graph
                continue
            first, _, last = ident.partition("-")
            if _number(first, "ID") != len(numbers) + 1:
                raise ValueError(f"ID {ident} follows {len(numbers)}; a blank line ends a sentence")
            if int(first) > covered:
                covered = _number(last or first, "ID")
                surface.append((form, covered - len(numbers), "SpaceAfter=No" not in misc))
            if not last:
                governor = ROOT if head == "_" else _number(head, "HEAD") - 1
                features, lemma = features.strip("_"), form if lemma == "_" else lemma
                sentence.forms.append(form)
                sentence.headless = head == "_"
                sentence.words.append(Word(lemma, upos.upper(), features, governor, relation))
                numbers.append(number)
        except ValueError as error:
            raise InputError(f"{file}, line {number}: {error}.") from None
    if covered != len(numbers):
        raise InputError(f"{file}, line {block[-1][0]}: a multiword token lacks its words.")
    if (broken := _outside_tree(sentence.words)) is not None:
        raise InputError(
            f"{file}, line {numbers[broken]}: its HEAD is outside the sentence or in a cycle."
        )
    _locate(sentence, surface)
    return sentence


def _number(value: str, column: str) -> int:
    if not (value.isascii() and value.isdigit()):
        raise ValueError(f"{column} is '{value[:20]}', not a number")
    return int(value)


def _outside_tree(words: Sequence[Word]) -> int | None:
    """A word from which the heads do not lead to a root."""
    for index, word in enumerate(words):
        if word.head >= len(words):
            return index
    above = [word.head for word in words] + [ROOT]  # so that a root's head is itself
    for _ in range(len(words).bit_length()):
        above = [above[head] for head in above]
    return next((index for index, head in enumerate(above) if head != ROOT), None)


def _locate(sentence: Sentence, surface: list[tuple[str, int, bool]]) -> None:
    """Find the tokens in the text, which is rebuilt from them if it is missing or differs."""
    if "".join(sentence.text.split()) != "".join("".join(f.split()) for f, _, _ in surface) or any(
        form not in sentence.text for form, _, _ in surface
    ):
        sentence.text = "".join(form + " " * spaced for form, _, spaced in surface).rstrip(" ")
    end = 0
    for form, words, _ in surface:
        begin = sentence.text.find(form, end)
        end = begin + len(form)
        sentence.spans += [(begin, end)] * words


def to_columns(sentences: Sequence[Sentence]) -> tuple[Side, Trees | None]:
    starts = starts_of([len(sentence.forms) for sentence in sentences])
    side = Side(
        tuple(sentence.text for sentence in sentences),
        starts,
        Labels.of(form for sentence in sentences for form in sentence.forms),
        np.array([span for s in sentences for span in s.spans], np.int32).reshape(-1, 2),
        np.arange(starts[-1], dtype=np.int32) - starts[owners_of(starts)],
    )
    if all(sentence.headless for sentence in sentences if sentence.forms) and side.size:
        return side, None
    return side, Trees.of([sentence.words for sentence in sentences])


def write(
    side: Side, trees: Trees | None, sentence: int, id: str, misc: Sequence[Sequence[str]]
) -> str:
    """`misc` has each token's attributes. CoNLL-U allows one root, so further ones hang from the
    first. A segment without tokens is a block of comments, which keeps two files in step."""
    tokens, text = side.tokens(sentence), side.text[sentence]
    lines = [f"# sent_id = {'_'.join(id.split())}", f"# text = {' '.join(text.split())}"]
    spans, root = side.spans[tokens.start : tokens.stop].tolist(), 0
    for (begin, end), group in groupby(range(len(tokens)), key=spans.__getitem__):
        places = list(group)
        joined = ["SpaceAfter=No"] * bool(text[end : end + 1].strip())
        if len(places) > 1:
            numbers = f"{places[0] + 1}-{places[-1] + 1}"
            lines.append("\t".join([numbers, text[begin:end], *"_" * 7, "".join(joined) or "_"]))
        for place in places:
            token, analysis = tokens[place], ["_"] * 7
            if trees:
                head, relation = int(trees.head[token]) - tokens.start + 1, trees.relation[token]
                if trees.head[token] == ROOT:
                    head, relation, root = root, "parataxis" if root else "root", root or place + 1
                tags = trees.lemma[token], UPOS[trees.upos[token]], "", trees.features[token]
                analysis = [column or "_" for column in (*tags, str(head), relation, "")]
            attributes = "|".join([*misc[place], *joined * (len(places) == 1)]) or "_"
            lines.append("\t".join([str(place + 1), side.words[token], *analysis, attributes]))
    return "\n".join(lines) + "\n\n"
