"""CoNLL-U. Tokens are the syntactic words; those of a multiword token share its offsets."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from somagent.corpus.columns import owners_of, starts_of
from somagent.corpus.lines import UNREADABLE, UTF_8, name_of, read_lines
from somagent.corpus.schemes import to_universal
from somagent.corpus.text import Labels, Side
from somagent.corpus.trees import ROOT, UPOS, Trees, Word
from somagent.errors import InputError

_COLUMNS = 10
_NO_SPACE = "SpaceAfter=No"
# Valid CoNLL-U needs a word in every sentence, and a tree over the words. These comments say that
# the word, or the tree, is only a placeholder.
_EMPTY, _UNPARSED = "# empty = yes", "# parsed = no"
_PROJECTED = "# projected = yes"  # The analysis was lent by the translation.
_VALUE = "[A-Z0-9][A-Za-z0-9]*"
_FEATURE = re.compile(rf"([A-Z][A-Za-z0-9]*(?:\[[a-z0-9]+\])?)=({_VALUE}(?:,{_VALUE})*)")
_RELATION = re.compile(
    "(acl|advcl|advmod|amod|appos|aux|case|cc|ccomp|clf|compound|conj|cop|csubj|dep|det|discourse"
    "|dislocated|expl|fixed|flat|goeswith|iobj|list|mark|nmod|nsubj|nummod|obj|obl|orphan"
    r"|parataxis|punct|reparandum|root|vocative|xcomp)\b(:[a-z]+\b)?"
)


@dataclass
class Sentence:
    """One sentence of a treebank. `forms`, `spans` and `words` have an item a syntactic word."""

    id: str = ""
    text: str = ""
    forms: list[str] = field(default_factory=list)
    spans: list[tuple[int, int]] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)
    headless: bool = False  # a tokeniser's or tagger's output, with no tree

    def __len__(self) -> int:
        return len(self.text)


class _SurfaceToken(NamedTuple):
    """A token as the text has it, such as `al` for the two words `a` and `el`."""

    form: str
    words: int
    space_after: bool


def read(
    path: Path, encoding: str = UTF_8, *, as_given: bool = False, skipped: list[int] | None = None
) -> Iterator[Sentence]:
    """Trees in another label scheme are restated in UD, unless they are wanted `as_given`.

    With `skipped`, a broken sentence is left empty, and its first line is noted there.
    """
    block: list[tuple[int, str]] = []
    lines = read_lines(path, encoding, skip_bad=skipped is not None)
    for number, line in enumerate(chain(lines, [""]), 1):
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
            if not as_given:
                sentence.words = to_universal(sentence.words)
            if sentence.forms or sentence.id:  # else the block has only comments
                yield sentence
            block = []


def _sentence(block: list[tuple[int, str]], file: str) -> Sentence:
    sentence, comments = Sentence(), set[str]()
    surface: list[_SurfaceToken] = []
    word_lines: list[int] = []
    covered = 0  # the ID of the last word that is part of a surface token
    for number, line in block:
        try:
            if UNREADABLE in line:
                raise ValueError("it cannot be read")
            if line.startswith("#"):
                comments.add(line)
                _read_comment(line, sentence)
                continue
            columns = line.rstrip("\t ").split("\t")
            if len(columns) != _COLUMNS:
                raise ValueError(f"{len(columns)} columns, where CoNLL-U has 10 between tabs")
            id, form, *_, misc = columns
            if "." in id:  # an empty node of the enhanced graph
                continue
            first, _, last = id.partition("-")
            words_before = len(word_lines)
            if _number(first, "ID") != words_before + 1:
                raise ValueError(f"ID {id} follows {words_before}; a blank line ends a sentence")
            if int(first) > covered:
                covered = _number(last or first, "ID")
                surface.append(_SurfaceToken(form, covered - words_before, _NO_SPACE not in misc))
            if not last:
                _read_word(columns, sentence)
                word_lines.append(number)
        except ValueError as error:
            raise InputError(f"{file}, line {number}: {error}.") from None
    if covered != len(word_lines):
        raise InputError(f"{file}, line {block[-1][0]}: a multiword token lacks its words.")
    if (broken := _outside_tree(sentence.words)) is not None:
        raise InputError(
            f"{file}, line {word_lines[broken]}: its HEAD is outside the sentence or in a cycle."
        )
    if _EMPTY in comments:
        return Sentence(id=sentence.id)
    if _UNPARSED in comments and all(word.upos == "X" for word in sentence.words):
        sentence.headless = True
    _locate(sentence, surface)
    return sentence


def _read_comment(line: str, sentence: Sentence) -> None:
    key, _, value = (part.strip() for part in line[1:].partition("="))
    if key == "sent_id":
        sentence.id = value
    elif key == "text":
        sentence.text = value


def _read_word(columns: Sequence[str], sentence: Sentence) -> None:
    _, form, lemma, upos, _, features, head, relation, _, _ = columns
    sentence.headless = head == "_"
    governor = ROOT if sentence.headless else _number(head, "HEAD") - 1
    lemma = form if lemma == "_" else lemma
    sentence.forms.append(form)
    sentence.words.append(Word(lemma, upos.upper(), features.strip("_"), governor, relation))


def _number(value: str, column: str) -> int:
    if not (value.isascii() and value.isdigit()):
        raise ValueError(f"{column} is '{value[:20]}', not a number")
    return int(value)


def _outside_tree(words: Sequence[Word]) -> int | None:
    """The index of a word from which the heads do not lead to a root, if there is one."""
    for index, word in enumerate(words):
        if word.head >= len(words):
            return index
    # ROOT indexes the last item, and so is its own ancestor. Each pass doubles the distance.
    ancestors = [word.head for word in words] + [ROOT]
    for _ in range(len(words).bit_length()):
        ancestors = [ancestors[ancestor] for ancestor in ancestors]
    return next((index for index, ancestor in enumerate(ancestors) if ancestor != ROOT), None)


def _locate(sentence: Sentence, surface: list[_SurfaceToken]) -> None:
    """Finds the tokens in the text, which is rebuilt from them if it is missing or differs."""
    forms = [token.form for token in surface]
    same_letters = "".join(sentence.text.split()) == "".join("".join(forms).split())
    if not same_letters or any(form not in sentence.text for form in forms):
        pieces = (f"{token.form} " if token.space_after else token.form for token in surface)
        sentence.text = "".join(pieces).rstrip(" ")
    end = 0
    for token in surface:
        begin = sentence.text.find(token.form, end)
        end = begin + len(token.form)
        sentence.spans += [(begin, end)] * token.words


def to_columns(sentences: Sequence[Sentence]) -> tuple[Side, Trees | None]:
    """The sentences as one side of a shard, and their trees unless none has any."""
    starts = starts_of([len(sentence.forms) for sentence in sentences])
    spans = [span for sentence in sentences for span in sentence.spans]
    side = Side(
        tuple(sentence.text for sentence in sentences),
        starts,
        Labels.of(form for sentence in sentences for form in sentence.forms),
        np.array(spans, np.int32).reshape(-1, 2),
        np.arange(starts[-1], dtype=np.int32) - starts[owners_of(starts)],
    )
    if all(sentence.headless for sentence in sentences if sentence.forms) and side.size:
        return side, None
    return side, Trees.of([sentence.words for sentence in sentences])


class SentenceIds:
    """Makes values of `sent_id`, which must all differ and hold no slash or space."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._repeats: defaultdict[str, int] = defaultdict(lambda: 1)

    def unique(self, id: str) -> str:
        """The id itself the first time, and then with `-2`, `-3` and so on."""
        sent_id = stem = _normalised("_".join(id.split())).replace("/", "-") or "_"
        while sent_id in self._taken:
            self._repeats[stem] += 1
            sent_id = f"{stem}-{self._repeats[stem]}"
        self._taken.add(sent_id)
        return sent_id


def write(
    side: Side, trees: Trees | None, sentence: int, id: str, misc: Sequence[Sequence[str]]
) -> str:
    """A sentence that passes UD's validator up to level 2. `misc` has each word's attributes."""
    tokens, text = side.tokens(sentence), side.text[sentence]
    lines = [f"# sent_id = {id}", f"# text = {' '.join(text.split()) if tokens else '_'}"]
    if not tokens:
        lines += [_EMPTY, _row("1", "_", *_placeholder_analyses(1)[0], "")]
    elif not trees:
        lines.append(_UNPARSED)
    elif trees.projected:
        lines.append(_PROJECTED)
    analyses = _analyses(trees, tokens) if trees else _placeholder_analyses(len(tokens))
    spans = side.spans[tokens.start : tokens.stop].tolist()
    for (begin, end), group in groupby(range(len(tokens)), key=spans.__getitem__):
        positions = list(group)
        spacing = [_NO_SPACE] if text[end : end + 1].strip() else []
        if len(positions) > 1:  # a multiword token, whose own line says whether a space follows
            ids = f"{positions[0] + 1}-{positions[-1] + 1}"
            lines.append(_row(ids, text[begin:end], *[""] * 7, "".join(spacing)))
            spacing = []
        for position in positions:
            attributes = "|".join([*misc[position], *spacing])
            form = side.words[tokens[position]]
            lines.append(_row(str(position + 1), form, *analyses[position], attributes))
    return _normalised("\n".join(lines)) + "\n\n"


def _row(*columns: str) -> str:
    return "\t".join(" ".join(column.split()) or "_" for column in columns)


def _normalised(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _analyses(trees: Trees, tokens: range) -> list[tuple[str, ...]]:
    """Each word's columns from LEMMA to DEPS. CoNLL-U allows one root, so further ones hang from
    the first."""
    analyses: list[tuple[str, ...]] = []
    root_id = 0
    for word_id, token in enumerate(tokens, 1):
        if trees.head[token] != ROOT:
            head = int(trees.head[token]) - tokens.start + 1
            universal = _RELATION.match(trees.relation[token])
            relation = universal[0] if universal else "dep"
        elif root_id:
            head, relation = root_id, "parataxis"
        else:
            head, relation, root_id = 0, "root", word_id
        lemma, upos = trees.lemma[token], UPOS[trees.upos[token]]
        features = _sorted_features(trees.features[token])
        analyses.append((lemma, upos, "", features, str(head), relation, ""))
    return analyses


def _placeholder_analyses(words: int) -> list[tuple[str, ...]]:
    """The columns from LEMMA to DEPS of a tree that says nothing: all hang from the first word."""
    return [("", "X", "", "", "0", "root", ""), *[("", "X", "", "", "1", "dep", "")] * (words - 1)]


@lru_cache(maxsize=4096)
def _sorted_features(features: str) -> str:
    """Features and their values in UD's order, which ignores case. Those that UD's syntax does not
    allow are left out."""
    values: defaultdict[str, set[str]] = defaultdict(set)
    for feature in filter(None, map(_FEATURE.fullmatch, features.split("|"))):
        values[feature[1]].update(feature[2].split(","))
    written = (f"{name}={','.join(sorted(values[name], key=str.lower))}" for name in values)
    return "|".join(sorted(written, key=str.lower))
