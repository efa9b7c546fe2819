"""What segmenting into words gains, on Chinese and Japanese gold with its spaces removed."""

from collections.abc import Sequence
from itertools import accumulate, pairwise, product

import somagent
from benchmarks import data
from somagent.corpus.formats import gold
from somagent.corpus.formats.gold import GoldPair
from somagent.corpus.links import Link
from somagent.corpus.tokenise import tokenise
from somagent.experiments.metrics import score

TEST_SETS = ("gold/zh-en.tsv", "gold/ja-en.tsv")
Tokens = Sequence[str]


def spans(tokens: Tokens) -> list[tuple[int, int]]:
    """Give each token's offsets in the sentence without its spaces."""
    return list(pairwise(accumulate(map(len, tokens), initial=0)))


def overlapped(tokens: Tokens, gold_tokens: Tokens) -> list[list[int]]:
    """List for each token the gold tokens that share a character with it."""
    gold_spans = spans(gold_tokens)
    return [
        [n for n, (first, stop) in enumerate(gold_spans) if first < end and begin < stop]
        for begin, end in spans(tokens)
    ]


def over_gold_tokens(links: list[Link], tokens: Sequence[Tokens], pair: GoldPair) -> set[Link]:
    source, target = map(overlapped, tokens, map(str.split, pair.text), strict=True)
    return {link for i, j in links for link in product(source[i], target[j])}


def word_f1(sentences: Sequence[Tokens], pairs: Sequence[GoldPair]) -> float:
    """Give the F1 of the source's tokens against the gold's, by their exact offsets."""
    right = total = 0
    for tokens, pair in zip(sentences, pairs, strict=True):
        found, wanted = set(spans(tokens)), set(spans(pair.text[0].split()))
        right, total = right + len(found & wanted), total + len(found) + len(wanted)
    return 200 * right / total


def splittings(pairs: Sequence[GoldPair]) -> dict[str, list[Tokens]]:
    """Split the source sentences in each of the ways that are compared."""
    raw = ["".join(pair.text[0].split()) for pair in pairs]
    sides = {"characters": tokenise(raw, segment_words=False), "words": tokenise(raw)}
    found = {name: list(map(side.sentence, range(len(raw)))) for name, side in sides.items()}
    return found | {"the gold's words": [pair.text[0].split() for pair in pairs]}


def aer(sources: Sequence[Tokens], pairs: Sequence[GoldPair], society: str) -> float:
    tokens = [(source, pair.text[1].split()) for source, pair in zip(sources, pairs, strict=True)]
    corpus = [(" ".join(source), " ".join(target)) for source, target in tokens]
    run = somagent.align(corpus, society=society, tokenized=True, notify=lambda notice: None)
    return score(pairs, map(over_gold_tokens, run.links(), tokens, pairs, strict=True)).aer.value


def main() -> None:
    parser = data.arguments(__doc__)
    parser.add_argument("--sets", nargs="+", default=TEST_SETS)
    parser.add_argument("--part", type=int, default=150, help="the pairs that `contextual` gets")
    options = parser.parse_args()
    data.row("Tokens", ["word F1", "AER, `fast`", "AER, `contextual`"])
    for name in options.sets:
        pairs, part = gold.read(options.data / name), options.part
        for label, sources in splittings(pairs).items():
            figures = [word_f1(sources, pairs), aer(sources, pairs, "fast")]
            if part:
                figures.append(aer(sources[:part], pairs[:part], "contextual"))
            data.row(f"{name}, {label}", figures)


if __name__ == "__main__":
    main()
