"""`somagent translate train`: building a system, and tuning it."""

from collections.abc import Mapping, Sequence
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
from somagent.corpus.reading import Reader
from somagent.corpus.tokenise import tokenise
from somagent.errors import InputError
from somagent.runs import run_folder
from somagent.runs.run import Run
from somagent.runtime import yaml_file
from somagent.runtime.workers import Progress, Workers
from somagent.society.aligning import align, checked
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
        self.pairs, self._run, self._chunks = pairs, run, dict[tuple[bool, bool], list[Chunk]]()
        self._material: Material | None = None

    def chunks(self, system: System, workers: Workers) -> list[Chunk]:
        needs = system.model.needs_trees, bool(system.model.senses)
        if not (kept := self._chunks.get((True, True)) or self._chunks.get(needs)):
            lines = list(enumerate((source for source, _ in self.pairs), 1))
            parts = [lines[at : at + CHUNK // 2] for at in range(0, len(lines), CHUNK // 2)]
            kept = self._chunks[needs] = list(workers.map("analysing", system.read, parts))
        return kept

    def noun_phrases(self, model: TranslationModel) -> tuple[Lists, list[bool]]:
        """The subsystem's candidates for the NP/PPs that have a counterpart in the references, and
        whether each is that counterpart, letter case apart."""
        assert model.noun_phrases is not None
        self._material = self._material or Material(
            align(self.pairs, model=self._run, notify=lambda _: None)
        )
        (own, other, _), vocabulary = self._material.noun_phrases, model.vocabulary()
        if len(own[0]) == 1:
            raise InputError(
                "No NP/PP of the held-out text has a counterpart. Give more sentences."
            )
        source = model.rewriter.rewrite(self._material.source)
        by_word = partial(model.by_word, vocabulary=vocabulary)
        lists = model.noun_phrases.lists(source, source.groups(own), by_word)
        references = Sentences(other[0], self._material.target.text.words.at(other[1])).tolist()
        wanted = np.array([" ".join(words).lower() for words in references], object)
        spelled = vocabulary.spell(lists.words.tolist())
        found = (" ".join(spelled[a:b]).lower() for a, b in pairwise(lists.word_starts.tolist()))
        return lists, list(map(str.__eq__, found, wanted.repeat(np.diff(lists.starts))))


def untuned(
    builder: Builder, settings: Settings, tune: HeldOut, links: Cells | None, whose: str
) -> System:
    """With its reranker trained, if it has one."""
    settings, run = builder.resolve(settings), builder.material.run
    model = builder.build(settings, links)
    if model.noun_phrases and settings.rerank:
        model = replace(model, noun_phrases=model.noun_phrases.trained(*tune.noun_phrases(model)))
    summary = replace(run.summary, shard_starts=(), skipped=())
    return System(model, settings, features.starting_weights(), summary, run.society_yaml, whose)


def tuned(system: System, tune: HeldOut, seeds: Sequence[int], workers: Workers) -> list[System]:
    """One for each seed."""
    model, settings = system.model, system.settings

    def prepare(chunk: Chunk) -> tuple[Batch, Vocabulary]:
        return model.prepare(chunk.analysis, vocabulary := model.vocabulary()), vocabulary

    batches, vocabularies = zip(
        *workers.map("preparing", prepare, tune.chunks(system, workers)), strict=True
    )
    side = tokenise([target for _, target in tune.pairs], tokenized=system.run.tokenized)
    sentences = model.orthography.truecase(Sentences(side.starts, side.words)).tolist()
    owners = (
        own
        for own, batch in zip(vocabularies, batches, strict=True)
        for _ in range(len(batch.text))
    )
    references: list[Ints] = [
        np.array(list(map(own.id, words)), np.int32)
        for own, words in zip(owners, sentences, strict=True)
    ]

    def decode(weights: Floats) -> list[Derivations]:
        work = partial(system.decode, weights=weights, most=settings.n_best)
        return list(chain.from_iterable(workers.quietly(work, batches)))

    found = []
    for seed in seeds:
        weights, history = mert.tune(
            decode, references, system.weights, settings.rounds, seed, workers
        )
        own = settings.model_copy(update={"seed": seed})
        found.append(replace(system, settings=own, weights=weights, tuning=tuple(history)))
    return found


def _check_direction(pairs: Text, material: Material) -> None:
    known = [set(own.forms) for own in material.orthographies]
    words = [[word for pair in pairs for word in pair[side].split()] for side in (0, 1)]
    right, swapped = (
        sum(word in own for own, side in zip(known, sides, strict=True) for word in side)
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
    encoding: str = UTF_8,
    workers: int | None = None,
    progress: Progress | None = None,
) -> System:
    """`tune` is sentence pairs, or a source and a reference file. `links` are another aligner's,
    and turn the agents' knowledge off. `settings` has the keys of `Settings`."""
    values = ({"knowledge": False} if links else {}) | dict(settings or {})
    chosen = yaml_file.from_values(values, "the options").validate(Settings, values)
    if out:
        output.check_free(Path(out), KIND, force=force)
    if len(tune) == 2 and isinstance(tune[0], PathLike) and isinstance(tune[1], PathLike):
        pairs = list(checked(Reader(encoding=encoding).pairs(Path(tune[0]), Path(tune[1]))))
    else:
        pairs = list(checked(tune))
    if not (pairs := [pair for pair in pairs if all(map(str.strip, pair))]):
        raise InputError(
            "The tuning text is empty. Give a few hundred sentences, and translations."
        )
    run = run_folder.opened(run)
    with Workers(workers, progress) as pool:
        pool.progress("building", 0, 0)
        texts = [list(map(Path, own)) for own in (monolingual, ngram_text)]
        builder = Builder(run, texts[0], Path(lm) if lm else None, texts[1], encoding)
        cells = builder.material.read_links(Path(links)) if links else None
        _check_direction(pairs, builder.material)
        held_out = HeldOut(pairs, run)
        system = untuned(builder, chosen, held_out, cells, Path(links).name if links else "own")
        (system,) = tuned(system, held_out, [chosen.seed], pool)
    if out:
        system.save(out, force=force)
    return system
