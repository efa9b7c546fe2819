"""Quicker ways for a spaCy pipeline to come to the same analyses."""

from typing import Any

import numpy as np
from spacy.language import Language
from spacy.matcher import Matcher
from spacy.pipeline import AttributeRuler, Lemmatizer
from spacy.tokens import Doc
from thinc.api import Model, NumpyOps

from somagent.methods.kernels.products import largest_pieces, product

_PLAIN_ATTRIBUTES = {"ORTH", "LOWER", "TAG", "POS", "DEP", "IS_SPACE"}
_MOST_REMEMBERED = 200_000  # kinds of token


class _QuickOps(NumpyOps):  # type: ignore[misc]
    """Thinc's operations, with our kernels for the half of a pipeline's time that is arithmetic."""

    def gemm(
        self, x: Any, y: Any, out: Any = None, trans1: bool = False, trans2: bool = False
    ) -> Any:
        if trans1 or not trans2:
            return super().gemm(x, y, out=out, trans1=trans1, trans2=trans2)
        if out is None:
            return product(x, y)
        out[:] = product(x, y)
        return out

    def maxout(self, pieces: Any) -> tuple[Any, Any]:
        """Only training asks which piece was the largest."""
        return largest_pieces(pieces), np.zeros((0, 0), np.int32)


class _RememberingMatcher:
    """An attribute ruler's matcher, which tries the patterns for one token once a kind of token."""

    def __init__(self, ruler: AttributeRuler) -> None:
        self.get = ruler.matcher.get  # The ruler lists its patterns by this.
        self._for_one_token, self._others = Matcher(ruler.vocab), Matcher(ruler.vocab)
        tested = {"IS_SPACE"}  # With no attribute at all, a kind could not be told.
        for number, rule in enumerate(ruler.patterns):
            patterns: Any = rule["patterns"]
            for pattern in patterns:
                if len(pattern) == 1 and pattern[0].keys() <= _PLAIN_ATTRIBUTES:
                    self._for_one_token.add(str(number), [pattern])
                    tested |= pattern[0].keys()
                else:
                    self._others.add(str(number), [pattern])
        self._tested: list[Any] = sorted(tested)
        self._rules_of_kind: dict[tuple[Any, ...], list[int]] = {}

    def __call__(self, doc: Doc, **options: Any) -> list[tuple[int, int, int]]:
        """Return the rule, start and end of each match, as `Matcher` does."""
        matches = self._others(doc, **options) if len(self._others) else []
        if len(self._rules_of_kind) > _MOST_REMEMBERED:
            self._rules_of_kind.clear()
        kinds = doc.to_array(self._tested).reshape(len(doc), len(self._tested))
        for at, kind in enumerate(map(tuple, kinds.tolist())):
            if (rules := self._rules_of_kind.get(kind)) is None:
                found = self._for_one_token(doc[at : at + 1], **options)
                rules = self._rules_of_kind[kind] = [rule for rule, _, _ in found]
            matches += [(rule, at, at + 1) for rule in rules]
        return matches


def quicken(nlp: Language) -> None:
    """Change a pipeline, which can then no longer be trained or saved."""
    for _, component in nlp.pipeline:
        if isinstance(model := getattr(component, "model", None), Model):
            _use_our_kernels(model)
        if type(component) is AttributeRuler and component.patterns:
            component.matcher = _RememberingMatcher(component)  # type: ignore[assignment]
        if isinstance(component, Lemmatizer) and type(component).__module__.startswith("spacy."):
            _index_lemmas(component)


def _use_our_kernels(model: Model[Any, Any]) -> None:
    ops = _QuickOps()
    for layer in model.walk():
        if type(layer.ops) is NumpyOps:
            layer.ops = ops


def _index_lemmas(lemmatiser: Lemmatizer) -> None:
    """spaCy's lemmatisers search a list of thousands of lemmas for each form that they try."""
    if lemmatiser.lookups.has_table("lemma_index"):
        table = lemmatiser.lookups.get_table("lemma_index")
        for tag, lemmas in list(table.items()):
            table[tag] = frozenset(lemmas)
