"""All that a system has learned, and how that turns analysed text into offers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from somagent.agents.semantic import SemanticMemory
from somagent.corpus.aligned import Sentences, ranges
from somagent.corpus.columns import Columns, Flags, Ints
from somagent.corpus.tokenise import split_word
from somagent.translation import features
from somagent.translation.analysis import Analysis, Rewritten
from somagent.translation.decoding import Batch
from somagent.translation.grammar import Grammar
from somagent.translation.knowledge.clauses import WordOrder
from somagent.translation.knowledge.cognates import CognateFinder
from somagent.translation.knowledge.compounds import CompoundSplitter
from somagent.translation.knowledge.senses import SenseCounts
from somagent.translation.knowledge.transfer import LemmaRules
from somagent.translation.language_model import LanguageModel
from somagent.translation.noun_phrases.subsystem import NounPhraseModel
from somagent.translation.options import Option, Options, Vocabulary
from somagent.translation.orthography import Orthography
from somagent.translation.tables import RuleTable

# The first and the end token of some words, and their translations with probabilities.
Instruction = tuple[int, int, Sequence[tuple[str, float]]]


@dataclass(frozen=True, eq=False)
class Rewriter(Columns):
    """What is done to source text, in training and in translation alike."""

    casing: Orthography
    order: WordOrder | None
    splitter: CompoundSplitter | None

    def rewrite(self, source: Analysis, fixed: Flags | None = None) -> Rewritten:
        text = self.casing.truecase(source.text)
        origin = self.order.apply(source, fixed) if self.order else np.arange(len(text.words.ids))
        rewritten = Rewritten(Sentences(text.starts, text.words.at(origin)), origin, source)
        return self.splitter.split(rewritten, self.casing) if self.splitter else rewritten


@dataclass(frozen=True, eq=False)
class TranslationModel(Columns):
    rewriter: Rewriter
    orthography: Orthography  # of the target
    words: tuple[str, ...]  # the target's, beginning with the language model's
    language_model: LanguageModel
    longest: int
    phrases: RuleTable
    grammar: Grammar | None = None
    senses: SenseCounts | None = None
    semantic: SemanticMemory | None = None
    lemmas: LemmaRules | None = None
    cognates: CognateFinder | None = None
    noun_phrases: NounPhraseModel | None = None

    @property
    def needs_trees(self) -> bool:
        parts = self.rewriter.order, self.rewriter.splitter, self.lemmas, self.noun_phrases
        return any(parts) or bool(self.senses)

    @cached_property
    def _index(self) -> dict[str, int]:
        return {word: n for n, word in enumerate(self.words)}

    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.words, self._index)

    def prepare(
        self,
        analysis: Analysis,
        vocabulary: Vocabulary,
        instructions: Sequence[Instruction] = (),
        *,
        exclusive: bool = False,
    ) -> Batch:
        """If `exclusive`, no other rule translates the words of an instruction."""
        begins, ends = (np.array([own[n] for own in instructions], np.intp) for n in (0, 1))
        fixed = np.bincount(analysis.text.sentence_of[begins], minlength=len(analysis.text)) > 0
        source, groups = self.rewriter.rewrite(analysis, fixed), ranges(begins, ends)
        free = (
            ~np.isin(source.origin, groups[1])
            if exclusive
            else np.ones(len(source.origin), np.bool_)
        )
        keys = source.keys * free
        offers = [self.phrases.phrases(source.text, keys, self.longest)]
        if self.senses:
            self.senses.weigh(offers[0], source)
        others = [self._for_rare_words(source, vocabulary)]
        if self.noun_phrases:
            others.append(
                self.noun_phrases.options(source, partial(self.by_word, vocabulary=vocabulary))
            )
        taken = np.append(0, np.cumsum(~free))
        for offer in others:
            first = source.text.starts[offer.matches[:, 0]]
            untouched = taken[first + offer.matches[:, 1]] == taken[first + offer.matches[:, 2]]
            offers.append(offer._replace(matches=offer.matches[untouched]))
        if self.grammar:
            offers.append(self.grammar.options(source.text, keys))
        choices = ([_choice(*own, vocabulary) for own in given] for _, _, given in instructions)
        offers.append(Options.of(zip(source.spans(groups).tolist(), choices, strict=True)))
        return Batch.of(Options.join(offers), source.text, self.language_model)

    def by_word(self, source: Rewritten, vocabulary: Vocabulary) -> Options:
        known = self.phrases.phrases(source.text, source.keys, 1)
        return Options.join([known, self._for_rare_words(source, vocabulary)])

    def _for_rare_words(self, source: Rewritten, vocabulary: Vocabulary) -> Options:
        """A word that has no rule of its own can always be copied."""
        seen = self.phrases.occurrences(source.single_keys)
        unknown: Ints = np.flatnonzero(seen == 0)
        words = np.array(list(map(vocabulary.id, source.text.words.at(unknown).tolist())), np.int32)
        each = np.arange(len(unknown) + 1, dtype=np.int32)
        offers = [Options.plain(source.places(unknown), each, each, words)]
        offers[0].feature("copied")[:] = 1
        if self.lemmas:
            offers.append(self.lemmas.options(source, seen))
        if self.cognates:
            offers.append(self.cognates.options(source, seen, vocabulary))
        return Options.join(offers)


def _choice(text: str, probability: float, vocabulary: Vocabulary) -> Option:
    """As in Moses, a given probability stands for all four scores."""
    words = [vocabulary.id(token) for word in text.split() for token in split_word(word)]
    return Option(words, dict.fromkeys(features.TRANSLATION, float(np.log(probability))))
