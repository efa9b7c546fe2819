"""The openly licensed gold and text that the shipped weights and adapters are trained on."""

import random
import unicodedata
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

from benchmarks import data, function_words
from somagent.corpus.formats import gold
from somagent.corpus.formats.gold import GoldPair
from somagent.corpus.links import Link
from somagent.corpus.tokenise import tokenise

MODERN = ("czenali.en-cs", "ges-dev.en-sv", "alibi.fr-en", "kftt-dev.ja-en")
BIBLES = (
    *("pivot-ult-glt.en-hi", "pivot-bsb-onav.en-ar", "helfi.grc-fi", "bible-bsb.grc-en"),
    *("bible-ult.grc-en", "bible-glt.grc-hi", "bible-onav.grc-ar", "helfi.hbo-fi"),
)
# These sets mark it as a possible link where a function word belongs to its head's translation.
MARKS_ATTACHMENTS = ("czenali.en-cs", "helfi.grc-fi", "helfi.hbo-fi")
LEAVES_ARTICLES_ALONE = ("ges-dev.en-sv", "alibi.fr-en")
# `best` labels the first pairs of these texts with silver links. The names end in the languages.
SILVER_TEXTS = {
    **{f"flores.en-{code}": "test-sets/flores" for code in ("de", "es", "it", "pt", "ru", "uk")},
    **{f"europarl.{pair}": f"text/europarl.{pair}" for pair in ("en-it", "de-es", "pt-es")},
    **{f"tatoeba.{pair}": f"text/tatoeba.{pair}" for pair in ("en-es", "en-it", "ru-uk")},
    "tatoeba.de-en": "text/tatoeba-large.de-en",
}
SILVER_PAIRS = 400
_SMALL_BLOCK = 4  # cells
_MOST_TEXT = 20_000  # pairs
_FEWEST_WORDS = 5  # Most of Tatoeba's sentences are too short to teach much.


def languages_of(name: str) -> tuple[str, str]:
    source, target = name.rpartition(".")[2].split("-")
    return source, target


@cache
def read(folder: Path, name: str) -> list[GoldPair]:
    """A set of open gold. The Bibles say nothing about punctuation, so any link of it may hold."""
    pairs = gold.read(folder / "open-gold" / f"{name}.tsv.gz")
    if name in BIBLES:
        return [replace(p, possible=p.possible | _between_punctuation(p)) for p in pairs]
    return pairs


def _between_punctuation(pair: GoldPair) -> set[Link]:
    source, target = (
        [n for n, token in enumerate(side.split()) if unicodedata.category(token[0])[0] == "P"]
        for side in pair.text
    )
    return {(i, j) for i in source for j in target}


def _attachments(pair: GoldPair) -> set[Link]:
    """The possible links between a word that has a sure link and a word that has none."""
    source, target = {i for i, _ in pair.sure}, {j for _, j in pair.sure}
    return {(i, j) for i, j in pair.possible if (i in source) != (j in target)}


def _in_small_blocks(pair: GoldPair) -> set[Link]:
    """The possible links of short phrases that translate each other as wholes."""
    source, target = (Counter(link[side] for link in pair.possible) for side in (0, 1))
    return {(i, j) for i, j in pair.possible if source[i] * target[j] <= _SMALL_BLOCK}


def with_attachments(name: str, pairs: list[GoldPair]) -> list[GoldPair]:
    """Some of a set's pairs, with the attachments that it marks as sure links."""
    if name not in MARKS_ATTACHMENTS:
        return pairs
    return [replace(pair, sure=pair.sure | _attachments(pair)) for pair in pairs]


def by_convention(
    name: str, languages: tuple[str, str], pairs: list[GoldPair]
) -> dict[str, list[GoldPair]]:
    """Some of a set's pairs, labelled for each convention that the set can teach."""
    if name in MARKS_ATTACHMENTS:
        return {
            "attached": [
                replace(p, sure=p.sure | _attachments(p) | _in_small_blocks(p)) for p in pairs
            ],
            "alone": [replace(p, possible=p.possible - _attachments(p)) for p in pairs],
        }
    if name in LEAVES_ARTICLES_ALONE:
        with_blocks = [replace(pair, sure=pair.sure | _in_small_blocks(pair)) for pair in pairs]
        return {"attached": function_words.attached(languages, with_blocks), "alone": pairs}
    if name in BIBLES:
        return {"attached": pairs}
    # KFTT attaches auxiliaries, and leaves articles and particles alone.
    return {"attached": pairs, "alone": pairs}


def halves(pairs: list[GoldPair]) -> tuple[list[GoldPair], list[GoldPair]]:
    """Split a set in two. Its documents are consecutive, so few are in both halves."""
    return pairs[: len(pairs) // 2], pairs[len(pairs) // 2 :]


@cache
def silver_text(folder: Path, name: str) -> data.Pairs:
    """A text, shuffled and tokenised."""
    pairs = dict(data.parallel(folder, SILVER_TEXTS[name], *languages_of(name))).items()
    pairs = [pair for pair in pairs if len(pair[0].split()) >= _FEWEST_WORDS]
    random.Random(0).shuffle(pairs)
    sides = map(tokenise, zip(*pairs[:_MOST_TEXT], strict=True))
    return list(zip(*(map(" ".join, s.split(s.words.tolist())) for s in sides), strict=True))
