"""Gold pairs made to look like kinds of language that XL-WA lacks. The links move with the words.

Each function returns the gold, the segments that stand in for its text, and the rest of the corpus.
"""

from dataclasses import replace

from benchmarks.data import Task
from somagent.corpus.formats.conllu import Sentence
from somagent.corpus.tokenise import tokenise
from somagent.corpus.trees import ROOT, UPOS, Word
from somagent.methods.syntax import parsing, pipelines

_DISPLACED = ("aux", "expl", "compound:prt")
_ENDING = 3  # letters


def _parsed(task: Task, side: int) -> list[list[tuple[str, Word]]]:
    text = tokenise([pair[side] for pair in task.corpus], tokenized=True)
    trees, _ = parsing.parse(text, pipelines.installed(task.languages[side]), False)

    def word(token: int) -> Word:
        head = ROOT if trees.head[token] == ROOT else int(text.position[trees.head[token]])
        tag = UPOS[trees.upos[token]]
        return Word(trees.lemma[token], tag, trees.features[token], head, trees.relation[token])

    return [[(text.words[t], word(t)) for t in text.tokens(n)] for n in range(len(text.text))]


def _finish(task: Task, segments: list, origins: list[tuple[list[int], list[int]]]):
    """`origins` gives, for each new token of each side, the token that it came from."""
    gold = []
    for pair, (source, target) in zip(task.gold, origins, strict=False):
        cells = ((i, j) for i in range(len(source)) for j in range(len(target)))
        links = {(i, j) for i, j in cells if (source[i], target[j]) in pair.sure}
        gold.append(replace(pair, sure=links, possible=links))
    return gold, segments[: len(gold)], segments[len(gold) :]


def head_final(task: Task):
    """The source with every head after its dependents, postpositions and no articles; the target
    with the endings of its long words cut off as tokens, as a morphological segmenter would."""
    segments, origins = [], []
    for sentence, (_, target) in zip(_parsed(task, 0), task.corpus, strict=True):
        order = _heads_last([word for _, word in sentence], ROOT)
        order = [n for n in order if "PronType=Art" not in sentence[n][1].features]
        pieces = [
            (j, piece)
            for j, word in enumerate(target.split())
            for piece in (
                (word[:-_ENDING], word[-_ENDING:]) if len(word) > 2 * _ENDING else (word,)
            )
        ]
        source = " ".join(sentence[n][0] for n in order)
        segments.append((source.lower(), " ".join(piece for _, piece in pieces).lower()))
        origins.append((order, [j for j, _ in pieces]))
    return _finish(task, segments, origins)


def _heads_last(words: list[Word], head: int) -> list[int]:
    before, after = [], []
    for n, word in enumerate(words):
        if word.head == head:
            follows = word.relation.partition(":")[0] in (
                "case",
                "mark",
                "aux",
                "cop",
                "conj",
                "flat",
            )
            follows |= word.upos == "PUNCT" and n > head
            (after if follows else before).extend(_heads_last(words, n))
    return before + [head] * (head != ROOT) + after


def bracketed(task: Task):
    """Both sides parsed, with particles, reflexives and auxiliaries moved to the far end of their
    clause, as in the verbal bracket of German or Dutch."""
    segments, origins = [], []
    for pair in zip(_parsed(task, 0), _parsed(task, 1), strict=True):
        orders = tuple(_bracket([word for _, word in sentence]) for sentence in pair)
        segments.append(tuple(map(_reordered, pair, orders)))
        origins.append(orders)
    return _finish(task, segments, origins)


def _bracket(words: list[Word]) -> list[int]:
    def place(n: int) -> float:
        if not words[n].relation.startswith(_DISPLACED):
            return n
        ends = (k for k in range(max(n, words[n].head), len(words)) if words[k].upos == "PUNCT")
        return next(ends, len(words)) - 0.5

    return sorted(range(len(words)), key=place)


def _reordered(sentence: list[tuple[str, Word]], order: list[int]) -> Sentence:
    result = Sentence()
    for form, word in (sentence[n] for n in order):
        result.spans.append((len(result.text), len(result.text) + len(form)))
        result.text += f"{form} "
        result.forms.append(form)
        result.words.append(
            word._replace(head=ROOT if word.head == ROOT else order.index(word.head))
        )
    return result
