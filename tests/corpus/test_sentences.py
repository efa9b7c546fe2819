import pytest
from hypothesis import given
from hypothesis import strategies as st

from somagent.corpus.sentences import sentence_starts, split_sentences
from somagent.corpus.tokenise import tokenise


@pytest.mark.parametrize(
    "sentences",
    [
        [
            "Dr. Maier kam am 3. Mai.",
            "Er zahlte 2.50 Euro, z.B. in bar!",
            "„Gut“, sagte Dr. Maier.",
        ],
        [
            "J. R. Smith left the U.S. Army.",
            '"Why?" he asked.',
            "¿Por qué?",
            "It was 1999.",
            "Yes.",
        ],
        ["Mrs. Jones smiled 😀 twice.", "We waited…", "Nobody came.", "1990 was dry."],
        ["The mill burned.[7]", "It was rebuilt.[8][9]", "It still turns.²", "Visit it."],
        ["Ποιος ήρθε;", "Ήρθε η Άννα.", "Έφυγε;", "Όχι."],
        ["Elle a dit : « Viens. »", "Il est venu."],
        ["वह आया।", "क्या वह गई?", "नहीं।"],
        ["هل جاء؟", "نعم جاء.", "ثم ذهب."],
        ["the horse sleeps .", "nobody wakes the horse ."],
    ],
)
def test_sentences_are_split(sentences):
    assert split_sentences([" ".join(sentences)]) == sentences


def test_a_named_language_brings_its_abbreviations():
    text = "Es war Ende Sept. Anno 1900."
    assert [len(split_sentences([text], language)) for language in ("de", "fi")] == [1, 2]
    assert split_sentences(["Da ist das Meer. Anna badet."], "de")[0] == "Da ist das Meer."


def test_wrapped_text_is_joined_and_a_heading_is_not():
    wrapped = ["Title", "", "One two", "three. Four", "five."]
    assert split_sentences(wrapped) == ["Title", "One two three.", "Four five."]
    assert split_sentences(["Title", "One.", "Two."]) == ["Title", "One.", "Two."]


def test_wrapped_chinese_is_joined_without_spaces_and_a_list_is_not():
    sentences = [
        "我们昨天下午在河边的小饭馆里吃了一顿很好的晚饭。",
        "他说：“明天再来吧。”",
        "大家都很高兴地答应了他。",
    ]
    text = "".join(sentences)
    assert split_sentences(text[n : n + 16] for n in range(0, len(text), 16)) == sentences
    assert split_sentences(["第一章", "河边", "晚饭"]) == ["第一章", "河边", "晚饭"]


@given(st.text("Ab 1.?;…»[]\n😀。α", max_size=30))
def test_splitting_loses_no_text(text):
    assert "".join("".join(split_sentences(text.split("\n"))).split()) == "".join(text.split())


def test_a_segment_is_split_at_its_tokens():
    side = tokenise(["Yes.", "Dr. Li 😀 came.\nShe said: “Go!” We went."])
    assert sentence_starts(side, 1) == [0, 6, 13, 16]
