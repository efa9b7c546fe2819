"""Finding the pairs of a gold file in a run, and refusing gold that does not fit it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from somagent.blackboard import topics
from somagent.corpus.formats import gold as gold_format
from somagent.corpus.formats.gold import GoldPair
from somagent.corpus.lines import UTF_8
from somagent.corpus.links import Link
from somagent.corpus.text import Side
from somagent.errors import InputError
from somagent.runs.run import Run, user_links

Text = tuple[str, str]  # A pair's two sides, with single spaces between the tokens.
_CHANCE_FIRST_LINKS = 4  # With more links 0-0 than this, gold without the index 0 counts from 1.


class Match(NamedTuple):
    """A pair of a run that a gold pair is about."""

    number: int  # It is counted from 1.
    text: Text
    links: list[Link]  # These are the run's links between the tokens of `text`.
    has_fine_tokens: bool  # Otherwise `text` has the user's own tokens.


def read_gold(path: Path, *, one_based: bool, encoding: str = UTF_8) -> list[GoldPair]:
    """Read a gold file without the empty rows at its end, and refuse one without links."""
    pairs = gold_format.read(path, one_based=one_based, encoding=encoding)
    if not any(pair.possible for pair in pairs):
        raise InputError(f"{path} holds no links. Give source, target and links, between tabs.")
    while pairs[-1].text == ("", ""):
        pairs.pop()
    return pairs


def find(run: Run, pairs: Sequence[GoldPair], path: Path, *, one_based: bool) -> list[list[Match]]:
    """List for each gold pair the run's pairs that have its text, in the user's own tokens or in
    the fine ones. Gold without text is matched line by line."""
    if pairs[0].text:
        texts = [_single_spaced(pair.text or ("", "")) for pair in pairs]
        by_text = defaultdict[Text, list[Match]](list)
        for match in _pairs_of(run, set(texts)):
            by_text[match.text].append(match)
        found = [by_text[text] for text in texts]
    else:
        check_counts(path, len(pairs), "the run", len(run))
        found = [[match] for match in _pairs_of(run, None)]
    advice = "" if one_based else "If it counts from 1, give --one-based"
    for line, (pair, matches) in enumerate(zip(pairs, found, strict=True), 1):
        try:
            if matches:
                gold_format.check_fit(
                    pair.possible, GoldPair(set(), set(), matches[0].text), advice
                )
        except ValueError as error:
            raise InputError(f"{path}, line {pair.line or line}: {error}.") from None
    check_counts_from_zero(path, pairs, (matches[0].links for matches in found if matches))
    return found


def check_counts(gold: Path, pairs: int, links: str, lines: int) -> None:
    """Refuse gold that has another number of pairs than the links that it is matched with."""
    if pairs != lines:
        raise InputError(
            f"{gold} has {pairs} pairs but {links} has {lines}. Give a line for each gold pair, or "
            "give gold with its text and a run folder, in which the pairs are then looked up."
        )


def check_counts_from_zero(
    gold: Path, pairs: Sequence[GoldPair], links: Iterable[Collection[Link]]
) -> None:
    """Refuse gold that never links a first word, although the aligner often links the two."""
    has_zero = any(0 in link for pair in pairs for link in pair.possible)
    if not has_zero and sum((0, 0) in of_pair for of_pair in links) > _CHANCE_FIRST_LINKS:
        raise InputError(f"{gold} never has the index 0, so it counts from 1. Give --one-based.")


def _single_spaced(text: Text) -> Text:
    return " ".join(text[0].split()), " ".join(text[1].split())


def _pairs_of(run: Run, wanted: set[Text] | None) -> Iterator[Match]:
    """Yield the run's pairs that have a `wanted` text, or else all of them in the user's tokens."""
    for view in run.views():
        source, target = view.text.sides
        in_user_tokens = zip(source.user_tokens(), target.user_tokens(), strict=True)
        in_fine_tokens = zip(_fine_tokens(source), _fine_tokens(target), strict=True)
        over_user_tokens, over_fine_tokens = user_links(view), view[topics.LINKS].links
        for place, (user, fine) in enumerate(zip(in_user_tokens, in_fine_tokens, strict=True)):
            number = view.text.first_pair + place + 1
            if wanted is None or user in wanted:
                yield Match(number, user, over_user_tokens.links(place), has_fine_tokens=False)
            if wanted and fine != user and fine in wanted:
                yield Match(number, fine, over_fine_tokens.links(place), has_fine_tokens=True)


def _fine_tokens(side: Side) -> Iterator[str]:
    return map(" ".join, side.split(side.words.unspaced().tolist()))
