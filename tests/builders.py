"""Small inputs that can be checked by eye."""

import numpy as np
from hypothesis import strategies as st

from somagent.corpus.evidence import Verdict
from somagent.corpus.formats import pharaoh
from somagent.corpus.links import Cells
from somagent.corpus.text import Bitext
from somagent.corpus.tokenise import tokenise
from somagent.corpus.trees import Trees, Word


def bitext(*pairs):
    return Bitext(*(tokenise(side, tokenized=True) for side in zip(*pairs, strict=True)))


def bars(pairs):
    return "".join(f"{source} ||| {target}\n" for source, target in pairs)


def trees(*sentences):
    """A word is `lemma/UPOS/head/relation`, with heads counted from 1 as in CoNLL-U."""
    rows = [[word.split("/") for word in sentence.split()] for sentence in sentences]
    return Trees.of([[Word(w, tag, "", int(h) - 1, rel) for w, tag, h, rel in row] for row in rows])


def parsed(*pairs):
    """The text and both sides' trees, from pairs of sentences as `trees` takes them."""
    plain = [[" ".join(word.split("/")[0] for word in s.split()) for s in pair] for pair in pairs]
    return bitext(*plain), tuple(trees(*side) for side in zip(*pairs, strict=True))


def verdict(*links, confidence=0.95):
    """Each pair's links are a Pharaoh line or a set."""
    cells = Cells.of([pharaoh.parse(own)[0] if isinstance(own, str) else own for own in links])
    sure, accepted = np.full(len(cells), confidence, np.float32), np.ones(len(cells), bool)
    return Verdict(cells, sure, accepted, hearing=1)


@st.composite
def head_lists(draw, most=7):
    """A random tree as each word's head, counted from 0, with -1 for the root."""
    order = draw(st.permutations(range(draw(st.integers(1, most)))))
    heads = [-1] * len(order)
    for rank, word in enumerate(order[1:], 1):
        heads[word] = order[draw(st.integers(0, rank - 1))]
    return heads


def is_catena(words, heads):
    return sum(heads[word] not in words for word in words) == 1
