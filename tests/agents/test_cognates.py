import random

import numpy as np
import pytest
from anyascii import anyascii
from rapidfuzz.distance import Levenshtein

import somagent
from somagent.corpus.formats import word_lists
from somagent.errors import InputError, SomagentError
from somagent.methods.cognates import measures
from somagent.society import run_cognates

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
    pairs = [(own, other.translate(CYRILLIC)) for own, other in pairs]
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
    sides = {own: meaning[other] @ turn for own, other in mixed}, meaning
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


@pytest.mark.parametrize(
    "content",
    [
        "casa\t1200\ngato\t3\n",
        "word,count\r\nCasa,1200\r\n\r\ngato,3",
        "gato 3\ncasa 1200\n",
        'casa;"1,200"\ngato;3\n',
        "casa\t1.200\ngato\t3\n",
        "casa\t1\u202f200\ngato\t3\n",
    ],
)
def test_frequency_lists_as_users_save_them(write, content):
    assert list(word_lists.read_frequencies(write("f", content)).items()) == [
        ("casa", 1200),
        ("gato", 3),
    ]


def test_a_point_is_decimal_in_a_list_of_fractions(write):
    found = word_lists.read_frequencies(write("f", "casa\t1.200\ngato\t0.500\n"))
    assert found == {"casa": 1.2, "gato": 0.5}


def test_bad_lists_and_seeds_are_refused(write, languages):
    with pytest.raises(InputError, match="line 3: expected a word, a tab and a count"):
        word_lists.read_frequencies(write("f", "a\t1\nb\t2\nc\tmany\n"))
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


def test_a_run_shows_cognates_and_false_friends(pairs):
    places = [
        ("im Haus", "en la casa"),
        ("im Park", "en el parque"),
        ("im Hotel", "en el hotel"),
    ] * 3
    more = [(f"Die Firma ist {de}.", f"La empresa está {es}.") for de, es in places]
    more += [(f"Die Unterschrift ist {de}.", f"La firma está {es}.") for de, es in places]
    run = somagent.align(pairs + more)
    assert [row for row in run_cognates.false_friends(run) if row.similarity == 1] == [
        ("firma", "firma", 1, "empresa")
    ]
    found = {row[:2] for row in run_cognates.cognates(run)}
    assert ("gitarre", "guitarra") in found
    assert ("firma", "firma") not in found
