"""The enriched alignments: everything that the board holds about each pair, as plain records.
docs/formats.md gives their schema. Lists of integers stay arrays, which orjson writes directly."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np

from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.corpus.columns import Array, Floats, Ints
from somagent.corpus.findings import Groups
from somagent.corpus.text import Labels, Side
from somagent.corpus.trees import PART_SEPARATOR, ROOT, UPOS
from somagent.runs.credit import agents_of_links

Record = dict[str, Any]


def records(view: View, first: int = 0, end: int | None = None) -> Iterator[Record]:
    """The records of the shard's pairs `first:end`."""
    text, verdict = view.text, view[topics.LINKS]
    pairs = slice(first, len(text) if end is None else end)
    columns: dict[str, Sequence[Any]] = {
        "pair": range(text.first_pair + first + 1, text.first_pair + pairs.stop + 1)
    }
    if text.ids:
        columns["id"] = text.ids[pairs]
    columns["score"] = _rounded(verdict.scores[pairs])
    columns["source"], columns["target"] = (_side(view, side, pairs) for side in (0, 1))
    columns["links"] = _links(view, pairs)
    for topic in (topics.CATENAE, topics.RULES):
        if groups := view.get(topic):
            columns[topic.name] = _groups(groups, pairs)
    if spans := _spans(view, pairs):
        columns["spans"] = spans
    return _rows(columns)


def _rows(columns: Mapping[str, Sequence[Any]]) -> Iterator[Record]:
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def _rounded(values: Floats) -> list[float]:
    rounded: list[float] = values.astype(np.float64).round(3).tolist()
    return rounded


def _items(starts: Ints, pairs: slice) -> slice:
    """The items, such as tokens or links, that belong to these pairs."""
    return slice(starts[pairs.start], starts[pairs.stop])


def _by_pair(values: list[Any] | Array, starts: Ints, pairs: slice) -> list[Any]:
    """Cut the values of those items into one piece a pair."""
    bounds = starts[pairs.start : pairs.stop + 1] - starts[pairs.start]
    return [values[begin:end] for begin, end in pairwise(bounds.tolist())]


def _side(view: View, number: int, pairs: slice) -> list[Record]:
    side: Side = view.text.sides[number]
    tokens = _items(side.starts, pairs)

    def strings(labels: Labels) -> Array:
        return np.array(labels.names, object)[labels.ids[tokens]]

    arrays = {"tokens": strings(side.words), "start": side.spans[tokens, 0]}
    arrays |= {"end": side.spans[tokens, 1], "index": side.user_index[tokens]}
    if (parse := view.get(topics.PARSE)) and (trees := parse.sides[number]):
        heads = np.where(trees.head[tokens] == ROOT, ROOT, side.position[trees.head[tokens]])
        arrays |= {"lemma": strings(trees.lemma), "upos": strings(Labels(UPOS, trees.upos))}
        arrays |= {
            "features": strings(trees.features),
            "head": heads,
            "relation": strings(trees.relation),
        }
    for name, topic in (
        ("chunk", topics.CHUNKS),
        ("role", topics.ROLES),
        ("parts", topics.COMPOUNDS),
    ):
        if (tags := view.get(topic)) and (labels := tags.sides[number]):
            arrays[name] = strings(labels)
    if (tagged := view.get(topics.SENSES)) and (senses := tagged.sides[number]):
        arrays["sense"] = strings(senses.labels)
        arrays["sense_confidence"] = senses.token_confidence[tokens].astype(np.float64).round(3)
    lists: dict[str, Any] = {
        name: array.tolist() if array.dtype == object else np.ascontiguousarray(array)
        for name, array in arrays.items()
    }
    if "parts" in lists:
        lists["parts"] = [parts.split(PART_SEPARATOR) if parts else [] for parts in lists["parts"]]
    columns = {name: _by_pair(values, side.starts, pairs) for name, values in lists.items()}
    if fields := _annotated_fields(view, number, tokens):
        by_pair = {name: _by_pair(labels, side.starts, pairs) for name, labels in fields.items()}
        columns["annotations"] = list(_rows(by_pair))
    if parse and trees and trees.projected:
        columns["projected"] = [True] * (pairs.stop - pairs.start)
    if markup := side.markup:
        marks = map(markup.tags, range(pairs.start, pairs.stop))
        columns["markup"] = [[tag._asdict() for tag in tags] for tags in marks]
    return list(_rows({"text": side.text[pairs], **columns}))


def _annotated_fields(view: View, side: int, tokens: slice) -> dict[str, list[str]]:
    """The tokens' labels by field. Where two posts fill one field, the later label stands."""
    fields: dict[str, list[str]] = {}
    for annotations in view.all(topics.ANNOTATIONS).values():
        for name, tags in annotations.named_fields.items():
            if labels := tags.sides[side]:
                later = labels.at(tokens).tolist()
                both = zip(later, fields.get(name, later), strict=True)
                fields[name] = [new or old for new, old in both]
    return fields


def _links(view: View, pairs: slice) -> list[list[Record]]:
    links, confidence = view[topics.LINKS].above(None)
    rows = _items(links.starts, pairs)
    columns = links.i[rows].tolist(), links.j[rows].tolist(), _rounded(confidence[rows])
    found = [
        {"source": i, "target": j, "confidence": sure, "agents": agents}
        for i, j, sure, agents in zip(*columns, agents_of_links(view, rows), strict=True)
    ]
    return _by_pair(found, links.starts, pairs)


def _spans(view: View, pairs: slice) -> list[list[Record]]:
    """Each pair's annotated spans. The list is empty if no agent posts any."""
    sets = [
        [[_span(name, group) for group in pair] for pair in _groups(groups, pairs)]
        for annotations in view.all(topics.ANNOTATIONS).values()
        for name, groups in annotations.named_spans.items()
    ]
    return [list(chain.from_iterable(of_pair)) for of_pair in zip(*sets, strict=True)]


def _span(name: str, group: Record) -> Record:
    return {"name": name, "label": group.pop("kind"), **group}


def _groups(groups: Groups, pairs: slice) -> list[list[Record]]:
    rows = _items(groups.starts, pairs)
    source, target = (
        [
            row[:size]
            for row, size in zip(
                side[rows].tolist(), (side[rows] >= 0).sum(axis=1).tolist(), strict=True
            )
        ]
        for side in (groups.source, groups.target)
    )
    columns = source, target, _rounded(groups.confidence[rows]), groups.kind.ids[rows].tolist()
    found = [
        {"source": i, "target": j, "confidence": sure, "kind": groups.kind.names[kind]}
        for i, j, sure, kind in zip(*columns, strict=True)
    ]
    return _by_pair(found, groups.starts, pairs)
