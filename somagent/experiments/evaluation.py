"""Scoring links against gold."""

from dataclasses import dataclass
from pathlib import Path

from somagent.corpus.formats import gold as gold_format
from somagent.corpus.formats.gold import GoldPair
from somagent.corpus.lines import UTF_8, name_of
from somagent.corpus.links import Link
from somagent.errors import InputError
from somagent.experiments.metrics import Scores, score
from somagent.runs import run_folder
from somagent.runs.run import Run, user_links

_Text = tuple[str, str]
_CHANCE_FIRST_LINKS = 4  # With more links 0-0 than this, gold without the index 0 counts from 1.


@dataclass(frozen=True)
class Evaluation:
    """The scores of some links, and the signature of the run that made them."""

    scores: Scores
    signature: str | None  # None for links that come without their run


def evaluate(
    gold: str | Path, links: Run | str | Path, *, one_based: bool = False, encoding: str = UTF_8
) -> Evaluation:
    """Score links against gold.

    `links` is a Pharaoh, NAACL or A3 file with the links of each gold pair, or a run. In a run that
    holds more than the gold pairs, they are found by their text.
    """
    pairs = gold_format.read(Path(gold), one_based=one_based, encoding=encoding)
    if not any(pair.possible for pair in pairs):
        raise InputError(f"{gold} holds no links. Give source, target and links, between tabs.")
    while pairs[-1].text == ("", ""):
        pairs.pop()
    if not isinstance(links, Run):
        path = Path(links)
        if not path.is_dir():
            beside = path.name == run_folder.LINKS and path.with_name(run_folder.MANIFEST).exists()
            signature = run_folder.load(path.parent).summary.signature if beside else None
            return Evaluation(score(pairs, _from_file(path, pairs, gold, encoding)), signature)
        links = run_folder.load(path)
    return Evaluation(
        score(pairs, _from_run(links, pairs, gold, one_based)), links.summary.signature
    )


def _from_file(
    path: Path, pairs: list[GoldPair], gold: str | Path, encoding: str
) -> list[set[Link]]:
    """Read each gold pair's links from a file, and check that they fit the pair."""
    found = [line.possible for line in gold_format.read(path, encoding=encoding, pairs=len(pairs))]
    while len(found) > len(pairs) and not found[-1]:
        found.pop()
    _check_counts(gold, len(pairs), name_of(path), len(found))
    for number, (links, pair) in enumerate(zip(found, pairs, strict=True), 1):
        try:
            gold_format.check_fit(links, pair, "Align the gold's own tokens, source first")
        except ValueError as error:
            raise InputError(f"{name_of(path)}, line {number}: {error}.") from None
    counted_from_one = not any(0 in link for pair in pairs for link in pair.possible)
    if (
        counted_from_one
        and not pairs[0].text
        and sum((0, 0) in links for links in found) > _CHANCE_FIRST_LINKS
    ):
        raise InputError(f"{gold} never has the index 0, so it counts from 1. Give --one-based.")
    return found


def _from_run(
    run: Run, pairs: list[GoldPair], gold: str | Path, one_based: bool
) -> list[list[Link]]:
    """Find each gold pair's links in a run: by its text, or else by its place."""
    aligned: list[tuple[_Text, list[Link]]] = []
    for view in run.views():
        links, (source, target) = user_links(view), (s.user_tokens() for s in view.text.sides)
        aligned += [
            (text, links.links(n)) for n, text in enumerate(zip(source, target, strict=True))
        ]
    if not pairs[0].text:
        _check_counts(gold, len(pairs), "the run", len(aligned))
    by_text, found = dict(aligned), []
    by_text["", ""] = []  # Gold may have empty rows.
    for number, pair in enumerate(pairs, 1):
        source_text, target_text = (
            " ".join(s.split()) for s in pair.text or aligned[number - 1][0]
        )
        try:
            if (text := (source_text, target_text)) not in by_text:
                raise ValueError("this pair is not in the run. Align the gold's own tokens")
            advice = "" if one_based else "If it counts from 1, give --one-based"
            gold_format.check_fit(pair.possible, GoldPair(set(), set(), text), advice)
        except ValueError as error:
            raise InputError(f"{gold}, line {number}: {error}.") from None
        found.append(by_text[text])
    return found


def _check_counts(gold: str | Path, pairs: int, links: str, lines: int) -> None:
    if pairs != lines:
        raise InputError(
            f"{gold} has {pairs} pairs but {links} has {lines}. Give a line for each gold pair, or "
            "give gold with its text and a run folder, in which the pairs are then looked up."
        )
