import random

import numpy as np
import pytest
from anyascii import anyascii
from rapidfuzz.distance import Levenshtein

import somagent
from somagent.errors import SomagentError
from somagent.methods.cognates import measures

CYRILLIC = str.maketrans("abdefgilmnoprstuvz", "абдефгилмнопрстувз")


@pytest.fixture(scope="module")
def languages():
    """Two invented languages: -ção becomes -sion. Each word also has a decoy that is nearer by
    plain edit distance."""
    generator, pairs, decoys = random.Random(0), {}, []
    while len(pairs) < 400:
        stem = "".join(
            generator.choice("bdfglmnprstv") + generator.choice("aeiou") for _ in range(3)
        )
        pairs[f"{stem}ção"] = f"{stem}sion"
        decoys.append(f"{stem}ro")
    counts = [
        {word: generator.randint(1, 999) for word in words}
        for words in (pairs, [*pairs.values(), *decoys])
    ]
    return counts[0], counts[1], list(pairs.items())


def accuracy(found, pairs):
    """The share of the pairs whose target is their source word's first candidate."""
    best = {}
    for source, target, _ in found:
        best.setdefault(source, target)
    return np.mean([best.get(source) == target for source, target in pairs])


def test_l_is_levenshtein_best_first(languages):
    source, target, _ = languages
    found = list(somagent.find_cognates(source, target, top=2))
    assert [row.source for row in found[::2]] == sorted(source, key=lambda word: -source[word])
    for first, second in zip(found[:100:2], found[1::2], strict=False):
        expected = sorted(
            (Levenshtein.normalized_similarity(first.source, word) for word in target), reverse=True
        )
        assert [first.score, second.score] == pytest.approx(expected[:2])


def test_seeds_teach_a_correspondence_that_beats_levenshtein(languages):
    source, target, pairs = languages
    assert accuracy(somagent.find_cognates(source, target), pairs[200:]) < 0.1
    found = somagent.find_cognates(source, target, seeds=[pairs[:200]])
    assert accuracy(found, pairs[200:]) > 0.97
    assert ("ção", "sion") in [
        (r.source.strip("$"), r.target.strip("$")) for r in found.correspondences[:3]
    ]


def test_across_scripts(languages):
    source, target, pairs = languages
    target = {word.translate(CYRILLIC): count for word, count in target.items()}
    pairs = [(word, cognate.translate(CYRILLIC)) for word, cognate in pairs]
    assert accuracy(somagent.find_cognates(source, target, seeds=[pairs[:200]]), pairs[200:]) > 0.95
    plain = next(iter(somagent.find_cognates(source, target)))
    assert anyascii(plain.target)[:6] == plain.source[:6]


def test_the_papers_models_and_easy_adapt(languages, write):
    source, target, pairs = languages
    assert (
        accuracy(
            somagent.find_cognates(source, target, seeds=[pairs[:200]], model="E"), pairs[200:]
        )
        > 0.8
    )
    contrary = [(word, word.replace("ção", "ro")) for word, _ in pairs[100:200]]
    for domains, ending in (([pairs[:100], contrary], "sion"), ([contrary, pairs[:100]], "ro")):
        found = somagent.find_cognates(source, target, seeds=domains, model="E")
        assert (
            accuracy(found, [(word, word.replace("ção", ending)) for word, _ in pairs[200:]]) > 0.8
        )

    # Half the words go each way, and only the vectors can tell which.
    mixed = [
        (word, word.replace("ção", ("sion", "ro")[n % 2])) for n, (word, _) in enumerate(pairs)
    ]
    generator = np.random.default_rng(0)
    meaning, turn = (
        {word: generator.normal(size=16) for word in target},
        generator.normal(size=(16, 16)),
    )
    sides = {word: meaning[cognate] @ turn for word, cognate in mixed}, meaning
    files = [
        write(f"{n}.vec", "".join(f"{w} {' '.join(map(str, v))}\n" for w, v in side.items()))
        for n, side in enumerate(sides)
    ]
    scores = [
        accuracy(
            somagent.find_cognates(source, target, seeds=[mixed[:200]], model=model, vectors=files),
            mixed[200:],
        )
        for model in ("E", "EC")
    ]
    assert scores[0] < 0.6 < 0.9 < scores[1]


def test_prefix_blocking_and_frequency_bins():
    source, target = {"casa": 9, "gato": 1}, {"pato": 9, "gatito": 5, "cava": 2, "casita": 1}

    def best(**options):
        return [row.target for row in somagent.find_cognates(source, target, top=1, **options)]

    assert best() == ["cava", "pato"]
    assert best(measure="L-C") == ["casita", "gatito"]
    assert best(bins=2, window=0) == ["pato", "casita"]


def test_roots_and_endings_count_apart():
    words = [root + ending for root in ("acept", "cant", "habl") for ending in ("o", "amos")]
    roots, endings = measures.roots_and_endings(words)
    assert (roots[1], endings[1]) == ("acept", "amos")
    found = somagent.find_cognates(
        dict.fromkeys(words, 1), dict.fromkeys(words, 1), measure="L-R", top=2
    )
    assert [row.target for row in found if row.source == "cantamos"] == ["cantamos", "canto"]


def test_reversed_seeds_are_refused(languages):
    with pytest.raises(SomagentError, match="source word first"):
        somagent.find_cognates(*languages[:2], seeds=[[pair[::-1] for pair in languages[2]]])


def test_the_command_reads_text_and_reports_unknown_words(command, write):
    write("pt", "A casa, a casa e o gato preto.")
    write("es", "casa\t5\ngata\t2\nzzz\t1\n")
    done = command(
        "cognates", "pt", "es", "--top", 1, "--test-text", "pt", "--known", write("known", "a e o")
    )
    assert {"casa\tcasa\t1.000", "gato\tgata\t0.750"} < set(done.stdout.splitlines())
    assert "3 of 6 types (50.0%), and 1 (16.7%)" in done.stderr


def test_the_commands_encoding_reaches_every_file(command, write, languages):
    source, target, pairs = languages

    def mac_roman(name, lines):
        return write(name, "".join(f"{line}\n" for line in lines).encode("mac_roman"))

    def vectors(words):
        return (f"{word} {number % 7 + 1} {number % 5}" for number, word in enumerate(words))

    words = list(source)
    done = command(
        "cognates",
        mac_roman("pt", (f"{word}\t{count}" for word, count in source.items())),
        mac_roman("es", (f"{word}\t{count}" for word, count in target.items())),
        *("--seed-pairs", mac_roman("seeds", map("\t".join, pairs[:200]))),
        *("--vectors", mac_roman("pt.vec", vectors(source)), mac_roman("es.vec", vectors(target))),
        *("--test-text", mac_roman("text", words[:10])),
        *("--known", mac_roman("known", words[:6])),
        *("--encoding", "mac_roman"),
    )
    assert "4 of 10 types (40.0%), and 0 (0.0%)" in done.stderr
    assert "\t".join(pairs[-1]) in done.stdout
