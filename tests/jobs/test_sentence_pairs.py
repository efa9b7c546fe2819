import huggingface_hub
import pytest
from typer.testing import CliRunner

import somagent
from somagent.cli.main import app
from somagent.errors import ConfigError, InputError
from somagent.methods.contextual.bert import fetch
from somagent.methods.contextual.loading import MINILM, exact_revision, model_file

# The sentences are about equally long and share no spelling, so only their meaning pairs them.
ENGLISH = [
    "The dog barks loudly.",
    "My sister buys bread.",
    "The train came late.",
    "Snow fell all night.",
]
CHINESE = ["狗在大声地叫。", "火车来得很晚。", "整夜都在下雪。"]


def numbers(beads):
    return [(list(bead.source_sentences), list(bead.target_sentences)) for bead in beads]


def test_documents_are_paired_despite_merges_and_omissions(pairs):
    source, target = map(list, zip(*pairs, strict=True))
    target[200:205] = [", y ".join(sentence[:-1] for sentence in target[200:205]) + "."]
    merged = " ".join(source[200:205]), target[200]
    del source[120], target[40:70]
    beads = somagent.align_sentences(" ".join(source), "\n".join(target), society="fast")
    found = {bead[:2] for bead in beads if all(bead[:2])}
    assert merged in found
    assert len(found - set(pairs)) <= 3
    assert len(found) >= len(pairs) - 40


def test_the_encoder_finds_an_omission_across_scripts():
    expected = [([0], [0]), ([1], []), ([2], [1]), ([3], [2])]
    beads = somagent.align_sentences(ENGLISH, CHINESE, society="contextual")
    assert numbers(beads) == expected
    assert numbers(somagent.align_sentences(ENGLISH, CHINESE, society="fast")) != expected


def test_a_models_lexicon_tells_which_sentence_was_left_out(fast_folder):
    german = [
        "Der Hund schläft.",
        "Sie liest ein Buch.",
        "Die Kinder spielen.",
        "Das Haus ist alt.",
    ]
    for omitted, kept in ((1, "Los niños juegan."), (2, "Ella lee un libro.")):
        spanish = ["El perro duerme.", kept, "La casa es vieja."]
        beads = somagent.align_sentences(german, spanish, society="fast", model=fast_folder)
        assert ([3 - omitted], [1]) in numbers(beads)


def test_the_job_goes_on_with_what_can_be_had_unless_an_encoder_was_named(monkeypatch, tmp_path):
    fetch(MINILM)
    small = model_file(MINILM, exact_revision(MINILM, None), "config.json").parents[2]
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(ConfigError, match="Cannot load the encoder"):
        somagent.align_sentences(ENGLISH, CHINESE, society="contextual")
    for society in ("fast", "contextual"):
        if society == "contextual":
            (tmp_path / small.name).symlink_to(small)
        notices = []
        beads = somagent.align_sentences(ENGLISH, CHINESE, notify=notices.append)
        assert beads == somagent.align_sentences(ENGLISH, CHINESE, society=society)
        [notice] = notices
        assert f"paired as by `{society}`" in notice
        assert "hf download sentence-transformers/LaBSE" in notice


@pytest.mark.parametrize("society", ["fast", "contextual"])
def test_every_sentence_is_in_one_bead_whatever_the_documents(society):
    for source, target in [
        (["", "Ja.", ""], ["Sí."]),
        (["?"], ENGLISH * 9),
        (["a " * 700], ["", "b"]),
    ]:
        beads = somagent.align_sentences(source, target, society=society)
        for side, sentences in enumerate((source, target)):
            assert [n for bead in numbers(beads) for n in bead[side]] == list(range(len(sentences)))
        assert all(0 <= bead.confidence <= 1 for bead in beads)


def test_an_empty_document_is_refused_by_name(write):
    with pytest.raises(InputError, match="a.html has 0 sentences"):
        somagent.align_sentences(write("a.html", "<p> </p>"), "Hola.")


def test_folders_of_html_and_text_are_paired_file_by_file(tmp_path, write, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("de", "es"):
        (tmp_path / folder).mkdir()
    write("de/a.html", "<h1>Anna</h1><p>Anna kam 2020. Wer blieb?")
    write("es/a.txt", "Anna\nAnna llegó en 2020. ¿Quién se quedó?")
    write("de/b.txt", "Peter liest.")
    write("es/b.txt", "Peter lee.")
    arguments = "sentences de es --society fast --indices --out pairs.txt"
    printed = CliRunner().invoke(app, arguments).stdout.splitlines()
    rows = [line.split("\t")[:3] for line in printed]
    assert rows == [*(["de/a.html", n, n] for n in "123"), ["de/b.txt", "1", "1"]]
    assert (tmp_path / "pairs.txt").read_text().splitlines()[2:] == [
        "Wer blieb? ||| ¿Quién se quedó?",
        "Peter liest. ||| Peter lee.",
    ]
