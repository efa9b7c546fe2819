from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from somagent.corpus.code import find_code, twins


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (
            "Copy %s to %-10.3lf, %2$d or %(user_name)s.",
            ["%s", "%-10.3lf", "%2$d", "%(user_name)s"],
        ),
        ("%dx%d, %lu%% of %1%2 on %Y, %@", ["%d", "%d", "%lu", "%%", "%1", "%2", "%Y", "%@"]),
        ("{} {0:>5} {a.b!r} ${x} {{ y }}", ["{}", "{0:>5}", "{a.b!r}", "${x}", "{{ y }}"]),
        ("Pay {sum, number, ::currency/EUR} now", ["{sum, number, ::currency/EUR}"]),
        (
            "{n, plural, one {Tree} other {# trees of {who}}} #1",
            ["{n, plural, one {", "} other {", "#", "{who}", "}}"],
        ),
        ('<a href="%s" title="a > b">Go</a><br>', ['<a href="%s" title="a > b">', "</a>", "<br>"]),
        (
            "<input disabled id=x> <0>it</0>&nbsp;",
            ["<input disabled id=x>", "<0>", "</0>", "&nbsp;"],
        ),
        (
            "(https://example.org/a%20b), x@example.org.",
            ["https://example.org/a%20b", "x@example.org"],
        ),
        ("<b>www.example.org</b>", ["<b>", "www.example.org", "</b>"]),
        ("<bad value %d> <a %(attributes)s>", ["%d", "<a %(attributes)s>"]),
        ("50% of it, 100%ig, 5%de, %50 daha, 20 % sure, R&D; AT&T", []),
        ("usage: cp <file> <new name> {a|b}, if x < y and y > z {or so}", []),
    ],
)
def test_code_is_told_from_prose(text, code):
    assert [found.text for found in find_code(text)] == code


def test_tags_have_kinds_and_keep_the_code_in_their_attributes():
    opening, placeholder, closing, empty = find_code('<A href="%s">%s</a><br />')
    assert [(tag.kind, tag.key) for tag in (opening, closing, empty)] == [
        ("opening", "<a>"),
        ("closing", "</a>"),
        ("empty", "<br/>"),
    ]
    assert [code.key for code in (*opening.inner, placeholder)] == ["%1$s", "%2$s"]


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("%s in %s", "in %2$s: %1$s", [(0, 1), (1, 0)]),
        ("%s has %d", "%d hat %s", [(0, 1), (1, 0)]),
        ('<a id="x"> <a id="y">', '<a id="y"> <a id="z">', [(0, 1), (1, 0)]),
        ("{a} {b} {b}", "{b} {c}", [(1, 0)]),
    ],
)
def test_twins(source, target, expected):
    assert twins(find_code(source), find_code(target)) == expected


@given(st.lists(st.sampled_from([*'%{}<>/&;#=" sa1', "{n, plural, one {", "<a x=", "www."])))
def test_code_stands_at_its_offsets_and_is_its_own_twin(pieces):
    text = "".join(pieces)
    found = find_code(text)
    assert all(text[code.start : code.end] == code.text for code in found)
    assert all(before.end <= after.start for before, after in pairwise(found))
    assert twins(found, found) == [(n, n) for n in range(len(found))]
