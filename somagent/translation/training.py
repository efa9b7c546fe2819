"""`somagent translate train`: building a system, and tuning it."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from somagent import output
from somagent.corpus.aligned import Sentences
from somagent.corpus.columns import Floats, Ints
from somagent.corpus.lines import UTF_8
from somagent.corpus.links import Cells
from somagent.corpus.python_pairs import checked
from somagent.corpus.reading import Reader
from somagent.errors import InputError
from somagent.runs import run_folder
from somagent.runs.run import Run
from somagent.runtime import yaml_file
from somagent.runtime.checkpoint import Checkpoint
from somagent.runtime.workers import Progress, Workers
from somagent.society.aligning import align
from somagent.society.options import PathLike
from somagent.translation import features, mert
from somagent.translation.building import Builder
from somagent.translation.decoding import Batch
from somagent.translation.forest import Derivations
from somagent.translation.material import Material
from somagent.translation.model import TranslationModel
from somagent.translation.noun_phrases.subsystem import Lists
from somagent.translation.options import Vocabulary
from somagent.translation.settings import Settings
from somagent.translation.system import CHUNK, KIND, Chunk, System

Text = Sequence[tuple[str, str]]


class HeldOut:
    """Sentences with their references, analysed once for all the systems of a run."""

    def __init__(self, pairs: Text, run: Run) -> None:
        self.pairs, self._run = pairs, run
        self._chunks: dict[tuple[bool, bool], list[Chunk]] = {}  # by having trees, and senses
        self._material: Material | None = None

    def chunks(self, system: System, workers: Workers) -> list[Chunk]:
        """Return the source sentences, analysed at least as deeply as the system needs."""
        needs = system.model.needs_trees, bool(system.model.senses)
        if not (kept := self._chunks.get((True, True)) or self._chunks.get(needs)):
            lines = list(enumerate((source for source, _ in self.pairs), 1))
            parts = [lines[at : at + CHUNK // 2] for at in range(0, len(lines), CHUNK // 2)]
            kept = self._chunks[needs] = list(workers.map("analysing", system.read, parts))
        return kept

    def noun_phrases(self, model: TranslationModel) -> tuple[Lists, list[bool]]:
        """Return the subsystem's candidates for the NP/PPs that the references translate.

        Also return whether each candidate is the reference's translation, letter case apart.
        """
        assert model.noun_phrases is not None
        self._material = self._material or Material(
            align(self.pairs, model=self._run, notify=lambda _: None)
        )
        source_groups, (target_starts, target_tokens), _ = self._material.noun_phrases
        vocabulary = model.vocabulary()
        if len(target_starts) == 1:
            raise InputError(
                "No NP/PP of the held-out text has a counterpart. Give more sentences."
            )
        source = model.rewriter.rewrite(self._material.source)
        by_word = partial(model.by_word, vocabulary=vocabulary)
        lists = model.noun_phrases.lists(source, source.groups(source_groups), by_word)
        references = Sentences(
            target_starts, self._material.target.text.words.at(target_tokens)
        ).tolist()
        wanted = np.array([" ".join(words).lower() for words in references], object)
        spelled = vocabulary.spell(lists.words.tolist())
        found = (" ".join(spelled[a:b]).lower() for a, b in pairwise(lists.word_starts.tolist()))
        return lists, list(
            map(str.__eq__, found, wanted.repeat(np.diff(lists.starts)), strict=True)
        )


def untuned(
    builder: Builder, settings: Settings, tune: HeldOut, links: Cells | None, whose: str
) -> System:
    """Build a system with the starting weights, and train its reranker if it has one."""
    settings, run = builder.resolve(settings), builder.material.run
    model = builder.build(settings, links)
    if model.noun_phrases and settings.rerank:
        model = replace(model, noun_phrases=model.noun_phrases.trained(*tune.noun_phrases(model)))
    summary = replace(run.summary, shard_starts=(), skipped=())
    return System(
        model,
        settings,
        features.starting_weights(),
        summary,
        run.society_yaml,
        whose,
        folder=run.folder,
        sources=tuple(run.inputs),
        trust_code=run.trust_code,
    )


def tuned(system: System, tune: HeldOut, seeds: Sequence[int], workers: Workers) -> list[System]:
    """Tune a system's weights by MERT, once for each seed."""
    model, settings = system.model, system.settings

    def prepare(chunk: Chunk) -> tuple[Batch, Vocabulary]:
        return model.prepare(chunk.analysis, vocabulary := model.vocabulary()), vocabulary

    batches, vocabularies = zip(
        *workers.map("preparing", prepare, tune.chunks(system, workers)), strict=True
    )
    side = system.run.tokenise([target for _, target in tune.pairs])
    sentences = model.orthography.truecase(Sentences(side.starts, side.words)).tolist()
    vocabulary_by_sentence = (
        vocabulary
        for vocabulary, batch in zip(vocabularies, batches, strict=True)
        for _ in range(len(batch.text))
    )
    references: list[Ints] = [
        np.array(list(map(vocabulary.id, words)), np.int32)
        for vocabulary, words in zip(vocabulary_by_sentence, sentences, strict=True)
    ]

    def decode(weights: Floats) -> list[Derivations]:
        work = partial(system.decode, weights=weights, most=settings.n_best)
        return list(chain.from_iterable(workers.quietly(work, batches)))

    found = []
    for seed in seeds:
        weights, history = mert.tune(
            decode, references, system.weights, settings.rounds, seed, workers
        )
        seeded = settings.model_copy(update={"seed": seed})
        found.append(replace(system, settings=seeded, weights=weights, tuning=tuple(history)))
    return found


def _check_direction(pairs: Text, material: Material) -> None:
    """Refuse tuning text of which the run knows far more words with the sides swapped."""
    known = [set(orthography.forms) for orthography in material.orthographies]
    words = [[word for pair in pairs for word in pair[side].split()] for side in (0, 1)]
    right, swapped = (
        sum(word in forms for forms, side in zip(known, sides, strict=True) for word in side)
        for sides in (words, words[::-1])
    )
    if swapped > 2 * right:
        raise InputError(
            "The tuning text is the wrong way round for this run. Give the source first."
        )


def train_system(
    run: Run | PathLike,
    tune: Text | tuple[PathLike, PathLike],
    *,
    links: PathLike | None = None,
    monolingual: Sequence[PathLike] = (),
    lm: PathLike | None = None,
    ngram_text: Sequence[PathLike] = (),
    settings: Mapping[str, Any] | None = None,
    out: PathLike | None = None,
    force: bool = False,
    trust_code: bool = False,
    encoding: str = UTF_8,
    workers: int | None = None,
    progress: Progress | None = None,
) -> System:
    """Build a translation system from a run, and tune it.

    `tune` is sentence pairs, or a source and a reference file. `links` are another aligner's, and
    turn the agents' knowledge off. `settings` has the keys of `Settings`.
    """
    values = ({"knowledge": False} if links else {}) | dict(settings or {})
    chosen = yaml_file.from_values(values, "the options").validate(Settings, values)
    run = run_folder.opened(run, trust_code=trust_code)
    tuning_files = [Path(item) for item in tune if isinstance(item, PathLike)]
    files = [*run.inputs, *tuning_files, links, lm, *monolingual, *ngram_text]
    sources = tuple(Path(file).absolute() for file in files if file)
    with ExitStack() as stack:
        if out:
            output.check_free(Path(out), KIND, force=force, inputs=sources)
            stack.enter_context(Checkpoint(Path(out)))  # It keeps other commands off `out`.
        from_files = len(tune) == len(tuning_files) == 2
        pairs = _tuning_pairs(
            Reader(encoding=encoding).pairs(*tuning_files) if from_files else tune
        )
        pool = stack.enter_context(Workers(workers, progress))
        pool.progress("building", 0, 0)
        texts = [list(map(Path, paths)) for paths in (monolingual, ngram_text)]
        builder = Builder(run, texts[0], Path(lm) if lm else None, texts[1], encoding)
        cells = builder.material.read_links(Path(links)) if links else None
        _check_direction(pairs, builder.material)
        held_out = HeldOut(pairs, run)
        system = untuned(builder, chosen, held_out, cells, Path(links).name if links else "own")
        (system,) = tuned(replace(system, sources=sources), held_out, [chosen.seed], pool)
        if out:
            system.save(out, force=force)
    return system


def _tuning_pairs(given: Iterable[object]) -> Text:
    pairs = [pair for pair in checked(given) if all(map(str.strip, pair))]
    if not pairs:
        raise InputError(
            "The tuning text is empty. Give a few hundred sentences, and translations."
        )
    return pairs
