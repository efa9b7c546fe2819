import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from somagent.corpus.tokenise import tokenise

AWKWARD = " \t\n\u00a0\u2028\x85\x0c\u200b\u3000'’.-nts1東京𠮷のーก็\u0301\ufe00"
SEGMENTS = st.lists(st.text(st.sampled_from(AWKWARD) | st.characters(codec="utf-8")), max_size=4)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("(Hallo, Welt!)", "( Hallo , Welt ! )"),
        ("2.6% of the U.S. at 10:30...", "2.6 % of the U.S. at 10:30 ..."),
        ("I don't see John's", "I do n't see John 's"),
        ("l'eau dell'anno", "l' eau dell' anno"),
        ("EU-Kommission, п'ять", "EU-Kommission , п'ять"),
        ("see https://example.org/a?b=1.", "see https://example.org/a?b=1 ."),
        ("हिन्दी, ดี", "हिन्दी , ดี"),
        ("私は学校でコーヒーを2回飲む。", "私 は 学校 で コーヒー を 2 回 飲む 。"),
        ("总统今天在北京用iPhone工作，", "总统 今天 在 北京 用 iPhone 工作 ，"),
        ("𠮷さんの学校", "𠮷 さん の 学校"),
        ("ผมชอบกินข้าว", "ผม ชอบ กิน ข้าว"),
    ],
)
def test_fine_tokens(text, tokens):
    assert tokenise([text]).sentence(0) == tokens.split()


def test_scripts_without_spaces_can_be_cut_into_characters_or_left_whole():
    text = "東京タワーに2回。 ชอบดี"
    in_characters = "東 京 タワー に 2 回 。 ช อ บ ดี"
    assert tokenise([text], segment_words=False).sentence(0) == in_characters.split()
    assert tokenise([text], tokenized=True).sentence(0) == text.split()


def test_the_segmenter_loads_only_when_needed_and_cuts_the_first_line_like_any_other():
    program = """
import sys
from somagent.corpus.tokenise import tokenise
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
