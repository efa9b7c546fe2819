"""Sentence pairs in which people marked the same spans, or from whose gold links spans follow."""

import json
import random
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from somagent.corpus.formats import gold
from somagent.corpus.lines import read_lines

TAGGED_SEGMENTS = 500  # The protocol scores so many segments of each set with tags.
_SPAN_LENGTHS = (1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 7, 10)  # in tokens; most real spans are short
_ANY_EDGE_SHARE = 0.1  # So many drawn spans may begin or end with a function word.
_MOST_TOKENS = 45


class Annotated(NamedTuple):
    """A pair with each side's spans, which are (start, end, label) in characters."""

    source: str
    target: str
    source_spans: list
    target_spans: list


def labelled(data: Path, name: str) -> list[Annotated]:
    lines = read_lines(data / "spans" / f"{name}.jsonl.gz")
    return [Annotated(**json.loads(line)) for line in lines]


def with_same_labels(pairs: list[Annotated]) -> list[Annotated]:
    """Keep the pairs that have spans, and as many of each label on both sides."""

    def labels(spans):
        return sorted(label for _, _, label in spans)

    return [
        pair
        for pair in pairs
        if pair.source_spans and labels(pair.source_spans) == labels(pair.target_spans)
    ]


def tagged(data: Path, name: str) -> list[tuple]:
    """Return the XML elements of the first segments whose sides have as many tags."""
    found = []
    for line in read_lines(data / "spans" / f"{name}.tsv.gz"):
        source, target = (etree.fromstring(f"<seg>{side}</seg>") for side in line.split("\t"))
        if len(source) and len(list(source.iter())) == len(list(target.iter())):
            found.append((source, target))
    return found[:TAGGED_SEGMENTS]


def from_links(data: Path, name: str, count: int) -> list[Annotated]:
    """Draw English spans that no sure link leaves, each with the target words that it reaches."""
    chance, found = random.Random(0), []
    english_is_source = name.rpartition(".")[2].startswith("en-")
    pairs = gold.read(data / "open-gold" / f"{name}.tsv.gz")
    pairs = [pair for pair in pairs if len(pair.text[0].split()) <= _MOST_TOKENS]
    for pair in chance.sample(pairs, count):
        source, target, links = pair.text[0].split(), pair.text[1].split(), pair.sure
        if not english_is_source:
            source, target, links = target, source, {(j, i) for i, j in links}
        spans = _consistent_spans(source, links, chance)
        separator = "" if "ja-" in name else " "
        source_text, source_spans = _in_characters(source, " ", [span[:2] for span in spans])
        target_text, target_spans = _in_characters(target, separator, [span[2:] for span in spans])
        found.append(Annotated(source_text, target_text, source_spans, target_spans))
    return found


def _consistent_spans(source: list[str], links: set, chance: random.Random) -> list[tuple]:
    from spacy.lang.en.stop_words import STOP_WORDS

    linked, found = {i for i, _ in links}, []
    for start in sorted(linked):
        end = start + chance.choice(_SPAN_LENGTHS)
        if end - 1 not in linked:
            continue
        edges = source[start].lower(), source[end - 1].lower()
        if not all(word[0].isalnum() for word in edges):
            continue
        if not STOP_WORDS.isdisjoint(edges) and chance.random() > _ANY_EDGE_SHARE:
            continue
        reached = [j for i, j in links if start <= i < end]
        first, stop = min(reached), max(reached) + 1
        if all(start <= i < end for i, j in links if first <= j < stop):
            found.append((start, end, first, stop))
    return found


def _in_characters(tokens: list[str], separator: str, spans: list[tuple]) -> tuple[str, list]:
    """Join the tokens, and give each span of them its offsets, with its number as the label."""
    starts = [0, *accumulate(len(token) + len(separator) for token in tokens)]
    return separator.join(tokens), [
        (starts[first], starts[stop] - len(separator), str(number))
        for number, (first, stop) in enumerate(spans)
    ]
