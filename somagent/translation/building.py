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
from somagent.corpus.tokenise import tokenise
from somagent.errors import ConfigError
from somagent.methods.kernels.tables import Table
from somagent.methods.phrases.phrase_scores import Phrases
from somagent.runs import lexicon
from somagent.runs.run import Run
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
_NOUN_PHRASE_ORDER = 3


class Builder:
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
        self._models: dict[int, LanguageModel] = {}
        self._given: LanguageModel | None
        self._given, known = arpa.read(arpa_file, encoding) if arpa_file else (None, MARKS)
        own = self.material.orthographies[1].truecase(self.material.target.text)
        learned = [own, *self._read(monolingual)]
        # One vocabulary for all: the parallel text, the monolingual text, the text for n-grams.
        self._everything = with_marks([*learned, *self._read(ngram_text)], known)
        self.target = _first(self._everything, len(own))
        self._fluent = _first(self._everything, sum(map(len, learned)))

    def _read(self, paths: Sequence[Path]) -> Iterator[Sentences]:
        texts = monolingual_text(paths, self._encoding, self.material.run.summary.tokenized)
        return map(self.material.orthographies[1].truecase, texts)

    def language_model(self, order: int) -> LanguageModel:
        if not self._given and order not in self._models:
            self._models[order] = language_model.estimate(self._fluent, order)
        return self._given or self._models[order]

    def resolve(self, settings: Settings) -> Settings:
        """With every switch set. One that asks for what the run lacks is an error."""
        material, summary = self.material, self.material.run.summary
        parsed = bool(material.source.trees) and (
            bool(summary.languages[0]) or summary.resources.get("source parser") != "CoNLL-U"
        )
        both = parsed and bool(material.target.trees)
        possible = {
            "senses": parsed and bool(material.source.senses),
            "compounds": parsed,
            "catenae": material.has(topics.CATENAE) and "table",
            "cognates": "cognate" in material.run.config.agents,
            "transfer": both and material.has(topics.RULES),
            "clauses": parsed,
        }
        needs = {name: (getattr(settings, name), has) for name, has in possible.items()}
        needs |= {"noun_phrases": (settings.noun_phrases, both)}
        needs |= {"system: samt": (settings.system == "samt", bool(material.target.trees))}
        for name in (name for name, (wanted, has) in needs.items() if wanted and not has):
            raise ConfigError(
                f"`{name}` needs what this run of '{summary.society}' lacks. Align with `default`, "
                "with both languages named and their pipelines installed."
            )
        unset = (name for name in possible if getattr(settings, name) is None)
        return settings.model_copy(update={n: settings.knowledge and possible[n] for n in unset})

    def rewritten(
        self, settings: Settings, links: Cells | None
    ) -> tuple[Rewriter, Rewritten, Aligned]:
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
        agents = self.material.run.config.agents.values()
        own = (
            agent_config.settings
            for agent_config in agents
            if isinstance(agent_config.settings, SyntacticSettings)
        )
        return compounds.CompoundSplitter.learn(self.material.source, next(own).fillers)

    @cached_property
    def _cognates(self) -> CognateFinder:
        return CognateFinder.learn(lexicon.best_translations(self.material.run), self._fluent)

    def build(self, settings: Settings, links: Cells | None = None) -> TranslationModel:
        """`settings` are resolved. `links` stand in for the run's."""
        material, pairs, trees = self.material, len(self.target), self.material.target.trees
        rewriter, source, plain = self.rewritten(settings, links)
        corpus, more, labels, gapped = plain, {}, None, None
        if trees and settings.system == "samt":  # first, while memory is free
            gapped = grammar.learn(plain, trees, settings.table_limit)
        if settings.catenae:
            found = material.pairs(topics.CATENAE)
            corpus = Aligned.join([plain, plain.excerpts(*catenae.distinct(plain, source, found))])
        phrases = Phrases.of(
            corpus, settings.longest, pairs if settings.catenae == "table" else None
        )
        spans, lemmas = phrases.spans, None
        if settings.catenae == "table":
            more["catena"] = (spans[:, 0] >= pairs).astype(np.float32)
        if settings.transfer:
            rules = material.pairs(topics.RULES, transfer.SURE)
            more["transfer"] = transfer.confidences(source, rules, spans)
            lemmas = transfer.LemmaRules.learn(source, phrases)
        if trees and settings.system == "samt":
            own = spans[spans[:, 0] < pairs]  # an excerpt has no tree, so its label is X
            labels = np.pad(
                label_spans(trees, plain.target.starts, own), (0, len(spans) - len(own))
            )
        return TranslationModel(
            rewriter,
            material.orthographies[1],
            self.target.words.names,
            self.language_model(settings.order),
            settings.longest,
            phrase_table(phrases, settings.table_limit, more, labels),
            gapped,
            SenseCounts.learn(source, spans, phrases.keys[1]) if settings.senses else None,
            cast(SemanticMemory, material.run.learned["semantic"]) if settings.senses else None,
            lemmas,
            self._cognates if settings.cognates else None,
            self._noun_phrases(settings, source, plain) if settings.noun_phrases else None,
        )

    def _noun_phrases(
        self, settings: Settings, source: Rewritten, corpus: Aligned
    ) -> NounPhraseModel:
        own, other, _ = self.material.noun_phrases
        nominal = corpus.excerpts(source.groups(own), other)
        trees = self.material.target.trees
        return NounPhraseModel(
            phrase_table(Phrases.of(nominal, settings.noun_phrase_words), settings.table_limit, {}),
            language_model.estimate(nominal.target, _NOUN_PHRASE_ORDER),
            self._ngrams if "ngrams" in settings.rerank else None,
            reranking.Syntax.learn(source, corpus, trees)
            if trees and "syntax" in settings.rerank
            else None,
        )

    @cached_property
    def _ngrams(self) -> Table:
        return reranking.count_ngrams(self._everything)


def _first(text: Sentences, sentences: int) -> Sentences:
    return Sentences(text.starts[: sentences + 1], text.words.at(slice(text.starts[sentences])))


def monolingual_text(paths: Iterable[Path], encoding: str, tokenized: bool) -> Iterator[Sentences]:
    for path in paths:
        lines = read_lines(path, encoding)
        while part := list(islice(lines, _READ_AT_ONCE)):
            side = tokenise(part, tokenized=tokenized)
            yield Sentences(side.starts, side.words)


def with_marks(texts: Iterable[Sentences], known: tuple[str, ...] = MARKS) -> Sentences:
    """As one text whose vocabulary begins with the `known` words. Its own `<s>` is just a word."""
    parts = [Sentences(np.zeros(1, np.int32), Labels(known, np.zeros(0, np.int32)))]
    for text in texts:
        names = tuple(f"‹{name[1:-1]}›" if name in MARKS else name for name in text.words.names)
        parts.append(Sentences(text.starts, Labels(names, text.words.ids)))
    return Sentences.join(parts)
