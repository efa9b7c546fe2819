import random

from rapidfuzz.distance import Indel

from somagent.methods.cognates import cognate_search


def invented_words(count, seed):
    """No letter is doubled or has a look-alike, so the search spells these as they are written."""
    generator = random.Random(seed)
    syllables = [consonant + vowel for consonant in "bdfglmnprst" for vowel in "aeiou"]
    return ["".join(generator.choices(syllables, k=generator.randint(3, 5))) for _ in range(count)]


def test_a_short_list_is_searched_exactly():
    source, target = invented_words(20, seed=0), invented_words(300, seed=1)
    found = cognate_search.most_alike(source, source, cognate_search.index(target), 5)
    for word, row in zip(source, found, strict=True):
        scores = [Indel.normalized_similarity(word, other) for other in target]
        assert [scores[j] for j in row] == sorted(scores, reverse=True)[:5]


def test_in_a_long_list_either_spelling_finds_its_word():
    target, unrelated = invented_words(20_000, seed=1), ["xhxh"] * 50
    index, wanted = cognate_search.index(target), target[-50:]
    misspelled = [word + "x" for word in wanted]
    for written, respelled in ((misspelled, unrelated), (unrelated, misspelled)):
        found = cognate_search.most_alike(written, respelled, index, 1)
        assert [target[j] for j in found[:, 0]] == wanted
