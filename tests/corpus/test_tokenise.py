import pytest
from hypothesis import given
from hypothesis import strategies as st

from somagent.corpus.tokenise import tokenise

AWKWARD = " \t\n\u00a0\u2028\x85\x0c\u200b\u3000'’.-nts1東ー\u0301"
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
        ("हिन्दी, ก็ดี", "हिन्दी , ก็ ดี"),
        ("東京タワーに2回。", "東 京 タワー に 2 回 。"),
    ],
)
def test_fine_tokens(text, tokens):
    assert tokenise([text]).sentence(0) == tokens.split()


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
