"""Tags corrected from the translation, and parses lent to a side that has no pipeline."""

from pathlib import Path

import numpy as np

import somagent
from benchmarks import data
from benchmarks.accuracy import aer
from somagent.blackboard import topics
from somagent.corpus.formats import conllu
from somagent.corpus.trees import CONTENT_TAGS, Trees
from somagent.methods.syntax.parallelism import relation_keys

FEWER_ERRORS = 7  # The target for corrected tags on de-es, in percent, with no language worse.
UPOS_TARGET, UAS_TARGET = 88, 68  # The targets for lent parses, as means of the three languages.
TUNED_ON = 300  # Settings of the lent parse were chosen on so many first sentences of PUD.


def treebank(folder: Path, language: str) -> tuple[list[str], Trees]:
    """PUD's sentences, as its syntactic words between spaces, and their gold trees."""
    path = folder / "treebanks" / f"{language}_pud-ud-test.conllu.gz"
    sentences = list(conllu.read(path, as_given=True))
    texts = [" ".join(form.replace(" ", "_") for form in s.forms) for s in sentences]
    return texts, Trees.of([sentence.words for sentence in sentences])


def corrected_tags(folder: Path, languages: tuple[str, str]) -> None:
    texts, gold = zip(*(treebank(folder, language) for language in languages), strict=True)
    options = {"src_lang": languages[0], "tgt_lang": languages[1], "tokenized": True}
    (view,) = somagent.align(zip(*texts, strict=True), society="default", **options).views()
    parses = view.all(topics.PARSE).values()  # The tagger's comes first, then the corrected one.
    errors = np.zeros((2, 2), int)
    for when, parse in enumerate(parses):
        for side, trees in enumerate(parse.sides):
            wrong = trees.upos != gold[side].upos
            errors[side, when] = wrong[gold[side].tagged(CONTENT_TAGS)].sum()
    for label, (before, after) in zip((*languages, "pooled"), (*errors, sum(errors)), strict=True):
        data.row(label, [str(before), str(after), 100 * (1 - after / before)])


def lent_parses(folder: Path, society: str) -> None:
    """Only English is named. Punctuation counts, and relations are compared without subtypes."""
    english, _ = treebank(folder, "en")
    rows = []
    for language in ("de", "es", "it"):
        texts, gold = treebank(folder, language)
        pairs = zip(english, texts, strict=True)
        (view,) = somagent.align(pairs, src_lang="en", tokenized=True, society=society).views()
        lent = view[topics.PARSE].target
        attached = lent.head == gold.head
        labelled = attached & (relation_keys(lent) == relation_keys(gold))
        first = view.text.target.starts[TUNED_ON]
        scores = (lent.upos == gold.upos, attached, labelled)
        rows.append([100 * right[first:].mean() for right in scores])
        data.row(language, rows[-1])
    data.row("mean", np.mean(rows, axis=0))


def error_rates(folder: Path, languages: list[str]) -> None:
    """AER of `default` on XL-WA's dev sets, with only English named."""
    for language in languages:
        task, rates = data.xl_wa(folder, language, "dev"), []
        for lends in (False, True):
            settings = {"agents": {"syntactic": {"projector": lends}}}
            run = somagent.align(
                task.corpus, src_lang="en", tokenized=True, society="default", settings=settings
            )
            rates.append(aer(task, run.links()))
        data.row(language, rates, digits=2)


def main() -> None:
    parser = data.arguments(__doc__)
    parser.add_argument("part", choices=("tags", "lending", "aer"))
    parser.add_argument("--society", default="contextual", help="the society that lends parses")
    arguments = parser.parse_args()
    if arguments.part == "tags":
        print(f"Errors before and after, and percent fewer. The target is {FEWER_ERRORS} on de-es.")
        for languages in (("en", "it"), ("de", "es")):
            corrected_tags(arguments.data, languages)
    elif arguments.part == "lending":
        print(f"UPOS, UAS and LAS. The targets are means of {UPOS_TARGET} and {UAS_TARGET}.")
        lent_parses(arguments.data, arguments.society)
    else:
        print("AER without and with a lent parse.")
        error_rates(arguments.data, ["bg", "hu", "ru"])


if __name__ == "__main__":
    main()
