"""`project` against the spans and tags that people placed."""

import statistics
import tempfile
from bisect import bisect_left, bisect_right
from collections import Counter
from copy import deepcopy
from pathlib import Path

import regex
from lxml import etree

import somagent
from benchmarks import data, span_data

# Each row has its sets, and the target for their mean under `best`.
TEST = {
    "Europarl NER": (["europarl-ner.en-de", "europarl-ner.en-es"], 91),
    "xSID": ([f"xsid.en-{language}" for language in ("de", "tr", "zh", "ar")], 93),
    "Salesforce de": (["salesforce.en-de"], 90),
    "Salesforce ja": (["salesforce.en-ja"], 75),
    "EUR-Lex": (["markup-eurlex-test.en-de"], 98.7),
}
DEV = {"Salesforce": (["salesforce.en-fr", "salesforce.en-ru"], None)}


def span_f1(folder: Path, name: str, options: dict) -> float:
    """Return F1 over exact spans with their labels."""
    pairs = span_data.labelled(folder, name)
    run = somagent.align([pair[:2] for pair in pairs], tokenized=True, **options)
    projected = somagent.project_spans(run, [_in_tokens(p.source, p.source_spans) for p in pairs])
    right = total = 0
    for pair, found in zip(pairs, projected, strict=True):
        gold = set(_in_tokens(pair.target, pair.target_spans))
        right += len(gold & set(found.spans))
        total += len(gold) + len(found.spans)
    return 200 * right / total


def _in_tokens(text: str, spans: list) -> list[tuple]:
    starts, ends = zip(*(token.span() for token in regex.finditer(r"\S+", text)), strict=True)
    return [
        (bisect_right(ends, start), bisect_left(starts, end), label) for start, end, label in spans
    ]


def exact_tags(folder: Path, name: str, options: dict) -> float:
    """Return the share of the translator's tags that are placed at the same characters."""
    segments = span_data.tagged(folder, name)
    placed = projected_tags(segments, options)
    right = total = 0
    for (_, target), found in zip(segments, placed, strict=True):
        gold = tag_places(_as_xliff(target, "target"))
        right += (gold & tag_places(found)).total()
        total += gold.total()
    return 100 * right / total


def projected_tags(segments: list[tuple], options: dict) -> list:
    """Write the segments as XLIFF without the target's tags, and return the projected targets."""
    root = etree.Element("xliff", version="1.2")
    body = etree.SubElement(etree.SubElement(root, "file"), "body")
    for number, (source, target) in enumerate(segments):
        unit = etree.SubElement(body, "trans-unit", id=str(number))
        unit.append(_as_xliff(source, "source"))
        etree.SubElement(unit, "target").text = "".join(target.itertext())
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "untagged.xlf")
        path.write_bytes(etree.tostring(root, encoding="utf-8"))
        content = somagent.project_tags(path, **options).content
    return list(etree.fromstring(content).iter("target"))


def _as_xliff(segment, name: str):
    """Salesforce's tags have no ids, so each is known by its name, which becomes a `ctype`."""
    holder = deepcopy(segment)
    holder.tag = name
    for number, element in enumerate(holder.iterdescendants(), 1):
        if "id" not in element.attrib:
            element.attrib.update({"id": str(number), "ctype": f"x-{element.tag}"})
            element.tag = "g"
    return holder


def tag_places(holder) -> Counter:
    """Count each tag's name with its two offsets, which leave out white space."""
    places, starts, offset = Counter(), [], 0
    for event, element in etree.iterwalk(holder, events=("start", "end")):
        if event == "start":
            starts.append(offset)
        elif element is not holder:
            places[
                element.tag, element.get("ctype") or element.get("id"), starts.pop(), offset
            ] += 1
        text = element.text if event == "start" else element.tail
        offset += len("".join((text or "").split()))
    return places


def score(folder: Path, name: str, society: str | None) -> float:
    options = {
        "src_lang": "en",
        "tgt_lang": name[-2:],
        "society": society,
        "notify": lambda _: None,
    }
    has_labels = (folder / "spans" / f"{name}.jsonl.gz").exists()
    return (span_f1 if has_labels else exact_tags)(folder, name, options)


def main() -> None:
    parser = data.arguments(__doc__)
    parser.add_argument("--societies", nargs="+", default=["unnamed", "best"])
    parser.add_argument("--dev", action="store_true", help="on the data that settings come from")
    options = parser.parse_args()
    for society in options.societies:
        for row, (names, target) in (DEV if options.dev else TEST).items():
            chosen = None if society == "unnamed" else society
            scores = {name[-2:]: score(options.data, name, chosen) for name in names}
            each = ", ".join(f"{language} {value:.1f}" for language, value in scores.items())
            data.row(
                f"{row}, {society}", [statistics.mean(scores.values()), each, f"target {target}"]
            )


if __name__ == "__main__":
    main()
