"""What it costs to give `align` subword pieces in place of words, on XL-WA."""

from collections.abc import Sequence
from statistics import mean

from tokenizers import SentencePieceBPETokenizer

import somagent
from benchmarks import data
from somagent.corpus.links import Link
from somagent.experiments.metrics import score

VOCABULARY = 2000  # pieces, for both sides together
Pieces = list[list[str]]  # the pieces of each word of a sentence
# How one word's pieces are written. In the last, `align` cannot tell that they are pieces.
SPELLINGS = {
    "words": lambda pieces: ["".join(pieces)],
    "SentencePiece": lambda pieces: [f"▁{pieces[0]}", *pieces[1:]],
    "BPE": lambda pieces: [*(f"{piece}@@" for piece in pieces[:-1]), pieces[-1]],
    "pieces aligned as if they were words": lambda pieces: [f"¦{pieces[0]}", *pieces[1:]],
}


def in_pieces(corpus: data.Pairs) -> list[tuple[Pieces, Pieces]]:
    """Learn a vocabulary from the corpus, and cut each word with it."""
    model = SentencePieceBPETokenizer()
    sentences = (side for pair in corpus for side in pair)
    model.train_from_iterator(sentences, vocab_size=VOCABULARY, show_progress=False)

    def cut(word: str) -> list[str]:
        pieces = (piece.lstrip("▁") for piece in model.encode(word).tokens)
        return list(filter(None, pieces)) or [word]

    return [tuple([cut(word) for word in side.split()] for side in pair) for pair in corpus]


def over_words(links: list[Link], pair: Sequence[Pieces]) -> set[Link]:
    """Two words are linked if any of their pieces are."""
    source, target = ([n for n, word in enumerate(side) for _ in word] for side in pair)
    return {(source[i], target[j]) for i, j in links}


def aer(task: data.Task, cut: list[tuple[Pieces, Pieces]], spelling: str, society: str) -> float:
    pairs = [[list(map(SPELLINGS[spelling], side)) for side in pair] for pair in cut]
    corpus = [[[piece for word in side for piece in word] for side in pair] for pair in pairs]
    run = somagent.align(corpus, society=society, links_only=True)
    links = list(map(over_words, run.links(), pairs, strict=True))
    return score(task.gold, links[: len(task.gold)]).aer.value


def main() -> None:
    parser = data.arguments(__doc__)
    parser.add_argument("--society", default="fast")
    parser.add_argument("--scored", default="test", choices=("dev", "test"))
    options = parser.parse_args()
    tasks = [data.xl_wa(options.data, language, options.scored) for language in data.XL_WA]
    cuts = [in_pieces(task.corpus) for task in tasks]
    data.row("Input", [*data.XL_WA, "mean"])
    for spelling in SPELLINGS:
        figures = [aer(*each, spelling, options.society) for each in zip(tasks, cuts, strict=True)]
        data.row(spelling, [*figures, mean(figures)])


if __name__ == "__main__":
    main()
