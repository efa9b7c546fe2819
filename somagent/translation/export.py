"""A run's tables for Moses, and a system's grammar for Joshua."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from somagent import output
from somagent.corpus.aligned import Sentences
from somagent.corpus.columns import Floats
from somagent.corpus.formats import joshua, moses
from somagent.corpus.lines import UTF_8
from somagent.corpus.text import Labels
from somagent.errors import ConfigError
from somagent.methods.phrases.phrase_scores import Phrases
from somagent.runs import run_folder
from somagent.runs.run import Run
from somagent.society.options import PathLike
from somagent.translation import arpa, features, language_model
from somagent.translation.building import monolingual_text, with_marks
from somagent.translation.decoding import Batch
from somagent.translation.labels import name_of
from somagent.translation.material import Material
from somagent.translation.options import (
    BEGIN,
    END,
    FIRST_GAP,
    GROUP,
    SECOND_GAP,
    SENTENCE,
    Vocabulary,
)
from somagent.translation.system import CHUNK, System

_TABLES = output.Kind(("lex.f2e", "lex.e2f", "phrase-table", "reordering-table", "lm.arpa"))


def export_tables(
    run: Run | PathLike,
    out: PathLike,
    *,
    longest: int = 7,
    order: int = 4,
    monolingual: Sequence[PathLike] = (),
    force: bool = False,
    encoding: str = UTF_8,
) -> int:
    """Write a run's tables and language model for Moses, and return the number of phrase pairs.

    They are over the run's fine tokens as they stand.
    """
    run = run_folder.opened(run)
    output.check_free(Path(out), _TABLES, force=force, inputs=[*run.inputs, *monolingual])
    corpus = Material(run).corpus
    more = monolingual_text(map(Path, monolingual), encoding, run.summary)
    text, phrases = with_marks([corpus.target, *more]), Phrases.of(corpus, longest)
    words, scored = phrases.words, phrases.scored
    names = corpus.source.words.names, corpus.target.words.names
    rows = moses.Phrases(corpus, phrases.spans[scored.example])
    contents = (
        [moses.lexicon(names[::-1], words.words[::-1], words.given_other[1])],
        [moses.lexicon(names, words.words, words.given_other[0])],
        rows.phrase_table(np.exp(scored.scores), scored.counts),
        rows.reordering_table(phrases.orientations),
        arpa.write(
            language_model.estimate(text, order),
            [*language_model.MARKS, *moses.escaped(text.words.names[len(language_model.MARKS) :])],
        ),
    )
    with output.whole(Path(out), _TABLES, force=force) as folder:
        for name, content in zip(_TABLES.entries, contents, strict=True):
            with (folder / name).open("wb") as file:
                file.writelines(content)
    return len(scored.example)


def grammar_for(system: System, lines: Iterable[str]) -> Iterator[str]:
    """Give the rules that apply to some text, as the system rewrites it, and the glue rules."""
    if not system.model.grammar:
        raise ConfigError("That system is phrase-based. Train one with --system samt.")
    numbered, written = enumerate(lines, 1), set[joshua.Rule]()
    while chunk := list(islice(numbered, CHUNK)):
        vocabulary = system.model.vocabulary()
        batch = system.model.prepare(system.read(chunk).analysis, vocabulary)
        for rule, values in _matched_rules(batch, vocabulary):
            if rule not in written:
                written.add(rule)
                named = zip(features.NAMES, values.tolist(), strict=True)
                yield joshua.line(rule, {name: value for name, value in named if value})
    yield from joshua.glue_lines({"X"} | {rule.label for rule in written})


def _matched_rules(batch: Batch, vocabulary: Vocabulary) -> Iterator[tuple[joshua.Rule, Floats]]:
    """Spell each rule of a batch, and give the values of its features."""
    options, words = batch.options, batch.text.words
    escaped_words = Labels(tuple(moses.escaped(words.names)), words.ids)
    sentences = Sentences(batch.text.starts, escaped_words).tolist()
    word_ids = np.unique(options.words[options.words >= 0]).tolist()
    target_words = dict(zip(word_ids, moses.escaped(vocabulary.spell(word_ids)), strict=True))
    label_names = {label: name_of(label) for label in np.unique(options.labels).tolist()}
    _, one_for_each_group = np.unique(options.matches[:, GROUP], return_index=True)
    for match in options.matches[one_for_each_group].tolist():
        group, sentence = match[GROUP], sentences[match[SENTENCE]]
        for rule in range(options.group_starts[group], options.group_starts[group + 1]):
            label, first, second = [label_names[n] for n in options.labels[rule].tolist()]
            gaps = [joshua.gap(first, 1), joshua.gap(second, 2)]
            # Among a rule's word ids, -1 and -2 are its gaps.
            symbols = options.words[options.word_starts[rule] : options.word_starts[rule + 1]]
            target = [target_words[n] if n >= 0 else gaps[-1 - n] for n in symbols.tolist()]
            source = _source_side(sentence, match, gaps)
            yield joshua.Rule(label, source, tuple(target)), options.values[rule]


def _source_side(sentence: list[str], match: list[int], gaps: list[str]) -> tuple[str, ...]:
    """Return the words that a match spans, with a symbol in place of the words of each gap."""
    symbols, position = list[str](), match[BEGIN]
    for gap, column in zip(gaps, (FIRST_GAP, SECOND_GAP), strict=True):
        gap_begin, gap_end = match[column : column + 2]
        if gap_end:
            symbols += [*sentence[position:gap_begin], gap]
            position = gap_end
    return (*symbols, *sentence[position : match[END]])
