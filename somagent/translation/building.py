"""From a run to a model. Systems that are built from one `Builder` share their common work."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import cast

import numpy as np

from somagent.agents.semantic import SemanticMemory
from somagent.agents.syntactic import SyntacticSettings
from somagent.blackboard import topics
from somagent.corpus.aligned import Aligned, Sentences
from somagent.corpus.lines import UTF_8, read_lines
from somagent.corpus.links import Cells
from somagent.corpus.text import Labels
from somagent.errors import ConfigError
from somagent.methods.kernels.tables import Table
from somagent.methods.phrases.phrase_pairs import PAIR
from somagent.methods.phrases.phrase_scores import Phrases
from somagent.runs import lexicon
from somagent.runs.run import Run, Summary
from somagent.translation import arpa, grammar, language_model
from somagent.translation.analysis import Rewritten
from somagent.translation.knowledge import catenae, compounds, transfer
from somagent.translation.knowledge.clauses import WordOrder
from somagent.translation.knowledge.cognates import CognateFinder
from somagent.translation.knowledge.senses import SenseCounts
from somagent.translation.labels import label_spans
from somagent.translation.language_model import MARKS, LanguageModel
from somagent.translation.material import Material
from somagent.translation.model import Rewriter, TranslationModel
from somagent.translation.noun_phrases import reranking
from somagent.translation.noun_phrases.subsystem import NounPhraseModel
from somagent.translation.settings import Settings
from somagent.translation.tables import phrase_table

_READ_AT_ONCE = 50_000  # lines of monolingual text
_NOUN_PHRASE_ORDER = 3  # of the subsystem's language model, since NP/PPs are short


class Builder:
    """Builds translation models from one run.

    The language model learns from the run's target and the `monolingual` text, unless an
    `arpa_file` gives it. `ngram_text` only adds to the n-gram counts of the NP/PP reranker.
    """

    def __init__(
        self,
        run: Run,
        monolingual: Sequence[Path] = (),
        arpa_file: Path | None = None,
        ngram_text: Sequence[Path] = (),
        encoding: str = UTF_8,
    ) -> None:
        if monolingual and arpa_file:
            raise ConfigError("A language model that is given learns no more. Leave out the text.")
        self.material, self._encoding = Material(run), encoding
        self._language_models: dict[int, LanguageModel] = {}
        self._given_model: LanguageModel | None
        self._given_model, known = arpa.read(arpa_file, encoding) if arpa_file else (None, MARKS)
        target = self.material.orthographies[1].truecase(self.material.target.text)
        learned = [target, *self._read(monolingual)]
        # The parallel text, the monolingual text and the text for n-grams share one vocabulary.
        self._all_text = with_marks([*learned, *self._read(ngram_text)], known)
        self.target = _first_sentences(self._all_text, len(target))
        self._language_model_text = _first_sentences(self._all_text, sum(map(len, learned)))

    def _read(self, paths: Sequence[Path]) -> Iterator[Sentences]:
        """Read and truecase more text in the target language."""
        texts = monolingual_text(paths, self._encoding, self.material.run.summary)
        return map(self.material.orthographies[1].truecase, texts)

    def language_model(self, order: int) -> LanguageModel:
        """Return the given model, or else one of this order, which is estimated only once."""
        if not self._given_model and order not in self._language_models:
            self._language_models[order] = language_model.estimate(self._language_model_text, order)
        return self._given_model or self._language_models[order]

    def resolve(self, settings: Settings) -> Settings:
        """Set every switch that is not set. A setting that the run cannot serve is an error."""
        material, summary = self.material, self.material.run.summary
        # New text can be parsed only by a pipeline, which a run from CoNLL-U finds by its language.
        has_pipeline = summary.languages[0] or summary.resources.get("source parser") != "CoNLL-U"
        parses_source = bool(material.source.trees and has_pipeline)
        parses_both = parses_source and bool(material.target.trees)
        # Each switch's value when it is turned on, or False if the run lacks what it needs.
        switches = {
            "senses": parses_source and bool(material.source.senses),
            "compounds": parses_source,
            "catenae": "table" if material.has(topics.CATENAE) else False,
            "cognates": material.run.config.name_of("cognate") is not None,
            "transfer": parses_both and material.has(topics.RULES),
            "clauses": parses_source,
        }
        demands = [(name, getattr(settings, name), value) for name, value in switches.items()]
        demands.append(("noun_phrases", settings.noun_phrases, parses_both))
        demands.append(("system: samt", settings.system == "samt", bool(material.target.trees)))
        for name, wanted, possible in demands:
            if wanted and not possible:
                raise ConfigError(
                    f"`{name}` needs what this run of '{summary.society}' lacks. Align with "
                    "`default`, with both languages named and their pipelines installed."
                )
        defaults = {
            name: value if settings.knowledge else False
            for name, value in switches.items()
            if getattr(settings, name) is None
        }
        return settings.model_copy(update=defaults)

    def rewritten(
        self, settings: Settings, links: Cells | None
    ) -> tuple[Rewriter, Rewritten, Aligned]:
        """Learn to rewrite the source. Return the rewriter, its result and the new corpus."""
        material = self.material
        corpus = material.corpus if links is None else replace(material.corpus, links=links)
        rewriter = Rewriter(
            material.orthographies[0],
            WordOrder.learn(material.source, corpus) if settings.clauses else None,
            self._splitter if settings.compounds else None,
        )
        source = rewriter.rewrite(material.source)
        relinked = compounds.relink(corpus, source, self.target)
        if rewriter.splitter and compounds.heads_come_first(source, relinked):
            rewriter = replace(rewriter, splitter=replace(rewriter.splitter, head_first=True))
            source = rewriter.rewrite(material.source)
            relinked = compounds.relink(corpus, source, self.target)
        return rewriter, source, relinked

    @cached_property
    def _splitter(self) -> compounds.CompoundSplitter:
        fillers = next(
            agent.settings.fillers
            for agent in self.material.run.config.agents.values()
            if isinstance(agent.settings, SyntacticSettings)
        )
        return compounds.CompoundSplitter.learn(self.material.source, fillers)

    @cached_property
    def _cognates(self) -> CognateFinder:
        return CognateFinder.learn(
            lexicon.best_translations(self.material.run), self._language_model_text
        )

    def build(self, settings: Settings, links: Cells | None = None) -> TranslationModel:
        """Build a model by `settings` from `resolve`. Any `links` stand in for the run's."""
        material, pair_count = self.material, len(self.target)
        samt_trees = material.target.trees if settings.system == "samt" else None
        rewriter, source, corpus = self.rewritten(settings, links)
        # The grammar comes first, while memory is free.
        rules = grammar.learn(corpus, samt_trees, settings.table_limit) if samt_trees else None
        phrases = self._phrases(settings, source, corpus)
        spans, labels, extra_features = phrases.spans, None, {}
        is_catena = spans[:, PAIR] >= pair_count
        if settings.catenae == "table":
            extra_features["catena"] = is_catena.astype(np.float32)
        if settings.transfer:
            sure_rules = material.pairs(topics.RULES, transfer.SURE)
            extra_features["transfer"] = transfer.confidences(source, sure_rules, spans)
        lemmas = transfer.LemmaRules.learn(source, phrases) if settings.transfer else None
        if samt_trees:
            labels = np.zeros(len(spans), np.int16)  # a catena has no tree, so its label is X
            labels[~is_catena] = label_spans(samt_trees, corpus.target.starts, spans[~is_catena])
        name = material.run.config.name_of("semantic")
        semantic = material.run.learned[name] if settings.senses and name else None
        return TranslationModel(
            rewriter=rewriter,
            orthography=material.orthographies[1],
            words=self.target.words.names,
            language_model=self.language_model(settings.order),
            longest=settings.longest,
            phrases=phrase_table(phrases, settings.table_limit, extra_features, labels),
            grammar=rules,
            senses=SenseCounts.learn(source, spans, phrases.keys[1]) if settings.senses else None,
            semantic=cast(SemanticMemory | None, semantic),
            adapter=material.run.adapter if settings.senses else None,
            lemmas=lemmas,
            cognates=self._cognates if settings.cognates else None,
            noun_phrases=self._subsystem(settings, source, corpus)
            if settings.noun_phrases
            else None,
        )

    def _phrases(self, settings: Settings, source: Rewritten, corpus: Aligned) -> Phrases:
        """Extract the phrase pairs. Catena pairs follow the corpus, as sentence pairs would."""
        if not settings.catenae:
            return Phrases.of(corpus, settings.longest)
        groups = catenae.distinct(corpus, source, self.material.pairs(topics.CATENAE))
        with_catenae = Aligned.join([corpus, corpus.excerpts(*groups)])
        taken_whole_from = len(corpus.source) if settings.catenae == "table" else None
        return Phrases.of(with_catenae, settings.longest, taken_whole_from)

    def _subsystem(self, settings: Settings, source: Rewritten, corpus: Aligned) -> NounPhraseModel:
        """Build the NP/PP subsystem, with a reranker that is not trained yet."""
        source_groups, target_groups, _ = self.material.noun_phrases
        noun_phrases = corpus.excerpts(source.groups(source_groups), target_groups)
        phrases, trees = (
            Phrases.of(noun_phrases, settings.noun_phrase_words),
            self.material.target.trees,
        )
        syntax = None
        if trees and "syntax" in settings.rerank:
            syntax = reranking.Syntax.learn(source, corpus, trees)
        return NounPhraseModel(
            table=phrase_table(phrases, settings.table_limit, {}),
            language_model=language_model.estimate(noun_phrases.target, _NOUN_PHRASE_ORDER),
            ngrams=self._ngrams if "ngrams" in settings.rerank else None,
            syntax=syntax,
        )

    @cached_property
    def _ngrams(self) -> Table:
        return reranking.count_ngrams(self._all_text)


def _first_sentences(text: Sentences, count: int) -> Sentences:
    return Sentences(text.starts[: count + 1], text.words.at(slice(text.starts[count])))


def monolingual_text(paths: Iterable[Path], encoding: str, run: Summary) -> Iterator[Sentences]:
    """Read and tokenise files of a sentence a line, part by part."""
    for path in paths:
        lines = read_lines(path, encoding)
        while part := list(islice(lines, _READ_AT_ONCE)):
            side = run.tokenise(part)
            yield Sentences(side.starts, side.words)


def with_marks(texts: Iterable[Sentences], known: tuple[str, ...] = MARKS) -> Sentences:
    """Join texts into one whose vocabulary begins with the `known` words.

    A mark that a text itself holds, such as `<s>`, becomes an ordinary word, `‹s›`.
    """
    parts = [Sentences(np.zeros(1, np.int32), Labels(known, np.zeros(0, np.int32)))]
    for text in texts:
        names = tuple(f"‹{name[1:-1]}›" if name in MARKS else name for name in text.words.names)
        parts.append(Sentences(text.starts, Labels(names, text.words.ids)))
    return Sentences.join(parts)
