"""Completing gold that leaves function words alone, so that it can teach their attachment."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import spacy
from spacy.tokens import Doc, Token

from somagent.corpus.formats.gold import GoldPair

_PIPELINES = {"en": "en_core_web_md", "fr": "fr_core_news_md", "sv": "sv_core_news_md"}


class FunctionWord(NamedTuple):
    position: int
    head: int
    is_definite_article: bool


def attached(languages: tuple[str, str], pairs: list[GoldPair]) -> list[GoldPair]:
    """Link each unlinked definite article to the partners of its noun.

    The same links of adpositions and auxiliaries become possible, so that they are not taught as
    wrong. Annotators who attach function words differ about those.
    """
    completed = []
    for pair in pairs:
        sure, possible = set(pair.sure), set(pair.possible)
        for side, language in enumerate(languages):
            linked = {link[side] for link in pair.sure}
            for word in _function_words(language, pair.text[side]):
                if word.position in linked:
                    continue
                partners = [link[1 - side] for link in pair.sure if link[side] == word.head]
                links = {(n, word.position) if side else (word.position, n) for n in partners}
                possible |= links
                if word.is_definite_article:
                    sure |= links
        completed.append(replace(pair, sure=sure, possible=possible))
    return completed


@cache
def _pipeline(language: str) -> spacy.Language:
    return spacy.load(_PIPELINES[language], exclude=["ner", "lemmatizer"])


@cache
def _function_words(language: str, sentence: str) -> list[FunctionWord]:
    pipeline, found = _pipeline(language), []
    for token in pipeline(Doc(pipeline.vocab, sentence.split())):
        is_definite = token.pos_ in ("DET", "ADP") and token.morph.get("Definite") == ["Def"]
        is_auxiliary = token.pos_ == "AUX" and token.dep_.startswith("aux")
        if is_definite or is_auxiliary or token.pos_ == "ADP":
            found.append(FunctionWord(token.i, _content_head(token).i, is_definite))
    return found


def _content_head(token: Token) -> Token:
    """In the English parse a preposition heads its noun. In the others it depends on it."""
    return next((child for child in token.children if child.dep_ == "pobj"), token.head)
