import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from somagent.corpus.text import Labels
from somagent.corpus.tokenise import split_word, tokenise

AWKWARD = " \t\n\u00a0\u2028\x85\x0c\u200b\u3000'’.-nts1東京𠮷のーก็\u0301\ufe00"
PLAIN = st.characters(codec="utf-8", exclude_characters="<{&_~@▁\u00ad")
SEGMENTS = st.lists(st.text(st.sampled_from(AWKWARD) | PLAIN), max_size=4)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("(Hallo, Welt!)", "( Hallo , Welt ! )"),
        ("2.6% of the U.S. at 10:30...", "2.6 % of the U.S. at 10:30 ..."),
        ("(25-Jährige, 1990. a--b c- -d)", "( 25-Jährige , 1990 . a -- b c - - d )"),
        ("I don't see John's", "I do n't see John 's"),
        ("l'eau dell'anno", "l' eau dell' anno"),
        ("EU-Kommission, п'ять", "EU-Kommission , п'ять"),
        ("see https://example.org/a?b=1.", "see https://example.org/a?b=1 ."),
        ("हिन्दी, ดี", "हिन्दी , ดี"),
        ("私は学校でコーヒーを2回飲む。", "私 は 学校 で コーヒー を 2 回 飲む 。"),
        ("总统今天在北京用iPhone工作，", "总统 今天 在 北京 用 iPhone 工作 ，"),
        ("𠮷さんの学校", "𠮷 さん の 学校"),
        ("ผมชอบกินข้าว", "ผม ชอบ กิน ข้าว"),
        ("Delete <b>%(title)s</b>, {0}.", "Delete <b> %(title)s </b> , {0} ."),
        ("%d個のファイル(_F)", "%d 個 の ファイル"),
        ("&Open Ein&stellungen of AT&T", "Open Einstellungen of AT & T"),
        ("docu\u00admento f&uuml;r&nbsp;dich", "documento für &nbsp; dich"),
        ("▁Das ▁Ha us , ▁ 12 ▁ <0xC3> <0xA4> h ▁% s", "Das Haus , 12 äh %s"),
        ("Das Ha@@ us@@ dach @@ -1 @@ x", "Das Hausdach @ @ - 1 @ @ x"),
    ],
)
def test_fine_tokens(text, tokens):
    assert tokenise([text]).sentence(0) == tokens.split()


@given(st.lists(st.text("aZßx.,(“)!'-1 \u00a0東", max_size=12), max_size=4))
def test_the_compiled_shortcut_cuts_words_as_the_pattern_does(segments):
    side = tokenise(segments)
    pieces = [[split_word(word) for word in segment.split()] for segment in segments]
    tokens = [token for words in pieces for word in words for token in word]
    assert side.words.same_as(Labels.of(tokens))
    assert side.user_index.tolist() == [
        index for words in pieces for index, word in enumerate(words) for _ in word
    ]


@pytest.mark.parametrize(
    ("text", "translation", "tokens"),
    [
        ("Neuer O_rdner", "New _Folder", "Neuer Ordner"),
        ("_Open", "", "Open"),
        ("Te_xt", "Te_xt", "Text"),
        ("user_name fehlt", "user_name is missing", "user_name fehlt"),
        ("user_name fehlt", "the name is missing", "user_name fehlt"),
        ("max_file_size, _so_", "_Size", "max_file_size , _so_"),
    ],
)
def test_an_accelerator_is_told_from_an_identifier(text, translation, tokens):
    assert tokenise([text], translations=[translation]).sentence(0) == tokens.split()


def test_tokens_keep_their_places_in_the_users_text():
    text = 'Go <a  href="x">Ein&stel\u00adlungen</a> now'
    side = tokenise(["plain", text])
    assert side.sentence(1) == ["Go", '<a href="x">', "Einstellungen", "</a>", "now"]
    assert [text[start:end] for start, end in side.spans[2:4]] == [
        '<a  href="x">',
        "Ein&stel\u00adlungen",
    ]
    assert side.user_index.tolist() == [0, 0, 1, 2, 2, 3]
    assert side.user_last.tolist() == [0, 0, 2, 2, 2, 3]
    assert side.user_tokens()[1].split() == text.split()


def test_tokenized_text_has_its_subwords_joined_and_nothing_else_done():
    side = tokenise(["▁Ha us , ▁ja", "U.@@ S. &amp; <b>x"], tokenized=True)
    assert side.split(side.words.tolist()) == [["Haus", ",", "ja"], ["U.S.", "&amp;", "<b>x"]]


MARKS = [*"ab _&~▁\u00ad\ufffc\n", "%s", "<a x=1>", "@@ ", "<0xC3>", "&auml;", "(_F)", "{ a"]


@given(st.lists(st.lists(st.sampled_from(MARKS)).map("".join), max_size=3), st.booleans())
def test_prepared_tokens_lie_in_order_inside_the_users_tokens(segments, tokenized):
    side = tokenise(segments, tokenized=tokenized, translations=["_x"] * len(segments))
    last = side.user_index if side.user_last is None else side.user_last
    for number, segment in enumerate(segments):
        done = 0
        for token in side.tokens(number):
            start, end = side.spans[token]
            assert done <= start < end <= len(segment)
            assert side.user_index[token] == len(segment[: start + 1].split()) - 1
            assert last[token] == len(segment[:end].split()) - 1
            done = end


def test_scripts_without_spaces_can_be_cut_into_characters_or_left_whole():
    text = "東京タワーに2回。 ชอบดี"
    in_characters = "東 京 タワー に 2 回 。 ช อ บ ดี"
    assert tokenise([text], segment_words=False).sentence(0) == in_characters.split()
    assert tokenise([text], tokenized=True).sentence(0) == text.split()


def test_the_segmenter_loads_only_when_needed_and_cuts_the_first_line_like_any_other():
    program = """
import sys
from somagent.corpus.text import Labels
from somagent.corpus.tokenise import split_word, tokenise
tokenise(["„Hallo“, Welt! привет 한국어"])
assert "icu4py" not in sys.modules
text = "ーあいうえお日本語"
first = tokenise([text]).sentence(0)
assert first == tokenise(["日本語です", text]).sentence(1), first
"""
    subprocess.run([sys.executable, "-"], input=program.encode(), check=True)


@given(SEGMENTS, st.booleans())
def test_tokens_are_found_at_their_offsets_and_rebuild_the_users_tokens(segments, tokenized):
    side = tokenise(segments, tokenized=tokenized)
    for number, segment in enumerate(segments):
        rebuilt = [""] * len(segment.split())
        for token in side.tokens(number):
            begin, end = side.spans[token]
            assert segment[begin:end] == side.words[token]
            rebuilt[side.user_index[token]] += side.words[token]
        assert rebuilt == segment.split()
        assert not tokenized or side.sentence(number) == segment.split()
