"""A run's tables for Moses, and a system's grammar for Joshua."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from somagent import output
from somagent.corpus.aligned import Sentences
from somagent.corpus.formats import moses
from somagent.corpus.lines import UTF_8
from somagent.corpus.text import Labels
from somagent.errors import ConfigError
from somagent.methods.phrases.phrase_scores import Phrases
from somagent.runs import run_folder
from somagent.runs.run import Run
from somagent.society.options import PathLike
from somagent.translation import arpa, features, language_model
from somagent.translation.building import monolingual_text, with_marks
from somagent.translation.labels import name_of
from somagent.translation.material import Material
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
    more = monolingual_text(map(Path, monolingual), encoding, run.summary.tokenized)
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
    numbered, written, labels = enumerate(lines, 1), set[str](), {"X"}
    while part := list(islice(numbered, CHUNK)):
        vocabulary = system.model.vocabulary()
        batch = system.model.prepare(system.read(part).analysis, vocabulary)
        options, words = batch.options, batch.text.words
        sentences = Sentences(
            batch.text.starts, Labels(tuple(moses.escaped(words.names)), words.ids)
        ).tolist()
        firsts = np.unique(options.matches[:, -1], return_index=True)[1]
        for sentence, begin, end, a, b, c, d, group in options.matches[firsts].tolist():
            for rule in range(options.group_starts[group], options.group_starts[group + 1]):
                label, *inner = map(name_of, options.labels[rule].tolist())
                source, gaps = (
                    sentences[sentence][:end],
                    [f"[{name},{n}]" for n, name in enumerate(inner, 1)],
                )
                for gap, left, right in ((gaps[1], c, d), (gaps[0], a, b)):
                    source[left:right] = [gap] * bool(right)
                symbols = options.words[
                    options.word_starts[rule] : options.word_starts[rule + 1]
                ].tolist()
                target = (
                    gaps[-1 - n] if n < 0 else moses.escaped(vocabulary.spell([n]))[0]
                    for n in symbols
                )
                sides = f"[{label}] ||| {' '.join(source[begin:])} ||| {' '.join(target)}"
                if sides not in written:
                    written.add(sides)
                    labels.add(label)
                    values = zip(features.NAMES, options.values[rule].tolist(), strict=True)
                    named = " ".join(f"{name}={value:.4g}" for name, value in values if value)
                    yield f"{sides} ||| {named}\n"
    yield "[GOAL] ||| <s> ||| <s> ||| glue=0\n"
    for label in sorted(labels):
        yield f"[GOAL] ||| [GOAL,1] [{label},2] ||| [GOAL,1] [{label},2] ||| glue=1\n"
    yield "[GOAL] ||| [GOAL,1] </s> ||| [GOAL,1] </s> ||| glue=0\n"
