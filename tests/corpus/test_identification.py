import pytest

import somagent
from somagent.corpus.identification import is_swapped, language_notices
from somagent.corpus.lines import read_lines
from somagent.corpus.reading import Reader
from somagent.errors import InputError

ENGLISH = [
    "The ferry leaves the harbour every morning before the shops are open.",
    "Nobody in the village remembers who planted the old trees by the school.",
    "We would have stayed longer if the weather had not changed so quickly.",
    "She keeps her letters in a wooden box under the kitchen window.",
]


def swapped(pairs):
    return [(target, source) for source, target in pairs]


def read(pairs, **options):
    reader = Reader(**options)
    list(reader.shards(pairs, 2000))
    return reader


@pytest.mark.parametrize("languages", [("es", "de"), ("spa", None), (None, "de-AT")])
def test_languages_given_the_wrong_way_round_are_refused(pairs, languages):
    with pytest.raises(InputError, match="wrong way round: it looks like de-es"):
        read(pairs, languages=languages)
    assert read(swapped(pairs), languages=languages).identified == ("es", "de")


def test_a_file_whose_header_is_the_wrong_way_round_is_refused(pairs, write):
    path = write("a.tsv", "".join(f"{a}\t{b}\n" for a, b in [("es", "de"), *pairs]))
    with pytest.raises(InputError, match="it is said to be es-de"):
        somagent.align_files(path, society="fast")


def test_a_few_words_are_not_judged(pairs):
    assert read(pairs[:2], languages=("es", "de")).identified == (None, None)


def test_close_and_unknown_languages_are_not_judged():
    assert not is_swapped(("hr", "bs"), ("bs", "hr"))
    assert not is_swapped(("gl", "es"), ("es", None))
    assert not is_swapped(("de", "en"), ("gsw", "en"))
    assert not is_swapped(("hr", "mk"), ("sr", None))
    assert not list(language_notices(("no", "es"), ("nb", "ast"), ("nb", "ast")))


@pytest.mark.parametrize(("looks_like", "named"), [("no", "nb"), ("hr", "bs"), ("es", "ast")])
def test_a_swap_shows_even_beside_a_close_or_unknown_language(looks_like, named):
    assert is_swapped((looks_like, "en"), ("en", named))
    assert not is_swapped(("en", looks_like), ("en", named))


def test_text_that_is_not_in_the_language_named_gets_a_notice(pairs):
    [notice] = read(pairs, languages=("fra", "es-MX")).notices()
    assert "source text looks like 'de', but it is said to be 'fr'" in notice


def test_swapped_documents_are_refused(pairs, fast_folder, command, write):
    german, spanish = map(list, zip(*pairs[:60], strict=True))
    with pytest.raises(InputError, match="but the model aligns de-es"):
        somagent.align_sentences(spanish, german, model=fast_folder)
    notices = []
    somagent.align_sentences(
        ENGLISH * 15, spanish, society="fast", model=fast_folder, notify=notices.append
    )
    assert ["looks like 'en', but the model learned 'de'" in text for text in notices] == [True]
    files = write("es.txt", "\n".join(spanish)), write("de.txt", "\n".join(german))
    refused = command("sentences", *files, "--src-lang", "de", "--tgt-lang", "es", status=1)
    assert "it is said to be de-es" in refused.stderr


def test_a_system_remarks_on_text_in_another_language(pairs, fast_folder):
    system = somagent.train_system(fast_folder, pairs[:5], settings={"rounds": 0})
    german, spanish = map(list, zip(*pairs, strict=True))
    notices = []
    for lines in (german, spanish[:2], spanish):
        assert list(system.watching_language(lines, notices.append)) == lines
    assert notices == ["The text looks like 'es', but the system translates from 'de'."]


def test_a_run_records_what_its_text_looked_like(fast_folder):
    summary = somagent.load(fast_folder).summary
    assert (summary.languages, summary.identified) == ((None, None), ("de", "es"))


def test_a_model_refuses_swapped_text_and_remarks_on_another_language(pairs):
    with pytest.raises(InputError, match="looks like es-de, but the model aligns de-es"):
        read(swapped(pairs), model_languages=("de", "es"))
    assert read(pairs, model_languages=("de", "es")).notices() == []
    other = [(english, target) for english, (_, target) in zip(ENGLISH * 15, pairs, strict=False)]
    [notice] = read(other, model_languages=("de", "es")).notices()
    assert "source text looks like 'en', but the model learned 'de'" in notice


@pytest.mark.parametrize("stem", ["tatoeba.pt-es", "tatoeba.ru-uk", "europarl.en-it"])
def test_real_text_is_refused_only_the_wrong_way_round(data, stem):
    languages = tuple(stem.partition(".")[2].split("-"))
    sides = (read_lines(data / "text" / f"{stem}.{language}.gz") for language in languages)
    pairs = list(zip(*sides, strict=True))[:1000]
    assert read(pairs, languages=languages, model_languages=languages).notices() == []
    with pytest.raises(InputError, match="wrong way round"):
        read(swapped(pairs), languages=languages)


def test_a_model_without_named_languages_refuses_swapped_text(pairs, fast_folder):
    with pytest.raises(InputError, match="but the model aligns de-es"):
        somagent.align(swapped(pairs), model=fast_folder)
