"""All that a system has learned, and how that turns analysed text into translation options."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from somagent.agents.semantic import SemanticMemory
from somagent.corpus.aligned import Sentences, ranges
from somagent.corpus.columns import Columns, Flags, Ints
from somagent.corpus.tokenise import split_word
from somagent.methods.contextual.adapter import Adapter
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

# What XML markup says: the tokens from a begin to an end have these translations and probabilities.
Instruction = tuple[int, int, Sequence[tuple[str, float]]]


@dataclass(frozen=True, eq=False)
class Rewriter(Columns):
    """What is done to source text, in training and in translation alike."""

    casing: Orthography
    order: WordOrder | None
    splitter: CompoundSplitter | None

    def rewrite(self, source: Analysis, fixed: Flags | None = None) -> Rewritten:
        """Truecase, reorder and split. The sentences that are `fixed` keep their order."""
        text = self.casing.truecase(source.text)
        origin = self.order.apply(source, fixed) if self.order else np.arange(len(text.words.ids))
        rewritten = Rewritten(Sentences(text.starts, text.words.at(origin)), origin, source)
        return self.splitter.split(rewritten, self.casing) if self.splitter else rewritten


@dataclass(frozen=True, eq=False)
class TranslationModel(Columns):
    """A system without its weights. A part that is switched off is None."""

    rewriter: Rewriter
    orthography: Orthography  # of the target
    words: tuple[str, ...]  # the target's, beginning with the language model's
    language_model: LanguageModel
    longest: int  # the most words in a phrase
    phrases: RuleTable
    grammar: Grammar | None = None
    senses: SenseCounts | None = None
    semantic: SemanticMemory | None = None  # which tags new text with senses
    lemmas: LemmaRules | None = None
    cognates: CognateFinder | None = None
    noun_phrases: NounPhraseModel | None = None
    adapter: Adapter | None = None  # The encoder had it when the senses were learned.

    @property
    def needs_trees(self) -> bool:
        """Whether the source has to be parsed before it is translated."""
        rewriter = self.rewriter
        return any((rewriter.order, rewriter.splitter, self.lemmas, self.noun_phrases, self.senses))

    @cached_property
    def _word_ids(self) -> dict[str, int]:
        return {word: n for n, word in enumerate(self.words)}

    def vocabulary(self) -> Vocabulary:
        """Make a target vocabulary for one batch, which may add words to it."""
        return Vocabulary(self.words, self._word_ids)

    def prepare(
        self,
        analysis: Analysis,
        vocabulary: Vocabulary,
        instructions: Sequence[Instruction] = (),
        *,
        exclusive: bool = False,
    ) -> Batch:
        """Rewrite the source, and collect its translation options from every part of the model.

        If `exclusive`, no other rule translates the words of an instruction.
        """
        begins = np.array([begin for begin, _, _ in instructions], np.intp)
        ends = np.array([end for _, end, _ in instructions], np.intp)
        has_markup = (
            np.bincount(analysis.text.sentence_of[begins], minlength=len(analysis.text)) > 0
        )
        source, marked = self.rewriter.rewrite(analysis, has_markup), ranges(begins, ends)
        is_reserved = np.zeros(len(source.origin), np.bool_)
        if exclusive:
            is_reserved = np.isin(source.origin, marked[1])
        keys = np.where(is_reserved, 0, source.keys)  # no rule has a word with the key 0

        phrases = self.phrases.phrases(source.text, keys, self.longest)
        if self.senses:
            self.senses.weigh(phrases, source)
        parts = [phrases, _outside(self._for_rare_words(source, vocabulary), source, is_reserved)]
        if self.noun_phrases:
            by_word = partial(self.by_word, vocabulary=vocabulary)
            parts.append(_outside(self.noun_phrases.options(source, by_word), source, is_reserved))
        if self.grammar:
            parts.append(self.grammar.options(source.text, keys))
        given = (
            [_given_option(text, probability, vocabulary) for text, probability in translations]
            for _, _, translations in instructions
        )
        parts.append(Options.of(zip(source.spans(marked).tolist(), given, strict=True)))
        return Batch.of(Options.join(parts), source.text, self.language_model)

    def by_word(self, source: Rewritten, vocabulary: Vocabulary) -> Options:
        """Collect the options for single words only."""
        known = self.phrases.phrases(source.text, source.keys, 1)
        return Options.join([known, self._for_rare_words(source, vocabulary)])

    def _for_rare_words(self, source: Rewritten, vocabulary: Vocabulary) -> Options:
        """Copy each word that has no rule to itself, and add options by lemma and by spelling."""
        seen = self.phrases.occurrences(source.single_keys)
        unknown: Ints = np.flatnonzero(seen == 0)
        words = np.array(list(map(vocabulary.id, source.text.words.at(unknown).tolist())), np.int32)
        one_each = np.arange(len(unknown) + 1, dtype=np.int32)
        copies = Options.plain(source.places(unknown), one_each, one_each, words)
        copies.feature("copied")[:] = 1
        parts = [copies]
        if self.lemmas:
            parts.append(self.lemmas.options(source, seen))
        if self.cognates:
            parts.append(self.cognates.options(source, seen, vocabulary))
        return Options.join(parts)


def _outside(options: Options, source: Rewritten, is_reserved: Flags) -> Options:
    """Keep the matches that hold no reserved token."""
    reserved_before = np.append(0, np.cumsum(is_reserved))
    begins, ends = options.token_spans(source.text.starts)
    is_free = reserved_before[begins] == reserved_before[ends]
    return options._replace(matches=options.matches[is_free])


def _given_option(text: str, probability: float, vocabulary: Vocabulary) -> Option:
    """Make an option from markup. As in Moses, its probability stands for all four scores."""
    words = [vocabulary.id(token) for word in text.split() for token in split_word(word)]
    return Option(words, dict.fromkeys(features.TRANSLATION, float(np.log(probability))))
