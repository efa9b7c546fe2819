import math
import re
import shutil
import subprocess
from collections import Counter

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from somagent.corpus.aligned import Sentences
from somagent.corpus.columns import starts_of
from somagent.corpus.text import Labels
from somagent.errors import InputError
from somagent.translation import arpa, language_model
from somagent.translation.building import with_marks
from somagent.translation.language_model import advance, estimate


def text_of(lines):
    sentences = [line.split() for line in lines]
    words = Labels.of(word for sentence in sentences for word in sentence)
    return with_marks([Sentences(starts_of(list(map(len, sentences))), words)])


def score(model, names, line):
    words = np.array([names.index(w) if w in names else 0 for w in line.split()], np.int32)
    return model.log_probabilities(np.array([0, len(words)]), words)[0]


def slow_kneser_ney(lines, order):
    """Chen and Goodman's equations, word for word."""
    padded = [("<s>", *line.split(), "</s>") for line in lines if line.split()]
    raw = Counter(
        s[a : a + n] for s in padded for n in range(1, order + 1) for a in range(len(s) - n + 1)
    )
    before = Counter(gram[1:] for gram in raw)
    counts = {
        g: raw[g] if len(g) == order or g[0] == "<s>" else before[g] for g in raw if g != ("<s>",)
    }

    def probability(context, word):
        lower = (
            probability(context[1:], word)
            if context
            else 1 / (sum(len(g) == 1 for g in counts) + 1)
        )
        seen = [count for gram, count in counts.items() if gram[:-1] == context]
        n = Counter(count for gram, count in counts.items() if len(gram) == len(context) + 1)
        discounts = [0, 0.5, 1, 1.5]
        if all(n[k] for k in range(1, 5)):
            found = [k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3)]
            discounts = [0, *found] if min(found) > 0 else discounts
        count, freed = counts.get((*context, word), 0), sum(discounts[min(c, 3)] for c in seen)
        return (count - discounts[min(count, 3)] + freed * lower) / sum(seen) if seen else lower

    def sentence(line):
        words = ("<s>", *line.split(), "</s>")
        return sum(
            math.log(probability(words[max(n - order + 1, 0) : n], words[n]))
            for n in range(1, len(words))
        )

    return sentence


LINE = st.lists(st.sampled_from("aabcdefg"), max_size=7).map(" ".join)


@given(st.lists(LINE, min_size=1, max_size=30).filter(any), LINE, st.integers(1, 5))
def test_the_estimate_follows_the_equations(lines, probe, order):
    text, slow = text_of(lines), slow_kneser_ney(lines, order)
    model = estimate(text, order)
    for line in (probe, lines[0], f"{probe} unseen {probe}"):
        assert score(model, text.words.names, line) == pytest.approx(slow(line), abs=1e-3)


@pytest.fixture(scope="module")
def spanish(pairs):
    lines = [target.replace(".", " .") for _, target in pairs]
    text = text_of(lines[20:])
    return lines, text.words.names, estimate(text, 3)


def test_every_context_sums_to_one(spanish):
    _, names, model = spanish
    cache = language_model.new_cache()
    score = numba.njit(lambda *arguments: advance(*arguments)[0])
    for state in range(0, model.ends[2], 37):
        shares = [math.exp(score(model.lookup, cache, state, word)) for word in range(len(names))]
        assert sum(shares) == pytest.approx(1, abs=1e-4)


def test_arpa_survives_a_round_trip(spanish, write):
    lines, names, model = spanish
    again, read_names = arpa.read(write("a.arpa", b"".join(arpa.write(model, names))), "utf-8")
    for line in lines[:40]:
        assert score(again, read_names, line) == pytest.approx(score(model, names, line), abs=1e-4)


def test_irstlm_agrees_on_our_model_and_on_its_own(spanish, write, tmp_path):
    if not shutil.which("irstlm"):
        pytest.skip("needs irstlm, which `make test` installs")
    lines, names, model = spanish
    known = [line for line in lines[:20] if set(line.split()) <= set(names)]
    for name, part in (("train", lines[20:]), ("test", known)):
        write(name, "".join(f"<s> {line} </s>\n" for line in part))
    write("ours.arpa", b"".join(arpa.write(model, names)))

    def irstlm(*arguments):
        return subprocess.run(
            ["irstlm", *arguments], cwd=tmp_path, capture_output=True, text=True, check=True
        )

    irstlm("tlm", "-tr=train", "-n=3", "-lm=ikn", "-ps=no", "-o=theirs.arpa")
    perplexities = {}
    for name in ("ours", "theirs"):
        told = irstlm("compile-lm", f"{name}.arpa", "--eval=test").stdout
        read, read_names = arpa.read(tmp_path / f"{name}.arpa", "utf-8")
        total = sum(score(read, read_names, line) for line in known)
        perplexities[name] = math.exp(-total / sum(len(line.split()) + 1 for line in known))
        assert perplexities[name] == pytest.approx(
            float(re.search(r"PP=([\d.]+)", told)[1]), abs=0.01
        )
    assert perplexities["ours"] < 1.1 * perplexities["theirs"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\\data\\\n\\1-grams:\n-1 a\n", "no \\\\end"),
        (
            "\\data\\\n\\1-grams:\n-1 a\n\\2-grams:\n-1 a b\n\\end\\\n",
            "line 5: expected a score, 2 words",
        ),
        ("\\data\\\n\\1-grams:\nx a\n\\end\\\n", "line 3"),
    ],
)
def test_broken_arpa(write, content, cause):
    with pytest.raises(InputError, match=cause):
        arpa.read(write("a.arpa", content), "utf-8")
