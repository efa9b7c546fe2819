"""Scoring links against gold."""

from dataclasses import dataclass
from pathlib import Path

from somagent.corpus.formats import gold as gold_format
from somagent.corpus.formats.gold import GoldPair
from somagent.corpus.lines import UTF_8, name_of
from somagent.corpus.links import Link
from somagent.errors import InputError
from somagent.experiments import gold_in_run
from somagent.experiments.metrics import Scores, score
from somagent.runs import run_folder
from somagent.runs.run import Run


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
    holds more than the gold pairs, they are found by their text, in the user's own tokens or in
    the fine ones.
    """
    gold = Path(gold)
    pairs = gold_in_run.read_gold(gold, one_based=one_based, encoding=encoding)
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


def _from_file(path: Path, pairs: list[GoldPair], gold: Path, encoding: str) -> list[set[Link]]:
    """Read each gold pair's links from a file, and check that they fit the pair."""
    found = [line.possible for line in gold_format.read(path, encoding=encoding, pairs=len(pairs))]
    while len(found) > len(pairs) and not found[-1]:
        found.pop()
    gold_in_run.check_counts(gold, len(pairs), name_of(path), len(found))
    for number, (links, pair) in enumerate(zip(found, pairs, strict=True), 1):
        try:
            gold_format.check_fit(links, pair, "Align the gold's own tokens, source first")
        except ValueError as error:
            raise InputError(f"{name_of(path)}, line {number}: {error}.") from None
    if not pairs[0].text:
        gold_in_run.check_counts_from_zero(gold, pairs, found)
    return found


def _from_run(run: Run, pairs: list[GoldPair], gold: Path, one_based: bool) -> list[list[Link]]:
    """Find each gold pair's links in a run, which must have every pair but the empty ones."""
    found = gold_in_run.find(run, pairs, gold, one_based=one_based)
    for line, (pair, matches) in enumerate(zip(pairs, found, strict=True), 1):
        if not matches and "".join(pair.text or ()).strip():
            raise InputError(
                f"{gold}, line {pair.line or line}: this pair is not in the run. "
                "Align the gold's own tokens."
            )
    return [matches[-1].links if matches else [] for matches in found]
