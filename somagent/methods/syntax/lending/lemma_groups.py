"""Lemmas for a language without a lemmatiser: words that begin alike and translate one lemma."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Prefix

from somagent.corpus.columns import Columns, Flags
from somagent.corpus.text import Labels, fold
from somagent.methods.syntax.lending.projection import Projection

_SHORTEST_STEM = 3  # Two forms of one word begin with at least so many of the same letters,
_STEM_SHARE = 0.7  # and these are at least this share of the shorter form.
_LONGEST_ENDING = 5  # More letters after the stem make a compound or a derived word.
_USUAL_SHARE = 0.25  # A form's usual translations each have this share of its commonest's count.


class Rendering(NamedTuple):
    """A word of the borrower as a translation of one of the lender's lemmas."""

    form: str
    lemma: str
    upos: int  # The lender's word had this tag.
    of_base_form: bool  # The lender's word was not inflected.


def count_renderings(projection: Projection) -> Counter[Rendering]:
    tokens = np.flatnonzero(projection.linked)
    forms, lemmas = projection.words.folded_at(tokens), projection.lemma.folded_at(tokens)
    tags, of_base_form = projection.upos[tokens].tolist(), projection.is_base_form[tokens].tolist()
    return Counter(map(Rendering, forms, lemmas, tags, of_base_form, strict=True))


@dataclass(frozen=True, eq=False)
class LemmaGroups(Columns):
    """Folded forms, each with the form that names its group. Any other word is its own lemma."""

    forms: tuple[str, ...] = ()
    lemmas: tuple[str, ...] = ()

    @classmethod
    def of(cls, renderings: Counter[Rendering]) -> LemmaGroups:
        """Group the forms that share a stem and one of their usual translations.

        A group is named by the form that most often translates an uninflected word.
        """
        translations: defaultdict[str, Counter[tuple[str, int]]] = defaultdict(Counter)
        as_base_form: Counter[str] = Counter()
        for rendering, count in renderings.items():
            translations[rendering.form][rendering.lemma, rendering.upos] += count
            if rendering.of_base_form:
                as_base_form[rendering.form] += count

        names_by_translation: defaultdict[tuple[str, int], list[str]] = defaultdict(list)
        lemma_of: dict[str, str] = {}
        words = [form for form in translations if not any(map(str.isdigit, form))]
        for form in sorted(words, key=lambda form: (-as_base_form[form], len(form), form)):
            ranked = translations[form].most_common()
            usual = [word for word, count in ranked if count >= _USUAL_SHARE * ranked[0][1]]
            names = (name for word in usual for name in names_by_translation[word])
            if name := next((name for name in names if _share_a_stem(name, form)), None):
                lemma_of[form] = name
            else:
                for word in usual:
                    names_by_translation[word].append(form)
        return cls(tuple(lemma_of), tuple(lemma_of.values()))

    def lemmatise(self, words: Labels, is_name: Flags) -> Labels:
        """Each token's lemma. A name keeps its own spelling."""
        lemmas = (self._lemma_of.get(form, form) for form in map(fold, words.names))
        both = Labels.of([*lemmas, *words.names])
        return both.at(np.where(is_name, len(words.names) + words.ids, words.ids))

    @cached_property
    def _lemma_of(self) -> dict[str, str]:
        return dict(zip(self.forms, self.lemmas, strict=True))


def _share_a_stem(one: str, other: str) -> bool:
    stem, (shorter, longer) = Prefix.similarity(one, other), sorted((len(one), len(other)))
    return stem >= max(_SHORTEST_STEM, _STEM_SHARE * shorter, longer - _LONGEST_ENDING)
