"""The enriched alignments: everything that the board holds about each pair, as JSON.

docs/formats.md gives their schema. They are written a column at a time, for a whole shard.
"""

from collections.abc import Iterator
from itertools import repeat
from typing import Any

import numpy as np
import orjson

from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.corpus.columns import Floats, Ints, owners_of, starts_of
from somagent.corpus.findings import Groups
from somagent.corpus.formats import fields
from somagent.corpus.formats.fields import Field
from somagent.corpus.formats.json_columns import arrays, integers, objects, strings, texts, values
from somagent.corpus.text import Labels, Side
from somagent.corpus.trees import PART_SEPARATOR, ROOT, UPOS, Parse, Trees
from somagent.runs.credit import credit_of_links

Record = dict[str, Any]
_THOUSANDTHS = 1000  # Confidences and scores have three decimals.


def records(view: View, first: int = 0, end: int | None = None) -> Iterator[Record]:
    """Give the records of the shard's pairs `first:end` as plain Python values."""
    return map(orjson.loads, json_lines(view, first, end).tobytes().splitlines())


def json_lines(view: View, first: int = 0, end: int | None = None) -> Ints:
    """Return the bytes of a line of JSON for each of the shard's pairs `first:end`."""
    text = view.text
    pairs = slice(first, len(text) if end is None else end)
    members = {"pair": fields.numbers(np.arange(first, pairs.stop) + text.first_pair + 1)}
    if text.ids:
        members["id"] = texts(text.ids[pairs])
    if text.files is not None:
        members["file"] = strings(text.files.at(pairs))
    members["score"] = _rounded(view[topics.LINKS].scores[pairs])
    members["source"], members["target"] = (_sentences(view, side, pairs) for side in (0, 1))
    members["links"] = _links(view, pairs)
    for topic in (topics.CATENAE, topics.RULES):
        if groups := view.get(topic):
            members[topic.name] = _groups(groups, pairs)
    if spans := _spans(view, pairs):
        members["spans"] = spans
    return objects(members, after=b"\n").text


def _rounded(probabilities: Floats) -> Field:
    thousandths = np.rint(probabilities.astype(np.float64) * _THOUSANDTHS)
    return integers(thousandths.astype(np.intp), _THOUSANDTHS)


def _items(starts: Ints, pairs: slice) -> slice:
    """Return the items, such as tokens or links, that belong to these pairs."""
    return slice(starts[pairs.start], starts[pairs.stop])


def _by_pair(items: Field, starts: Ints, pairs: slice) -> Field:
    """Gather the items of these pairs into one array a pair."""
    return arrays(items, starts[pairs.start : pairs.stop + 1] - starts[pairs.start])


def _sentences(view: View, number: int, pairs: slice) -> Field:
    side = view.text.sides[number]
    trees = (view.get(topics.PARSE) or Parse(None, None)).sides[number]
    tokens = _items(side.starts, pairs)
    lists = {
        "tokens": strings(side.words.at(tokens)),
        "start": integers(side.spans[tokens, 0]),
        "end": integers(side.spans[tokens, 1]),
        "index": integers(side.user_index[tokens]),
    }
    if trees:
        lists |= _parse_lists(side, trees, tokens)
    lists |= _tag_lists(view, number, tokens)
    members = {"text": texts(side.text[pairs])}
    members |= {name: _by_pair(items, side.starts, pairs) for name, items in lists.items()}
    if annotated := _annotated_fields(view, number, tokens):
        members["annotations"] = objects(
            {
                name: _by_pair(texts(labels), side.starts, pairs)
                for name, labels in annotated.items()
            }
        )
    if trees and trees.projected:
        members["projected"] = values(repeat(True, pairs.stop - pairs.start))
    if side.markup:
        marks = map(side.markup.tags, range(pairs.start, pairs.stop))
        members["markup"] = values([tag._asdict() for tag in tags] for tags in marks)
    return objects(members)


def _parse_lists(side: Side, trees: Trees, tokens: slice) -> dict[str, Field]:
    heads = trees.head[tokens]
    return {
        "lemma": strings(trees.lemma.at(tokens)),
        "upos": strings(Labels(UPOS, trees.upos[tokens])),
        "features": strings(trees.features.at(tokens)),
        "head": integers(np.where(heads == ROOT, ROOT, side.position[heads])),
        "relation": strings(trees.relation.at(tokens)),
    }


def _tag_lists(view: View, side: int, tokens: slice) -> dict[str, Field]:
    """Return the tokens' chunks, roles, compound parts and senses, as far as they were posted."""
    lists = {}
    for name, topic in (("chunk", topics.CHUNKS), ("role", topics.ROLES)):
        if (tags := view.get(topic)) and (labels := tags.sides[side]):
            lists[name] = strings(labels.at(tokens))
    if (compounds := view.get(topics.COMPOUNDS)) and (labels := compounds.sides[side]):
        parts = values(name.split(PART_SEPARATOR) if name else [] for name in labels.names)
        lists["parts"] = parts.at(labels.ids[tokens])
    if (tagged := view.get(topics.SENSES)) and (senses := tagged.sides[side]):
        lists["sense"] = strings(senses.labels.at(tokens))
        lists["sense_confidence"] = _rounded(senses.token_confidence[tokens])
    return lists


def _annotated_fields(view: View, side: int, tokens: slice) -> dict[str, list[str]]:
    """Return the tokens' labels by field. Where two posts fill a field, the later label stands."""
    annotated: dict[str, list[str]] = {}
    for annotations in view.all(topics.ANNOTATIONS).values():
        for name, tags in annotations.named_fields.items():
            if labels := tags.sides[side]:
                later = labels.at(tokens).tolist()
                both = zip(later, annotated.get(name, later), strict=True)
                annotated[name] = [new or old for new, old in both]
    return annotated


def _links(view: View, pairs: slice) -> Field:
    links, confidence = view[topics.LINKS].above(None)
    rows = _items(links.starts, pairs)
    teams, team_of_link = credit_of_links(view, rows)
    members = {
        "source": integers(links.i[rows]),
        "target": integers(links.j[rows]),
        "confidence": _rounded(confidence[rows]),
        "agents": values(teams).at(team_of_link),
    }
    return _by_pair(objects(members), links.starts, pairs)


def _groups(groups: Groups, pairs: slice) -> Field:
    rows = _items(groups.starts, pairs)
    members = _group_members(groups, rows) | {"kind": strings(groups.kind.at(rows))}
    return _by_pair(objects(members), groups.starts, pairs)


def _group_members(groups: Groups, rows: slice) -> dict[str, Field]:
    def positions(padded: Ints) -> Field:
        return arrays(integers(padded[padded >= 0]), starts_of((padded >= 0).sum(axis=1)))

    return {
        "source": positions(groups.source[rows]),
        "target": positions(groups.target[rows]),
        "confidence": _rounded(groups.confidence[rows]),
    }


def _spans(view: View, pairs: slice) -> Field | None:
    """Return each pair's annotated spans of all names, or None if no agent posts any."""
    lines, pair_numbers = [], []
    for annotations in view.all(topics.ANNOTATIONS).values():
        for name, groups in annotations.named_spans.items():
            rows = _items(groups.starts, pairs)
            pair_numbers.append(owners_of(groups.starts)[rows] - pairs.start)
            names = values(repeat(name, rows.stop - rows.start))
            members = {"name": names, "label": strings(groups.kind.at(rows))}
            lines.append(objects(members | _group_members(groups, rows), b"\n").text.tobytes())
    if not lines:
        return None
    pair_of_span = np.concatenate(pair_numbers)
    spans = fields.split(b"".join(lines), "\n").at(np.argsort(pair_of_span, kind="stable"))
    return arrays(spans, starts_of(np.bincount(pair_of_span, minlength=pairs.stop - pairs.start)))
