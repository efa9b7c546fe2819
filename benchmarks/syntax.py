"""Tags corrected from the translation, and parses lent to a side that has no pipeline."""

from pathlib import Path

import numpy as np

import somagent
from benchmarks import data
from somagent.blackboard import topics
from somagent.corpus.formats import conllu
from somagent.corpus.trees import CONTENT_TAGS, Trees

FEWER_ERRORS = 7  # The target for corrected tags on de-es, in percent, with no language worse.


def treebank(folder: Path, language: str) -> tuple[list[str], Trees]:
    """PUD's sentences, as its syntactic words between spaces, and their gold trees."""
    path = folder / "treebanks" / f"{language}_pud-ud-test.conllu.gz"
    sentences = list(conllu.read(path, as_given=True))
    texts = [" ".join(form.replace(" ", "_") for form in s.forms) for s in sentences]
    return texts, Trees.of([sentence.words for sentence in sentences])


def corrected_tags(folder: Path, languages: tuple[str, str]) -> None:
    texts, gold = zip(*(treebank(folder, language) for language in languages), strict=True)
    options = {"src_lang": languages[0], "tgt_lang": languages[1], "tokenized": True}
    (view,) = somagent.align(zip(*texts, strict=True), **options).views()
    parses = view.all(topics.PARSE).values()  # The tagger's comes first, then the corrected one.
    errors = np.zeros((2, 2), int)
    for when, parse in enumerate(parses):
        for side, trees in enumerate(parse.sides):
            wrong = trees.upos != gold[side].upos
            errors[side, when] = wrong[gold[side].tagged(CONTENT_TAGS)].sum()
    for label, (before, after) in zip((*languages, "pooled"), (*errors, sum(errors)), strict=True):
        data.row(label, [str(before), str(after), 100 * (1 - after / before)])


def main() -> None:
    parser = data.arguments(__doc__)
    parser.add_argument("part", choices=("tags",))
    arguments = parser.parse_args()
    print(f"Errors before and after, and percent fewer. The target is {FEWER_ERRORS} on de-es.")
    for languages in (("en", "it"), ("de", "es")):
        corrected_tags(arguments.data, languages)


if __name__ == "__main__":
    main()
